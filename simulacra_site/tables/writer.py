"""Write a table as CSV or XLSX. Text stays text, never a formula, and `read_table` gives it back unchanged."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from numbers import Integral, Real

from simulacra_site.errors import UserError
from simulacra_site.tables import limits
from simulacra_site.tables.escaping import escape_formula, escape_xml, whole_characters

Cell = str | int | float | None

LONGEST_XLSX_CELL = 32_767
_PIECE = 65_536


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    return b"".join(csv_pieces(header, rows))


def csv_pieces(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """UTF-8 with a byte order mark, without which Excel garbles accents."""
    text = io.StringIO(newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    text.write("\ufeff")
    for row in plain_rows(header, rows):
        writer.writerow([escape_formula(cell) if isinstance(cell, str) else cell for cell in row])
        if text.tell() >= _PIECE:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()


def write_xlsx(header: Sequence[str], rows: Iterable[Sequence[object]], *, sheet: str = "Table") -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = [[escape_xml(cell) if isinstance(cell, str) else cell for cell in row] for row in plain_rows(header, rows)]
    _refuse_what_xlsx_would_cut(table)
    book = Workbook(write_only=True)
    page = book.create_sheet(re.sub(r"[\\/*?:\[\]\x00-\x1f]", " ", sheet)[:31].strip(" '") or "Table")
    page.freeze_panes = "A2"
    for row in table:
        cells = [WriteOnlyCell(page, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                # openpyxl takes a leading = for a formula, and #N/A for an error.
                cell.data_type = "s"
        page.append(cells)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def plain_rows(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[list[Cell]]:
    for number, row in enumerate(chain([header], rows), 1):
        if len(row) != len(header):
            raise ValueError(f"Row {number} has {len(row)} cells under a header of {len(header)}.")
        yield [_plain(cell) for cell in row]


def _plain(cell: object) -> Cell:
    if cell is None:
        return None
    if isinstance(cell, str | bool) or not isinstance(cell, Real):
        return whole_characters(str(cell))
    if isinstance(cell, Integral):
        # A spreadsheet keeps 15 digits of a number.
        return int(cell) if abs(int(cell)) < 10**15 else str(cell)
    return float(cell) if math.isfinite(cell) else None


def _refuse_what_xlsx_would_cut(table: list[list[Cell]]) -> None:
    if len(table) > limits.MOST_ROWS:
        raise UserError(f"The table has {len(table):,} rows, more than XLSX can hold. Export it as CSV.")
    for number, row in enumerate(table, 1):
        for name, cell in zip(table[0], row, strict=True):
            if isinstance(cell, str) and len(cell) > LONGEST_XLSX_CELL:
                raise UserError(
                    f"Row {number}, column “{name}”, has more than the {LONGEST_XLSX_CELL:,} characters that an "
                    "XLSX cell can hold. Export the table as CSV."
                )
