"""Sorting anything into groups, in the order in which each is first met."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Member = TypeVar("Member")
Key = TypeVar("Key", bound=Hashable)


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups = defaultdict(list)
    for each in members:
        groups[key(each)].append(each)
    return dict(groups)
