"""The list of transcripts, and the page on which one is reviewed."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from characters.interviews.models import Participant, Redaction, Transcript
from characters.interviews.review import decisions
from characters.interviews.review.inbox import STATES, newest_transcripts, review_url, waiting
from characters.interviews.review.sheets import Sheet
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.text import counted, whole_number

PAGE_SIZE = 50


@allow(Role.RESEARCHER, Role.REVIEWER)
def index(request: ProjectRequest) -> HttpResponse:
    transcripts = newest_transcripts(request.project)
    counts = transcripts.aggregate(**{state: Count("pk", filter=test) for state, test in STATES.items()})
    shown = request.GET.get("show", "")
    if shown not in STATES:
        shown = next((state for state in STATES if counts[state]), "waiting")
    page = Paginator(transcripts.filter(STATES[shown]), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"page": page, "counts": counts, "shown": shown, "has_any": any(counts.values())}
    return render(request, "transcripts/index.html", context)


@allow(Role.RESEARCHER, Role.REVIEWER)
def review(request: ProjectRequest, participant_id: UUID) -> HttpResponse:
    present = request.project.participants.exclude(state=Participant.State.WITHDRAWN)
    participant = get_object_or_404(present, pk=participant_id)
    context: dict[str, Any] = {"participant": participant, "kinds": Redaction.Kind.choices}
    if request.method == "POST":
        if Role.REVIEWER not in request.roles:
            raise Http404
        try:
            transcript = _seen(request, participant)
            if "verdict" in request.POST:
                return _give_verdict(request, transcript)
            context["done"] = _decide(request, transcript)
            if not request.headers.get("HX-Request"):
                return redirect(review_url(participant))
        except UserError as error:
            context |= {"error": str(error), "typed": request.POST}
    newest = participant.transcripts.select_related("approved_by", "declined_by").first()
    if newest is None:
        raise Http404
    is_waiting = newest.approved_at is None and newest.declined_by is None
    context |= {
        "transcript": newest,
        "sheet": Sheet(newest) if is_waiting else None,
        "can_decide": Role.REVIEWER in request.roles,
        "words": sum(len(each["answer"].split()) for each in newest.exchanges),
        "unfolded": request.POST.get("key") if "place" in request.POST else "",
    }
    return render(request, "transcripts/review.html", context)


def _seen(request: ProjectRequest, participant: Participant) -> Transcript:
    """The version that the page showed. One that a correction has since erased is stale like any other."""
    try:
        pk = UUID(request.POST.get("transcript", ""))
    except ValueError:
        raise Http404 from None
    return participant.transcripts.filter(pk=pk).first() or Transcript(pk=pk, participant=participant, number=0)


def _decide(request: ProjectRequest, transcript: Transcript) -> str:
    posted = request.POST
    who: dict[str, Any] = {"transcript": transcript, "reviewer": request.user}
    if "rest" in posted:
        accept = posted["rest"] == "redact"
        number = decisions.decide_the_rest(accept=accept, **who)
        return f"Saved: {counted(number, 'suggestion')} {'redacted' if accept else 'kept'}."
    if "text" in posted:
        term = decisions.add(text=posted.get("text", ""), kind=posted.get("kind", ""), **who)
        return f"Saved: redacted in {counted(len(term.places), 'place')}."
    who |= {"key": posted.get("key", ""), "seen": whole_number(posted.get("seen", "")) or 0}
    if "place" in posted:
        choice, _, place = posted.get("place", "").partition(" ")
        decisions.spare(place=place, keep=choice == "keep", **who)
    elif posted.get("choice") in ("redact", "keep"):
        decisions.decide(accept=posted["choice"] == "redact", **who)
    else:
        raise UserError("Choose Redact or Keep.")
    return "Saved."


def _give_verdict(request: ProjectRequest, transcript: Transcript) -> HttpResponse:
    participant, verdict = transcript.participant, request.POST["verdict"]
    if verdict == "reopen":
        decisions.reopen(transcript=transcript, reviewer=request.user)
        return redirect(review_url(participant))
    if verdict == "approve":
        decisions.approve(transcript=transcript, seen=request.POST.get("state", ""), reviewer=request.user)
        messages.success(request, f"The transcript of {participant} is approved. Their agent can now be built.")
    else:
        decisions.decline(transcript=transcript, note=request.POST.get("note", ""), reviewer=request.user)
        messages.success(request, f"The transcript of {participant} is declined. No agent is built from it.")
    if following := waiting(request.project).first():
        messages.info(request, f"This is the next that waits: {following.participant}.")
        return redirect(review_url(following.participant))
    return redirect(review_url(participant))
