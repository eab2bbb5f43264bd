"""The text of every stage as one shape, a list of passages, so that one page can review them all."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self

import pydantic

from characters.content import Value
from simulacra_site.text import split_paragraphs


class Passage(Value):
    """An attribute, paragraph, memory or question. Its id lasts through every edit and rewriting."""

    id: str
    fields: dict[str, str]
    # The paragraphs of the stage it was made from, and the digest that each had then.
    sources: dict[str, str] = pydantic.Field(default_factory=dict)
    # For a question: where each option goes, counting the right ones first.
    order: list[int] = pydantic.Field(default_factory=list)
    # What went wrong when a model wrote it. An edit clears this.
    problem: str = ""
    edited: bool = False

    @property
    def text(self) -> str:
        return self.fields.get("text", "")

    @property
    def whole_text(self) -> str:
        return "\n".join(value for name, value in sorted(self.fields.items()) if value and name != "kind")

    @property
    def digest(self) -> str:
        """Of the words alone: a new chapter title makes nothing stale."""
        return digest_of({name: value for name, value in self.fields.items() if name != "title"})

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def with_fields(self, **fields: str) -> Self:
        return self.but(fields={**self.fields, **fields})


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str = ""
    choices: tuple[tuple[str, str], ...] = ()


def digest_of(value: object) -> str:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=10).hexdigest()


def new_id() -> str:
    return secrets.token_hex(5)


def paragraph(text: str, **more: Any) -> Passage:
    return Passage(id=new_id(), fields={"text": text, "title": ""}, **more)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def with_text(passage: Passage, text: str) -> list[Passage]:
    """A paragraph's replacement. Where `text` holds several, the first keeps its id and its chapter title."""
    first, *rest = split_paragraphs(text) or [""]
    more = [paragraph(each, sources=passage.sources, edited=passage.edited) for each in rest]
    return [passage.with_fields(text=first).but(problem=""), *more]


def by_id(passages: Iterable[Passage]) -> dict[str, Passage]:
    return {passage.id: passage for passage in passages}


def replaced(passages: Sequence[Passage], replacements: Mapping[str, Sequence[Passage]]) -> list[Passage]:
    return [each for passage in passages for each in replacements.get(passage.id, [passage])]


def sources_of(paragraphs: Iterable[Passage]) -> dict[str, str]:
    return {each.id: each.digest for each in paragraphs}


def is_outdated(passage: Passage, paragraphs: Mapping[str, Passage]) -> bool:
    return any(key not in paragraphs or paragraphs[key].digest != then for key, then in passage.sources.items())


def dump(passages: Iterable[Passage]) -> list[dict[str, Any]]:
    return [passage.model_dump(exclude_defaults=True) for passage in passages]


def load(stored: Iterable[Mapping[str, Any]]) -> list[Passage]:
    return [Passage.model_validate(each) for each in stored]


def put_back(passages: Sequence[Passage], returning: Sequence[Passage], *, as_in: Sequence[Passage]) -> list[Passage]:
    """Insert `returning` after the nearest passage that came before its first in `as_in` and is still here."""
    places = {each.id: place for place, each in enumerate(passages)}
    earlier = takewhile(lambda each: each.id != returning[0].id, as_in)
    at = [0, *(places[each.id] + 1 for each in earlier if each.id in places)][-1]
    return [*passages[:at], *returning, *passages[at:]]


def differ(one: Passage | None, other: Passage | None) -> bool:
    return (one and one.fields) != (other and other.fields)
