"""PostgreSQL's advisory locks, by name. They hold across hosts, and end with their connection."""

import hashlib
from typing import LiteralString

from django.db import connection


def key_of(name: str) -> int:
    return int(hashlib.sha256(name.encode()).hexdigest()[:15], 16)


def advisory(function: LiteralString, name: str) -> bool:
    """Calls one of the `pg_advisory_…` functions. For one that only tries, says whether the lock was had."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [key_of(name)])
        return bool(cursor.fetchone()[0])
