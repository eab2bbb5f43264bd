"""What the sections share: averaging a figure, and cells that open what lies behind them."""

from collections.abc import Mapping

import numpy as np

from experiments.reports.values import Cell
from experiments.validation.batteries import ACCURACY
from simulacra_site.pages.templatetags.pages import figure_and_interval
from simulacra_site.stats.fidelity import fisher_mean, mean_of
from simulacra_site.stats.intervals import Estimate

ROWS_SHOWN = 20
Link = Mapping[str, object]


def average(kind: str, values: np.ndarray) -> Estimate:
    return mean_of(values) if kind == ACCURACY else fisher_mean(values)


def answers(**wanted: object) -> Link:
    """Leads to people's answers beside their agents'."""
    return {"page": "validation-answers", **wanted}


def people_rows(containing: str = "") -> Link:
    return {"page": "validation-table", "table": "validation-people", **({"find": containing} if containing else {})}


def number(value: float, link: Link | None = None) -> Cell:
    return Cell(None if np.isnan(value) else float(value), 3, link)


def with_interval(estimate: Estimate, link: Link) -> list[Cell]:
    return [Cell(estimate.value, 3, link), Cell(estimate.ci95, 3)]


def said(estimate: Estimate) -> str:
    return figure_and_interval(estimate.value, estimate.ci95, 2)
