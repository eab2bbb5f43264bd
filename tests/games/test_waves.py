import re
from collections import Counter
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from characters.interviews.access import token_of
from characters.interviews.models import Answer, Participant
from characters.interviews.participants import enrol
from experiments.library.questionnaires import Question, Questionnaire
from experiments.library.shelf import save_edit, save_version
from experiments.plans import plan_run
from experiments.results import results_of
from experiments.validation.answers import Given, store_answers
from experiments.waves import mailing, sheets, surveys
from experiments.waves.models import Enrolment, Sheet
from experiments.waves.parts import battery_of, frozen_part
from experiments.waves.typed import read_answer
from simulacra_site.errors import UserError
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.sweeper import run_routines
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.privacy.withdrawal import withdraw
from tests.factories import finish_jobs
from tests.people import make_participants
from tests.results.designs import SURVEY
from tests.results.running import at_random, finished_run


@pytest.fixture
def survey_of(project, researcher, fake_model):
    save_version(project=project, name="Plans", content=SURVEY, by=researcher)

    def make(people, *instruments, options=None, **settings):
        parts = [frozen_part(project, each, options or {}) for each in instruments]
        survey = surveys.create_survey(project=project, name="Views", parts=parts, by=researcher, **settings)
        surveys.add_participants(survey, people)
        return survey

    return make


@pytest.fixture
def person(project, fake_model):
    return make_participants(project, [{"email": "ada@example.org"}], exchanges=None)[0]


def home(person):
    return reverse("answering:home", args=[token_of(person)])


def begin(client, person):
    return client.get(
        re.search(r'class="button primary" href="([^"]+)"', client.get(home(person)).text)[1], follow=True
    )


def answer_all(client, person, words="Because of the marzipan."):
    """Returns the pages that they saw."""
    page, seen = begin(client, person), []
    while "step" in page.context:
        seen.append(page.text)
        typed = "2,5" if page.context["step"].question.kind == "number" else words
        page = client.post(page.request["PATH_INFO"], {"chosen": ["1"], "typed": typed}, follow=True)
    return seen


def hand_in(survey, person, wave=1):
    """Without the pages, taking the last option of each question."""
    enrolment = survey.enrolments.get(participant=person)
    for part in survey.parts.all():
        sheet = sheets.open_sheet(enrolment, part, wave=wave)
        paper = sheets.paper_of(sheet)
        values = {}
        for item in paper.items:
            question = paper.battery.questions[item.key]
            usual = {"open": "Words.", "number": 1, "multiple": question.options[-1:]}
            values[item.key] = usual[question.kind] if question.kind in usual else question.options[-1]
        Sheet.objects.filter(pk=sheet.pk).update(answers=values, reached=sheet.size - 1)
        sheets.give_answer(enrolment, part, wave=wave, index=sheet.size - 1, value=values[paper.items[-1].key])


def two_weeks_pass():
    Enrolment.objects.exclude(second_due_at=None).update(second_due_at=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize(
    ("instrument", "options"),
    [
        ("Plans", {}),
        ("big-five", {}),
        ("games", {}),
        ("replications", {}),
        ("jung", {"items_per_cell": 1}),
        ("scenarios", {}),
    ],
)
def test_a_person_is_asked_just_what_their_agent_is_whatever_its_seed(project, survey_of, instrument, options):
    people = make_participants(project, 3, exchanges=None)
    survey = survey_of(people, instrument, options=options)
    for each in people:
        hand_in(survey, each)

    design = {"instrument": instrument, "options": options, "methods": ["demographic"], "seed": 77}
    plan = plan_run(project=project, participants=people, **design)

    asked = {(subject.id, item.key) for subject, items in plan.items.items() for item in items}
    stored = Answer.objects.filter(instrument=plan.instrument.battery(plan.run).name)
    assert set(stored.values_list("participant", "item")) == asked


def test_two_waves_keep_the_arm_store_a_runs_values_and_hide_the_first(client, project, researcher, person, survey_of):
    survey = survey_of([person], "Plans")
    first = answer_all(client, person)

    stored = {each.item.split()[-1]: each.value for each in person.answers.all()}
    assert stored == {
        "a": "Perhaps",
        "b": "Perhaps",
        "c": "-2",
        "d": ["You"],
        "e": 2.5,
        "f": "Because of the marzipan.",
    }
    enrolment, part = survey.enrolments.get(), survey.parts.get()
    assert enrolment.second_due_at - enrolment.first_done_at == timedelta(days=14)
    assert "opens on" in client.get(home(person)).text
    for wave in (1, 2):
        stale = reverse("answering:question", args=[token_of(person), part.pk, wave, 1])
        assert client.post(stale, {"chosen": "0"}).url == client.get(stale).url == home(person)

    two_weeks_pass()
    second = answer_all(client, person, "Other reasons.")

    assert not re.search(r"marzipan| checked|2[.,]5\b", "".join(second)) and len(second) == len(first) == 6
    assert Counter(person.answers.values_list("item", flat=True)).most_common()[-1][1] == 2
    assert ("200 will be saved" in first[0]) == ("200 will be saved" in second[0]) != ("400 will die" in second[0])
    assert "You have finished" in client.get(home(person)).text
    assert list(Sheet.objects.values_list("answers", flat=True)) == [{}, {}]


def test_answers_are_kept_as_they_go_and_count_only_when_handed_in(client, person, survey_of):
    survey_of([person], "games", gap_days=None)
    first = begin(client, person).request["PATH_INFO"]

    refused = client.post(first, {"typed": "7"})
    second = client.post(first, {"typed": "$2"}).url
    client.post(second, {"typed": "1.5"}, headers={"HX-Request": "true"})
    client.post(first, {"typed": "4"}, headers={"HX-Request": "true"})

    assert "from 0 to 5" in refused.text and 'value="7"' in refused.text
    assert 'value="1.5"' in begin(client, person).text and 'value="2"' in client.get(first).text
    assert client.get(second.replace("/1/2/", "/1/5/")).url == second and not Answer.objects.exists()

    client.post(second, {"typed": "1.5", "decline": ""})
    answer_all(client, person)

    assert "trust-first" not in person.answers.values_list("item", flat=True) and person.answers.count() == 4
    assert Sheet.objects.get().declined == 1 and "You have finished" in client.get(home(person)).text


def test_nobody_answers_without_a_recorded_consent(client, project, researcher, survey_of):
    [person] = enrol(project, [{}])
    survey, endpoint = survey_of([person], "games"), default_chat_model().endpoint
    question = reverse("answering:question", args=[token_of(person), survey.parts.get().pk, 1, 1])
    form = reverse("answering:consent", args=[token_of(person), survey.pk])
    assert "not ready" in client.post(question, {"typed": "1"}, follow=True).text
    with pytest.raises(UserError, match="still has a blank"):
        surveys.save_consent_form(survey, wording=surveys.suggested_wording(), endpoints=[], by=researcher)
    for wording in ("First terms.", "Second terms."):
        surveys.save_consent_form(survey, wording=wording, endpoints=[endpoint], by=researcher)

    assert "chose not to take part" in client.post(form, {"decline": ""}, follow=True).text
    assert "was changed while" in client.post(form, {"agree": "1"}).text
    assert client.post(question, {"typed": "1"}).url == home(person) and not Sheet.objects.exists()
    client.post(form, {"agree": "2"})

    consent = person.consents.get()
    assert (consent.version, consent.endpoints) == (2, [endpoint.pk]) and consent.text.startswith("Second terms.")
    assert client.post(question, {"typed": "1"}).url.endswith("/1/2/")


def test_a_link_opens_only_its_owners_open_survey(client, project, person, survey_of):
    survey, [other] = survey_of([person], "scenarios"), make_participants(project, 1)
    page = begin(client, person).request["PATH_INFO"]

    assert client.get(page.replace(token_of(person), token_of(other))).status_code == 404
    assert client.get(page.replace(token_of(person), token_of(person)[:-2])).status_code == 404
    surveys.set_open(survey, is_open=False)
    assert "A long &lt;b&gt;story" in client.post(page, {"typed": "A long <b>story"}).text
    assert Sheet.objects.get().answers == {}
    withdraw(participant=person)
    assert "You have withdrawn" in client.get(home(person)).text and not Sheet.objects.exists()


def test_arms_are_even_and_a_person_takes_the_arm_that_their_agent_had(project, researcher, survey_of):
    people = make_participants(project, 12, exchanges=None)
    options = {"study": "cooney"}
    survey = survey_of(people, "replications", options=options)
    run = finished_run(
        project, researcher, [], "replications", methods=["demographic"], participants=people[:4], options=options
    )

    for each in people:
        hand_in(survey, each)

    keys = dict(Answer.objects.values_list("participant", "item"))
    assert all(keys[item.subject] == item.key for item in run.items.all())
    assert set(Counter(keys.values()).values()) == {3}


@pytest.mark.parametrize(
    ("place", "change", "lost"),
    [(0, {"text": "300 will be saved."}, "a"), (4, {"text": "Which?"}, "c"), (4, {"options": ["1", "-2", "3"]}, "c")],
)
def test_an_edited_questionnaire_is_not_compared_with_answers_to_other_wording(
    project, researcher, person, survey_of, fake_model, place, change, lost
):
    survey = survey_of([person], "Plans")
    Sheet.objects.create(enrolment=survey.enrolments.get(), part=survey.parts.get(), wave=1, arms=["Gain"], size=6)
    edited = SURVEY.model_copy(deep=True)
    edited.items[place] = edited.items[place].model_copy(update=change)
    save_version(project=project, name="Plans", content=edited, by=researcher)
    hand_in(survey, person)
    fake_model.reply = at_random

    def reworded(name):
        run = finished_run(project, researcher, [], name, methods=["demographic"], participants=[person])
        return results_of(run).data.people.reworded

    assert (reworded("Plans@1"), reworded("Plans")) == ({}, {f"arm 1 {lost}": 1})
    assert surveys.add_participants(survey_of([], "Plans"), [person]) == surveys.Added(0, 1)


def test_an_imported_first_wave_is_not_asked_again(client, project, person, survey_of):
    battery = battery_of(frozen_part(project, "games", {}))
    store_answers(battery, [Given(person, "dictator", 1, 2, timezone.localdate() - timedelta(days=20))])

    survey_of([person], "games")

    assert begin(client, person).context["sheet"].wave == 2


def test_the_reminder_goes_once_when_due_and_a_failure_names_no_address(
    project, survey_of, settings, mailoutbox, monkeypatch
):
    people = make_participants(project, [{"email": f"{n}@example.org"} for n in range(3)] + [{}], exchanges=None)
    survey, settings.EMAIL_HOST = survey_of(people, "games"), "mail.example.org"
    for each in people[1:]:
        hand_in(survey, each)
    Participant.objects.filter(pk=people[2].pk).update(state="paused")
    run_routines()
    assert not Job.objects.exists()

    def refuse(**message):
        raise UserError(f"No such user as {message['to']}")

    two_weeks_pass()
    with monkeypatch.context() as patch:
        patch.setattr(mailing, "send_mail", refuse)
        run_routines()
        finish_jobs()
    [job] = mailing.stopped_mailings(survey)
    assert "Participant 2" in job.message and "@" not in job.message
    control.resume(job)
    for _ in range(2):
        run_routines()
        finish_jobs()

    assert [each.to for each in mailoutbox] == [["1@example.org"]] and home(people[1]) in mailoutbox[0].body


def test_without_mail_the_board_lists_the_links_of_those_due(client, project, researcher, fake_model):
    people = make_participants(project, [{"name": "=Ada"}, {}], exchanges=None)
    client.force_login(researcher)
    posted = {
        "name": "Views",
        "instruments": ["games"],
        "gap_days": 14,
        "study": "all",
        "items_per_cell": 1,
        "scenarios": 5,
    }
    board = client.post(reverse("waves:new", args=[project.pk]), posted).url
    hand_in(project.surveys.get(), people[0])
    two_weeks_pass()
    run_routines()

    assert "cannot be reminded by e-mail" in client.get(board).text and not Job.objects.exists()
    for page in (client.get(f"{board}?show=due").text, client.get(f"{board}links.csv?show=due").text):
        assert home(people[0]) in page and home(people[1]) not in page and ",=Ada" not in page
    assert client.get(f"{board}answers.csv").text.count('"Participant 1",') == 5


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("2,50", 2.5),
        (" $3 ", 3),
        ("−.5", -0.5),
        ("0,125", 0.125),
        ("1,000", None),
        ("nan", None),
        ("1e3", None),
        ("two", None),
    ],
)
def test_a_number_is_read_as_people_write_it_or_asked_for_again(typed, value):
    question = Question(kind="number", text="How many?")
    if value is None:
        with pytest.raises(UserError, match="Please"):
            read_answer(question, [typed])
    else:
        assert read_answer(question, [typed]) == value


@pytest.mark.browser
def test_a_whole_part_by_keyboard_with_a_reload_on_the_way(open_page, person, survey_of):
    from playwright.sync_api import expect

    survey_of([person], "Plans")
    page = open_page(viewport={"width": 340, "height": 640})
    page.goto(home(person))
    page.get_by_role("link", name="Begin").press("Enter")
    for number, keys in enumerate(["3", "1", "1", "13", "7"], 1):
        expect(page.get_by_role("heading", name=f"Question {number} of 6")).to_be_visible()
        expect(page.locator("#answer input:focus")).to_have_count(1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        page.keyboard.type(keys)
        page.keyboard.press("Enter")
    expect(page.locator("textarea")).to_be_focused()
    page.keyboard.type("It is 1 plan.")
    expect(page.get_by_role("status")).to_have_text("Saved")
    page.reload()
    page.locator("textarea").press("Control+Enter")

    expect(page.get_by_text("Your first set of answers is saved")).to_be_visible()
    stored = {each.item[-1]: each.value for each in person.answers.all()}
    assert [stored[each] for each in "abdef"] == ["Yes", "No", ["Me", "They"], 7, "It is 1 plan."]


@pytest.mark.browser
def test_an_open_answer_outlasts_an_outage_in_which_next_is_pressed(open_page, client, person, survey_of):
    from playwright.sync_api import expect

    survey_of([person], "Plans")
    asked = begin(client, person)
    while asked.context["step"].question.kind != "open":
        asked = client.post(asked.request["PATH_INFO"], {"decline": ""}, follow=True)
    page = open_page()
    page.goto(asked.request["PATH_INFO"])
    page.context.set_offline(True)
    page.locator("textarea").fill("To stay.")

    page.get_by_role("button", name="Finish").click()

    expect(page.get_by_role("status")).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    expect(page.get_by_role("status")).to_have_text("Saved")
    page.reload()
    expect(page.locator("textarea")).to_have_value("To stay.")
    page.locator("textarea").fill("To go.")
    page.get_by_role("button", name="Finish").click()
    expect(page.get_by_text("Your first set of answers is saved")).to_be_visible()
    assert person.answers.get().value == "To go."


@pytest.mark.browser
def test_an_open_answer_that_the_server_did_not_keep_is_not_taken_for_saved(
    open_page, client, person, survey_of, researcher
):
    from playwright.sync_api import expect

    reasons = Questionnaire(items=[Question(code=code, kind="open", text=f"Why {code}?") for code in "ab"])
    save_version(project=person.project, name="Reasons", content=reasons, by=researcher)
    survey_of([person], "Reasons")
    page = open_page()
    page.goto(begin(client, person).request["PATH_INFO"])
    is_asking = "() => !dispatchEvent(new Event('beforeunload', { cancelable: true }))"

    def answer(words):
        page.locator("textarea").fill(words)
        page.get_by_role("button", name="Next").click()
        page.get_by_role("link", name="Back").click()
        page.wait_for_load_state()
        expect(page.locator("textarea")).to_have_value(words)

    answer("To stay.")
    assert not page.evaluate(is_asking)
    for words, said in (("To go.", "Press Next"), ("Go " * 10_000, "Not saved.")):
        page.locator("textarea").fill(words)
        expect(page.get_by_role("status")).to_contain_text(said)
        assert page.evaluate(is_asking)
    answer("To go.")


def test_a_questionnaire_in_a_survey_keeps_its_name_before_anyone_has_answered(survey_of, person, project, researcher):
    survey_of([person], "Plans")

    with pytest.raises(UserError, match="keep that name"):
        save_edit(project=project, entry=project.library.get(), seen=1, name="Other", content=SURVEY, by=researcher)
