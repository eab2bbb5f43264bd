from functools import partial

import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import HALF, LAYERED, UNLIKE, correlated, coverage, nested
from simulacra_site.stats.agreement import Rating, agreement
from simulacra_site.stats.correlation import pearson


@pytest.mark.parametrize(
    "study",
    [
        partial(nested, 11, 4, HALF),
        partial(nested, 11, 2, UNLIKE),
        partial(nested, 5, 4, LAYERED),
        partial(correlated, 11, 0.5),
    ],
    ids=["half by character", "two unlike raters", "every layer", "Pearson's r"],
)
def test_the_interval_covers_the_truth_about_95_times_in_100(study):
    covers, reported = coverage(study, 200)

    assert 0.915 <= covers <= 0.995
    assert reported > 0.97


def test_knowing_the_characters_changes_the_interval_and_no_value():
    random = np.random.default_rng(3)
    merit = np.repeat(random.normal(0, 2, 4), 30) + random.normal(0, 0.3, 120)
    ratings = [Rating(n, rater, random.normal(merit[n], 1)) for n in range(120) for rater in "abcdef"]

    plain, within = agreement(ratings), agreement(ratings, characters={n: n // 30 for n in range(120)})

    assert (within.headline.value, within.icc, within.unnested) == (plain.headline.value, plain.icc, plain.headline)
    assert np.ptp(within.headline.ci95) > 3 * np.ptp(plain.headline.ci95)


@pytest.mark.parametrize("seed", range(3))
def test_small_and_ragged_studies_give_an_interval_round_the_value_or_a_reason(seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        characters = {n: random.integers(3) for n in range(random.integers(2, 9))}
        ratings = [
            Rating(n, rater, random.integers(1, 4)) for n in characters for rater in random.choice(4, 2, replace=False)
        ]

        icc = agreement(ratings, characters=characters).headline

        assert icc.ci95[0] <= icc.value <= icc.ci95[1] <= 1 if icc.ci95 else icc.reason


def test_the_interval_of_a_weak_but_positive_icc_stops_at_0():
    positive = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        merit, view = random.normal(3, 0.2, 110), random.normal(0, 0.5, (11, 2))
        ratings = [Rating(n, r, random.normal(merit[n] + view[n // 10, r], 0.8)) for n in range(110) for r in (0, 1)]
        icc = agreement(ratings, characters={n: n // 10 for n in range(110)}).headline
        positive += [icc] * (icc.value > 0)

    assert len(positive) > 20
    assert all(0 <= icc.ci95[0] <= icc.value <= icc.ci95[1] for icc in positive)


def test_pearsons_r_of_independent_points_has_fishers_interval():
    x, y = [1, 2, 3, 4, 5, 7], [2, 1, 4, 3, 7, 6]

    found, theirs = pearson(list(zip(x, y, strict=True))), stats.pearsonr(x, y)

    assert (found.value, *found.ci95) == pytest.approx((theirs.statistic, *theirs.confidence_interval()))


@pytest.mark.parametrize(
    ("points", "reason"),
    [
        ([(1, 2), (2, 3)], "three points"),
        ([(1, 0.1), (2, 0.1), (3, 0.1)], "same"),
        ([(n, n) for n in range(5)], "line"),
    ],
)
def test_a_correlation_without_an_interval_says_why(points, reason):
    assert pearson(points).ci95 is None
    assert reason in pearson(points).reason
