"""The page that sets runs side by side, and its downloads."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render

from experiments.models import Run
from experiments.reports.downloads import download
from experiments.reports.on_page import shown_sections, trials_address
from experiments.reports.stored_comparison import ComparedRuns
from experiments.reports.table_page import table_page
from experiments.validation.preparing import FEWEST_TRIALS_AWAITED
from experiments.validation.stored import has_trials
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.text import clean_text, whole_number

MOST_COMPARED = 8


@allow(Role.RESEARCHER)
def compare(request: ProjectRequest) -> HttpResponse:
    runs, sections, preparing, problem = [], [], None, ""
    try:
        runs = _chosen_runs(request)
        # A run's page leads here with that run alone, to choose the others.
        if len(runs) > 1 or "compare" in request.GET:
            query = urlencode({"run": [run.number for run in runs]}, doseq=True)
            show = partial(
                shown_sections,
                downloads=f"{request.path}files/?{query}",
                link=lambda trials: trials_address(request.project.pk, trials),
                whole=lambda key: f"{request.path}?{query}&{urlencode({'table': key})}",
            )
            found = _sections_or_job(request, runs, "whole" if "table" in request.GET else "page")
            if isinstance(found, Job):
                preparing = found
            elif "table" in request.GET:
                return table_page(request, found, show=show, report=("Compare runs", f"{request.path}?{query}"))
            else:
                sections = show(found)
    except UserError as error:
        problem = str(error)
    offered = request.project.runs.defer("materials", "prompts").prefetch_related("conditions")
    if len({run.instrument for run in runs}) == 1:
        offered = offered.filter(instrument=runs[0].instrument)
    context = {
        "runs": runs,
        "sections": sections,
        "preparing": preparing,
        "problem": problem,
        "offered": offered.order_by("instrument", "-number"),
    }
    return render(request, "runs/compare.html", context, status=400 if problem else 200)


@allow(Role.RESEARCHER)
def compared_file(request: ProjectRequest, name: str) -> HttpResponse:
    runs = _chosen_runs(request)
    return download(
        _comparison(request, runs).part("whole"), name, prefix="-".join(["runs", *(str(run.number) for run in runs)])
    )


def _chosen_runs(request: ProjectRequest) -> list[Run]:
    wanted = request.GET.getlist("run")
    numbers = filter(None, map(whole_number, wanted))
    runs = list(request.project.runs.filter(number__in=numbers).select_related("job").order_by("number"))
    if unknown := set(wanted) - {str(run.number) for run in runs}:
        raise UserError(f"There is no run “{clean_text(min(unknown))[:20]}”. Choose from those below.")
    return runs


def _sections_or_job(request: ProjectRequest, runs: Sequence[Run], part: str) -> Any:
    comparison = _comparison(request, runs)
    if not (going := [run.number for run in runs if run.job.is_active]):
        return comparison.part_or_job(part, by=request.user)
    if has_trials(comparison.arguments, FEWEST_TRIALS_AWAITED):
        raise UserError(f"Run {going[0]} is still going. Runs of this size are compared once they end or are paused.")
    return comparison.work_out()[part]


def _comparison(request: ProjectRequest, runs: Sequence[Run]) -> ComparedRuns:
    if not 2 <= len(runs) <= MOST_COMPARED:
        raise UserError(f"Choose from 2 to {MOST_COMPARED} runs to compare.")
    if len(instruments := sorted({run.instrument for run in runs})) > 1:
        raise UserError(f"{' and '.join(instruments)} measure different things. Choose runs of one instrument.")
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.RUN, targets=[r.pk for r in runs])
    return ComparedRuns(request.project.pk, *(str(run.pk) for run in runs))
