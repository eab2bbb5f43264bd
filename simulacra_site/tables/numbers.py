"""Numbers and missing values as people type them."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal

Mark = Literal[".", ","]

_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "null", "#null!", "\\n", "(blank)", "missing"}
    | {".", "..", "...", "-", "--", "---", "–", "—", "?"}
)
# Among labels these may be answers: "none, mild, severe".
_MISSING_NUMBER = frozenset({"none", "nil", "nd", "n.d.", "k.a.", "unknown", "not available", "not applicable"})


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def tidy(cell: str) -> str:
    """Without outer, doubled or invisible spaces, and with each character in its plain form."""
    if not cell.isascii():
        cell = re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", cell))
    return " ".join(cell.split())


def is_missing(cell: str, *, among_numbers: bool = True) -> bool:
    spelling = tidy(cell).casefold()
    return spelling in _MISSING or (among_numbers and spelling in _MISSING_NUMBER)


def is_missing_text(cell: str) -> bool:
    """Where people write freely. R and Excel put NA or #N/A for no answer, but a bare “...” or “?” may well be one."""
    return not cell.strip() or (is_missing(cell, among_numbers=False) and any(map(str.isalpha, cell)))


def is_number(cell: str) -> bool:
    return readings(cell) != (None, None)


@lru_cache(maxsize=4096)
def readings(cell: str) -> tuple[float | None, float | None]:
    """The cell's value if the decimal mark is a point, and if it is a comma. They differ for 1,234."""
    text = tidy(cell).replace("−", "-").replace("–", "-").removeprefix("'")
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    return _read(text, ".", scale), _read(text, ",", scale)


def read_numbers(cells: Iterable[str], *, separator: str | None, mark: Mark | None = None) -> dict[str, float]:
    """One column's numbers, but for those that could still be read in two ways. `separator` is the table's."""
    numbers = {cell: readings(cell) for cell in cells if is_number(cell)}
    mark = mark or _decimal_mark(numbers.values(), separator)
    values = {}
    for cell, (point, comma) in numbers.items():
        # A workbook's own numbers always arrive with a point.
        if point is not None and (comma in (None, point) or mark == "." or (separator is None and "." in cell)):
            values[cell] = point
        elif comma is not None and (point is None or mark == ","):
            values[cell] = comma
    return values


def _decimal_mark(numbers: Collection[tuple[float | None, float | None]], separator: str | None) -> Mark | None:
    """The mark that the unambiguous numbers use, which settles ones such as 1,234."""
    points, commas = any(comma is None for _, comma in numbers), any(point is None for point, _ in numbers)
    if points != commas:
        return "." if points else ","
    grouped = any(point is not None and comma is not None and abs(point) > abs(comma) for point, comma in numbers)
    return None if points or grouped or separator == ";" else "."


def _read(text: str, mark: Mark, scale: int) -> float | None:
    if not _PATTERNS[mark].fullmatch(text):
        return None
    value = float(re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(",", ".")) / scale
    return value if math.isfinite(value) else None
