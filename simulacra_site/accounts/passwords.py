"""Resetting a forgotten password, by a link that is mailed or that an administrator hands over."""

import logging

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from simulacra_site.accounts import attempts
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.links import end_own_links, issue_link, token_of, use_up
from simulacra_site.accounts.mail import send_mail
from simulacra_site.accounts.models import Link, User
from simulacra_site.errors import UserError

logger = logging.getLogger(__name__)


def issue_reset_link(*, user: User, by: User | None) -> Link:
    link = issue_link(Link.Purpose.RESET, user=user, label=user.name)
    record_event("password reset asked for", project=None, actor=by, target=user.pk, detail=user.name)
    return link


def reset_address(link: Link) -> str:
    """Never from the request's own host, which whoever asks for the link could choose."""
    return settings.BASE_URL + reverse("accounts:reset", args=[token_of(link)])


def mail_reset_link(email: str) -> None:
    """Ends the same way whether or not the address has an account."""
    attempts.RESET_MAILS.spend(email)
    user = User.objects.filter(email__iexact=email, is_active=True).first()
    if user is None or user.email is None:
        return
    if user.comes_only_by_university:
        # A password would let them in after the university has closed their account.
        advice = f"Your account has no password. Sign in through {settings.OIDC_NAME}:\n\n{settings.BASE_URL}/"
    else:
        address = reset_address(issue_reset_link(user=user, by=None))
        advice = f"Choose a new one here. The link is good once, for an hour:\n\n{address}"
    body = (
        f"Someone asked to reset the password for this address on Simulacra. {advice}\n\n"
        "If that was not you, do nothing. Your account is unchanged.\n"
    )
    try:
        send_mail(to=user.email, subject="Your Simulacra password", body=body)
    except UserError as error:
        logger.error("A password reset could not be mailed: %s", type(error.__cause__).__name__)
        record_event("password reset not mailed", project=None, actor=None, target=user.pk, detail=str(error))


@transaction.atomic
def reset_password(*, link: Link, password: str) -> User:
    """Every other way into the account ends, since someone else may have had it."""
    use_up(link)
    user = link.user
    assert user is not None
    user.set_password(password)
    user.university_id, user.reset_at = None, timezone.now()
    user.save(update_fields=["password", "university_id", "reset_at"])
    end_own_links(user)
    attempts.PASSWORDS.restore(user.email or "")
    record_event("password reset", project=None, actor=user, target=user.pk)
    return user
