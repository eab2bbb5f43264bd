"""Methods compared on the characters that they share: paired differences, a sign-flip test, Holm's correction."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from simulacra_site.stats.intervals import ROUNDING, Estimate, mean_interval

EXACT_UP_TO = 36
RANDOM_FLIPS = 99_999
SEED = 0


@dataclass(frozen=True)
class Comparison:
    """`difference` is first minus second. Both p are None when the methods share no character."""

    first: str
    second: str
    difference: Estimate
    p: float | None
    p_holm: float | None
    exact: bool = True


def paired_comparisons(scores: Mapping[str, Mapping[Hashable, float]]) -> list[Comparison]:
    """Compare each pair of methods, in the order given. `scores` maps method to character to score."""
    comparisons = [_compare(first, second, scores[first], scores[second]) for first, second in combinations(scores, 2)]
    adjusted = iter(holm([each.p for each in comparisons if each.p is not None]))
    return [each if each.p is None else replace(each, p_holm=next(adjusted)) for each in comparisons]


def sign_flip_p(differences: Sequence[float]) -> float:
    """Two-sided p of Fisher's (1935) test: the share of sign patterns whose sum is as far from 0 as the one seen."""
    sizes = np.sort(np.abs([each for each in differences if each != 0]))
    # The slack keeps a pattern that ties with the observed sum from being lost to rounding.
    threshold = abs(math.fsum(differences)) - 1e-9 * sizes.sum()
    if threshold <= 0:
        return 1.0
    return _share_of_all(sizes, threshold) if len(sizes) <= EXACT_UP_TO else _share_of_sample(sizes, threshold)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down adjustment, in the order given."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def _compare(first: str, second: str, ones: Mapping[Hashable, float], others: Mapping[Hashable, float]) -> Comparison:
    shared = [(ones[character], others[character]) for character in ones if character in others]
    if not shared:
        return Comparison(first, second, Estimate(None, None, 0, "No character has a score under both."), None, None)
    differences = [0.0 if math.isclose(one, other, rel_tol=ROUNDING) else one - other for one, other in shared]
    exact = sum(each != 0 for each in differences) <= EXACT_UP_TO
    return Comparison(first, second, mean_interval(differences), sign_flip_p(differences), None, exact)


def _share_of_all(sizes: np.ndarray, threshold: float) -> float:
    """Count all 2^n patterns by pairing the sums of two halves (Horowitz and Sahni 1974)."""
    left, right = _signed_sums(sizes[::2]), _signed_sums(sizes[1::2])
    at_least = len(right) - np.searchsorted(right, threshold - left)
    return 2 * int(at_least.sum()) / 2 ** len(sizes)


def _signed_sums(sizes: np.ndarray) -> np.ndarray:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return np.sort(sums)


def _share_of_sample(sizes: np.ndarray, threshold: float) -> float:
    """The observed pattern counts as one of the sample, so p is valid and never 0 (Phipson and Smyth 2010)."""
    random = np.random.default_rng(SEED)
    sums = np.zeros(RANDOM_FLIPS)
    # A random byte picks one of the 256 equally likely sums of eight.
    for eight in np.pad(sizes, (0, -len(sizes) % 8)).reshape(-1, 8):
        sums += _signed_sums(eight).take(np.frombuffer(random.bytes(RANDOM_FLIPS), np.uint8))
    return (1 + int((np.abs(sums) >= threshold).sum())) / (1 + RANDOM_FLIPS)
