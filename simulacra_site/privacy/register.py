"""The ids of those who withdrew, in a file of their own, which restoring the database does not touch."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

from django.conf import settings

_AN_ID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def register_path() -> Path:
    return Path(settings.WORKSPACE.home) / "withdrawn.txt"


def registered() -> set[UUID]:
    try:
        return ids_in(register_path().read_bytes())
    except FileNotFoundError:
        return set()


def ids_in(content: bytes) -> set[UUID]:
    """Reads whatever ids it finds, so two registers can be pasted together in any editor."""
    # Without its zero bytes, UTF-16 reads as ASCII.
    return {UUID(found.decode()) for found in _AN_ID.findall(content.replace(b"\0", b""))}


def register(people: Iterable[UUID]) -> None:
    if new := set(people) - registered():
        with register_path().open("a") as file:
            file.write("".join(f"{person}\n" for person in sorted(new)))
            file.flush()
            os.fsync(file.fileno())
