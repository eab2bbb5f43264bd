"""Records each download that holds people, and words the barrier's refusal for a page."""

from collections.abc import Callable, Iterable
from typing import Any
from uuid import UUID

from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from characters.interviews.models import Participant, Population
from characters.interviews.sittings.models import Round
from experiments.matches.models import RepeatedGame
from experiments.models import Run
from experiments.waves.models import Survey
from simulacra_site.privacy.barrier import REFUSAL
from simulacra_site.privacy.exports import record_export, subjects_of
from simulation.models import Conversation

# Downloads that hold no participant, or that record themselves. Any other is recorded.
NOT_RECORDED = (
    "agreement",
    "api:",
    "workshop:",
    "studies:",
    "interviews:script",
    "runs:library",
    "transfer:export",
    "transfer:folder",
)


def _of_run(run: Run) -> tuple[str, Iterable[UUID]]:
    return f"run {run.number}", subjects_of(run)


# What an id in an address can stand for. A name that someone typed may be personal, so none is used.
_HOLDERS: dict[Any, Callable[[Any], tuple[str, Iterable[UUID]]]] = {
    Run: _of_run,
    RepeatedGame: lambda each: (f"game {each.number}", each.matches.values_list("seats__agent__subject", flat=True)),
    Conversation: lambda each: ("a conversation", each.subjects),
    Participant: lambda each: (str(each), [each.pk]),
    Population: lambda each: ("a population", each.members.values_list("pk", flat=True)),
    Round: lambda each: ("a round of interviews", each.sittings.values_list("participant", flat=True)),
    Survey: lambda each: ("a survey", each.enrolments.values_list("participant", flat=True)),
}


def _held_in(request: Any) -> tuple[str, Iterable[UUID]] | None:
    match, project = request.resolver_match, request.project
    if match.view_name == "runs:compared-file":
        runs = list(project.runs.filter(number__in=request.GET.getlist("run")).order_by("number"))
        return f"runs {', '.join(str(run.number) for run in runs)}", subjects_of(*runs)
    for pk in (value for value in match.kwargs.values() if isinstance(value, UUID)):
        for table, describe in _HOLDERS.items():
            if found := table.objects.filter(pk=pk, project=project).first():
                return describe(found)
    return None


class PrivacyMiddleware(MiddlewareMixin):
    """A download from a project's page is recorded unless it is known to hold nobody."""

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        disposition = response.get("Content-Disposition", "")
        if not (disposition.startswith("attachment") and hasattr(request, "project")):
            return response
        if not request.resolver_match.view_name.startswith(NOT_RECORDED):
            held = _held_in(request)
            source, subjects = held or (f"the page {request.path}", request.project.participants.values("pk"))
            ending = disposition.rstrip('"').rpartition(".")[2].upper()[:8]
            last = request.path.rpartition("/")[2]
            part = last if "." in last else f"{ending} file"
            what = f"{part} from {source}"
            record_export(project=request.project, by=request.user, what=what, subjects=subjects, is_exact=bool(held))
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, IntegrityError) and REFUSAL in str(exception):
            message = "A participant in this has just withdrawn, so nothing was saved."
            return render(request, "refused.html", {"message": message}, status=400)
        return None
