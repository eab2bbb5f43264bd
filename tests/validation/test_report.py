import csv
import html
import io
import json
import re
from datetime import date

import numpy as np
import pytest

from characters.interviews.models import Answer, Participant
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Run
from experiments.presets import PRESETS
from experiments.reports.report import report_of
from experiments.results import results_of
from experiments.runs import summary_of
from experiments.validation import preparing, stored
from experiments.validation.answers import Given, store_answers
from experiments.validation.catalogue import battery_named
from experiments.validation.models import StoredReport
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.transfer.folders.verifying import verify_folder
from simulacra_site.transfer.folders.writing import export_folder
from simulacra_site.transfer.run_folders import RunFolder
from tests.factories import finish_jobs, make_user
from tests.people import DEMOGRAPHICS, make_participants
from tests.validation.building import SURVEY, answer_with, bring_in, launch, shelve

# Against an agent that always says Cat, Yes and Agree:
#   A has 3 of 3, and repeats 2 of 3.  B has 1 of 3, and repeats all.  C has 2 of 3, and no second wave.
#   D has 1 of 3, and repeats nothing.  E has no first wave.
ANSWERS = """id,wave,date,pet,garden,calm,sex
A,1,2020-01-01,Cat,Yes,Agree,Male
A,2,2022-01-01,Cat,Yes,Neutral,Male
B,1,2020-01-01,Dog,Yes,Disagree,Female
B,2,2022-01-01,Dog,Yes,Disagree,Female
C,1,2020-01-01,Dog,Yes,Agree,Male
D,1,2020-01-01,Dog,No,Agree,Male
D,2,2022-01-01,Cat,Yes,Neutral,Male
E,2,2022-01-01,Cat,Yes,Neutral,Male
"""
USUAL = {"pet": "Cat", "garden": "Yes", "calm": "Agree", "hours": 8, "snacks": ["Cake"], "sex": "Male"}


@pytest.fixture
def answered(researcher, fake_model):
    shelve(researcher)
    bring_in(researcher, ANSWERS)


@pytest.fixture
def run(researcher, answered):
    return answer_with(launch(researcher, "Home"), lambda trial: USUAL[trial.item.key])


def table(run, key):
    (found,) = [each for section in report_of(results_of(run)) for each in section.tables if each.key == key]
    return [dict(zip(found.columns, (cell.value for cell in row), strict=True)) for row in found.rows]


def words(run):
    return " ".join(" ".join([e.sentence, *e.warnings, *e.notes]) for e in report_of(results_of(run)))


def repeat_second_wave(run, otherwise=lambda trial: None):
    second = {(each.participant_id, each.item): each.value for each in Answer.objects.filter(wave=2)}
    return answer_with(run, lambda trial: second.get((trial.item.subject, trial.item.key), otherwise(trial)))


def test_the_figures_are_those_worked_out_by_hand(run):
    summary = summary_of(run)
    (condition,), (floor,) = summary["conditions"], summary["floors"]

    assert condition["measure"] == "normalised accuracy"
    assert condition["score"] == pytest.approx((1.5 + 1 / 3) / 2)
    assert condition["validation"]["accuracy"]["value"] == pytest.approx(7 / 12)
    assert [each["score"] for each in condition["subjects"]] == [1.5, pytest.approx(1 / 3), None, None, None]
    # Dog, Yes and Agree are each given by three of the four.
    assert floor["validation"]["accuracy"]["value"] == 0.75
    assert summary["validation"]["self_agreement"]["value"] == pytest.approx(5 / 9)
    assert summary["validation"]["left_out"] == ["sex"]
    assert json.dumps(summary, allow_nan=False)
    pet = table(run, "validation-items")[0]
    assert (pet["Item"], pet["Accuracy"], pet["Normalised"]) == ("pet", 0.25, 0.5)
    assert table(run, "validation-categories")[0]["Accuracy"] == 0.5
    assert table(run, "validation-accuracy-differences")[1]["Difference"] == pytest.approx(7 / 12 - 0.75)


def test_people_without_a_normalised_figure_are_counted_and_the_gap_is_explained(run):
    counts = {"Has both figures": 2, "No first wave": 1, "No second wave": 1, "No self-agreement": 1}

    assert table(run, "validation-standing") == [{"Method": "demographic", **counts}]
    assert "731 days apart, against 14" in words(run)
    assert report_of(results_of(run))[0].sentence.endswith("731 days apart, which inflates normalised figures.")
    assert {each["Method"]: each["Normalised"] for each in table(run, "validation-accuracy")}[
        "Published, GSS: demographic"
    ] == 0.71
    assert "would score 0.82 and not 0.92" in words(run)


def test_a_refusal_is_never_wrong_and_repetitions_are_averaged(researcher, answered):
    def answer(trial):
        return {"garden": "Yes", "pet": ["Cat", "Dog"][trial.repetition - 1]}.get(trial.item.key)

    run = answer_with(launch(researcher, "Home", repeats=2), answer)

    assert table(run, "validation-accuracy")[0]["Raw"] == (0.75 * 3 + 0.25) / 4
    assert "4 of people’s 12 first answers have no answer from the agent" in words(run)


def test_an_item_imported_as_a_demographic_is_left_out(researcher, fake_model):
    shelve(researcher, "code,type,text,options\nQ1,choice,You are?,Man|Woman\nQ2,choice,Tea?,Yes|No\n")
    bring_in(researcher, "id,Q1,Q2\nA,Man,No", demographics={"Q1": "gender"})

    run = answer_with(launch(researcher, "Home"), lambda trial: {"Q1": "Man", "Q2": "Yes"}[trial.item.key])

    (condition,) = summary_of(run)["conditions"]
    assert (condition["score"], condition["validation"]["accuracy"]["value"]) == (None, 0)
    assert "It cannot be normalised" in words(run)


def test_answers_to_another_wording_or_other_options_are_set_aside(researcher, answered):
    shelve(researcher, SURVEY.replace("Do you garden?", "Do you hate gardens?").replace("Cat|Dog", "Cat|Hound"))

    run = answer_with(launch(researcher, "Home"), lambda trial: USUAL[trial.item.key])

    assert "another wording of garden, pet than their agents, so 16 answers cannot" in words(run)
    assert [each["Items"] for each in table(run, "validation-people")[::2]] == [1, 1, 1, 1, 0]


def answer_at_random(people, battery, draw):
    random = np.random.default_rng(0)
    first = {(each, key): draw(random, question) for each in people for key, question in battery.questions.items()}
    second = {k: draw(random, battery.questions[k[1]]) if random.random() < 0.3 else v for k, v in first.items()}
    waves = enumerate([(first, date(2024, 1, 1)), (second, date(2024, 1, 15))], 1)
    store_answers(battery, [Given(*k, wave, v, on) for wave, (own, on) in waves for k, v in own.items()])
    return first


def any_answer(random, question):
    return str(random.choice(question.options)) if question.options else int(random.integers(question.high + 1))


@pytest.mark.parametrize("name", ["big-five", "games", "short-attitudes"])
def test_repeating_the_second_wave_scores_exactly_one(researcher, project, fake_model, name):
    answer_at_random(make_participants(project, 6), battery_named(project, name), any_answer)

    run = repeat_second_wave(launch(researcher, name))

    (condition,) = summary_of(run)["conditions"]
    assert condition["score"] == 1
    assert condition["measure"] == ("normalised accuracy" if name == "short-attitudes" else "normalised correlation")
    assert "against 14" not in words(run)


def test_big_five_is_compared_on_keyed_trait_scores(researcher, project, fake_model):
    battery, (person,) = battery_named(project, "big-five"), make_participants(project, 1)
    traits = list(dict.fromkeys(each.scale for each in battery.questions.values()))

    def sheet(levels):
        keyed = dict(zip(traits, levels, strict=True))
        return {
            k: q.options[5 - keyed[q.scale] if q.reversed else keyed[q.scale] - 1] for k, q in battery.questions.items()
        }

    store_answers(battery, [Given(person, key, 1, value) for key, value in sheet([1, 2, 3, 4, 5]).items()])
    run = answer_with(launch(researcher, "big-five"), lambda trial: sheet([2, 1, 3, 5, 5])[trial.item.key])

    row = table(run, "validation-correlation")[0]
    assert row["Raw"] == pytest.approx(np.corrcoef([1, 2, 3, 4, 5], [2, 1, 3, 5, 5])[0, 1])
    assert row["Error"] == pytest.approx(3 / 5 / 4)


def test_the_lesion_preset_gives_a_curve_and_subgroups_give_a_parity_difference(researcher, project, fake_model):
    genders = ["female"] * 6 + ["male"] * 5 + ["other"]
    people = make_participants(project, [{"demographics": {**DEMOGRAPHICS, "gender": each}} for each in genders])
    preset, battery = PRESETS["lesion"], battery_named(project, "short-attitudes")
    given = {(each.pk, key): value for (each, key), value in answer_at_random(people, battery, any_answer).items()}
    women = {each.pk for each in people[:6]}

    def answer(trial):
        right, options = given[trial.item.subject, trial.item.key], battery.questions[trial.item.key].options
        knows = trial.condition.method == "interview" or (trial.item.subject in women and trial.item.position < 6)
        return right if knows else next(each for each in options if each != right)

    run = answer_with(launch(researcher, preset.instrument, preset.methods), answer)

    curve = table(run, "validation-lesion")
    assert [each["Percent removed"] for each in curve] == [0, 20, 40, 60, 80]
    assert curve[0]["Normalised accuracy"] > 1 > 0.5 > curve[-1]["Normalised accuracy"]
    gap = next(each for each in table(run, "validation-parity") if each["Method"] == "lesion-80")
    assert list(gap.values())[:7] == ["gender", "lesion-80", 0.5, "female", 6, "male", 5]


def test_every_link_of_the_report_opens_and_only_for_a_researcher(client, researcher, project, run):
    client.force_login(researcher)
    page = client.get(run.get_absolute_url()).text
    links = set(map(html.unescape, re.findall(r'href="([^"]*/(?:answers/|table/|files/validation-)[^"]*)"', page)))

    assert len(links) > 40
    # One of each shape stands for the rest, but every search for rows is tried.
    links = {
        each if "find=" in each else re.sub(r"=[^&]*|files/[^.]*", "", each): each for each in sorted(links)
    }.values()
    for link in (each for each in links if not each.endswith((".png", ".xlsx", ".tex"))):
        response = client.get(link)
        assert response.status_code == 200, link
        assert b"No row has" not in response.content, link
    behind = client.get(f"{run.get_absolute_url()}answers/?item=pet").context["lines"]
    assert [(each.first, each.second.text, each.agents[0][0].is_same) for each in behind] == [
        ("Cat", "Cat", True),
        ("Dog", "Dog", False),
        ("Dog", "", False),
        ("Dog", "Cat", False),
    ]
    assert {each.usual.text for each in behind} == {"Dog"}
    client.force_login(make_user(project, "reviewer"))
    assert {client.get(link).status_code for link in links} == {404}


def test_a_stored_report_follows_new_answers_and_a_withdrawal(client, researcher, run, monkeypatch):
    client.force_login(researcher)

    def people():
        text = client.get(f"{run.get_absolute_url()}files/validation-accuracy.csv").content.decode("utf-8-sig")
        return int(next(csv.DictReader(io.StringIO(text)))["People"])

    def body():
        return client.get(run.get_absolute_url()).text.partition("<h1>")[2]

    worked_out = body()
    monkeypatch.setattr(stored, "FEWEST_TRIALS_STORED", 1)
    stored.report_for(run)
    with monkeypatch.context() as patch:
        patch.setattr(stored, "results_of", None)
        assert body() == worked_out
        assert people() == 4
    bring_in(researcher, "id,pet\nE,Cat", instrument="Home")
    assert people() == 5
    withdraw(participant=Participant.objects.get(code="A"))
    finish_jobs()
    assert not StoredReport.objects.exists()
    assert people() == 4
    assert "Participant 1<" not in body()


def test_a_real_run_is_exported_and_a_changed_answer_fails_to_verify(
    transactional_db, researcher, answered, tmp_path, monkeypatch
):
    monkeypatch.setattr(stored, "FEWEST_TRIALS_STORED", 1)
    monkeypatch.setattr(preparing, "FEWEST_TRIALS_AWAITED", 1)
    run = launch(researcher, "Home", options={"only": "pet, garden,CALM"})
    finish_jobs()
    assert stored.RunReport.of(run).stored("page")

    export_folder(kind=RunFolder(), record=Run.objects.get(), user=researcher, path=(folder := tmp_path / "run"))

    assert INSTRUMENTS[run.instrument].battery(run).questions.keys() == {"pet", "garden", "calm"}
    assert verify_folder(folder).problems == []
    answers = folder / "people" / "answers.csv"
    answers.write_bytes(answers.read_bytes().replace(b"Dog", b"Cat", 1))
    assert any("report/validation-" in each for each in verify_folder(folder).problems)
