"""An instrument as people answer it: the name that their answers are stored under, and its questions by key."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from experiments.library.content import Inventory
from experiments.library.questionnaires import LARGEST_NUMBER, Question, Questionnaire

ACCURACY, CORRELATION = "accuracy", "correlation"
_BUILT_IN = ("big-five", "games", "jung", "replications", "scenarios", "short-attitudes")


@dataclass(frozen=True)
class Battery:
    # A built-in instrument's name, or a library entry's.
    name: str
    # By the key that each has in a run.
    questions: Mapping[str, Question]
    # Which published figures it is shown beside: "GSS", "BFI-44" or "games". Blank if it has a comparison of its own.
    family: str = "GSS"
    # A questionnaire's, in order.
    arms: Sequence[str] = ()

    def category(self, key: str) -> str:
        """An item without one is its own."""
        question = self.questions[key]
        return question.category or question.code or key

    @property
    def headline(self) -> str:
        has_options = any(each.options for each in self.questions.values())
        return ACCURACY if self.family == "GSS" and has_options else CORRELATION


def library_name(name: str) -> str:
    """Answers to a library entry must never be taken for answers to the built-in instrument of that name."""
    return f"{name} (library)" if name.casefold() in _BUILT_IN else name


def of_questionnaire(name: str, questionnaire: Questionnaire) -> Battery:
    prefixes = {arm: f"arm {number} " for number, arm in enumerate(questionnaire.arms, 1)} or {"": ""}
    questions = {}
    for arm, prefix in prefixes.items():
        # A vignette is part of the wording of the question that follows it.
        read = []
        for each in questionnaire.shown_in(arm):
            read.append(each.text)
            if each.kind != "passage":
                questions[prefix + each.code], read = each.model_copy(update={"text": "\n\n".join(read)}), []
    return Battery(name, questions, arms=questionnaire.arms)


def of_inventory(name: str, inventory: Inventory) -> Battery:
    """A statement's category is its trait."""
    questions = {
        each.code: Question(
            code=each.code,
            kind="likert",
            text=each.text,
            options=inventory.options,
            values=[1, 2, 3, 4, 5],
            scale=each.trait,
            reversed=each.reversed,
            category=each.trait,
        )
        for each in inventory.statements
    }
    return Battery(name, questions, "BFI-44")


def offered(question: Question) -> str:
    """Differs if the answers on offer do, since "Agree" means less beside "Strongly agree"."""
    limits = [None if each is None else float(each) for each in (question.low, question.high)]
    return hashlib.sha256(json.dumps([question.options, limits]).encode()).hexdigest()[:16]


def can_answer(question: Question, value: Any) -> bool:
    """Whether it is an answer to that question, in the form that a response holds."""
    if question.kind == "multiple":
        return isinstance(value, list) and bool(value) and all(each in question.options for each in value)
    if question.kind == "number":
        low = -LARGEST_NUMBER if question.low is None else question.low
        high = LARGEST_NUMBER if question.high is None else question.high
        return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high
    return isinstance(value, str) and (value in question.options if question.options else bool(value.strip()))
