"""Conversations and focus groups. A worker writes each reply, and a program polls or waits for it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Header, Path, Query, Router
from pydantic import Field

from characters.interviews.models import Participant
from characters.models import CharacterVersion
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Sighting
from simulacra_site.api import waiting
from simulacra_site.api.spending import allot_to_turn
from simulacra_site.api.taking import note_taken
from simulacra_site.api.v1 import shapes
from simulacra_site.api.v1.access import ApiRequest, researchers_read, researchers_write
from simulacra_site.api.v1.casting import CastIn
from simulacra_site.api.v1.shapes import KEY_FIELD, In, Name, Out, Page, Paging, ProgressOut, made_once, page_of
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulation.agents import Setup
from simulation.chat import conversations
from simulation.chat.exports import is_incomplete, outcome_of
from simulation.chat.starting import search_conversations
from simulation.chat.transcripts import turns_of
from simulation.methods.registry import method_named
from simulation.models import Conversation, Speaker, Turn, Utterance

router = Router(tags=["Conversations"])
ONE = "/conversations/{uuid:conversation_id}"
LONGEST_WAIT = 50


class ConversationIn(CastIn):
    topic: str = Field("", max_length=2000, description="For a focus group, which several speakers make.")


class TurnIn(In):
    text: str = Field(max_length=conversations.LONGEST_MESSAGE, description="Empty lets a focus group talk on.")


class SpeakerOut(Out):
    label: str
    subject: UUID
    subject_name: str
    method: str
    model: str
    parameters: dict[str, Any]


class ConversationOut(Out):
    id: UUID
    kind: Conversation.Kind
    title: str
    topic: str
    speakers: list[SpeakerOut]
    turn_count: int
    branched_from: UUID | None
    created_at: datetime
    url: str = Field(description="Its page.")


class ReplyOut(Out):
    id: UUID
    speaker: str
    outcome: str = Field(
        description="answered, refused, filtered, cut-off or empty; unfinished while it is being written; "
        "given if a program sent it as history."
    )
    text: str
    stopped: bool
    incomplete: bool = Field(description="An inner agent gave nothing usable, or a prompt had to be shortened.")
    trace: dict[str, Any] | None = Field(description="What the method recalled, thought and felt, if asked for.")


class TurnOut(Out):
    number: int
    text: str
    replies: list[ReplyOut]
    pending: ProgressOut | None = Field(description="Null once every reply has ended. If it is paused, says why.")


@router.get("/conversations", auth=researchers_read, response=Page[ConversationOut])
def list_conversations(request: ApiRequest, paging: Query[Paging], words: Name = "") -> dict[str, Any]:
    """Given `words`, those that hold them all."""
    found = _with_speakers(search_conversations(request.project, words)).order_by("created_at", "pk")
    return page_of(request, paging, found, lambda rows: list(map(_described, rows)))


@router.post("/conversations", auth=researchers_write, response={201: ConversationOut})
def start_conversation(
    request: ApiRequest, response: HttpResponse, body: ConversationIn, key: str = Header(..., **KEY_FIELD)
) -> dict[str, Any]:
    """One subject under up to four pairs of method and model, side by side; or several as a focus group."""

    def start() -> UUID:
        project, shared = request.project, body.shared_choices(request.project)
        methods = dict.fromkeys(method_named(each).name for each in body.methods)
        setups = [Setup(method, model, **shared) for model in body.chat_models() for method in methods]
        chosen: list[CharacterVersion | Participant] = [*body.versions_in(project), *body.people_in(project)]
        return conversations.start_chosen(
            project=project, by=request.user, chosen=chosen, setups=setups, topic=body.topic
        ).pk

    return get_conversation(request, made_once(request, response, key, body, start))


@router.get(ONE, auth=researchers_read, response=ConversationOut)
def get_conversation(request: ApiRequest, conversation_id: UUID) -> dict[str, Any]:
    found = request.project.conversations.filter(pk=_opened(request, conversation_id).pk)
    return _described(_with_speakers(found.annotate(turn_count=Count("turns"))).get())


@router.get(f"{ONE}/turns", auth=researchers_read, response=Page[TurnOut])
def list_turns(request: ApiRequest, conversation_id: UUID, paging: Query[Paging], traces: bool = False) -> Any:
    """Traces quote a character's memories, so reading them counts as having seen its story."""
    conversation = _opened(request, conversation_id)
    return page_of(request, paging, turns_of(conversation), lambda rows: _turns(request, conversation, rows, traces))


@router.post(f"{ONE}/turns", auth=researchers_write, response={202: TurnOut})
def say(
    request: ApiRequest,
    response: HttpResponse,
    conversation_id: UUID,
    body: TurnIn,
    wait: float = Query(0, ge=0, le=LONGEST_WAIT),
    key: str = Header(..., **KEY_FIELD),
) -> dict[str, Any]:
    """Adds a turn, and waits up to `wait` seconds for its replies."""
    conversation = _opened(request, conversation_id)

    def speak() -> UUID:
        job = conversations.say(conversation=conversation, text=body.text, by=request.user)
        allot_to_turn(request.auth, job, conversation)
        return conversation.turns.latest("number").pk

    turn = get_object_or_404(conversation.turns, pk=made_once(request, response, key, body, speak))
    return _waited_for(request, turn, wait)


@router.get(f"{ONE}/turns/{{number}}", auth=researchers_read, response=TurnOut)
def get_turn(
    request: ApiRequest,
    conversation_id: UUID,
    number: Path[shapes.Count],
    wait: float = Query(0, ge=0, le=LONGEST_WAIT),
    traces: bool = False,
) -> dict[str, Any]:
    """Waits up to `wait` seconds for its replies. A busy server answers at once, so look at `pending`."""
    return _waited_for(request, get_object_or_404(_opened(request, conversation_id).turns, number=number), wait, traces)


@router.post(f"{ONE}/turns/{{number}}/branch", auth=researchers_write, response={201: ConversationOut})
def branch_conversation(
    request: ApiRequest,
    response: HttpResponse,
    conversation_id: UUID,
    number: Path[shapes.Count],
    key: str = Header(..., **KEY_FIELD),
) -> dict[str, Any]:
    """A new conversation that shares everything up to this turn. It calls no model."""
    turn = get_object_or_404(_opened(request, conversation_id).turns, number=number)
    made = made_once(request, response, key, None, lambda: conversations.branch(turn=turn, by=request.user).pk)
    return get_conversation(request, made)


@router.post(f"{ONE}/replies/{{uuid:reply_id}}/retry", auth=researchers_write, response={202: TurnOut})
def retry_reply(
    request: ApiRequest,
    response: HttpResponse,
    conversation_id: UUID,
    reply_id: UUID,
    wait: float = Query(0, ge=0, le=LONGEST_WAIT),
    key: str = Header(..., **KEY_FIELD),
) -> dict[str, Any]:
    """Asks anew for a reply of the last turn, which is paid for again."""
    conversation = _opened(request, conversation_id)
    utterance = get_object_or_404(Utterance, pk=reply_id, turn__conversation=conversation)

    def ask_again() -> UUID:
        allot_to_turn(request.auth, conversations.retry(utterance=utterance, by=request.user), conversation)
        return utterance.turn_id

    made_once(request, response, key, None, ask_again)
    return _waited_for(request, utterance.turn, wait)


@router.post(f"{ONE}/stop", auth=researchers_write, response=ConversationOut)
def stop_reply(request: ApiRequest, conversation_id: UUID) -> dict[str, Any]:
    """What has been written so far is kept, as cut off."""
    conversations.stop(_opened(request, conversation_id))
    return get_conversation(request, conversation_id)


@router.post(f"{ONE}/resume", auth=researchers_write, response=ConversationOut)
def resume_reply(request: ApiRequest, conversation_id: UUID) -> dict[str, Any]:
    """Goes on with a turn that paused or failed. Its finished calls are not made again."""
    conversation = _opened(request, conversation_id)
    if (pending := conversations.awaited(conversation).select_related("job").first()) and pending.job.can_resume:
        with transaction.atomic():
            allot_to_turn(request.auth, pending.job, conversation, share=Decimal(1))
            control.resume(pending.job)
    return get_conversation(request, conversation_id)


def _opened(request: ApiRequest, conversation_id: UUID) -> Conversation:
    conversation = get_object_or_404(request.project.conversations, pk=conversation_id)
    conversations.note_chat(conversation, request.user)
    return conversation


def _with_speakers(found: QuerySet[Conversation]) -> QuerySet[Conversation]:
    speakers = Speaker.objects.select_related("agent__model").defer("agent__prompts", "agent__material")
    return found.prefetch_related(Prefetch("speakers", speakers))


def _described(conversation: Conversation) -> dict[str, Any]:
    speakers = [
        {"label": each.label, "model": each.agent.model.name}
        | {name: getattr(each.agent, name) for name in ("subject", "subject_name", "method", "parameters")}
        for each in conversation.speakers.all()
    ]
    return {
        **{name: getattr(conversation, name) for name in ("id", "kind", "title", "topic", "turn_count", "created_at")},
        "speakers": speakers,
        "branched_from": conversation.branched_from_id,
        "url": shapes.page_address(conversation),
    }


def _waited_for(request: ApiRequest, turn: Turn, seconds: float, traces: bool = False) -> dict[str, Any]:
    being_written = turn.utterances.filter(outcome="", job__status__in=Job.ACTIVE)
    with suppress(waiting.Busy), waiting.place():
        for _ in waiting.looks(request, seconds):
            if not being_written.exists():
                break
    return _turns(request, turn.conversation, [get_object_or_404(turns_of(turn.conversation), pk=turn.pk)], traces)[0]


def _turns(request: ApiRequest, conversation: Conversation, turns: Sequence[Any], traces: bool) -> list[dict[str, Any]]:
    note_taken(request.auth, "replies in conversations", conversation.subjects)
    if traces:
        kind = Sighting.Kind.CHARACTER
        record_sightings(user=request.user, project=request.project, kind=kind, targets=conversation.subjects)
    return [
        {
            "number": turn.number,
            "text": turn.stimulus,
            "replies": [_reply(each, traces) for each in turn.spoken],
            "pending": next((shapes.progress_of(each.job) for each in turn.spoken if not each.outcome), None),
        }
        for turn in turns
    ]


def _reply(utterance: Utterance, with_trace: bool) -> dict[str, Any]:
    return {
        "id": utterance.pk,
        "speaker": utterance.speaker.label,
        "outcome": outcome_of(utterance),
        "text": utterance.text,
        "stopped": utterance.stopped,
        "incomplete": is_incomplete(utterance),
        "trace": utterance.trace if with_trace else None,
    }
