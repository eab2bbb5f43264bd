"""The sections that every instrument with a total shares: by method, between methods, and by subject."""

from collections.abc import Mapping
from itertools import count

from experiments.reports.values import Cell, IntervalChart, Section, Table
from experiments.results import Figures, Results
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, interval
from simulacra_site.stats.comparisons import Comparison
from simulacra_site.stats.intervals import SIGNIFICANT
from simulacra_site.text import and_listed, counted

TIE = 1e-9


def total_sections(results: Results) -> list[Section]:
    if not results.instrument.scorer:
        return []
    differences = [_differences(results)] if results.comparisons else []
    return [_by_method(results), *differences, _by_subject(results)]


def digits_of(results: Results) -> int:
    low, high = results.instrument.scale
    return 1 if high - low > 10 else 2


def unit_of(results: Results) -> str:
    return "character" if all(item.version_id for item in results.data.items) else "subject"


def _floor_label(floor: Figures) -> str:
    return f"No model: {floor.label.lower()}"


def _by_method(results: Results) -> Section:
    instrument, digits, unit = results.instrument, digits_of(results), unit_of(results)
    published = [instrument.published.get(each.condition.method, "") for each in results.conditions]
    shows_published = any(value != "" for value in published)

    def row(label: str, figures: Figures, trials: dict[str, str] | None, theirs: float | str) -> list[Cell]:
        estimate = figures.estimate
        return [
            Cell(label),
            Cell(estimate.value, digits, trials),
            Cell(estimate.ci95 if trials else "", digits, trials),
            Cell(estimate.n, trials=trials),
            *(Cell(split.value, digits, trials and {**trials, "tag": tag}) for tag, split in figures.splits.items()),
            *[Cell(theirs, digits)] * shows_published,
        ]

    methods = [each.figures for each in results.conditions]
    rows = [
        row(each.label, each, {"condition": each.label}, theirs)
        for each, theirs in zip(methods, published, strict=True)
    ]
    rows += [row(_floor_label(each), each, None, "") for each in results.floors]
    columns = ["Method", instrument.measure, "95% interval", f"{unit.capitalize()}s", *instrument.splits.values()]
    dots = [Dot(each.label, each.estimate.value, each.estimate.ci95) for each in methods]
    dots += [Dot(_floor_label(each), each.estimate.value, reference=True) for each in results.floors]
    reasons: dict[str, list[str]] = {}
    for each in methods:
        reasons.setdefault(each.estimate.reason, []).append(each.label)
    return Section(
        "Results",
        _sentence(results),
        [IntervalChart("totals", f"{instrument.measure}, as a mean over {unit}s.", dots, *instrument.scale)],
        [
            Table(
                "totals",
                f"The intervals are over {unit}s, and are not clipped to the scale.",
                columns + ["Published, another model"] * shows_published,
                rows,
            )
        ],
        notes=[
            *[f"Published: {instrument.published_by}"] * shows_published,
            *(f"{', '.join(labels)}: {reason}" for reason, labels in reasons.items() if reason),
        ],
    )


def _sentence(results: Results) -> str:
    values = {each.figures.label: each.figures.estimate for each in results.conditions if each.figures.by_subject}
    if not values:
        return "Nothing has been answered, so there is no figure."
    digits, (low, high) = digits_of(results), results.instrument.scale
    top = max(each.value or 0 for each in values.values())
    best = [label for label, each in values.items() if abs((each.value or 0) - top) < TIE]
    estimate = values[best[0]]
    verb = "scored" if len(values) == 1 else "scored highest," if len(best) == 1 else "tied for highest, with"
    scale = f"out of {high:g}" if low == 0 else f"on a scale from {figure(low, 0)} to {high:g}"
    spread = f" (95% interval {interval(estimate.ci95, digits)})" if estimate.ci95 and len(best) == 1 else ""
    over = counted(estimate.n, unit_of(results))
    # "None scored highest" would say that no method did.
    named = and_listed(best)
    if "none" in best:
        named = f"the method{'s' * (len(best) > 1)} {named}"
    sentences = [f"Over {over}, {named} {verb} {figure(top, digits)} {scale}{spread}."]
    if floors := [each.estimate.value for each in results.floors if each.estimate.value is not None]:
        relation = "above" if top > max(floors) + TIE else "no better than"
        sentences.append(
            f"That is {relation} the {figure(max(floors), digits)} that can be scored with no model at all."
        )
    if results.comparisons:
        clear = sum(each.p_holm is not None and each.p_holm < SIGNIFICANT for each in results.comparisons)
        found = counted(clear, "difference") if clear else "No difference"
        sentences.append(f"{found} between methods {'are' if clear > 1 else 'is'} clear enough to rule out chance.")
        needed = fewest_subjects(sum(each.p is not None for each in results.comparisons))
        if not clear and max(each.difference.n for each in results.comparisons) < needed:
            sentences.append(f"Even a large one could not be, with fewer than {needed} {unit_of(results)}s.")
    return " ".join(sentences)


def fewest_subjects(tests: int) -> int:
    """Below this, even the least p of a sign-flip test, 2 in 2ⁿ, does not survive Holm's correction."""
    return next(n for n in count(1) if max(tests, 1) * 2 / 2**n < SIGNIFICANT)


def _differences(results: Results) -> Section:
    tests, digits = results.comparisons, digits_of(results)
    rows = [difference_cells(each, digits, {"condition": each.first, "against": each.second}) for each in tests]
    table = differences_table(rows, results, is_exact=all(each.exact for each in tests))
    return Section("Differences between methods", tables=[table])


def difference_cells(test: Comparison, digits: int, trials: Mapping[str, object]) -> list[Cell]:
    difference = test.difference
    return [
        Cell(f"{test.first} minus {test.second}"),
        *(Cell(value, digits, trials) for value in (difference.value, difference.ci95, difference.n)),
        *(Cell(p, trials=trials, is_p=True) for p in (test.p, test.p_holm)),
    ]


def differences_table(rows: list[list[Cell]], results: Results, *, is_exact: bool) -> Table:
    unit, test = unit_of(results), "an exact" if is_exact else "a seeded"
    needed = fewest_subjects(sum(row[-1].value is not None for row in rows))
    caption = (
        f"Paired by {unit}, with {test} sign-flip test. "
        f"With fewer than {needed} {unit}s no corrected p can fall below 0.05."
    )
    columns = ["Comparison", "Difference", "95% interval", f"{unit.capitalize()}s", "p", "p, Holm-corrected"]
    return Table("differences", caption, columns, rows)


def _by_subject(results: Results) -> Section:
    digits, unit = digits_of(results), unit_of(results)
    methods = [each.figures for each in results.conditions]
    rows = [
        [
            Cell(name),
            *(
                Cell(each.by_subject.get(subject), digits, {"condition": each.label, "subject": subject})
                for each in methods
            ),
            *(Cell(each.by_subject.get(subject), digits) for each in results.floors),
        ]
        for subject, name in results.data.subjects.items()
    ]
    columns = [unit.capitalize(), *(each.label for each in methods), *map(_floor_label, results.floors)]
    return Section(f"By {unit}", tables=[Table("by-subject", f"{results.instrument.measure}.", columns, rows)])
