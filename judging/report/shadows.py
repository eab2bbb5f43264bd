"""How far each shadow, a model that scored what people scored, agrees with them. Its ratings are in no other figure."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from experiments.reports.values import Cell, IntervalChart, Section, Table
from judging.report.agreement_tables import icc_in_words
from judging.report.data import TASKS, Counting, Rater, Rating, StudyData, scores_in
from judging.report.judge_sections import leniencies
from judging.report.method_scores import results_of
from judging.report.score_sections import estimate_cells, ratings_behind
from simulacra_site.pages.plots import Dot
from simulacra_site.stats import agreement as stats
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate

COLUMNS = [
    "Model judge",
    "Task",
    "Items",
    "Unusable answers",
    "ICC(A,1) with the people’s mean",
    "95% interval",
    "Leniency",
    "95% interval",
    "Same score as a person, %",
    "Same score between people, %",
]


def shadows_section(data: StudyData, counting: Counting, people: Sequence[Rating]) -> Section | None:
    by_item = grouped(people, lambda each: each.item)
    rows, by_method, dots, sentences = [], [], [], []
    for judge in (each for each in data.judges if each.is_shadow):
        own = data.counted(counting, shadow=judge.name)
        tried = [each for each in data.ratings if each.judge == judge.name and each.purpose == "real"]
        if not tried or (judge.is_excluded and counting is not Counting.ALL):
            continue
        task, name = tried[0].task, f"{judge.name} ({judge.model})"
        shared = [each for each in own if each.item in by_item]
        icc, behind = _with_the_people(shared, by_item), {"shadow": judge.name, "beside": judge.name}
        together = [*shared, *(rating for each in shared for rating in by_item[each.item])]
        unusable = sum(each.outcome != "answered" for each in tried)
        rows.append(
            [
                Cell(name),
                Cell(TASKS[task]),
                Cell(len(shared), trials=behind),
                Cell(unusable, trials={"show": "unusable", "judge": judge.name}),
                *(Cell(value, 3, behind) for value in (icc.value, icc.ci95)),
                *estimate_cells(leniencies(together).get(judge.name, Estimate(None, None, 0)), behind, 2),
                *(Cell(share, 1, behind) for share in _exact(shared, by_item)),
            ]
        )
        dots.append(Dot(f"{name}, {TASKS[task].lower()}", icc.value, icc.ci95))
        sentences.append(
            f"On {TASKS[task].lower()}, the ICC(A,1) of {name} with the people is {icc_in_words(icc)}. {icc.reason}"
        )
        if data.is_unblinded:
            by_method += _method_rows(data, judge, task, own)
    if not rows:
        return None
    tables = [Table("shadows", "Model-labelled ratings beside the people’s, on the items both scored.", COLUMNS, rows)]
    if by_method:
        columns = ["Model judge", "Task", "Method", "Score (50)", "95% interval", "Characters"]
        tables.append(Table("shadow-scores", "Model-labelled scores by method.", columns, by_method))
    chart = IntervalChart("shadow-agreement", "ICC(A,1) of model-labelled ratings with the people’s mean.", dots, -1, 1)
    note = "These ratings are model-labelled. They count in no other figure of this report."
    sentence = " ".join(each.strip() for each in sentences)
    return Section("Model judges beside the people", sentence, [chart], tables, notes=[note])


def _with_the_people(own: Sequence[Rating], by_item: dict[int, list[Rating]]) -> stats.Icc:
    ratings = [stats.Rating(each.item, "model", each.score) for each in own]
    ratings += [stats.Rating(each.item, "people", fmean(scores_in(by_item[each.item]))) for each in own]
    return stats.agreement(ratings, characters={each.item: each.character for each in own}).single


def _exact(own: Sequence[Rating], by_item: dict[int, list[Rating]]) -> list[float | None]:
    with_a_person = [each.score == score for each in own for score in scores_in(by_item[each.item])]
    among_people = [one == other for each in own for one, other in combinations(scores_in(by_item[each.item]), 2)]
    return [100 * fmean(same) if same else None for same in (with_a_person, among_people)]


def _method_rows(data: StudyData, judge: Rater, task: str, own: Sequence[Rating]) -> list[list[Cell]]:
    rows = []
    for method in results_of(data, own).methods:
        behind, estimate = {**ratings_behind(task, method), "shadow": judge.name}, method.estimate(task)
        names = map(Cell, (judge.name, TASKS[task], method.label))
        rows.append([*names, *estimate_cells(estimate, behind), Cell(estimate.n, trials=behind)])
    return rows
