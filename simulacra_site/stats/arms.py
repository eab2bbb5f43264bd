"""Two arms of an experiment compared, with one value for each subject in an arm."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, variance

import numpy as np

from simulacra_site.stats.intervals import ROUNDING, TAIL, mean_interval
from simulacra_site.text import rounded


@dataclass(frozen=True)
class Contrast:
    """First minus second. `remark` says why something is undefined, or is to be read with care."""

    sizes: tuple[int, int]
    test: str = ""
    p: float | None = None
    difference: float | None = None
    ci95: tuple[float, float] | None = None
    effect: float | None = None
    remark: str = ""


def independent_means(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> Contrast:
    """Welch's (1947) t test, with Hedges' (1981) g."""
    from scipy.special import stdtr, stdtrit

    groups = list(first.values()), list(second.values())
    sizes = len(first), len(second)
    difference = fmean(groups[0]) - fmean(groups[1]) if all(sizes) else None
    if difference is None or min(sizes) < 2:
        return Contrast(sizes, difference=difference, remark="A test needs at least two subjects in each arm.")
    variances = [variance(each) for each in groups]
    if math.sqrt(max(variances)) <= ROUNDING * max(map(abs, groups[0] + groups[1])):
        return Contrast(sizes, difference=difference, remark="With no spread within the arms there is no test.")
    squares = [each / n for each, n in zip(variances, sizes, strict=True)]
    error = math.sqrt(sum(squares))
    freedom = sum(squares) ** 2 / sum(each**2 / (n - 1) for each, n in zip(squares, sizes, strict=True))
    margin, t = float(stdtrit(freedom, 1 - TAIL)) * error, difference / error
    pooled = math.sqrt(sum(each * (n - 1) for each, n in zip(variances, sizes, strict=True)) / (sum(sizes) - 2))
    g = difference / pooled * (1 - 3 / (4 * sum(sizes) - 9))
    interval = difference - margin, difference + margin
    return Contrast(
        sizes,
        f"t({rounded(freedom, 1)}) = {rounded(t, 2)}",
        2 * float(stdtr(freedom, -abs(t))),
        difference,
        interval,
        g,
    )


def paired_means(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> Contrast:
    """The paired t test, with Cohen's (1988) d for the differences."""
    from scipy.special import stdtr

    differences = [round(value - second[subject], 12) for subject, value in first.items() if subject in second]
    n, estimate = len(differences), mean_interval(differences)
    if estimate.value is None or estimate.ci95 is None:
        return Contrast((n, n), difference=estimate.value, remark=estimate.reason)
    d = estimate.value / math.sqrt(variance(differences))
    t = d * math.sqrt(n)
    return Contrast(
        (n, n), f"t({n - 1}) = {rounded(t, 2)}", 2 * float(stdtr(n - 1, -abs(t))), estimate.value, estimate.ci95, d
    )


def independent_choices(first: Mapping[Hashable, str], second: Mapping[Hashable, str]) -> Contrast:
    """Fisher's exact test if two options were chosen, else Pearson's χ²; with Cramér's V."""
    from scipy.stats import chi2_contingency, fisher_exact

    sizes, options = (len(first), len(second)), sorted({*first.values(), *second.values()})
    if min(sizes) < 2 or len(options) < 2:
        return Contrast(sizes, remark="A test of choices needs two subjects in each arm, and answers that differ.")
    table = np.array([[counts[each] for each in options] for counts in map(Counter, (first.values(), second.values()))])
    chi2, p, freedom, expected = chi2_contingency(table, correction=False)
    v = math.sqrt(chi2 / sum(sizes))
    if len(options) == 2:
        return Contrast(sizes, "Fisher's exact", float(fisher_exact(table).pvalue), effect=v)
    remark = "An expected count is under 5, so χ² is only approximate." if expected.min() < 5 else ""
    return Contrast(sizes, f"χ²({freedom}) = {rounded(chi2, 2)}", float(p), effect=v, remark=remark)


def paired_choices(first: Mapping[Hashable, str], second: Mapping[Hashable, str]) -> Contrast:
    """McNemar's (1947) exact test if subjects moved between two options, else Bowker's (1948)."""
    from scipy.stats import binomtest, chi2

    moves = Counter((answer, second[subject]) for subject, answer in first.items() if subject in second)
    sizes, options = (moves.total(), moves.total()), sorted({each for move in moves for each in move})
    pairs = [(moves[one, other], moves[other, one]) for one, other in combinations(options, 2)]
    pairs = [pair for pair in pairs if any(pair)]
    if not pairs:
        return Contrast(sizes, remark="No subject answered differently in the two arms, so there is no test.")
    if len(pairs) == 1:
        return Contrast(sizes, "McNemar's exact", float(binomtest(pairs[0][0], sum(pairs[0])).pvalue))
    statistic = sum((there - back) ** 2 / (there + back) for there, back in pairs)
    remark = "Few subjects changed their answer, so χ² is only approximate." if min(map(sum, pairs)) < 10 else ""
    test = f"Bowker's χ²({len(pairs)}) = {rounded(statistic, 2)}"
    return Contrast(sizes, test, float(chi2.sf(statistic, len(pairs))), remark=remark)
