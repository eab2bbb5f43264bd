"""Accuracy, correlation and error by method."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from experiments.reports.values import Cell, IntervalChart, Section, Table
from experiments.validation.batteries import ACCURACY, CORRELATION
from experiments.validation.comparing import FLOOR, Comparison
from experiments.validation.report import published
from experiments.validation.report.cells import answers, average, people_rows, said, with_interval
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats import fidelity
from simulacra_site.stats.fidelity import known, mean_of
from simulacra_site.stats.intervals import Estimate
from simulacra_site.text import counted

# Dividing by a self-correlation below this can make one person outweigh the rest.
WEAK_SELF_CORRELATION = 0.3
FEW_PEOPLE = 30
CAPTIONS = {
    ACCURACY: "Accuracy is the share of a person’s first answers that their agent gave too. Normalised, it is divided "
    "by the share that they gave again themselves, on the same items.",
    CORRELATION: "Each person’s scale scores and single numeric answers, put on 0 to 1, are correlated with their "
    "agent’s, and averaged through Fisher’s z. Normalised, each is divided by the person’s correlation with "
    "themselves. Error is the mean absolute difference as a share of the range, and is never normalised.",
}


def overall(comparison: Comparison, kind: str) -> Section:
    by_person = {label: comparison.by_person(kind, label) for label in comparison.sides}
    raw = {label: average(kind, each.raw) for label, each in by_person.items()}
    normalised = {label: mean_of(each.normalised) for label, each in by_person.items()}
    methods = {each.method for each in comparison.data.conditions}
    papers = published.beside(comparison.battery.family, kind, methods)
    is_normalised = any(normalised[label].value is not None for label in comparison.methods)
    notes = [
        "“Most common answer” gives everyone the answer that most of these people gave, with no model. It is chosen "
        "knowing their answers, which flatters it when they are few."
    ]
    if papers:
        notes.append(
            f"The published figures are those of {published.BY}: GPT-4o, 1,052 people (100 for composite agents), "
            "waves two weeks apart. They are a fair yardstick only for the same items and gap."
        )
    return Section(
        f"Agents against their people: {kind}",
        _sentence(comparison, kind, raw, normalised),
        [_chart(kind, normalised if is_normalised else raw, papers, is_normalised=is_normalised)],
        [_table(comparison, kind, raw, normalised, papers)],
        _warnings(comparison, kind, raw),
        notes + (_on_correlations(comparison) if kind == CORRELATION else []),
    )


def _sentence(
    comparison: Comparison, kind: str, raw: Mapping[str, Estimate], normalised: Mapping[str, Estimate]
) -> str:
    for name, estimates in (("normalised", normalised), ("raw", raw)):
        own = {label: each for label, each in estimates.items() if label != FLOOR and each.value is not None}
        if not own:
            continue
        best, *rest = sorted(own, key=lambda label: own[label].value or 0, reverse=True)
        lead = f"The highest {name} {kind} is that of {best}:" if len(own) > 1 else f"Under {best}, {name} {kind} is"
        sentence = f"{lead} {said(own[best])}, over {counted(own[best].n, 'person', 'people')}."
        if rest and not _is_ahead(*(getattr(comparison.by_person(kind, each), name) for each in (best, rest[0]))):
            is_level = own[best].value == own[rest[0]].value
            sentence += f" That of {rest[0]} is the same." if is_level else f" Its lead over {rest[0]} could be chance."
        if name == "raw":
            sentence += " It cannot be normalised: nobody has a self-agreement to divide by."
        else:
            sentence += " At 1, an agent predicts its person as well as they repeat themselves."
            sentence += f" Its raw {kind} is {figure(raw[best].value, 2)}."
        if (floor := estimates[FLOOR].value) is not None:
            sentence += f" With no model, giving everyone the most common answer has a {name} {kind} of "
            sentence += f"{figure(floor, 2)}{', which is higher' * (floor > (own[best].value or 0))}."
        return sentence
    if kind == CORRELATION:
        return (
            "No person has a correlation with their agent: that takes three scales or single numeric items, and "
            "answers that vary on both sides. The tables of constructs and items give correlations across people."
        )
    return "No agent answered an item that its person answered."


def _is_ahead(first: np.ndarray, second: np.ndarray) -> bool:
    interval = mean_of(first - second).ci95
    return interval is not None and interval[0] > 0


def _chart(
    kind: str, estimates: Mapping[str, Estimate], papers: Sequence[published.Published], *, is_normalised: bool
) -> IntervalChart:
    dots = [Dot(label, each.value, each.ci95, label == FLOOR) for label, each in estimates.items()]
    printed = [(each.label, each.normalised if is_normalised else each.raw) for each in papers]
    dots += [Dot(label, value, reference=True) for label, value in printed if value is not None]
    values = [dot.value for dot in dots if dot.value is not None]
    # In steps that leave the plot's five ticks round.
    low = min(0, math.floor(min(values, default=0)))
    high = max(1, math.ceil(max(values, default=1) * 5) / 5 if low == 0 else math.ceil(max(values)))
    title = f"{'Normalised' if is_normalised else 'Raw'} {kind}, as a mean over people."
    return IntervalChart(f"validation-{kind}", title, dots, low, high)


def _table(
    comparison: Comparison,
    kind: str,
    raw: Mapping[str, Estimate],
    normalised: Mapping[str, Estimate],
    papers: Sequence[published.Published],
) -> Table:
    columns = ["Method", "Normalised", "95% interval", "People normalised", "Raw", "95% interval of raw", "People"]
    columns += ["Error", "95% interval of error"] * (kind == CORRELATION)
    rows = []
    for label, side in comparison.sides.items():
        link, who = answers(condition=label), people_rows(label)
        row = [Cell(label), *with_interval(normalised[label], link), Cell(normalised[label].n, trials=who)]
        row += [*with_interval(raw[label], link), Cell(raw[label].n, trials=who)]
        rows.append(row + (with_interval(mean_of(comparison.errors(side)), link) if kind == CORRELATION else []))
    own, blank = average(kind, comparison.own(kind)), Cell("")
    row = [Cell("People against themselves"), *[blank] * 3, *with_interval(own, answers())]
    row.append(Cell(own.n, trials=people_rows()))
    if kind == CORRELATION:
        row += with_interval(mean_of(comparison.errors(comparison.second)), answers())
    rows.append(row)
    for each in papers:
        rows.append(
            [Cell(each.label), published.as_printed(each.normalised), blank, blank, published.as_printed(each.raw)]
        )
    for each in (each for each in papers if each.own):
        rows.append(
            [Cell(f"Published, {each.family}: people against themselves"), *[blank] * 3, published.as_printed(each.own)]
        )
    rows = [row + [blank] * (len(columns) - len(row)) for row in rows]
    return Table(f"validation-{kind}", f"{CAPTIONS[kind]} Means and intervals are over people.", columns, rows)


def _warnings(comparison: Comparison, kind: str, raw: Mapping[str, Estimate]) -> list[str]:
    warnings = []
    if kind == comparison.battery.headline:
        most = max((raw[label].n for label in comparison.methods), default=0)
        if 0 < most < FEW_PEOPLE:
            warnings.append(f"These figures rest on {counted(most, 'person', 'people')}. Read them by their intervals.")
        for label, side in comparison.methods.items():
            if lost := int((comparison.first.answered & ~side.answered).sum()):
                warnings.append(
                    f"Under {label}, {lost:,} of people’s {int(comparison.first.answered.sum()):,} first answers have "
                    "no answer from the agent. They are left out, and are not taken as wrong."
                )
    return warnings + (_on_weak_self_correlations(comparison) if kind == CORRELATION else [])


def _on_weak_self_correlations(comparison: Comparison) -> list[str]:
    found = {label: comparison.by_person(CORRELATION, label) for label in comparison.methods}
    weak = np.any(
        [np.isfinite(each.normalised) & (each.own < WEAK_SELF_CORRELATION) for each in found.values()], axis=0
    )
    if not weak.any():
        return []
    ratios = {label: fidelity.ratio_of_means(each.matched, each.own).value for label, each in found.items()}
    steadier = "; ".join(f"{figure(ratio, 2)} under {label}" for label, ratio in ratios.items())
    return [
        f"The self-correlation of {counted(int(weak.sum()), 'person', 'people')} is below {WEAK_SELF_CORRELATION}, and "
        "dividing by it makes the normalised mean unsteady. The mean correlation divided by the mean self-correlation "
        f"is steadier: {steadier}."
    ]


def _on_correlations(comparison: Comparison) -> list[str]:
    names = [each.name for each in comparison.measures]
    notes = [f"Each person’s figure is taken over {', '.join(names[:12])}{', …' * (len(names) > 12)}."]
    every = [comparison.own(CORRELATION), *(comparison.by_person(CORRELATION, each).raw for each in comparison.sides)]
    if any((np.abs(known(each)) > fidelity.LARGEST_R).any() for each in every):
        notes.append(f"A correlation beyond ±{fidelity.LARGEST_R} is averaged as that, since the z of 1 is infinite.")
    return notes
