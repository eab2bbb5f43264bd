"""The report's parts on scores by method. They exist only once a study is unblinded."""

import math
from collections.abc import Iterable, Mapping

from experiments.reports.values import Cell, IntervalChart, Section, Table
from judging.report import published
from judging.report.data import FIT, SIMILARITY, TASKS, StudyData
from judging.report.method_scores import FINAL, MethodScores, Results
from simulacra_site.pages.plots import Dot
from simulacra_site.pages.templatetags.pages import figure, interval, p_equals
from simulacra_site.stats.comparisons import Comparison
from simulacra_site.stats.intervals import SIGNIFICANT, Estimate
from simulacra_site.text import counted

PARTS = {FINAL: "Final score", **TASKS}


def estimate_cells(estimate: Estimate, behind: Mapping[str, object], digits: int = 1) -> list[Cell]:
    return [
        Cell(estimate.value, digits, behind if estimate.value is not None else None),
        Cell(estimate.ci95, digits, behind if estimate.ci95 else None),
    ]


def ratings_behind(part: str, *methods: MethodScores) -> dict[str, object]:
    """A character that lacks one of the scores is in no figure that needs them all."""
    rated = {character for each in methods for task in TASKS for character in each.by_character[task]}
    without = sorted(name for name in rated if any(name not in each.by_character[part] for each in methods))
    return {"method": [each.label for each in methods], "task": [] if part == FINAL else part, "without": without}


def scores_section(data: StudyData, results: Results) -> Section:
    dots = [Dot(each.label, each.final.value, each.final.ci95) for each in results.methods]
    kinds = {each.kind for each in data.methods}
    references = [
        Dot(f"{kind} ({published.SOURCE})", score, reference=True)
        for kind, score in published.OBSERVER.items()
        if kind in kinds
    ]
    rows = [
        [
            Cell(each.label),
            *(
                cell
                for part in (FIT, SIMILARITY, FINAL)
                for cell in estimate_cells(each.estimate(part), ratings_behind(part, each))
            ),
            Cell(each.final.n, trials=ratings_behind(FINAL, each)),
        ]
        for each in results.methods
    ]
    columns = ["Method"]
    for name in ("Description matching (50)", "Response similarity (50)", "Final score (100)"):
        columns += [name, "95% interval"]
    table = Table("scores", "Means over characters, with 95% t intervals.", [*columns, "Characters"], rows)
    reasons = [
        f"{each.label}, {name.lower()}: {reason}"
        for each in results.methods
        for part, name in PARTS.items()
        if (reason := each.estimate(part).reason) and data.design.characters > 1
    ]
    if data.design.characters == 1:
        reasons = ["With one character there is no interval: the character is the unit of analysis."]
    return Section(
        "Scores by method",
        _highest(results),
        [IntervalChart("final-scores", "Final score, out of 100: the mean over characters.", [*dots, *references])],
        [table],
        warnings=list(_unequal(data, results)),
        notes=[*reasons, *([published.NOTE] if references else [])],
    )


def _highest(results: Results) -> str:
    scored = [each for each in results.methods if each.final.value is not None]
    if not scored:
        return "There is no final score, because no character was scored in both tasks."
    top = max(each.final.value or 0 for each in scored)
    best = [each for each in scored if math.isclose(each.final.value or 0, top)]
    if len(best) > 1:
        return f"The highest final score is {figure(top)} out of 100, for {' and '.join(each.label for each in best)}."
    final = best[0].final
    spread = f"95% interval {interval(final.ci95)}; " if final.ci95 else ""
    return (
        f"The {'highest ' if len(scored) > 1 else ''}final score is {figure(top)} out of 100, for {best[0].label} "
        f"({spread}{counted(final.n, 'character')})."
    )


def _unequal(data: StudyData, results: Results) -> Iterable[str]:
    for each in results.methods:
        if 0 < each.final.n < data.design.characters:
            yield (
                f"{each.label} has a final score for only {each.final.n} of the {data.design.characters} characters. "
                "Compare methods by the paired differences, which use the characters that both have."
            )


def differences_section(results: Results) -> Section:
    by_label = {each.label: each for each in results.methods}
    compared = {part: results.comparisons(part) for part in PARTS}

    def row(part: str, pair: Comparison) -> list[Cell]:
        behind = ratings_behind(part, by_label[pair.first], by_label[pair.second])
        return [
            Cell(f"{pair.first} − {pair.second}"),
            Cell(PARTS[part]),
            *estimate_cells(pair.difference, behind),
            *(Cell(p, trials=behind, is_p=True) for p in (pair.p, pair.p_holm)),
            Cell(pair.difference.n, trials=behind),
        ]

    finals = compared[FINAL]
    dots = [Dot(f"{each.first} − {each.second}", each.difference.value, each.difference.ci95) for each in finals]
    furthest = max((abs(end) for dot in dots for end in dot.interval or (dot.value or 0,)), default=0)
    reach = min(100, 10 * max(1, math.ceil(furthest / 10)))
    test = "an exact" if all(each.exact for pairs in compared.values() for each in pairs) else "a sampled"
    table = Table(
        "differences",
        f"Paired by character. p is from {test} two-sided sign-flip test; Holm’s correction is over the pairs of "
        "methods, for each score apart. The intervals are not corrected.",
        ["Methods", "Score", "Difference", "95% interval", "p", "p, corrected", "Characters"],
        [row(part, pair) for part, pairs in compared.items() for pair in pairs],
    )
    most = max(each.difference.n for each in finals)
    too_few = (
        f"With {counted(most, 'character')} and {counted(len(finals), 'pair')} of methods, no corrected p can be "
        f"below {SIGNIFICANT}, however large the difference. A study needs more characters to tell methods apart."
    )
    return Section(
        "Differences between methods",
        differences_sentence(finals),
        [
            IntervalChart(
                "final-differences", "Difference in the final score, paired by character.", dots, -reach, reach
            )
        ],
        [table],
        warnings=[too_few] if most and len(finals) * 2 / 2**most >= SIGNIFICANT else [],
    )


def differences_sentence(finals: list[Comparison]) -> str:
    clear = []
    for pair in finals:
        if pair.p_holm is not None and pair.p_holm < SIGNIFICANT and (value := pair.difference.value):
            higher, lower = (pair.first, pair.second) if value > 0 else (pair.second, pair.first)
            clear.append(
                f"{higher} scored {figure(abs(value))} points above {lower} (corrected {p_equals(pair.p_holm)})"
            )
    if not clear:
        return "No two methods differ by more than chance could explain. That does not show that they are alike."
    rest = " The other differences could be chance." if len(clear) < len(finals) else ""
    return f"In the final score, {'; '.join(clear)}.{rest}"


def characters_section(results: Results) -> Section:
    names = sorted({name for each in results.methods for task in TASKS for name in each.by_character[task]})

    def cell(method: MethodScores, name: str) -> Cell:
        return Cell(method.by_character[FINAL].get(name), trials={"method": method.label, "character": name})

    table = Table(
        "characters",
        "Each character’s final score, out of 100. It is undefined where one of the two tasks has no rating.",
        ["Character", *(each.label for each in results.methods)],
        [[Cell(name), *(cell(each, name) for each in results.methods)] for name in names],
    )
    return Section("Scores by character", tables=[table])
