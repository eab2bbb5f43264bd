import io

from openpyxl import load_workbook

from simulacra_site.tables.reader import read_table
from simulacra_site.tables.streams import xlsx_pieces
from simulacra_site.tables.writer import csv_pieces, write_xlsx

AWKWARD = ["=SUM(A1)", "#N/A", " <b>&amp; ", "two\r\nlines", "_x0041_", "\x07", "007", "é😀", "", None, 3, -1.5e-9]


def test_a_streamed_workbook_holds_what_a_written_one_does():
    header, rows = [f"Column {number}" for number in range(len(AWKWARD) * 3)], [AWKWARD * 3] * 3

    streamed = b"".join(xlsx_pieces(header, rows))

    assert read_table(streamed, "a.xlsx").rows == read_table(write_xlsx(header, rows), "a.xlsx").rows
    first = load_workbook(io.BytesIO(streamed)).active[2]
    assert [(cell.value, cell.data_type) for cell in (first[0], first[10])] == [("=SUM(A1)", "s"), (3, "n")]


def test_a_file_starts_before_its_rows_have_all_been_read():
    for pieces in (csv_pieces, xlsx_pieces):
        rows = iter([["word"]] * 100_000)
        assert next(pieces(["Name"], rows)) and len(list(rows)) > 80_000
