"""Who and what was compared, why the others were not, and the gap between the waves."""

from collections import Counter
from statistics import median

import numpy as np

from experiments.reports.values import Cell, Section, Table
from experiments.validation.batteries import ACCURACY
from experiments.validation.comparing import Comparison
from experiments.validation.report import published
from experiments.validation.report.cells import answers, people_rows
from simulacra_site.pages.templatetags.pages import figure
from simulacra_site.stats.fidelity import mean_of
from simulacra_site.text import counted, first_few

COUNTED = "Has both figures"
REASONS = {
    "No first wave": "They have no first answer to any item compared, so they are in no figure.",
    "Agent did not answer": "Their agent answered nothing that they did, so they are in no figure.",
    "No figure": "Too little could be compared, or one side’s answers do not vary. A correlation needs three that do.",
    "No second wave": "They answered none of these items again. They count in the raw figure only.",
    "No self-agreement": "Their agreement with themselves is zero, negative or undefined, so nothing can be divided "
    "by it. They count in the raw figure only.",
}
USUAL_GAPS = range(7, 29)
MOST_NAMED = 12


def standing(comparison: Comparison, label: str) -> list[str]:
    """For each person: that they count in the leading figure, or the first reason why not."""
    found, side = comparison.by_person(comparison.battery.headline, label), comparison.sides[label]
    lacks = [
        ~comparison.first.answered.any(axis=1),
        ~side.answered.any(axis=1),
        np.isnan(found.raw),
        ~(side.answered & comparison.second.answered).any(axis=1),
        np.isnan(found.normalised),
    ]
    return list(map(str, np.select(lacks, list(REASONS), COUNTED)))


def who_was_compared(comparison: Comparison) -> Section:
    counts = {label: Counter(standing(comparison, label)) for label in comparison.methods}
    reasons = [reason for reason in REASONS if any(own[reason] for own in counts.values())]
    rows = [
        [Cell(label), *(Cell(own[each], trials=people_rows(f"{label}|{each}")) for each in [COUNTED, *reasons])]
        for label, own in counts.items()
    ]
    caption = f"How many people have a raw and a normalised {comparison.battery.headline}, and why the others do not."
    tables = [Table("validation-standing", caption, ["Method", COUNTED, *reasons], rows)]
    sentence = f"The run has {counted(len(comparison.subjects), 'person', 'people')}, compared on "
    sentence += f"{counted(len(comparison.keys), 'item')}."
    if gaps := comparison.gaps:
        sentence += f" Their waves are a median of {_days(median(gaps))} apart."
        cells = [Cell(each, 1, answers()) for each in (len(gaps), float(median(gaps)), min(gaps), max(gaps))]
        rows = [
            [Cell("These people"), *cells],
            [Cell("Published"), Cell(""), Cell(published.GAP_DAYS), *[Cell("")] * 2],
        ]
        columns = ["Waves of", "People with both dates", "Median", "Shortest", "Longest"]
        tables.append(Table("validation-gap", "Days between the two waves.", columns, rows))
    notes = [f"{reason}: {REASONS[reason][0].lower()}{REASONS[reason][1:]}" for reason in reasons]
    return Section("Who was compared", sentence, [], tables, _of_items(comparison), notes + _left_out(comparison))


def gap_in_brief(comparison: Comparison) -> str:
    """For the report's first sentences, since its warnings come below the tables."""
    if not comparison.gaps or not comparison.second.answered.any():
        return ""
    days = median(comparison.gaps)
    effect = ", which inflates normalised figures" if days >= USUAL_GAPS.stop else ""
    return f" The waves are {_days(days)} apart{effect}."


def _days(number: float) -> str:
    return f"{number:,g} day{'s' * (number != 1)}"


def gap_warnings(comparison: Comparison) -> list[str]:
    if not comparison.second.answered.any():
        return []
    if not (gaps := comparison.gaps):
        return [
            "The waves have no dates, so their gap is unknown. The longer it is, the less people agree with "
            "themselves, and the higher the normalised figures."
        ]
    warnings, days = [], median(gaps)
    if backwards := sum(each < 0 for each in gaps):
        warnings.append(f"For {counted(backwards, 'person', 'people')}, wave 2 is dated before wave 1.")
    apart = f"The waves are {_days(days)} apart, against {published.GAP_DAYS} in the published study."
    if days >= USUAL_GAPS.stop:
        effect = "People really change in that time, which lowers self-agreement and inflates the normalised figures."
    elif days < USUAL_GAPS.start:
        effect = "People remember their answers, which raises self-agreement and lowers the normalised figures."
    else:
        return warnings
    return [*warnings, f"{apart} {effect}{_at_the_published_gap(comparison)}"]


def _at_the_published_gap(comparison: Comparison) -> str:
    if comparison.battery.headline != ACCURACY:
        return ""
    pairs = {}
    for label in comparison.methods:
        each = comparison.by_person(ACCURACY, label)
        if (found := mean_of(each.normalised).value) is not None:
            pairs[label] = found, float(each.matched[np.isfinite(each.normalised)].mean()) / published.SELF_AGREEMENT
    if not pairs:
        return ""
    best = max(pairs, key=pairs.__getitem__)
    return (
        f" These people agree with themselves at {figure(mean_of(comparison.own(ACCURACY)).value, 2)}. At the "
        f"published GSS self-agreement of {published.SELF_AGREEMENT:.2f}, {best} would score "
        f"{figure(pairs[best][1], 2)} and not {figure(pairs[best][0], 2)}."
    )


def _of_items(comparison: Comparison) -> list[str]:
    warnings = []
    if reworded := comparison.people.reworded:
        warnings.append(
            f"People answered another wording of {first_few(list(reworded), MOST_NAMED)} than their agents, so "
            f"{counted(sum(reworded.values()), 'answer')} cannot be compared. Run the version that they answered."
        )
    if aside := comparison.set_aside:
        warnings.append(
            f"{counted(aside.total(), 'answer')} of people to {first_few(sorted(aside), MOST_NAMED)} could not be "
            "given in this run’s version of the instrument, and so cannot be compared."
        )
    return warnings


def _left_out(comparison: Comparison) -> list[str]:
    questions, has_answers = comparison.battery.questions, np.asarray(comparison.first.answered.any(axis=0))
    lists = {
        "Left out under every method, since demographic agents are built from them": list(
            comparison.people.demographic
        ),
        "Left out, since open answers cannot be matched": [key for key in questions if questions[key].kind == "open"],
        "Nobody in the run has a first answer to": [
            k for k, has in zip(comparison.keys, has_answers, strict=True) if not has
        ],
    }
    return [f"{why}: {first_few(keys, MOST_NAMED)}." for why, keys in lists.items() if keys]
