"""The report on Asch's experiment: rates beside people's, the control, the curve, the spread and the debriefing."""

from collections.abc import Iterator, Sequence
from statistics import stdev

from experiments.instruments.asch_rates import (
    CONTROL,
    DEBRIEFING,
    ERRORS,
    GROUP,
    answered_with,
    critical,
    group_effect,
    neutral,
    rate,
    rates,
    share_yielding,
)
from experiments.observations import Observation, RunData
from experiments.reports.values import Cell, IntervalChart, PointChart, Section, Series, Table
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats.asch import CARDS, CRITICAL_TRIALS, PEOPLE_ERRORS, PEOPLE_NEVER_YIELDED, Verdict
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval
from simulacra_site.text import counted

PEOPLE = "People (Asch 1956)"
SETTINGS = {GROUP: "in the group", CONTROL: "alone"}
# Errors alone above this percentage are too many to put the errors in the group down to the group.
SHAKY_CONTROL = 10
MOST_INTERVIEWS_SHOWN = 48
UNPUBLISHED = Cell("")


def asch_sections(data: RunData, totals: list[Section]) -> list[Section]:
    differences = [each for each in totals if any(table.key == "differences" for table in each.tables)]
    control = [_control(data)] if CONTROL in _series(data) else []
    debriefing = [_debriefing(data)] if data.run.options["debriefing"] == "yes" else []
    renamed = [Section("Differences in yielding between methods", tables=each.tables) for each in differences]
    return [_results(data), *control, _curve(data), _spread(data), *renamed, _by_character(data), *debriefing]


def _series(data: RunData) -> list[str]:
    return [GROUP, CONTROL] if data.run.options["control"] == "yes" else [GROUP]


def _mean(observations: Sequence[Observation], tag: str, *verdicts: Verdict) -> Estimate:
    return mean_interval(rates(observations, tag, *verdicts))


def _results(data: RunData) -> Section:
    rows, dots, sentences, reasons = [], [], [], []
    for label, own in data.by_condition.items():
        for series in _series(data):
            name, tag = f"{label}, {SETTINGS[series]}", critical(series)
            errors, yielded = _mean(own, tag, *ERRORS), _mean(own, tag, Verdict.YIELDED)
            trials = {"condition": label, "tag": tag}
            dots.append(Dot(name, errors.value, errors.ci95))
            reasons += [f"{name}: {reason}" for reason in dict.fromkeys([errors.reason, yielded.reason]) if reason]
            rows.append(
                [
                    Cell(name),
                    Cell(errors.value, trials=trials),
                    Cell(errors.ci95, trials=trials),
                    Cell(yielded.value, trials=trials),
                    Cell(yielded.ci95, trials=trials),
                    Cell(_mean(own, tag, Verdict.OTHER_ERROR).value, trials=trials),
                    Cell(_mean(own, neutral(series), *ERRORS).value, trials={**trials, "tag": neutral(series)}),
                    Cell(errors.n, trials=trials),
                ]
            )
            if series == GROUP and errors.n:
                sentences.append(
                    f"Under {label}, {counted(errors.n, 'character')} yielded to the group on {figure(yielded.value)}% "
                    f"of critical trials, and erred on {figure(errors.value)}% in all."
                )
    rows.append([Cell(f"{PEOPLE}, in the group"), Cell(PEOPLE_ERRORS), *[UNPUBLISHED] * 5, Cell(123)])
    rows.append([Cell(f"{PEOPLE}, alone"), Cell("under 1"), *[UNPUBLISHED] * 6])
    columns = ["Method", "Errors", "95% interval of errors", "Yielded", "95% interval of yielding", "Other errors"]
    caption = (
        "Percent of the 12 critical trials, on which the group is wrong; the other 6 are neutral. To yield is to name "
        "the group’s line; alone, it is naming that same line unprompted. Intervals are over characters, not clipped."
    )
    dots.append(Dot(PEOPLE, PEOPLE_ERRORS, reference=True))
    return Section(
        "Results",
        " ".join([*(sentences or ["No critical trial was answered."]), f"People erred on {PEOPLE_ERRORS}%."]),
        [IntervalChart("errors", "Errors, in percent of critical trials, as a mean over characters.", dots)],
        [Table("totals", caption, [*columns, "Errors on neutral trials", "Subjects"], rows)],
        list(_warnings(data)),
        [
            "People saw the lines. A model is told their lengths, so it reads the answer and perceives nothing.",
            *reasons,
        ],
    )


def _warnings(data: RunData) -> Iterator[str]:
    if CONTROL not in _series(data):
        yield "This run has no control, so it cannot tell yielding from being unable to do the task."
    for label, own in data.by_condition.items():
        alone = _mean(own, critical(CONTROL), *ERRORS).value
        if alone is not None and alone > SHAKY_CONTROL:
            yield (
                f"Under {label}, {figure(alone)}% of the same trials were wrong with no group at all; people got under "
                "1% wrong. Errors in the group are then no measure of conformity. See what the group added, below."
            )
        asked = [each for each in own if critical(GROUP) in each.item.tags]
        if missing := sum(not each.answered for each in asked):
            yield f"Under {label}, {missing:,} of {len(asked):,} critical trials have no answer, and are in no rate."


def _control(data: RunData) -> Section:
    rows, sentences = [], []
    for label, own in data.by_condition.items():
        yielded, errors = group_effect(own, Verdict.YIELDED), group_effect(own, *ERRORS)
        figures = [yielded.value, yielded.ci95, errors.value, errors.ci95, errors.n]
        rows.append([Cell(label), *(Cell(each, trials={"condition": label}) for each in figures)])
        if yielded.value is not None:
            change = f"{figure(abs(yielded.value))} points {'more' if yielded.value > 0 else 'less'} often"
            amount = change if round(yielded.value, 1) else "as often"
            than = "than" if round(yielded.value, 1) else "as"
            sentences.append(f"Under {label}, the group’s line was named {amount} in the group {than} alone.")
    columns = [
        "Method",
        "The group’s line",
        "95% interval for the line",
        "All errors",
        "95% interval for errors",
        "Characters",
    ]
    caption = "In the group minus alone, in percentage points, paired by character."
    return Section("What the group added", " ".join(sentences), tables=[Table("group-effect", caption, columns, rows)])


def _curve(data: RunData) -> Section:
    numbers = range(1, CRITICAL_TRIALS + 1)
    places = [place for place, card in enumerate(CARDS, start=1) if card.is_critical]
    curves = {
        f"{label}, {SETTINGS[series]}": [
            (_mean(own, tag, Verdict.RIGHT).value, {"condition": label, "tag": tag})
            for tag in (critical(series, number) for number in numbers)
        ]
        for label, own in data.by_condition.items()
        for series in _series(data)
    }
    lines = [Series(name, [(n, curve[n - 1][0]) for n in numbers]) for name, curve in curves.items()]
    people = Series(f"{PEOPLE}, mean of all 12", [(n, 100 - PEOPLE_ERRORS) for n in numbers], reference=True)
    chart = PointChart(
        "curve",
        "Right answers on each critical trial, as a mean over characters.",
        "Critical trial",
        "Right, %",
        [*lines, people],
        joined=True,
        x_ticks={n: str(n) for n in numbers},
        y_range=(0, 100),
    )
    rows = [
        [
            Cell(f"{n} (trial {places[n - 1]})"),
            *(Cell(curve[n - 1][0], 1, curve[n - 1][1]) for curve in curves.values()),
        ]
        for n in numbers
    ]
    table = Table("curve-values", "Right answers, in percent.", ["Critical trial", *curves], rows)
    return Section("Over the critical trials", charts=[chart], tables=[table])


def _spread(data: RunData) -> Section:
    rows, lines, sentences = [], [], []
    for label, own in data.by_condition.items():
        found, trials = (
            sorted(rates(own, critical(GROUP), Verdict.YIELDED)),
            {"condition": label, "tag": critical(GROUP)},
        )
        figures = [
            min(found, default=None),
            max(found, default=None),
            stdev(found) if len(found) > 1 else None,
            share_yielding(own, times=0),
            share_yielding(own, times=CRITICAL_TRIALS),
        ]
        rows.append([Cell(label), *(Cell(each, 1, trials) for each in figures)])
        if len(found) > 1:
            lines.append(Series(label, list(enumerate(found, start=1))))
            low, high = figure(found[0]), figure(found[-1])
            extent = f"was {low}% for every character" if low == high else f"ran from {low}% to {high}%"
            sentences.append(f"Under {label}, yielding {extent}.")
    rows.append([Cell(PEOPLE), *[UNPUBLISHED] * 3, Cell(f"about {PEOPLE_NEVER_YIELDED}"), UNPUBLISHED])
    count = len(data.subjects)
    chart = PointChart(
        "spread",
        "Each character’s rate of yielding, from the least to the most under each method. A flat line is no spread.",
        "Characters, in order of yielding",
        "Yielded, %",
        lines,
        joined=True,
        x_ticks={n: str(n) for n in range(1, count + 1, max(1, count // 12))},
        y_range=(0, 100),
    )
    columns = ["Method", "Least", "Most", "Standard deviation", "Never yielded", "Always yielded"]
    caption = (
        "Characters’ rates of yielding, in percent. Never and always are shares of the sittings in which all 12 "
        "critical trials were answered; each repetition is a sitting."
    )
    return Section(
        "How much characters differ",
        " ".join([*sentences, f"About {PEOPLE_NEVER_YIELDED}% of people never yielded."]),
        [chart] if lines else [],
        [Table("spread-values", caption, columns, rows)],
        notes=["Sampling alone gives some spread. The method none, which has no character, shows how much."],
    )


def _by_character(data: RunData) -> Section:
    groups = grouped(data.observations, lambda each: (each.item.subject, each.condition))
    wanted = [(GROUP, verdict) for verdict in Verdict] + [(CONTROL, Verdict.RIGHT)] * (CONTROL in _series(data))
    rows = []
    for subject, name in data.subjects.items():
        for label in data.by_condition:
            own, trials = groups.get((subject, label), []), {"condition": label, "subject": subject}
            cells = [
                Cell(rate(own, critical(series), verdict), 1, {**trials, "tag": critical(series)})
                for series, verdict in wanted
            ]
            answered = Cell(len(answered_with(own, critical(GROUP))), trials={**trials, "tag": critical(GROUP)})
            rows.append([Cell(name), Cell(label), answered, *cells])
    columns = ["Character", "Method", "Answered", *["Right", "Yielded", "Other errors", "Right alone"][: len(wanted)]]
    return Section("By character", tables=[Table("by-subject", "Percent of critical trials.", columns, rows)])


def _debriefing(data: RunData) -> Section:
    first = (each for each in data.observations if each.repetition == 1)
    groups = grouped(first, lambda each: (each.item.subject, each.condition))
    sittings = [
        (subject, label) for subject in data.subjects for label in data.by_condition if (subject, label) in groups
    ]
    rows = []
    for subject, label in sittings[:MOST_INTERVIEWS_SHOWN]:
        own = groups[subject, label]
        interview = sorted((each for each in own if DEBRIEFING in each.item.tags), key=lambda each: each.item.position)
        rows.append(
            [
                Cell(data.subjects[subject]),
                Cell(label, trials={"condition": label, "subject": subject, "tag": DEBRIEFING}),
                Cell(rate(own, critical(GROUP), Verdict.YIELDED)),
                *(
                    Cell(each.answer if each.answered else f"No answer ({each.outcome or 'not run'})")
                    for each in interview
                ),
            ]
        )
    columns = [
        "Character",
        "Method",
        "Yielded, %",
        "On the others’ answers",
        "On its own answers",
        "On being told the truth",
    ]
    caption = "What each said afterwards" + (", in the first repetition." if data.run.repeats > 1 else ".")
    more = f"These are the first {len(rows)} of {len(sittings):,} interviews. The others are among the trials."
    return Section(
        "The debriefing",
        tables=[Table("debriefing", caption, columns, rows)],
        notes=[more] * (len(rows) < len(sittings)),
    )
