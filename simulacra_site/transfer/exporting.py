"""Exporting a set of characters with their data card, to a folder or as a zip."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import IO

from characters.models import CharacterVersion
from characters.workshop.provenance import provenance_of
from simulacra_site.accounts.history import record_event, record_sightings
from simulacra_site.accounts.models import Project, Sighting, User
from simulacra_site.errors import UserError
from simulacra_site.tables.streams import zip_pieces
from simulacra_site.text import counted
from simulacra_site.transfer import data_card
from simulacra_site.transfer.folders.kinds import File
from simulacra_site.transfer.formats import jsonl
from simulacra_site.transfer.formats.published.writing import published_files

_FILES = {
    "published": "The files follow the layout of the Human Simulacra data set, with one paragraph on each line of a "
    "story. `simulacra.json` adds what that layout cannot hold.",
    "jsonl": f"`{jsonl.FILE_NAME}` holds one whole character on each line. Paragraphs and options are numbered from 0.",
}


def exported_files(
    *, versions: Sequence[CharacterVersion], layout: str, project: Project, user: User
) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content."""
    files = _exported(versions, layout, project, user)
    return ((name, b"".join(pieces)) for name, pieces in files)


def exported_zip(*, versions: Sequence[CharacterVersion], layout: str, project: Project, user: User) -> Iterator[bytes]:
    """JSONL is sent as it is made. The published layout may refuse any character, so its zip waits on the disk."""
    pieces = zip_pieces(_exported(versions, layout, project, user))
    if layout == "jsonl":
        return pieces
    with ExitStack() as stack:
        archive = stack.enter_context(tempfile.TemporaryFile())
        archive.writelines(pieces)
        stack.pop_all()
    return _read_out(archive)


def _read_out(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(2**16), b"")


def _exported(versions: Sequence[CharacterVersion], layout: str, project: Project, user: User) -> Iterator[File]:
    """Whoever exports a character has seen it."""
    if not versions:
        raise UserError("There are no characters to export. Import some, or approve one in the workshop.")
    targets, characters = [version.character_id for version in versions], []
    record_sightings(user=user, project=project, kind=Sighting.Kind.CHARACTER, targets=targets)

    def record() -> None:
        detail = f"{counted(len(versions), 'character')} as {layout}: {', '.join(map(str, targets))}"
        record_event("characters exported", project=project, actor=user, detail=detail)

    def lines() -> Iterator[bytes]:
        for version in versions:
            characters.append((version, provenance_of(version)))
            # A copy, so that its story is not kept once it is written.
            yield jsonl.line_of(copy(version), characters[-1][1])

    if layout == "jsonl":
        record()
        yield jsonl.FILE_NAME, lines()
    else:
        characters += [(version, provenance_of(version)) for version in versions]
        yield from ((name, [data]) for name, data in published_files(versions))
        record()
    yield data_card.FILE_NAME, [data_card.data_card(characters, files=_FILES[layout])]


def require_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already holds something. Give a new or empty folder.")


def write_folder(files: Iterable[tuple[str, bytes]], folder: Path) -> None:
    """Nothing appears in `folder` until every file is written."""
    require_free(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as draft:
            for name, data in files:
                path = Path(draft, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
            for path in list(Path(draft).iterdir()):
                shutil.move(path, folder)
    except OSError as error:
        raise UserError(f"{folder} cannot be written: {error.strerror}. Give another folder.") from None
