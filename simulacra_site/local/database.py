"""Brings a workspace's database up to this release, after a backup if it holds anything."""

from django.core.management import call_command

from simulacra_site.errors import UserError
from simulacra_site.local.notices import notice
from simulacra_site.local.supervisor import stop_unused
from simulacra_site.local.web_server import WebServer
from simulacra_site.local.workers import workers_of
from simulacra_site.schema import releases
from simulacra_site.schema.extension import enable_pgvector
from simulacra_site.workspace import Workspace


def prepare_database(workspace: Workspace, *, back_up: bool = True, new_key: bool = False) -> int:
    """Returns how many migrations it applied."""
    from simulacra_site.accounts.setup import ensure_first_project
    from simulacra_site.privacy.withdrawal import reapply_withdrawals

    with releases.schema_locked():
        releases.refuse_newer_database()
        if pending := releases.pending_migrations():
            if releases.applied_migrations():
                _upgrade(workspace, back_up=back_up)
            else:
                notice("Creating the database…")
                _migrate()
        _label(new_key=new_key)
        ensure_first_project()
        for participant in reapply_withdrawals():
            notice(f"{participant} of {participant.project} had withdrawn, and has been erased from this database too.")
    return len(pending)


def require_prepared_database() -> None:
    """For the processes of a shared server, of which none should migrate under the others."""
    with releases.schema_locked():
        releases.refuse_newer_database()
        if releases.pending_migrations():
            raise UserError("The database is not up to date. Run `simulacra migrate` first.")
    if releases.Label.read().has_other_key:
        notice(releases.OTHER_KEY)


def _upgrade(workspace: Workspace, *, back_up: bool) -> None:
    from simulacra_site.transfer.backup.taking import take_safety_copy

    running = [WebServer(workspace), *workers_of(workspace)]
    stop_unused(running)
    if any(daemon.is_running() for daemon in running):
        raise UserError(
            "The database needs an upgrade, and an older Simulacra is using it. Run `simulacra down` first."
        )
    before, copy = releases.applied_migrations(), None
    if back_up:
        notice("Backing up before the upgrade…")
        try:
            copy = take_safety_copy("upgrade")
        except UserError as error:
            raise UserError(
                f"{error} The database was not upgraded. Make room, or run `simulacra backup` to another disk "
                "and then `simulacra migrate --no-backup`."
            ) from error
        notice(f"The backup is {copy}.")
    notice("Updating the database…")
    try:
        _migrate()
    except Exception as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        if releases.applied_migrations() != before:
            way_back = f"To go back, run `simulacra restore --replace {copy or 'FILE'}` with the earlier Simulacra."
            raise UserError(f"The upgrade stopped halfway: {reason}. {way_back}") from error
        if copy:
            # A start that is tried again and again would fill the disk with copies of the same data.
            copy.unlink()
        raise UserError(f"The upgrade failed: {reason}. The database is as it was, so no backup is kept.") from error


def _migrate() -> None:
    enable_pgvector()
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def _label(*, new_key: bool) -> None:
    found = releases.Label.read()
    keeps_other_key = found.has_other_key and not new_key
    if keeps_other_key:
        notice(releases.OTHER_KEY)
    label = releases.Label(releases.this_release(), found.key_digest if keeps_other_key else releases.key_digest())
    if label != found:
        label.write()
