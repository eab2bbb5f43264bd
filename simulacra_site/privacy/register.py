"""Who withdrew and when, by id, in a file of its own, which restoring the database does not touch."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from django.conf import settings

# An id that someone typed in has no time.
Withdrawals = Mapping[UUID, datetime | None]

_ENTRY = re.compile(
    rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:[ \t]+(\d{4}-\d\d-\d\dT[\d:.]+\+00:00))?", re.IGNORECASE
)


def register_path() -> Path:
    return Path(settings.WORKSPACE.home) / "withdrawn.txt"


def registered() -> Withdrawals:
    try:
        return entries_in(register_path().read_bytes())
    except FileNotFoundError:
        return {}


def entries_in(content: bytes) -> Withdrawals:
    """Reads whatever ids it finds, so two registers can be pasted together in any editor."""
    found: dict[UUID, datetime | None] = {}
    # Without its zero bytes, UTF-16 reads as ASCII.
    for written, time in _ENTRY.findall(content.replace(b"\0", b"")):
        person = UUID(written.decode())
        found[person] = min(filter(None, [found.get(person), _time(time)]), default=None)
    return found


def as_lines(people: Withdrawals) -> str:
    times = {person: f" {at.astimezone(UTC).isoformat()}" if at else "" for person, at in people.items()}
    return "".join(f"{person}{time}\n" for person, time in sorted(times.items()))


def register(people: Withdrawals) -> None:
    known = registered()
    if new := {person: at for person, at in people.items() if person not in known or (at and not known[person])}:
        with register_path().open("a") as file:
            file.write(as_lines(new))
            file.flush()
            os.fsync(file.fileno())


def _time(written: bytes) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(written.decode())
    return None
