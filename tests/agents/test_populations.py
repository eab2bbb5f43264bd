"""Drawing populations, and reading a poll by subgroup."""

import random
from collections import Counter

import pytest
from django.urls import reverse
from scipy.stats import binomtest

from characters.interviews.models import Participant
from experiments.populations.polls import poll_of, save_question, shares_of
from experiments.populations.sampling import Recipe, allocate, draw, make_population
from simulacra_site.errors import UserError
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.stats.intervals import share_interval
from tests.fake_model import prompt_of
from tests.people import make_participants


@pytest.fixture
def town(project, fake_model):
    """Twelve women, six men (spelled two ways) and two of no recorded gender; ages 20 to 58."""
    genders = ["Female"] * 12 + ["male", "Male "] * 3 + [""] * 2
    return make_participants(
        project, [{"demographics": {"Sex": each, "age": str(20 + 2 * n)}} for n, each in enumerate(genders)]
    )


def genders(drawn):
    return Counter(each.demographics["Sex"].strip().lower() for each in drawn.members)


def test_filters_and_strata_choose_the_members_and_the_seed_repeats_them(project, town):
    assert draw(project, Recipe({"gender": ["female"], "age": ["18 to 29"]})).members == town[:5]
    assert draw(project, Recipe({"gender": ["Not recorded"]})).members == town[18:]
    first, again, other = (draw(project, Recipe(size=10, strata=["gender"], seed=seed)) for seed in (4, 4, 5))
    assert genders(first) == genders(other) == {"female": 6, "male": 3, "": 1}
    assert first.members == again.members != other.members
    assert genders(draw(project, Recipe(size=6, strata=["gender"], equal=True))) == {"female": 2, "male": 2, "": 2}


def test_what_cannot_be_drawn_is_refused_with_the_reason(project, researcher, town):
    make_population(project=project, name="All", recipe=Recipe(), by=researcher)
    for name, recipe, reason in [
        ("A", Recipe(size=21), "Only 20 pass"),
        ("A", Recipe(size=9, strata=["gender"], equal=True), "at most 6, since “Not recorded” has 2"),
        ("A", Recipe(size=5, strata=["gender"], equal=True), "multiple of 3"),
        ("A", Recipe(methods=["composite"]), "Nobody passes"),
        ("A", Recipe({"planet": ["Mars"]}), "not grouped by “planet”"),
        (" ALL ", Recipe(), "already a population"),
        (" ", Recipe(), "a name"),
    ]:
        with pytest.raises(UserError, match=reason):
            make_population(project=project, name=name, recipe=recipe, by=researcher)


def test_each_stratum_gets_its_share_to_within_one():
    rng = random.Random(1)
    for seed in range(300):
        available = {(str(n),): rng.randint(1, 40) for n in range(rng.randint(1, 9))}
        size = rng.randint(1, total := sum(available.values()))
        places = allocate(available, size, equal=False, seed=seed)
        assert sum(places.values()) == size
        assert all(abs(places[key] - size * number / total) < 1 for key, number in available.items())


def test_the_interval_of_a_share_is_wilsons():
    for hits, n in [(0, 1), (0, 9), (3, 7), (40, 41), (12, 12)]:
        assert share_interval(hits / n, n).ci95 == pytest.approx(
            tuple(binomtest(hits, n).proportion_ci(method="wilson"))
        )


def test_a_person_counts_once_however_many_repetitions_they_answered():
    shares = shares_of({1: ["Yes", "Yes", "Yes"], 2: ["No"], 3: ["Yes", "No"], 4: []}, ["Yes", "No"])
    assert (shares["Yes"].value, shares["No"].value, shares["Yes"].n) == (0.5, 0.5, 3)
    ticked = shares_of({1: [["A", "B"]], 2: [["A"]]}, ["A", "B", "C"])
    assert [each.value for each in ticked.values()] == [1, 0.5, 0]


def test_a_poll_counts_by_subgroup_without_refusals_pauses_or_withdrawals(
    project, researcher, fake_model, town, run_on, signed_in
):
    population = make_population(project=project, name="Town", recipe=Recipe(), by=researcher)
    Participant.objects.filter(pk=town[0].pk).update(state="paused")

    def reply(request):
        prompt = prompt_of(request)
        if "age: 44" in prompt:
            return "I'm sorry, but I can't help with that."
        return {"answer": "Yes" if "Female" in prompt or "age: 46" in prompt else "No"}

    fake_model.reply = reply
    run = run_on([], "demographic", population=population, options={"only": "lend"})

    def rows():
        poll = poll_of(run)
        [table] = poll.section("lend", poll.conditions[0], "gender").tables
        return [[cell.text for cell in row] for row in table.rows]

    assert rows() == [
        ["Everyone", "19", "18", "66.7", "33.3"],
        ["female", "11", "11", "100.0", "0.0"],
        ["male", "6", "5", "20.0", "80.0"],
        ["Not recorded", "2", "2", "0.0", "100.0"],
    ]
    withdraw(participant=town[13])
    assert rows()[2] == ["male", "5", "4", "0.0", "100.0"]
    assert population.members.count() == 19
    page = signed_in.get(reverse("populations:poll", args=[project.pk, run.pk]), {"by": "gender"}).text
    assert "1 participant withdrew" in page and "1 person because they have paused" in page
    file = signed_in.get(reverse("populations:poll-file", args=[project.pk, run.pk, "poll-1.csv"]), {"by": "gender"})
    assert '"female",11,11,100.0,0.0' in file.text

    signed_in.post(reverse("populations:delete", args=[project.pk, population.pk]))
    assert not project.populations.exists()
    assert "Town" in signed_in.get(run.get_absolute_url()).text


def test_two_questions_that_start_alike_stay_two_questionnaires(project, researcher):
    stem = "Thinking about the coming year, and all that you have heard of it, will you "
    one, same, other = (
        save_question(project=project, text=stem + end, options=["Yes", "No"], by=researcher)
        for end in ("move?", "move?", "stay?")
    )
    assert one == same and one.entry != other.entry


def test_a_poll_opens_on_what_its_population_was_stratified_by(project, researcher, town, run_on, signed_in):
    population = make_population(project=project, name="Six", recipe=Recipe(size=6, strata=["gender"]), by=researcher)
    run = run_on([], "demographic", population=population, options={"only": "lend"})
    page = signed_in.get(reverse("populations:poll", args=[project.pk, run.pk]))
    assert page.context["attribute"] == "gender" and page.context["attributes"][0] == "age"
