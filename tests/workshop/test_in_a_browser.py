import re

import pytest
from playwright.sync_api import expect

from characters.models import CharacterVersion
from characters.workshop.models import Attention, Comment
from tests.workshop.browsing import approve_until_sealed, open_from_inbox, press, wait_for_review

pytestmark = pytest.mark.browser


def test_from_pools_to_a_sealed_version_through_a_rejection_an_edit_and_a_stale_approval(
    open_page, project, researcher, reviewer, colleague, model, worker
):
    board = open_page(researcher)
    board.goto(f"/p/{project.pk}/workshop/draw/")
    board.get_by_label("Candidates").fill("6")
    board.get_by_label("Rounds of story").fill("2")
    board.get_by_label("Rounds between reviews").fill("1")
    press(board, "Draw")
    board.get_by_label("How many to suggest").fill("2")
    press(board, "Suggest a balanced selection")
    board.locator("[name=chosen]:checked").first.click()
    expect(board.locator("#balance")).to_contain_text("1 ticked")
    # As the page does itself when a ranking ends.
    board.goto(board.url)
    expect(board.locator("#balance")).to_contain_text("1 ticked")
    name = board.locator("label:has([name=chosen]:checked)").inner_text()
    press(board, "Send those ticked to review")
    board.close()

    page = open_page(reviewer)
    open_from_inbox(page, project, name)
    press(page, "Approve")
    press(page, "Approve")
    wait_for_review(page)
    page.get_by_label("Note or instruction").fill("Let her grow up inland.")
    press(page, "Reject and send back")
    wait_for_review(page)
    assert "Let her grow up inland." in model.prompts[-1]

    # A colleague edits by keyboard, and loses nothing by reloading.
    other = open_page(colleague)
    open_from_inbox(other, project, name)
    expect(other.locator("#colleagues")).to_contain_text(reviewer.name)
    other.wait_for_load_state()
    other.keyboard.type("jae")
    other.keyboard.press("ControlOrMeta+a")
    other.keyboard.insert_text("She kept bees.")
    other.keyboard.press("Escape")
    other.keyboard.type("cWhy?")
    other.keyboard.press("Escape")
    second = other.get_by_role("region", name="Paragraph 2")
    second.get_by_label("Accept").check()
    expect(second.get_by_text("will not be used")).to_be_visible()
    second.get_by_label("Edit", exact=True).check()
    other.keyboard.type("ar")
    expect(other.locator("#kept")).to_have_text("Kept as typed")
    other.reload()
    expect(other.get_by_role("region", name="Paragraph 2").get_by_label("Text")).to_have_value("She kept bees.")
    press(other, "Save changes")
    other.goto("about:blank")

    press(page, "Approve")
    expect(page.get_by_role("alert").first).to_contain_text("Colleague changed this stage")
    expect(page.locator("[data-passage]")).to_have_count(3)
    press(page, "Approve")

    wait_for_review(page)
    expect(page.locator("[data-passage]")).to_have_count(2)
    expect(page.locator(".passage.changed ins")).to_have_text(re.compile(r"^(\w+ ){9}\w+\.$"))
    approve_until_sealed(page)

    version = CharacterVersion.objects.get()
    assert (version.status, version.character.name) == ("approved", name)
    assert version.content.biography.split("\n\n")[1] == "She kept bees."
    assert Comment.objects.get().text == "Why?"
    assert Attention.objects.filter(user=reviewer, seconds__gt=0).exists()
