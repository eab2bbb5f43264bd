"""The parts of a report. They hold unrounded figures and know nothing of pages or files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, interval, p_value


@dataclass(frozen=True)
class Cell:
    # None is undefined; a pair is an interval.
    value: float | int | str | tuple[float, float] | None
    digits: int = 1
    # Which trials lie behind it: any of condition (a label), subject (an id), tag and outcome. None for no link.
    # A paired difference gives condition and against, the labels of its two sides.
    # With page, the name of another of the run's routes, the rest is that page's query.
    trials: Mapping[str, object] | None = None
    is_p: bool = False

    @property
    def text(self) -> str:
        if isinstance(self.value, str):
            return self.value
        if isinstance(self.value, tuple):
            return interval(self.value, self.digits)
        if isinstance(self.value, int):
            return f"{self.value:,}"
        return p_value(self.value) if self.is_p else figure(self.value, self.digits)


@dataclass(frozen=True)
class Table:
    # Unique in its report, and safe as a file's name.
    key: str
    caption: str
    columns: Sequence[str]
    # The first cell of a row is its heading.
    rows: Sequence[Sequence[Cell]]
    # The most rows that a report's page shows, with a link to the rest. Downloads hold them all.
    shown: int = 100
    left_off: int = 0

    def first_rows(self) -> "Table":
        rows = self.rows[: self.shown]
        return replace(self, rows=rows, left_off=self.left_off + len(self.rows) - len(rows))

    @property
    def numeric_columns(self) -> list[bool]:
        return [any(not isinstance(row[index].value, str) for row in self.rows) for index in range(len(self.columns))]


@dataclass(frozen=True)
class IntervalChart:
    key: str
    title: str
    dots: Sequence[Dot]
    low: float = 0
    high: float = 100


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[tuple[float, float | None]]
    # Drawn muted: a published figure or a human sample, not one of this run's results.
    reference: bool = False


@dataclass(frozen=True)
class PointChart:
    """A scatter plot or, if `joined`, a line for each series."""

    key: str
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    joined: bool = False
    x_ticks: Mapping[float, str] = field(default_factory=dict)
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class HeatMap:
    key: str
    title: str
    x_label: str
    y_label: str
    columns: Sequence[str]
    rows: Sequence[str]
    values: Sequence[Sequence[float]]


Chart = IntervalChart | PointChart | HeatMap


@dataclass(frozen=True)
class Section:
    """Shown in this order: a plain sentence, plots, tables, then warnings and notes."""

    title: str
    sentence: str = ""
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()


def shortened(sections: Iterable[Section]) -> list[Section]:
    return [replace(section, tables=[table.first_rows() for table in section.tables]) for section in sections]
