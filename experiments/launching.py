"""Launching a run: freezing its plan, and queueing the trials."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import transaction

from experiments.models import Condition, Item, Run, Trial
from experiments.plans import Plan, plan_run
from experiments.trials import AskTrials
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Sighting, User
from simulacra_site.inserting import ROWS_AT_ONCE, insert
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.steps import tell
from simulacra_site.locks import advisory
from simulation.agents import agent_for
from simulation.models import Agent

PILOT_ITEMS = 3
# Of a large launch's time. The rest is queueing the trials, and the database's checks as it commits.
LAYING_OUT_SHARE = 0.6


def launch_run(
    *,
    started_by: User,
    concurrency: int | None = None,
    budget: Decimal | None = None,
    pilot: bool = False,
    **design: Any,
) -> Run:
    """`design` is the arguments of `plan_run`."""
    return launch(plan_run(**design), started_by=started_by, concurrency=concurrency, budget=budget, pilot=pilot)


@transaction.atomic
def launch(
    plan: Plan, *, started_by: User, concurrency: int | None = None, budget: Decimal | None = None, pilot: bool = False
) -> Run:
    """A pilot is the run's own first few trials, after which it pauses; so none of its calls is wasted.

    If a run with the plan's id is there already, that one is returned.
    """
    run, project = plan.run, plan.run.project
    plan.check(budget=budget)
    # Numbers follow on, so launches in one project take turns.
    advisory("pg_advisory_xact_lock", f"launches in project {project.pk}")
    if launched := project.runs.filter(pk=run.pk).first():
        return launched
    run.number, run.started_by = project.runs.count() + 1, started_by
    conditions = {
        label: Condition(run=run, position=position, label=label[:200], method=setup.method, model=setup.model)
        for position, (label, setup) in enumerate(plan.setups.items())
    }
    # Foreign keys are checked at commit, so the trials can be stored before their run.
    keys, for_pilot = _store_trials(plan, conditions)
    piloted = for_pilot if pilot else set()
    tell("Queueing the trials", LAYING_OUT_SHARE)
    run.job = start_job(
        AskTrials,
        project=project,
        title=str(run),
        keys=sorted(keys, key=lambda key: key not in piloted),
        started_by=started_by,
        concurrency=concurrency or plan.default_concurrency,
        budget=budget,
        pilot_items=len(piloted) or None,
    )
    run.save(force_insert=True)
    Condition.objects.bulk_create(conditions.values())
    record_sightings(user=started_by, project=project, kind=Sighting.Kind.RUN, targets=[run.pk])
    return run


def _store_trials(plan: Plan, conditions: Mapping[str, Condition]) -> tuple[list[UUID], set[UUID]]:
    """Returns the keys of the job's items, and those of them that a pilot would try."""
    run, keys, for_pilot = plan.run, list[UUID](), dict[str, set[UUID]]()
    items, trials = list[Item](), list[Trial]()
    # Subject by subject, so that one call after another starts with the same words and providers cache them.
    for count, subject in enumerate(plan.drafts, 1):
        items += (own := plan.new_items(subject))
        asked = {each: plan.instrument.asked(own, run=run, repetition=each) for each in range(1, run.repeats + 1)}
        for label, setup in plan.setups_for(subject).items():
            agent = agent_for(run.project, subject, setup)
            for repetition, in_order in asked.items():
                trials += (new := _trials(conditions[label], agent, in_order, repetition))
                keys += dict.fromkeys(trial.job_item for trial in new)
                for_pilot.setdefault(label, _spread(new))
        if len(trials) >= ROWS_AT_ONCE or count == len(plan.drafts):
            insert(items)
            insert(trials)
            items, trials = [], []
            tell("Laying out the trials", LAYING_OUT_SHARE * count / len(plan.drafts))
    return keys, set().union(*for_pilot.values())


def _trials(condition: Condition, agent: Agent, items: Sequence[Item], repetition: int) -> list[Trial]:
    trials = []
    first_of_series: dict[str, UUID] = {}
    shared = {"condition_id": condition.pk, "agent_id": agent.pk, "repetition": repetition, "job_item": None}
    for position, item in enumerate(items):
        trial = Trial(item_id=item.pk, position=position, **shared)
        trial.job_item = first_of_series.setdefault(item.series, trial.pk) if item.series else trial.pk
        trials.append(trial)
    return trials


def _spread(trials: Sequence[Trial]) -> set[UUID]:
    """From first to last, so that each kind of item is likely to be tried."""
    return {trials[step * len(trials) // PILOT_ITEMS].job_item for step in range(PILOT_ITEMS)}
