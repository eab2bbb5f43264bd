"""What is done with a run's results: downloading, comparing and rescoring them."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import connection
from django.db.models import Max, OuterRef, QuerySet, Subquery
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from experiments import rescoring
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Condition, Item, Run, Score, Trial
from experiments.paging import BySubject, in_order_of, shares_of
from experiments.reports.downloads import download
from experiments.reports.on_page import shown_sections, trials_address
from experiments.reports.stored_comparison import ComparedRuns
from experiments.reports.table_page import table_page
from experiments.validation.preparing import FEWEST_TRIALS_AWAITED
from experiments.validation.stored import has_trials, report_for
from experiments.views import opened_run
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.text import clean_text

MOST_COMPARED = 8


class PairForm(forms.Form):
    condition = forms.CharField(strip=False)
    against = forms.CharField(strip=False)
    against_run = forms.UUIDField(required=False)
    tag = forms.CharField(required=False, strip=False)


@allow(Role.RESEARCHER)
def file(request: ProjectRequest, run_id: UUID, name: str) -> HttpResponse:
    run = opened_run(request, run_id)
    return download(report_for(run, whole=True).sections, name, prefix=f"run-{run.number}")


@allow(Role.RESEARCHER)
@require_POST
def rescore(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    run = opened_run(request, run_id)
    if not isinstance(done := rescoring.rescore_or_job(run=run, by=request.user), Job):
        messages.success(request, str(done))
    return redirect(run)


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
    numbers = [int(each) for each in wanted if each.isdecimal() and len(each) < 10]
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


@allow(Role.RESEARCHER)
def pair(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    """The trials behind a paired difference: two conditions' answers to each item, for the subjects in both."""
    run, form = opened_run(request, run_id), PairForm(request.GET)
    if not form.is_valid():
        raise Http404
    other = opened_run(request, form.cleaned_data["against_run"] or run_id)
    sides = [
        get_object_or_404(Condition.objects.select_related("run"), run=own, label=form.cleaned_data[name])
        for own, name in ((run, "condition"), (other, "against"))
    ]
    items = Item.objects.filter(run__in=[run, other])
    if tag := form.cleaned_data["tag"]:
        items = items.filter(tags__contains=[tag])
    page = Paginator(_paired_rows(sides, items), 50).get_page(request.GET.get("page"))
    subjects, positions = {key[0] for key in page}, {key[1] for key in page}
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=subjects)
    score = Score.objects.filter(response=OuterRef("pk"), scorer=INSTRUMENTS[run.instrument].scorer).values("value")
    shown = Trial.objects.filter(
        condition__in=sides, item__in=items.filter(subject__in=subjects, position__in=positions)
    ).annotate(score=Subquery(score))
    found: dict[tuple[object, ...], Trial] = {
        (each.condition_id, each.item.subject, each.item.position, each.item.text, each.repetition): each
        for each in shown.select_related("item", "response")
    }
    names = {each.item.subject: each.item.subject_name for each in found.values()}
    rows = [(names[key[0]], *key[2:], [(side, found.get((side.pk, *key))) for side in sides]) for key in page]
    context = {"run": run, "sides": sides, "page": page, "rows": rows, "repeats": max(run.repeats, other.repeats)}
    return render(request, "reports/pair.html", context)


def _paired_rows(sides: Sequence[Condition], items: QuerySet[Item]) -> BySubject:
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
