"""Zips and workbooks, made piece by piece as they are read."""

import io
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, starmap
from typing import Any
from xml.sax.saxutils import escape

from simulacra_site.tables.escaping import escape_xml
from simulacra_site.tables.writer import Cell, plain_rows

_ROWS_A_PIECE = 200
_OPEN_XML = "http://schemas.openxmlformats.org"
_MAIN, _RELATED = f"{_OPEN_XML}/spreadsheetml/2006/main", f"{_OPEN_XML}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_LINK = (
    f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_RELATED}/{{}}" Target="{{}}"/></Relationships>'
)
# The least that ECMA-376 asks of a workbook with one sheet.
_FRAME = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>'
    ),
    "_rels/.rels": _LINK.format("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _LINK.format("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATED}">'
        '<sheets><sheet name="Table" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
}
_SHEET = (
    f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><sheetData>'
)


class _Outbox(io.RawIOBase):
    """It cannot seek, so the zip is written straight through."""

    def __init__(self) -> None:
        self._waiting: list[bytes] = []

    def write(self, data: Any) -> int:
        self._waiting.append(bytes(data))
        return len(data)

    def emptied(self) -> Iterator[bytes]:
        waiting, self._waiting = b"".join(self._waiting), []
        if waiting:
            yield waiting


def zip_pieces(files: Iterable[tuple[str, Iterable[bytes]]], *, may_be_huge: bool = True) -> Iterator[bytes]:
    """Only a huge one can hold a file of over 2 GB, and spreadsheet programs do not all read those."""
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w") as archive:
        for name, pieces in files:
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
            with archive.open(entry, "w", force_zip64=may_be_huge) as member:
                for piece in pieces:
                    member.write(piece)
                    yield from outbox.emptied()
    yield from outbox.emptied()


def xlsx_pieces(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """As `write_xlsx`, but too late to refuse: the caller must know that XLSX can hold its rows and its cells."""
    frame = [(name, [text.encode()]) for name, text in _FRAME.items()]
    return zip_pieces([*frame, ("xl/worksheets/sheet1.xml", _sheet(header, rows))], may_be_huge=False)


def _sheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    from openpyxl.utils import get_column_letter

    letters = [get_column_letter(number + 1) for number in range(len(header))]

    def line(number: int, row: list[Cell]) -> str:
        cells = "".join([_cell(f"{letter}{number}", value) for letter, value in zip(letters, row, strict=True)])
        return f'<row r="{number}">{cells}</row>'

    lines = starmap(line, enumerate(plain_rows(header, rows), 1))
    yield _SHEET.encode()
    while piece := "".join(islice(lines, _ROWS_A_PIECE)):
        yield piece.encode()
    yield b"</sheetData></worksheet>"


def _cell(place: str, value: Cell) -> str:
    if value is None or value == "":
        return ""
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escape(escape_xml(value))}</t></is></c>'
    return f'<c r="{place}"><v>{value!r}</v></c>'
