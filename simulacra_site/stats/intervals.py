"""A figure with its 95% interval, or the reason why it has none."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

SIGNIFICANT = 0.05
TAIL = SIGNIFICANT / 2
# Differences this small, relative to the numbers' size, are floating-point rounding and not data.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """`n` counts the units behind the figure; `reason` says why the value or the interval is undefined."""

    value: float | None
    ci95: tuple[float, float] | None
    n: int
    reason: str = ""


def mean_interval(values: Sequence[float]) -> Estimate:
    """The mean with its t interval (Student 1908), which is not clipped to the scale."""
    from scipy.special import stdtrit

    numbers = [float(value) for value in values]
    n = len(numbers)
    if not all(map(math.isfinite, numbers)):
        raise ValueError("A mean needs finite values; leave out the missing ones first.")
    if n == 0:
        return Estimate(None, None, 0, "There is nothing to average.")
    mean = statistics.mean(numbers)
    if n == 1:
        return Estimate(mean, None, 1, "An interval needs at least two values, and there is one.")
    spread = statistics.stdev(numbers)
    if spread <= ROUNDING * max(map(abs, numbers)):
        # An interval of no width would claim a certainty that a few equal values cannot give.
        return Estimate(mean, None, n, f"All {n} values are the same, so there is no spread to base an interval on.")
    margin = float(stdtrit(n - 1, 1 - TAIL)) * spread / math.sqrt(n)
    return Estimate(mean, (mean - margin, mean + margin), n)


def share_interval(share: float, n: int) -> Estimate:
    """A share of `n` people with its score interval (Wilson 1927), which stays between 0 and 1."""
    if n == 0:
        return Estimate(None, None, 0, "Nobody answered.")
    z = statistics.NormalDist().inv_cdf(1 - TAIL)
    centre = (share + z * z / (2 * n)) / (1 + z * z / n)
    margin = z * math.sqrt(share * (1 - share) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return Estimate(share, (max(0.0, centre - margin), min(1.0, centre + margin)), n)
