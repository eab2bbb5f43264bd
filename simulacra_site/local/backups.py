"""Backing up and restoring a workspace, with the services that each needs. Neither migrates what it finds."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from simulacra_site.errors import UserError
from simulacra_site.local.database import prepare_database
from simulacra_site.local.notices import notice
from simulacra_site.local.postgres import Postgres
from simulacra_site.local.site import reached_database, set_up_django, set_up_without_a_workspace
from simulacra_site.privacy.register import Withdrawals, entries_in, register, registered
from simulacra_site.schema import releases
from simulacra_site.text import counted
from simulacra_site.transfer.backup.archive import REGISTER, Backup, Manifest, opened_backup
from simulacra_site.transfer.backup.taking import dated_path, take_backup, take_safety_copy
from simulacra_site.workspace import Workspace


def back_up(workspace: Workspace, path: Path) -> tuple[Path, Manifest]:
    if workspace.embeds_database and not Postgres(workspace).data.exists():
        raise UserError(f"There is no workspace at {workspace.home} to back up. Check SIMULACRA_HOME.")
    with reached_database(workspace, redis=False):
        if releases.Label.read().has_other_key:
            raise UserError(f"No backup was written, since it would hold the wrong key. {releases.OTHER_KEY}")
        path = dated_path(path, "simulacra") if path.is_dir() else path
        return path, take_backup(path)


def check_backup(backup: Backup) -> None:
    set_up_without_a_workspace()
    _refuse_newer(backup)


def restore_workspace(
    workspace: Workspace, backup: Backup, *, replace: bool, back_up_first: bool, registers: Iterable[Path]
) -> None:
    withdrawn = [_withdrawn_in(path) for path in registers]
    set_up_django(workspace)
    from simulacra_site.transfer.backup import restoring

    _refuse_newer(backup)
    restoring.refuse_other_key(backup)
    with reached_database(workspace), releases.schema_locked():
        was_used = restoring.holds_data()
        if was_used and not replace:
            raise UserError(
                "This workspace already holds data. Nothing was changed. "
                "Add --replace to put the backup in its place, or restore into a new SIMULACRA_HOME or database."
            )
        restoring.refuse_while_in_use()
        if was_used and back_up_first:
            notice(f"What the workspace held is saved in {take_safety_copy('restore')}.")
        for people in withdrawn:
            register(people)
        notice("Restoring…")
        restoring.restore(backup)
        prepare_database(workspace, back_up=False)
        _log_the_restore(backup)
        _tell_what_is_left_to_do()


def _refuse_newer(backup: Backup) -> None:
    manifest = backup.manifest
    releases.refuse_newer(manifest.migrations, what=backup.name, release=manifest.release, advice="Upgrade Simulacra.")


def _withdrawn_in(path: Path) -> Withdrawals:
    if zipfile.is_zipfile(path) or path.suffix.casefold() == ".zip":
        with opened_backup(path) as later:
            return entries_in(later.archive.read(REGISTER))
    content = path.read_bytes()
    withdrawn = entries_in(content)
    if content.strip() and not withdrawn:
        raise UserError(f"{path} names nobody. Give a workspace's {REGISTER}, or a later backup.")
    return withdrawn


def _log_the_restore(backup: Backup) -> None:
    from simulacra_site.accounts.history import record_event

    detail = f"From {backup.name}. Whatever was logged after that backup is not in this log."
    record_event("workspace restored", project=None, actor=None, detail=detail)


def _tell_what_is_left_to_do() -> None:
    from characters.interviews.models import Participant
    from simulacra_site.jobs.models import Job
    from simulacra_site.transfer.backup.restoring import PAUSED

    if paused := Job.objects.filter(status=Job.Status.PAUSED, message=PAUSED).count():
        notice(f"Paused {counted(paused, 'job')} that would call a model. Resume each on its page.")
    if Participant.objects.exclude(state=Participant.State.WITHDRAWN).exists():
        notice(
            f"Applied the {counted(len(registered()), 'withdrawal')} that this workspace knows of. If it was used "
            f"elsewhere after the backup, add the lines of that {REGISTER} to this one. Pauses, changes of consent, "
            "deleted projects and revoked access since the backup are undone: enter them again."
        )
