"""A participant's pages, which their private link opens: what there is to do, the consent form, and each question."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import escape
from django.views.decorators.cache import never_cache

from characters.interviews.access import taking_part
from characters.interviews.models import Participant
from characters.interviews.participants import Withdrawn
from experiments.waves import sheets, surveys
from experiments.waves.models import Enrolment, Part
from experiments.waves.progress import done_at, is_complete, settle, wave_now
from experiments.waves.typed import as_posted, read_answer
from simulacra_site.accounts.access import public
from simulacra_site.errors import UserError


@public
@never_cache
def home(request: HttpRequest, token: str) -> HttpResponse:
    person = taking_part(token)
    enrolments = list(person.enrolments.select_related("survey").order_by("survey__created_at"))
    for each in enrolments:
        settle(each.survey, [each])
    context = {
        "token": token,
        "has_withdrawn": person.state == Participant.State.WITHDRAWN,
        "has_consent": person.consents.exists(),
        "tasks": list(map(_task, enrolments)),
    }
    return render(request, "waves/answering/home.html", context)


def _task(enrolment: Enrolment) -> dict[str, Any]:
    survey, wave = enrolment.survey, wave_now(enrolment)
    begun = {each.part_id: each for each in enrolment.sheets.filter(wave=wave or 0).defer("answers")}
    parts = [
        {"id": part.pk, "is_done": (enrolment.participant_id, wave) in done_at(part, [enrolment])}
        for part in (survey.parts.all() if wave else ())
    ]
    following = next((each["id"] for each in parts if not each["is_done"]), None)
    return {
        "enrolment": enrolment,
        "survey": survey,
        "wave": wave,
        "is_complete": is_complete(survey, enrolment),
        "parts": parts,
        "parts_done": sum(bool(each["is_done"]) for each in parts),
        "following": following,
        "has_begun": any(each.reached for each in begun.values()),
    }


@public
@never_cache
def consent(request: HttpRequest, token: str, survey_id: UUID) -> HttpResponse:
    person = taking_part(token)
    enrolment, problem = get_object_or_404(person.enrolments, survey=survey_id), ""
    if person.consents.exists() or enrolment.survey.form is None or not enrolment.survey.is_open:
        return redirect("answering:home", token)
    try:
        if "agree" in request.POST:
            surveys.agree(enrolment, version=request.POST["agree"])
        elif "decline" in request.POST:
            surveys.decline(enrolment)
        if request.method == "POST":
            return redirect("answering:home", token)
    except UserError as error:
        problem = str(error)
    context = {"token": token, "survey": enrolment.survey, "problem": problem}
    return render(request, "waves/answering/consent.html", context)


@public
@never_cache
def question(request: HttpRequest, token: str, part_id: UUID, wave: int, number: int = 0) -> HttpResponse:
    """The wave is in the address, so that a page left open since the first cannot write to the second."""
    person = taking_part(token)
    part = get_object_or_404(Part.objects.select_related("survey"), pk=part_id, survey__project=person.project_id)
    enrolment = get_object_or_404(person.enrolments, survey=part.survey)
    try:
        return _question(request, token, enrolment, part, wave, number)
    except (sheets.NotOpen, Withdrawn) as cause:
        if request.headers.get("HX-Request"):
            return HttpResponse("Not saved: these questions are no longer open.")
        if request.method == "POST" and (typed := request.POST.get("typed")) and not part.survey.is_open:
            return render(request, "waves/answering/not_saved.html", {"token": token, "cause": cause, "typed": typed})
        return redirect("answering:home", token)


def _question(
    request: HttpRequest, token: str, enrolment: Enrolment, part: Part, wave: int, number: int
) -> HttpResponse:
    sheet = sheets.open_sheet(enrolment, part, wave=wave)
    if not 1 <= number <= sheet.reached + 1:
        return redirect("answering:question", token, part.pk, wave, sheet.reached + 1)
    step, problem = sheets.paper_of(sheet).step(number - 1), ""
    entered = as_posted(step.question, sheet.answers.get(step.key))
    if request.method == "POST":
        entered, is_draft = request.POST.getlist("chosen" if step.options else "typed"), "HX-Request" in request.headers
        try:
            value = None if "decline" in request.POST else read_answer(step.question, entered)
            if is_draft:
                is_kept = sheets.keep_draft(enrolment, part, wave=wave, index=number - 1, value=value)
                return HttpResponse("Saved" if is_kept else "Press Next to keep this change.")
            if value is None and "decline" not in request.POST:
                raise UserError("Please give an answer, or choose “Prefer not to answer”.")
            if sheets.give_answer(enrolment, part, wave=wave, index=number - 1, value=value).handed_in_at:
                return redirect("answering:home", token)
            return redirect("answering:question", token, part.pk, wave, number + 1)
        except (sheets.NotOpen, Withdrawn):
            raise
        except UserError as error:
            if is_draft:
                # Half a number is no mistake yet.
                return HttpResponse(escape(f"Not saved. {error}") if step.question.kind == "open" else "")
            problem = str(error)
    context = {
        "token": token,
        "part": part,
        "parts": part.survey.parts.count(),
        "sheet": sheet,
        "number": number,
        "step": step,
        "entered": entered,
        "options": [(str(place), option) for place, option in step.options],
        "problem": problem,
    }
    return render(request, "waves/answering/question.html", context)
