"""The people of a run as plain values: their subgroups, and what they answered in the first two waves."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from sys import intern
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.functions import Cast, Concat
from django.db.models.lookups import In

from characters.interviews.demographics import CORE, core_facts, plain_name
from characters.interviews.models import Answer, Participant
from experiments.models import Run
from experiments.validation.batteries import Battery, offered
from experiments.validation.models import DemographicItem

MOST_GROUPS = 12
NOT_RECORDED = "Not recorded"
AGE_BANDS = {18: "under 18", 30: "18 to 29", 45: "30 to 44", 60: "45 to 59", 200: "60 and over"}
_CORE_NAMES = {name for names in CORE.values() for name in names}


class Said(NamedTuple):
    subject: UUID
    item: str
    wave: int
    value: Any
    on: date | None


@dataclass(frozen=True)
class People:
    battery: Battery
    # Everyone in the run who is a participant, with their subgroup by attribute.
    groups: Mapping[UUID, Mapping[str, str]]
    answers: list[Said]
    # The keys of items that `demographic` is built from.
    demographic: Collection[str]
    # By item, how many answers are left out because people saw it in other words.
    reworded: Mapping[str, int]


def load_people(run: Run, battery: Battery | None, subjects: Collection[UUID]) -> People | None:
    people = people_without_answers(run, battery, subjects)
    return people and replace(people, answers=list(said_by(people.battery, people.groups)))


def people_without_answers(run: Run, battery: Battery | None, subjects: Collection[UUID]) -> People | None:
    """None unless one of the subjects is a person, and people can answer the instrument."""
    if battery is None or not battery.family or not (groups := groups_of(run, subjects)):
        return None
    every = Answer.objects.filter(instrument=battery.name, item__in=battery.questions)
    others = every.filter(participant__in=list(groups), wave__lte=2).exclude(_as_worded_in(battery))
    reworded = dict(sorted(others.values_list("item").annotate(Count("pk"))))
    return People(battery, groups, [], demographic_items(run, battery), reworded)


def said_by(battery: Battery, people: Collection[UUID]) -> Iterator[Said]:
    rows = (
        answers_to(battery).filter(participant__in=list(people), wave__lte=2).order_by("participant_id", "item", "wave")
    )
    person, read, day = cache(UUID), cache(json.loads), cache(date.fromisoformat)
    columns = as_text("participant"), "item", "wave", as_text("value"), as_text("answered_on")
    for who, item, wave, value, on in rows.values_list(*columns).iterator(5000):
        yield Said(person(who), intern(item), wave, read(value), on and day(on))


def as_text(field: str) -> Cast:
    """So that a value which many rows hold can be read once, and shared. Nothing may then change it."""
    return Cast(field, TextField())


def answers_to(battery: Battery) -> QuerySet[Answer]:
    return Answer.objects.filter(_as_worded_in(battery), instrument=battery.name, item__in=battery.questions)


def _as_worded_in(battery: Battery) -> Q:
    """Given to these very words, with these very options."""
    wordings = [key + each.text + own for key, each in battery.questions.items() for own in (offered(each), "")]
    return Q(In(Concat("item", "question", "offered", output_field=TextField()), wordings))


def demographic_items(run: Run, battery: Battery) -> list[str]:
    noted = DemographicItem.objects.filter(project=run.project_id, instrument=battery.name)
    imported = set(noted.values_list("item", flat=True))
    return [
        key
        for key, each in battery.questions.items()
        if key in imported or is_core(each.code or key) or is_core(each.category)
    ]


def is_core(name: str) -> bool:
    return plain_name(name) in _CORE_NAMES


def groups_of(run: Run, subjects: Collection[UUID]) -> dict[UUID, dict[str, str]]:
    return subgroups_of(Participant.objects.filter(project=run.project_id, pk__in=subjects))


def subgroups_of(people: QuerySet[Participant]) -> dict[UUID, dict[str, str]]:
    """An attribute with very many values, such as a postcode, makes no subgroups, unless it is one of the four."""
    rows = people.exclude(state=Participant.State.WITHDRAWN).values_list("pk", "demographics")
    groups = {pk: _groups(demographics) for pk, demographics in rows}
    values: dict[str, set[str]] = {}
    for own in groups.values():
        for name, value in own.items():
            values.setdefault(name, set()).add(value)
    kept = {name for name, seen in values.items() if name in CORE or 1 < len(seen) <= min(MOST_GROUPS, len(groups) / 2)}
    return {pk: {name: value for name, value in own.items() if name in kept} for pk, own in groups.items()}


def attributes_in(groups: Iterable[Mapping[str, str]]) -> list[str]:
    """The four of the demographic agent come first."""
    names = {name for own in groups for name in own}
    return [*(name for name in CORE if name in names), *sorted(names - CORE.keys())]


def _groups(demographics: Mapping[str, object]) -> dict[str, str]:
    others = {plain_name(name): str(value or "") for name, value in demographics.items() if not is_core(name)}
    found = {name: " ".join(value.casefold().split()) for name, value in (core_facts(demographics) | others).items()}
    years = found.get("age", "").partition(".")[0]
    if years.isdecimal() and len(years) < 4:
        found["age"] = next((band for limit, band in AGE_BANDS.items() if int(years) < limit), "")
    return {name: value for name, value in found.items() if value}
