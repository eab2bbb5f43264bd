"""The trials behind a figure, in order of subject."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Max, OuterRef, Q, QuerySet, Subquery

from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Condition, Item, Run, Score, Trial
from experiments.paging import BySubject, in_order_of, shares_of


def score_in(run: Run) -> Subquery:
    """A trial's score by the present rule of that run's instrument."""
    scores = Score.objects.filter(response=OuterRef("pk"), scorer=INSTRUMENTS[run.instrument].scorer)
    return Subquery(scores.values("value"))


def scored_trials(run: Run) -> QuerySet[Trial]:
    trials = Trial.objects.filter(condition__run=run).select_related("condition", "response", "item")
    return trials.annotate(score=score_in(run))


def filtered_trials(run: Run, wanted: dict[str, object]) -> BySubject:
    conditions = [each for each in run.conditions.all() if wanted.get("condition") in (None, "", each.label)]
    lookups = {
        "item__subject": wanted.get("subject"),
        "item__tags__contains": wanted.get("tag") and [wanted["tag"]],
    }
    of_items = {name: value for name, value in lookups.items() if value}
    # Naming the run as well lets the database start from its items.
    matching = Q(condition__in=conditions, **of_items, **({"item__run": run} if of_items else {}))
    if outcome := wanted.get("outcome"):
        special = {"none": {"response__isnull": True}, "degraded": {"response__degraded": True}}
        matching &= Q(**special.get(str(outcome), {"response__outcome": outcome}))

    def rows_of(subjects: list[UUID]) -> QuerySet[Trial]:
        own = scored_trials(run).filter(matching, item__run=run, item__subject__in=subjects).defer("response__trace")
        return own.order_by(
            in_order_of("item__subject", subjects), "item__position", "condition__position", "repetition"
        )

    return BySubject(shares_of(Trial.objects.filter(matching)), rows_of)


def paired_rows(sides: Sequence[Condition], items: QuerySet[Item]) -> BySubject:
    """A subject, an item's position and text, and a repetition: for each that either side put to a subject of both."""
    first, second = (shares_of(side.trials.all()) for side in sides)
    # A condition puts every one of a subject's items, in every repetition.
    asked = items.values("subject", "position", "text").annotate(times=Max("run__repeats"))
    query, parameters = asked.query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT subject, sum(times)::integer FROM ({query}) asked GROUP BY 1", parameters)
        counts = dict(cursor.fetchall())
    shared = counts.keys() & {subject for _, subject, _ in second}
    for run in {side.run_id for side in sides}:
        shared &= set(items.filter(run=run).values_list("subject", flat=True).distinct())

    def rows_of(subjects: list[UUID]) -> QuerySet[Trial, Any]:
        key = ("item__position", "item__text", "repetition")
        own = Trial.objects.filter(condition__in=sides, item__in=items.filter(subject__in=subjects))
        return own.values_list("item__subject", *key).distinct().order_by(in_order_of("item__subject", subjects), *key)

    return BySubject([(name, subject, counts[subject]) for name, subject, _ in first if subject in shared], rows_of)
