"""Checks of the workspace's folder and of the disks."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from simulacra_site.local.doctor.findings import Finding, fine, problem, warning
from simulacra_site.text import counted
from simulacra_site.workspace import Workspace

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

    if latest := Withdrawal.objects.order_by("created_at").last():
        withdrew_at = latest.created_at.timestamp()
        older = sorted(path.name for path in workspace.backups.glob("*.zip") if path.stat().st_mtime < withdrew_at)
        if older:
            yield warning(
                "Backups",
                f"{workspace.backups} has {counted(len(older), 'backup')} from before a participant withdrew.",
                f"Take a new one with `simulacra backup`, then delete {', '.join(older)}.",
            )


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.access(each, os.F_OK))
