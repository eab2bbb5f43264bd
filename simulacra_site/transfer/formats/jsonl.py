"""Characters as JSON Lines: one whole character on each line, with its credit and licence."""

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from characters.content import Content
from characters.models import CharacterVersion
from simulacra_site.documents import parse_json, validated
from simulacra_site.errors import UserError
from simulacra_site.transfer import limits
from simulacra_site.transfer.arrivals import Arrival, Cast, require_sound
from simulacra_site.transfer.credits import credit_and_licence
from simulacra_site.transfer.oddities import text_oddities
from simulacra_site.transfer.sources import Source

DESCRIPTION = "characters exported from Simulacra as a .jsonl file"
FILE_NAME = "characters.jsonl"
MARK = "simulacra-character"


class Line(BaseModel):
    format: Literal["simulacra-character/1"]
    content: Content
    credit: str = ""
    licence: str = ""


def read(source: Source) -> Cast | None:
    arrivals: list[Arrival] = []
    for path in source.paths_in_focus:
        if path.suffix.casefold() in (".jsonl", ".ndjson") and MARK in (text := source.text(path)):
            for arrival in _arrivals(path, text):
                arrivals.append(arrival)
                if len(arrivals) > limits.MOST_CHARACTERS:
                    raise UserError(f"{path} takes the import past {limits.MOST_CHARACTERS:,} characters. Split it.")
    distinct = list({arrival.digest: arrival for arrival in arrivals}.values())
    notes = ["A character that is listed more than once was read once."] if len(distinct) < len(arrivals) else []
    return Cast(source.label, distinct, notes) if arrivals else None


def _arrivals(path: PurePosixPath, text: str) -> Iterator[Arrival]:
    for number, written in enumerate(text.split("\n"), 1):
        # Joining two files leaves the second one's byte order mark at the start of a line.
        if written := written.lstrip("\ufeff").strip():
            where = f"{path}, line {number}"
            line = validated(Line, parse_json(written, path, first_line=number), where)
            require_sound(line.content, where)
            credit, licence = credit_and_licence(line.content.profile, credit=line.credit, licence=line.licence)
            yield Arrival(line.content, credit, licence, text_oddities(line.content))


def line_of(version: CharacterVersion, provenance: Sequence[tuple[str, str, str]]) -> bytes:
    line = {
        "format": f"{MARK}/1",
        "name": version.character.name,
        "version": version.number,
        "status": version.status,
        "digest": version.digest,
        "credit": version.credit,
        "licence": version.licence,
        "provenance": [dict(zip(("part", "written_by", "approved_by"), row, strict=True)) for row in provenance],
        "content": version.data,
    }
    # ASCII, so that no reader takes a character inside a story for the end of the line.
    return (json.dumps(line) + "\n").encode()
