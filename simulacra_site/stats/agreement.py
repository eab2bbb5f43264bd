"""How far raters agree: the one entry point, for a study's task and for a file alike."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from itertools import compress
from typing import Any

import numpy as np

from simulacra_site.errors import UserError
from simulacra_site.stats.alpha import Alpha, krippendorff_alpha
from simulacra_site.stats.crossed import crossed_forms
from simulacra_site.stats.icc import Icc, one_way_forms, raters_needed, single_and_mean, six_forms, undefined_forms
from simulacra_site.stats.intervals import Estimate
from simulacra_site.stats.nested import nested_interval
from simulacra_site.stats.pairs import MOST_PAIRS, Pair, pair_average, rater_pairs
from simulacra_site.stats.ratings import Layout, Rating, lay_out
from simulacra_site.text import counted, rounded

__all__ = ["Agreement", "Design", "Icc", "Pair", "RatersNeeded", "Rating", "agreement"]

MOST_RATERS = 2_000
MOST_CELLS = 20_000_000
# With fewer complete targets than this share, dropping the rest would waste too much of the study.
_COMPLETE_ENOUGH = 0.8
_NOTICEABLE = 0.05


class Design(StrEnum):
    SAME_RATERS = "same raters"
    PANELS = "panels"
    ONE_WAY = "one-way"
    LABELS = "labels"
    TOO_FEW = "too few"


@dataclass(frozen=True)
class RatersNeeded:
    wanted: float
    raters: int | None
    reason: str = ""


@dataclass(frozen=True)
class Agreement:
    """`targets`, `raters` and `ratings` count all that was given; each `Icc` counts what it used.

    `headline` is the figure to report, `single` the same for one rating, and `explanation` says why that form fits.
    `icc` holds the six forms by name. `pair_average`, the paper's figure, is filled only where panels differ.
    Where targets belong to characters, `unnested` is the headline with the interval that takes them as independent.
    `left_out` and `notes` are sentences to show with the figures.
    """

    design: Design
    headline: Icc
    single: Icc
    explanation: str
    icc: dict[str, Icc]
    targets: int = 0
    raters: int = 0
    ratings: int = 0
    alpha: Alpha = field(default_factory=Alpha)
    pairs: tuple[Pair, ...] = ()
    pair_average: dict[str, Estimate] = field(default_factory=dict)
    raters_needed: tuple[RatersNeeded, ...] = ()
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unnested: Icc | None = None

    def as_json(self) -> dict[str, Any]:
        """Plain values, unrounded, with raters named as text."""
        named = tuple(replace(pair, first=str(pair.first), second=str(pair.second)) for pair in self.pairs)
        return asdict(replace(self, pairs=named))


def agreement(
    ratings: Iterable[Rating],
    *,
    categories: Sequence[float] | None = None,
    wanted: Sequence[float] = (0.7, 0.8, 0.9),
    characters: Mapping[Hashable, Hashable] | None = None,
) -> Agreement:
    """`categories` are the scale's points, for weighted kappa; `wanted` the ICCs to find a number of raters for.

    `characters` maps each target to the character that it is about. The headline's interval then allows for that.
    """
    given = lay_out(ratings)
    _refuse_too_many(given)
    alone = given.per_target < 2
    layout = given.only(~alone)
    result = _intraclass(layout) if layout.targets else _without_icc(Design.TOO_FEW, _why_nothing_shared(given))
    if characters is not None and result.headline.value is not None:
        result = _nested(result, layout, characters)

    left_out = []
    if alone.any():
        left_out.append(f"Left out of every figure, with only one rating: {_named(given.targets, alone, 'target')}.")
    if (apart := ~np.isin(np.arange(len(given.raters)), given.rater[~alone[given.target]])).any():
        left_out.append(f"Left out of every figure, with no target in common: {_named(given.raters, apart, 'rater')}.")
    result = replace(
        result,
        targets=len(given.targets),
        raters=len(given.raters),
        ratings=len(given.value),
        raters_needed=tuple(_needed(result.single, level) for level in wanted),
        left_out=(*left_out, *result.left_out),
        notes=(*result.notes, *_readings(result)),
    )
    if not layout.targets:
        return replace(result, alpha=Alpha(reason=result.explanation))

    result = replace(result, alpha=krippendorff_alpha(layout))
    panels = result.design is Design.PANELS
    pairs = rater_pairs(layout, categories, with_icc=panels)
    if pairs is None:
        return replace(result, notes=(*result.notes, f"Pairs of raters are not listed: there are over {MOST_PAIRS:,}."))
    return replace(result, pairs=tuple(pairs), pair_average=pair_average(pairs) if panels else {})


def _intraclass(layout: Layout) -> Agreement:
    if layout.labels:
        return _without_icc(Design.LABELS, "The ratings are labels, and an ICC needs numbers. Report nominal alpha.")
    if len(layout.targets) < 2:
        return _without_icc(Design.TOO_FEW, "Only one target has two ratings, and an ICC needs at least two such.")

    complete = layout.per_target == len(layout.raters)
    left_out: tuple[str, ...] = ()
    if complete.sum() >= 2:
        forms = six_forms(layout.only(complete).table())
        if not complete.all():
            gaps = _named(layout.targets, ~complete, "target")
            left_out = (f"Left out of the six ICC forms, for a missing rating: {gaps}. Alpha keeps such targets.",)
        if complete.mean() >= _COMPLETE_ENOUGH:
            explanation = (
                f"The same {len(layout.raters)} raters rated {counted(int(complete.sum()), 'target')}, and a target's "
                "score is their mean, so ICC(A,k) fits: two-way, absolute agreement, mean of k ratings."
            )
            headline, single = forms["ICC(A,k)"], forms["ICC(A,1)"]
            notes = tuple(_caution(headline, layout.only(complete)))
            return Agreement(Design.SAME_RATERS, headline, single, explanation, forms, left_out=left_out, notes=notes)
    else:
        forms = undefined_forms("Fewer than two targets were rated by every rater, and this form needs such targets.")
        forms |= {icc.form: icc for icc in _pooled(layout)}

    if crossed := crossed_forms(layout):
        explanation = (
            "Different raters rated different targets, so the figure that fits is absolute agreement for a target's "
            "mean rating, from a model that separates targets, raters' leniency and error."
        )
        notes = ("The interval takes the targets to be independent of each other.",)
        return Agreement(Design.PANELS, crossed[1], crossed[0], explanation, forms, left_out=left_out, notes=notes)
    explanation = (
        "Too few targets share their raters to tell leniency from error, so ICC(1,k) fits: one-way, mean of k ratings."
    )
    return Agreement(Design.ONE_WAY, forms["ICC(1,k)"], forms["ICC(1,1)"], explanation, forms)


def _nested(result: Agreement, layout: Layout, characters: Mapping[Hashable, Hashable]) -> Agreement:
    """The same values with the nested model's interval, which makes the cautions about the others needless."""
    if result.design is Design.SAME_RATERS:
        layout = layout.only(layout.per_target == len(layout.raters))
    codes: dict[Hashable, int] = {}
    character = np.array([codes.setdefault(characters[target], len(codes)) for target in layout.targets])
    single, value, k = result.single, result.single.value, result.headline.k
    assert value is not None and k is not None
    if len(codes) < 2:
        single = replace(single, ci95=None, reason="An interval needs at least two characters, and there is one.")
    elif single.ci95:
        ci95 = nested_interval(layout, character, around=value)
        single = replace(single, ci95=ci95, reason="" if ci95 else "The ratings are too few to give an interval.")
    single, mean = single_and_mean(single, k, result.headline.form)
    headline = replace(result.headline, ci95=mean.ci95, reason=mean.reason)
    return replace(result, headline=headline, single=single, unnested=result.headline, notes=())


def _caution(headline: Icc, layout: Layout) -> Iterable[str]:
    """In simulation, McGraw and Wong's interval covers too seldom when a few unlike raters rate many targets."""
    crossed = crossed_forms(layout)
    if not headline.ci95 or not crossed:
        return
    wider = crossed[1].ci95
    if wider and headline.ci95[0] - wider[0] >= _NOTICEABLE:
        yield (
            f"The interval is McGraw and Wong's. With only {headline.raters} raters it can be too narrow for claims "
            f"about other raters; for those, the crossed model gives {rounded(wider[0], 3)} to {rounded(wider[1], 3)}."
        )


def _pooled(layout: Layout) -> Iterable[Icc]:
    forms = one_way_forms(layout.target, layout.value, len(layout.raters))
    if layout.per_rater.max() == 1:
        return forms
    reason = "This form takes each target to have raters of its own. Here they are shared, so it gets no interval or p."
    return (replace(icc, ci95=None, p=None, reason=icc.reason if icc.value is None else reason) for icc in forms)


def _without_icc(design: Design, reason: str) -> Agreement:
    forms = undefined_forms(reason)
    return Agreement(design, forms["ICC(A,k)"], forms["ICC(A,1)"], reason, forms)


def _why_nothing_shared(given: Layout) -> str:
    if not given.raters:
        return "There are no ratings."
    if len(given.raters) == 1:
        return "There is only one rater, and agreement needs at least two."
    return "The raters share no target, so there is nothing for them to agree on."


def _readings(result: Agreement) -> Iterable[str]:
    """What a reader of the figures might otherwise mistake."""
    absolute, consistency = result.icc["ICC(A,1)"].value, result.icc["ICC(C,1)"].value
    if absolute is not None and consistency is not None and consistency - absolute >= _NOTICEABLE:
        yield (
            f"ICC(C,1) is {rounded(consistency, 3)} but ICC(A,1) is {rounded(absolute, 3)}, because some raters "
            "score higher than others throughout. The C forms (consistency) ignore that; the A forms (absolute "
            "agreement) count it as disagreement."
        )
    if result.headline.value is not None and result.headline.value < -1e-9:
        yield "A negative ICC means that ratings of one target differ more than chance would have them: no agreement."


def _needed(single: Icc, wanted: float) -> RatersNeeded:
    if raters := raters_needed(single.value, wanted):
        return RatersNeeded(wanted, raters)
    if single.value is None:
        return RatersNeeded(wanted, None, single.reason)
    return RatersNeeded(wanted, None, "The ICC of one rating is not above 0, so no number of raters would reach it.")


def _named(names: list[Hashable], chosen: np.ndarray, noun: str) -> str:
    found = [str(name) for name in compress(names, chosen)]
    return f"{counted(len(found), noun)} ({', '.join(found[:10])}{', …' if len(found) > 10 else ''})"


def _refuse_too_many(given: Layout) -> None:
    if len(given.raters) > MOST_RATERS or len(given.raters) * len(given.targets) > MOST_CELLS:
        raise UserError(
            f"There are {len(given.targets):,} targets and {len(given.raters):,} raters; the limits are "
            f"{MOST_RATERS:,} raters and {MOST_CELLS:,} for targets × raters. Check which is which, or split the table."
        )
