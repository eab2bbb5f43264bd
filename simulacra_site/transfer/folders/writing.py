"""Writing a folder, to disk or as a zip, a piece at a time and with checksums."""

import contextlib
import hashlib
import platform
from collections.abc import Generator, Iterable, Iterator
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.tables.streams import zip_pieces
from simulacra_site.transfer.disk import require_free, write_folder
from simulacra_site.transfer.folders.kinds import File, Kind
from simulacra_site.transfer.folders.reading import CHECKSUMS, FORMAT, MANIFEST
from simulacra_site.transfer.folders.sheets import json_file, text_file

LIBRARIES = ("numpy", "scipy", "pandas", "pingouin")


def export_folder(*, kind: Kind, record: Any, user: User, path: Path) -> str:
    """Returns the checksum of the checksums."""
    require_free(path)
    _admit(kind, record, user)
    with _files(kind, record) as files:
        write_folder(files, path)
    return hashlib.sha256((path / CHECKSUMS).read_bytes()).hexdigest()


def export_zip(*, kind: Kind, record: Any, user: User) -> Generator[bytes, None, None]:
    """A refusal is raised at once; the zip is made as it is read."""
    _admit(kind, record, user)
    return _zipped(kind, record)


def folder_name(kind: Kind, record: Any) -> str:
    return f"{kind.name}-{record.number}"


def _admit(kind: Kind, record: Any, user: User) -> None:
    kind.admit(record, user=user)
    record_event(f"{kind.name} exported", project=record.project, actor=user, target=record.pk)


@contextlib.contextmanager
def _files(kind: Kind, record: Any) -> Iterator[Iterator[File]]:
    is_outermost = not connection.in_atomic_block
    with transaction.atomic():
        if is_outermost:
            # Answers may still be arriving, and the figures must follow from the very rows that are written.
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        # Every cursor here is read to its end, so none should be planned for its first rows.
        connection.cursor().execute("SET LOCAL cursor_tuple_fraction = 1")
        record = kind.records(record.project).get(pk=record.pk)
        yield _with_checksums(chain([_manifest(kind, record)], kind.files(record)))


def _manifest(kind: Kind, record: Any) -> File:
    versions = {"simulacra": version("simulacra"), "python": platform.python_version()}
    return json_file(
        MANIFEST,
        {
            "format": FORMAT,
            "kind": kind.name,
            "id": record.pk,
            "title": str(record),
            "exported_at": timezone.now().isoformat(timespec="seconds"),
            "versions": versions | {name: version(name) for name in LIBRARIES},
        },
    )


def _with_checksums(files: Iterable[File]) -> Iterator[File]:
    checksums = {}

    def summed(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
            yield piece
        checksums[name] = digest.hexdigest()

    for name, pieces in files:
        yield name, summed(name, pieces)
    yield text_file(CHECKSUMS, "".join(f"{checksums[name]}  {name}\n" for name in sorted(checksums)))


def _zipped(kind: Kind, record: Any) -> Generator[bytes, None, None]:
    with _files(kind, record) as files:
        yield from zip_pieces((f"{folder_name(kind, record)}/{name}", pieces) for name, pieces in files)
