"""A questionnaire's report: arms compared, scales, then each question, all by method."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from textwrap import shorten

import numpy as np

from experiments.instruments import questionnaire_arms
from experiments.instruments.questionnaire_scores import Answers, Group, tag
from experiments.library.questionnaires import Question
from experiments.observations import RunData
from experiments.reports.values import Cell, Chart, HeatMap, IntervalChart, Section, Table
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, figure_and_interval
from simulacra_site.stats.comparisons import paired_comparisons
from simulacra_site.stats.intervals import Estimate, mean_interval
from simulacra_site.stats.scales import FEW_SITTINGS, LEAST_PERCENT_ANSWERED, cronbach_alpha
from simulacra_site.text import counted

OPEN_ANSWERS_SHOWN = 20
MOST_SENTENCES = 4
MOST_BINS = 11


def sections(data: RunData) -> list[Section]:
    answers = Answers(data)
    questionnaire, materials = answers.questionnaire, data.run.materials
    scales = [_scale(answers, number, name, own) for number, (name, own) in enumerate(questionnaire.scales.items(), 1)]
    items = [_question(answers, number, each) for number, each in enumerate(questionnaire.questions.values(), 1)]
    first, *rest = [*questionnaire_arms.sections(answers), *scales, *items]
    return [
        replace(first, notes=[*first.notes, f"This is {materials['title']}, version {materials['version']}."]),
        *rest,
    ]


def _means(key: str, title: str, estimates: Mapping[str, Estimate], bounds: tuple[float, float] | None) -> list[Chart]:
    dots = [Dot(label, each.value, each.ci95) for label, each in estimates.items()]
    return [IntervalChart(key, title, dots, *bounds)] if bounds else []


def _sentence(estimates: Mapping[str, Estimate]) -> str:
    known = {label: each for label, each in estimates.items() if each.value is not None}
    if not known:
        return "Too little was answered to give a mean."
    if len(known) > MOST_SENTENCES:
        means = sorted((each.value, label) for label, each in known.items())
        low, high = (f"{figure(mean, 2)} ({label})" for mean, label in (means[0], means[-1]))
        return f"The means run from {low} to {high}."
    parts = [f"{figure_and_interval(each.value, each.ci95, 2)} under {label}" for label, each in known.items()]
    return f"The mean is {'; '.join(parts)}."


def _scale(answers: Answers, number: int, name: str, scale: list[Question]) -> Section:
    rows, estimates, reasons, warnings = [], {}, dict[str, None](), []
    by_method: dict[str, dict[Hashable, list[float]]] = {}
    for group in answers.asked(*scale):
        scores, sittings, trials = group.scale_scores(scale), group.sittings(scale), group.trials("scale", name)
        mean = estimates[group.label] = mean_interval(list(scores.values()))
        alpha = cronbach_alpha(list(sittings.values()), independent=answers.data.run.repeats == 1)
        reasons |= dict.fromkeys(filter(None, (mean.reason, alpha.reason)))
        rows.append(
            [
                *group.heading,
                *(Cell(mean.value, 2, trials), Cell(mean.ci95, 2), Cell(mean.n)),
                *(Cell(alpha.value, 2, trials), Cell(alpha.ci95, 2), Cell(alpha.n)),
            ]
        )
        for subject, score in scores.items():
            by_method.setdefault(group.condition, {}).setdefault(subject, []).append(score)
        if lost := len({subject for subject, _ in sittings}) - len(scores):
            warnings.append(
                f"Under {group.label}, {counted(lost, 'subject')} answered under {LEAST_PERCENT_ANSWERED}% of the "
                "scale's items, and had no score."
            )
        if (alpha.value or 0) < 0:
            warnings.append(f"Under {group.label}, alpha is negative: the answers to the items run against each other.")
        if alpha.value is not None and alpha.n < FEW_SITTINGS:
            reasons[f"With fewer than {FEW_SITTINGS} complete sets of answers, alpha says little."] = None
    listed = ", ".join(f"{each.code}{' (reversed)' * each.reversed}" for each in scale)
    columns = [*answers.headings, "Mean", "95% interval", "Subjects", "Alpha", "95% interval of alpha", "Complete sets"]
    caption = f"The mean of {listed}. Intervals are over subjects, and are not clipped to the scale."
    return Section(
        f"Scale: {name}",
        _sentence(estimates),
        _means(f"scale-{number}", f"{name}, as a mean over subjects.", estimates, scale[0].bounds),
        [Table(f"scale-{number}", caption, columns, rows), *_between_methods(number, name, by_method)],
        warnings,
        list(reasons),
    )


def _between_methods(number: int, name: str, by_method: Mapping[str, Mapping[Hashable, list[float]]]) -> list[Table]:
    scores = {label: {subject: fmean(own) for subject, own in each.items()} for label, each in by_method.items()}
    rows = [
        [
            Cell(f"{each.first} minus {each.second}"),
            Cell(each.difference.value, 2, {"tag": tag("scale", name)}),
            *(Cell(each.difference.ci95, 2), Cell(each.difference.n)),
            *(Cell(each.p, is_p=True), Cell(each.p_holm, is_p=True)),
        ]
        for each in paired_comparisons(scores)
        if each.difference.n
    ]
    caption = (
        "Methods compared, paired by subject, with a sign-flip test. With fewer than six, no p can fall below 0.05."
    )
    columns = ["Comparison", "Difference", "95% interval", "Subjects", "p", "p, Holm-corrected"]
    return [Table(f"scale-{number}-methods", caption, columns, rows)] if rows else []


def _question(answers: Answers, number: int, question: Question) -> Section:
    groups, key = list(answers.asked(question)), f"item-{number}"
    wordings = {each.text: each for each in answers.questionnaire.items if each.code == question.code}
    title = f"{question.code}: {shorten(question.text, 140, placeholder='…')}"
    notes = [f"In {', '.join(each.arms)}: {text}" for text, each in wordings.items() if len(wordings) > 1]
    section = {"open": _open, "number": _number}.get(question.kind, _options)(answers, key, question, groups)
    return replace(section, title=title, notes=[*notes, *section.notes])


def _counts(group: Group, question: Question) -> list[Cell]:
    answered, trials = len(group.answered(question)), group.trials("item", question.code)
    return [Cell(answered, trials=trials), Cell(len(group.by_code[question.code]) - answered, trials=trials)]


def _mean_cells(group: Group, question: Question, mean: Estimate) -> list[Cell]:
    return [Cell(mean.value, 2, group.trials("item", question.code)), Cell(mean.ci95, 2), Cell(mean.n)]


def _options(answers: Answers, key: str, question: Question, groups: list[Group]) -> Section:
    many, is_rating = question.kind == "multiple", question.kind == "likert"
    rows, shares, estimates, everyone = [], {}, {}, Counter[str]()
    for group in groups:
        given, trials = group.answered(question), group.trials("item", question.code)
        counts = Counter(option for each in given for option in (set(each.answer) if many else [each.answer]))
        everyone += counts
        row = [
            *group.heading,
            *(Cell(counts[each], trials=trials) for each in question.options),
            *_counts(group, question),
        ]
        if given:
            shares[group.label] = [100 * counts[each] / len(given) for each in question.options]
        if is_rating:
            estimates[group.label] = mean_interval(list(group.values(question).values()))
            row += _mean_cells(group, question, estimates[group.label])
        rows.append(row)
    columns = [
        *answers.headings,
        *question.options,
        "Answered",
        "Unanswered",
        *["Mean", "95% interval", "Subjects"] * is_rating,
    ]
    caption = "How often each answer was given." + " The mean is over subjects, and is not reversed." * is_rating
    chart = HeatMap(
        key,
        "Percentage of answers.",
        "Answer",
        ", ".join(answers.headings),
        question.options,
        [*shares],
        [*shares.values()],
    )
    most = max(everyone.values(), default=0)
    usual = " and ".join(f"“{each}”" for each in question.options if everyone[each] == most)
    total = sum(len(group.answered(question)) for group in groups)
    points = "; ".join(f"{each} is {'not counted' if n is None else f'{n:g}'}" for each, n in question.points.items())
    return Section(
        "",
        f"Most often given: {usual}, in {most:,} of {counted(total, 'answer')}." if most else "Nothing was answered.",
        [chart] if shares else [],
        [Table(key, caption, columns, rows)],
        notes=[f"{points}."]
        * (is_rating and list(question.points.values()) != list(range(1, len(question.options) + 1))),
    )


def _number(answers: Answers, key: str, question: Question, groups: list[Group]) -> Section:
    rows, estimates, numbers = [], {}, {}
    for group in groups:
        if given := [float(each.answer) for each in group.answered(question)]:
            numbers[group.label] = given
        mean = estimates[group.label] = mean_interval(list(group.values(question).values()))
        quartiles = np.percentile(given, [0, 25, 50, 75, 100]).tolist() if given else [None] * 5
        spread = [Cell(each, 2, group.trials("item", question.code)) for each in quartiles]
        rows.append([*group.heading, *_mean_cells(group, question, mean), *spread, *_counts(group, question)])
    columns = [
        *answers.headings,
        "Mean",
        "95% interval",
        "Subjects",
        "Lowest",
        "First quartile",
        "Median",
        "Third quartile",
    ]
    caption = "The mean and its interval are over subjects; the rest is over all answers."
    table = Table(key, caption, [*columns, "Highest", "Answered", "Unanswered"], rows)
    return Section("", _sentence(estimates), [_histogram(answers, key, numbers)] if numbers else [], [table])


def _histogram(answers: Answers, key: str, numbers: Mapping[str, list[float]]) -> HeatMap:
    """A column for each number that was given or, if there are many, for each of some equal ranges."""
    given = sorted({each for own in numbers.values() for each in own})
    if len(given) <= MOST_BINS:
        columns, edges = [f"{each:.10g}" for each in given], [*given, np.inf]
    else:
        edges = np.linspace(given[0], given[-1], MOST_BINS).tolist()
        columns = [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)]
    shares = [(100 * np.histogram(own, edges)[0] / len(own)).tolist() for own in numbers.values()]
    return HeatMap(key, "Percentage of answers.", "Answer", ", ".join(answers.headings), columns, [*numbers], shares)


def _open(answers: Answers, key: str, question: Question, groups: list[Group]) -> Section:
    rows = [
        [
            Cell(each.item.subject_name, trials={**group.trials("item", question.code), "subject": each.item.subject}),
            *group.heading,
            Cell(each.answer),
        ]
        for group in groups
        for each in group.answered(question)[:OPEN_ANSWERS_SHOWN]
    ]
    counts = [[*group.heading, *_counts(group, question)] for group in groups]
    is_cut = len(rows) < sum(len(group.answered(question)) for group in groups)
    caption = (
        f"The first {OPEN_ANSWERS_SHOWN} answers of each group. The counts below open them all."
        if is_cut
        else "The answers."
    )
    return Section(
        "",
        tables=[
            Table(key, caption, ["Subject", *answers.headings, "Answer"], rows),
            Table(f"{key}-counts", "How many answered.", [*answers.headings, "Answered", "Unanswered"], counts),
        ],
    )
