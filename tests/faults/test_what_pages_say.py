"""In an outage a page names the cause, and never seems to be up to date when it is not."""

import errno
from unittest.mock import Mock

import psycopg
import pytest
from django.db import OperationalError
from django.test import Client
from playwright.sync_api import expect

from experiments.launching import launch_run
from tests.api.calling import Program
from tests.factories import make_version


def from_postgres(cause):
    error = OperationalError()
    error.__cause__ = cause
    return error


@pytest.fixture
def run(project, researcher, fake_model):
    design = {"instrument": "scenarios", "versions": [make_version(project)], "methods": ["prompt"]}
    return launch_run(project=project, started_by=researcher, **design)


OUTAGES = [
    (from_postgres(psycopg.OperationalError("connection refused")), 503, "database is not answering"),
    (from_postgres(psycopg.errors.AdminShutdown()), 503, "database is not answering"),
    (from_postgres(psycopg.errors.DiskFull()), 503, "disk is full"),
    (OSError(errno.ENOSPC, "No space left on device"), 503, "disk is full"),
]
FAULTS = [from_postgres(psycopg.errors.ProgramLimitExceeded()), KeyError()]


@pytest.mark.parametrize(
    ("error", "status", "words"), OUTAGES + [(each, 500, "fault is in the program") for each in FAULTS]
)
def test_an_error_page_tells_an_outage_from_a_fault(run, researcher, monkeypatch, error, status, words):
    client = Client(raise_request_exception=False)
    client.force_login(researcher)
    # Before any view, as when the database is away.
    monkeypatch.setattr("django.contrib.auth.get_user", Mock(side_effect=error))

    page = client.post(f"{run.job.get_absolute_url()}pause/")

    assert (page.status_code, words in page.text) == (status, True)
    assert ("not have been carried out" in page.text) == (status == 503)


@pytest.mark.parametrize(("error", "status", "words"), OUTAGES + [(each, 500, "log says more") for each in FAULTS])
def test_a_program_is_told_to_try_again_only_after_an_outage(project, researcher, monkeypatch, error, status, words):
    monkeypatch.setattr("simulacra_site.api.v1.access.find_token", Mock(side_effect=error))

    reply = Program(researcher, project).send("GET", "/runs")

    assert (reply.status_code, words in reply.json()["error"]["message"]) == (status, True)
    assert reply["X-Should-Retry"] == ("true" if status == 503 else "false")


@pytest.mark.parametrize(("least_free", "is_said"), [(0, False), (2**70, True)])
def test_a_full_disk_is_named_on_the_labs_pages(client, run, researcher, monkeypatch, least_free, is_said):
    monkeypatch.setattr("simulacra_site.outages.LEAST_FREE_BYTES", least_free)
    client.force_login(researcher)

    for each in (run.project, run.job):
        assert ("disk is full" in client.get(each.get_absolute_url()).text) == is_said


@pytest.mark.browser
def test_a_progress_bar_says_when_it_cannot_keep_up_to_date(open_page, run, researcher):
    page = open_page(researcher)
    page.goto(run.get_absolute_url())

    page.context.set_offline(True)
    expect(page.get_by_text("may be out of date")).to_have_count(1)
    page.context.set_offline(False)
    expect(page.get_by_text("may be out of date")).to_have_count(0)
