"""A report in a folder: written from its sections, and later compared with the sections computed afresh."""

import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from experiments.reports.downloads import plotted_values
from experiments.reports.table_files import as_data, as_markdown, markdown_text
from experiments.reports.values import Section, Table
from simulacra_site.text import printable
from simulacra_site.transfer.folders.kinds import File
from simulacra_site.transfer.folders.reading import Folder
from simulacra_site.transfer.folders.sheets import as_cell, csv_lines, csv_rows, text_file

REPORT = "report/report.md"
ABOUT_REPORT = {
    REPORT: "The report as its page shows it, rounded.",
    "report/*.csv": "Each of its tables, unrounded. A name ending in `.plotted.csv` holds a plot's values.",
}
# Another processor or version of SciPy may differ in the last digits.
TOLERANCE = 1e-9


def report_files(sections: Sequence[Section]) -> Iterator[File]:
    yield text_file(REPORT, _written(sections))
    for name, table in _tables(sections).items():
        yield name, csv_lines(*as_data(table))


def report_problems(folder: Folder, sections: Sequence[Section]) -> Iterator[str]:
    tables = _tables(sections)
    for name, table in tables.items():
        yield from _table_problems(folder, name, table)
    for name in folder.names:
        if name.startswith("report/") and name != REPORT and name not in tables:
            yield f"{name}: is no part of the report that the data give."
    lines = zip_longest(folder.text(REPORT).split("\n"), _written(sections).split("\n"), fillvalue="")
    for number, (found, due) in enumerate(lines, start=1):
        if found != due:
            yield f"{REPORT}, line {number}: says {quoted(found, 200)}, but the data give {quoted(due, 200)}."
            break


def is_same(found: str, due: object) -> bool:
    """Whether a cell of a CSV file holds this value."""
    if isinstance(due, bool) or not isinstance(due, int | float) or not math.isfinite(due):
        return found == str(as_cell(due))
    try:
        return math.isclose(float(found), due, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    except ValueError:
        return False


def quoted(value: object, most: int = 60) -> str:
    text = printable(str(as_cell(value)))
    return f"“{text[:most]}{'…' * (len(text) > most)}”" if text else "nothing"


def _tables(sections: Sequence[Section]) -> dict[str, Table]:
    tables = [(f"report/{each.key}.csv", each) for section in sections for each in section.tables]
    tables += [(f"report/{each.key}.plotted.csv", plotted_values(each)) for own in sections for each in own.charts]
    if len(dict(tables)) < len(tables):
        raise ValueError("Two tables or two charts of one report share a key.")
    return dict(tables)


def _table_problems(folder: Folder, name: str, table: Table) -> Iterator[str]:
    header, rows = as_data(table)
    found = list(csv_rows(folder, name))
    if [len(row) for row in found] != [len(header)] * (len(rows) + 1):
        yield f"{name}: should have {len(rows) + 1:,} rows of {len(header)} cells."
        return
    for number, (cells, values) in enumerate(zip(found, [list[object](header), *rows], strict=True), start=1):
        for column, cell, due in zip(header, cells, values, strict=True):
            folder.count("figures", isinstance(due, int | float))
            if not is_same(cell, due):
                place = f"{name}, row {number}, column {quoted(column)}"
                yield f"{place}: holds {quoted(cell)}, but the data give {quoted(due)}."


def _written(sections: Sequence[Section]) -> str:
    parts = []
    for section in sections:
        parts += [f"## {markdown_text(section.title)}", markdown_text(section.sentence)]
        parts += [as_markdown(table).rstrip() for table in section.tables]
        parts += [f"**Warning.** {markdown_text(warning)}" for warning in section.warnings]
        parts += map(markdown_text, section.notes)
    return "\n\n".join(filter(None, parts)) + "\n"
