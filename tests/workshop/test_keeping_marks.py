"""What a reviewer types outlasts an outage, and a second tab."""

import pytest
from playwright.sync_api import expect

from tests.workshop.browsing import press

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
