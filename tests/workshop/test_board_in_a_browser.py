import pytest

from characters.workshop.drafts import draw_candidates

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
