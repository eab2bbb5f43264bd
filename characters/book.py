"""A sealed version laid out for reading: chapters, and each passage with its flags and what points to it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

from characters.checks import Flag, check_content
from characters.content import FUNCTION_NAMES, QUESTION_KINDS, Memory, Question
from characters.models import CharacterVersion
from characters.questions import floors, needs_story, right_options
from simulacra_site.text import one_line, split_paragraphs

_ANCHORS = {"biography": "biography", "story": "paragraph", "memories": "memory", "questions": "question"}
_WORDS_A_MINUTE = 230


@dataclass(frozen=True)
class Paragraph:
    index: int
    text: str
    flags: list[Flag]


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: list[Paragraph]


@dataclass(frozen=True)
class Option:
    letter: str
    text: str
    is_right: bool


@dataclass(frozen=True)
class ShownQuestion:
    question: Question
    kind: str
    options: list[Option]
    needs_story: bool
    flags: list[Flag]


@lru_cache(maxsize=32)
def _flags_of(version: CharacterVersion) -> list[Flag]:
    """A version never changes, and checking one takes longer than drawing its page."""
    content = version.content
    return check_content(content.profile, content.biography, content.story, content.memories, content.questions)


class Book:
    def __init__(self, version: CharacterVersion) -> None:
        self.content = content = version.content
        self.profile = content.profile
        self.flags = _flags_of(version)
        self.floors = floors(content.questions, content.profile)
        self.reading_minutes = max(1, round(content.story.words / _WORDS_A_MINUTE))
        self._flags_at: dict[tuple[str, int], list[Flag]] = defaultdict(list)
        for flag in self.flags:
            self._flags_at[flag.part, flag.index].append(flag)

    def linked_flags(self) -> list[tuple[str, Flag]]:
        return [(f"{_ANCHORS[flag.part]}-{flag.index}", flag) for flag in self.flags]

    def ranking(self) -> list[tuple[str, str, int]]:
        """Each function, its name, and the length of its bar out of 100."""
        order = self.profile.ranking or []
        return [
            (function, FUNCTION_NAMES.get(function, ""), round(100 * (len(order) - rank) / len(order)))
            for rank, function in enumerate(order)
        ]

    def biography(self) -> list[Paragraph]:
        texts = split_paragraphs(self.content.biography)
        return [Paragraph(index, text, self._flags_at["biography", index]) for index, text in enumerate(texts)]

    def sections(self) -> list[Section]:
        """Text before the first chapter, or a story without chapters, is a section with no title."""
        titles = {chapter.first_paragraph: chapter.title for chapter in self.content.story.chapters}
        sections: list[Section] = []
        for index, text in enumerate(self.content.story.paragraphs):
            if index in titles or not sections:
                sections.append(Section(titles.get(index, ""), []))
            sections[-1].paragraphs.append(Paragraph(index, text, self._flags_at["story", index]))
        return sections

    def memories(self) -> list[tuple[Memory, list[Flag]]]:
        return [(memory, self._flags_at["memories", index]) for index, memory in enumerate(self.content.memories)]

    def questions(self) -> list[ShownQuestion]:
        return [
            ShownQuestion(
                question,
                QUESTION_KINDS[question.kind],
                _options(question),
                needs_story(question, self.profile),
                self._flags_at["questions", index],
            )
            for index, question in enumerate(self.content.questions)
        ]

    def story_question_count(self) -> int:
        return sum(needs_story(question, self.profile) for question in self.content.questions)


def _options(question: Question) -> list[Option]:
    right = right_options(question)
    return [
        Option(ascii_uppercase[position % len(ascii_uppercase)], text, one_line(text) in right)
        for position, text in enumerate(question.options)
    ]
