"""From a questionnaire's answers to one value for each subject, under one condition and in one arm."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from experiments.library.questionnaires import Question, Questionnaire
from experiments.observations import Observation, RunData
from experiments.reports.values import Cell
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.scales import scale_score


def tag(noun: str, name: str, arm: str = "") -> str:
    return f"{noun} “{name}”" + (f" in {arm}" if arm else "")


@dataclass(frozen=True)
class Group:
    """The trials of one condition in one arm."""

    condition: str
    arm: str
    by_code: Mapping[str, list[Observation]]

    @property
    def label(self) -> str:
        return f"{self.condition}, {self.arm}" if self.arm else self.condition

    @property
    def heading(self) -> list[Cell]:
        return [Cell(self.condition), *[Cell(self.arm)] * bool(self.arm)]

    def trials(self, noun: str, name: str) -> dict[str, str]:
        return {"condition": self.condition, "tag": tag(noun, name, self.arm)}

    def answered(self, question: Question) -> list[Observation]:
        return [each for each in self.by_code.get(question.code, []) if each.answered]

    def values(self, question: Question) -> dict[Hashable, float]:
        """Each subject's mean answer, not reversed."""
        by_subject = grouped(self.answered(question), lambda each: each.item.subject)
        return _means({subject: [question.value(each.answer) for each in own] for subject, own in by_subject.items()})

    def usual_answers(self, question: Question, option: str | None = None) -> dict[Hashable, str]:
        """Each subject's most frequent answer, the earliest if several tie. Given `option`: whether it was ticked."""
        usual: dict[Hashable, str] = {}
        for subject, own in grouped(self.answered(question), lambda each: each.item.subject).items():
            answers = [each.answer if option is None else str(option in each.answer) for each in own]
            usual[subject] = Counter(answers).most_common(1)[0][0]
        return usual

    def sittings(self, scale: list[Question]) -> dict[tuple[Hashable, int], list[float | None]]:
        """The keyed answers to the scale's items in this arm, by subject and repetition."""
        trials = [each for question in scale for each in self.by_code.get(question.code, [])]
        found = grouped(trials, lambda each: (each.item.subject, each.repetition))
        return {key: [each.score for each in own] for key, own in found.items()}

    def scale_scores(self, scale: list[Question]) -> dict[Hashable, float]:
        scores: dict[Hashable, list[float | None]] = {}
        for (subject, _), answers in self.sittings(scale).items():
            scores.setdefault(subject, []).append(scale_score(answers))
        return _means(scores)


def _means(values: Mapping[Hashable, list[float | None]]) -> dict[Hashable, float]:
    known = {subject: [each for each in own if each is not None] for subject, own in values.items()}
    return {subject: fmean(own) for subject, own in known.items() if own}


@dataclass(frozen=True)
class Answers:
    data: RunData

    @cached_property
    def questionnaire(self) -> Questionnaire:
        return Questionnaire.model_validate(self.data.run.materials["questionnaire"])

    @property
    def headings(self) -> list[str]:
        return ["Method", *["Arm"] * bool(self.questionnaire.arms)]

    @cached_property
    def groups(self) -> list[Group]:
        groups = []
        for label, observations in self.data.by_condition.items():
            by_arm = grouped(observations, lambda each: each.item.data["arm"])
            for arm in self.questionnaire.arms or [""]:
                groups.append(
                    Group(label, arm, grouped(by_arm.get(arm, []), lambda each: each.item.data["question"]["code"]))
                )
        return groups

    def asked(self, *questions: Question) -> Iterator[Group]:
        return (group for group in self.groups if any(each.code in group.by_code for each in questions))
