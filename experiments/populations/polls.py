"""A poll is a run on people, read by subgroup. Each person counts once, however many repetitions they answered."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil, floor, fsum
from statistics import fmean
from typing import Any
from uuid import UUID

from django.db import transaction

from experiments.instruments.registry import INSTRUMENTS
from experiments.library.models import Kind, Version
from experiments.library.questionnaires import Question, Questionnaire
from experiments.library.shelf import find_version, save_version
from experiments.models import Condition, Run, Trial
from experiments.populations.sampling import Groups, attributes_of
from experiments.reports.values import Cell, IntervalChart, Section, Table
from experiments.validation.people import NOT_RECORDED, subgroups_of
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval, share_interval
from simulacra_site.text import counted
from simulation.methods.registry import METHODS
from simulation.people.finding import present
from simulation.subjects import PERSON

EVERYONE = "Everyone"
FEW_PEOPLE = 10
NAME_CHARACTERS = 60

# For each person who was asked, their usable answers: one for each repetition that gave one.
Answers = Mapping[UUID, Sequence[Any]]


@dataclass(frozen=True)
class Poll:
    run: Run
    # Those that were put to people, and that have options or a number for an answer. By key.
    questions: dict[str, Question]
    conditions: list[Condition]
    groups: Groups

    def section(self, key: str, condition: Condition, attribute: str) -> Section:
        question, answers = self.questions[key], self._answers(key, condition)
        by_group: dict[str, Answers] = {EVERYONE: answers}
        inside = grouped(answers.items(), lambda each: self.groups[each[0]].get(attribute, NOT_RECORDED))
        for group in attributes_of(self.groups).get(attribute, ()):
            if group in inside:
                by_group[group] = dict(inside[group])
        place = f"poll-{list(self.questions).index(key) + 1}"
        show = _of_options if question.options else _of_numbers
        sentence, charts, table = show(question, by_group, place, attribute.capitalize() or "Group")
        few = [group for group, own in by_group.items() if 0 < _answered(own) < FEW_PEOPLE]
        notes = [f"Fewer than {FEW_PEOPLE} answered in: {', '.join(few)}."] if few else []
        if not _answered(answers):
            sentence, charts = "No agent has given a usable answer.", []
        return Section(question.text, sentence, charts, [table], notes=notes)

    def _answers(self, key: str, condition: Condition) -> Answers:
        trials = Trial.objects.filter(condition=condition, item__run=self.run, item__key=key)
        answers: dict[UUID, list[Any]] = defaultdict(list)
        for subject, answer in trials.order_by("item__subject", "repetition").values_list(
            "item__subject", "response__answer"
        ):
            if subject in self.groups:
                answers[subject] += [] if answer is None else [answer]
        return answers


def poll_of(run: Run) -> Poll:
    battery = INSTRUMENTS[run.instrument].battery(run)
    asked = present(run.project).filter(pk__in=run.items.values("subject"))
    keys = set(run.items.filter(subject__in=asked.values("pk")).values_list("key", flat=True).distinct())
    questions = {
        key: each for key, each in (battery.questions.items() if battery else ()) if key in keys and each.kind != "open"
    }
    conditions = [each for each in run.conditions.all() if METHODS[each.method].subject_kind == PERSON]
    return Poll(run, questions, conditions, subgroups_of(asked))


@transaction.atomic
def save_question(*, project: Project, text: str, options: Sequence[str], by: User) -> Version:
    """As a questionnaire in the library."""
    content = Questionnaire(items=[Question(code="poll", kind="choice", text=text, options=list(options))])
    if problem := next(content.problems(), None):
        raise UserError(problem[1])
    stem = "Poll: " + textwrap.shorten(text.replace("@", " "), NAME_CHARACTERS, placeholder="…")
    names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    # Another question that starts alike must not become a version of this one.
    name = next(
        each for each in names if not (old := find_version(project, Kind.QUESTIONNAIRE, each)) or old.content == content
    )
    return save_version(project=project, name=name, content=content, by=by)[0]


def shares_of(answers: Answers, options: Sequence[str]) -> dict[str, Estimate]:
    """Of those who answered. A person's repetitions share that person's weight."""
    weights: dict[str, list[float]] = defaultdict(list)
    for own in filter(None, answers.values()):
        chosen = Counter(option for each in own for option in (set(each) if isinstance(each, list) else [each]))
        for option, times in chosen.items():
            weights[option].append(times / len(own))
    n = _answered(answers)
    return {option: share_interval(fsum(weights[option]) / max(n, 1), n) for option in options}


def _of_options(
    question: Question, by_group: Mapping[str, Answers], key: str, heading: str
) -> tuple[str, list[IntervalChart], Table]:
    shares = {
        group: {option: _percent(each) for option, each in shares_of(own, question.options).items()}
        for group, own in by_group.items()
    }
    overall = shares[EVERYONE]
    top = max(overall, key=lambda option: overall[option].value or 0)
    ties = sum(each.value == overall[top].value for each in overall.values()) > 1
    sentence = (
        f"Of {counted(overall[top].n, 'agent')} that answered, {figure(overall[top].value)}% chose “{top}”, "
        f"{'one of the commonest answers' if ties else 'the commonest answer'}."
    )
    dots = [Dot(group, own[top].value, own[top].ci95) for group, own in shares.items()]
    rows = [
        [*_counts(group, by_group[group]), *(Cell(each.value) for each in own.values())]
        for group, own in shares.items()
    ]
    several = " Several options can be chosen." if question.kind == "multiple" else ""
    caption = f"Percent of those who answered.{several}"
    table = Table(key, caption, [heading, "Asked", "Answered", *question.options], rows)
    return sentence, [IntervalChart(f"{key}-plot", f"Percent who chose “{top}”.", dots)], table


def _of_numbers(
    question: Question, by_group: Mapping[str, Answers], key: str, heading: str
) -> tuple[str, list[IntervalChart], Table]:
    means = {group: mean_interval([fmean(each) for each in own.values() if each]) for group, own in by_group.items()}
    overall, known = means[EVERYONE], [each.value or 0 for each in means.values()]
    sentence = f"The mean of {counted(overall.n, 'agent')} that answered is {figure(overall.value, 2)}."
    low, high = question.bounds or (min(0, floor(min(known))), max(1, ceil(max(known))))
    chart = IntervalChart(
        f"{key}-plot", "Mean answer.", [Dot(group, each.value, each.ci95) for group, each in means.items()], low, high
    )
    rows = [
        [*_counts(group, by_group[group]), Cell(each.value, 2), Cell(each.ci95, 2)] for group, each in means.items()
    ]
    return (
        sentence,
        [chart],
        Table(key, "Of those who answered.", [heading, "Asked", "Answered", "Mean", "95% interval"], rows),
    )


def _counts(group: str, answers: Answers) -> list[Cell]:
    return [Cell(group), Cell(len(answers)), Cell(_answered(answers))]


def _answered(answers: Answers) -> int:
    return sum(map(bool, answers.values()))


def _percent(share: Estimate) -> Estimate:
    if share.value is None or share.ci95 is None:
        return share
    return Estimate(100 * share.value, (100 * share.ci95[0], 100 * share.ci95[1]), share.n)
