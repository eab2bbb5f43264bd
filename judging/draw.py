"""Drawing panels from a pool by seed: even load, changing pairs, and nobody where they are barred."""

import random
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain, combinations, islice
from typing import TypeVar

Who = TypeVar("Who", bound=Hashable)
What = TypeVar("What", bound=Hashable)

_TRIES = 30
_MOST_GROUPS = 200


def draw_groups(eligible: Mapping[What, Sequence[Who]], *, size: int, rng: random.Random) -> dict[What, list[Who]]:
    """For each character, `size` of those eligible for it: the most even of several greedy draws."""
    # By number, since a record is slow to look up and each is looked up thousands of times.
    people = list(dict.fromkeys(chain.from_iterable(eligible.values())))
    number = {who: place for place, who in enumerate(people)}
    numbered = {case: [number[who] for who in able] for case, able in eligible.items()}
    best = min((_greedy(numbered, size, rng) for _ in range(_TRIES)), key=lambda drawn: _unevenness(drawn.values()))
    return {case: [people[place] for place in group] for case, group in best.items()}


def _greedy(eligible: Mapping[What, Sequence[Who]], size: int, rng: random.Random) -> dict[What, list[Who]]:
    load: Counter[Who] = Counter()
    met: Counter[frozenset[Who]] = Counter()
    drawn = {}
    # Characters that few may judge go first, while those few still have room.
    for case in sorted(eligible, key=lambda each: (len(eligible[each]), rng.random())):
        queue = sorted(eligible[case], key=lambda who: (load[who], rng.random()))
        bar = load[queue[size - 1]]
        certain = [who for who in queue if load[who] < bar]
        tied = [who for who in queue if load[who] == bar]
        groups = ([*certain, *rest] for rest in islice(combinations(tied, size - len(certain)), _MOST_GROUPS))
        drawn[case] = _least_met(groups, met)
        load.update(drawn[case])
        met.update(_pairs(drawn[case]))
    return drawn


def _least_met(groups: Iterable[list[Who]], met: Counter[frozenset[Who]]) -> list[Who]:
    seen = []
    for group in groups:
        if not (times := sum(met[pair] for pair in _pairs(group))):
            return group
        seen.append((times, group))
    return min(seen, key=lambda each: each[0])[1]


def _pairs(group: Sequence[Who]) -> list[frozenset[Who]]:
    return [frozenset(pair) for pair in combinations(group, 2)]


def _unevenness(groups: Collection[Sequence[Who]]) -> tuple[int, int]:
    load = Counter(who for group in groups for who in group)
    met = Counter(pair for group in groups for pair in _pairs(group))
    return sum(count**2 for count in load.values()), sum(count**2 for count in met.values())
