"""The page with all the rows of a table that a report shows the start of."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from experiments.reports.values import Section
from simulacra_site.text import clean_text

ROWS_PER_PAGE = 100


def table_page(
    request: HttpRequest,
    sections: Sequence[Section],
    *,
    show: Callable[[Sequence[Section]], list[dict[str, Any]]],
    report: tuple[str, str],
) -> HttpResponse:
    """The query's `table` names it. `report` is the title and the address of the page that it belongs to."""
    key = request.GET.get("table")
    title, found = next(((s.title, each) for s in sections for each in s.tables if each.key == key), ("", None))
    if found is None:
        raise Http404
    find = clean_text(request.GET.get("find", ""))
    terms = {each.strip().casefold() for each in find.split("|")} - {""}
    rows = [row for row in found.rows if terms <= {c.value.casefold() for c in row if isinstance(c.value, str)}]
    page = Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "report": report,
        "title": title or report[0],
        "kept": [(name, each) for name, own in request.GET.lists() if name not in ("find", "page") for each in own],
        "find": find,
        "page": page,
        "sections": show([Section("", tables=[replace(found, rows=list(page))])]),
    }
    return render(request, "reports/table.html", context)
