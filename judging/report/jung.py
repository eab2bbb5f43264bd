"""How the Jung test, which needs no judges, goes with the judges' final scores."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from experiments.reports.values import Cell, PointChart, Section, Series, Table
from judging.report import published
from judging.report.data import StudyData
from judging.report.method_scores import FINAL, Results
from simulacra_site.pages.templatetags.pages import figure_and_interval
from simulacra_site.stats.correlation import pearson
from simulacra_site.stats.icc import six_forms
from simulacra_site.stats.intervals import Estimate
from simulacra_site.text import counted

TITLE = "The Jung test beside the judges"
Point = tuple[float, float]


def jung_section(data: StudyData, results: Results) -> Section:
    finals = {each.label: each.by_character[FINAL] for each in results.methods}
    paired = [each for each in data.jung if each.character in finals[each.method]]
    if not paired:
        advice = (
            "None of the scored simulacra has taken the Jung test. Run it under Experiments, with the same characters, "
            "methods and model, and this report will show how it goes with the judges’ scores."
        )
        return Section(TITLE, notes=[advice])
    # The ICC needs both on one scale, and the paper gives the test's tau out of 100.
    points = [(100 * each.tau, finals[each.method][each.character]) for each in paired]
    by_method: dict[str, list[Point]] = {}
    for each, point in zip(paired, points, strict=True):
        by_method.setdefault(each.method, []).append(point)
    means = {label: (fmean(x for x, _ in own), fmean(y for _, y in own)) for label, own in by_method.items()}
    papers = {kind: (published.JUNG[kind], score) for kind, score in published.OBSERVER.items()}

    r = pearson(points, characters=[each.character for each in paired])
    over = [
        ("Character × method", points, r, {"method": list(means)}),
        ("Methods", list(means.values()), pearson(list(means.values())), {"method": list(means)}),
        (f"Methods ({published.SOURCE})", list(papers.values()), pearson(list(papers.values())), None),
    ]
    correlations = Table(
        "jung-correlations",
        "Over character × method, the interval is a jackknife over characters; over methods, it is Fisher’s.",
        ["Over", "Points", "Pearson’s r", "95% interval", "ICC(C,k)"],
        [
            [Cell(name), *(Cell(value, 3, behind) for value in (found.n, found.value, found.ci95, _consistency(own)))]
            for name, own, found, behind in over
        ],
    )
    rows = []
    for label, (jung, final) in means.items():
        without = sorted(set(finals[label]) - {each.character for each in paired if each.method == label})
        rows.append([Cell(label), Cell(jung), Cell(final, trials={"method": label, "without": without})])
    rows += [
        [Cell(f"{kind} ({published.SOURCE})"), Cell(jung, 2), Cell(final, 2)] for kind, (jung, final) in papers.items()
    ]
    caption = "Means over the characters that have both scores."
    series = [Series(label, own) for label, own in by_method.items()]
    chart = PointChart(
        "jung-against-judges",
        "Each point is one character under one method; the published points are methods’ means.",
        "Jung test (tau-b × 100)",
        "Final score",
        [*series, Series(published.SOURCE, list(papers.values()), reference=True)],
    )
    return Section(
        TITLE,
        _sentence(r),
        [chart],
        [correlations, Table("jung-means", caption, ["Method", "Jung test (tau-b × 100)", "Final score"], rows)],
        notes=[
            *(f"Over {name[0].lower()}{name[1:]}: {found.reason}" for name, _, found, _ in over if found.reason),
            f"The Jung tests are from {'; '.join(sorted({each.run for each in paired}))}.",
            published.NOTE,
        ],
    )


def _consistency(points: Sequence[Point]) -> float | None:
    return six_forms(np.array(points))["ICC(C,k)"].value if len(points) > 1 else None


def _sentence(r: Estimate) -> str:
    return (
        f"Over {counted(r.n, 'simulacrum', 'simulacra')}, Pearson’s r between the Jung test and the final score is "
        f"{figure_and_interval(r.value, r.ci95, 3)}."
    )
