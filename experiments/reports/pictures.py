"""Charts as SVG and PNG for a paper: white ground, the width of a page, and still distinct in greyscale."""

import io
import math
import textwrap
import threading
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from experiments.reports.axes import axes_of
from experiments.reports.shading import shading_of
from experiments.reports.values import Chart, HeatMap, IntervalChart, PointChart
from simulacra_site.text import printable

WIDTH_INCHES = 6.5
DOTS_PER_INCH = 300
COLOURS = ("#1d5c63", "#c4510a", "#5b4bb7", "#2f7d32", "#b0306f", "#8a6d00")
SHAPES = "os^Dv"
GREY = "#6b6f76"
CROWD = 150
MOST_CELLS_WRITTEN = 400
# For scripts that matplotlib's own font lacks, where one of these is installed.
FALLBACK_FONTS = ("Noto Sans CJK JP", "PingFang SC", "Arial Unicode MS", "WenQuanYi Zen Hei", "Microsoft YaHei")
STYLE: dict[Any, Any] = {
    # Labels are users' text: "$5 or $10" is no formula.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "simulacra",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
}

# Matplotlib's settings and fonts are shared by the whole process.
_one_at_a_time = threading.Lock()


def picture_of(chart: Chart, *, kind: str) -> bytes:
    """`kind` is "svg" or "png". The title goes in the file's metadata, since a paper sets its own caption."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed), "sans-serif"]
    with _one_at_a_time, matplotlib.rc_context({**STYLE, "font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(WIDTH_INCHES, 3.8), layout="constrained")
        if isinstance(chart, IntervalChart):
            _intervals(figure, chart)
        elif isinstance(chart, PointChart):
            _points(figure, chart)
        else:
            _heat(figure, chart)
        file = io.BytesIO()
        metadata = {"Title": _label(chart.title, 1000), **({"Date": None} if kind == "svg" else {})}
        figure.savefig(file, format=kind, dpi=DOTS_PER_INCH, facecolor="white", metadata=metadata)
    return file.getvalue()


def _label(text: str, width: int, lines: int = 3) -> str:
    return textwrap.fill(printable(text), width, max_lines=lines, placeholder="…")


def _intervals(figure: Figure, chart: IntervalChart) -> None:
    labels = [_label(dot.label, 34) for dot in chart.dots]
    row_inches = 0.2 + 0.12 * max((label.count("\n") + 1 for label in labels), default=1)
    figure.set_figheight(min(1 + row_inches * len(labels), 40))
    axes = figure.subplots()
    runs_off = False
    for row, dot in enumerate(chart.dots):
        colour = GREY if dot.reference else COLOURS[0]
        if dot.interval:
            axes.plot(dot.interval, [row, row], color=colour, linewidth=1.4)
        for end in dot.interval or ():
            on_scale = chart.low <= end <= chart.high
            runs_off |= not on_scale
            mark = "|" if on_scale else "<" if end < chart.low else ">"
            axes.plot(min(max(end, chart.low), chart.high), row, mark, color=colour, markersize=6, clip_on=False)
        if dot.value is None:
            axes.annotate("undefined", (chart.low, row), (4, 0), textcoords="offset points", va="center", color=GREY)
        else:
            fill = "white" if dot.reference else colour
            axes.plot(dot.value, row, "o", color=colour, markerfacecolor=fill, clip_on=False, zorder=3)
    values = [dot.value for dot in chart.dots if dot.value is not None]
    axes.set_xlim(min([chart.low, *values]), max([chart.high, *values]))
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(axis="y", length=0, pad=8)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    note = " Lines are 95% intervals" + ("; an arrow runs off the scale." if runs_off else ".")
    axes.set_xlabel(_label(chart.title + note * any(dot.interval for dot in chart.dots), 62, 6))


def _points(figure: Figure, chart: PointChart) -> None:
    axes = figure.subplots()
    own = [each for each in chart.series if not each.reference]
    references = [each for each in chart.series if each.reference]
    lines, labels = [], []
    for number, series in [*enumerate(own), *enumerate(references)]:
        colour = GREY if series.reference else COLOURS[number % len(COLOURS)]
        is_crowded = len(series.points) > CROWD
        lines += axes.plot(
            [x for x, _ in series.points],
            [math.nan if y is None else y for _, y in series.points],
            color=colour,
            linestyle=("--" if series.reference else "-") if chart.joined else "none",
            linewidth=1.3,
            marker=SHAPES[number % len(SHAPES)],
            markersize=2.5 if is_crowded else 5,
            markerfacecolor="white" if series.reference else colour,
            alpha=0.5 if is_crowded else 1,
            zorder=2 if series.reference else 3,
        )
        labels.append(_label(series.label, 40))
    across, up = axes_of(chart)
    _label_bottom(axes, list(across.ticks), list(across.ticks.values()))
    axes.set_yticks(list(up.ticks), list(up.ticks.values()))
    axes.set(xlim=(across.low, across.high), ylim=(up.low, up.high))
    axes.set(xlabel=_label(chart.x_label, 80), ylabel=_label(chart.y_label, 45))
    axes.grid(axis="y")
    if lines:
        columns = 2 if max(map(len, labels)) > 20 else 4
        figure.set_figheight(min(3.6 + 0.25 * math.ceil(len(lines) / columns), 40))
        figure.legend(lines, labels, loc="outside lower center", ncols=columns)


def _heat(figure: Figure, chart: HeatMap) -> None:
    figure.set_figheight(min(max(1.6 + 0.35 * len(chart.rows), 2.6), 9))
    axes, shading = figure.subplots(), shading_of(chart)
    mesh = axes.pcolormesh(
        [[math.nan if value is None else value for value in row] for row in chart.values] or [[math.nan]],
        cmap="BrBG" if shading.has_negatives else "GnBu",
        vmin=-shading.reach if shading.has_negatives else 0,
        vmax=shading.reach,
    )
    if len(chart.columns) <= 12 and len(chart.rows) * len(chart.columns) <= MOST_CELLS_WRITTEN:
        for row, values in enumerate(chart.values):
            for column, value in enumerate(values):
                colour = "white" if abs(shading.strength(value)) > 0.7 else "black"
                axes.text(column + 0.5, row + 0.5, shading.text(value), ha="center", va="center", color=colour, size=8)
    _label_bottom(axes, [place + 0.5 for place in range(len(chart.columns))], list(chart.columns))
    axes.set_yticks([place + 0.5 for place in range(len(chart.rows))], [_label(each, 28, 2) for each in chart.rows])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set(xlabel=_label(chart.x_label, 70), ylabel=_label(chart.y_label, 40))
    figure.colorbar(mesh, ax=axes, shrink=0.85)


def _label_bottom(axes: Axes, places: list[float], labels: list[str]) -> None:
    slants = len(labels) * max(map(len, labels), default=0) > 60
    slant: dict[str, Any] = (
        {"rotation": 35 if len(labels) < 13 else 60, "ha": "right", "rotation_mode": "anchor"} if slants else {}
    )
    axes.set_xticks(places, [_label(each, 28, 2) for each in labels], **slant)
