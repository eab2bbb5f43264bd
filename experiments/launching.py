"""Launching a run: freezing its plan, and queueing the trials."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import transaction

from experiments.models import Condition, Item, Run, Trial
from experiments.plans import Plan, plan_run
from experiments.trials import AskTrials
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Project, Sighting, User
from simulacra_site.inserting import insert
from simulacra_site.jobs.control import start_job
from simulation.agents import agent_for
from simulation.models import Agent

PILOT_ITEMS = 3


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
    """A pilot is the run's own first few trials, after which it pauses; so none of its calls is wasted."""
    run, project = plan.run, plan.run.project
    plan.require_consent()
    if budget is not None:
        plan.check_budget_can_hold()
    # Numbers follow on, so launches in one project take turns.
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    run.number, run.started_by = project.runs.count() + 1, started_by
    conditions = {
        label: Condition(run=run, position=position, label=label[:200], method=setup.method, model=setup.model)
        for position, (label, setup) in enumerate(plan.setups.items())
    }
    trials: list[Trial] = []
    # Subject by subject, so that one call after another starts with the same words and providers cache them.
    for subject in plan.items:
        asked = {repetition: plan.asked(subject, repetition) for repetition in range(1, run.repeats + 1)}
        for label, setup in plan.setups_for(subject).items():
            agent = agent_for(project, subject, setup)
            for repetition, items in asked.items():
                trials += _trials(conditions[label], agent, items, repetition)
    piloted = _pilot_keys(trials) if pilot else set()
    run.job = start_job(
        AskTrials,
        project=project,
        title=str(run),
        keys=sorted(dict.fromkeys(trial.job_item for trial in trials), key=lambda key: key not in piloted),
        started_by=started_by,
        concurrency=concurrency or plan.default_concurrency,
        budget=budget,
        pilot_items=len(piloted) or None,
    )
    run.save(force_insert=True)
    Condition.objects.bulk_create(conditions.values())
    insert([item for items in plan.items.values() for item in items])
    insert(trials)
    record_sightings(user=started_by, project=project, kind=Sighting.Kind.RUN, targets=[run.pk])
    return run


def _trials(condition: Condition, agent: Agent, items: Sequence[Item], repetition: int) -> list[Trial]:
    trials = []
    first_of_series: dict[str, UUID] = {}
    for position, item in enumerate(items):
        trial = Trial(condition=condition, agent=agent, item=item, repetition=repetition, position=position)
        trial.job_item = first_of_series.setdefault(item.series, trial.pk) if item.series else trial.pk
        trials.append(trial)
    return trials


def _pilot_keys(trials: list[Trial]) -> set[UUID]:
    """Under each condition, a spread of its first subject's trials, so that each kind of item is likely to be tried."""
    firsts: dict[Condition, list[Trial]] = {}
    for trial in trials:
        own = firsts.setdefault(trial.condition, [])
        if trial.repetition == 1 and (not own or own[0].agent == trial.agent):
            own.append(trial)
    return {own[step * len(own) // PILOT_ITEMS].job_item for own in firsts.values() for step in range(PILOT_ITEMS)}
