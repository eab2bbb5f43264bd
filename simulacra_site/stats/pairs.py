"""Each pair of raters on the targets that they share: exact agreement, Cohen's kappa and their own ICCs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from simulacra_site.errors import UserError
from simulacra_site.stats.icc import FORMS, Icc, six_forms, undefined_forms
from simulacra_site.stats.intervals import Estimate
from simulacra_site.stats.ratings import Layout
from simulacra_site.stats.squares import centred, sum_of_squares
from simulacra_site.text import rounded

MOST_PAIRS = 5_000
# Every pair of a pool of eight. A pingouin call takes 10 ms, so larger pools get the same formulas without it.
_MOST_PAIRS_FOR_PINGOUIN = 28


@dataclass(frozen=True)
class Pair:
    """`exact` is a share of `targets`. `reason` says why a kappa is undefined. `icc` is filled where panels differ."""

    first: Hashable
    second: Hashable
    targets: int
    exact: float
    kappa: float | None
    kappa_linear: float | None
    kappa_quadratic: float | None
    reason: str
    icc: dict[str, Icc]


def rater_pairs(layout: Layout, categories: Sequence[float] | None, *, with_icc: bool) -> list[Pair] | None:
    """The pairs that share a target; None when there are too many to list."""
    table = np.asfortranarray(layout.table())
    rated = ~np.isnan(table)
    sharing = np.argwhere(np.triu(rated.T.astype(np.float32) @ rated.astype(np.float32), 1))
    if len(sharing) > MOST_PAIRS:
        return None
    steps = table if categories is None or layout.labels else _steps(table, rated, categories)
    pairs = []
    for one, other in sharing:
        both = np.flatnonzero(rated[:, one] & rated[:, other])
        first, second = steps[both, one], steps[both, other]
        if not with_icc:
            forms = {}
        elif len(both) < 2:
            forms = undefined_forms("The two share only one target.")
        else:
            forms = six_forms(table[np.ix_(both, [one, other])], use_pingouin=len(sharing) <= _MOST_PAIRS_FOR_PINGOUIN)
        exact = float(np.mean(first == second))
        kappas = _kappas(first, second, exact, layout.labels)
        pairs.append(Pair(layout.raters[one], layout.raters[other], len(both), exact, *kappas, forms))
    return pairs


def pair_average(pairs: Sequence[Pair]) -> dict[str, Estimate]:
    """Each form's plain mean over pairs, as Xie et al. report their ICC; `n` counts the pairs that have a value."""
    averages = {}
    for form in FORMS:
        values = [value for pair in pairs if (value := pair.icc[form].value) is not None]
        reason = "The paper's method: a plain mean over pairs of raters, which has no interval."
        if len(values) < len(pairs):
            reason += f" It leaves out {len(pairs) - len(values)} of {len(pairs)}, whose ICC is undefined."
        if values and min(values) < -1:
            reason += f" One pair's {rounded(min(values), 1)} drags it down, so it says little."
        averages[form] = Estimate(fmean(values) if values else None, None, len(values), reason)
    return averages


def _steps(table: np.ndarray, rated: np.ndarray, categories: Sequence[float]) -> np.ndarray:
    """Each rating's place on the scale, so that a point nobody used still counts as a step."""
    scale = np.unique(np.asarray(categories, dtype=float))
    strays = table[rated & ~np.isin(table, scale)]
    if strays.size:
        points = ", ".join(f"{point:g}" for point in scale)
        raise UserError(f"The rating {strays[0]:g} is not on the scale {points}. Correct the rating or the scale.")
    return np.asfortranarray(np.searchsorted(scale, table), dtype=float)


def _kappas(
    first: np.ndarray, second: np.ndarray, exact: float, labels: bool
) -> tuple[float | None, float | None, float | None, str]:
    """Unweighted (Cohen 1960), then with linear and quadratic weights (Cohen 1968), then why any is undefined."""
    n = len(first)
    if n < 2:
        return None, None, None, "The two share only one target."
    both = centred(np.concatenate([first, second]))
    if not sum_of_squares(both):
        return None, None, None, "Both gave one and the same rating throughout, so chance alone would agree as well."
    points = np.unique(both)
    first, second = both[:n], both[n:]
    # The share of each rater's ratings at or below each point.
    ones, others = (np.searchsorted(np.sort(ratings), points, side="right") / n for ratings in (first, second))
    chance = float(ones[0] * others[0] + np.diff(ones) @ np.diff(others))
    kappa = (exact - chance) / (1 - chance)
    if labels:
        return kappa, None, None, "Labels have no distances to weight by."
    by_chance = np.diff(points) @ (ones * (1 - others) + others * (1 - ones))[:-1]
    squared_by_chance = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    linear = 1 - np.abs(first - second).mean() / by_chance
    quadratic = 1 - np.square(first - second).mean() / squared_by_chance
    return kappa, float(linear), float(quadratic), ""
