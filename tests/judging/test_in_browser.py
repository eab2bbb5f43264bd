import pytest
from playwright.sync_api import expect

from judging.models import WRITING, Draft, Task
from judging.pool import link_path
from judging.sample import judge_links, open_sample_study
from tests.judging.browsing import at_first_task, close_and_unblind, do_tasks, start_judging
from tests.judging.building import judge_named, make_run, make_study, work

pytestmark = pytest.mark.browser


def test_one_person_tries_the_four_sample_judges_in_four_tabs_and_stays_signed_in(open_page, researcher):
    study = open_sample_study(make_run(researcher, characters=1, scenarios=1))
    own = open_page(researcher)
    tabs = [own.context.new_page() for _ in range(4)]
    for tab, (_, link) in zip(tabs, judge_links(study), strict=True):
        start_judging(tab, link)

    typed = [each for tab in [*tabs, *tabs[:2]] for each in do_tasks(tab, write=lambda *_: "Is calm under any strain.")]

    assert len(typed) == Task.objects.filter(score=3).count() == 16
    for tab in tabs:
        expect(tab.get_by_role("heading", name="All done")).to_be_visible()
    own.goto(study.get_absolute_url())
    close_and_unblind(own)
    expect(own.locator("#disclosures")).to_contain_text("one person can try in turn")


def test_typed_text_survives_a_reload_a_lost_connection_and_an_expired_sign_in(open_page, study):
    judge = judge_named(study, "O1")
    page = at_first_task(open_page, judge)
    text, status, first = page.locator("#text"), page.locator("[data-status]"), page.url

    text.fill("Is careful.")
    page.reload()
    expect(text).to_have_value("Is careful.")
    expect(status).to_have_text("Saved")
    assert Draft.objects.get().text == "Is careful."

    page.context.clear_cookies()
    text.fill("Is careful.\nIs shy.")
    page.keyboard.press("Control+Enter")
    expect(status).to_contain_text("Open your link again")
    page.goto(link_path(judge))
    page.get_by_role("button", name="Start").click()
    expect(text).to_have_value("Is careful.\nIs shy.")

    page.wait_for_load_state()
    page.context.set_offline(True)
    text.press("Control+Enter")
    expect(status).to_contain_text("will be sent")
    page.context.set_offline(False)
    page.wait_for_url(lambda url: url != first)
    assert judge.tasks.exclude(done_at=None).get().text == "Is careful.\nIs shy."
    expect(text).to_have_value("")


def test_a_reader_keeps_the_story_and_its_search_from_task_to_task_and_corrects_a_score(open_page, study):
    work(judge_named(study, "O1"))
    reader = judge_named(study, "R1")
    work(reader, most=2)
    page = at_first_task(open_page, reader)

    page.get_by_role("searchbox").fill("ACCORDION")
    page.get_by_role("searchbox").press("Enter")
    page.locator("#task h1").click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Choose one")
    expect(page.get_by_role("link", name="Correct the last score")).to_have_count(0)
    page.keyboard.press("4")
    page.keyboard.press("Enter")
    expect(page.locator(".desk-progress")).to_contain_text("3 of")
    expect(page.locator("#task h1")).to_be_focused()
    expect(page.locator("#story mark.current")).to_have_text("accordion")

    page.get_by_role("link", name="Correct the last score").click()
    expect(page.get_by_role("radio", name="Fits well")).to_be_checked()
    page.get_by_role("radio", name="Fits poorly").check()
    page.get_by_role("button", name="Save the change").click()
    expect(page.get_by_role("button", name="Submit")).to_be_visible()
    assert Task.objects.exclude(score=None).get().score == 2


def test_on_a_phone_the_controls_stay_in_view_and_nothing_runs_off_the_side(open_page, researcher):
    study = make_study(make_run(researcher, characters=1, answer=lambda *_: "I would wait and see. " * 200))
    for name in ("R1", "O1"):
        work(judge_named(study, name), only=WRITING)

    for name in ("O1", "R1", "O2", "R2"):
        page = at_first_task(open_page, judge_named(study, name), viewport={"width": 360, "height": 640})
        expect(page.get_by_role("button", name="Submit")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
