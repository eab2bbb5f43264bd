"""The stored copy of a large study's report."""

import re

import pytest

from experiments.reports import downloads
from experiments.reports.keeping import report_of_job
from judging import draft_summary
from judging.draft_summary import DraftSummary
from judging.models import Task
from judging.opening import open_study
from judging.panels import draw_panels
from judging.pool import exclude_judge
from judging.report import stored
from judging.report.data import Counting
from judging.report.stored import StudyReport
from judging.selection import decide, select
from judging.studies import close_study, reopen_study, unblind_study
from simulacra_site.accounts.roles import grant
from simulacra_site.jobs.models import Job
from simulacra_site.tables.reader import read_table
from tests.judging.building import finish, judge_named, make_draft, make_run
from tests.judging.report.reading import address, stored_scores, varied


@pytest.fixture
def closed(study, researcher):
    finish(study, score=varied)
    close_study(study=study, by=researcher)
    return study


def test_a_copy_shows_just_what_is_worked_out_afresh_and_a_blind_one_holds_no_key(
    closed, staff, researcher, monkeypatch
):
    def pages():
        filters = ("show=all", "task=fit&beside=Judge+3", "judge=Judge+1&judge=Judge+3&task=fit", "item=7", "item=0")
        by_method = () if is_blind else ("method=prompt&task=similarity",)
        found = ("", *(f"ratings/?{each}" for each in filters + by_method), "files/ratings.csv", "files/paper.tex")
        return [re.sub(r'value="\w{64}"', "", staff.get(address(closed, rest)).text) for rest in found]

    for is_blind in (True, False):
        afresh = pages()
        with monkeypatch.context() as large:
            large.setattr(stored, "FEWEST_TASKS_STORED", 1)
            assert 'id="preparing"' in staff.get(address(closed)).text
            StudyReport.of(closed, Counting.USUAL).renew()
            large.setattr(stored, "load_study", None)
            large.setattr("judging.report.views.load_study", None)
            assert pages() == afresh
        columns = StudyReport.of(closed, Counting.USUAL).stored("ratings")["columns"]
        assert [any(columns.get(name, ())) for name in ("method", "text", "packet_id")] == [not is_blind] * 3
        if is_blind:
            unblind_study(study=closed, by=researcher)


def test_whatever_changes_a_figure_or_a_disclosure_retires_a_copy(study, researcher, project):
    finish(study, score=varied)
    report, rating = StudyReport.of(study, Counting.USUAL), stored_scores(study).earliest("position")
    for change in (
        # Straight into the table, so that nothing but the rating itself can tell.
        lambda: Task.objects.filter(pk=rating.pk).update(score=rating.score % 5 + 1),
        lambda: Task.objects.filter(pk=rating.pk).update(text="On second thoughts."),
        lambda: close_study(study=study, by=researcher),
        lambda: (reopen_study(study=study, by=researcher), close_study(study=study, by=researcher)),
        lambda: unblind_study(study=study, by=researcher),
        lambda: exclude_judge(judge=judge_named(study, "R1"), reason="Hurried.", by=researcher),
        lambda: grant(user=judge_named(study, "O1").user, project=project, roles=["researcher"]),
    ):
        before = report.stamp()
        assert report.stamp() == before
        change()
        assert report.stamp() != before


def test_a_large_draft_shows_its_copy_until_a_decision_or_a_draw(researcher, staff, monkeypatch):
    study = make_draft(
        make_run(researcher, answer=lambda version, method, *_: f"**Well**, {method == 'macm' and '<s>'}.")
    )
    addresses = [study.get_absolute_url() + rest for rest in ("", "answers/", "scan/", "preview/reader/", "rehearse/")]

    def pages():
        return [re.sub(r'value="\w{64}"', "", staff.get(each).text) for each in addresses]

    afresh, summary = pages(), DraftSummary.of(study)
    monkeypatch.setattr(draft_summary, "FEWEST_ANSWERS_STORED", 1)
    assert all('id="preparing"' in each for each in pages())
    for job in Job.objects.filter(status__in=Job.ACTIVE):
        report_of_job(job).renew()
    assert pages() == afresh and "To decide" in afresh[2]

    for change in (
        lambda: decide(study=study, finding=select(study).undecided[0], choice="strip", by=researcher),
        lambda: draw_panels(study=study, by=researcher, per_side=2, seed=5),
        lambda: open_study(study=study, by=researcher),
    ):
        summary.renew()
        change()
        assert summary.stored("page") is None


def test_a_large_table_of_ratings_is_streamed_whole(closed, staff, monkeypatch):
    for name in ("ratings.csv", "ratings.xlsx"):
        small = staff.get(address(closed, f"files/{name}"))
        with monkeypatch.context() as patch:
            patch.setattr(downloads, "LARGEST_SENT_WHOLE", 0)
            large = staff.get(address(closed, f"files/{name}"))

        assert large.streaming and not small.streaming
        assert read_table(b"".join(large.streaming_content), name).rows == read_table(small.content, name).rows
