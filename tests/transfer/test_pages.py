"""The import and export pages, and the commands."""

import contextlib
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from django.conf import settings
from django.db import connections
from django.test import Client
from django.urls import reverse
from playwright.sync_api import expect

from characters.models import Character
from simulacra_site.accounts.models import Project, Sighting
from simulacra_site.cli import simulacra
from simulacra_site.transfer import limits
from simulacra_site.transfer.models import Import
from tests.factories import finish_jobs, make_user, make_version
from tests.transfer.published_set import RANKING, replace_in, zipped


@pytest.fixture
def upload_url(client, project, researcher):
    client.force_login(researcher)
    return reverse("transfer:upload", args=[project.pk])


@pytest.fixture
def send_zip(client, upload_url, data, tmp_path):
    def send(sender=client):
        with zipped(data, tmp_path / "set.zip").open("rb") as file:
            return sender.post(upload_url, {"file": file})

    return send


def test_an_upload_is_read_by_a_worker_and_its_oddities_are_shown(
    client, data, send_zip, researcher, django_capture_on_commit_callbacks
):
    replace_in(data / "character_profiles.json", "Odile Marsh", "<b>Ida</b>")

    result_url = send_zip().url
    assert not Character.objects.exists()
    assert "Waiting for a worker" in client.get(result_url).text
    with django_capture_on_commit_callbacks(execute=True):
        finish_jobs()

    page = client.get(result_url).text
    assert "2 characters added." in page
    assert "disagree on the name" in page
    assert "&lt;b&gt;Ida&lt;/b&gt;" in page
    assert Sighting.objects.get(user=researcher).target == Character.objects.get(name="Odile Marsh").pk
    assert not Import.objects.get().upload_path.exists()


def test_a_broken_upload_names_the_file_and_not_the_servers_folders(client, data, send_zip):
    (data / "Memories/Zoë Brandt/long_memory.json").write_text("{")

    result_url = send_zip().url
    finish_jobs()

    page = client.get(result_url).text
    assert "Characters/Memories/Zoë Brandt/long_memory.json is not valid JSON" in page
    assert str(settings.WORKSPACE.home) not in page
    assert not Character.objects.exists()


def test_an_upload_past_the_limit_is_refused(send_zip, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ARCHIVE_BYTES", 100)

    assert "That is larger than" in send_zip().text
    assert not Import.objects.exists()


def test_an_upload_needs_the_forms_token(send_zip, researcher):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(researcher)

    assert send_zip(strict).status_code == 403


def test_the_page_imports_from_a_web_address(client, upload_url, repository_url, settings):
    settings.GIT_HOSTS = [repository_url.removesuffix("/.git")]
    result_url = client.post(upload_url, {"url": repository_url}).url
    finish_jobs()

    assert "2 characters added." in client.get(result_url).text


def test_the_page_takes_no_local_path_or_password_and_keeps_what_was_typed(client, upload_url, repository):
    for address in (str(repository), repository.as_uri(), "git@localhost:set", "http://me:secret@localhost/set"):
        page = client.post(upload_url, {"url": address}).text

        assert "errorlist" in page
        assert f'value="{address}"' in page
    assert not Import.objects.exists()


def test_only_the_projects_researchers_import_and_export(client, project, reviewer, send_zip, upload_url):
    result_url = send_zip().url
    other = Project.objects.create(name="Other")

    client.force_login(reviewer)
    for url in (upload_url, result_url, reverse("transfer:export", args=[project.pk])):
        assert client.get(url).status_code == 404
    client.force_login(make_user(other, "researcher"))
    assert client.get(reverse("transfer:result", args=[other.pk, Import.objects.get().pk])).status_code == 404


def test_the_export_page_sends_those_ticked_and_records_that_they_were_seen(client, project, researcher):
    odile, _ = make_version(project), make_version(project, "Ida Fenn")
    foreign = make_version(Project.objects.create(name="Other"))
    url = reverse("transfer:export", args=[project.pk])
    client.force_login(researcher)

    assert "valid choice" in client.post(url, {"characters": [foreign.character_id], "layout": "jsonl"}).text
    response = client.post(url, {"characters": [odile.character_id], "layout": "jsonl"})

    archive = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert archive.namelist() == ["characters.jsonl", "DATA_CARD.md"]
    assert json.loads(archive.read("characters.jsonl"))["content"] == odile.data
    assert Sighting.objects.get(user=researcher).target == odile.character_id


def test_the_commands_import_list_and_export(data, project, researcher, tmp_path, monkeypatch):
    for module in ("importing", "characters"):
        opened = lambda name, **options: contextlib.nullcontext((project, researcher))  # noqa: E731
        monkeypatch.setattr(f"simulacra_site.cli.{module}.opened_project", opened)

    def run(*arguments):
        return CliRunner().invoke(simulacra, list(map(str, arguments)), catch_exceptions=False).stdout

    assert run("import", data).endswith("2 characters added.\n")
    listed = json.loads(run("characters", "--json"))[0]
    expected = {"name": "Odile Marsh", "status": "imported", "memories": 3, "questions": 3, "ranking": RANKING}
    assert listed.items() >= {**expected, "story_words": 64}.items()
    assert " ".join(RANKING) in run("characters")
    run("export-characters", tmp_path / "out", "--characters", "zoë")
    entries = json.loads(run("import", tmp_path / "out", "--json"))["entries"]
    assert [(entry["name"], entry["outcome"]) for entry in entries] == [("Zoë Brandt", "unchanged")]


@pytest.mark.browser
def test_a_folder_chosen_in_the_browser_is_imported(open_page, project, researcher, data):
    page = open_page(researcher)
    page.goto(reverse("transfer:upload", args=[project.pk]))

    page.get_by_label("Or a folder").set_input_files(data.parent)
    page.get_by_role("button", name="Upload and import").click()
    expect(page.get_by_role("heading", name="Importing")).to_be_visible()
    # Playwright holds this thread's event loop.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(finish_jobs).result()
        thread.submit(connections.close_all)

    page.get_by_role("link", name="Zoë Brandt").click()
    expect(page.locator("#paragraph-2")).to_contain_text("outside a café")
