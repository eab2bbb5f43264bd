"""A conversation as a document, a table or JSON."""

from typing import Any

from simulation.chat.transcripts import turns_of
from simulation.models import Conversation, Utterance

COLUMNS = ["turn", "message", "speaker", "character", "method", "model", "outcome", "stopped", "incomplete", "reply"]


def outcome_of(utterance: Utterance) -> str:
    return "given" if utterance.is_given else utterance.outcome or "unfinished"


def is_incomplete(utterance: Utterance) -> bool:
    return bool(utterance.trace.get("failures") or utterance.trace.get("shortened"))


def conversation_records(conversation: Conversation) -> list[dict[str, Any]]:
    """One for each reply, with `COLUMNS` and the trace."""
    agents = {each.pk: each.agent for each in conversation.speakers.select_related("agent__model")}
    return [
        {
            "turn": turn.number,
            "message": turn.stimulus,
            "speaker": each.speaker.label,
            "character": agents[each.speaker_id].subject_name,
            "method": agents[each.speaker_id].method,
            "model": agents[each.speaker_id].model.name,
            "outcome": outcome_of(each),
            "stopped": each.stopped,
            "incomplete": is_incomplete(each),
            "reply": each.text,
            "trace": each.trace,
        }
        for turn in turns_of(conversation)
        for each in turn.spoken  # type: ignore[attr-defined]
    ]


def conversation_text(conversation: Conversation) -> str:
    lines, last_turn = [conversation.title, "Every reply here is a language model's simulation."], 0
    if conversation.topic:
        lines.append(f"Topic: {conversation.topic}")
    if conversation.instructions:
        lines.append(f"Instructions: {conversation.instructions}")
    if Utterance.objects.filter(turn__conversation=conversation, is_given=True).exists():
        lines[1] += " The exception is any marked “given”, which a program sent as history."
    for record in conversation_records(conversation):
        if record["turn"] != last_turn and record["message"]:
            lines.append(f"Researcher: {record['message']}")
        last_turn = record["turn"]
        notes = [record["method"], record["model"]]
        notes += [record["outcome"]] * (record["outcome"] != "answered") + ["incomplete"] * record["incomplete"]
        lines.append(f"{record['character']} ({', '.join(notes)}): {record['reply']}")
    return "\n\n".join(lines) + "\n"
