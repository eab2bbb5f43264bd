"""One chart or table of any report, as the file that its link on the page names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from experiments.reports.table_files import as_csv, as_latex, as_markdown, as_xlsx
from experiments.reports.values import Cell, Chart, HeatMap, IntervalChart, Section, Table

CHART_FILES = {"svg": "SVG", "png": "PNG", "plotted.csv": "CSV"}
TABLE_FILES = {"csv": "CSV", "xlsx": "XLSX", "tex": "LaTeX"}
LARGEST_SENT_WHOLE = 200_000
CONTENT_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "tex": "application/x-tex; charset=utf-8",
    "zip": "application/zip",
    "md": "text/markdown; charset=utf-8",
}


def download(sections: Sequence[Section], name: str, *, prefix: str) -> HttpResponse:
    """`name` is a chart's or table's key and an ending, such as "totals.svg". `prefix` starts the saved file's name."""
    content = next(_files_named(sections, name), None)
    if content is None:
        raise Http404
    return HttpResponse(content, headers=_headers(f"{prefix}-{name}"))


def attachment(pieces: Iterable[bytes], filename: str) -> HttpResponseBase:
    """A small file goes whole, with its length. A large one is sent as it is made."""
    rest, start = iter(pieces), b""
    for piece in rest:
        if len(start) >= LARGEST_SENT_WHOLE:
            return StreamingHttpResponse(chain([start, piece], rest), headers=_headers(filename))
        start += piece
    return HttpResponse(start, headers=_headers(filename))


def _headers(filename: str) -> dict[str, str]:
    disposition = content_disposition_header(as_attachment=True, filename=filename) or ""
    return {"Content-Type": CONTENT_TYPES[filename.rpartition(".")[2]], "Content-Disposition": disposition}


def _files_named(sections: Sequence[Section], name: str) -> Iterator[bytes | str]:
    key, _, ending = name.rpartition(".")
    for section in sections:
        for chart in section.charts:
            if name == f"{chart.key}.plotted.csv":
                yield as_csv(plotted_values(chart))
            elif chart.key == key and ending in CHART_FILES:
                # Matplotlib takes half a second to import, which no other page should wait for.
                from experiments.reports.pictures import picture_of

                yield picture_of(chart, kind=ending)
        for table in (each for each in section.tables if each.key == key):
            if ending in ("csv", "xlsx"):
                yield as_csv(table) if ending == "csv" else as_xlsx(table)
            elif ending in ("tex", "md"):
                yield (as_latex if ending == "tex" else as_markdown)(table, title=section.title)


def plotted_values(chart: Chart) -> Table:
    rows: list[list[Cell]]
    if isinstance(chart, IntervalChart):
        columns = ["Label", "Value", "95% interval"]
        rows = [[Cell(dot.label), Cell(dot.value), Cell(dot.interval)] for dot in chart.dots]
    elif isinstance(chart, HeatMap):
        columns = [chart.y_label, *chart.columns]
        rows = [[Cell(name), *map(Cell, values)] for name, values in zip(chart.rows, chart.values, strict=True)]
    else:
        columns = ["Series", chart.x_label, chart.y_label]
        rows = [
            [Cell(series.label), Cell(chart.x_ticks.get(x, x)), Cell(y)]
            for series in chart.series
            for x, y in series.points
        ]
    return Table(chart.key, chart.title, columns, rows)
