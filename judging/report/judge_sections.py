"""The report's parts on how the judges scored: agreement, leniency and disputes. None needs the key."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean

from experiments.reports.values import Cell, HeatMap, IntervalChart, Section, Table
from judging.report import agreement_tables
from judging.report.data import TASKS, Rating, StudyData, scores_in
from judging.report.score_sections import estimate_cells
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats import agreement as stats
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval
from simulacra_site.text import counted

MOST_DISPUTED = 10
NESTED = (
    "The headline’s interval allows for items of one character being alike, and speaks for other characters and other "
    "judges, so it is wide when either are few. For a positive ICC it is cut off at 0, below which no true ICC lies. "
    "The six forms’ own intervals are not cut off, and take every item to be independent."
)


def task_agreement(data: StudyData, ratings: Iterable[Rating], task: str) -> stats.Agreement:
    place = {judge.name: number for number, judge in enumerate(data.judges)}
    own = sorted((each for each in ratings if each.task == task), key=lambda each: (place[each.judge], each.item))
    return stats.agreement(
        [stats.Rating(f"item {each.item}", each.judge, each.score) for each in own],
        categories=range(1, len(data.options[task]) + 1),
        characters={f"item {each.item}": each.character for each in own},
    )


def agreement_section(data: StudyData, ratings: Sequence[Rating], task: str, found: stats.Agreement) -> Section:
    title, behind = f"Agreement on {TASKS[task].lower()}", {"task": task}
    sentence, notes = agreement_tables.headline_sentence(found), agreement_tables.agreement_notes(found)
    # An item with one rating still counts in the scores.
    notes = [note.replace("Left out of every figure", "Left out of every figure on agreement") for note in notes]
    if not found.pairs and found.headline.value is None:
        return Section(title, sentence, notes=notes)
    tables = [
        agreement_tables.forms_table(found, f"{task}-icc", behind),
        agreement_tables.other_figures_table(found, f"{task}-alpha", behind),
        agreement_tables.pairs_table(found, f"{task}-pairs", behind),
    ]
    return Section(
        title,
        f"{sentence} Krippendorff’s alpha (ordinal) is {figure(found.alpha.ordinal, 3)}.",
        [judge_against_judge(data, [each for each in ratings if each.task == task], task)],
        [table for table in tables if table.rows],
        notes=[*notes[:1], *([NESTED] if found.headline.ci95 else []), *notes[1:]],
    )


def judge_against_judge(data: StudyData, ratings: Sequence[Rating], task: str) -> HeatMap:
    labels = [f"{number}. {label}" for number, label in enumerate(data.options[task], 1)]
    counts = [[0] * len(labels) for _ in labels]
    for own in grouped(ratings, lambda each: each.item).values():
        for first, second in combinations(scores_in(own), 2):
            counts[first - 1][second - 1] += 1
    rated = {each.judge for each in ratings}
    names = [judge.name for judge in data.judges if judge.name in rated]
    down, across = names if len(names) == 2 else ("The lower-numbered judge", "The higher-numbered judge")
    title = "Judge against judge: how often each pair of scores was given to one item. The diagonal is agreement."
    return HeatMap(f"{task}-judge-against-judge", title, across, down, labels, labels, counts)


def leniencies(ratings: Sequence[Rating]) -> dict[str, Estimate]:
    """How far each judge scores above their colleagues on the same items, as a mean over characters."""
    gaps: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for own in grouped(ratings, lambda each: each.item).values():
        scores = scores_in(own)
        for rating, score in zip(own, scores, strict=True) if len(own) > 1 else ():
            gaps[rating.judge][rating.character].append(score - (sum(scores) - score) / (len(own) - 1))
    return {judge: mean_interval([fmean(each) for each in own.values()]) for judge, own in gaps.items()}


def leniency_section(data: StudyData, ratings: Sequence[Rating]) -> Section:
    found, by_judge = leniencies(ratings), grouped(ratings, lambda each: each.judge)
    nobody = Estimate(None, None, 0)
    judges = [judge for judge in data.judges if judge.name in by_judge]
    rows = [
        [
            Cell(judge.name),
            Cell(judge.side.capitalize()),
            Cell(len(by_judge[judge.name]), trials={"judge": judge.name}),
            Cell(fmean(scores_in(by_judge[judge.name])), 2, {"judge": judge.name}),
            *estimate_cells(found.get(judge.name, nobody), {"beside": judge.name}, 2),
            Cell(" ".join(judge.warnings)),
        ]
        for judge in judges
    ]
    dots = [Dot(each.name, found[each.name].value, found[each.name].ci95) for each in judges if each.name in found]
    reach = max(1, math.ceil(max((abs(dot.value or 0) + 0.5 for dot in dots), default=0)))
    title = "Scale points above the other judges of the same items."
    table = Table(
        "leniency",
        "Leniency is a mean over characters, with a t interval, so a judge of one character has no interval.",
        ["Judge", "Side", "Ratings", "Mean score", "Leniency", "95% interval", "Warnings"],
        rows,
    )
    charts = [IntervalChart("leniencies", title, dots, -reach, reach)] if dots else []
    return Section("Each judge’s leniency", _furthest(dots), charts, [table])


def _furthest(dots: Sequence[Dot]) -> str:
    if not dots:
        return "No item was scored by two judges, so there is nobody to compare a judge with."
    dot = max(dots, key=lambda each: (round(abs(each.value or 0), 9), each.value))
    gap, side = figure(abs(dot.value or 0), 2), "above" if (dot.value or 0) > 0 else "below"
    if not float(gap):
        return "On average, no judge scores above or below their colleagues."
    return f"The largest gap is {dot.label}’s: {gap} scale points {side} colleagues."


def disputes_section(data: StudyData, ratings: Sequence[Rating]) -> Section:
    def gap(own: list[Rating]) -> int:
        return max(scores_in(own)) - min(scores_in(own))

    shared = [own for own in grouped(ratings, lambda each: each.item).values() if len(own) > 1]
    disputed = sorted(
        filter(gap, shared), key=lambda own: (-gap(own) / (len(data.options[own[0].task]) - 1), own[0].item)
    )
    rows = [
        [
            Cell(f"Item {own[0].item}", trials={"item": own[0].item}),
            Cell(TASKS[own[0].task]),
            Cell(own[0].character),
            *([Cell(own[0].method)] if data.is_unblinded else []),
            Cell("; ".join(f"{each.judge}: {each.score}" for each in own)),
            Cell(gap(own), trials={"item": own[0].item}),
        ]
        for own in disputed[:MOST_DISPUTED]
    ]
    columns = ["Item", "Task", "Character", *(["Method"] if data.is_unblinded else []), "Scores", "Gap"]
    far = sum(gap(own) > 1 for own in shared)
    hidden = "The items’ texts stay hidden until unblinding, because an answer can be looked up in its run."
    return Section(
        "The most disputed items",
        f"Judges were more than one point apart on {far:,} of {counted(len(shared), 'item')}.",
        tables=[Table("disputed", "The items with the widest gap between two judges.", columns, rows)] if rows else [],
        notes=[hidden] if rows and not data.is_unblinded else [],
    )
