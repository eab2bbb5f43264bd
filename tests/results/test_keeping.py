"""Stored copies of large reports. Here every run counts as large."""

import html
import re

import pytest
from django.urls import reverse

from experiments.instruments.registry import INSTRUMENTS
from experiments.launching import launch_run
from experiments.reports import keeping
from experiments.reports.settings import as_it_ran
from experiments.reports.stored_comparison import ComparedRuns
from experiments.reports.values import Cell, Section, Table
from experiments.rescoring import rescore
from experiments.validation import preparing, stored
from experiments.validation.answers import Given, store_answers
from experiments.validation.models import StoredReport
from experiments.validation.stored import RunReport
from simulacra_site.jobs.control import resume
from simulacra_site.jobs.models import Job
from simulacra_site.privacy.withdrawal import withdraw
from tests.factories import finish_jobs
from tests.people import make_participants
from tests.results.running import finished_run

PREPARING = 'id="preparing"'


@pytest.fixture(autouse=True)
def all_are_large(monkeypatch):
    monkeypatch.setattr(stored, "FEWEST_TRIALS_STORED", 1)


def kept(report):
    report.renew()
    assert report.stored("page")
    return report


def test_a_page_waits_for_one_job_and_then_shows_its_copy(transactional_db, run, signed_in, project, monkeypatch):
    first, _ = run(), run(seed=2)
    addresses = [first.get_absolute_url(), reverse("runs:compare", args=[project.pk]) + "?run=1&run=2"]

    assert all(PREPARING in signed_in.get(each).text for each in addresses * 2)
    assert Job.objects.filter(status__in=Job.ACTIVE).count() == 2
    finish_jobs()

    monkeypatch.setattr(RunReport, "work_out", None)
    monkeypatch.setattr(ComparedRuns, "work_out", None)
    assert all("table-by-subject" in signed_in.get(each).text for each in addresses)


def test_a_job_that_failed_is_shown_and_one_that_left_no_copy_is_not_repeated(run, signed_in):
    address = run().get_absolute_url()
    signed_in.get(address)
    job = Job.objects.filter(pk=Job.objects.get(status__in=Job.ACTIVE).pk)

    job.update(status=Job.Status.FAILED, message="Out of memory.")
    assert "Out of memory." in signed_in.get(address).text
    job.update(status=Job.Status.FINISHED, finished_at=job.get().created_at)
    assert "table-totals" in signed_in.get(address).text
    assert Job.objects.count() == 2


def test_a_very_large_run_has_no_figures_while_it_is_going(run, project, researcher, versions, signed_in, monkeypatch):
    run()
    going = launch_run(project=project, started_by=researcher, versions=versions, instrument="asch", methods=["none"])
    monkeypatch.setattr(preparing, "FEWEST_TRIALS_AWAITED", 1)
    monkeypatch.setattr(RunReport, "work_out", None)

    assert "gets its figures when it ends" in signed_in.get(going.get_absolute_url()).text


def test_new_responses_a_new_rule_rescoring_and_new_code_each_retire_a_copy(run, researcher, project, monkeypatch):
    other, paused = run(seed=2), run(pilot=True)
    reports = [RunReport.of(paused), ComparedRuns(project.pk, str(other.pk), str(paused.pk))]

    def go_on():
        resume(paused.job)
        finish_jobs()

    for change in (
        go_on,
        lambda: monkeypatch.setattr(INSTRUMENTS["self-report"], "scorer", "self-report/next"),
        lambda: rescore(run=paused, by=researcher),
        lambda: monkeypatch.setattr(keeping, "CODE", "upgraded"),
    ):
        list(map(kept, reports))
        change()
        assert [each.stored("page") for each in reports] == [None, None]
    assert stored.report_for(paused).earlier_scorers == ["self-report/1"]


def test_nothing_is_stored_if_its_sources_changed_while_it_was_worked_out(run, monkeypatch):
    paused, work_out = run(pilot=True), RunReport.work_out

    def overtaken(report):
        parts = work_out(report)
        resume(paused.job)
        finish_jobs()
        return parts

    monkeypatch.setattr(RunReport, "work_out", overtaken)
    RunReport.of(paused).renew()

    assert not StoredReport.objects.exists()


def test_a_run_of_characters_follows_the_people_whom_it_is_compared_with(run, project, researcher, monkeypatch):
    done = run(instrument="replications", methods=["prompt"])
    battery, report = INSTRUMENTS["replications"].battery(done), kept(RunReport.of(done))
    key, question = next(each for each in battery.questions.items() if each[1].options)
    people = make_participants(project, 2)

    store_answers(battery, [Given(each, key, 1, question.options[0]) for each in people])
    assert report.stored("page") is None

    kept(report)
    withdraw(participant=people[0])
    assert not StoredReport.objects.exists()
    kept(report)


def test_a_withdrawal_erases_a_comparison_and_makes_no_setting_seem_refused(project, researcher, fake_model):
    people = make_participants(project, 2)
    runs = [finished_run(project, researcher, [], "games", methods=["persona"], participants=people) for _ in range(2)]
    comparison = kept(ComparedRuns(project.pk, *(str(each.pk) for each in runs)))

    withdraw(participant=people[0])

    assert not StoredReport.objects.exists()
    assert "1 participant withdrew" in comparison.part("page")[0].warnings[0]
    assert "Refused, and so not sent" not in dict(as_it_ran(runs[0]))


def test_a_long_report_comes_in_pages_that_its_contents_lead_to(run, signed_in, monkeypatch):
    monkeypatch.setattr(stored, "FEWEST_TRIALS_STORED", 1000)
    monkeypatch.setattr(stored, "report_of", lambda results: [Section(f"Part {n}.") for n in range(1, 46)])
    address = run().get_absolute_url()

    first, second = (signed_in.get(address + query).text for query in ("", "?page=2"))

    assert '<a href="?page=2#section-41">Part 41.' in first and 'id="section-41"' not in first
    assert '<h2 id="section-41">Part 41.' in second and '<a href="?page=1#section-40">' in second


def test_a_long_table_leads_to_all_its_rows(run, project, signed_in, monkeypatch):
    sections = [Section("Long", tables=[Table("long", "", ["Name"], [[Cell(f"Row {n}.")] for n in range(130)])])]
    monkeypatch.setattr(stored, "FEWEST_TRIALS_STORED", 1000)
    monkeypatch.setattr(stored, "report_of", lambda results: sections)
    monkeypatch.setattr("experiments.reports.stored_comparison.comparison_of", lambda *runs: sections)
    first, _ = run(), run()

    for address in (first.get_absolute_url(), reverse("runs:compare", args=[project.pk]) + "?run=1&run=2"):
        page = signed_in.get(address).text
        rest = html.unescape(re.search(r'href="([^"]*)">See all 130', page)[1])
        assert "Row 99." in page and "Row 100." not in page
        assert "Row 129." in signed_in.get(f"{rest}&page=2").text
        assert "Row 129." in signed_in.get(html.unescape(re.search(r'href="([^"]*long\.csv[^"]*)', page)[1])).text
