"""The OpenAI-compatible routes."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import Any, Literal

import pydantic_core
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Header, Router

from simulacra_site.api import waiting
from simulacra_site.api.completions import threads
from simulacra_site.api.completions.answers import CompletionOut, chunk_of, completion_of
from simulacra_site.api.completions.following import SEND_AGAIN, NoReply, follow
from simulacra_site.api.completions.names import agent_named, agent_names
from simulacra_site.api.completions.requests import CompletionIn
from simulacra_site.api.taking import note_taken
from simulacra_site.api.v1.access import ApiRequest, researchers_chat, researchers_list_agents
from simulacra_site.api.v1.errors import failure_of
from simulacra_site.api.v1.shapes import KEY_FIELD, Name, Out, made_once
from simulacra_site.llm.models import Outcome
from simulation.chat.conversations import stop
from simulation.models import Utterance

router = Router(tags=["OpenAI-compatible"])
ALSO_A_STREAM = {"responses": {200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}}}
# A model's reasoning or a code fence may start so, and is taken away once it is recognised.
UNSETTLED_STARTS = ("<", "`")


class ModelOut(Out):
    id: str
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "simulacra"


class ModelListOut(Out):
    object: Literal["list"] = "list"
    data: list[ModelOut]


@router.get("/openai/models", auth=researchers_list_agents, response=ModelListOut)
def list_models(request: ApiRequest) -> dict[str, Any]:
    """Each character and participant under each method that fits. As at OpenAI, the list comes whole."""
    return {"data": [{"id": name, "created": int(at.timestamp())} for name, at in agent_names(request.project)]}


@router.get("/openai/models/{path:name}", auth=researchers_list_agents, response=ModelOut)
def get_model(request: ApiRequest, name: Name) -> dict[str, Any]:
    version = agent_named(request.project, name).subject.version
    return {"id": name, "created": int(version.created_at.timestamp()) if version else 0}


@router.post("/openai/chat/completions", auth=researchers_chat, response=CompletionOut, openapi_extra=ALSO_A_STREAM)
def create_chat_completion(
    request: ApiRequest, response: HttpResponse, body: CompletionIn, key: str = Header(None, **KEY_FIELD)
) -> CompletionOut | StreamingHttpResponse:
    """A turn of a conversation, which is found by its history. System messages follow the agent's own prompt."""
    replies = _replies(request, response, body, key)
    if not body.stream:
        return completion_of(deque(replies, maxlen=1).pop(), body.model)
    events = _events(replies, body)
    # Whatever goes wrong before the first word is raised here, and so gets its own status.
    next(events)
    return StreamingHttpResponse(events, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


def _replies(
    request: ApiRequest, response: HttpResponse, body: CompletionIn, key: str | None
) -> Generator[Utterance, None, None]:
    """The reply as it grows. Unless this is read to its end, the reply is kept for a retry."""
    token = request.auth

    def ask() -> Any:
        return threads.ask(token, body.asked_in(request.project)).pk

    with waiting.place():
        utterance = get_object_or_404(Utterance, pk=made_once(request, response, key, body, ask) if key else ask())
        is_delivered = False
        try:
            note_taken(token, "replies in conversations", utterance.subjects)
            yield from follow(request, token, utterance)
            is_delivered = True
        finally:
            threads.set_abandoned(utterance, not is_delivered)


def _events(replies: Generator[Utterance, None, None], body: CompletionIn) -> Iterator[bytes]:
    """Its first piece is empty, and comes when there is something to send."""
    with closing(replies):
        first = next(each for each in replies if each.outcome or _settled(each))
        yield b""
        try:
            yield from map(_event, _chunks(chain([first], replies), body))
            yield b"data: [DONE]\n\n"
        except (GeneratorExit, waiting.HungUp):
            _stop_writing(first)
        except Exception as error:
            yield _event(failure_of(error)[1])


def _chunks(replies: Iterator[Utterance], body: CompletionIn) -> Iterator[dict[str, Any]]:
    sent, role = "", {"role": "assistant"}
    for reply in replies:
        if (text := _settled(reply)) != sent and text.startswith(sent):
            yield chunk_of(reply, body.model, content=text.removeprefix(sent), **role)
            sent, role = text, {}
        if reply.outcome not in ("", Outcome.REFUSED) and text != sent:
            raise NoReply(f"The model took back words that were already streamed. {SEND_AGAIN}")
    whole = completion_of(reply, body.model)
    [choice] = whole.choices
    refusal = {} if choice.message.refusal is None else {"refusal": choice.message.refusal}
    yield chunk_of(reply, body.model, choice.finish_reason, **role, **refusal) | {"simulacra": whole.simulacra}
    if body.stream_options and body.stream_options.include_usage:
        yield chunk_of(reply, body.model) | {"choices": [], "usage": whole.usage}


def _settled(reply: Utterance) -> str:
    """As much of its content as can be sent."""
    is_held_back = reply.outcome == Outcome.REFUSED if reply.outcome else reply.text.startswith(UNSETTLED_STARTS)
    return "" if is_held_back else reply.text


def _stop_writing(reply: Utterance) -> None:
    """Hanging up on a stream is how a client says stop."""
    if Utterance.objects.filter(pk=reply.pk, outcome="").exists():
        stop(reply.turn.conversation)


def _event(data: Any) -> bytes:
    return b"data: " + pydantic_core.to_json(data) + b"\n\n"
