"""Pearson's r with an interval, for independent points or for several points from each character."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from simulacra_site.stats.intervals import TAIL, Estimate
from simulacra_site.stats.squares import centred, sum_of_squares

_FEWEST = 4
_NO_SPREAD = "The points lie on a line, so there is no spread to base an interval on."


def pearson(points: Sequence[tuple[float, float]], *, characters: Sequence[Hashable] | None = None) -> Estimate:
    """The interval is Fisher's (1921). Given each point's character, it is a jackknife over them (Tukey 1958)."""
    from scipy.special import ndtri, stdtrit

    n = len(points)
    if n < 3:
        return Estimate(None, None, n, "A correlation needs at least three points.")
    table = np.array(points, dtype=float)
    r = _r(table)
    if r is None:
        return Estimate(None, None, n, "One of the two scores is the same throughout.")
    units = list(range(n)) if characters is None else list(dict.fromkeys(characters))
    if len(units) < _FEWEST:
        return Estimate(r, None, n, f"An interval needs at least four {'characters' if characters else 'points'}.")
    if _is_perfect(r):
        return Estimate(r, None, n, _NO_SPREAD)
    margin = float(ndtri(1 - TAIL)) / math.sqrt(n - 3)
    if characters is not None and len(units) < n:
        without = [_r(table[[each != unit for each in characters]]) for unit in units]
        z = [math.atanh(each) for each in without if each is not None and not _is_perfect(each)]
        if len(z) < len(units):
            return Estimate(r, None, n, "It rests on one character, so it gets no interval.")
        margin = float(stdtrit(len(z) - 1, 1 - TAIL)) * math.sqrt((len(z) - 1) * np.var(z))
    return Estimate(r, (math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin)), n)


def _r(table: np.ndarray) -> float | None:
    x, y = centred(table[:, 0]), centred(table[:, 1])
    spread = math.sqrt(sum_of_squares(x) * sum_of_squares(y))
    return float(np.clip(x @ y / spread, -1, 1)) if spread else None


def _is_perfect(r: float) -> bool:
    return abs(r) > 1 - 1e-12
