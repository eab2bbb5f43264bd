"""Where each person lands: what needs them now."""

from typing import Any

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from characters.interviews.review.inbox import transcripts_to_review
from characters.versions import current_versions
from characters.workshop.inbox import waiting_for_review
from experiments.estimates import estimate
from judging.home import judging_for, studies_needing
from judging.models import Study
from judging.sample import judge_links
from simulacra_site.accounts.access import ProjectRequest, SignedInRequest, allow, public, signed_in
from simulacra_site.accounts.models import Role
from simulacra_site.accounts.roles import projects_of
from simulacra_site.dashboard.demo import advance_sample, launch_sample_run, sample_plan
from simulacra_site.jobs.models import Job
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.privacy.home import privacy_needs

RUNS_SHOWN = 5


@public
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database does not answer.", content_type="text/plain", status=503)
    return HttpResponse("ok", content_type="text/plain")


@signed_in
def home(request: SignedInRequest) -> HttpResponse:
    own = projects_of(request.user)
    projects = list(own.filter(archived_at=None)[:2] or own[:2])
    if not projects and request.user.bank_accesses.exists():
        return redirect("bank:index")
    return redirect(projects[0] if len(projects) == 1 else "accounts:projects")


@allow(*Role)
def overview(request: ProjectRequest) -> HttpResponse:
    needs: list[tuple[str, str, str]] = judging_for(request.user, request.project)
    if Role.REVIEWER in request.roles:
        needs += waiting_for_review(request.project)
        needs += transcripts_to_review(request.project)
    context: dict[str, Any] = {}
    if Role.RESEARCHER in request.roles:
        context = _for_researcher(request)
        needs += studies_needing(request.project)
    if request.project.is_archived:
        # What a withdrawal asks of the lab is all that can still be done.
        needs = []
    if Role.RESEARCHER in request.roles:
        needs += privacy_needs(request.project, request.user)
    return render(request, "dashboard/overview.html", {**context, "needs": needs})


def _for_researcher(request: ProjectRequest) -> dict[str, Any]:
    project = request.project
    runs = project.runs.select_related("job").filter(is_sample=False)
    ended = (Job.Status.FINISHED, Job.Status.CANCELLED)
    context: dict[str, Any] = {
        "model": default_chat_model(),
        "character_count": current_versions(project).count(),
        "unfinished_runs": runs.exclude(job__status__in=ended)[:RUNS_SHOWN],
        "finished_runs": runs.filter(job__status=Job.Status.FINISHED)[:RUNS_SHOWN],
        "sample": (sample := advance_sample(project)),
    }
    if sample and sample.run is None:
        context["estimate"] = estimate(sample_plan(project))
    if sample and sample.study and sample.study.status == Study.Status.OPEN:
        context["judge_links"] = judge_links(sample.study)
    return context


@allow(Role.RESEARCHER)
@require_POST
def run_sample(request: ProjectRequest) -> HttpResponse:
    launch_sample_run(request.project, by=request.user)
    return redirect(request.project)
