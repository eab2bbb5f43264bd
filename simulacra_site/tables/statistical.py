"""SPSS and Stata files: their cells as text, and what they say about each variable."""

import datetime
import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from simulacra_site.errors import UserError
from simulacra_site.tables import limits
from simulacra_site.tables.reader import Row, Table

_SPSS = (b"$FL2", b"$FL3")
# Before Stata 13, a file starts with its format's number, its byte order and a 1.
_OLDEST_STATA = tuple(bytes([release, order, 1]) for release in range(104, 116) for order in (1, 2))
_STATA = (b"<stata_dta>", *_OLDEST_STATA)
# Before Stata 14, a file does not say how its text is encoded. R writes UTF-8 into one, and Stata itself Windows-1252.
_OF_UNKNOWN_ENCODING = (b"<stata_dta><header><release>117", *_OLDEST_STATA)


@dataclass(frozen=True)
class Labelled:
    """Values that the file declares missing are empty cells."""

    table: Table
    program: str
    # By variable.
    descriptions: dict[str, str]
    value_labels: dict[str, dict[str, str]]


def is_statistical(data: bytes) -> bool:
    return data.startswith((*_SPSS, *_STATA)) or _is_portable(data)


def _is_portable(data: bytes) -> bool:
    return data[40:].startswith(b"ASCII SPSS PORT FILE")


def read_statistical(data: bytes, filename: str) -> Labelled:
    import pyreadstat

    limits.refuse_over(limits.MOST_BYTES, len(data), "bytes", filename)
    read: Callable[..., Any] = pyreadstat.read_por if _is_portable(data) else pyreadstat.read_sav
    decoded: Callable[[str], str] = str
    program = "SPSS"
    if data.startswith(_STATA):
        program, read = "Stata", pyreadstat.read_dta
    if data.startswith(_OF_UNKNOWN_ENCODING):
        # Latin-1 keeps every byte. Asked for UTF-8, the library would drop a last letter that is not.
        read, decoded = partial(read, encoding="iso-8859-1"), _decoded
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, output_format="dict")
        width = max(1, len(about.column_names))
        limits.refuse_over(limits.MOST_CELLS, (about.number_rows or 0) * width, "cells", filename)
        # Some files do not say how many rows they have.
        columns, about = read(io.BytesIO(data), output_format="dict", row_limit=limits.MOST_CELLS // width + 1)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise UserError(
            f"{filename} is damaged, or is a kind of {program} file that cannot be read. Save it again."
        ) from error
    # Stata's usual type is a 32-bit float, whose 7.1 would be 7.09999990463257 to 15 digits.
    digits = {name: 7 if kind == "float" else 15 for name, kind in about.readstat_variable_types.items()}
    texts = ([decoded(_text(value, digits[name])) for value in own] for name, own in columns.items())
    cells = zip(*texts, strict=True)
    rows = tuple(Row(number, each) for number, each in enumerate(cells, 1) if any(each))
    limits.refuse_over(limits.MOST_CELLS, len(rows) * width, "cells", filename)
    return Labelled(
        Table(filename, Row(0, tuple(map(decoded, columns))), rows, None, ()),
        program,
        {decoded(name): decoded(label or "") for name, label in about.column_names_to_labels.items()},
        {
            decoded(name): {_text(value): decoded(label) for value, label in labels.items()}
            for name, labels in about.variable_value_labels.items()
        },
    )


def _decoded(text: str) -> str:
    raw = text.encode("latin-1")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("windows-1252", errors="replace")


def _text(value: object, digits: int = 15) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.{digits}g}"
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
