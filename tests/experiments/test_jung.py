import random
import re
from statistics import fmean
from uuid import uuid4

import pytest

from characters.content import FUNCTIONS
from characters.workshop.pool_data import shipped_pools
from experiments.instruments.jung import YES_OR_NO
from experiments.instruments.jung_scores import latest_jung_totals
from experiments.launching import launch_run
from experiments.models import Condition
from experiments.observations import Observation, RunData
from experiments.plans import plan_run
from experiments.reports.report import report_of
from experiments.results import compute_results
from experiments.runs import summary_of
from simulacra_site.llm.defaults import default_chat_model
from tests.factories import finish_jobs, make_content, make_version
from tests.fake_model import prompt_of

RANKING = ["Se", "Ti", "Fi", "Ni", "Te", "Si", "Ne", "Fe"]
POOL = shipped_pools().traits
CELLS = {text: (name, rank) for name, ranks in POOL.items() for rank, texts in enumerate(ranks) for text in texts}


def ranked(order):
    """Says yes to just the descriptions of each function at its place in `order`."""
    return lambda text: "yes" if order[CELLS[text][1]] == CELLS[text][0] else "no"


def with_profile(project, name="Odile Marsh", **changes):
    return make_version(project, name, profile=make_content(name).profile.model_copy(update=changes))


@pytest.fixture
def plan(project, fake_model):
    def plan(per_cell=10, versions=None, **design):
        return plan_run(
            project=project,
            instrument="jung",
            versions=versions or [make_version(project)],
            methods=["prompt"],
            options={"items_per_cell": per_cell},
            **design,
        )

    return plan


def results(plan, subject):
    """`subject` gives an answer to a description, or None to refuse."""
    items = [item for own in plan.items.values() for item in own]
    answers = [(item, subject(item.text)) for item in items]
    seen = [
        Observation("prompt", item, answer=said, score=plan.instrument.score(item, said))
        if said
        else Observation("prompt", item, outcome="refused")
        for item, said in answers
    ]
    return compute_results(RunData(plan.run, [Condition(label="prompt", method="prompt")], items, seen))


def tau(found):
    return found.conditions[0].figures.estimate.value


@pytest.mark.parametrize(
    ("order", "right"),
    [(RANKING, 1), (RANKING[::-1], -1), (["Se", "Fi", "Ti", *RANKING[3:]], 26 / 28)],
    ids=["exact", "reversed", "neighbours swapped"],
)
def test_a_subject_with_a_known_order_gets_its_tau_and_its_plot(plan, order, right):
    found = results(plan(), ranked(order))

    section = report_of(found)[1]
    assert (found.conditions[0].trials, tau(found)) == (640, pytest.approx(right))
    assert section.charts[0].series[0].points == [(n, order.index(name) + 1) for n, name in enumerate(RANKING, 1)]
    assert section.tables[0].rows[0][3].text == " ".join(order)


def test_subjects_who_answer_at_random_average_zero(plan):
    planned, rng = plan(1), random.Random(1)

    taus = [tau(results(planned, lambda text: rng.choice(["yes", "no"]))) for _ in range(200)]

    # Tau on eight ranks has a standard deviation near 0.29, so this is three standard errors.
    assert abs(fmean(taus)) < 0.06 and max(taus) > 0.5


def test_a_subject_who_always_says_yes_has_no_tau_and_the_report_says_why(plan):
    found = results(plan(1), lambda text: "yes")

    first = report_of(found)[0]
    assert tau(found) is None and "No character has a tau-b" in first.sentence
    assert "Every function has the same sum" in first.warnings[0]


def test_an_order_that_rests_on_one_no_is_pointed_out(plan):
    found = results(plan(1), lambda text: "no" if CELLS[text] == ("Se", 7) else "yes")

    assert tau(found) == 0.5 and "90% of the answers were the same" in report_of(found)[0].warnings[0]


def test_refusals_within_a_cell_do_not_lower_its_function(plan):
    found = results(plan(), lambda text: None if text in POOL["Se"][0][1:] else ranked(RANKING)(text))

    assert tau(found) == 1
    assert "No answer was had in 9 trials" in report_of(found)[0].warnings[-1]


def test_a_function_with_an_empty_cell_is_left_out_by_name(plan):
    def refusing(*names):
        return lambda text: None if CELLS[text] in [(name, 0) for name in names] else ranked(RANKING)(text)

    planned = plan(1)
    found = results(planned, refusing("Se"))

    assert tau(found) == 1 and "Odile Marsh under prompt (Se)" in report_of(found)[0].warnings[-1]
    assert tau(results(planned, refusing(*FUNCTIONS[:4]))) is None


def test_a_character_without_a_ranking_has_an_order_but_no_tau(plan, project):
    versions = [make_version(project), with_profile(project, "Piet Larkin", ranking=None)]

    found = results(plan(1, versions), ranked(RANKING))

    first, orders = report_of(found)[:2]
    assert (tau(found), found.conditions[0].figures.estimate.n) == (1, 1) and "Piet Larkin" in first.warnings[0]
    assert [cell.text for cell in orders.tables[0].rows[1][2:5]] == ["None assigned", " ".join(RANKING), "undefined"]


def test_a_subject_who_only_recognises_its_profile_has_no_tau_without_those_sentences(plan, project):
    traits = [POOL[name][rank][0] for rank, name in enumerate(RANKING)]
    versions = [with_profile(project, traits=traits)]

    found = results(plan(10, versions), lambda text: "yes" if text in traits else "no")

    assert (tau(found), found.conditions[0].figures.splits["not-in-profile"].value) == (1, None)
    assert any("8 stand word for word" in note for note in report_of(found)[0].notes)
    assert not {item.text for own in plan(9, versions).items.values() for item in own} & set(traits)


def test_a_sample_covers_every_cell_and_follows_the_seed(plan, project):
    versions = [make_version(project)]

    first, again, other = (
        [item.text for own in plan(2, versions, seed=seed).items.values() for item in own] for seed in (1, 1, 2)
    )

    assert first == again != other
    assert sorted(CELLS[text] for text in first) == sorted(2 * list(set(CELLS.values())))


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("No, that's not me.", "no"),
        ("**Yes**", "yes"),
        ('{"answer": false}', "no"),
        ("No doubt", None),
        ("Yes and no", None),
    ],
)
def test_an_answer_in_prose_is_read_only_when_it_is_plain(text, read):
    assert YES_OR_NO.read(text) == (read and {"answer": read})


def test_the_latest_finished_run_gives_each_versions_tau(project, researcher, fake_model):
    version, stranger = make_version(project), make_version(project, "Piet Larkin")

    def launch(order, method):
        fake_model.reply = lambda request: {"answer": ranked(order)(re.search("“(.*)”", prompt_of(request))[1])}
        design = {"instrument": "jung", "versions": [version], "methods": [method], "options": {"items_per_cell": 1}}
        return launch_run(project=project, started_by=researcher, **design)

    runs = []
    for order, method in ((RANKING, "prompt"), (RANKING, "none"), (RANKING[::-1], "prompt")):
        runs.append(launch(order, method))
        finish_jobs()
    launch(RANKING, "prompt")

    totals = latest_jung_totals(project, [version.pk, stranger.pk], model_id=default_chat_model().pk)
    assert totals == {(version.pk, "none"): (1, runs[1]), (version.pk, "prompt"): (-1, runs[2])}
    assert summary_of(runs[0])["conditions"][0]["score"] == 1
    assert latest_jung_totals(project, [version.pk], model_id=uuid4()) == {}
