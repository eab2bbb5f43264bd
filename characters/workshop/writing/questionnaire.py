"""The self-report: five questions of each kind, on paragraphs spread over the story."""

from collections.abc import Sequence
from itertools import combinations
from random import Random
from typing import Any

from characters.questions import needs_story
from characters.workshop.passages import Passage, by_id, new_id, sources_of
from characters.workshop.shapes import Kind, fault_in, read_question
from characters.workshop.writing.base import Made, Writing, made, unusable
from characters.workshop.writing.wording import PROMPTS, TEXT, texts
from simulacra_site.jobs.models import Item
from simulacra_site.llm.answers import AnswerFormat, object_schema
from simulacra_site.llm.prompts import Part, fill
from simulacra_site.text import one_line

OF_EACH_KIND = 5
WRONG_OPTIONS = 3
# More wrong options are asked for than are kept, so that those which hide the answer's length can be chosen.
WRONG_ASKED_FOR = 5
TRIES = 2
FORMATS = {
    "cloze": AnswerFormat(object_schema(question=TEXT, answer=TEXT)),
    "single": AnswerFormat(object_schema(question=TEXT, answer=TEXT, wrong=texts(WRONG_ASKED_FOR))),
    "multiple": AnswerFormat(object_schema(question=TEXT, right=texts(3), wrong=texts(WRONG_ASKED_FOR))),
}


def blank_questions(story: Sequence[Passage], random: Random) -> list[Passage]:
    """Each kind ranges over the whole life, and the right options take each position about equally often."""
    total, blanks = OF_EACH_KIND * len(FORMATS), []
    for offset, kind in enumerate(FORMATS):
        for number, order in enumerate(_orders(kind, random)):
            start = (number * len(FORMATS) + offset) * len(story) // total
            about = story[start : start + (2 if kind == "multiple" else 1)]
            fields = {"kind": kind, "text": "", "right": "", "wrong": ""}
            blanks.append(Passage(id=new_id(), fields=fields, sources=sources_of(about), order=order))
    return blanks


def _orders(kind: str, random: Random) -> list[list[int]]:
    options, right = {"cloze": (0, 0), "single": (4, 1), "multiple": (6, 3)}[kind]
    orders: list[list[int]] = []
    while len(orders) < OF_EACH_KIND:
        places = random.sample(range(options), options)
        orders += [places[turn:] + places[:turn] for turn in range(0, options, right)] if options else [[]]
    return random.sample(orders[:OF_EACH_KIND], OF_EACH_KIND)


def hide_length(right: Sequence[str], wrong: Sequence[str], random: Random) -> list[str]:
    """The wrong options that bring the right ones nearest to places, by length, that were drawn at random."""
    count = min(WRONG_OPTIONS, len(wrong))
    wanted = sorted(random.sample(range(len(right) + count), len(right)))

    def miss(kept: Sequence[str]) -> int:
        by_length = sorted([*right, *kept], key=len)
        places = [place for place, option in enumerate(by_length) if option in right]
        return sum(abs(place - goal) for place, goal in zip(places, wanted, strict=True))

    return list(min(combinations(wrong, count), key=miss))


class Questionnaire(Writing):
    async def perform(self, item: Item, loaded: Any) -> Made:
        blank, story = by_id(self.passages)[item.key], self.material[Kind.STORY]
        kind, random = blank.fields["kind"], Random(f"{self.stage.draft.seed} {self.passages.index(blank)}")
        about = [each for each in story if each.id in blank.sources] or [random.choice(story)]
        what, problems, kept, advice = f"Question {self.passages.index(blank) + 1}", [], None, ""
        for attempt in range(1, TRIES + 1):
            reply = await self.ask(
                item,
                f"question {attempt}",
                Part(fill(PROMPTS["episode"], text="\n\n".join(each.text for each in about)), 0, "the paragraphs"),
                self.sent_back(blank),
                fill(PROMPTS[f"question_{kind}"], name=self.profile.name),
                advice,
                instruction=self.plan[item.key],
                max_tokens=400,
                answer_format=FORMATS[kind],
            )
            if not reply.answered:
                problems.append(unusable(what, reply))
                continue
            question = Passage(
                id=blank.id, fields=_fields(kind, reply.data, random), sources=sources_of(about), order=blank.order
            )
            if fault := fault_in(Kind.QUESTIONS, question):
                problems.append(unusable(what, reply, fault.rstrip(".")))
                continue
            kept, advice = question, PROMPTS["question_again"]
            if needs_story(read_question(question, story), self.profile):
                break
        return made([kept or blank.but(problem=f"The model gave no usable question in {TRIES} tries.")], problems)


def _fields(kind: str, data: dict[str, Any], random: Random) -> dict[str, str]:
    seen = {""}

    def distinct(options: Sequence[str]) -> list[str]:
        kept = []
        for option in map(one_line, options):
            if option.casefold().rstrip(".") not in seen:
                seen.add(option.casefold().rstrip("."))
                # A full stop on some options only would mark them out.
                kept.append(option.rstrip("."))
        return kept

    right = distinct(data["right"] if kind == "multiple" else [data["answer"]])
    wrong = hide_length(right, distinct(data.get("wrong", [])), random)
    return {"kind": kind, "text": one_line(data["question"]), "right": "\n".join(right), "wrong": "\n".join(wrong)}
