"""A tour of the pages in a browser: `scripts/screenshots`. It is too slow for the suite, so pytest does not find it."""

import os
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import pytest
from django.db import connection

from simulacra_site.jobs.runner import work_on
from tests.factories import make_user
from tests.tour import insiders, outsiders
from tests.tour.coverage import Coverage
from tests.tour.inspecting import LOOKS, Inspector
from tests.tour.lab import furnish
from tests.tour.manual import take_pictures

pytestmark = pytest.mark.browser

# A walk passes over what an earlier one saw, so those who can reach the least come first.
VISITS = [
    outsiders.stranger,
    outsiders.judge,
    outsiders.interviewee,
    outsiders.respondent,
    outsiders.participant,
    outsiders.applicant,
    insiders.reviewer,
    insiders.importer,
    insiders.experimenter,
    insiders.pollster,
    insiders.study_owner,
    insiders.researcher,
    insiders.administrator,
    insiders.newcomer,
    insiders.archivist,
]


@pytest.fixture(autouse=True)
def jobs_in_a_thread(monkeypatch):
    """Playwright has an event loop in the test's thread, and a job needs one of its own."""

    def work(job):
        work_on(job)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr("tests.factories.work_on", lambda job: pool.submit(work, job).result())
        yield


@pytest.fixture
def lab(transactional_db, project, fake_model):
    return furnish(project, fake_model)


def test_pictures_for_the_manual(open_page, project, fake_model):
    researcher, reviewer = (make_user(project, role, name=role.capitalize()) for role in ("researcher", "reviewer"))
    take_pictures(open_page, project, researcher, reviewer, fake_model)


def test_every_page_is_seen_and_breaks_no_rule_of_accessibility(lab, open_page):
    folder, looks = Path(os.environ["TOUR_FOLDER"]), os.environ.get("TOUR_LOOKS", "").split() or list(LOOKS)
    only, axe = os.environ.get("TOUR_VISITS", "").split(), (files("axe_playwright_python") / "axe.min.js").read_text()
    tour = Inspector(axe=axe, folder=folder, looks=looks, coverage=Coverage())
    _try_a_planted_fault(tour, open_page())

    for visit in VISITS:
        if not only or visit.__name__ in only:
            _make(visit, tour, lab, open_page)

    print(f"{len(tour.inspected)} pages, as {', '.join(looks)}. Their pictures are in {folder}.")
    for missed in [] if only else tour.coverage.missed():
        tour.note("never-seen", missed)
    assert {rule: len(places) for rule, places in tour.findings.items()} == {}


def _make(visit, tour, lab, open_page):
    tour.visitor, pages = visit.__name__, []

    def open_for_now(user=None):
        pages.append(open_page(user))
        pages[-1].set_default_timeout(15_000)
        return pages[-1]

    try:
        visit(tour, lab, open_for_now)
    except Exception:
        # The other visits are still worth their minutes.
        tour.note("cut-short", f"{tour.visitor}: {traceback.format_exc(limit=3, chain=False)}")
    for page in pages:
        page.context.close()


def _try_a_planted_fault(tour, page):
    page.set_content("<img src=data:,>")
    page.evaluate(tour.axe)
    assert "image-alt" in dict(tour.violations(page))
