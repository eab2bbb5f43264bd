"""A tour of the pages in a browser: `scripts/screenshots`. It is too slow for the suite, so pytest does not find it."""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from characters.interviews.sittings.models import Round
from judging.pool import link_path
from simulacra_site.accounts.models import User
from simulacra_site.jobs.runner import work_on
from simulacra_site.privacy.bank.models import Access, Bank, Request
from tests.backup.known import RESEARCHER
from tests.backup.sample_lab import build_lab
from tests.factories import finish_jobs
from tests.judging.building import judge_named, make_run, make_study
from tests.privacy.banking import TEA, join
from tests.sittings.steps import address, begun, invited
from tests.tour.inspecting import LOOKS, Inspector
from tests.tour.manual import take_pictures

pytestmark = pytest.mark.browser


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
def full_lab(transactional_db, project, fake_model):
    build_lab(project, fake_model)


def test_pictures_for_the_manual(open_page, project, researcher, reviewer, fake_model):
    take_pictures(open_page, project, researcher, reviewer, fake_model)


def test_no_page_breaks_a_rule_of_accessibility(full_lab, open_page, project):
    folder = Path(os.environ["TOUR_FOLDER"])
    looks = os.environ.get("TOUR_LOOKS", "").split() or list(LOOKS)
    inspector = Inspector(axe=(files("axe_playwright_python") / "axe.min.js").read_text(), folder=folder, looks=looks)
    User.objects.filter(email=RESEARCHER).update(is_administrator=True)
    researcher = User.objects.get(email=RESEARCHER)
    lab = open_page(researcher)
    join(project, 14, tier=3)
    join(project, 11, tier=3, gender="male")

    lab.set_content("<img src=data:,>")
    inspector.inspect(lab, "planted-fault")
    assert "image-alt" in inspector.findings, "axe missed a planted fault."
    inspector.findings.clear()
    inspector.inspected.clear()

    _poll_and_game(inspector, lab, project)
    _outside_researcher(inspector, lab, open_page(), project)
    _judges_and_participants(inspector, open_page, project, researcher)
    inspector.walk(open_page(), reverse("accounts:sign-in"))
    inspector.walk(lab, project.get_absolute_url())

    print(f"{len(inspector.inspected)} pages, as {', '.join(looks)}. Their pictures are in {folder}.")
    assert dict(inspector.findings) == {}


def _go_on(inspector, page, name, button="main form button.primary"):
    """Presses a button, does the work that it starts, and inspects the page that follows."""
    with page.expect_navigation():
        page.locator(button).first.click()
    finish_jobs()
    if page.locator("progress").count():
        page.reload()
    inspector.inspect(page, name)


def _poll_and_game(inspector, lab, project):
    lab.goto(reverse("populations:new", args=[project.pk]))
    lab.fill("[name=name]", "Six by gender")
    lab.get_by_label("moderate").check()
    lab.fill("[name=size]", "6")
    lab.check("[name=strata][value=gender]")
    _go_on(inspector, lab, "population-preview", "[name=preview]")
    _go_on(inspector, lab, "population")
    population = lab.url
    lab.fill("[name=question]", "Should the library open on Sundays?")
    lab.fill("[name=options]", "Yes\nNo")
    _go_on(inspector, lab, "poll-design")
    lab.check("[name=methods][value=demographic]")
    _go_on(inspector, lab, "poll-review")
    _go_on(inspector, lab, "poll-run")
    lab.goto(population)
    lab.locator("section.card").get_by_role("link").first.click()
    lab.wait_for_load_state()
    inspector.inspect(lab, "poll")

    lab.goto(reverse("matches:new", args=[project.pk]))
    lab.fill("[name=rounds]", "2")
    lab.select_option("[name=population]", label="Population: Six by gender")
    for box in lab.locator("[name=characters]:checked, [name=methods]:checked").all()[::-1]:
        box.uncheck()
    lab.check("[name=methods][value=demographic]")
    inspector.inspect(lab, "game-design")
    _go_on(inspector, lab, "game-review")
    _go_on(inspector, lab, "game")


def _outside_researcher(inspector, lab, outside, project):
    outside.goto(reverse("bank:apply", args=[Bank.objects.get().pk]))
    inspector.inspect(outside, "bank-apply")
    typed = {"name": "Noor Haddad", "email": "noor@example.org", "institution": "Far College"}
    for name, text in (typed | {"purpose": "On tea.", "ethics": "Far College, B-1"}).items():
        outside.fill(f"[name={name}]", text)
    for box in outside.locator("[type=password]").all():
        box.fill("a long way round the estuary")
    outside.check("[name=wanted][value='2']")
    outside.check("[name=agreed]")
    _go_on(inspector, outside, "bank-applied")
    access, desk = Access.objects.get(user__email=typed["email"]), outside.url

    lab.goto(reverse("banking:decide", args=[project.pk, access.pk]))
    inspector.inspect(lab, "bank-decide")
    lab.fill("[name=until]", str(timezone.localdate()))
    lab.fill("[name=limit]", "5")
    _go_on(inspector, lab, "bank-granted")
    outside.goto(reverse("bank:propose", args=[access.pk]))
    outside.fill("[name=title]", "Drinks")
    outside.fill("[name=text]", TEA)
    _go_on(inspector, outside, "bank-proposed")
    lab.goto(reverse("banking:review", args=[project.pk, Request.objects.get(access=access).pk]))
    inspector.inspect(lab, "bank-review")
    _go_on(inspector, lab, "bank-approved")
    inspector.walk(outside, desk)


def _judges_and_participants(inspector, open_page, project, researcher):
    run = make_run(researcher, versions=[project.characters.get(name="Tomas Reyl").current_version], scenarios=1)
    study = make_study(run)
    for name in ("O1", "R1"):
        judge = open_page()
        judge.goto(link_path(judge_named(study, name)))
        inspector.inspect(judge, "judge-link")
        _go_on(inspector, judge, "judge-task", "main button")
        inspector.walk(judge, judge.url)
    round = Round.objects.get()
    inspector.walk(open_page(), address(invited(round)), address(begun(round, name="Ravi Lund"), "talk"))
