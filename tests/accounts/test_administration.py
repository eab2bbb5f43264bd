"""The administrators' pages, and what an archived project refuses beyond its pages."""

import re
from contextlib import nullcontext
from datetime import timedelta

import django_rq
import pytest
from click.testing import CliRunner
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect
from redis.exceptions import ConnectionError as RedisIsDown
from rq import Worker

from characters.interviews import access
from experiments.launching import launch_run
from simulacra_site.accounts.archiving import Archived
from simulacra_site.accounts.links import token_of
from simulacra_site.accounts.models import Link, Project, User
from simulacra_site.accounts.passwords import issue_reset_link
from simulacra_site.accounts.setup import find_project
from simulacra_site.cli import simulacra
from simulacra_site.dashboard.administration.projects import archive, reopen
from simulacra_site.jobs.control import resume
from simulacra_site.jobs.models import Item
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.llm.models import LanguageModel
from simulacra_site.privacy.models import Withdrawal
from tests.browsing import PHONE, follow, press
from tests.factories import finish_jobs, make_version
from tests.people import make_participant
from tests.privacy.steps import chat, own_page


@pytest.fixture
def administrator(client):
    user = User.objects.create_user(name="Admin", is_administrator=True)
    client.force_login(user)
    return user


def words_of(response):
    return " ".join(re.sub(r"<[^>]+>", " ", response.text).split())


def start(researcher, version):
    chosen = {"instrument": "self-report", "versions": [version], "methods": ["prompt"]}
    return launch_run(project=version.character.project, started_by=researcher, **chosen)


def test_the_first_page_gives_queues_workers_and_spending(client, administrator, project, fake_model, monkeypatch):
    default_chat_model()
    LanguageModel.objects.update(input_price=1000, output_price=5000, was_edited=True)
    version = make_version(project)
    start(administrator, version)
    finish_jobs()
    start(administrator, version)
    worker = Worker(["work"], connection=django_rq.get_connection("work"), name="seen")
    worker.register_birth()

    page = words_of(client.get("/administration/"))
    worker.register_death()

    # Each call is billed 100 tokens in and 20 out: 20 cents.
    calls = len(fake_model.requests)
    assert f"${calls * 0.2:.2f} in all, on {calls} model calls" in page and f"Lab {calls} 0 $" in page
    assert re.search(r"work [1-9]\d* 0 1 ", page) and f"{worker.hostname} {worker.pid} work Idle" in page

    def down(**_):
        raise RedisIsDown

    monkeypatch.setattr(Worker, "all", down)
    assert "Redis does not answer" in client.get("/administration/").text


def test_a_new_project_is_in_the_audit_log(client, administrator, project):
    assert "of that name already" in client.post("/administration/projects/", {"name": "LAB"}).text
    client.post("/administration/projects/", {"name": "Second"})

    assert "Admin Project created Second" in words_of(client.get("/administration/log/", {"words": "created"}))
    for search in ({"project": project.pk}, {"until": "2020-01-01"}, {"words": "nobody"}, {"words": "\0"}):
        assert "Nothing like that" in client.get("/administration/log/", search).text


def test_an_archived_project_spends_nothing_until_it_is_reopened_and_resumed(administrator, project, fake_model):
    version = make_version(project)
    run = start(administrator, version)

    assert archive(project=project, by=administrator) == 1
    for spend in (lambda: resume(run.job), lambda: start(administrator, version)):
        with pytest.raises(Archived):
            spend()
    finish_jobs()
    reopen(project=project, by=administrator)
    finish_jobs()
    assert fake_model.requests == []

    resume(run.job)
    finish_jobs()
    assert fake_model.requests


@pytest.mark.browser
def test_an_archived_project_offers_only_the_forms_that_it_takes(open_page, administrator, project, fake_model):
    make_version(project)
    archive(project=project, by=administrator)
    page = open_page(administrator, **PHONE)

    page.goto(reverse("chat:index", args=[project.pk]))
    expect(page.get_by_role("button", name="Start")).to_be_disabled()
    expect(page.get_by_label("Odile Marsh")).to_be_disabled()
    expect(page.get_by_role("button", name="Search")).to_be_enabled()

    press(page, "Menu")
    follow(page, "Characters")
    follow(page, "Export")
    with page.expect_download():
        press(page, "Download the zip")


def test_commands_read_an_archived_project_and_do_not_change_it(administrator, project, monkeypatch):
    monkeypatch.setattr("simulacra_site.local.site.running_site", lambda *_, **__: nullcontext())
    make_version(project)
    archive(project=project, by=administrator)

    assert "Odile" in CliRunner().invoke(simulacra, ["characters"]).output
    refused = CliRunner().invoke(simulacra, ["draft", "--count", "1", "--project", "Lab"])
    assert refused.exit_code and "is archived" in refused.output + str(refused.exception)
    assert Project.objects.create(name="Next") == find_project(None)


def test_a_project_is_not_deleted_under_a_worker(client, administrator, project, fake_model):
    start(administrator, make_version(project))
    archive(project=project, by=administrator)
    Item.objects.update(lease=administrator.pk, leased_until=timezone.now() + timedelta(minutes=1))

    assert "still finishing" in client.post(reverse("administration:delete", args=[project.pk]), {"name": "Lab"}).text


def test_a_participant_can_withdraw_by_an_expired_link_from_an_archived_project(
    administrator, project, fake_model, monkeypatch, settings
):
    person, browser, month = make_participant(project), Client(), access._this_month()
    chat(administrator, person)
    page, withdrawal = own_page(person), own_page(person, "withdraw")
    interview = reverse("interview:home", args=[access.token_of(person)])
    archive(project=project, by=administrator)
    monkeypatch.setattr(access, "_this_month", lambda: month + 12)
    assert browser.get(page).status_code == 200

    monkeypatch.setattr(access, "_this_month", lambda: month + 13)
    for expired in (page, f"{page}held/", f"{page}download/", interview):
        assert "has expired" in (text := browser.get(expired).text) and withdrawal in text
    assert browser.get(page.replace(f".{month}.", f".{month + 13}.")).status_code == 404
    assert browser.get(own_page(person)).status_code == 200

    assert browser.post(withdrawal, {"understood": "on"}, follow=True).status_code == 200
    assert Withdrawal.objects.get().erased_at
    (settings.WORKSPACE.home / "withdrawn.txt").unlink()


def test_closing_an_account_signs_it_out_and_nobody_closes_their_own(client, administrator, ada):
    hers = Client()
    hers.force_login(ada)

    def change(user, to):
        return client.post(reverse("administration:account", args=[user.pk]), {"change": to}).status_code

    assert change(administrator, "close") == change(administrator, "demote") == 400
    change(ada, "promote")
    assert hers.get("/administration/").status_code == 200
    change(ada, "close")
    assert hers.get("/account/").status_code == 302


def test_an_administrator_withdraws_a_link_that_opens_an_account(client, administrator, ada):
    link = reverse("accounts:reset", args=[token_of(issue_reset_link(user=ada, by=None))])
    button = reverse("administration:withdraw", args=[Link.objects.get().pk])
    assert button in client.get("/administration/accounts/").text

    client.post(button)

    assert Client().get(link).status_code == 400
