"""A study's report: agreement once it is closed, and scores by method once it is unblinded."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from experiments.reports.downloads import attachment, download
from experiments.reports.on_page import shown_sections
from experiments.reports.page_charts import chart_on_page
from experiments.reports.table_page import table_page
from judging.models import Kind, Study
from judging.report.behind import ratings_for
from judging.report.data import GUESS, TASKS, Counting, Rating, StudyData
from judging.report.loading import each_with_texts, load_study, longest_text, why_all_is_withheld, with_texts
from judging.report.stored import StudyReport, data_from
from judging.report.tidy import tidy_columns, tidy_rows, why_not_counted
from judging.views.lookup import preparing_page, study_of
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.tables import limits
from simulacra_site.tables.streams import xlsx_pieces
from simulacra_site.tables.writer import LONGEST_XLSX_CELL, csv_pieces, write_xlsx

ITEMS_A_PAGE = 40


@allow(Role.RESEARCHER)
def report(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study, counting = study_of(request, study_id), _counting(request)
    if (withheld := why_all_is_withheld(study)) or not study.closed_at:
        return render(request, "judging/report/report.html", {"study": study, "withheld": withheld})
    found = StudyReport.of(study, counting).part_or_job("whole" if "table" in request.GET else "page", by=request.user)
    if isinstance(found, Job):
        return preparing_page(request, study, found)
    ratings_page = reverse("studies:ratings", args=[request.project.pk, study.pk])

    def link(behind: Mapping[str, Any]) -> str:
        wanted = {name: value for name, value in {"counting": counting.value, **behind}.items() if value}
        return f"{ratings_page}?{urlencode(wanted, doseq=True)}"

    query = f"?counting={counting}" if counting else ""
    show = partial(
        shown_sections,
        downloads=f"{request.path}files/{query}",
        link=link,
        whole=lambda key: f"{request.path}?{urlencode({'counting': counting.value, 'table': key})}",
    )
    if "table" in request.GET:
        return table_page(request, found, show=show, report=(str(study), request.path + query))
    shown = zip(found["anchors"], show(found["sections"]), strict=True)
    context = {
        "study": study,
        "data": found["data"],
        "parts": [(anchor, [each], found["headlines"].get(anchor)) for anchor, each in shown],
        "paper": found["paper"],
        "query": query,
        "counting": counting,
        "countings": list(Counting) if "exclusions" in found["anchors"] else [],
    }
    return render(request, "judging/report/report.html", context)


@allow(Role.RESEARCHER)
def ratings(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study, counting = study_of(request, study_id), _counting(request)
    if not study.closed_at or why_all_is_withheld(study):
        return redirect("studies:report", request.project.pk, study.pk)
    query = dict(request.GET.lists())
    if not (kept := StudyReport.of(study, counting)).is_large():
        data = load_study(study, with_jung=False)
    elif isinstance(found := kept.part_or_job("ratings", by=request.user), Job):
        return preparing_page(request, study, found)
    else:
        data = data_from(found, query)
    try:
        behind = ratings_for(data, counting, query)
    except UserError as error:
        return _refused(request, study, error)
    page = Paginator(sorted({each.item for each in behind.ratings}), ITEMS_A_PAGE).get_page(request.GET.get("page"))
    items: dict[int, list[Rating]] = {item: [] for item in page}
    _note_reading(request, study, data)
    for rating in with_texts(study, data, [each for each in behind.ratings if each.item in items]):
        items[rating.item].append(rating)
    context = {
        "study": study,
        "data": data,
        "conditions": [*behind.conditions, *([counting.label] if counting else [])],
        "count": len(behind.ratings),
        "page": page,
        "items": [_item(data, own, counting) for own in items.values()],
        "query": f"?counting={counting}" if counting else "",
    }
    if request.GET.get("pair") and (task := request.GET.get("task", "")) in TASKS and behind.ratings:
        from judging.report.judge_sections import judge_against_judge

        context["chart"] = chart_on_page(judge_against_judge(data, [e for e in behind.ratings if e.task == task], task))
    return render(request, "judging/report/ratings.html", context)


@allow(Role.RESEARCHER)
def file(request: ProjectRequest, study_id: UUID, name: str) -> HttpResponseBase:
    study, counting = study_of(request, study_id), _counting(request)
    prefix = f"study-{study.number}{'-model-labelled' if study.is_rehearsal else ''}"
    if name in ("ratings.csv", "ratings.xlsx") and study.opened_at:
        try:
            return attachment(_ratings_file(request, study, counting, name), f"{prefix}-{name}")
        except UserError as error:
            return _refused(request, study, error)
    if not study.closed_at or why_all_is_withheld(study):
        raise Http404
    if name in ("paper.md", "paper.tex"):
        return attachment([StudyReport.of(study, counting).part("papers")[name].encode()], f"{prefix}-{name}")
    return download(StudyReport.of(study, counting).part("whole"), name, prefix=prefix)


def _ratings_file(request: ProjectRequest, study: Study, counting: Counting, name: str) -> Iterable[bytes]:
    """Whatever can be refused is refused before the first byte."""
    found = StudyReport.of(study, counting).stored("ratings")
    data = data_from(found) if found else load_study(study, with_jung=False)
    wanted = ratings_for(data, counting, dict(request.GET.lists())).ratings
    _note_reading(request, study, data)
    rows = tidy_rows(data, each_with_texts(study, data, wanted), counting)
    if name.endswith("csv"):
        return csv_pieces(tidy_columns(data), rows)
    if len(wanted) >= limits.MOST_ROWS or longest_text(study, data) > LONGEST_XLSX_CELL // 2:
        # It may have to be refused, which cannot be done halfway.
        return [write_xlsx(tidy_columns(data), rows)]
    return xlsx_pieces(tidy_columns(data), rows)


def _counting(request: ProjectRequest) -> Counting:
    try:
        return Counting(request.GET.get("counting", ""))
    except ValueError:
        raise Http404 from None


def _note_reading(request: ProjectRequest, study: Study, data: StudyData) -> None:
    """Readers' reactions and comments tell of the life stories, so to read them is to have seen the characters."""
    if data.is_unblinded:
        characters = study.cases.values_list("character", flat=True)
        record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=characters)


def _item(data: StudyData, own: list[Rating], counting: Counting) -> dict[str, Any]:
    def row(rating: Rating) -> dict[str, Any]:
        why_not = why_not_counted(data, rating, counting)
        return {
            "rating": rating,
            "is_model": bool(data.judge[rating.judge].model),
            "label": data.options[rating.task][rating.score - 1] if rating.score else "",
            "points": data.points(rating) if rating.score and rating.task != GUESS else None,
            "why_not": why_not if data.why_not_counted(rating, counting) not in ("", "writing") else "",
        }

    return {"about": own[0], "task": TASKS.get(own[0].task) or Kind(own[0].task).label, "rows": list(map(row, own))}


def _refused(request: ProjectRequest, study: Study, error: UserError) -> HttpResponse:
    messages.error(request, str(error))
    return redirect("studies:report", request.project.pk, study.pk)
