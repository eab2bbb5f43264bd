"""Finding a table's columns by any of their usual names, and reading its cells."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from simulacra_site.errors import UserError
from simulacra_site.tables.numbers import is_missing, is_missing_text, readings, tidy
from simulacra_site.tables.reader import Table
from simulacra_site.text import clean_text

# Each column's names, the best first.
Columns = Mapping[str, tuple[str, ...]]
CODE = ("code", "item code", "variable", "variable name", "id", "item id", "question id", "number", "no", "item number")
TEXT = ("text", "item text", "question text", "wording", "statement", "question", "item")
OPTIONS = ("options", "choices", "response options", "answer options", "answers", "responses")
REVERSED = ("reversed", "reverse", "reverse scored", "reverse coded", "reverse keyed", "is reversed")
_YES = {"yes", "y", "true", "t", "1", "1.0", "x", "r", "reversed", "reverse", "✓", "ja", "wahr", "oui", "vrai"}
_NO = {"no", "n", "false", "f", "0", "0.0", "nein", "falsch", "non", "faux", ""}
_MINUS = {"-", "−", "–", "-1", "−1", "-1.0", "r", "reversed", "reverse", "negative", "minus"}
_PLUS = {"+", "1", "+1", "1.0", "positive", "plus", "forward"}


def plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", tidy(name).casefold()))


def find_columns(table: Table, wanted: Columns) -> dict[str, int]:
    header, found = [plain(each).replace(" ", "") for each in table.header.cells], dict[str, int]()
    for column, names in wanted.items():
        for name in names:
            places = [place for place, each in enumerate(header) if each == name.replace(" ", "")]
            if len(places) > 1:
                raise UserError(f"{table.name} has {len(places)} columns named “{name}”. Keep one of them.")
            if places and places[0] not in found.values():
                found[column] = places[0]
                break
    return found


@dataclass(frozen=True)
class Line:
    where: str
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return clean_text(self.cells.get(column, "")).strip()

    def optional(self, column: str) -> str:
        """R fills an empty cell with NA, and Excel with #N/A."""
        return "" if is_missing_text(self[column]) else self[column]

    def label(self, column: str) -> str:
        """A short name. A spreadsheet's mark for an empty cell is none."""
        return "" if is_missing(self[column], among_numbers=False) else tidy(self[column])

    def error(self, problem: str) -> UserError:
        return UserError(f"{self.where}: {problem}")

    def flag(self, column: str) -> bool:
        word = tidy(self[column]).casefold()
        if word == "-":
            raise self.error(f"“-” under “{column}” could mean yes or no. Write yes, or leave it empty.")
        if word not in _YES and word not in _NO and self.label(column):
            raise self.error(f"“{self[column][:40]}” is under “{column}”. Write yes or no.")
        return word in _YES

    @property
    def is_reversed(self) -> bool:
        """From a column "keyed" of + and -, or else a column "reversed" of yes and no."""
        sign = tidy(self.optional("keyed")).casefold().lstrip("'")
        if sign and sign not in _MINUS | _PLUS:
            raise self.error(f"“{self['keyed'][:40]}” is not a key. Write + or -.")
        return sign in _MINUS if sign else self.flag("reversed")

    def number(self, column: str) -> float | None:
        try:
            return number_in(self[column])
        except UserError as error:
            raise self.error(f"under “{column}”, {error}") from None


def lines(table: Table, columns: Mapping[str, int]) -> Iterator[Line]:
    for row in table.rows:
        yield Line(f"{table.name}, row {row.number}", {name: row.cells[place] for name, place in columns.items()})


def number_in(text: str) -> float | None:
    if is_missing(text):
        return None
    found = set(readings(text)) - {None}
    if len(found) != 1:
        problem = "could be read in two ways. Leave out the thousands mark and spare zeros" if found else "is no number"
        raise UserError(f"“{text[:40]}” {problem}.")
    return found.pop()


def listed_in(text: str) -> list[str]:
    """One to a line, or else between | or ; marks."""
    mark = next((each for each in "\n|;" if each in text.strip()), "|")
    return [" ".join(each.split()) for each in text.split(mark) if each.strip()]


def require_rows(table: Table, least: int, most: int, noun: str) -> None:
    if not least <= len(table.rows) <= most:
        raise UserError(f"{table.name} has {len(table.rows):,} rows. It needs from {least} to {most:,} {noun}.")
