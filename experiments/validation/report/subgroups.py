"""For whom the agents fail: the figure by subgroup, and the demographic parity difference."""

import numpy as np

from experiments.reports.values import Cell, IntervalChart, Section, Table
from experiments.validation.batteries import CORRELATION
from experiments.validation.comparing import FLOOR, Comparison
from experiments.validation.people import NOT_RECORDED, attributes_in
from experiments.validation.report import published
from experiments.validation.report.cells import ROWS_SHOWN, answers, average, with_interval
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, p_equals
from simulacra_site.stats.fidelity import known, mean_of
from simulacra_site.stats.parity import SHUFFLES, SMALLEST_GROUP, Parity, parity
from simulacra_site.text import in_natural_order

TITLE = "For whom the agents fail"
MOST_PLOTTED = 24


def memberships(comparison: Comparison) -> dict[str, list[str]]:
    """By attribute, each person's group, or blank."""
    groups = [comparison.people.groups[each] for each in comparison.subjects]
    return {name: [own.get(name, "") for own in groups] for name in attributes_in(groups)}


def parities(comparison: Comparison) -> dict[tuple[str, str], Parity]:
    """By attribute and method, on the raw figure as in the paper."""
    kind = comparison.battery.headline
    found = {
        (name, label): parity(comparison.by_person(kind, label).raw, groups, are_correlations=kind == CORRELATION)
        for name, groups in memberships(comparison).items()
        for label in comparison.sides
    }
    return {key: each for key, each in found.items() if each}


def subgroups(comparison: Comparison) -> Section:
    kind, members = comparison.battery.headline, memberships(comparison)
    if not members:
        return Section(TITLE, "These people have no demographics on record. Import them to compare subgroups.")
    rows, sizes = [], {}
    for name, groups in members.items():
        for group in sorted(set(groups), key=lambda each: (not each, in_natural_order(each))):
            inside = np.array(groups) == group
            for label in comparison.sides:
                found, link = comparison.by_person(kind, label), answers(condition=label, by=name, group=group)
                sizes[name, label, group] = Cell(len(known(found.raw[inside])), trials=link)
                row = [Cell(name), Cell(group or NOT_RECORDED), Cell(label), sizes[name, label, group]]
                row += with_interval(average(kind, found.raw[inside]), link)
                rows.append(row + with_interval(mean_of(found.normalised[inside]), link))
    columns = ["Attribute", "Group", "Method", "People", f"Raw {kind}", "95% interval"]
    columns += ["Normalised", "95% interval of normalised"]
    table = Table("validation-subgroups", "Each subgroup, with its size.", columns, rows, shown=ROWS_SHOWN)
    notes = [f"A group of fewer than {SMALLEST_GROUP} people is listed, but is never taken as the best or the worst."]
    gaps = parities(comparison)
    own = {key: each for key, each in gaps.items() if key[1] != FLOOR}
    if not own:
        sentence = f"No attribute has two groups of {SMALLEST_GROUP} or more, so there is no parity difference."
        return Section(TITLE, sentence, tables=[table], notes=notes)
    (name, label), widest = max(own.items(), key=lambda pair: round(pair[1].difference, 12))
    sentence = (
        f"The widest gap is by {name} under {label}: raw {kind} is {figure(widest.difference, 2)} higher for "
        f"“{widest.best}” than for “{widest.worst}”. Groups of those sizes would differ by "
        f"{figure(widest.by_chance, 2)} by chance ({p_equals(widest.p)})."
    )
    dots = [Dot(f"{key[0]}: {key[1]}", each.difference, reference=key[1] == FLOOR) for key, each in gaps.items()]
    high = next(each for each in (0.2, 0.4, 1, 2) if each >= max(gap.difference for gap in gaps.values()))
    chart = IntervalChart("validation-parity", f"Parity difference in raw {kind}.", dots[:MOST_PLOTTED], 0, high)
    return Section(TITLE, sentence, [chart], [_parity_table(comparison, gaps, sizes), table], notes=notes)


def _parity_table(
    comparison: Comparison, gaps: dict[tuple[str, str], Parity], sizes: dict[tuple[str, str, str], Cell]
) -> Table:
    kind, methods = comparison.battery.headline, {each.label: each.method for each in comparison.data.conditions}
    printed = published.PARITY.get((comparison.battery.family, kind), {})
    rows = [
        [
            *(Cell(name), Cell(label)),
            Cell(each.difference, 3, answers(condition=label, by=name, group=[each.best, each.worst])),
            *(cell for group in (each.best, each.worst) for cell in (Cell(group), sizes[name, label, group])),
            *(Cell(each.by_chance, 3), Cell(each.p, is_p=True)),
            published.as_printed(printed.get(name, {}).get(methods.get(label, ""))),
        ]
        for (name, label), each in gaps.items()
    ]
    columns = ["Attribute", "Method", "Difference", "Best group", "People in the best", "Worst group"]
    columns += ["People in the worst", "By chance", "p", f"Published, {comparison.battery.family}"]
    caption = (
        f"The demographic parity difference: the best group’s raw {kind} minus the worst’s. “By chance” and p come "
        f"from dealing people to groups at random {SHUFFLES} times; p is not corrected for the number of rows."
    )
    return Table("validation-parity", caption, columns, rows, shown=ROWS_SHOWN)
