"""A conversation's page, and what can be done on it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.tables.writer import write_csv
from simulacra_site.text import whole_number
from simulation.chat import conversations
from simulation.chat.exports import COLUMNS, conversation_records, conversation_text
from simulation.chat.transcripts import turns_of
from simulation.inspection import inspection
from simulation.models import Conversation, Utterance

TURNS_A_PAGE = 100


def _opened(request: ProjectRequest, conversation_id: UUID) -> Conversation:
    conversation = get_object_or_404(Conversation, pk=conversation_id, project=request.project)
    conversations.note_chat(conversation, request.user)
    return conversation


def _context(conversation: Conversation) -> dict[str, Any]:
    pending = conversations.awaited(conversation).select_related("job").first()
    return {"conversation": conversation, "job": pending and pending.job, "last_turn": conversation.turns.count()}


@allow(Role.RESEARCHER)
def page(request: ProjectRequest, conversation_id: UUID) -> HttpResponse:
    conversation = _opened(request, conversation_id)
    typed, problem = request.POST.get("text", ""), ""
    if request.method == "POST":
        after_turn = whole_number(request.POST.get("after_turn", ""))
        try:
            conversations.say(conversation=conversation, text=typed, by=request.user, after_turn=after_turn)
            return _to_the_end(conversation)
        except UserError as error:
            problem = str(error)
    turns = Paginator(turns_of(conversation), TURNS_A_PAGE)
    speakers = list(
        conversation.speakers.select_related("agent__model__endpoint").annotate(
            version_number=F("agent__version__number")
        )
    )
    context = {
        **_context(conversation),
        "page": turns.get_page(request.GET.get("page") or turns.num_pages),
        "speakers": speakers,
        "small_model": next((each.agent.model for each in speakers if each.agent.model.is_for_trying_only), None),
        "side_by_side": conversation.kind == Conversation.Kind.SEPARATE and len(speakers) > 1,
        "typed": typed,
        "problem": problem,
    }
    return render(request, "chat/conversation.html", context, status=400 if problem else 200)


@allow(Role.RESEARCHER)
def turn(request: ProjectRequest, conversation_id: UUID, number: int) -> HttpResponse:
    """Polled while replies stream in."""
    conversation = _opened(request, conversation_id)
    side_by_side = conversation.kind == Conversation.Kind.SEPARATE and conversation.speakers.count() > 1
    # Read first: if the reply lands in between, the page polls once more, and does not stop at half a reply.
    context = {**_context(conversation), "side_by_side": side_by_side}
    return render(
        request, "chat/turn.html", {**context, "turn": get_object_or_404(turns_of(conversation), number=number)}
    )


@allow(Role.RESEARCHER)
def mind(request: ProjectRequest, conversation_id: UUID, utterance_id: UUID) -> HttpResponse:
    conversation = _opened(request, conversation_id)
    utterance = get_object_or_404(Utterance, pk=utterance_id, turn__conversation=conversation)
    earlier = utterance.turn.utterances.filter(speaker=utterance.speaker, is_current=False).order_by("created_at")
    context = inspection(
        utterance.speaker.agent, utterance.trace, job=utterance.job, item=utterance.item, by=request.user
    )
    return render(request, "chat/mind.html", {**context, "earlier": earlier})


@allow(Role.RESEARCHER)
@require_POST
def stop(request: ProjectRequest, conversation_id: UUID) -> HttpResponse:
    conversation = _opened(request, conversation_id)
    conversations.stop(conversation)
    return _to_the_end(conversation)


@allow(Role.RESEARCHER)
@require_POST
def retry(request: ProjectRequest, conversation_id: UUID, utterance_id: UUID) -> HttpResponse:
    conversation = _opened(request, conversation_id)
    utterance = get_object_or_404(Utterance, pk=utterance_id, turn__conversation=conversation)
    try:
        conversations.retry(utterance=utterance, by=request.user)
    except UserError as error:
        messages.error(request, str(error))
        return redirect(conversation)
    return _to_the_end(conversation)


@allow(Role.RESEARCHER)
@require_POST
def branch(request: ProjectRequest, conversation_id: UUID, number: int) -> HttpResponse:
    source = get_object_or_404(_opened(request, conversation_id).turns, number=number)
    return _to_the_end(conversations.branch(turn=source, by=request.user))


@allow(Role.RESEARCHER)
def export(request: ProjectRequest, conversation_id: UUID, kind: str) -> HttpResponse:
    conversation = _opened(request, conversation_id)
    response: HttpResponse
    if kind == "txt":
        response = HttpResponse(conversation_text(conversation), content_type="text/plain; charset=utf-8")
    elif kind == "json":
        replies = conversation_records(conversation)
        about = {name: getattr(conversation, name) for name in ("title", "topic", "instructions")}
        response = JsonResponse({**about, "replies": replies})
    elif kind == "csv":
        rows = [[record[column] for column in COLUMNS] for record in conversation_records(conversation)]
        response = HttpResponse(write_csv(COLUMNS, rows), content_type="text/csv; charset=utf-8")
    else:
        raise Http404
    response["Content-Disposition"] = f'attachment; filename="conversation-{conversation.pk.hex[:8]}.{kind}"'
    return response


def _to_the_end(conversation: Conversation) -> HttpResponse:
    return redirect(f"{conversation.get_absolute_url()}#say")
