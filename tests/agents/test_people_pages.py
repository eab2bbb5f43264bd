"""Chatting with, launching and listing the agents of people."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from uuid import uuid4

import pytest
from click.testing import CliRunner
from django.db import connections
from django.urls import reverse
from playwright.sync_api import expect

from simulacra_site.accounts.models import Project, Sighting
from simulacra_site.cli import ask, characters, runs
from simulacra_site.errors import UserError
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.transfer.folders.registry import KINDS
from simulacra_site.transfer.folders.writing import export_folder
from simulation.people.finding import as_ranges, find_people, find_subjects, split_names
from tests.agents.steps import as_experts
from tests.factories import finish_jobs, make_user, make_version
from tests.fake_model import prompt_of
from tests.people import make_participant, make_participants
from tests.sittings.steps import invited, make_round


def work_beside_the_browser():
    """Playwright holds this thread's event loop."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(finish_jobs).result()
        thread.submit(connections.close_all).result()


def test_a_researcher_chats_reads_the_reflections_and_polls_a_sample(open_page, project, researcher, fake_model):
    make_participants(project, [{"demographics": {"gender": each}} for each in ["female"] * 4 + ["male"] * 2])
    fake_model.reply = as_experts
    page = open_page(researcher)
    page.goto(reverse("agents:index", args=[project.pk]))
    page.get_by_role("link", name="Participant 2").click()
    page.get_by_role("link", name="Chat by interview").click()
    page.get_by_role("button", name="Start").click()
    page.get_by_label("Your message").fill("Do you worry about money?")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("region", name="Turn 1")).to_be_visible()
    work_beside_the_browser()
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
    page.get_by_text("What lay behind this").click()
    expect(page.get_by_text("Routed to the behavioural economist")).to_be_visible()
    page.get_by_role("link", name="About the agent of Participant 2").click()
    expect(page.get_by_text("Note 5 by the")).to_have_count(4)

    page.goto(reverse("populations:new", args=[project.pk]))
    page.get_by_label("Name").fill("Half")
    page.get_by_label("Size").fill("3")
    page.get_by_role("group", name="Stratify by").get_by_label("gender").check()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("row", name="female 4 2")).to_be_visible()
    page.get_by_role("button", name="Save the population").click()
    page.get_by_label("Question").fill("Tea or <b>coffee</b>?")
    page.get_by_label("Options").fill("Tea\nCoffee\n")
    page.get_by_role("button", name="Choose the method").click()
    page.get_by_role("button", name="Check before launch").click()
    page.get_by_role("button", name="Launch", exact=True).click()
    page.get_by_role("link", name="Answers by subgroup").click()
    expect(page.get_by_text("No agent has given a usable answer.")).to_be_visible()
    work_beside_the_browser()
    expect(page.get_by_role("heading", name="Tea or <b>coffee</b>?")).to_be_visible()
    expect(page.get_by_role("row", name="female 2 2 100.0 0.0")).to_be_visible()


def test_the_launch_page_does_not_grow_with_the_people(project, fake_model, signed_in):
    address = reverse("runs:design", args=[project.pk, "games"])
    make_participants(project, 2)
    small = len(signed_in.get(address).content)
    make_participants(project, 200)
    assert len(signed_in.get(address).content) == small + 2

    design = {"token": uuid4(), "methods": ["interview"], "repeats": 1, "seed": 1}
    review = signed_in.post(address, {**design, "population": "everyone"}).text
    assert "and 190 more" in review and f"{202 * 5 + 202 * 4 + 5:,}" in review
    assert "No participant has the number" in signed_in.post(address, {**design, "participants": "3, 999"}).text
    signed_in.post(address, {**design, "participants": "3, 10-12", "launch": ""})
    assert 'value="Participant 3, Participants 10-12"' in signed_in.get(address, {"like": 1}).text


def test_people_hold_a_focus_group_and_a_wrong_method_is_refused(project, fake_model, signed_in):
    make_participants(project, 2)
    address, group = reverse("chat:index", args=[project.pk]), {"participants": "1-2", "topic": "Buses"}
    assert "Participant 1 is a person" in signed_in.post(address, {**group, "methods": ["macm"]}).text
    chat = signed_in.post(address, {**group, "methods": ["persona"]}).url
    signed_in.post(chat, {"text": "Begin."})
    finish_jobs()

    assert "Participant 1: I took the long way" in prompt_of(fake_model.requests[1]).replace('"', "")


def test_a_persons_page_is_a_sighting_and_stays_in_its_project(project, fake_model, signed_in):
    own, stranger = make_participant(project), make_participant(Project.objects.create(name="Other"))

    assert signed_in.get(reverse("agents:person", args=[project.pk, stranger.pk])).status_code == 404
    assert (
        "Does not fit: there are no first-wave"
        in signed_in.get(reverse("agents:person", args=[project.pk, own.pk])).text
    )
    assert Sighting.objects.get().target == own.pk


def test_people_are_found_by_number_range_code_or_name(project, fake_model):
    ann, bo, cy = make_participants(project, [{"name": "Ann Marsh"}, {"code": "P-07"}, {"code": "1"}])
    odile = make_version(project)

    assert find_people(project, split_names("participant 1; p-07\n3,")) == [ann, bo, cy]
    assert find_people(project, split_names(as_ranges([3, 1, 2]))) == [ann, bo, cy]
    assert find_subjects(project, ["Marsh", "ann", "2-9"]) == ([odile], [ann, bo, cy])
    with pytest.raises(UserError, match="could be any of: Participant 1, Participant 3"):
        find_people(project, ["1"])


@pytest.fixture
def command(project, researcher, fake_model, monkeypatch):
    """In this process and its database, with its jobs done in place."""

    def follow(job, **options):
        finish_jobs()
        job.refresh_from_db()

    for module in (ask, characters, runs):
        monkeypatch.setattr(module, "opened_project", lambda name, **options: nullcontext((project, researcher)))
    for module in (ask, runs):
        monkeypatch.setattr(module, "workers_running", lambda *jobs: nullcontext())
        monkeypatch.setattr(module, "follow", follow)
    return lambda which, *arguments: CliRunner().invoke(which, arguments, catch_exceptions=False)


def test_the_commands_list_ask_and_run_people(project, fake_model, command):
    make_version(project)
    make_participant(project, name="Ann Orr")
    make_participant(project, approved=False, code="P2")

    listed = json.loads(command(characters.characters, "--json").stdout)
    assert [(each["name"], each["status"]) for each in listed[1:]] == [
        ("Ann Orr", "approved"),
        ("P2", "awaiting review"),
    ]
    assert (listed[1]["story_words"], listed[1]["ranking"]) == (45, None)
    assert "demographic, persona" in command(characters.characters).stdout

    first, _ = command(ask.ask, "Ann Orr", "Hello.", "Again?").stdout.splitlines()
    assert first in fake_model.prompts[-1] and "dairy farm" in fake_model.prompts[-1]

    ran = command(runs.run, "games", "--methods", "prompt,interview", "--json")
    assert [(each["method"], each["trials"]) for each in json.loads(ran.stdout)["conditions"]] == [
        ("prompt", 5),
        ("interview", 5),
    ]
    assert "Left out: 1 person because the newest transcript waits" in ran.stderr
    with pytest.raises(UserError, match="waits for a reviewer"):
        command(runs.run, "games", "--methods", "interview", "--characters", "P2")
    with pytest.raises(UserError, match="no population called"):
        command(runs.run, "games", "--methods", "interview", "--population", "Town")


def test_someone_who_is_only_invited_is_offered_no_method(project, researcher, command, signed_in):
    invited(make_round(project, researcher), demographics={"age": "44"})

    assert json.loads(command(characters.characters, "--json").stdout) == []
    page = signed_in.get(reverse("agents:index", args=[project.pk])).text
    assert "No consent yet" in page and "demographic" not in page


def test_the_command_says_that_someone_withdrew_during_its_run(project, command, monkeypatch):
    leaver, _ = make_participants(project, 2)
    finish = runs.follow

    def withdraw_then_finish(job, **options):
        withdraw(participant=leaver)
        finish(job)

    monkeypatch.setattr(runs, "follow", withdraw_then_finish)
    ran = command(runs.run, "short-attitudes", "--methods", "demographic")

    assert ran.stderr.count("1 participant withdrew from run 1") == 1
    assert "There is no score" in ran.stderr


def test_options_given_twice_add_up_and_resuming_a_run_counts_as_seeing_it(project, researcher, command, monkeypatch):
    make_version(project)
    ran = command(runs.run, "games", "--methods", "prompt", "--methods", "none", "--json")
    assert [each["method"] for each in json.loads(ran.stdout)["conditions"]] == ["prompt", "none"]
    colleague = make_user(project, "researcher", name="Bo")
    monkeypatch.setattr(runs, "opened_project", lambda name: nullcontext((project, colleague)))

    command(runs.resume, "last")

    assert colleague.sightings.get().kind == "run"
    with pytest.raises(UserError, match="no prices"):
        command(runs.resume, "last", "--budget", "1")


def test_the_codebook_warns_that_a_run_of_people_quotes_them(project, researcher, command, tmp_path):
    make_participant(project)
    command(runs.run, "games", "--methods", "interview")

    export_folder(kind=KINDS["run"], record=project.runs.get(), user=researcher, path=tmp_path)

    assert "dairy farm" in "".join(each.read_text() for each in tmp_path.glob("prompts/*.jsonl"))
    assert "real participants, whose material is quoted" in (tmp_path / "codebook.md").read_text()
