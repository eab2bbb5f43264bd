import pytest

from characters.workshop.drafts import draw_candidates, take_candidates

pytestmark = pytest.mark.browser


def test_enter_in_a_number_box_leaves_the_ticks_as_they_were(open_page, project, researcher):
    draw = draw_candidates(project=project, by=researcher, count=6, seed=1, pins={})
    page = open_page(researcher)
    page.goto(draw.get_absolute_url())
    chosen = page.locator("[name=chosen]").last
    chosen.check()
    candidate = chosen.get_attribute("value")

    page.get_by_label("Rounds of story").fill("7")
    with page.expect_navigation():
        page.keyboard.press("Enter")

    assert [each.get_attribute("value") for each in page.locator("[name=chosen]:checked").all()] == [candidate]
    assert page.get_by_label("Rounds of story").input_value() == "7"


def test_a_candidate_who_was_taken_links_to_their_character(open_page, project, researcher):
    draw = draw_candidates(project=project, by=researcher, count=2, seed=1, pins={})
    [draft] = take_candidates(draw=draw, chosen=[draw.candidates.first().pk], by=researcher, rounds=1, review_every=1)
    page = open_page(researcher)

    page.goto(draw.get_absolute_url())

    assert page.get_by_role("link", name=draft.character.name).get_attribute("href") == draft.get_absolute_url()
