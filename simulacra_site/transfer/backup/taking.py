"""Taking a backup. It is one snapshot of the database, so work can go on meanwhile."""

import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from simulacra_site.errors import UserError
from simulacra_site.privacy.register import as_lines, registered
from simulacra_site.schema.releases import Label, applied_migrations, this_release
from simulacra_site.transfer.backup import archive, tables
from simulacra_site.transfer.backup.archive import Manifest, opened_backup


def take_backup(path: Path) -> Manifest:
    """The file appears under its name, readable by its owner alone, only once it has been read back whole."""
    draft = path.with_name(f"unfinished-backup-{secrets.token_hex(4)}")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            manifest = _write(file)
            file.flush()
            os.fsync(file.fileno())
        with opened_backup(draft, name=str(path)):
            draft.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write the backup {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
    return manifest


def take_safety_copy(occasion: str) -> Path:
    """Into the workspace, before it is changed wholesale."""
    path = dated_path(settings.WORKSPACE.backups, f"before-{occasion}")
    path.parent.mkdir(mode=0o700, exist_ok=True)
    take_backup(path)
    return path


def dated_path(folder: Path, stem: str) -> Path:
    name = f"{stem}-{timezone.now():%Y-%m-%d-%H%M%S}"
    path, number = folder / f"{name}.zip", 1
    while path.exists():
        number += 1
        path = folder / f"{name}-{number}.zip"
    return path


def _write(file: IO[bytes]) -> Manifest:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as written, _snapshot():
        taken_at, found = timezone.now(), tables.our_tables()
        if not found:
            raise UserError("This database is empty, so there is nothing to back up. Check DATABASE_URL.")
        files = _copy_files(written)
        tables.hold(found)
        copied = {}
        for name, columns in found.items():
            with written.open(archive.member_of(name), "w", force_zip64=True) as member:
                copied[name] = tables.copy_out(name, columns, member)
        written.writestr(archive.SECRET_KEY, settings.SECRET_KEY)
        # Last, so that it has whoever withdrew while the tables were copied.
        written.writestr(archive.REGISTER, as_lines(registered()))
        manifest = Manifest(
            format=archive.FORMAT,
            release=Label.read().release or this_release(),
            taken_at=taken_at,
            postgresql=connection.pg_version // 10_000,  # type: ignore[attr-defined]
            migrations=sorted(applied_migrations()),
            tables=copied,
            files=files,
        )
        written.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        tables.steady_session()
        yield


def _copy_files(written: zipfile.ZipFile) -> list[str]:
    """All are opened at once, because a worker deletes an upload as soon as it has imported it."""
    home = settings.WORKSPACE.home
    with ExitStack() as stack:
        opened = {}
        for path in sorted(path for folder in archive.FOLDERS for path in (home / folder).glob("*")):
            if archive.is_kept_file(name := path.relative_to(home).as_posix()):
                with suppress(FileNotFoundError, IsADirectoryError):
                    opened[name] = stack.enter_context(path.open("rb"))
        for name, file in opened.items():
            with written.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member, archive.CHUNK_BYTES)
    return list(opened)
