"""Runs of one instrument side by side, paired by the subjects that they share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from experiments.casting import what_was_asked
from experiments.models import Run
from experiments.reports.measures import measures_of
from experiments.reports.report import report_of, unscored, withdrawal_warnings
from experiments.reports.totals import difference_cells, differences_table, digits_of, unit_of
from experiments.reports.values import Cell, IntervalChart, Section, Table
from experiments.results import ConditionResult, Results
from simulacra_site.llm.models import Outcome
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, interval
from simulacra_site.stats.comparisons import Comparison, holm, paired_comparisons
from simulacra_site.stats.intervals import SIGNIFICANT
from simulacra_site.text import counted, in_natural_order

BySubject = Mapping[Any, float]


@dataclass(frozen=True)
class Side:
    """One condition of one run."""

    run: Run
    result: ConditionResult

    @property
    def label(self) -> str:
        return f"Run {self.run.number}: {self.result.condition.label}"

    @property
    def trials(self) -> dict[str, Any]:
        return {"run": self.run.pk, "condition": self.result.condition.label}


def comparison_of(runs: Sequence[Results], settings: Sequence[Mapping[str, str]]) -> list[Section]:
    """`settings` are each run's, by name. A cell's `trials` also name its run."""
    differing = _settings(runs, settings)
    if stale := [each.data.run.number for each in runs if unscored(each)]:
        warnings = [f"Run {number} was scored by an earlier rule. Rescore it on its page first." for number in stale]
        return [Section("Side by side", warnings=warnings), differing]
    sides = [[Side(each.data.run, result) for result in each.conditions] for each in runs]
    every = [side for own in sides for side in own]
    pairs = [pair for earlier, later in combinations(sides, 2) for pair in _like_with_like(later, earlier)]
    by_measure = _by_measure(runs, pairs)
    if not any(side.result.figures.by_subject for side in every):
        sections = [*by_measure, differing, *map(_own_lead, runs)]
        return [replace(sections[0], warnings=list(_warnings(runs))), *sections[1:]]
    compared = _compared([(a, b, a.result.figures.by_subject, b.result.figures.by_subject) for a, b in pairs])
    tests = [test for test in compared if test]
    paired = [_differences(runs[0], pairs, compared)] if tests else []
    return [_side_by_side(runs, every, tests), *paired, *by_measure, differing, _by_subject(runs, every)]


def _like_with_like(ones: Sequence[Side], others: Sequence[Side]) -> list[tuple[Side, Side]]:
    """The same condition in both runs; failing that the same method; failing that, each against each."""
    pairs = list(product(ones, others))
    for name in ("label", "method"):
        if alike := [
            (a, b) for a, b in pairs if getattr(a.result.condition, name) == getattr(b.result.condition, name)
        ]:
            return alike
    return pairs


def _compared(pairs: Sequence[tuple[Side, Side, BySubject, BySubject]]) -> list[Comparison | None]:
    """Corrected together. None where two sides share nobody."""
    tests = [paired_comparisons({a.label: ones, b.label: others})[0] for a, b, ones, others in pairs]
    corrected = iter(holm([each.p for each in tests if each.p is not None]))
    return [None if each.p is None else replace(each, p_holm=next(corrected)) for each in tests]


def _both(one: Side, other: Side) -> dict[str, Any]:
    return {**one.trials, "against_run": other.run.pk, "against": other.result.condition.label}


def _side_by_side(runs: Sequence[Results], sides: Sequence[Side], tests: Sequence[Comparison]) -> Section:
    instrument, digits, unit = runs[0].instrument, digits_of(runs[0]), unit_of(runs[0])
    estimates = [(side, side.result.figures.estimate) for side in sides]
    rows = [
        [
            Cell(side.label),
            *(Cell(value, digits, side.trials) for value in (each.value, each.ci95, each.n, side.result.trials)),
            Cell(side.result.outcomes[Outcome.ANSWERED], trials={**side.trials, "outcome": Outcome.ANSWERED}),
        ]
        for side, each in estimates
    ]
    columns = ["Run and method", instrument.measure, "95% interval", f"{unit.capitalize()}s", "Trials", "Answered"]
    dots = [Dot(side.label, each.value, each.ci95) for side, each in estimates]
    return Section(
        "Side by side",
        _sentence(tests, digits, unit),
        [IntervalChart("totals", f"{instrument.measure}, as a mean over each run’s {unit}s.", dots, *instrument.scale)],
        [Table("totals", f"Each figure is over all of that run’s {unit}s, shared or not.", columns, rows)],
        warnings=list(_warnings(runs)),
    )


def _sentence(tests: Sequence[Comparison], digits: int, unit: str) -> str:
    if not tests:
        return f"No {unit} has a figure in more than one of these runs, so nothing can be paired."
    widest = max(tests, key=lambda each: abs(each.difference.value or 0))
    gap, over = widest.difference, counted(widest.difference.n, f"shared {unit}")
    if not gap.value:
        return f"On average the runs do not differ over the {unit}s that they share."
    spread = f" (95% interval of the difference {interval(gap.ci95, digits)})" if gap.ci95 else ""
    relation = f"{figure(abs(gap.value), digits)} {'above' if gap.value > 0 else 'below'}"
    opening = "The widest gap: over" if len(tests) > 1 else "Over"
    return f"{opening} {over}, “{widest.first}” scored {relation} “{widest.second}”{spread}. {_verdict(tests)}"


def _verdict(tests: Sequence[Comparison]) -> str:
    clear = sum(each.p_holm is not None and each.p_holm < SIGNIFICANT for each in tests)
    found = counted(clear, "difference") if clear else "No difference"
    return f"{found} between the runs {'are' if clear > 1 else 'is'} clear enough to rule out chance."


def _warnings(runs: Sequence[Results]) -> Iterator[str]:
    for each in runs:
        yield from withdrawal_warnings(each.data.run)
        if missing := sum(result.outcomes[""] for result in each.conditions):
            yield f"Run {each.data.run.number} is not complete: it has no response to {counted(missing, 'trial')}."
    for one, other in combinations((each.data for each in runs), 2):
        both = f"Runs {one.run.number} and {other.run.number}"
        shared = one.subjects.keys() & other.subjects.keys()
        own = [[item for item in data.items if item.subject in shared] for data in (one, other)]
        if len({(item.subject, item.fingerprint) for items in own for item in items}) > len(shared):
            yield f"{both} used different versions of a character. They are paired all the same."
        asked = [{(item.subject, item.text) for item in items} for items in own]
        if asked[0] != asked[1] or what_was_asked(one.run) != what_was_asked(other.run):
            yield f"{both} did not use the same items, so a difference may come from those."


def _differences(first: Results, pairs: Sequence[tuple[Side, Side]], tests: Sequence[Comparison | None]) -> Section:
    digits = digits_of(first)
    rows = [difference_cells(test, digits, _both(*pair)) for pair, test in zip(pairs, tests, strict=True) if test]
    table = differences_table(rows, first, is_exact=all(test.exact for test in tests if test))
    return Section("Differences between runs", tables=[table])


def _by_measure(runs: Sequence[Results], pairs: Sequence[tuple[Side, Side]]) -> list[Section]:
    measures = {each.data.run: measures_of(each) for each in runs}
    matched = [
        (measure, (a, b, ones, measures[b.run].get(replace(measure, condition=b.result.condition.label), {})))
        for a, b in pairs
        for measure, ones in measures[a.run].items()
        if measure.condition == a.result.condition.label
    ]
    compared = zip(matched, _compared([pair for _, pair in matched]), strict=True)
    tests = [(measure, {**_both(a, b), "tag": measure.tag}, test) for (measure, (a, b, *_)), test in compared if test]
    if not tests:
        return []
    rows = [[Cell(measure.name), *difference_cells(test, 2, trials)] for measure, trials, test in tests]
    table = differences_table(rows, runs[0], is_exact=all(test.exact for _, _, test in tests))
    table = replace(table, key="measures", columns=["Measure", *table.columns])
    return [Section("Differences on each measure", _verdict([test for _, _, test in tests]), tables=[table])]


def _settings(runs: Sequence[Results], settings: Sequence[Mapping[str, str]]) -> Section:
    names = list(dict.fromkeys(name for each in settings for name in each))
    differing = [name for name in names if len({each.get(name) for each in settings}) > 1]
    if not differing:
        return Section("What differs in their settings", "Nothing: these runs were set up alike.")
    rows = [[Cell(name), *(Cell(each.get(name, "not set")) for each in settings)] for name in differing]
    columns = ["Setting", *(f"Run {each.data.run.number}" for each in runs)]
    return Section(
        "What differs in their settings",
        tables=[Table("settings", "Every other setting is the same.", columns, rows)],
        notes=["Several settings differ, so a difference cannot be put down to one of them."] * (len(differing) > 1),
    )


def _by_subject(runs: Sequence[Results], sides: Sequence[Side]) -> Section:
    digits, unit = digits_of(runs[0]), unit_of(runs[0])
    asked = {each.data.run.pk: each.data.subjects for each in runs}
    names = {subject: name for own in asked.values() for subject, name in own.items()}
    rows = [
        [
            Cell(name),
            *(
                Cell(side.result.figures.by_subject.get(subject), digits, {**side.trials, "subject": subject})
                if subject in asked[side.run.pk]
                else Cell("")
                for side in sides
            ),
        ]
        for subject, name in sorted(names.items(), key=lambda each: in_natural_order(each[1]))
    ]
    caption = f"{runs[0].instrument.measure}. A cell is empty where the {unit} was not in that run."
    columns = [unit.capitalize(), *(side.label for side in sides)]
    return Section(f"By {unit}", tables=[Table("by-subject", caption, columns, rows)])


def _own_lead(results: Results) -> Section:
    """For an instrument with no single figure: the section that the run's own report leads with."""
    run, lead = results.data.run, report_of(results)[0]

    def of_this_run(cell: Cell) -> Cell:
        return cell if cell.trials is None else replace(cell, trials={"run": run.pk, **cell.trials})

    return replace(
        lead,
        title=f"Run {run.number}: {lead.title}",
        charts=[replace(each, key=f"run-{run.number}-{each.key}") for each in lead.charts],
        tables=[
            replace(each, key=f"run-{run.number}-{each.key}", rows=[list(map(of_this_run, row)) for row in each.rows])
            for each in lead.tables
        ],
    )
