"""Putting a backup in the place of a workspace's data. The database changes in one transaction, or not at all."""

import os
import shutil
import tempfile
import time
from pathlib import Path

from django.conf import settings
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection, transaction
from django.utils.module_loading import import_string

from characters.interviews.models import Participant
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import pause
from simulacra_site.jobs.models import Job
from simulacra_site.llm.tasks import ModelTask
from simulacra_site.privacy.register import entries_in, register
from simulacra_site.privacy.withdrawal import withdrawn_here
from simulacra_site.schema.creating import create_if_empty
from simulacra_site.schema.extension import enable_pgvector
from simulacra_site.schema.releases import Label, key_digest
from simulacra_site.text import counted
from simulacra_site.transfer.backup import archive, tables
from simulacra_site.transfer.backup.archive import Backup

PAUSED = "It was under way when the backup was taken, and the restore paused it. Resume it to go on."
# A command that has just ended leaves its connections for a moment.
LEAVING_SECONDS = 1.0


def refuse_other_key(backup: Backup) -> None:
    if os.environ.get("SIMULACRA_SECRET_KEY", "") not in ("", backup.secret_key):
        raise UserError(
            "SIMULACRA_SECRET_KEY is not the backup's key, which its API keys and links need. Nothing was changed. "
            f"Unset the variable, or set it to the text of `{archive.SECRET_KEY}` in the backup, which is a zip."
        )


def holds_data() -> bool:
    return bool(tables.our_tables())


def refuse_while_in_use() -> None:
    deadline = time.monotonic() + LEAVING_SECONDS
    while others := _other_connections():
        if time.monotonic() > deadline:
            raise UserError(
                f"The database is in use, by {counted(others, 'other connection')}. Nothing was changed. "
                "Stop Simulacra first, with `simulacra down` or on every host that serves it."
            )
        time.sleep(0.1)


def restore(backup: Backup) -> None:
    """Leaves the tables as they were in the backup's release, with any withdrawals still to be applied again."""
    home = settings.WORKSPACE.home
    try:
        with tempfile.TemporaryDirectory(dir=home, prefix="restoring-") as folder:
            _unpack(backup, Path(folder))
            with transaction.atomic():
                tables.steady_session()
                _register_the_withdrawn(backup)
                _replace_tables(backup)
                _pause_paid_work()
                Label(backup.manifest.release, key_digest(backup.secret_key)).write()
            _move_in(Path(folder), home)
    except DatabaseError as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        raise UserError(f"The database did not take {backup.name}: {reason}. It is as it was.") from error
    except OSError as error:
        raise UserError(
            f"Cannot write to the workspace {home}: {error.strerror}. Mend that, and restore again."
        ) from error
    settings.SECRET_KEY = backup.secret_key


def _other_connections() -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user "
            "AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        return int(cursor.fetchone()[0])


def _register_the_withdrawn(backup: Backup) -> None:
    """The database that is replaced may know of withdrawals that another host wrote down."""
    register(entries_in(backup.archive.read(archive.REGISTER)))
    if Participant._meta.db_table in tables.our_tables():
        register(withdrawn_here())


def _replace_tables(backup: Backup) -> None:
    wanted = backup.manifest.tables
    if present := tables.our_tables():
        tables.drop(present)
    enable_pgvector()
    create_if_empty(connection, only=set(backup.manifest.migrations))
    made = tables.our_tables()
    for name in sorted({*made, *wanted}):
        if name not in wanted or set(made.get(name, ())) != set(wanted[name].columns):
            raise UserError(
                f"The table {name} in {backup.name} is not as Simulacra's migrations make it. Nothing was changed. "
                "Restore it with the very version that wrote it."
            )
    with tables.loading(list(wanted)):
        for name, table in wanted.items():
            with backup.table(name) as file:
                tables.copy_in(name, table, file)
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def _pause_paid_work() -> None:
    """It may have been finished and paid for since. A chat's turn is left to end."""
    for job in Job.objects.filter(status__in=Job.ACTIVE, queue="work").only("task"):
        if issubclass(import_string(job.task), ModelTask):
            pause(job, PAUSED)


def _unpack(backup: Backup, folder: Path) -> None:
    for name in archive.FOLDERS:
        (folder / name).mkdir(mode=0o700)
    for name in (archive.SECRET_KEY, *backup.manifest.files):
        (folder / name).touch(mode=0o600)
        with backup.archive.open(name) as member, (folder / name).open("wb") as file:
            shutil.copyfileobj(member, file, archive.CHUNK_BYTES)
            file.flush()
            os.fsync(file.fileno())


def _move_in(folder: Path, home: Path) -> None:
    if not os.environ.get("SIMULACRA_SECRET_KEY") or (home / archive.SECRET_KEY).exists():
        (folder / archive.SECRET_KEY).replace(home / archive.SECRET_KEY)
    for name in archive.FOLDERS:
        shutil.rmtree(home / name, ignore_errors=True)
        shutil.copytree(folder / name, home / name, copy_function=shutil.move, dirs_exist_ok=True)
