"""The interview's own page. It works as a plain form; its script sends the same fields and asks for JSON."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from characters.interviews.sittings import conversation, voice
from characters.interviews.sittings.models import Sitting, Turn
from characters.interviews.sittings.views.entrance import address_of, by_link, go_to, show
from characters.interviews.sittings.views.taking_part import posted_id
from simulacra_site.errors import UserError


@by_link
def talk(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    wants_json = request.headers.get("Accept") == "application/json"
    if request.method == "POST":
        try:
            _act(request, sitting)
        except UserError as error:
            if wants_json:
                return _refusal(error)
            context = {"error": str(error), "unsent": request.POST.get("text", "")}
            return show(request, sitting, "talk", status=400, state=_state(sitting), **context)
        if not wants_json:
            return go_to(sitting, "home" if request.POST.get("do") == "pause" else "talk")
        sitting.refresh_from_db(fields=["finished_at"])
    state = _state(sitting)
    if wants_json:
        return JsonResponse(state)
    return go_to(sitting, "home") if "leave" in state else show(request, sitting, "talk", state=state)


def _act(request: HttpRequest, sitting: Sitting) -> None:
    action, text = request.POST.get("do"), request.POST.get("text")
    if action == "warm":
        voice.warm_up(sitting)
        return
    turn_id, used = posted_id(request.POST.get("turn", "")), list(map(posted_id, request.POST.getlist("used")))
    known = request.POST.getlist("known")
    if action == "answer":
        conversation.answer(sitting, turn_id, text or "", known=known, used=used)
    elif action == "skip":
        conversation.skip(sitting, turn_id, known=known)
    elif action == "hear-again":
        voice.hear_again(sitting, turn_id)
    else:
        conversation.tick(sitting, turn_id, draft=text, known=known, used=used, pause=action in ("pause", "away"))


def _state(sitting: Sitting) -> dict[str, Any]:
    turn = conversation.last_turn(sitting)
    if turn is None or not conversation.may_talk(sitting):
        return {"leave": address_of(sitting, "home")}
    place = {"block": turn.block + 1, "blocks": len(conversation.blocks_of(sitting))}
    if turn.state != Turn.State.OPEN:
        if conversation.stop_waiting(sitting, turn):
            sitting.refresh_from_db(fields=["finished_at"])
            return _state(sitting)
        return {**place, "turn": None}
    return {
        **place,
        "turn": str(turn.pk),
        "question": turn.question,
        "is_follow_up": turn.is_follow_up,
        "greeting": "" if turn.position else voice.greeting_for(sitting),
        "draft": turn.answer,
        "recordings": [
            {"id": str(each.pk), "state": each.state, "text": each.text}
            for each in voice.unused_recordings(sitting, turn)
        ],
    }


def _refusal(error: UserError) -> HttpResponse:
    return JsonResponse({"error": str(error)}, status=409 if isinstance(error, conversation.MovedOn) else 400)


@by_link
@require_POST
def recording(request: HttpRequest, sitting: Sitting, turn_id: UUID, recording_id: UUID) -> HttpResponse:
    try:
        voice.add_recording(sitting, turn_id, recording_id=recording_id, wav=request.body)
    except UserError as error:
        return _refusal(error)
    return JsonResponse(_state(sitting))


@by_link
@require_POST
def question_aloud(request: HttpRequest, sitting: Sitting, turn_id: UUID) -> HttpResponse:
    """202 while the sound is being made, and 204 if there will be none."""
    spoken = voice.spoken_greeting if "greeting" in request.GET else voice.spoken_question
    try:
        audio = spoken(sitting, conversation.open_turn(sitting, turn_id))
    except UserError as error:
        return _refusal(error)
    return HttpResponse(audio, "audio/wav") if audio else HttpResponse(status=202 if audio is None else 204)
