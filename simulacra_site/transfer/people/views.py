"""The page that imports people. The browser sends the files with each preview, so none waits on the server."""

import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from characters.interviews.review.sheets import digest
from experiments.validation.importing.forms import ConsentForm
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.pages.forms import submitted
from simulacra_site.text import clean_text
from simulacra_site.transfer import limits
from simulacra_site.transfer.formats import genagents, transcripts
from simulacra_site.transfer.people.arrivals import Choice, People
from simulacra_site.transfer.people.planning import IF_PRESENT, plan
from simulacra_site.transfer.people.storing import Terms, store
from simulacra_site.transfer.sources import opened_upload

MOST_SHOWN = 200
TOO_LARGE = (
    f"That is larger than {limits.megabytes(limits.MOST_FILE_BYTES)}. Import it in parts, or with `simulacra import`."
)


@allow(Role.RESEARCHER)
@csrf_exempt
def import_people(request: ProjectRequest) -> HttpResponse:
    """The CSRF check reads the whole body, so the size is checked before it."""
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > limits.MOST_FILE_BYTES + limits.MEGABYTE:
        return _page(request, {"error": TOO_LARGE, "consent": ConsentForm()})
    return _import_people(request)


@csrf_protect
def _import_people(request: ProjectRequest) -> HttpResponse:
    consent = ConsentForm(submitted(request))
    context: dict[str, Any] = {"consent": consent}
    if request.method != "POST":
        return _page(request, context)
    try:
        people = _read(request.FILES.get("file"))
    except UserError as error:
        return _page(request, context | {"error": str(error)})
    choices = _choices(people, request.POST)
    if "import" in request.POST:
        try:
            terms = _terms(request, consent)
            report = store(people, choices, terms, project=request.project, user=request.user)
            context = {"report": report, "terms": terms, "entries": report.entries[:MOST_SHOWN]}
            return render(request, "transcripts/imported.html", context)
        except UserError as error:
            context["error"] = str(error)
    return _page(request, context | _preview(request, people, choices))


def _page(request: ProjectRequest, context: dict[str, Any]) -> HttpResponse:
    bounds = {"most_bytes": limits.MOST_FILE_BYTES, "too_large": TOO_LARGE}
    return render(request, "transcripts/import.html", context | bounds)


def _read(upload: UploadedFile | None) -> People:
    if upload is None:
        raise UserError("Choose files or a folder first.")
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(upload.chunks())
        file.flush()
        with opened_upload(Path(file.name), clean_text(upload.name or "upload")) as source:
            if people := genagents.read(source) or transcripts.read(source, insisting=True):
                return people
            raise UserError(f"{source.label} should hold {transcripts.DESCRIPTION}; or {genagents.DESCRIPTION}.")


def _choices(people: People, posted: QueryDict) -> dict[str, Choice]:
    choices = people.usual_choices()
    for each in people.recordings:
        if f"code-{(key := digest(each.file))}" not in posted:
            continue
        if_present = posted.get(f"present-{key}", "")
        choices[each.file] = Choice(
            posted.getlist(f"speaker-{key}"),
            clean_text(posted.get(f"code-{key}", "")),
            if_present if if_present in IF_PRESENT else "",
            f"leave-{key}" in posted,
        )
    return choices


def _terms(request: ProjectRequest, consent: ConsentForm) -> Terms:
    if not consent.is_valid():
        field, errors = next(iter(consent.errors.items()))
        raise UserError(f"{consent[field].label}: {errors[0]}")
    approves = "approve" in request.POST and Role.REVIEWER in request.roles
    return Terms(
        consent.cleaned_data["consent"], list(consent.cleaned_data["endpoints"]), "as-is" if approves else "no"
    )


def _preview(request: ProjectRequest, people: People, choices: dict[str, Choice]) -> dict[str, Any]:
    steps = plan(request.project, people, choices)
    by_file = {step.arrival.file: step for step in steps}
    files = [
        {"key": digest(each.file), "recording": each, "choice": choices[each.file], "step": by_file.get(each.file)}
        for each in people.recordings
    ]
    agents = sorted(steps if people.agents else [], key=lambda step: step.action not in ("problem", "withdrawn"))
    return {
        "people": people,
        "files": files,
        "agents": agents[:MOST_SHOWN],
        "counts": dict(Counter(step.action for step in steps)),
        "has_streams": any(each.exchanges for each in people.agents),
    }
