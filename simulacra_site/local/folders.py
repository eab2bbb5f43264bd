"""Creates the folders and small state files that the services need."""

import os
import secrets
import stat
from pathlib import Path

from simulacra_site.errors import UserError
from simulacra_site.workspace import Workspace


def prepare_home(workspace: Workspace) -> None:
    try:
        workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (workspace.logs, workspace.run):
            folder.mkdir(mode=0o700, exist_ok=True)
        (workspace.run / "writable").touch()
    except OSError as error:
        raise UserError(
            f"Cannot write to the workspace {workspace.home}: {error.strerror}. "
            "Set SIMULACRA_HOME to a folder of your own."
        ) from error


def prepare_cache(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".writable").touch()
    except OSError as error:
        raise UserError(
            f"Cannot write to the cache {folder}: {error.strerror}. Set SIMULACRA_CACHE to a folder of your own."
        ) from error


def prepare_sockets(workspace: Workspace, *, shared_with: int | None) -> None:
    """Whoever can enter this folder can use the database, and its name in /tmp can be guessed: check whose it is."""
    folder = workspace.sockets
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid not in (os.geteuid(), shared_with):
            raise UserError(
                f"{folder} is needed for this workspace's sockets, but is not a folder of yours. "
                "Have it removed, or choose another SIMULACRA_HOME."
            ) from None
    folder.chmod(0o700)


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_text(text)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
