"""An experiment's test, with its effect as Cohen's d so that different experiments can stand side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, variance

from simulacra_site.stats.intervals import ROUNDING, TAIL, Estimate
from simulacra_site.text import rounded

_Z = NormalDist().inv_cdf(1 - TAIL)
_TOO_FEW = "A test needs at least two answers in each arm."


@dataclass(frozen=True)
class Effect:
    """`remark` says why something is undefined, or is to be read with care."""

    test: str = ""
    statistic: float | None = None
    p: float | None = None
    d: float | None = None
    ci95: tuple[float, float] | None = None
    remark: str = ""


def two_shares(first: Sequence[float], second: Sequence[float]) -> Effect:
    """Of ones and zeros: Pearson's χ², uncorrected, with d from the log odds ratio (Hasselblad and Hedges 1995)."""
    sizes = len(first), len(second)
    if min(sizes) < 2:
        return Effect(remark=_TOO_FEW)
    cells = [count for arm in (first, second) for count in (sum(arm), len(arm) - sum(arm))]
    a, b, c, d = cells
    if not (rarer := min(a + c, b + d)):
        return Effect(remark="Every answer is on the same side, so there is no test and no effect size.")
    chi2 = sum(sizes) * (a * d - b * c) ** 2 / (math.prod(sizes) * (a + c) * (b + d))
    remarks = ["An expected count is under 5, so χ² is only approximate."] * (rarer * min(sizes) / sum(sizes) < 5)
    if not all(cells):
        a, b, c, d = (each + 0.5 for each in cells)
        remarks.append("One arm is unanimous, so 0.5 is added to each count for d, which then grows with the sample.")
    scale = math.sqrt(3) / math.pi
    size, margin = scale * math.log(a * d / (b * c)), scale * _Z * math.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    p = math.erfc(math.sqrt(chi2 / 2))
    return Effect(f"χ²(1) = {rounded(chi2, 2)}", chi2, p, size, (size - margin, size + margin), " ".join(remarks))


def two_means(first: Sequence[float], second: Sequence[float]) -> Effect:
    """Student's t, with the difference over the pooled standard deviation."""
    return _contrast([first, second], (1, -1))


def interaction(a1b1: Sequence[float], a1b2: Sequence[float], a2b1: Sequence[float], a2b2: Sequence[float]) -> Effect:
    """The interaction's F in a 2 × 2 ANOVA. d is half the difference of differences: 2√(F/N) if the cells are equal."""
    return _contrast([a1b1, a1b2, a2b1, a2b2], (0.5, -0.5, -0.5, 0.5))


def difference(first: Effect, second: Effect) -> Estimate:
    """First d minus second d, for independent samples."""
    if first.d is None or second.d is None or first.ci95 is None or second.ci95 is None:
        return Estimate(None, None, 0, "One of the two effects is undefined.")
    gap, margin = first.d - second.d, math.hypot(first.ci95[1] - first.d, second.ci95[1] - second.d)
    return Estimate(gap, (gap - margin, gap + margin), 2)


def _contrast(arms: Sequence[Sequence[float]], weights: Sequence[float]) -> Effect:
    """The interval is the large-sample one of Hedges and Olkin (1985)."""
    from scipy.special import stdtr

    if min(map(len, arms)) < 2:
        return Effect(remark=_TOO_FEW)
    freedom = sum(len(arm) - 1 for arm in arms)
    spread = math.sqrt(sum(variance(arm) * (len(arm) - 1) for arm in arms) / freedom)
    if spread <= ROUNDING * max(abs(value) for arm in arms for value in arm):
        return Effect(remark="With no spread within the arms there is no test and no effect size.")
    d = sum(weight * fmean(arm) for weight, arm in zip(weights, arms, strict=True)) / spread
    under_null = sum(weight**2 / len(arm) for weight, arm in zip(weights, arms, strict=True))
    t, margin = d / math.sqrt(under_null), _Z * math.sqrt(under_null + d**2 / (2 * freedom))
    name, statistic = (f"t({freedom})", t) if len(arms) == 2 else (f"F(1, {freedom})", t**2)
    return Effect(
        f"{name} = {rounded(statistic, 2)}", statistic, 2 * float(stdtr(freedom, -abs(t))), d, (d - margin, d + margin)
    )
