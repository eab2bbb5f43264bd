"""Playwright steps for a study: a researcher's, and a judge's."""

import re
from dataclasses import dataclass

from playwright.sync_api import Error, expect

from characters.questions import right_options
from judging.pool import link_path


@dataclass(frozen=True)
class Typed:
    """A score as it was typed, with the text that was on the screen."""

    kind: str
    shown: tuple[str, ...]
    score: int


def set_up_study(page, names):
    """From the page for a new study to an open one. Gives each judge's link, by name."""
    page.get_by_role("button", name="Draft the study").click()
    page.get_by_label("Names").fill("\n".join(names))
    page.get_by_role("button", name="Add to the pool").click()
    expect(page.locator("#pool tbody tr")).to_have_count(len(names))
    page.get_by_role("button", name="Draw the panels").click()
    expect(page.locator("#workload")).to_be_visible()
    if (scan := page.get_by_role("link", name=re.compile("of the scan"))).count():
        scan.click()
        page.wait_for_url("**/scan/")
        for keep in page.get_by_label("Show them as they are").all():
            keep.check()
        page.get_by_role("button", name="Record my decisions").click()
    page.get_by_role("button", name="Open the study").click()
    return {name: page.get_by_label(f"Link for {name}", exact=True).input_value() for name in names}


def close_and_unblind(page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Board").click()
    page.get_by_role("button", name="Close the study").click()
    page.get_by_role("button", name="Unblind").click()
    expect(page.locator("#scores")).to_be_visible()


def start_judging(page, link):
    """From the link, through consent, guidelines and practice."""
    page.goto(link)
    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name="I agree to take part").click()
    page.get_by_label("I have read these guidelines").check()
    page.get_by_role("button", name="Go on to a practice item").click()
    page.wait_for_url("**/practice/")
    options = page.get_by_role("radio")
    (options.first if "story" in page.locator("h1").inner_text() else options.last).check()
    page.get_by_role("button", name="Check").click()
    with page.expect_navigation():
        page.get_by_role("link", name="Begin").click()


def answer_story_test(page, questions):
    """Answers rightly whichever of the character's questions are asked."""
    for field in page.locator("#task .field").all():
        asked = field.locator("legend, label").first.inner_text().split(". ", 1)[1]
        question = next(each for each in questions if each.text.split() == asked.split())
        if question.kind == "cloze":
            field.locator("input").fill(question.accepted[0])
        for option in right_options(question):
            field.get_by_label(option, exact=True).check()


def usual_writing(kind, number):
    if kind == "describe":
        return "\n".join(f"Is {trait}, note {number}." for trait in ("careful", "slow to anger", "loyal"))
    return f"I would feel uneasy, wait a little and then act, note {number}."


def do_tasks(page, *, score=lambda kind, shown: 3, write=usual_writing, questions=()):
    """Do all that is ready, by keyboard, until the judge is done or must wait. Gives the scores typed."""
    typed, written = [], 0
    try:
        page.reload()
    except Error:
        # A waiting page reloads itself when there is work, and may have done so just then.
        page.wait_for_selector("#task")
    while True:
        page.wait_for_selector("#task, [data-state]")
        page.wait_for_load_state()
        if not page.locator("#task").count():
            return typed
        before, kind = page.url, page.locator("#task").get_attribute("data-kind")
        if kind is None:
            answer_story_test(page, questions)
            page.locator("#task button.primary").click()
        elif kind in ("describe", "react"):
            written += 1
            page.locator("#text").fill(write(kind, written))
            page.keyboard.press("Control+Enter")
        else:
            shown = tuple(page.locator("[data-part]").all_inner_texts())
            typed.append(Typed(kind, shown, score(kind, shown)))
            page.keyboard.press(str(typed[-1].score))
            page.keyboard.press("Enter")
        page.wait_for_url(lambda url, before=before: url != before)


def at_first_task(open_page, judge, **options):
    page = open_page(**options)
    page.goto(link_path(judge))
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/tasks/**")
    return page
