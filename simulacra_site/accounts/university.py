"""Signing in through a university's OpenID Connect provider. Authlib does the protocol.

The provider says who someone is, and an invitation says whether they may come in. A person is known by the provider's
issuer and subject, never by an e-mail address: nothing here proves that an account's address is its holder's.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.links import accept_invitation
from simulacra_site.accounts.models import Link, User
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text

TIMEOUT_SECONDS = 15

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    id: str
    name: str
    email: str | None


def address_at_provider(request: HttpRequest) -> str:
    back = settings.BASE_URL + reverse("accounts:university-back")
    with _provider() as provider:
        return str(provider.authorize_redirect(request, back).url)


def identity_from(request: HttpRequest) -> Identity:
    """Checks the state, and the ID token's signature, issuer, audience, nonce and expiry."""
    with _provider() as provider:
        token = provider.authorize_access_token(request)
        claims = dict(token["userinfo"])
        if "email" not in claims and "userinfo_endpoint" in provider.server_metadata:
            claims = {**provider.userinfo(token=token), **claims}
    name = clean_text(str(claims.get("name") or "")).strip()[:200]
    return Identity(f"{claims['iss']} {claims['sub']}", name, _address_in(claims))


def account_of(identity: Identity) -> User:
    user = User.objects.filter(university_id=identity.id).first()
    if user is None:
        raise UserError(
            f"You signed in at {settings.OIDC_NAME}, but no account here is connected to it. If you were invited, open "
            "your invitation link. If you have a password, sign in with it, and connect the two under your name."
        )
    if not user.is_active:
        raise UserError("Your account has been closed. Ask an administrator to reopen it.")
    return user


@transaction.atomic
def join(*, identity: Identity, invitation: Link) -> User:
    if User.objects.filter(university_id=identity.id).exists():
        user = account_of(identity)
    elif identity.email and User.objects.filter(email__iexact=identity.email).exists():
        # A second account would also hide what they have seen from a study's conflict rules.
        raise UserError(
            f"There is already an account for {identity.email}. Sign in with its password, or reset that, and then "
            "open the invitation again. It is still good."
        )
    else:
        name = identity.name or invitation.label
        user = User.objects.create_user(identity.email, name=name, university_id=identity.id)
    accept_invitation(link=invitation, user=user)
    return user


@transaction.atomic
def connect(*, identity: Identity, user: User) -> None:
    if User.objects.filter(university_id=identity.id).exclude(pk=user.pk).exists():
        raise UserError(f"That account at {settings.OIDC_NAME} is connected to someone else here. Sign out to use it.")
    if not User.objects.filter(pk=user.pk, university_id=None).update(university_id=identity.id):
        raise UserError(f"Your account is connected to {settings.OIDC_NAME} already.")
    record_event("university connected", project=None, actor=user, target=user.pk)


@transaction.atomic
def disconnect(user: User) -> None:
    if not (user.email and user.has_usable_password()):
        raise UserError("Without an address and a password, you would have no way to sign in. Nothing was changed.")
    User.objects.filter(pk=user.pk).update(university_id=None)
    record_event("university disconnected", project=None, actor=user, target=user.pk)


def _address_in(claims: dict[str, Any]) -> str | None:
    """Some providers leave `email_verified` out, so only a plain no counts."""
    email = str(claims.get("email") or "").lower()
    try:
        validate_email(email)
    except ValidationError:
        return None
    return None if len(email) > 254 or str(claims.get("email_verified")).lower() == "false" else email


@contextmanager
def _provider() -> Iterator[Any]:
    # Imported here, since most servers never use it and every start would pay.
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.django_client import OAuth
    from joserfc.errors import JoseError

    provider = OAuth().register(
        "university",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    try:
        yield provider
    except (AuthlibBaseError, JoseError, OSError, KeyError, ValueError) as error:
        code = getattr(error, "error", "")
        if code == "access_denied":
            raise UserError(f"The sign-in was cancelled or refused at {settings.OIDC_NAME}.") from None
        logger.error("Signing in through the university failed: %s %.60r", type(error).__name__, code)
        raise UserError(
            f"Signing in through {settings.OIDC_NAME} did not work. Start again, and if it fails again tell your "
            "administrator, whose log says more."
        ) from None
