"""A judge who works in two places loses no words, and is never told that something is saved which is not."""

import pytest
from playwright.sync_api import expect

from judging.models import Draft
from tests.judging.browsing import at_first_task
from tests.judging.building import judge_named

pytestmark = pytest.mark.browser


def write(page, words, then="Saved"):
    page.wait_for_load_state()
    page.locator("#text").fill(words)
    expect(page.locator("[data-status]")).to_contain_text(then)


def test_an_unsent_draft_on_one_device_joins_a_newer_one_from_another(open_page, study):
    judge = judge_named(study, "O1")
    phone, laptop = at_first_task(open_page, judge), at_first_task(open_page, judge)
    address = phone.url
    phone.route("**/draft/", lambda route: route.abort())
    write(phone, "An old note.", then="No connection")
    phone.goto("about:blank")
    phone.unroute("**/draft/")
    write(laptop, "Is careful.")
    write(laptop, "Is shy.")

    phone.goto(address)

    expect(phone.get_by_role("alert")).to_contain_text("both texts")
    expect(phone.locator("#text")).to_have_value("Is shy.\n\nAn old note.")
    assert Draft.objects.get().text == "Is shy.\n\nAn old note."
    write(phone, "Is bold.")
    assert Draft.objects.get().text == "Is bold."


def test_a_draft_whose_reply_was_lost_is_not_taken_for_another_devices(open_page, study):
    page = at_first_task(open_page, judge_named(study, "O1"))
    page.route("**/draft/", lambda route: (route.fetch(), route.abort()), times=1)
    write(page, "Is careful.", then="No connection")

    write(page, "Is shy.")

    assert Draft.objects.get().text == "Is shy."


def test_a_tab_whose_task_was_submitted_in_another_says_so(open_page, study):
    judge = judge_named(study, "O1")
    one, other = at_first_task(open_page, judge), at_first_task(open_page, judge)
    write(one, "Is careful.\nIs calm.")
    one.get_by_role("button", name="Submit").click()
    one.wait_for_url(lambda url: url != other.url)

    write(other, "Is shy.", then="this text is not saved")
    other.get_by_role("button", name="Submit").click()

    expect(other.locator(".notice", has_text="This was not sent")).to_contain_text("Is shy.")
    expect(other.locator("#text")).to_have_value("Is careful.\nIs calm.")


def test_a_reload_says_that_an_answer_which_met_no_connection_is_still_to_submit(open_page, study):
    page = at_first_task(open_page, judge_named(study, "O1"))
    write(page, "Is careful.")
    page.route(page.url, lambda route: route.abort() if route.request.method == "POST" else route.continue_())
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("[data-status]")).to_contain_text("will be sent")

    page.reload()

    expect(page.get_by_role("alert")).to_contain_text("has not been submitted yet")
    expect(page.locator("#text")).to_have_value("Is careful.")


def test_corrections_typed_through_an_outage_are_not_taken_for_another_devices(open_page, study):
    page = at_first_task(open_page, judge_named(study, "O1"))
    page.route("**/draft/", lambda route: route.abort())
    page.route("**/draft/", lambda route: (route.fetch(), route.abort()), times=1)
    for words in ("Is careful.", "Is calm.", "Is kind.", "Is bold.", "Is dry.", "Is wry."):
        write(page, words, then="No connection")
    page.unroute("**/draft/")

    write(page, "Is shy.")

    assert Draft.objects.get().text == "Is shy."


@pytest.mark.parametrize("typed", ["", "Is bold.\nIs wry."])
@pytest.mark.parametrize("button", ["Submit", "Flag it"])
def test_a_button_on_a_second_device_drops_no_saved_draft(open_page, study, button, typed):
    judge = judge_named(study, "O1")
    phone, laptop = at_first_task(open_page, judge), at_first_task(open_page, judge)
    write(laptop, "Is shy.")
    phone.wait_for_load_state()
    # With no input event, the button comes before any saving.
    phone.locator("#text").evaluate("(box, typed) => { box.value = typed; }", typed)
    if button == "Flag it":
        phone.get_by_text("Flag or skip").click()
        phone.get_by_label("What is wrong").fill("It is cut off.")

    phone.get_by_role("button", name=button).click()

    expect(phone.locator("[data-news]")).to_contain_text("both texts")
    expect(phone.locator("#text")).to_have_value(f"Is shy.\n\n{typed}".strip())
    assert Draft.objects.get().text == f"Is shy.\n\n{typed}".strip()
    write(phone, "Is shy.\nIs bold.")
    phone.get_by_role("button", name="Submit").click()
    phone.wait_for_url(lambda url: url != laptop.url)
    assert judge.tasks.exclude(done_at=None).get().text == "Is shy.\nIs bold."


def test_words_typed_while_two_drafts_are_joined_stand_once(open_page, study):
    judge = judge_named(study, "O1")
    phone, laptop = at_first_task(open_page, judge), at_first_task(open_page, judge)
    write(laptop, "Is shy.")
    phone.route("**/draft/", lambda route: (phone.keyboard.type("ld."), route.continue_()), times=1)

    write(phone, "Is bo")

    assert Draft.objects.get().text == "Is shy.\n\nIs bold."
    phone.keyboard.type(" Very.")
    expect(phone.locator("#text")).to_have_value("Is shy.\n\nIs bold. Very.")


def test_nothing_can_be_typed_into_a_form_that_is_about_to_be_replaced(open_page, study):
    page = at_first_task(open_page, judge_named(study, "O1"))
    write(page, "Is careful.")
    held = []
    page.route(page.url, lambda route: held.append(route))

    with page.expect_request(page.url):
        page.get_by_role("button", name="Submit").click()

    expect(page.locator("#text")).not_to_be_editable()
    held[0].abort()
    expect(page.locator("#text")).to_be_editable()


def test_a_tab_whose_copy_on_the_device_was_replaced_asks_before_it_is_left(open_page, study):
    one = at_first_task(open_page, judge_named(study, "O1"))
    other = one.context.new_page()
    other.goto(one.url)
    one.context.set_offline(True)
    is_asking = "() => !dispatchEvent(new Event('beforeunload', { cancelable: true }))"

    write(one, "Is shy.", then="No connection")
    assert not one.evaluate(is_asking)
    write(other, "Is bold.", then="No connection")
    one.wait_for_function(is_asking)


def test_a_button_waits_for_a_slow_draft(open_page, study):
    page = at_first_task(open_page, judge_named(study, "O1"))
    page.wait_for_load_state()
    held = []
    page.route("**/draft/", lambda route: held.append(route), times=1)
    with page.expect_request("**/draft/"):
        page.locator("#text").fill("Is rude.")
    page.locator("#text").fill("Is calm.")

    page.get_by_role("button", name="Submit").click()
    expect(page.locator("[data-status]")).to_have_text("Sending…")
    held[0].continue_()

    expect(page.locator(".notice.error")).to_contain_text("You have 1.")
    assert Draft.objects.get().text == "Is calm."
