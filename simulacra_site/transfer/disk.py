"""Writing an export into a folder. It never overwrites, and leaves no file behind if it fails."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from simulacra_site.errors import UserError
from simulacra_site.transfer.folders.kinds import File


def require_free(folder: Path) -> None:
    with _writing_to(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder} already holds something. Give a new or empty folder.")


def write_folder(files: Iterable[File], folder: Path) -> None:
    with _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as draft:
            for name, pieces in files:
                Path(draft, name).parent.mkdir(parents=True, exist_ok=True)
                with Path(draft, name).open("xb") as file:
                    file.writelines(pieces)
            if len(list(folder.iterdir())) > 1:
                raise UserError(f"Something else was put in {folder} meanwhile. Give a new or empty folder.")
            for each in list(Path(draft).iterdir()):
                each.rename(folder / each.name)


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{folder} cannot be written: {error.strerror}. Give another folder.") from None
