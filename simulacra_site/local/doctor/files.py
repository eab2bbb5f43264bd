"""Checks of the workspace's folder and of the disks."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from simulacra_site.local.doctor.findings import Finding, fine, problem, warning
from simulacra_site.privacy.register import Withdrawals, entries_in
from simulacra_site.text import counted
from simulacra_site.transfer.backup.archive import REGISTER
from simulacra_site.workspace import Workspace

if TYPE_CHECKING:
    from simulacra_site.privacy.models import Withdrawal

LEAST_BYTES = 500 * 10**6
# What a first start needs while it converts the chat model.
COMFORTABLE_BYTES = 4 * 10**9


def workspace_folder(workspace: Workspace) -> Finding:
    home, existing = workspace.home, _nearest_existing(workspace.home)
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        return problem("Workspace", f"Cannot write to {existing}.", "Set SIMULACRA_HOME to a folder of your own.")
    key = home / "secret-key"
    if key.exists() and not os.access(key, os.R_OK):
        return problem("Workspace", f"Cannot read {key}.", "Run Simulacra as the user who owns the workspace.")
    if key.exists() and key.stat().st_mode & 0o044 and home.stat().st_mode & 0o011:
        return warning("Workspace", f"Other users can read {key}.", "Run `chmod 600` on it.")
    return fine("Workspace", str(home))


def disks(workspace: Workspace) -> Iterator[Finding]:
    places = {"SIMULACRA_CACHE": workspace.cache, "SIMULACRA_HOME": workspace.home}
    by_disk = {_nearest_existing(folder).stat().st_dev: variable for variable, folder in places.items()}
    for variable in by_disk.values():
        free = shutil.disk_usage(_nearest_existing(places[variable])).free
        found = f"{free / 1e9:,.1f} GB is free for {places[variable]}."
        mend = f"Make room, or move that folder to a larger disk and set {variable}."
        if free < LEAST_BYTES:
            yield problem("Disk", found, mend)
        else:
            yield warning("Disk", found, mend) if free < COMFORTABLE_BYTES else fine("Disk", found)


def old_backups(workspace: Workspace) -> Iterator[Finding]:
    """Nobody asked for these, so nobody may think of them when a person withdraws."""
    from simulacra_site.privacy.models import Withdrawal

    withdrawals = list(Withdrawal.objects.all())
    if older := sorted(path.name for path in workspace.backups.glob("*.zip") if _is_from_before(path, withdrawals)):
        yield warning(
            "Backups",
            f"{workspace.backups} has {counted(len(older), 'backup')} from before a participant withdrew.",
            f"Take a new one with `simulacra backup`, then delete {', '.join(older)}.",
        )


def _is_from_before(backup: Path, withdrawals: list["Withdrawal"]) -> bool:
    """A restore erases people later than they withdrew. A backup from between the two says whether it knew."""
    taken, knew = datetime.fromtimestamp(backup.stat().st_mtime, UTC), _register_of(backup)
    return any(
        taken < (each.created_at if each.participant_id in knew else each.erased_at or each.created_at)
        for each in withdrawals
    )


def _register_of(backup: Path) -> Withdrawals:
    try:
        with zipfile.ZipFile(backup) as archive:
            return entries_in(archive.read(REGISTER))
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error):
        return {}


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.access(each, os.F_OK))
