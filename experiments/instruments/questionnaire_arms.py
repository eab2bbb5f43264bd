"""The arms of an experiment compared: on each scale, and on each closed question that is in no scale."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

from experiments.instruments.questionnaire_scores import Answers, Group, tag
from experiments.library.questionnaires import Question
from experiments.reports.values import Cell, IntervalChart, Section, Table
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, p_equals
from simulacra_site.stats import arms
from simulacra_site.stats.comparisons import holm
from simulacra_site.stats.intervals import SIGNIFICANT

# With more arms than this, each is compared with the first only.
MOST_ARMS_PAIRED = 8
MOST_CHARTS = 3


@dataclass(frozen=True)
class Outcome:
    name: str
    tag: str
    questions: list[Question]
    values: Callable[[Group], Mapping[Hashable, Any]]

    @property
    def is_numeric(self) -> bool:
        return self.questions[0].is_numeric


@dataclass
class Row:
    outcome: Outcome
    first: Group
    second: Group
    contrast: arms.Contrast
    p_holm: float | None = None

    @property
    def pair(self) -> str:
        return f"{self.first.arm} {'minus' if self.outcome.is_numeric else 'against'} {self.second.arm}"


def sections(answers: Answers) -> list[Section]:
    if not answers.questionnaire.arms:
        return []
    is_paired = answers.data.run.options["assignment"] == "every"
    outcomes = list(_outcomes(answers))
    rows = [row for label in answers.data.by_condition for row in _rows(answers, outcomes, label, is_paired)]
    numeric, chosen = ([row for row in rows if row.outcome.is_numeric == wanted] for wanted in (True, False))
    remarks = dict.fromkeys(row.contrast.remark for row in rows)
    return [
        Section(
            "Arms compared",
            _sentence(rows),
            _charts(outcomes, numeric),
            [*[_means(numeric, is_paired)] * bool(numeric), *[_choices(chosen, is_paired)] * bool(chosen)],
            notes=[
                _assignment(answers, is_paired),
                "Holm's correction is over all the comparisons under one method.",
                *["With this many arms, each is compared with the first."]
                * (len(answers.questionnaire.arms) > MOST_ARMS_PAIRED),
                *filter(None, remarks),
            ],
        )
    ]


def _outcomes(answers: Answers) -> Iterator[Outcome]:
    for name, scale in answers.questionnaire.scales.items():
        yield Outcome(name, tag("scale", name), scale, partial(Group.scale_scores, scale=scale))
    for code, each in answers.questionnaire.questions.items():
        if each.is_numeric and not each.scale:
            yield Outcome(code, tag("item", code), [each], partial(Group.values, question=each))
        elif each.kind in ("choice", "multiple"):
            for option in each.options if each.kind == "multiple" else [None]:
                values = partial(Group.usual_answers, question=each, option=option)
                yield Outcome(f"{code}: {option}" if option else code, tag("item", code), [each], values)


def _rows(answers: Answers, outcomes: list[Outcome], condition: str, is_paired: bool) -> list[Row]:
    rows = []
    for outcome in outcomes:
        tests: Any = (
            (arms.independent_means, arms.paired_means)
            if outcome.is_numeric
            else (arms.independent_choices, arms.paired_choices)
        )
        groups = [
            (each, outcome.values(each)) for each in answers.asked(*outcome.questions) if each.condition == condition
        ]
        for (first, ones), (second, others) in combinations(groups, 2):
            if len(answers.questionnaire.arms) <= MOST_ARMS_PAIRED or first is groups[0][0]:
                rows.append(Row(outcome, first, second, tests[is_paired](ones, others)))
    tested = [row for row in rows if row.contrast.p is not None]
    for row, adjusted in zip(tested, holm([row.contrast.p or 0 for row in tested]), strict=True):
        row.p_holm = adjusted
    return rows


def _assignment(answers: Answers, is_paired: bool) -> str:
    if is_paired:
        return "Each subject was in every arm, with no memory of the others, so comparisons are paired by subject."
    sizes = Counter({item.subject: item.data["arm"] for item in answers.data.items}.values())
    listed = ", ".join(f"{sizes[arm]:,} to {arm}" for arm in answers.questionnaire.arms)
    return f"Subjects were assigned at random, by the seed: {listed}. Each kept its arm in all its trials."


def _sentence(rows: list[Row]) -> str:
    if not rows:
        return "No closed question is asked in two arms. To compare two wordings, give them the same code."
    tested = [row for row in rows if row.p_holm is not None]
    if not tested:
        return "No difference between the arms could be tested. The notes below say why."
    clear = [row for row in tested if (row.p_holm or 0) < SIGNIFICANT]
    if not clear:
        return f"Of {len(tested):,} tested, no difference between the arms is clear enough to rule out chance."
    best = min(clear, key=lambda row: row.p_holm or 0)
    size = f" is {figure(best.contrast.difference, 2)}" if best.outcome.is_numeric else ""
    return (
        f"Of {len(tested):,} tested, {len(clear):,} {'differences are' if len(clear) > 1 else 'difference is'} "
        f"clear enough to rule out chance. The clearest is on {best.outcome.name} under {best.first.condition}: "
        f"{best.pair}{size} (corrected {p_equals(best.p_holm)})."
    )


def _charts(outcomes: list[Outcome], rows: list[Row]) -> list[IntervalChart]:
    charts = []
    for number, outcome in enumerate(outcomes, 1):
        own = [row for row in rows if row.outcome is outcome]
        dots = [Dot(f"{row.first.condition}: {row.pair}", row.contrast.difference, row.contrast.ci95) for row in own]
        if dots:
            bounds = outcome.questions[0].bounds
            reach = (
                bounds[1] - bounds[0]
                if bounds
                else max(abs(end or 0) for dot in dots for end in dot.interval or [dot.value])
            )
            title = f"{outcome.name}: the difference between arms."
            charts.append(IntervalChart(f"arms-{number}", title, dots, -(reach or 1), reach or 1))
    return charts[:MOST_CHARTS]


def _cells(row: Row, *figures: Cell) -> list[Cell]:
    contrast, trials = row.contrast, {"condition": row.first.condition, "tag": row.outcome.tag}
    return [
        *(Cell(row.outcome.name, trials=trials), Cell(row.first.condition), Cell(row.pair)),
        *(Cell("{:,} and {:,}".format(*contrast.sizes)), *figures, Cell(contrast.test.replace("= -", "= −") or None)),
        *(Cell(contrast.p, is_p=True), Cell(row.p_holm, is_p=True)),
    ]


def _columns(*figures: str) -> list[str]:
    return ["Outcome", "Method", "Arms", "Subjects", *figures, "Test", "p", "p, Holm-corrected"]


def _means(rows: list[Row], is_paired: bool) -> Table:
    cells = [
        _cells(
            row,
            Cell(row.contrast.difference, 2, {"condition": row.first.condition, "tag": row.outcome.tag}),
            Cell(row.contrast.ci95, 2),
            Cell(row.contrast.effect, 2),
        )
        for row in rows
    ]
    test, effect = ("A paired t test", "Cohen's dz") if is_paired else ("Welch's t test", "Hedges' g")
    caption = f"{test}, with each subject's mean over repetitions."
    return Table("arms-means", caption, _columns("Difference", "95% interval", effect), cells)


def _choices(rows: list[Row], is_paired: bool) -> Table:
    cells = [_cells(row, *[Cell(row.contrast.effect, 2)] * (not is_paired)) for row in rows]
    caption = "Choices, with each subject's most frequent answer over repetitions."
    return Table("arms-choices", caption, _columns(*["Cramér's V"] * (not is_paired)), cells)
