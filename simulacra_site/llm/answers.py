"""Reading what a model said: unwrapping it, and checking closed answers against their schema."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jsonschema import Draft202012Validator

from simulacra_site.llm.models import Outcome
from simulacra_site.text import clean_json

_TAGS = "think|thinking|reasoning"
_THOUGHT = re.compile(rf"<({_TAGS})>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the tag themselves, so the reply holds only its end.
_THOUGHT_END = re.compile(rf"</(?:{_TAGS})>", re.IGNORECASE)
_FENCE = re.compile(r"\A```(?:[\w-]*\n)?(.*?)```\Z", re.DOTALL)
_STOCK_REFUSAL = re.compile(
    r"\A(?:(?:I['’]m|I am) sorry|Sorry|I apologi[sz]e)?[,.]? ?(?:but )?"
    r"I(?: can['’]?t| cannot| won['’]t|['’]m unable to| am unable to) "
    r"(?:help|assist|comply|fulfil|provide|create|answer|do that)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Reply:
    outcome: str
    text: str = ""
    # The closed answer, valid by its schema. None unless one was asked for and read.
    data: Any = None
    # Whether the prompt had to be shortened.
    shortened: bool = False

    @property
    def answered(self) -> bool:
        return self.outcome == Outcome.ANSWERED


@dataclass(frozen=True)
class AnswerFormat:
    """A JSON schema, and optionally a way to read an answer given in prose instead."""

    schema: dict[str, Any]
    read_prose: Callable[[str], Any] | None = None

    @cached_property
    def _validator(self) -> Draft202012Validator:
        return Draft202012Validator(self.schema)

    def read(self, text: str) -> Any:
        """The valid answer in `text`, or None."""
        data = json_object_in(text)
        if self._validator.is_valid(data):
            return data
        data = self.read_prose(text) if self.read_prose else None
        return data if self._validator.is_valid(data) else None

    @property
    def instruction(self) -> str:
        schema = json.dumps(self.schema, ensure_ascii=False)
        return f"Reply with one JSON object that fits this schema, and nothing else:\n{schema}"


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    """An object in the form that strict endpoints demand: every property required, and no others."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def unwrap(raw: str) -> str:
    """Without the model's reasoning, or a code fence around the whole."""
    text = _THOUGHT_END.split(_THOUGHT.sub("", raw))[-1].strip()
    fenced = _FENCE.match(text)
    return fenced[1].strip() if fenced and "```" not in fenced[1] else text


def json_object_in(text: str) -> dict[str, Any] | None:
    start, end = text.find("{"), text.rfind("}")
    if not 0 <= start < end:
        return None
    try:
        found: dict[str, Any] = clean_json(json.loads(text[start : end + 1], strict=False))
    except (ValueError, RecursionError):
        return None
    return found


def read_reply(raw: str, ended: str, answer_format: AnswerFormat | None) -> Reply:
    """`ended` is the outcome as far as the endpoint reports it."""
    text = unwrap(raw)
    if ended != Outcome.ANSWERED:
        return Reply(ended, text)
    if not text:
        return Reply(Outcome.EMPTY)
    if answer_format is None:
        # An open answer that declines may be in character, so it stands as an answer.
        return Reply(Outcome.ANSWERED, text)
    if _STOCK_REFUSAL.match(text):
        return Reply(Outcome.REFUSED, text)
    data = answer_format.read(text)
    return Reply(Outcome.UNREADABLE if data is None else Outcome.ANSWERED, text, data)
