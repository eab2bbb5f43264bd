"""An agent against its person, and the person against themselves (Park et al. 2024).

Tables have a row for each unit that gets a figure (a person, or an item), and NaN where there is no answer.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from simulacra_site.stats.comparisons import EXACT_UP_TO, Comparison, holm, sign_flip_p
from simulacra_site.stats.intervals import ROUNDING, Estimate, mean_interval
from simulacra_site.stats.scales import LEAST_PERCENT_ANSWERED

FEWEST_POINTS = 3
# Fisher's z of a perfect correlation is infinite, and five points often give one.
LARGEST_R = 0.99
# A self-correlation below this is zero but for rounding.
_ZERO = 1e-9


@dataclass(frozen=True)
class Fidelity:
    """One value for each row. `matched` and `own` rest on the same cells: those answered by the agent and twice."""

    raw: np.ndarray
    matched: np.ndarray
    own: np.ndarray

    @property
    def normalised(self) -> np.ndarray:
        return _divided(self.matched, np.where(self.own > _ZERO, self.own, np.nan))


def accuracy(hits: np.ndarray, repeated: np.ndarray) -> Fidelity:
    """`hits`: the share of the agent's answers that equal wave 1. `repeated`: 1 where wave 2 equals wave 1."""
    return Fidelity(row_means(hits), *map(row_means, on_shared_cells(hits, repeated)))


def correlation(agent_and_first: Sequence[np.ndarray], all_three: Sequence[np.ndarray]) -> Fidelity:
    """Given apart, since a scale's score depends on which of its items all the sides answered."""
    agent, first, second = on_shared_cells(*all_three)
    return Fidelity(row_correlations(*agent_and_first), row_correlations(agent, first), row_correlations(second, first))


def on_shared_cells(*tables: np.ndarray) -> list[np.ndarray]:
    lacking = np.isnan(sum(tables))
    return [np.where(lacking, np.nan, each) for each in tables]


def row_counts(table: np.ndarray) -> np.ndarray:
    return np.asarray((~np.isnan(table)).sum(axis=1))


def row_means(table: np.ndarray) -> np.ndarray:
    return _divided(np.nansum(table, axis=1), row_counts(table))


def scale_scores(keyed: np.ndarray, items: int) -> np.ndarray:
    return np.where(100 * row_counts(keyed) >= LEAST_PERCENT_ANSWERED * items, row_means(keyed), np.nan)


def row_correlations(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Pearson's r, or NaN with fewer than three pairs or if either side is the same throughout."""
    x, y = (_centred(each) for each in on_shared_cells(one, other))
    r = _divided(np.nansum(x * y, axis=1), np.sqrt(np.nansum(x * x, axis=1) * np.nansum(y * y, axis=1)))
    return np.where(row_counts(x) >= FEWEST_POINTS, np.clip(r, -1, 1), np.nan)


def mean_of(values: np.ndarray) -> Estimate:
    return mean_interval(known(values).tolist())


def fisher_z(r: np.ndarray) -> np.ndarray:
    return np.asarray(np.arctanh(np.clip(r, -LARGEST_R, LARGEST_R)))


def fisher_mean(correlations: np.ndarray) -> Estimate:
    """Averaged as Fisher's (1921) z, with the t interval of that mean, and turned back."""
    r = known(correlations)
    if len(r) and np.ptp(r) <= _ZERO:
        return replace(mean_of(r), ci95=None)
    z = mean_of(fisher_z(r))
    value = None if z.value is None else math.tanh(z.value)
    return replace(z, value=value, ci95=z.ci95 and (math.tanh(z.ci95[0]), math.tanh(z.ci95[1])))


def ratio_of_means(above: np.ndarray, below: np.ndarray) -> Estimate:
    """Over the units that have both, with the interval of a ratio estimator by linearisation."""
    above, below = map(known, on_shared_cells(above, below))
    if not len(below) or below.mean() <= _ZERO:
        return Estimate(None, None, len(below), "There is nothing to divide by.")
    ratio = float(above.mean() / below.mean())
    return replace(mean_of(ratio + (above - ratio * below) / below.mean()), value=ratio)


def paired_differences(scores: Mapping[str, np.ndarray]) -> list[Comparison]:
    """Each pair, over the rows that both have. Past what can be counted out, the sign-flip p is taken as normal."""
    from scipy.special import ndtr

    found = []
    for first, second in combinations(scores, 2):
        differences = known(scores[first] - scores[second])
        differences[np.abs(differences) <= ROUNDING] = 0
        if len(differences):
            exact = bool(np.count_nonzero(differences) <= EXACT_UP_TO)
            p = (
                sign_flip_p(differences.tolist())
                if exact
                else float(2 * ndtr(-abs(differences.sum()) / np.linalg.norm(differences)))
            )
            found.append(Comparison(first, second, mean_of(differences), p, None, exact))
    adjusted = holm([each.p or 0.0 for each in found])
    return [replace(each, p_holm=p) for each, p in zip(found, adjusted, strict=True)]


def known(values: np.ndarray) -> np.ndarray:
    return np.asarray(values[~np.isnan(values)])


def _centred(table: np.ndarray) -> np.ndarray:
    centred = table - row_means(table)[:, None]
    return np.where(np.abs(centred) <= ROUNDING * np.abs(table), 0, centred)


def _divided(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.asarray(np.divide(above, below, out=np.full(above.shape, np.nan), where=below != 0))
