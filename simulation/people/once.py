"""Making a thing once, however many items and workers want it at the same moment."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from asgiref.sync import sync_to_async

from simulacra_site.llm.client import Client
from simulacra_site.locks import advisory

LOOK_SECONDS = 0.2


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


@asynccontextmanager
async def alone(digest: str, client: Client) -> AsyncIterator[None]:
    """Keeps other processes out. The lock ends with its connection, so a dead worker holds nobody up."""
    while not await sync_to_async(advisory)("pg_try_advisory_lock", digest):
        await client.session.wait(LOOK_SECONDS)
    try:
        yield
    finally:
        await sync_to_async(advisory)("pg_advisory_unlock", digest)
