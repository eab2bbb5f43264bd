"""Absolute agreement when panels differ: rating = target + rater + error, all three random.

The variances come from Henderson's (1953) method III, so a complete table gives exactly ICC(A,1) and ICC(A,k).
The interval inverts the modified large-sample bounds of Ting et al. (1990), as Cappelleri and Ting (2003) do for
complete tables, with Satterthwaite's (1946) degrees of freedom for the two unbalanced mean squares.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import numpy as np

from simulacra_site.stats.icc import ALL_THE_SAME, NO_ERROR, NO_INTERVAL, NO_TARGET_VARIANCE, Icc, single_and_mean
from simulacra_site.stats.intervals import TAIL
from simulacra_site.stats.ratings import Layout
from simulacra_site.stats.squares import centred, ratio, sum_of_squares

SINGLE = "ICC(A,1), crossed model"
MEAN = "ICC(A,k), crossed model"


@dataclass(frozen=True)
class MeanSquare:
    """Its expectation is the error variance plus `weight` times its own source's variance."""

    value: float
    df: float
    weight: float = 0.0


@dataclass(frozen=True)
class TwoWay:
    """Targets adjusted for raters, raters adjusted for targets, and error. The last two arrays go by rating."""

    targets: MeanSquare
    raters: MeanSquare
    error: MeanSquare
    leniency: np.ndarray
    by_targets: np.ndarray
    residuals: np.ndarray


def crossed_forms(layout: Layout) -> tuple[Icc, Icc] | None:
    """For one rating and for a target's mean; None when too few targets share raters to tell leniency from error."""
    fit = two_way(layout, centred(layout.value))
    if fit is None:
        return None
    squares = fit.targets, fit.raters, fit.error
    # The harmonic mean gives the average error variance of a target's mean.
    k = float(1 / np.mean(1 / layout.per_target))
    single = replace(_single(*squares), targets=len(layout.targets), raters=len(layout.raters), k=k)
    return single_and_mean(single, k, MEAN)


def two_way(layout: Layout, values: np.ndarray) -> TwoWay | None:
    """Fit `values`, which are centred; None when that leaves no error to measure."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    target, rater = layout.target, layout.rater
    per_target, per_rater = layout.per_target, layout.per_rater
    count, n, m = len(values), len(per_target), len(per_rater)
    rated = csr_array((np.ones(count), (target, rater)))
    shared = (rated.T @ rated).toarray()
    groups, group = connected_components(shared, directed=False)
    df_error = count - n - m + groups
    if df_error < 1:
        return None

    def within_targets(numbers: np.ndarray) -> np.ndarray:
        return numbers - (np.bincount(target, numbers) / per_target)[target]

    information = np.diag(per_rater) - (rated.T @ csr_array((1 / per_target[target], (target, rater)))).toarray()
    # Leniency is known only within a group of connected raters; the added term makes each group's sum 0.
    leniency = np.linalg.solve(information + (group[:, None] == group), np.bincount(rater, within_targets(values)))
    by_raters = within_targets(leniency[rater])
    residuals = within_targets(values) - by_raters
    by_targets = values - (np.bincount(rater, values) / per_rater)[rater] - residuals

    error = MeanSquare(sum_of_squares(residuals) / df_error, df_error)
    # The trace of the square of the targets' information matrix, which is too large to build.
    trace = (
        np.square(per_target).sum()
        - 2 * (per_target[target] / per_rater[rater]).sum()
        + (np.square(shared) / np.outer(per_rater, per_rater)).sum()
    )
    return TwoWay(
        _unbalanced(sum_of_squares(by_targets), n - groups, count - m, float(trace), error.value),
        _unbalanced(sum_of_squares(by_raters), m - groups, count - n, float(np.square(information).sum()), error.value),
        error,
        leniency,
        by_targets,
        residuals,
    )


def _unbalanced(squares: float, rank: int, trace: float, trace_of_square: float, error: float) -> MeanSquare:
    value, weight = squares / rank, trace / rank
    if value <= error:
        return MeanSquare(value, rank, weight)
    variance = (value - error) / weight
    spread = rank * error**2 + 2 * error * variance * trace + variance**2 * trace_of_square
    return MeanSquare(value, squares**2 / spread, weight)


def _single(targets: MeanSquare, raters: MeanSquare, error: MeanSquare) -> Icc:
    from scipy.optimize import brentq

    if not raters.value and not error.value:
        return Icc(SINGLE, 1.0, reason=NO_ERROR) if targets.value else Icc(SINGLE, None, reason=ALL_THE_SAME)
    signal = (targets.value - error.value) / targets.weight
    value = ratio(signal, signal, (raters.value - error.value) / raters.weight, error.value)
    if value is None:
        return Icc(SINGLE, None, reason=NO_TARGET_VARIANCE)

    def bound(icc: float, side: int) -> float:
        """A limit for target variance − icc × total variance, which is 0 at the true ICC."""
        of_targets, of_raters = (1 - icc) / targets.weight, -icc / raters.weight
        weights = of_targets, of_raters, -of_targets - of_raters - icc
        squares = targets, raters, error
        return lower_bound([(side * w * each.value, each.df) for w, each in zip(weights, squares, strict=True)])

    # No ICC lies below -1, so the search stops there.
    if not targets.value or value <= -1 or bound(value, 1) >= 0 or bound(value, -1) >= 0 or bound(1, -1) <= 0:
        return Icc(SINGLE, value, reason=NO_INTERVAL)
    low = brentq(bound, -1, value, args=(1,), xtol=1e-13) if bound(-1, 1) > 0 else -1.0
    return Icc(SINGLE, value, (float(low), float(brentq(bound, value, 1, args=(-1,), xtol=1e-13))))


def lower_bound(terms: list[tuple[float, float]]) -> float:
    """The lower 97.5% limit for a sum of signed mean squares, each given with its degrees of freedom."""
    added, taken = [(term, df) for term, df in terms if term > 0], [(-term, df) for term, df in terms if term < 0]
    variance = sum((term * _factors(df)[side]) ** 2 for side, own in enumerate((added, taken)) for term, df in own)
    variance += sum(
        one * other * _cross(df_one, df_other) for (one, df_one), (other, df_other) in product(added, taken)
    )
    return sum(term for term, _ in terms) - math.sqrt(max(variance, 0))


# The search for a limit asks for the same few quantiles again and again.
@lru_cache(maxsize=64)
def _factors(df: float) -> tuple[float, float]:
    from scipy.special import chdtri

    return float(1 - df / chdtri(df, TAIL)), float(df / chdtri(df, 1 - TAIL) - 1)


@lru_cache(maxsize=64)
def _cross(df_added: float, df_taken: float) -> float:
    from scipy.special import fdtri

    f = float(fdtri(df_added, df_taken, 1 - TAIL))
    return ((f - 1) ** 2 - (_factors(df_added)[0] * f) ** 2 - _factors(df_taken)[1] ** 2) / f
