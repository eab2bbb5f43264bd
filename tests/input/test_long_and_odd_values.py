"""What is too long or no real value is refused in words, and never cut or passed on."""

import pytest
from click.testing import CliRunner

from judging.pool import MOST_JUDGES
from judging.studies import create_study
from simulacra_site.cli.agreement import agreement
from simulacra_site.cli.runs import run
from simulacra_site.errors import UserError
from simulacra_site.transfer.arrivals import require_sound
from tests.factories import make_content
from tests.judging.building import make_run


@pytest.mark.browser
def test_a_long_paste_comes_back_whole_with_the_limit(open_page, project, researcher, fake_model):
    page, wording = open_page(researcher), "Long words. " * 4300 + "The end."
    page.goto(f"/p/{project.pk}/interviews/new/")
    page.get_by_label("Name", exact=True).fill("Lives")
    page.get_by_label("Consent form").clear()
    page.get_by_label("Consent form").focus()
    page.keyboard.insert_text(wording)

    page.get_by_role("button", name="Set up the round").click()

    page.get_by_text("at most 50000 characters").wait_for()
    assert page.get_by_label("Consent form").input_value() == wording


def test_a_list_of_judges_is_limited_by_their_number_and_refused_before_any_is_added(
    client, researcher, fake_model, django_assert_max_num_queries
):
    study = create_study(run=make_run(researcher, characters=1, scenarios=1), by=researcher)
    lines = [f"Alexandra Okafor {n}, alexandra.okafor{n}@psychology.example.org" for n in range(MOST_JUDGES + 1)]
    client.force_login(researcher)

    with django_assert_max_num_queries(MOST_JUDGES):
        page = client.post(f"{study.get_absolute_url()}judges/", {"add": "", "people": "\r\n".join(lines)}).text

    assert "500 judges at most" in page and lines[-1] in page and not study.judges.exists()


@pytest.mark.parametrize(
    ("command", "option"), [(run, "--budget"), (run, "--temperature"), (agreement, "--wanted")], ids=str
)
def test_nan_is_no_number(command, option):
    assert "nan is not a number" in CliRunner().invoke(command, [option, "nan"]).output


@pytest.mark.parametrize("name", [" ", "\u200b", "\ufeff "])
def test_a_character_needs_a_name_that_can_be_seen(name):
    with pytest.raises(UserError, match="can be seen"):
        require_sound(make_content(name), "Line 1")
