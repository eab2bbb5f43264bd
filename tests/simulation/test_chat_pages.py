import threading

import pytest
from playwright.sync_api import expect

from simulacra_site.llm.models import Call
from tests.factories import wait_until
from tests.fake_model import prompt_of

pytestmark = pytest.mark.browser


def begin(page, project, *methods):
    page.goto(project.get_absolute_url())
    page.get_by_role("navigation", name="Project").get_by_role("link", name="Chat").click()
    page.get_by_label("Odile Marsh").check()
    page.get_by_label("macm:").uncheck()
    for method in methods:
        page.get_by_label(f"{method}:").check()
    page.get_by_role("button", name="Start").click()


def send(page, text):
    page.get_by_label("Your message").fill(text)
    page.keyboard.press("Enter")


def test_a_reply_streams_survives_a_reload_and_can_be_stopped_and_retried(
    fake_model, worker, open_page, project, researcher, version
):
    go_on = threading.Event()
    fake_model.script = ["Slowly " + "word " * 400, "Quickly."]
    fake_model.before_word = lambda number: number and (go_on.wait(60), threading.Event().wait(0.02))
    page = open_page(researcher)
    begin(page, project, "prompt")

    send(page, "Go ahead")
    expect(page.get_by_text("Slowly")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Slowly")).to_be_visible()
    expect(page.get_by_label("Your message")).to_be_empty()
    send(page, "And then")
    expect(page.get_by_role("alert")).to_contain_text("Wait for the reply")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped")).to_be_visible()
    expect(page.get_by_label("Your message")).to_have_value("And then")
    go_on.set()
    wait_until(Call.objects.exists)
    assert Call.objects.get().outcome == "cut-off"

    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_text("Quickly.")).to_be_visible()
    page.get_by_role("button", name="Branch from turn 1").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("from turn 1")


def test_four_methods_answer_side_by_side_and_show_their_minds(
    fake_model, worker, open_page, project, researcher, version
):
    fake_model.reply = lambda request: "A private worry." if "privately feel" in prompt_of(request) else "<b>Aye</b>."
    page = open_page(researcher)
    begin(page, project, "none", "prompt", "rag", "macm")

    send(page, "What of the accordion?")

    expect(page.get_by_role("button", name="Retry")).to_have_count(4)
    expect(page.get_by_text("<b>Aye</b>.")).to_have_count(4)
    page.set_viewport_size({"width": 1024, "height": 768})
    assert len({each.bounding_box()["y"] for each in page.get_by_role("article").all()}) == 1
    macm = page.get_by_role("article").last
    macm.get_by_text("What lay behind this").click()
    expect(macm.get_by_role("definition").filter(has_text="A private worry.")).to_be_visible()
    macm.get_by_role("link", name="paragraph 3").click()
    expect(page.locator(":target")).to_contain_text("second-hand accordion")


def test_memories_are_searched_and_prompts_are_copied(fake_model, open_page, project, researcher, version):
    page = open_page(researcher)
    begin(page, project, "macm")
    page.get_by_role("link", name="Memories of Odile Marsh").click()
    page.get_by_label("Words to find").fill("dinghy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("article")).to_have_count(1)

    page.goto(f"{project.get_absolute_url()}chat/prompts/")
    page.get_by_label("Manner").fill("Be brief, $nmae.")
    page.get_by_label("Name of your copy").fill("Terse")
    page.get_by_role("button", name="Save as a copy").click()
    expect(page.get_by_text("$nmae means nothing here")).to_be_visible()
    page.get_by_label("Manner").fill("Be brief, $name.")
    page.get_by_role("button", name="Save as a copy").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Prompts: Terse")
