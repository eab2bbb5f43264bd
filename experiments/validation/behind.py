"""What lies behind a figure: each person's two answers to an item, beside those of their agents."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, QuerySet

from characters.interviews.models import Answer
from experiments.models import Condition, Item, Run, Trial
from experiments.paging import BySubject, in_order_of
from experiments.validation.batteries import Battery, can_answer
from experiments.validation.comparing import comparable, compared_keys, most_common
from experiments.validation.people import answers_to, demographic_items, groups_of


@dataclass(frozen=True)
class Wanted:
    subject: UUID | None = None
    item: str = ""
    construct: str = ""
    # An attribute, and its groups. A blank group is those for whom it is not recorded.
    by: str = ""
    groups: Sequence[str] = ()


@dataclass(frozen=True)
class Reply:
    # Blank if there is none.
    text: str
    # None for a number, which is compared by distance.
    is_same: bool | None
    trial: Trial | None = None


@dataclass(frozen=True)
class Line:
    item: Item
    first: str
    second: Reply
    # For each condition, one for each repetition.
    agents: list[list[Reply]]
    usual: Reply


def compared_items(run: Run, battery: Battery, wanted: Wanted) -> BySubject:
    keys = [
        key
        for key in compared_keys(battery, demographic_items(run, battery))
        if wanted.item in ("", key)
        and wanted.construct in ("", battery.questions[key].scale, battery.questions[key].category)
    ]
    first = answers_to(battery).filter(participant=OuterRef("subject"), item=OuterRef("key"), wave=1)
    items = run.items.filter(Exists(first), key__in=keys)
    if wanted.subject:
        items = items.filter(subject=wanted.subject)
    if wanted.by:
        groups = groups_of(run, list(run.items.values_list("subject", flat=True).distinct()))
        items = items.filter(subject__in=[pk for pk, own in groups.items() if own.get(wanted.by, "") in wanted.groups])
    # Participant 2 before Participant 10.
    shares = items.values_list("subject_name", "subject").annotate(n=Count("*"))
    return BySubject(
        sorted(shares, key=lambda share: (len(share[0]), share)),
        lambda subjects: items.filter(subject__in=subjects).order_by(in_order_of("subject", subjects), "position"),
    )


def lines_of(
    run: Run, battery: Battery, items: Sequence[Item], conditions: Sequence[Condition], *, with_floor: bool
) -> list[Line]:
    answers = answers_to(battery).filter(item__in={each.key for each in items})
    own = answers.filter(participant__in={each.subject for each in items})
    said = {(each.participant_id, each.item, each.wave): each.value for each in own.defer("question")}
    trials = defaultdict(list)
    asked = Trial.objects.filter(item__in=items, condition__in=conditions)
    for trial in asked.select_related("response").order_by("repetition"):
        trials[trial.item_id, trial.condition_id].append(trial)
    # It takes everyone's answers, which in a large run is slow.
    usual = _most_common(run, battery, answers) if with_floor else {}

    def line(item: Item) -> Line:
        question, first = battery.questions[item.key], said.get((item.subject, item.key, 1))

        def reply(value: Any, trial: Trial | None = None) -> Reply:
            is_matched = bool(question.options) and can_answer(question, value) and can_answer(question, first)
            return Reply(_shown(value), comparable(value) == comparable(first) if is_matched else None, trial)

        agents = [
            [reply(each.response.answer if hasattr(each, "response") else None, each) for each in trials[item.pk, c.pk]]
            for c in conditions
        ]
        return Line(
            item, _shown(first), reply(said.get((item.subject, item.key, 2))), agents, reply(usual.get(item.key))
        )

    return list(map(line, items))


def _most_common(run: Run, battery: Battery, answers: QuerySet[Answer]) -> dict[str, Any]:
    asked = run.items.filter(subject=OuterRef("participant"), key=OuterRef("item"))
    counts: dict[str, Counter[Any]] = defaultdict(Counter)
    for key, value, count in answers.filter(Exists(asked), wave=1).values_list("item", "value").annotate(Count("pk")):
        if can_answer(battery.questions[key], value):
            counts[key][comparable(value)] += count
    found = {key: most_common(battery.questions[key], own) for key, own in counts.items()}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in found.items()}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(value)
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
