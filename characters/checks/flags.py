"""A flag, and the passages that checks read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from characters.content import Memory, Question, Story
from simulacra_site.text import split_paragraphs

Part = Literal["biography", "story", "memories", "questions"]

_PLACES = {
    "biography": "Biography, paragraph",
    "story": "Story, paragraph",
    "memories": "Memory",
    "questions": "Question",
}
_LONGEST_QUOTE = 200
_SPEECH = re.compile(r'"[^"\n]{1,600}"|“[^“”\n]{1,600}”')


@dataclass(frozen=True)
class Flag:
    """`index` counts paragraphs, memories or questions from 0. `quote` stands word for word in that one."""

    part: Part
    index: int
    kind: str
    message: str
    quote: str

    @property
    def place(self) -> str:
        return f"{_PLACES[self.part]} {self.index + 1}"


@dataclass(frozen=True)
class Passage:
    part: Part
    index: int
    text: str
    # Which of a memory's or a question's texts this is.
    field: str = ""

    def flag(self, kind: str, message: str, start: int = 0, end: int | None = None) -> Flag:
        """The quote is cut from the text, so it cannot fail to be in it."""
        quote = self.text[start:end].strip()
        if len(quote) > _LONGEST_QUOTE:
            quote = quote[:_LONGEST_QUOTE].rsplit(" ", 1)[0]
        return Flag(self.part, self.index, kind, message, quote)


def passages_of(
    biography: str, story: Story | None, memories: Sequence[Memory], questions: Sequence[Question]
) -> list[Passage]:
    passages = [Passage("biography", index, text) for index, text in enumerate(split_paragraphs(biography))]
    passages += [Passage("story", index, text) for index, text in enumerate(story.paragraphs if story else [])]
    for index, memory in enumerate(memories):
        fields = ("content", "thinking", "emotion", "summary")
        passages += [Passage("memories", index, getattr(memory, field), field) for field in fields]
    for index, question in enumerate(questions):
        passages.append(Passage("questions", index, question.text, "text"))
        passages += [Passage("questions", index, option, "option") for option in question.options]
    return [passage for passage in passages if passage.text.strip()]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def without_speech(text: str) -> str:
    """Someone who speaks in a story may be anyone and say anything. Spaces keep the rest in its place."""
    return _SPEECH.sub(lambda speech: " " * len(speech[0]), text)
