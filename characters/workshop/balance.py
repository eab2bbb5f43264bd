"""How varied a cast is, which of its members are nearly the same, and whom to add to balance it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

from characters.content import Profile
from characters.workshop.drawing import Pins

DIMENSIONS: dict[str, Callable[[Profile], str]] = {
    "Age": lambda profile: f"{profile.age // 10 * 10} to {profile.age // 10 * 10 + 9}",
    "Gender": lambda profile: profile.gender.casefold(),
    "Family": lambda profile: profile.family,
    "Education": lambda profile: profile.education,
    "Dominant function": lambda profile: profile.ranking[0] if profile.ranking else "unknown",
}
# What a choice costs, where sharing a value of one dimension with one member of the cast costs 1.
COST_OF_A_PLAUSIBILITY_POINT = 0.5
COST_OF_THE_SAME_OCCUPATION = 3
COST_OF_A_NEAR_DUPLICATE = 100
MOST_PASSES = 10
_PINNED_FACTS = {
    "age": "Age",
    "gender": "Gender",
    "family": "Family",
    "education": "Education",
    "dominant": "Dominant function",
    "occupation": "occupation",
    "hobby": "hobby",
    "short_term_goal": "short-term goal",
    "long_term_goal": "long-term goal",
}


@dataclass(frozen=True)
class Tally:
    dimension: str
    counts: list[tuple[str, int]]

    @property
    def most(self) -> int:
        return max([1, *(count for _, count in self.counts)])


def tally(cast: Sequence[Profile], on_offer: Sequence[Profile]) -> list[Tally]:
    """A value that is on offer and not in the cast counts 0, so that the gap shows."""
    tallies = []
    for dimension, value_of in DIMENSIONS.items():
        counts = Counter(map(value_of, cast))
        tallies.append(Tally(dimension, [(each, counts[each]) for each in sorted({*counts, *map(value_of, on_offer)})]))
    return tallies


def _facts(profile: Profile) -> set[tuple[str, str]]:
    return {
        *((dimension, value_of(profile)) for dimension, value_of in DIMENSIONS.items()),
        ("occupation", profile.occupation),
        ("second function", profile.ranking[1] if profile.ranking else "unknown"),
        ("long-term goal", profile.long_term_goal),
        *(("hobby", hobby) for hobby in profile.hobbies),
        *(("short-term goal", goal) for goal in profile.short_term_goals),
    }


def _shared(facts: Sequence[set[tuple[str, str]]], first: int | None = None) -> NDArray[np.float32]:
    """How many facts each two have in common."""
    columns = {fact: column for column, fact in enumerate(set().union(*facts))}
    held = np.zeros((len(facts), len(columns)), dtype=np.float32)
    for row, each in enumerate(facts):
        held[row, [columns[fact] for fact in each]] = 1
    return held[:first] @ held.T


def near_duplicates(
    profiles: Sequence[Profile], pins: Pins | None = None, *, first: int | None = None
) -> NDArray[np.bool_]:
    """For each two: whether they share a name, or half of their facts. Pinned values do not count.

    With `first`, only so many get a row.
    """
    pinned = {(_PINNED_FACTS[name], value) for name, value in (pins or {}).items()}
    # What is pinned of a list leaves the rest of the list to chance; any other pin fixes its fact.
    fixed = {name for name, _ in pinned} - {"hobby", "short-term goal"}
    facts = [{fact for fact in _facts(profile) - pinned if fact[0] not in fixed} for profile in profiles]
    shared, sizes = _shared(facts, first), np.array([len(each) for each in facts], dtype=np.float32)
    _, names = np.unique([each.name for each in profiles], return_inverse=True)
    alike = (2 * shared >= np.maximum.outer(sizes[:first], sizes)) | np.equal.outer(names[:first], names)
    np.fill_diagonal(alike, False)
    return alike


def suggest(
    candidates: Sequence[Profile],
    plausibility: Sequence[int | None],
    *,
    count: int,
    cast: Sequence[Profile] = (),
    pins: Pins | None = None,
) -> list[int]:
    """Which candidates to add to `cast`: chosen one by one, then exchanged while that lowers the cost.

    A candidate without a rating counts as the median one.
    """
    everyone = [*candidates, *cast]
    together = (
        _shared([{(name, value_of(each)) for name, value_of in DIMENSIONS.items()} for each in everyone])
        + COST_OF_THE_SAME_OCCUPATION * _shared([{("occupation", each.occupation)} for each in everyone])
        + COST_OF_A_NEAR_DUPLICATE * near_duplicates(everyone, pins)
    )[: len(candidates)]
    usual = median([each for each in plausibility if each is not None] or [0])
    ratings = np.array([usual if each is None else each for each in plausibility])
    alone = together[:, len(candidates) :].sum(axis=1) - COST_OF_A_PLAUSIBILITY_POINT * ratings

    def costs_beside(others: list[int]) -> NDArray[np.float64]:
        costs = alone + together[:, others].sum(axis=1)
        costs[others] = np.inf
        return costs

    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        chosen.append(int(costs_beside(chosen).argmin()))
    for _ in range(MOST_PASSES):
        before = list(chosen)
        for place, member in enumerate(before):
            costs = costs_beside(chosen[:place] + chosen[place + 1 :])
            chosen[place] = int(costs.argmin()) if costs.min() < costs[member] else member
        if chosen == before:
            break
    return sorted(chosen)
