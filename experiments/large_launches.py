"""Launching a run too large to lay out while a page waits. A job plans it again from the same choices."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from characters.models import CharacterVersion
from experiments.launching import launch
from experiments.plans import Plan, plan_run
from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.control import cancel, pause, resume
from simulacra_site.jobs.long_tasks import LongTask
from simulacra_site.jobs.models import Job, live_leases
from simulacra_site.jobs.steps import tell
from simulacra_site.llm.models import LanguageModel
from simulation.models import PromptSet
from simulation.people.finding import present

# Laying out this many takes a second or two.
FEWEST_TRIALS_BY_JOB = 10_000
FAILURES_SHOWN_FOR = timedelta(days=1)
HELD = "It was paused while its trials were being laid out. No model has been called."


def launch_later(
    plan: Plan,
    design: dict[str, Any],
    *,
    started_by: User,
    concurrency: int | None = None,
    budget: Decimal | None = None,
    pilot: bool = False,
) -> Job:
    """`design` is what `plan_run` made the plan from, less the project. The run will have the plan's id."""
    run = plan.run
    plan.check(budget=budget)
    return launch_of(run.project, run.pk) or LaunchRun.start(
        project=run.project,
        title=f"Launching “{run.name}”",
        by=started_by,
        run=str(run.pk),
        design={name: _by_id(value) for name, value in design.items()},
        concurrency=concurrency,
        budget=None if budget is None else str(budget),
        pilot=pilot,
    )


def launch_of(project: Project, run_id: UUID) -> Job | None:
    return LaunchRun.jobs_in(project).filter(arguments__run=str(run_id)).exclude(status=Job.Status.CANCELLED).last()


def is_pausing(launching: Job) -> bool:
    """The laying out cannot stop half way, so it goes on for a while after a pause."""
    return launching.status == Job.Status.PAUSED and live_leases().filter(job=launching).exists()


def cancel_launch(launching: Job) -> None:
    cancel(launching)
    _forget_design(launching)


def launches_under_way(project: Project) -> QuerySet[Job]:
    """With those that have just failed, since nobody may have been watching."""
    failed = Q(status=Job.Status.FAILED, finished_at__gt=timezone.now() - FAILURES_SHOWN_FOR)
    return LaunchRun.jobs_in(project).filter(Q(status__in=[*Job.ACTIVE, Job.Status.PAUSED]) | failed)


class LaunchRun(LongTask):
    def work(self) -> None:
        asked, project = self.job.arguments, self.job.project
        assert self.job.started_by is not None
        if project.runs.filter(pk=asked["run"]).exists():
            return
        tell("Choosing the items", 0)
        plan = plan_run(project=project, **_with_records(project, asked["design"]))
        plan.run.pk = UUID(asked["run"])
        budget = None if asked["budget"] is None else Decimal(asked["budget"])
        how = {"concurrency": asked["concurrency"], "budget": budget, "pilot": asked["pilot"]}
        # Stored paused, since a pause may come at any time up to `finish`, and other workers would not wait for that.
        with transaction.atomic():
            pause(launch(plan, started_by=self.job.started_by, **how).job, HELD)

    def finish(self) -> None:
        own, run_id = Job.objects.filter(pk=self.job.pk), self.job.arguments["run"]
        held = Job.objects.filter(run=run_id, status=Job.Status.PAUSED, message=HELD).first()
        if held and own.get().status != Job.Status.PAUSED:
            resume(held)
        _forget_design(self.job)


def _forget_design(launching: Job) -> None:
    """It names participants, and is of no more use."""
    Job.objects.filter(pk=launching.pk).update(arguments={"run": launching.arguments["run"]})


def _by_id(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_by_id, value))
    return str(value.pk) if hasattr(value, "pk") else value


def _with_records(project: Project, design: dict[str, Any]) -> dict[str, Any]:
    """Whoever has withdrawn meanwhile is left out."""
    models = LanguageModel.objects.select_related("endpoint")
    several = {
        "versions": CharacterVersion.objects.select_related("character"),
        "participants": present(project),
        "models": models,
    }
    single = {"population": project.populations.all(), "inner_model": models, "prompt_set": PromptSet.objects.all()}
    return {
        **design,
        **{name: _in_order(records, design[name]) for name, records in several.items() if name in design},
        **{name: records.get(pk=design[name]) for name, records in single.items() if design.get(name)},
    }


def _in_order(records: QuerySet[Any], ids: Sequence[str]) -> list[Any]:
    found = {str(each.pk): each for each in records.filter(pk__in=ids)}
    return [found[pk] for pk in ids if pk in found]
