"""Links that let someone in: issuing, finding and accepting them."""

from collections.abc import Sequence
from datetime import timedelta

from django.contrib.auth.models import AnonymousUser
from django.core import signing
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Link, Project, User
from simulacra_site.accounts.roles import grant
from simulacra_site.errors import UserError

LIFETIMES: dict[str, timedelta] = {
    Link.Purpose.SIGN_IN: timedelta(hours=12),
    Link.Purpose.INVITATION: timedelta(days=14),
    Link.Purpose.JUDGING: timedelta(days=180),
    Link.Purpose.RESET: timedelta(hours=1),
}
# Those that open a whole account.
OWN = (Link.Purpose.SIGN_IN, Link.Purpose.RESET)


class DeadLink(UserError):
    def __init__(self) -> None:
        super().__init__("This link has expired, been used or been withdrawn. Ask whoever sent it for a new one.")


def issue_link(
    purpose: Link.Purpose,
    *,
    user: User | None = None,
    project: Project | None = None,
    roles: Sequence[str] = (),
    label: str = "",
) -> Link:
    expires_at = timezone.now() + LIFETIMES[purpose]
    return Link.objects.create(
        purpose=purpose, user=user, project=project, roles=list(roles), label=label, expires_at=expires_at
    )


@transaction.atomic
def invite(*, project: Project, label: str, roles: Sequence[str], by: User) -> Link:
    link = issue_link(Link.Purpose.INVITATION, project=project, roles=roles, label=label)
    record_event("invitation made", project=project, actor=by, target=link.pk, detail=f"{label}: {', '.join(roles)}")
    return link


def token_of(link: Link) -> str:
    return _signer(link.purpose).sign(link.pk.hex)


def live_links() -> QuerySet[Link]:
    return Link.objects.filter(expires_at__gt=timezone.now(), revoked_at=None, used_at=None)


def find_link(token: str, purpose: Link.Purpose) -> Link:
    """Looking a link up never uses it up, so a mail scanner's visit does no harm."""
    try:
        links = live_links().exclude(user__is_active=False).select_related("user", "project")
        return links.get(pk=_signer(purpose).unsign(token), purpose=purpose)
    except (signing.BadSignature, Link.DoesNotExist):
        raise DeadLink from None


def was_for(token: str, visitor: User | AnonymousUser) -> bool:
    """Whether a sign-in link, live or not, is the visitor's own."""
    try:
        own = Link.objects.filter(pk=_signer(Link.Purpose.SIGN_IN).unsign(token))
    except signing.BadSignature:
        return False
    return isinstance(visitor, User) and own.filter(user=visitor).exists()


def revoke(link: Link, *, by: User) -> None:
    Link.objects.filter(pk=link.pk).update(revoked_at=timezone.now())
    record_event("link withdrawn", project=link.project, actor=by, target=link.pk, detail=link.label)


def end_own_links(user: User) -> None:
    live_links().filter(user=user, purpose__in=OWN).update(revoked_at=timezone.now())


def use_up(link: Link, **changes: User) -> None:
    """Of two who try at once, one succeeds."""
    if not live_links().filter(pk=link.pk).update(used_at=timezone.now(), **changes):
        raise DeadLink


@transaction.atomic
def accept_invitation(*, link: Link, user: User) -> None:
    assert link.project is not None
    use_up(link, user=user)
    grant(user=user, project=link.project, roles=link.roles)
    record_event("invitation accepted", project=link.project, actor=user, target=link.pk, detail=", ".join(link.roles))


def _signer(purpose: str) -> signing.Signer:
    return signing.Signer(sep=".", salt=f"simulacra.link.{purpose}")
