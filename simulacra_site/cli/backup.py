"""`simulacra backup` and `restore`."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulacra_site.cli.options import json_option
from simulacra_site.cli.printing import print_json
from simulacra_site.errors import UserError
from simulacra_site.text import counted
from simulacra_site.workspace import Workspace

if TYPE_CHECKING:
    from simulacra_site.transfer.backup.archive import Backup, Manifest

STREAM = Path("-")


@click.command()
@click.argument("place", metavar="FILE", type=click.Path(readable=False))
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@json_option
def backup(place: str, overwrite: bool, as_json: bool) -> None:
    """Write the whole workspace to FILE, even during a run.

    A folder gets a file named by the date, and - is standard output. The file holds everyone's data and the secret
    key, unencrypted.
    """
    from simulacra_site.local.backups import back_up

    workspace, file = Workspace.from_environment(), Path(place)
    if place.endswith("/") and not file.is_dir():
        raise UserError(f"There is no folder {place}. Create it, or mount its disk.")
    if file == STREAM:
        if as_json or sys.stdout.isatty():
            raise UserError("With -, the backup goes to standard output. Send that to a file, and leave out --json.")
        with _scratch_file(workspace) as scratch:
            _, manifest = back_up(workspace, scratch)
            with scratch.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        click.echo(f"Backed up {_contents(manifest)}.", err=True)
        return
    if file.exists() and not file.is_dir() and not (overwrite and file.is_file()):
        raise UserError(f"{file} exists. Choose another name{', or add --overwrite' if file.is_file() else ''}.")
    path, manifest = back_up(workspace, file.resolve())
    if as_json:
        print_json({"file": str(path), "bytes": path.stat().st_size, **_summary(manifest)})
    else:
        click.echo(f"Backed up {_contents(manifest)} to {path} ({path.stat().st_size / 1e6:,.1f} MB).")


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("--replace", is_flag=True, help="Replace what the workspace holds, after saving it in its backups/.")
@click.option("--no-backup", is_flag=True, help="With --replace, do not save it first.")
@click.option(
    "--withdrawn",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Another workspace's withdrawn.txt, or a later backup. Those who had withdrawn there are erased.",
)
@click.option("--check", is_flag=True, help="Only read FILE through, and say whether it can be restored.")
@json_option
def restore(
    file: Path, replace: bool, no_backup: bool, withdrawn: tuple[Path, ...], check: bool, as_json: bool
) -> None:
    """Fill the workspace from a backup. - is standard input."""
    from simulacra_site.local.backups import check_backup, restore_workspace

    workspace = Workspace.from_environment()
    with _opened(file, workspace) as opened:
        summary = _summary(opened.manifest)
        told = f"{_contents(opened.manifest)}, as of {opened.manifest.taken_at:%Y-%m-%d %H:%M} UTC"
        if check:
            check_backup(opened)
            told = f"The backup is whole, and this Simulacra can restore it: {told}."
        else:
            restore_workspace(workspace, opened, replace=replace, back_up_first=not no_backup, registers=withdrawn)
            told = f"Restored {told}."
    if as_json:
        print_json(summary)
    else:
        click.echo(told)


@contextmanager
def _opened(file: Path, workspace: Workspace) -> Iterator["Backup"]:
    from simulacra_site.transfer.backup.archive import opened_backup

    if file != STREAM:
        with opened_backup(file) as opened:
            yield opened
        return
    if sys.stdin.isatty():
        raise UserError("With -, the backup comes from standard input. Add < FILE.")
    with _scratch_file(workspace) as scratch:
        with scratch.open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        with opened_backup(scratch, name="The input") as opened:
            yield opened


@contextmanager
def _scratch_file(workspace: Workspace) -> Iterator[Path]:
    """In the workspace if there is one, since /tmp may be small."""
    with tempfile.TemporaryDirectory(dir=workspace.home if workspace.home.is_dir() else None) as folder:
        yield Path(folder, "backup.zip")


def _contents(manifest: "Manifest") -> str:
    return f"{counted(manifest.rows, 'row')} and {counted(len(manifest.files), 'file')}"


def _summary(manifest: "Manifest") -> dict[str, Any]:
    return {
        "release": manifest.release,
        "taken_at": manifest.taken_at.isoformat(),
        "rows": manifest.rows,
        "files": len(manifest.files),
    }
