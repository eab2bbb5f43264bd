"""A run's trials as plain values. Every figure follows from these alone, so an export can be checked."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from statistics import fmean
from sys import intern
from typing import Any
from uuid import UUID

from django.db.models import FilteredRelation, Func, Q, QuerySet, TextField
from django.db.models.functions import Cast

from experiments.models import Condition, Item, Run, Trial
from experiments.validation.people import People, as_text
from simulacra_site.llm.models import Outcome
from simulacra_site.stats.grouping import grouped
from simulacra_site.text import in_natural_order

BATCH = 5000


@dataclass(frozen=True, slots=True)
class Observation:
    """One trial. `outcome` is blank if it has no response; `answer` and `score` are None unless it was answered."""

    condition: str
    item: Item
    repetition: int = 1
    outcome: str = Outcome.ANSWERED
    # A closed answer as read, or an open one's text.
    answer: Any = None
    score: float | None = None
    degraded: bool = False

    @property
    def answered(self) -> bool:
        return self.outcome == Outcome.ANSWERED


@dataclass(frozen=True)
class RunData:
    """The models here need not be saved, and nothing may be fetched through them."""

    run: Run
    conditions: list[Condition]
    items: list[Item]
    observations: list[Observation]
    # See `Instrument.human_sample`.
    human_sample: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    # What the subjects themselves answered, if they are real people.
    people: People | None = field(default=None, kw_only=True)

    @cached_property
    def subjects(self) -> dict[UUID, str]:
        names = {item.subject: item.subject_name for item in self.items}
        return dict(sorted(names.items(), key=lambda each: (in_natural_order(each[1]), each[1])))

    @cached_property
    def by_condition(self) -> dict[str, list[Observation]]:
        found = grouped(self.observations, lambda each: each.condition)
        return {condition.label: found.get(condition.label, []) for condition in self.conditions}


def load_run_data(run: Run, *, scorer: str, versions: Collection[UUID] | None = None) -> RunData:
    """Given `versions`, only of those characters."""
    asked, trials = run.items.all(), Trial.objects.all()
    if versions is not None:
        asked = asked.filter(version__in=versions)
        trials = trials.filter(item__in=asked)
    conditions = list(run.conditions.select_related("model__endpoint"))
    labels = {str(condition.pk): condition.label for condition in conditions}
    items = {str(item.pk): item for item in lean_items(asked)}
    rows = (
        trials.filter(condition__in=conditions)
        .annotate(scored=FilteredRelation("response__scores", condition=Q(response__scores__scorer=scorer)))
        .values_list(
            *map(as_text, ("condition", "item", "response__answer")),
            *("repetition", "response__outcome", "scored__value", "response__degraded"),
        )
    )
    read = cache(json.loads)
    by_item: dict[str, list[Observation]] = {pk: [] for pk in items}
    for condition, item, answer, repetition, outcome, score, degraded in rows.iterator(BATCH):
        given = intern(outcome or ""), answer and read(answer), score, bool(degraded)
        by_item[item].append(Observation(labels[condition], items[item], repetition, *given))
    # A fixed order, so that sums come out the same to the last digit.
    observations = [each for own in by_item.values() for each in sorted(own, key=attrgetter("repetition", "condition"))]
    return RunData(run, conditions, list(items.values()), observations)


def lean_items(items: QuerySet[Item]) -> Iterator[Item]:
    """Most of an item is the same for every subject, or for every item of one, so it is read once and shared."""
    readers: dict[str, Callable[[str], Any]] = {
        **dict.fromkeys(("run_id", "subject", "version_id"), cache(UUID)),
        **dict.fromkeys(("subject_name", "fingerprint", "key", "text", "series"), cache(str)),
        "id": UUID,
        "position": int,
        "data": cache(json.loads),
        "tags": cache(json.loads),
    }
    names = [each.attname for each in Item._meta.concrete_fields if each.attname in readers]
    columns = [Cast(Func(name, function="to_json"), TextField()) if name == "tags" else as_text(name) for name in names]
    own = [readers[name] for name in names]
    for row in items.order_by("subject_name", "subject", "position").values_list(*columns).iterator(BATCH):
        yield Item.from_db(
            None, names, [None if text is None else read(text) for read, text in zip(own, row, strict=True)]
        )


def item_means(observations: Iterable[Observation]) -> list[tuple[Item, float]]:
    """Each item's mean score over the repetitions that have one."""
    scored = grouped((each for each in observations if each.score is not None), lambda each: each.item.pk)
    return [(own[0].item, fmean(each.score or 0 for each in own)) for own in scored.values()]
