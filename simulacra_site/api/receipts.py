"""Doing a thing once, however often its request is sent."""

import hashlib
import json
from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.db import transaction

from simulacra_site.accounts.archiving import require_open
from simulacra_site.api.models import Receipt, Token
from simulacra_site.errors import UserError


class KeyReused(UserError):
    status = 409


@transaction.atomic
def once(token: Token, key: str, asked: Any, make: Callable[[], UUID]) -> tuple[UUID, bool]:
    """The id of what `make` made, and whether it was made now. A request that is refused does not use up its key."""
    require_open(token.project_id)
    fingerprint = digest_of(asked)
    # A twin that arrives meanwhile waits at the unique index until this transaction ends.
    receipt, is_new = Receipt.objects.get_or_create(
        user=token.user, project=token.project, key=key, defaults={"fingerprint": fingerprint}
    )
    if receipt.fingerprint != fingerprint:
        raise KeyReused(f"The Idempotency-Key “{key}” was used for another request. Give each request its own.")
    if is_new:
        receipt.made = make()
        receipt.save(update_fields=["made"])
    assert receipt.made is not None
    return receipt.made, is_new


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
