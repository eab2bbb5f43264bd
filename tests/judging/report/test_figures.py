"""The report's figures against pandas, SciPy, pingouin and krippendorff."""

from dataclasses import asdict, replace

import krippendorff
import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats

from judging.report.behind import ratings_for
from judging.report.data import Counting, JungScore, Rater, Rating
from judging.report.judge_sections import leniency_section
from judging.report.report import report_of
from tests.judging.report.made_up import METHODS, made_up
from tests.judging.report.reading import rows, tables


@pytest.fixture(scope="module")
def data():
    return made_up()


@pytest.fixture(scope="module")
def found(data):
    return report_of(data)


def frame_of(ratings):
    frame = pd.DataFrame(map(asdict, ratings))
    return frame.assign(points=(frame.score - 1) * 12.5)


def finals_of(frame):
    by_judge = frame.groupby(["method", "character", "task", "judge"]).points.mean()
    return by_judge.groupby(["method", "character", "task"]).mean().unstack().sum(axis=1, skipna=False).unstack(0)


def test_final_scores_and_their_intervals(data, found):
    finals = finals_of(frame_of(data.ratings))

    for label, *_, final, limits, characters in rows(found, "scores"):
        assert (final, characters) == (pytest.approx(finals[label].mean()), 11)
        assert limits == pytest.approx(tuple(stats.ttest_1samp(finals[label], 0).confidence_interval()))


def test_a_judge_who_declined_most_items_weighs_as_much_as_their_colleague(data):
    fewer = [each for each in data.ratings if each.judge != "Judge 1" or each.item % 4 == 0]

    assert rows(report_of(replace(data, ratings=fewer)), "scores")[0][5] == pytest.approx(
        finals_of(frame_of(fewer))["prompt"].mean()
    )


def test_paired_differences_their_test_and_holms_correction(data, found):
    finals = finals_of(frame_of(data.ratings))
    shown = [row for row in rows(found, "differences") if row[1] == "Final score"]
    differences = [finals[first] - finals[second] for first, second in (row[0].split(" − ") for row in shown)]
    p = [stats.permutation_test([each], np.mean, permutation_type="samples").pvalue for each in differences]

    assert [row[2] for row in shown] == pytest.approx([each.mean() for each in differences])
    assert [row[4] for row in shown] == pytest.approx(p)
    assert [row[5] for row in shown] == pytest.approx(list(pingouin.multicomp(p, method="holm")[1]))
    assert "macm scored" in found.sections["differences"].sentence


def test_where_the_same_judges_scored_everything_the_headline_is_pingouins_with_a_wider_interval():
    data = made_up(pool=4)
    frame = frame_of(data.ratings).query("task == 'fit'")
    theirs = pingouin.intraclass_corr(frame, "item", "judge", "score").set_index("Type")

    fit = report_of(data).agreements["fit"]

    assert fit.headline.value == pytest.approx(theirs.ICC["ICC(A,k)"], abs=1e-12)
    assert fit.icc["ICC(A,k)"].ci95 == pytest.approx(tuple(theirs.CI95["ICC(A,k)"]), abs=0.006)
    assert fit.headline.ci95[0] < fit.icc["ICC(A,k)"].ci95[0] < fit.headline.value < fit.headline.ci95[1]


def test_where_panels_differ_each_pair_and_alpha_agree_with_other_libraries(data, found):
    table = frame_of(data.ratings).query("task == 'similarity'").pivot(index="item", columns="judge", values="score")
    name, targets, exact, *_, icc, _, _, _ = rows(found, "similarity-pairs")[0]
    pair = table[name.split(" and ")].dropna()
    theirs = pingouin.intraclass_corr(pair.reset_index().melt("item"), "item", "judge", "value").set_index("Type")

    assert (targets, exact) == (len(pair), pytest.approx(100 * (pair.iloc[:, 0] == pair.iloc[:, 1]).mean()))
    assert icc == pytest.approx(theirs.ICC["ICC(A,k)"])
    assert rows(found, "similarity-alpha")[0][1] == pytest.approx(
        krippendorff.alpha(table.T.to_numpy(), level_of_measurement="ordinal")
    )
    assert found.agreements["similarity"].headline.form == "ICC(A,k), crossed model"


def test_leniency_is_the_gap_to_colleagues_on_the_same_items(data, found):
    frame = frame_of(data.ratings)
    frame["gap"] = 2 * frame.score - frame.groupby("item").score.transform("sum")
    gaps = frame.groupby(["judge", "character"]).gap.mean().groupby("judge").mean()

    assert {row[0]: row[4] for row in rows(found, "leniency")} == pytest.approx(gaps.to_dict())


def test_the_largest_gap_is_rounded_as_in_its_table(data):
    ratings = [Rating(f"Judge {n}", "fit", "Ann", item, 3 + (n == item == 1)) for item in range(8) for n in (1, 2)]

    assert "Judge 1’s: 0.13 scale points above" in leniency_section(data, ratings).sentence


def test_the_most_disputed_items_come_first(data, found):
    gaps = frame_of(data.ratings).groupby("item").score.agg(np.ptp)

    assert [row[-1] for row in rows(found, "disputed")] == list(gaps.nlargest(10))


def test_judge_against_judge_counts_each_pair_of_ratings(data, found):
    [chart] = found.sections["agreement-fit"].charts
    scores = frame_of(data.ratings).query("task == 'fit'").groupby("item").score

    assert np.array_equal(chart.values, pd.crosstab(scores.first(), scores.last()))


def test_the_ratings_behind_a_number_give_that_number(data):
    lacking = replace(
        data, ratings=[e for e in data.ratings if (e.character, e.method, e.task) != ("Person 0", "rag", "fit")]
    )
    found = report_of(lacking)

    def behind(cell):
        query = {name: value if isinstance(value, list) else [str(value)] for name, value in cell.trials.items()}
        return frame_of(ratings_for(lacking, Counting.USUAL, query).ratings)

    rag, difference = tables(found)["scores"].rows[1], tables(found)["differences"].rows[0][2]
    assert finals_of(behind(rag[5]))["rag"].mean(skipna=False) == pytest.approx(rag[5].value)
    assert behind(rag[3]).points.mean() == pytest.approx(rag[3].value)
    assert finals_of(behind(difference)).eval("prompt - rag").mean(skipna=False) == pytest.approx(difference.value)
    for pair in tables(found)["fit-pairs"].rows:
        assert len(behind(pair[1])) == 2 * pair[1].value
    assert "only 10 of the 11 characters" in found.sections["scores"].warnings[0]


def test_results_are_given_with_and_without_an_excluded_judge(data):
    data = replace(data, judges=[replace(each, is_excluded=each.name == "Judge 1") for each in data.judges])
    frame = frame_of(data.ratings)
    without, strictly = frame.query("judge != 'Judge 1'"), frame.query("judge != 'Judge 1' and author != 'Judge 1'")
    due = [finals_of(each)["prompt"].mean() for each in (without, frame, strictly)]

    found = report_of(data)

    assert rows(found, "exclusions")[0][1::2] == pytest.approx(due)
    assert len(set(due)) == 3
    assert rows(found, "scores")[0][5] == pytest.approx(due[0])
    assert rows(report_of(data, Counting.ALL), "scores")[0][5] == pytest.approx(due[1])
    assert "We excluded 1 judge" in found.paper.methods


@pytest.mark.parametrize(("right", "verdict"), [(10, "Chance could explain"), (20, "more than chance")])
def test_guesses_are_held_against_chance(data, right, verdict):
    guesses = [
        Rating("Judge 1", "guess", "Person 0", 9000 + n, 3 if n < right else 1, method="macm") for n in range(30)
    ]

    found = report_of(replace(data, ratings=[*data.ratings, *guesses]))

    _, count, hits, _, _, p = rows(found, "guesses")[0]
    assert (count, hits, p) == (30, right, pytest.approx(stats.binom.sf(right - 1, 30, 1 / 3)))
    assert verdict in found.sections["guesses"].sentence


def test_the_jung_test_is_correlated_with_the_final_scores_beside_the_published_figures(data):
    finals = finals_of(frame_of(data.ratings)).unstack()
    taus = finals / 100 + np.random.default_rng(0).normal(0, 0.1, len(finals))
    jung = [JungScore(character, method, tau, "Run 2: Jung") for (method, character), tau in taus.items()]
    both = pd.DataFrame({"jung": 100 * taus.to_numpy(), "final": finals.to_numpy()}).reset_index().melt("index")

    points, methods, published = rows(report_of(replace(data, jung=jung)), "jung-correlations")

    assert points[1:3] == [33, pytest.approx(stats.pearsonr(taus, finals).statistic)]
    assert points[3][0] < points[2] < points[3][1]
    assert points[4] == pytest.approx(
        pingouin.intraclass_corr(both, "index", "variable", "value").set_index("Type").ICC["ICC(C,k)"]
    )
    assert methods[2:4] == [pytest.approx(taus.groupby("method").mean().corr(finals.groupby("method").mean())), None]
    assert (published[2], published[4]) == (pytest.approx(0.810, abs=5e-4), pytest.approx(0.876778, abs=1e-6))


def test_a_shadow_changes_no_figure_of_the_peoples(data, found):
    first = {each.item: each for each in reversed(data.ratings) if each.task == "fit"}
    copied = [replace(each, judge="Model judge 9") for each in first.values()]
    judges = [*data.judges, Rater("Model judge 9", "reader", "some-model", is_shadow=True)]
    means = frame_of(data.ratings).query("task == 'fit'").groupby("item").score.mean()
    both = pd.DataFrame({"people": means, "model": frame_of(copied).set_index("item").score}).reset_index().melt("item")

    shadowed = report_of(replace(data, judges=judges, ratings=[*data.ratings, *copied]))

    assert {key: tables(shadowed)[key] for key in tables(found)} == tables(found)
    assert rows(shadowed, "shadows")[0][4] == pytest.approx(
        pingouin.intraclass_corr(both, "item", "variable", "value").set_index("Type").ICC["ICC(A,1)"]
    )
    assert [row[2] for row in rows(shadowed, "shadow-scores")] == list(METHODS)


def test_the_paper_holds_the_reports_figures_and_keeps_text_as_text(data):
    methods = [replace(each, label="50%_of|it") if each.label == "rag" else each for each in data.methods]
    ratings = [replace(each, method="50%_of|it") if each.method == "rag" else each for each in data.ratings]

    found = report_of(replace(data, methods=methods, ratings=ratings, disclosures=["Waived: R&D."]))

    final, (low, high) = rows(found, "scores")[0][5:7]
    assert f"{final:.1f} \\[{low:.1f}, {high:.1f}\\]" in found.paper.markdown
    assert f"{found.agreements['fit'].headline.value:.3f}" in found.paper.methods
    assert "4 observers and 4 readers" in found.paper.methods
    assert "| 50%\\_of\\|it |" in found.paper.markdown
    assert r"50\%\_of\textbar{}it" in found.paper.latex
    assert r"R\&D" in found.paper.latex


@pytest.mark.parametrize("scores", [[], [3], [3, 3]], ids=["no ratings", "one judge", "all the same"])
def test_a_figure_that_does_not_exist_is_undefined_with_its_reason(data, scores):
    seen = {}
    ratings = [
        replace(each, score=scores[place])
        for each in data.ratings
        if (place := len(seen.setdefault(each.item, []))) < len(scores) and not seen[each.item].append(each)
    ]

    found = report_of(replace(data, ratings=ratings))

    assert found.agreements["fit"].headline.value is None
    assert found.agreements["fit"].headline.reason in found.sections["agreement-fit"].sentence
    assert "the ICC is undefined" in found.paper.methods


def test_one_character_gives_scores_and_an_icc_but_no_interval():
    found = report_of(made_up(characters=1, pool=4))

    assert [row[6] for row in rows(found, "scores")] == [None] * 3
    assert found.agreements["fit"].headline.value > 0
    assert "at least two characters" in found.sections["agreement-fit"].sentence
    assert "no corrected p can be below" in found.sections["differences"].warnings[0]


def test_a_study_ten_times_the_papers_has_its_report():
    data = made_up(characters=110, pool=80)

    found = report_of(data)

    assert rows(found, "scores")[2][5] == pytest.approx(finals_of(frame_of(data.ratings))["macm"].mean())
    assert found.agreements["fit"].headline.ci95
