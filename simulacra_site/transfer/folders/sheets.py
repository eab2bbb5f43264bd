"""A folder's data files. Each names its columns once, for writing it, reading it and the codebook."""

import csv
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from simulacra_site.errors import UserError
from simulacra_site.tables.escaping import unescape_formula
from simulacra_site.tables.writer import csv_pieces
from simulacra_site.transfer.folders.kinds import File
from simulacra_site.transfer.folders.reading import Folder

LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Sheet:
    """A .csv file, or a .jsonl file with the same keys on every line."""

    name: str
    about: str
    # What each column means.
    columns: Mapping[str, str]

    def file(self, rows: Iterable[Mapping[str, Any]]) -> File:
        values = ([row[column] for column in self.columns] for row in rows)
        if self.name.endswith(".csv"):
            return self.name, csv_lines(list(self.columns), values)
        return self.name, (f"{as_json(dict(zip(self.columns, each, strict=True)))}\n".encode() for each in values)

    def rows(self, folder: Folder) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each row beside its place. From CSV, every value is text."""
        if not self.name.endswith(".csv"):
            yield from folder.json_lines(self.name)
            return
        rows = csv_rows(folder, self.name)
        if next(rows, None) != list(self.columns):
            raise UserError(f"{self.name}: its columns are not {', '.join(self.columns)}.")
        for number, row in enumerate(rows, start=2):
            if len(row) != len(self.columns):
                raise UserError(f"{self.name}, row {number}: has {len(row)} cells and not {len(self.columns)}.")
            yield f"{self.name}, row {number}", dict(zip(self.columns, row, strict=True))


def as_json(value: Any, *, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, default=str)


def as_cell(value: Any) -> str | int | float:
    """What is undefined is empty, true and false are 1 and 0, and a list or a mapping is JSON."""
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if isinstance(value, int | float):
        return float(value) if isinstance(value, float) else int(value)
    return as_json(value) if isinstance(value, list | dict) else str(value)


def json_file(name: str, value: Any) -> File:
    return text_file(name, as_json(value, indent=2) + "\n")


def text_file(name: str, text: str) -> File:
    return name, [text.encode()]


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    return csv_pieces(header, (list(map(as_cell, row)) for row in rows))


def csv_rows(folder: Folder, name: str) -> Iterator[list[str]]:
    csv.field_size_limit(LONGEST_CELL)
    try:
        for row in csv.reader(folder.lines(name), strict=True):
            yield list(map(unescape_formula, row))
    except csv.Error as error:
        raise UserError(f"{name} cannot be read as CSV: {error}.") from None
