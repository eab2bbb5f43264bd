"""Making, finding and revoking tokens."""

import hashlib
import secrets
from datetime import timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.accounts.roles import STAFF, projects_of, roles_of
from simulacra_site.api.models import Token
from simulacra_site.errors import UserError

# A fixed start lets a scanner for leaked secrets know one.
PREFIX = "simulacra_"
MOST_TOKENS = 50
USE_NOTED_EVERY = timedelta(minutes=1)


def places_of(user: User) -> dict[Project, str]:
    """Where a token would be of use to them. An outside researcher knows a project only by its bank's title."""
    accesses = user.bank_accesses.select_related("bank__project")
    banks = {each.bank.project: f"Agent bank: {each.bank}" for each in accesses if each.is_live}
    return banks | {each: each.name for each in projects_of(user) if roles_of(user, each) & STAFF}


def live_tokens() -> QuerySet[Token]:
    """A reset password may mean a stolen account, so it ends the tokens made before it."""
    since_reset = Q(user__reset_at=None) | Q(created_at__gt=F("user__reset_at"))
    return Token.objects.filter(since_reset, revoked_at=None, expires_at__gt=timezone.now(), user__is_active=True)


@transaction.atomic
def issue_token(
    *, user: User, project: Project, name: str, scope: str, days: int, limit: Decimal | None = None
) -> tuple[Token, str]:
    """With its secret, which cannot be had again."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    own = live_tokens().filter(user=user)
    if own.filter(name__iexact=name).exists():
        raise UserError(f"You have a token called “{name}” already. Revoke it, or choose another name.")
    if own.count() >= MOST_TOKENS:
        raise UserError(f"You have {MOST_TOKENS} tokens already. Revoke one first.")
    secret = PREFIX + secrets.token_hex(32)
    token = user.tokens.create(
        project=project,
        name=name,
        scope=scope,
        limit=limit,
        digest=_digest(secret),
        ending=secret[-4:],
        expires_at=timezone.now() + timedelta(days=days),
    )
    record_event("API token made", project=project, actor=user, target=token.pk, detail=f"{name} ({scope})")
    return token, secret


def find_token(secret: str) -> Token | None:
    token = live_tokens().filter(digest=_digest(secret)).select_related("user", "project").first()
    now = timezone.now()
    if token and (token.last_used_at is None or now - token.last_used_at > USE_NOTED_EVERY):
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


@transaction.atomic
def revoke_token(token: Token, *, by: User) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        record_event("API token revoked", project=token.project, actor=by, target=token.pk, detail=token.name)


def _digest(secret: str) -> str:
    """The secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.strip().encode(errors="replace")).hexdigest()
