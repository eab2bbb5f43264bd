"""Pages of a long list that is in order of subject, without sorting all of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Case, Count, Q, QuerySet, When

from experiments.models import Trial
from simulacra_site.text import in_natural_order

# A subject's name and id, and how many rows it has.
Share = tuple[str, UUID, int]


class BySubject(Sequence[Any]):
    """For a `Paginator`. `rows_of` is given a few subjects, and gives their rows in that order."""

    def __init__(self, shares: Iterable[Share], rows_of: Callable[[list[UUID]], QuerySet[Any, Any]]) -> None:
        self.shares, self.rows_of = list(shares), rows_of

    def __len__(self) -> int:
        return sum(count for _, _, count in self.shares)

    def __getitem__(self, wanted: int | slice) -> Any:
        if isinstance(wanted, int):
            return self[wanted : wanted + 1][0]
        start, stop, _ = wanted.indices(len(self))
        subjects, passed, skipped = [], 0, 0
        for _, subject, count in self.shares:
            if passed + count <= start:
                skipped += count
            elif passed < stop:
                subjects.append(subject)
            passed += count
        return list(self.rows_of(subjects)[start - skipped : stop - skipped]) if subjects else []


def in_order_of(field: str, subjects: Sequence[UUID]) -> Case:
    return Case(*(When(Q((field, subject)), then=place) for place, subject in enumerate(subjects)))


def shares_of(trials: QuerySet[Trial]) -> list[Share]:
    """By name. Counted through the agents, which are far fewer than the items."""
    names, counts = {}, Counter[UUID]()
    for name, subject, count in trials.values_list("agent__subject_name", "agent__subject").annotate(n=Count("*")):
        names[subject] = name
        counts[subject] += count
    shares = ((names[subject], subject, count) for subject, count in counts.items())
    return sorted(shares, key=lambda each: (in_natural_order(each[0]), each))
