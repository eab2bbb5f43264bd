"""Scores on a scale of several items, and how well those items hang together."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from simulacra_site.stats.intervals import ROUNDING, TAIL, Estimate

LEAST_PERCENT_ANSWERED = 80
# With fewer, alpha says little.
FEW_SITTINGS = 30


def scale_score(answers: Sequence[float | None]) -> float | None:
    """The mean of the keyed answers that there are, or None if too many are missing."""
    given = [each for each in answers if each is not None]
    return fmean(given) if given and 100 * len(given) >= LEAST_PERCENT_ANSWERED * len(answers) else None


def cronbach_alpha(rows: Sequence[Sequence[float | None]] | np.ndarray, *, independent: bool = True) -> Estimate:
    """Cronbach (1951) over the complete rows, with the interval of Feldt (1965) if the rows are independent."""
    from scipy.special import fdtri

    table = np.array(rows, dtype=float, ndmin=2)
    if len(rows) and table.shape[1] < 2:
        return Estimate(None, None, len(rows), "Alpha needs at least two items.")
    table = table[~np.isnan(table).any(axis=1)]
    n, items = table.shape if len(rows) else (0, 0)
    if n < 3:
        return Estimate(None, None, n, "Alpha needs at least three complete sets of answers.")
    of_totals = table.sum(axis=1).var(ddof=1)
    if of_totals <= ROUNDING * np.abs(table).max() ** 2:
        return Estimate(None, None, n, "Every total is the same, so alpha is undefined.")
    alpha = float(items / (items - 1) * (1 - table.var(axis=0, ddof=1).sum() / of_totals))
    if not independent:
        return Estimate(alpha, None, n, "Repetitions of one subject are not independent, so alpha has no interval.")
    if 1 - alpha <= ROUNDING:
        return Estimate(alpha, None, n, "The items agree exactly, so there is no spread to base an interval on.")
    low, high = (1 - (1 - alpha) * float(fdtri(n - 1, (n - 1) * (items - 1), tail)) for tail in (1 - TAIL, TAIL))
    return Estimate(alpha, (low, high), n)


def against_the_rest(table: np.ndarray) -> np.ndarray:
    """For each keyed item (a column), whether it covaries negatively with the sum of the others."""
    centred = table - table.mean(axis=0)
    return np.asarray((centred * (centred.sum(axis=1, keepdims=True) - centred)).sum(axis=0) < 0)
