"""The list of runs, a run's report, and the trials behind its figures."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from experiments.instruments.registry import INSTRUMENTS
from experiments.large_launches import launch_of, launches_under_way
from experiments.launch_views import BudgetForm
from experiments.models import Run, Score, Trial
from experiments.paging import BySubject, in_order_of, shares_of
from experiments.reports.on_page import sections_on_page
from experiments.rescoring import rescoring_of
from experiments.runs import check_prices
from experiments.validation.preparing import report_or_job
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.jobs import control
from simulation.inspection import inspection
from simulation.methods.registry import METHODS
from simulation.models import Agent
from simulation.subjects import PERSON

SECTIONS_A_PAGE = 40


class TrialFilter(forms.Form):
    condition = forms.CharField(required=False)
    subject = forms.UUIDField(required=False)
    outcome = forms.CharField(required=False)
    tag = forms.CharField(required=False)


def opened_run(request: ProjectRequest, run_id: UUID) -> Run:
    run = get_object_or_404(request.project.runs.select_related("job", "started_by"), pk=run_id)
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.RUN, targets=[run.pk])
    return run


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    runs = request.project.runs.select_related("job", "started_by").prefetch_related("conditions")
    page = Paginator(runs, 30).get_page(request.GET.get("page"))
    return render(request, "runs/index.html", {"page": page, "launches": launches_under_way(request.project)})


@allow(Role.RESEARCHER)
def detail(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    # The job first. One that ends between the two queries has stored its run by then.
    if (launching := launch_of(request.project, run_id)) and not request.project.runs.filter(pk=run_id).exists():
        return render(request, "runs/launching.html", {"job": launching})
    run = opened_run(request, run_id)
    report, preparing = report_or_job(run, by=request.user)
    conditions = run.conditions.select_related("model__endpoint")
    models = [each.model for each in conditions]
    first_trial = Trial.objects.filter(condition__run=run).values("agent")[:1]
    page = Paginator(report.sections, SECTIONS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "run": run,
        "job": run.job,
        "report": report,
        "preparing": preparing,
        "rescoring": report.needs_rescoring and rescoring_of(run),
        "conditions": conditions,
        "asks_people": any(METHODS[each.method].subject_kind == PERSON for each in conditions),
        "instrument": INSTRUMENTS[run.instrument],
        "page": page,
        "contents": [(n, 1 + (n - 1) // SECTIONS_A_PAGE, each.title) for n, each in enumerate(report.sections, 1)],
        "sections": sections_on_page(run, list(page)),
        "small_model": next((each for each in models if each.is_for_trying_only), None),
        "agent": Agent.objects.select_related("prompt_set").filter(pk=first_trial).first(),
        "budget_form": BudgetForm(initial={"budget": run.job.budget}),
    }
    return render(request, "runs/detail.html", context)


@allow(Role.RESEARCHER)
def trials(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    run = opened_run(request, run_id)
    instrument, form = INSTRUMENTS[run.instrument], TrialFilter(request.GET)
    form.is_valid()
    page = Paginator(filtered_trials(run, form.cleaned_data), 50).get_page(request.GET.get("page"))
    if instrument.scorer:
        # Questions and their answers tell of the character's life.
        shown = [trial.item.subject for trial in page]
        record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=shown)
    rows = [(trial, instrument.expected(trial.item)) for trial in page]
    return render(
        request,
        "runs/trials.html",
        {
            "run": run,
            "page": page,
            "rows": rows,
            "has_right_answers": any(expected for _, expected in rows),
            "instrument": instrument,
            "is_filtered": any(form.cleaned_data.values()),
        },
    )


def _scored_trials(run: Run) -> QuerySet[Trial]:
    score = Score.objects.filter(response=OuterRef("pk"), scorer=INSTRUMENTS[run.instrument].scorer).values("value")
    return (
        Trial.objects.filter(condition__run=run)
        .select_related("condition", "response", "item")
        .annotate(score=Subquery(score))
    )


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
        own = _scored_trials(run).filter(matching, item__run=run, item__subject__in=subjects).defer("response__trace")
        return own.order_by(
            in_order_of("item__subject", subjects), "item__position", "condition__position", "repetition"
        )

    return BySubject(shares_of(Trial.objects.filter(matching)), rows_of)


@allow(Role.RESEARCHER)
def trial(request: ProjectRequest, run_id: UUID, trial_id: UUID) -> HttpResponse:
    run = opened_run(request, run_id)
    found = get_object_or_404(_scored_trials(run), pk=trial_id)
    response = getattr(found, "response", None)
    context = inspection(
        found.agent,
        response.trace if response else {},
        job=run.job,
        item=str(found.job_item),
        step=f"{found.item.key}: " if found.item.series else "",
        by=request.user,
    )
    context |= {
        "run": run,
        "trial": found,
        "response": response,
        "expected": INSTRUMENTS[run.instrument].expected(found.item),
        "error": run.job.items.get(key=str(found.job_item)).error,
    }
    return render(request, "runs/trial.html", context)


@allow(Role.RESEARCHER)
@require_POST
def cancel(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    run = opened_run(request, run_id)
    control.cancel(run.job)
    return redirect(run)


@allow(Role.RESEARCHER)
@require_POST
def budget(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    run, form = opened_run(request, run_id), BudgetForm(request.POST)
    if form.is_valid():
        if form.cleaned_data["budget"] is not None:
            check_prices(run)
        control.set_budget(run.job, form.cleaned_data["budget"])
        messages.success(request, "The budget is saved.")
    else:
        messages.error(request, f"The budget was not changed. {form.errors['budget'][0]}")
    return redirect(run)
