"""An interval for absolute agreement when targets are nested in characters.

    rating = character + target + rater + rater × character + error

Two fits give five mean squares: one within characters, and one of each rater's mean for each character. The interval
inverts the modified large-sample bounds of Ting et al. (1990) on them. Targets of one character may be alike in
further ways (one answer, one reaction, one simulacrum). Those are not modelled: they make the characters' sums of
squares differ more, and the degrees of freedom are cut to match, as Satterthwaite (1946) does.
"""

from dataclasses import replace

import numpy as np

from simulacra_site.stats.crossed import MeanSquare, lower_bound, two_way
from simulacra_site.stats.ratings import Layout
from simulacra_site.stats.squares import centred, sum_of_squares

# A mean square, with its weight in the targets' variance and its weight in the variance of everything else.
Term = tuple[MeanSquare, float, float]


def nested_interval(layout: Layout, character: np.ndarray, *, around: float) -> tuple[float, float] | None:
    """For one rating, and never without the value `around`. `character` numbers each target's, from 0."""
    from scipy.optimize import brentq

    terms = _terms(layout, character)
    if terms is None:
        return None

    def bound(icc: float, side: int) -> float:
        """A limit for target variance − icc × total variance, which is 0 at the true ICC."""
        return lower_bound(
            [(side * ((1 - icc) * signal - icc * noise) * square.value, square.df) for square, signal, noise in terms]
        )

    signal = sum(square.value * weight for square, weight, _ in terms)
    noise = sum(square.value * weight for square, _, weight in terms)
    if noise <= 0 or signal + noise <= 0:
        return None
    value = signal / (signal + noise)
    if value <= -1 or bound(value, 1) >= 0 or bound(value, -1) >= 0:
        return None
    # The true ICC is a share of variance, so stopping at 0 loses no coverage, and spares a limit past the pole.
    floor = 0.0 if around > 0 else -1.0
    low = brentq(bound, floor, value, args=(1,), xtol=1e-13) if bound(floor, 1) > 0 else floor
    high = brentq(bound, value, 1, args=(-1,), xtol=1e-13) if bound(1, -1) > 0 else 1.0
    return min(float(low), around), max(float(high), around)


def _terms(layout: Layout, character: np.ndarray) -> list[Term] | None:
    values, of_rating, raters = centred(layout.value), character[layout.target], len(layout.raters)
    seats, seat = np.unique(of_rating * raters + layout.rater, return_inverse=True)
    of_seat = seats // raters
    within = two_way(replace(layout, rater=seat, raters=list(seats)), values)
    if within is None:
        return None
    level = np.bincount(of_rating, values - within.leniency[seat]) / np.bincount(of_rating)
    means = level[of_seat] + within.leniency
    between = _between(Layout(of_seat, seats % raters, means, list(range(len(level))), layout.raters, False))

    targets, ratings = np.bincount(character), np.bincount(of_rating)
    free = ratings - np.bincount(of_seat)
    of_targets = _as_they_differ(within.targets, np.bincount(of_rating, np.square(within.by_targets)), free)
    of_error = _as_they_differ(within.error, np.bincount(of_rating, np.square(within.residuals)), free - targets + 1)
    # The means hold 1/n of the variance within a character already.
    rest = 1 - float(np.mean(1 / targets))
    share = rest / of_targets.weight
    return [*between, (of_targets, share, 0.0), (of_error, -share, 1 - float(np.mean(1 / np.bincount(seat))))]


def _between(means: Layout) -> list[Term]:
    """Here a character stands where a target does."""
    if fit := two_way(means, means.value):
        signal, leniency = 1 / fit.targets.weight, 1 / fit.raters.weight
        return [(fit.targets, signal, 0.0), (fit.raters, 0.0, leniency), (fit.error, -signal, 1 - leniency)]
    # No panels overlap enough to tell a rater's leniency from their view of one character, so the two go together.
    sizes, count = means.per_target, len(means.value)
    levels = (np.bincount(means.target, means.value) / sizes)[means.target]
    n = len(sizes)
    signal = (n - 1) / float(count - np.square(sizes).sum() / count)
    characters = MeanSquare(sum_of_squares(levels - levels.mean()) / (n - 1), n - 1)
    raters = MeanSquare(sum_of_squares(means.value - levels) / (count - n), count - n)
    return [(characters, signal, 0.0), (raters, -signal, 1.0)]


def _as_they_differ(square: MeanSquare, sums: np.ndarray, sizes: np.ndarray) -> MeanSquare:
    """With no more degrees of freedom than the scatter of the characters' own sums of squares bears out."""
    if not sizes.sum():
        return square
    scatter = float(np.square(sums - sizes * sums.sum() / sizes.sum()).sum()) * len(sums) / (len(sums) - 1)
    if not square.value or not scatter:
        return square
    return replace(square, df=min(square.df, max(1.0, 2 * float(sums.sum()) ** 2 / scatter)))
