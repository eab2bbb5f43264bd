"""What the passages of each stage hold, what makes one unfit to seal, and how they map to a character's content."""

from collections.abc import Sequence
from datetime import date
from random import Random
from typing import Any

from django.db import models

from characters.content import FUNCTIONS, QUESTION_KINDS, Attributes, Chapter, Memory, Question, Story
from characters.workshop.drawing import AGE_LIMITS
from characters.workshop.passages import Field, Passage, lines_of, new_id, paragraph, sources_of


class Kind(models.IntegerChoices):
    ATTRIBUTES = 0, "Attributes"
    PROFILE = 1, "Profile"
    BIOGRAPHY = 2, "Biography"
    STORY = 3, "Life story"
    MEMORIES = 4, "Memories"
    QUESTIONS = 5, "Questions"

    @property
    def slug(self) -> str:
        return self.name.lower()


# These stages have a fixed set of passages, and are drawn without a model.
DRAWN = (Kind.ATTRIBUTES, Kind.PROFILE)
PROSE = (Kind.BIOGRAPHY, Kind.STORY)
NOUNS = {Kind.BIOGRAPHY: "Paragraph", Kind.STORY: "Paragraph", Kind.MEMORIES: "Memory", Kind.QUESTIONS: "Question"}
ONE_A_LINE = "One a line."
FACTS = {
    Kind.ATTRIBUTES: (
        Field("age", "Age"),
        Field("gender", "Gender"),
        Field("occupation", "Occupation"),
        Field("hobbies", "Hobbies", ONE_A_LINE),
        Field("family", "Family"),
        Field("education", "Education"),
        Field("short_term_goals", "Short-term goals", ONE_A_LINE),
        Field("long_term_goal", "Long-term goal"),
    ),
    Kind.PROFILE: (
        Field("name", "Name"),
        Field("birth_date", "Date of birth", "Year, month and day, as in 1990-04-27."),
        Field("ranking", "Ranking", "The eight functions, strongest first. Changing it alone draws new traits."),
        Field("traits", "Traits", ONE_A_LINE),
    ),
}
FACT_FIELDS = {field.name: field for fields in FACTS.values() for field in fields}
LISTED = ("hobbies", "short_term_goals", "traits")
_TEXT = Field("text", "Text", "A blank line starts a new paragraph.")
FIELDS = {
    Kind.BIOGRAPHY: (_TEXT,),
    Kind.STORY: (Field("title", "Chapter title", "Only where a chapter starts."), _TEXT),
    Kind.MEMORIES: (
        Field("summary", "Summary"),
        Field("content", "Content", "In the first person, up to 100 words."),
        Field("thinking", "Thinking", "Up to 50 words."),
        Field("emotion", "Emotion", "Up to 100 words."),
    ),
    Kind.QUESTIONS: (
        Field("kind", "Kind", choices=tuple(QUESTION_KINDS.items())),
        Field("text", "Question"),
        Field("right", "Right", "One a line: the right options, or every answer to accept."),
        Field("wrong", "Wrong", "One a line. None where the answer is filled in."),
    ),
}


def fields_of(kind: Kind, passage_id: str) -> Sequence[Field]:
    if kind in DRAWN:
        return [Field("text", FACT_FIELDS[passage_id].label, FACT_FIELDS[passage_id].hint)]
    return FIELDS[kind]


def label_of(kind: Kind, passage_id: str, number: int) -> str:
    return FACT_FIELDS[passage_id].label if kind in DRAWN else f"{NOUNS[kind]} {number}"


def fault_in(kind: Kind, passage: Passage) -> str:
    """Why this passage cannot be sealed, if it cannot."""
    if kind in DRAWN:
        return _fault_in_fact(passage.id, passage.text)
    if kind == Kind.QUESTIONS:
        return _fault_in_question(passage)
    needed = [field for field in FIELDS[kind] if field.name != "title"]
    missing = [field.label.lower() for field in needed if not passage.fields.get(field.name)]
    return f"It has no {' or '.join(missing)}." if missing else ""


def _fault_in_fact(name: str, text: str) -> str:
    if not text:
        # Traits of one's own imply no ranking.
        return "" if name == "ranking" else "It cannot be left empty."
    if name not in LISTED and ("\n" in text or len(text) > 200):
        return "Keep it to one line of up to 200 characters."
    if name == "age" and not (text.isdecimal() and AGE_LIMITS[0] <= int(text) <= AGE_LIMITS[1]):
        return f"Give a whole number from {AGE_LIMITS[0]} to {AGE_LIMITS[1]}."
    if name == "ranking" and sorted(_functions_in(text)) != sorted(FUNCTIONS):
        return f"Name each of these once: {' '.join(FUNCTIONS)}."
    if name == "birth_date":
        try:
            date.fromisoformat(text)
        except ValueError:
            return "Give year, month and day, as in 1990-04-27."
    return ""


def _fault_in_question(passage: Passage) -> str:
    kind, right, wrong = passage.fields["kind"], lines_of(passage.fields["right"]), lines_of(passage.fields["wrong"])
    if kind not in QUESTION_KINDS:
        return "Choose its kind."
    if not passage.text or not right:
        return "It needs a question and a right answer."
    if kind == "cloze" and not all(any(map(str.isalnum, answer)) for answer in right):
        return "Its answer has no word or number in it, so nobody could give it."
    if kind == "cloze":
        return "A question whose answer is filled in has no wrong options." if wrong else ""
    if not wrong:
        return "It needs at least one wrong option."
    if kind == "single" and len(right) > 1:
        return "A single-choice question has one right option."
    if len(right + wrong) > 26:
        return "It can have up to 26 options."
    if len({option.casefold() for option in right + wrong}) < len(right + wrong):
        return "Two of its options are the same."
    return ""


def _functions_in(text: str) -> list[str]:
    return [word.capitalize() for word in text.replace(",", " ").split()]


def fact_passages(kind: Kind, source: Attributes) -> list[Passage]:
    def written(name: str) -> str:
        value = getattr(source, name)
        return " ".join(value or ()) if name == "ranking" else "\n".join(value) if name in LISTED else str(value)

    return [Passage(id=field.name, fields={"text": written(field.name)}) for field in FACTS[kind]]


def read_facts(passages: Sequence[Passage]) -> dict[str, Any]:
    def read(name: str, text: str) -> Any:
        if name == "ranking":
            return _functions_in(text) or None
        return lines_of(text) if name in LISTED else int(text) if name == "age" else text

    return {passage.id: read(passage.id, passage.text) for passage in passages}


def story_passages(story: Story) -> list[Passage]:
    titles = {chapter.first_paragraph: chapter.title for chapter in story.chapters}
    return [paragraph(text).with_fields(title=titles.get(index, "")) for index, text in enumerate(story.paragraphs)]


def read_story(passages: Sequence[Passage]) -> Story:
    titled = ((index, each.fields.get("title")) for index, each in enumerate(passages))
    return Story(
        paragraphs=[each.text for each in passages],
        chapters=[Chapter(title=title, first_paragraph=index) for index, title in titled if title],
    )


def paragraph_indexes(passage: Passage, story: Sequence[Passage]) -> list[int]:
    return [index for index, each in enumerate(story) if each.id in passage.sources]


def _sources(indexes: Sequence[int], story: Sequence[Passage]) -> dict[str, str]:
    return sources_of(story[index] for index in indexes if 0 <= index < len(story))


def memory_passage(memory: Memory, story: Sequence[Passage]) -> Passage:
    fields = memory.model_dump(exclude={"paragraphs"})
    return Passage(id=new_id(), fields=fields, sources=_sources(memory.paragraphs, story))


def read_memory(passage: Passage, story: Sequence[Passage]) -> Memory:
    return Memory(**passage.fields, paragraphs=paragraph_indexes(passage, story))


def question_passage(question: Question, story: Sequence[Passage]) -> Passage:
    others = [place for place in range(len(question.options)) if place not in question.key]
    right = question.accepted or [question.options[place] for place in question.key]
    wrong = [question.options[place] for place in others]
    fields = {"kind": question.kind, "text": question.text, "right": _listed(right), "wrong": _listed(wrong)}
    sources = _sources(question.paragraphs, story)
    return Passage(id=new_id(), fields=fields, sources=sources, order=[*question.key, *others])


def _listed(options: Sequence[str]) -> str:
    return "\n".join(option.replace("\n", " ") for option in options)


def read_question(passage: Passage, story: Sequence[Passage]) -> Question:
    right, wrong = lines_of(passage.fields["right"]), lines_of(passage.fields["wrong"])
    common: dict[str, Any] = {"text": passage.text, "paragraphs": paragraph_indexes(passage, story)}
    if passage.fields["kind"] == "cloze":
        return Question(kind="cloze", accepted=right, **common)
    count = len(right + wrong)
    order = passage.order if len(passage.order) == count else Random(passage.id).sample(range(count), count)
    options = [option for _, option in sorted(zip(order, right + wrong, strict=True))]
    kind: Any = passage.fields["kind"]
    return Question(kind=kind, options=options, key=sorted(order[: len(right)]), **common)
