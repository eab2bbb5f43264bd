"""The list of studies, a new one, a study's own page, and the acts that move it on."""

from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from judging import key
from judging.board import board_of
from judging.draft_summary import DraftSummary
from judging.forms import NewStudyForm
from judging.models import Flag, Study
from judging.opening import open_study
from judging.panels import active_judges, seated_conflicts
from judging.studies import close_study, create_study, discard_study, judgeable_runs, reopen_study, unblind_study
from judging.views.lookup import preparing_page, refusal_as_message, refusal_in, study_of
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.jobs.models import Job
from simulacra_site.pages.forms import submitted

_ACTS: dict[str, tuple[Callable[..., None], str, str]] = {
    "open": (open_study, "studies:judges", "The study is open. Send each judge their link."),
    "close": (close_study, "studies:detail", "The study is closed. No rating can be added or changed."),
    "reopen": (reopen_study, "studies:detail", "The study is open again."),
    "unblind": (unblind_study, "studies:report", "The study is unblinded."),
    "discard": (discard_study, "studies:index", "The draft is discarded."),
}
MOST_FLAGS = 50


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    studies = request.project.studies.exclude(status=Study.Status.DISCARDED)
    page = Paginator(studies, 50).get_page(request.GET.get("page"))
    return render(request, "judging/index.html", {"page": page, "has_runs": judgeable_runs(request.project).exists()})


@allow(Role.RESEARCHER)
def new(request: ProjectRequest) -> HttpResponse:
    form = NewStudyForm(submitted(request), request.project, initial={"run": request.GET.get("run")})
    if form.is_valid():
        with refusal_in(form):
            study = create_study(by=request.user, **form.cleaned_data)
            return redirect("studies:judges", request.project.pk, study.pk)
    return render(request, "judging/new.html", {"form": form, "has_runs": judgeable_runs(request.project).exists()})


@allow(Role.RESEARCHER)
def detail(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    return _draft(request, study) if study.status == Study.Status.DRAFT else _board(request, study)


def _draft(request: ProjectRequest, study: Study) -> HttpResponse:
    if isinstance(summary := DraftSummary.of(study).part_or_job("page", by=request.user), Job):
        return preparing_page(request, study, summary)
    loads = summary["loads"]
    context = {
        "study": study,
        "source": key.source_of(study),
        "arms": key.arms_of(study),
        "characters": study.cases.count(),
        "selection": summary,
        "obstacles": summary["obstacles"],
        "loads": [(judge, loads[str(judge.pk)]) for judge in active_judges(study) if str(judge.pk) in loads],
        "seconds": sum(load["seconds"] for load in loads.values()),
    }
    return render(request, "judging/draft.html", context)


def _board(request: ProjectRequest, study: Study) -> HttpResponse:
    conflicts = seated_conflicts(study)
    flags = Flag.objects.filter(task__judge__study=study).select_related("task__judge", "task__packet__case")
    context = {
        "study": study,
        "board": board_of(study, on_hold=frozenset(conflict.judge.pk for conflict in conflicts)),
        "conflicts": conflicts,
        "page": Paginator(flags.order_by("-created_at"), MOST_FLAGS).get_page(request.GET.get("page")),
    }
    return render(request, "judging/board.html", context)


@allow(Role.RESEARCHER)
def record(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    events = request.project.events.filter(target=study.pk).select_related("actor").order_by("-pk")
    page = Paginator(events, 100).get_page(request.GET.get("page"))
    return render(request, "judging/record.html", {"study": study, "page": page})


@allow(Role.RESEARCHER)
@require_POST
def act(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    if request.POST.get("act") not in _ACTS:
        raise Http404
    rule, route, done = _ACTS[request.POST["act"]]
    with refusal_as_message(request):
        rule(study=study, by=request.user)
        messages.success(request, done)
        return redirect(route, request.project.pk, *([] if route == "studies:index" else [study.pk]))
    return redirect(study)
