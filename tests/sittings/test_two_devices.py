"""A participant who answers in two places loses no words."""

import pytest
from playwright.sync_api import expect

from characters.interviews.sittings import conversation
from tests.sittings.steps import address, begun, current, make_round

pytestmark = pytest.mark.browser


@pytest.fixture
def sitting(project, researcher, fake_model):
    return begun(make_round(project, researcher))


def talking(page, sitting):
    page.goto(address(sitting, "talk"))
    return page


def write(page, words):
    page.get_by_label("Your answer").fill(words)
    expect(page.locator("#saved")).to_have_text("Draft saved")


def test_an_unsent_answer_on_one_device_joins_a_newer_draft_from_another(open_page, sitting):
    phone, laptop = talking(open_page(), sitting), talking(open_page(), sitting)
    # Playwright's own offline mode lets a last request out as the page goes.
    phone.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")
    phone.get_by_label("Your answer").fill("An old note.")
    phone.get_by_role("button", name="Send").click()
    phone.wait_for_function("() => Object.values(localStorage).some((kept) => JSON.parse(kept).wasPressed)")
    phone.goto("about:blank")
    write(laptop, "By the sea. ")
    write(laptop, "On a farm.")

    talking(phone, sitting)

    expect(phone.locator("#problem")).to_contain_text("both texts")
    expect(phone.get_by_label("Your answer")).to_have_value("On a farm.\n\nAn old note.")
    assert current(sitting).answer == "On a farm.\n\nAn old note."
    write(phone, "In a town.")
    assert current(sitting).answer == "In a town."


def test_a_reload_says_that_an_answer_which_met_no_connection_is_still_to_send(open_page, sitting):
    page = talking(open_page(), sitting)
    write(page, "On a farm.")
    page.route(
        "**/talk/", lambda route: route.abort() if "do=answer" in (route.request.post_data or "") else route.continue_()
    )
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("The connection is lost")).to_be_visible()

    page.reload()

    expect(page.locator("#problem")).to_contain_text("has not been sent yet")
    expect(page.get_by_label("Your answer")).to_have_value("On a farm.")


def test_a_refused_answer_is_not_said_to_be_on_its_way(open_page, sitting):
    page = talking(open_page(), sitting)
    page.get_by_role("button", name="Send").click()

    expect(page.locator("#problem")).to_contain_text("no answer yet")
    expect(page.locator("#saved")).to_have_text("")


def test_send_on_a_second_device_drops_no_saved_draft(open_page, sitting):
    phone, laptop = talking(open_page(), sitting), talking(open_page(), sitting)
    write(laptop, "On a farm.")
    turn = current(sitting)
    # With no input event, the button comes before any saving.
    phone.get_by_label("Your answer").evaluate("(box) => { box.value = 'In a town.'; }")

    phone.get_by_role("button", name="Send").click()

    expect(phone.get_by_label("Your answer")).to_have_value("On a farm.\n\nIn a town.")
    expect(phone.locator("#problem")).to_contain_text("both texts")
    with phone.expect_response(lambda response: "do=answer" in (response.request.post_data or "")):
        phone.get_by_role("button", name="Send").click()
    turn.refresh_from_db()
    assert (turn.state, turn.answer) == ("answered", "On a farm.\n\nIn a town.")


@pytest.mark.parametrize("has_arrived", [True, False])
def test_a_reload_offers_a_sent_answer_back_only_if_it_never_arrived(open_page, sitting, has_arrived):
    page = talking(open_page(), sitting)
    write(page, "On a farm.")
    turn = current(sitting)
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()); }")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    conversation.answer(sitting, turn.pk, "On a farm." if has_arrived else "In a town.")

    with page.expect_request_finished(lambda request: "do=answer" in (request.post_data or "")):
        page.reload()

    expect(page.locator("#leftover-text")).to_have_text("On a farm.")
    expect(page.locator("#leftover")).to_be_visible(visible=not has_arrived)
    assert sitting.turns.filter(state="answered").count() == 1


def test_first_letters_that_the_other_draft_also_holds_are_kept(open_page, sitting):
    phone, laptop = talking(open_page(), sitting), talking(open_page(), sitting)
    write(laptop, "My home was a farm.")

    write(phone, "My ")
    phone.keyboard.type("father kept bees.")

    expect(phone.get_by_label("Your answer")).to_have_value("My home was a farm.\n\nMy father kept bees.")


def test_skip_on_a_second_device_first_shows_the_saved_draft(open_page, sitting):
    phone, laptop = talking(open_page(), sitting), talking(open_page(), sitting)
    write(laptop, "On a farm.")
    turn = current(sitting)

    phone.get_by_role("button", name="Skip").click()

    expect(phone.get_by_label("Your answer")).to_have_value("On a farm.")
    phone.once("dialog", lambda dialog: dialog.accept())
    with phone.expect_response(lambda response: "do=skip" in (response.request.post_data or "")):
        phone.get_by_role("button", name="Skip").click()
    turn.refresh_from_db()
    assert turn.state == "skipped"
