"""The data card of an export: what is in it, who or what wrote and approved each part, and under which licence."""

from collections.abc import Iterator, Sequence
from datetime import date

from characters.models import CharacterVersion
from experiments.reports.table_files import markdown_text
from simulacra_site.text import counted

FILE_NAME = "DATA_CARD.md"
Provenance = Sequence[tuple[str, str, str]]

_NO_LICENCE = "None stated. Whoever shares this export should state one."


def data_card(characters: Sequence[tuple[CharacterVersion, Provenance]], *, files: str) -> bytes:
    return "\n".join(_lines(characters, files)).encode()


def _lines(characters: Sequence[tuple[CharacterVersion, Provenance]], files: str) -> Iterator[str]:
    yield "# Data card\n"
    yield f"{counted(len(characters), 'fictional character')}, exported from Simulacra on {date.today().isoformat()}."
    yield "They are made for research on simulated people, and are a sample of no population.\n"
    yield f"{files} `simulacra import` reads this folder, and gives each character the digest shown below.\n"

    yield "## Licences\n"
    names: dict[str, list[str]] = {}
    for version, _ in characters:
        names.setdefault(version.licence or _NO_LICENCE, []).append(version.character.name)
    yield "| Licence | Characters |\n|---|---|"
    yield from (
        f"| {markdown_text(licence)} | {markdown_text(', '.join(covered))} |" for licence, covered in names.items()
    )
    yield ""

    for version, provenance in characters:
        yield from _character(version, provenance)


def _character(version: CharacterVersion, provenance: Provenance) -> Iterator[str]:
    yield f"## {markdown_text(version.character.name)}\n"
    yield f"- Version {version.number} ({version.get_status_display().lower()}), {version.created_at:%Y-%m-%d}"
    yield (
        f"- {counted(version.story_words, 'word')} of story, {counted(version.memory_count, 'memory', 'memories')}, "
        f"{counted(version.question_count, 'question')}"
    )
    yield f"- Credit: {markdown_text(version.credit) or 'not stated'}"
    yield f"- Licence: {markdown_text(version.licence) or 'not stated'}"
    yield f"- Digest (SHA-256): `{version.digest}`\n"
    yield "| Part | Written by | Approved by |\n|---|---|---|"
    yield from ("| " + " | ".join(map(markdown_text, row)) + " |" for row in provenance)
    yield ""
    if version.oddities:
        yield "Oddities reported when it was imported:\n"
        yield from (f"- {markdown_text(oddity)}" for oddity in version.oddities)
        yield ""
