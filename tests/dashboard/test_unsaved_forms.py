import pytest
from django.urls import reverse
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_leaving_unsaved_work_asks_first_and_saving_it_does_not(open_page, project, researcher):
    page, asked = open_page(researcher), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    editor = reverse("interviews:new-script", args=[project.pk])

    def leave():
        page.locator(".crumbs a").click(no_wait_after=True)

    page.goto(editor)
    page.get_by_label("Question 1").fill("On second thoughts")
    page.get_by_label("Question 1").clear()
    leave()
    expect(page.get_by_role("heading", level=1)).to_have_text("Interviews")
    assert asked == []

    page.goto(editor)
    page.get_by_label("Name", exact=True).fill("Childhood")
    page.get_by_label("Question 1").fill("Where did you grow up?")
    with page.expect_event("dialog"):
        leave()
    page.get_by_role("button", name="Add a question below").click()
    expect(page.get_by_label("Question 2")).to_be_visible()
    with page.expect_event("dialog"):
        leave()
    page.get_by_role("button", name="Save the script").click()

    expect(page.get_by_role("heading", level=1)).to_contain_text("Childhood")
    assert asked == ["beforeunload"] * 2
