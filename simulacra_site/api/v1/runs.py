"""Estimating, launching and steering runs."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from ninja import Header, Query, Router
from pydantic import Field

from experiments.casting import casting_notes
from experiments.estimates import estimate
from experiments.launching import launch
from experiments.models import Run
from experiments.plans import MOST_REPEATS, Plan, plan_run
from experiments.runs import check_prices
from experiments.views import opened_run
from simulacra_site.accounts.models import Project
from simulacra_site.api.spending import allot_to_run, as_budget
from simulacra_site.api.v1.access import ApiRequest, researchers_read, researchers_write
from simulacra_site.api.v1.casting import CastIn, picked_one
from simulacra_site.api.v1.shapes import (
    KEY_FIELD,
    Count,
    Id,
    In,
    Interval,
    JobStatus,
    Name,
    Out,
    Page,
    Paging,
    ProgressOut,
    made_once,
    page_address,
    page_of,
    progress_of,
)
from simulacra_site.jobs import control

router = Router(tags=["Runs"])
ONE = "/runs/{uuid:run_id}"
Budget = Annotated[
    float | None,
    Field(
        ge=0,
        le=999_999,
        description="The run pauses before it would cost more. Null sets none, or all that the token's limit leaves.",
    ),
]


class RunIn(CastIn):
    instrument: Name = Field(examples=["self-report"])
    options: dict[str, str | int | bool | None] = Field({}, max_length=50, description="The instrument's own.")
    population: Id | None = None
    skip_unfit: bool = Field(False, description="Leave out people whom a method or their consent rules out.")
    repeats: int = Field(1, ge=1, le=MOST_REPEATS)
    seed: Count = 1
    name: str = Field("", max_length=200)
    concurrency: int | None = Field(
        None, ge=1, le=1024, description="Trials at once. Without it: what suits the model."
    )
    budget: Budget = None
    pilot: bool = Field(False, description="Pause after the first few trials. Resuming does the rest.")

    def plan_in(self, project: Project) -> Plan:
        return plan_run(
            project=project,
            versions=self.versions_in(project),
            participants=self.people_in(project),
            population=picked_one(self.population, project.populations, "population"),
            models=self.chat_models(),
            **self.shared_choices(project),
            **self.model_dump(include={"instrument", "methods", "options", "skip_unfit", "repeats", "seed", "name"}),
        )


class BudgetIn(In):
    budget: Budget


class EstimateOut(Out):
    subjects: int
    trials: int
    calls: int = Field(description="Repairs of unreadable answers, and embeddings, come on top.")
    cost: Interval | None = Field(description="The least and the most. Null if a model has no prices.")
    seconds: Interval
    time_is_measured: bool = Field(description="From the models' recent calls. Otherwise it is assumed.")
    notes: list[str]


class ConditionOut(Out):
    label: str
    method: str
    model: str


class RunOut(Out):
    id: UUID
    number: int
    name: str
    instrument: str
    options: dict[str, Any]
    seed: int
    repeats: int
    conditions: list[ConditionOut]
    progress: ProgressOut
    created_at: datetime
    url: str = Field(description="Its page.")


@router.get("/runs", auth=researchers_read, response=Page[RunOut])
def list_runs(
    request: ApiRequest, paging: Query[Paging], instrument: Name = "", status: JobStatus | None = None
) -> Any:
    wanted = {name: value for name, value in {"instrument": instrument, "job__status": status}.items() if value}
    return page_of(request, paging, _runs(request).filter(**wanted), lambda rows: list(map(_described, rows)))


@router.post("/runs", auth=researchers_write, response={201: RunOut})
def launch_run(
    request: ApiRequest, response: HttpResponse, body: RunIn, key: str = Header(..., **KEY_FIELD)
) -> dict[str, Any]:
    """A condition for each method under each model. It answers at once: poll the run for its progress."""

    def start() -> UUID:
        plan = body.plan_in(request.project)
        _require_prices(request, plan, body)
        run = launch(plan, started_by=request.user, concurrency=body.concurrency, pilot=body.pilot)
        allot_to_run(request.auth, run.job, _amount(body.budget))
        return run.pk

    return get_run(request, made_once(request, response, key, body, start))


@router.post("/run-estimates", auth=researchers_read, response=EstimateOut)
def estimate_run(request: ApiRequest, body: RunIn) -> dict[str, Any]:
    """Checks what a launch would be sent, and says what it would take. It stores nothing and calls no model."""
    plan = body.plan_in(request.project)
    plan.require_consent()
    if body.budget is not None:
        plan.check_budget_can_hold()
    figures = estimate(plan, concurrency=body.concurrency)
    return {**vars(figures), "subjects": len(plan.items), "notes": casting_notes(plan.run)}


@router.get(ONE, auth=researchers_read, response=RunOut)
def get_run(request: ApiRequest, run_id: UUID) -> dict[str, Any]:
    """Counts as having seen the run, as every route under it does."""
    return _described(_runs(request).get(pk=opened_run(request, run_id).pk))


@router.post(f"{ONE}/pause", auth=researchers_write, response=RunOut)
def pause_run(request: ApiRequest, run_id: UUID) -> dict[str, Any]:
    """Calls in flight are finished and kept."""
    control.pause(opened_run(request, run_id).job)
    return get_run(request, run_id)


@router.post(f"{ONE}/resume", auth=researchers_write, response=RunOut)
def resume_run(request: ApiRequest, run_id: UUID) -> dict[str, Any]:
    """Goes on from a pause, and tries failed trials again. Nothing is asked twice."""
    run = opened_run(request, run_id)
    with transaction.atomic():
        if run.job.can_resume and request.auth.limit is not None:
            _set_budget(request, run, run.job.budget)
        control.resume(run.job)
    return get_run(request, run_id)


@router.post(f"{ONE}/cancel", auth=researchers_write, response=RunOut)
def cancel_run(request: ApiRequest, run_id: UUID) -> dict[str, Any]:
    """For good. The answers so far are kept."""
    control.cancel(opened_run(request, run_id).job)
    return get_run(request, run_id)


@router.put(f"{ONE}/budget", auth=researchers_write, response=RunOut)
def set_run_budget(request: ApiRequest, run_id: UUID, body: BudgetIn) -> dict[str, Any]:
    """For the whole run, with what it has spent. A paused run stays paused until it is resumed."""
    _set_budget(request, opened_run(request, run_id), _amount(body.budget))
    return get_run(request, run_id)


def _amount(budget: float | None) -> Decimal | None:
    return None if budget is None else as_budget(budget)


def _require_prices(request: ApiRequest, plan: Plan, body: RunIn) -> None:
    if body.budget is not None or request.auth.limit is not None:
        plan.check_budget_can_hold()


def _set_budget(request: ApiRequest, run: Run, budget: Decimal | None) -> None:
    if budget is not None or request.auth.limit is not None:
        check_prices(run)
    allot_to_run(request.auth, run.job, budget)


def _runs(request: ApiRequest) -> QuerySet[Run]:
    runs = request.project.runs.select_related("job").prefetch_related("conditions__model")
    return runs.defer("materials", "prompts").order_by("number")


def _described(run: Run) -> dict[str, Any]:
    shown = ("id", "number", "name", "instrument", "options", "seed", "repeats", "created_at")
    return {
        **{name: getattr(run, name) for name in shown},
        "conditions": [{"label": c.label, "method": c.method, "model": c.model.name} for c in run.conditions.all()],
        "progress": progress_of(run.job),
        "url": page_address(run),
    }
