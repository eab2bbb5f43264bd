"""A reply in OpenAI's form, whole or as the chunks of a stream."""

from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from simulacra_site.llm.models import LanguageModel, Outcome
from simulation.chat.exports import is_incomplete
from simulation.models import Utterance

# OpenAI ends a refusal with "stop", which a client that reads only the content would take for an answer.
FINISH_REASONS: dict[str, str] = {
    Outcome.CUT_OFF: "length",
    Outcome.REFUSED: "content_filter",
    Outcome.FILTERED: "content_filter",
}


class MessageOut(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str | None
    refusal: str | None


class ChoiceOut(BaseModel):
    index: int = 0
    message: MessageOut
    finish_reason: str = Field(description="stop; length if cut off; content_filter if refused or filtered.")


class UsageOut(BaseModel):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class SimulationOut(BaseModel):
    outcome: str = Field(description="answered, refused, filtered, cut-off or empty.")
    incomplete: bool = Field(description="An inner agent gave nothing usable, or a prompt had to be shortened.")
    language_model: str
    conversation: UUID
    turn: int
    cost: float | None = Field(description="Of this reply's calls. Null if a model has no prices.")


class CompletionOut(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[ChoiceOut]
    usage: UsageOut | None = Field(description="Over every chat call, inner agents' too. Null if it is not known.")
    simulacra: SimulationOut


def completion_of(utterance: Utterance, name: str) -> CompletionOut:
    calls = utterance.job.ledger.filter(item=utterance.item).exclude(outcome=Outcome.ERROR)
    billed = list(calls.values_list("model__kind", "input_tokens", "output_tokens", "cost"))
    chats = [each for each in billed if each[0] == LanguageModel.Kind.CHAT]
    read, written, cost = _total(chats, 1), _total(chats, 2), _total(billed, 3)
    is_refusal = utterance.outcome == Outcome.REFUSED
    message = MessageOut(content=None if is_refusal else utterance.text, refusal=utterance.text if is_refusal else None)
    return CompletionOut(
        **_heading(utterance, name),
        choices=[ChoiceOut(message=message, finish_reason=FINISH_REASONS.get(utterance.outcome, "stop"))],
        usage=None
        if None in (read, written)
        else UsageOut(prompt_tokens=read, completion_tokens=written, total_tokens=read + written),
        simulacra=SimulationOut(
            outcome=utterance.outcome,
            incomplete=is_incomplete(utterance),
            language_model=utterance.speaker.agent.model.name,
            conversation=utterance.turn.conversation_id,
            turn=utterance.turn.number,
            cost=cost,
        ),
    )


def chunk_of(utterance: Utterance, name: str, finish_reason: str | None = None, **delta: str) -> dict[str, Any]:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {**_heading(utterance, name), "object": "chat.completion.chunk", "choices": [choice]}


def _heading(utterance: Utterance, name: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{utterance.pk.hex}", "created": int(utterance.created_at.timestamp()), "model": name}


def _total(rows: list[Any], column: int) -> Any:
    values = [row[column] for row in rows]
    return None if None in values else sum(values)
