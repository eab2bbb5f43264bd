"""What a reviewer types outlasts an outage, and a second tab."""

import pytest
from playwright.sync_api import expect

from characters.workshop.shapes import Kind
from tests.workshop.browsing import press
from tests.workshop.steps import reach

pytestmark = pytest.mark.browser


def reviewing(page, revision):
    page.goto(revision.stage.get_absolute_url())
    return page


def rewrite(page, words, then="Kept as typed"):
    passage = page.locator("[data-passage]").first
    passage.get_by_label("Edit").check()
    passage.locator(".when-edit textarea").fill(words)
    expect(page.locator("#kept")).to_contain_text(then)


def first_words(revision):
    revision.stage.refresh_from_db()
    return revision.stage.current_revision.passages[0].text


def test_a_button_pressed_in_an_outage_leaves_the_page_and_its_words_in_place(biography, open_page, reviewer):
    page = reviewing(open_page(reviewer), biography)
    page.context.set_offline(True)
    rewrite(page, "She grew up inland.", then="Not kept yet")

    page.get_by_role("button", name="Save changes").click()

    expect(page.locator("#kept")).to_contain_text("Nothing was done")
    page.context.set_offline(False)
    expect(page.locator("#kept")).to_have_text("Kept as typed")
    assert first_words(biography) == biography.passages[0].text
    press(page, "Save changes")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert first_words(biography) == "She grew up inland."


def test_two_tabs_rewritings_of_one_paragraph_are_both_shown(biography, open_page, reviewer):
    one, other = reviewing(open_page(reviewer), biography), reviewing(open_page(reviewer), biography)
    rewrite(other, "She grew up by the sea.")
    rewrite(other, "She grew up inland.")

    rewrite(one, "She grew up abroad.", then="in another tab too")
    rewrite(one, "She grew up far away.", then="in another tab too")
    press(one, "Approve")

    expect(one.get_by_role("alert").first).to_contain_text("both texts")
    expect(one.locator(".when-edit textarea").first).to_have_value("She grew up inland.\n\nShe grew up far away.")
    assert first_words(biography) == biography.passages[0].text
    rewrite(one, "She grew up in a town.")
    press(one, "Save changes")
    expect(one.get_by_text("Saved.")).to_be_visible()
    assert first_words(biography) == "She grew up in a town."


@pytest.fixture(params=Kind, ids=lambda kind: kind.slug)
def revision(request, draft, reviewer):
    return reach(draft, request.param, reviewer).current_revision


def test_marks_are_kept_on_every_stage_from_one_tab_or_two(revision, open_page, reviewer):
    one, other = reviewing(open_page(reviewer), revision), reviewing(open_page(reviewer), revision)

    one.locator("[data-passage]").first.get_by_label("Accept").check()
    one.locator("#whole-instruction").fill("Seems right.")
    expect(one.locator("#kept")).to_have_text("Kept as typed")
    other.locator("[data-passage]").first.get_by_label("Accept").check()
    other.locator("#whole-instruction").fill("Reads well.")
    expect(other.locator("#kept")).to_contain_text("in another tab too")
    press(other, "Approve")

    expect(other.locator("#whole-instruction")).to_have_value("Seems right.\n\nReads well.")
    press(other, "Approve")
    assert revision.reviews.get().verdict == "approved"


def test_a_save_whose_reply_was_lost_is_not_taken_for_another_tabs(biography, open_page, reviewer):
    page = reviewing(open_page(reviewer), biography)
    page.route(
        "**" + page.locator("#review").get_attribute("data-keep"), lambda route: (route.fetch(), route.abort()), times=1
    )
    rewrite(page, "She grew up by the sea.", then="Not kept yet")

    rewrite(page, "She grew up.")

    press(page, "Save changes")
    assert first_words(biography) == "She grew up."


def test_going_back_shows_the_marks_made_since_the_page_came(biography, open_page, reviewer):
    page = reviewing(open_page(reviewer), biography)
    rewrite(page, "She grew up inland.")
    page.get_by_role("link", name="History").click()
    page.wait_for_url("**/history/")

    page.go_back()

    expect(page.locator(".when-edit textarea").first).to_have_value("She grew up inland.")


def test_nothing_can_be_marked_while_the_next_page_is_on_its_way(biography, open_page, reviewer):
    page = reviewing(open_page(reviewer), biography)
    page.clock.install()
    # With no content the browser stays where it is, as it does after Stop.
    page.route(page.url, lambda route: route.fulfill(status=204))

    page.get_by_role("button", name="Save changes").click(no_wait_after=True)

    expect(page.locator("#review")).to_have_js_property("inert", True)
    page.clock.fast_forward(15_000)
    rewrite(page, "She grew up inland.")
