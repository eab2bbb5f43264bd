"""A report as context for `runs/sections.html`. Charts are drawn in the page, so it takes one request."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlencode
from uuid import UUID

from django.urls import reverse

from experiments.models import Run
from experiments.reports.downloads import CHART_FILES, TABLE_FILES
from experiments.reports.page_charts import chart_on_page
from experiments.reports.values import Section, Table

Link = Callable[[Mapping[str, Any]], str]


def sections_on_page(run: Run, sections: Sequence[Section]) -> list[dict[str, Any]]:
    return shown_sections(
        sections,
        downloads=f"{run.get_absolute_url()}files/",
        link=lambda trials: trials_address(run.project_id, {"run": run.pk, **trials}),
        whole=lambda key: trials_address(run.project_id, {"run": run.pk, "page": "validation-table", "table": key}),
    )


def trials_address(project_id: int, trials: Mapping[str, Any]) -> str:
    wanted = dict(trials)
    page = wanted.pop("page", "pair" if "against" in wanted else "trials")
    return f"{_address(page, project_id, wanted.pop('run'))}?{urlencode(wanted, doseq=True)}"


@lru_cache(maxsize=64)
def _address(page: str, project_id: int, run_id: UUID) -> str:
    """A long report has thousands of links to a few pages."""
    return reverse(f"runs:{page}", args=[project_id, run_id])


def shown_sections(
    sections: Sequence[Section], *, downloads: str, link: Link, whole: Callable[[str], str] | None = None
) -> list[dict[str, Any]]:
    """For any report. `link` turns a cell's `trials` into an address, and `whole` the key of a shortened table.

    `downloads` is a folder's address, which may end in a query. The view at "<folder><str:name>" answers with
    `downloads.download`.
    """
    folder, mark, query = downloads.partition("?")

    def files(key: str, kinds: Mapping[str, str]) -> list[tuple[str, str]]:
        return [(label, f"{folder}{quote(key)}.{ending}{mark}{query}") for ending, label in kinds.items()]

    def table(each: Table) -> dict[str, Any]:
        numeric = each.numeric_columns
        rows = [
            [
                (cell.text, "" if cell.trials is None else link(cell.trials), is_number)
                for cell, is_number in zip(row, numeric, strict=True)
            ]
            for row in each.rows
        ]
        return {
            "key": each.key,
            "caption": each.caption,
            "columns": list(zip(each.columns, numeric, strict=True)),
            "rows": rows,
            "all_rows": len(rows) + each.left_off,
            "rest": whole(each.key) if whole and each.left_off else "",
            "files": files(each.key, TABLE_FILES),
        }

    return [
        {
            **vars(section),
            "charts": [
                {**chart_on_page(each), "key": each.key, "title": each.title, "files": files(each.key, CHART_FILES)}
                for each in section.charts
            ],
            "tables": list(map(table, section.tables)),
        }
        for section in sections
    ]
