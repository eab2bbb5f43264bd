"""The list of runs, and a run's page with its buttons."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from experiments.instruments.registry import INSTRUMENTS
from experiments.large_launches import cancel_launch, is_pausing, launch_of, launches_under_way
from experiments.launch_views import BudgetForm
from experiments.models import Run, Trial
from experiments.reports.downloads import download
from experiments.reports.on_page import sections_on_page
from experiments.reports.settings import options_in_words
from experiments.rescoring import rescore_or_job, rescoring_of
from experiments.runs import check_prices
from experiments.validation.preparing import report_or_job
from experiments.validation.stored import report_for
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulation.methods.registry import METHODS
from simulation.models import Agent
from simulation.subjects import PERSON

SECTIONS_A_PAGE = 40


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
    launching = launch_of(request.project, run_id)
    is_pausing_now = launching and is_pausing(launching)
    if launching and (launching.is_active or not request.project.runs.filter(pk=run_id).exists()):
        return render(request, "runs/launching.html", {"job": launching, "is_pausing": is_pausing_now})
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
        "options": options_in_words(run),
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
def file(request: ProjectRequest, run_id: UUID, name: str) -> HttpResponse:
    run = opened_run(request, run_id)
    return download(report_for(run, whole=True).sections, name, prefix=f"run-{run.number}")


@allow(Role.RESEARCHER)
@require_POST
def cancel(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    if (launching := launch_of(request.project, run_id)) and launching.status != Job.Status.FINISHED:
        cancel_launch(launching)
        if not request.project.runs.filter(pk=run_id).exists():
            messages.success(request, "The launch is cancelled. No model was called.")
            return redirect("runs:index", request.project.pk)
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


@allow(Role.RESEARCHER)
@require_POST
def rescore(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    run = opened_run(request, run_id)
    if not isinstance(done := rescore_or_job(run=run, by=request.user), Job):
        messages.success(request, str(done))
    return redirect(run)
