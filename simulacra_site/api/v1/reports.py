"""A report as the API gives it, whether of a run, a study or a request to the bank."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from experiments.reports.downloads import plotted_values
from experiments.reports.table_files import as_data
from experiments.reports.values import Section, Table
from simulacra_site.api.v1.shapes import Out

AS_ZIP = {
    "responses": {
        200: {"description": "OK", "content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}
    }
}


class TableOut(Out):
    key: str
    caption: str
    columns: list[str] = Field(description="An interval takes two.")
    rows: list[list[int | float | str | None]]


class SectionOut(Out):
    """As on the report's page. Its tables and their wording follow the page, and may change with it."""

    title: str
    sentence: str
    plots: list[TableOut] = Field(description="The values that each plot shows.")
    tables: list[TableOut]
    warnings: list[str]
    notes: list[str]


def sections_out(sections: Sequence[Section]) -> list[dict[str, Any]]:
    return [
        {
            **{name: getattr(each, name) for name in ("title", "sentence", "warnings", "notes")},
            "plots": [_table(plotted_values(chart)) for chart in each.charts],
            "tables": list(map(_table, each.tables)),
        }
        for each in sections
    ]


def _table(table: Table) -> dict[str, Any]:
    columns, rows = as_data(table)
    return {"key": table.key, "caption": table.caption, "columns": columns, "rows": rows}
