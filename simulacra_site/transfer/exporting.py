"""Exporting a set of characters with their data card, to a folder or as a zip."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from pathlib import Path

from characters.models import CharacterVersion
from characters.workshop.provenance import provenance_of
from simulacra_site.accounts.history import record_event, record_sightings
from simulacra_site.accounts.models import Project, Sighting, User
from simulacra_site.errors import UserError
from simulacra_site.text import counted
from simulacra_site.transfer import data_card
from simulacra_site.transfer.disk import require_free, write_folder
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
) -> Iterator[File]:
    """A refusal is raised at once; the files are made as they are read. Whoever exports a character has seen it."""
    if not versions:
        raise UserError("There are no characters to export. Import some, or approve one in the workshop.")
    targets = [version.character_id for version in versions]
    record_sightings(user=user, project=project, kind=Sighting.Kind.CHARACTER, targets=targets)
    characters: list[tuple[CharacterVersion, data_card.Provenance]] = []

    def lines() -> Iterator[bytes]:
        for version in versions:
            characters.append((version, provenance_of(version)))
            # A copy, so that its story is not kept once it is written.
            yield jsonl.line_of(copy(version), characters[-1][1])

    def card() -> Iterator[bytes]:
        characters.extend((version, provenance_of(version)) for version in versions[len(characters) :])
        yield data_card.data_card(characters, files=_FILES[layout])

    files: Iterable[File] = [(jsonl.FILE_NAME, lines())] if layout == "jsonl" else published_files(versions)
    detail = f"{counted(len(versions), 'character')} as {layout}: {', '.join(map(str, targets))}"
    record_event("characters exported", project=project, actor=user, detail=detail)
    return chain(files, [(data_card.FILE_NAME, card())])


def export_to_folder(
    *, versions: Sequence[CharacterVersion], layout: str, project: Project, user: User, folder: Path
) -> None:
    require_free(folder)
    write_folder(exported_files(versions=versions, layout=layout, project=project, user=user), folder)
