"""The self-report: a character's own questions about itself, each asked alone (Xie et al., Human Simulacra)."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from characters.content import Question
from characters.questions import distinct_options, needs_story, profile_floor, random_floor, right_options, score_answer
from experiments.instruments.base import Draft, Instrument
from experiments.instruments.choices import choice_format, listed
from experiments.models import Item, Run
from experiments.observations import Observation, RunData, item_means
from experiments.reports.values import Section
from simulacra_site.llm.answers import AnswerFormat, object_schema
from simulacra_site.llm.prompts import fill
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.self_report import weighted_total
from simulation.stimuli import Stimulus
from simulation.subjects import Subject

# Prose is taken as the answer; broken JSON is not.
WRITTEN = AnswerFormat(object_schema(answer={"type": "string"}), lambda text: None if "{" in text else {"answer": text})
SPLIT_NOTE = (
    "Profile and story questions are each scored out of 100, over the kinds of question that they hold, so the whole "
    "score need not lie between the two."
)


class SelfReport(Instrument):
    name = "self-report"
    title = "Self-report"
    description = "Each character's own questions about its life, scored out of 100."
    scorer = "self-report/1"
    prompts = ("cloze", "single", "multiple")
    splits = {"profile": "Questions the profile answers", "story": "Questions that need the story"}
    floors = {
        "Random ticks": lambda item: item.data["random_floor"],
        "Profile, else longest option": lambda item: item.data["profile_floor"],
    }
    published_by = "GPT-4-Turbo on the 11 characters of Xie et al. Their MACM chose memories as macm-index does."
    published = {
        "none": 12.00,
        "prompt": 78.67,
        "rag": 85.33,
        "macm": 88.00,
        "macm-index": 88.00,
        "macm-no-thinking": 83.33,
        "macm-no-emotion": 85.33,
        "macm-no-memory": 84.00,
        "macm-story": 86.67,
    }

    def items(self, subject: Subject, *, run: Run, rng: random.Random) -> list[Draft]:
        if subject.version is None:
            return []
        content = subject.version.content
        profile = content.profile
        return [
            Draft(
                f"q{number}",
                question.text,
                {
                    "question": question.model_dump(),
                    "random_floor": random_floor(question),
                    "profile_floor": profile_floor(question, profile),
                },
                tags=["story" if needs_story(question, profile) else "profile"],
            )
            for number, question in enumerate(content.questions, start=1)
        ]

    def stimulus(self, item: Item, *, run: Run, rng: random.Random) -> Stimulus:
        question = _question(item)
        if question.kind == "cloze":
            return Stimulus(item.text, run.prompts["cloze"], WRITTEN, max_tokens=200)
        options = distinct_options(question)
        rng.shuffle(options)
        return Stimulus(
            item.text,
            fill(run.prompts[question.kind], options=listed(options)),
            choice_format(options, many=question.kind == "multiple"),
            # Room to give the longest option for every tick.
            max_tokens=200 + len(options) * max(map(len, options)) // 3,
        )

    def score(self, item: Item, answer: Any) -> float:
        return score_answer(_question(item), answer)

    def total(self, observations: Sequence[Observation], *, run: Run) -> float | None:
        return weighted_total((item.data["question"]["kind"], mean) for item, mean in item_means(observations))

    def sections(self, data: RunData, totals: list[Section]) -> list[Section]:
        first, *others = totals
        warnings = [*first.warnings, *_missing_parts(data)]
        return [replace(first, warnings=warnings, notes=[*first.notes, SPLIT_NOTE]), *others]

    def expected(self, item: Item) -> str:
        question = _question(item)
        return " or ".join(question.accepted) if question.kind == "cloze" else "; ".join(right_options(question))


def _missing_parts(data: RunData) -> list[str]:
    """A score without one of its parts is over other questions than the scores and floors beside it."""
    warnings = []
    for label, observations in data.by_condition.items():
        parts = grouped(observations, lambda each: (each.item.subject, each.item.data["question"]["kind"]))
        lacking = {subject for (subject, _), own in parts.items() if not any(each.answered for each in own)}
        scored = {each.item.subject for each in observations if each.answered}
        if names := [name for subject, name in data.subjects.items() if subject in lacking & scored]:
            warnings.append(
                f"Under {label}, a whole kind of question went unanswered for {', '.join(names)}. That score rests on "
                "the other kinds alone, so it cannot be compared with the other methods or the floors."
            )
    return warnings


def _question(item: Item) -> Question:
    return Question.model_validate(item.data["question"])
