"""From a folder of files to an approved transcript, with a second reviewer at work."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from characters.interviews.models import Participant
from tests.factories import make_user
from tests.transcripts import files

NAMELESS = [
    ("Ann", "Who helps you?"),
    ("Bo", "My friend Quillon, on 415-555-0132."),
    ("Ann", "Where?"),
    ("Bo", "The mill."),
]


@pytest.mark.browser
def test_import_review_and_approval(open_page, project, researcher, reviewer, fake_model, tmp_path):
    (tmp_path / "P01.docx").write_bytes(files.word(NAMELESS))
    (tmp_path / "P02.vtt").write_bytes(files.teams(files.TALK))
    (tmp_path / "P02.mp4").write_bytes(b"a recording")
    page = open_page(researcher)
    page.goto(reverse("transcripts:index", args=[project.pk]))
    page.get_by_role("link", name="Import transcripts").click()
    page.get_by_label("Or a folder").set_input_files(tmp_path)
    expect(page.locator("#outlook")).to_contain_text("1 file above still needs")
    expect(page.locator("#preview")).to_contain_text("P02.mp4")
    page.locator("input[value=Bo]").check()
    expect(page.locator("#outlook")).to_contain_text("New: 2")
    page.get_by_label("Basis of their consent").fill("Signed form 7")
    page.locator("[name=endpoints]").first.check()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("2 participants added. 2 transcripts await a reviewer.")).to_be_visible()

    first, second = open_page(reviewer), open_page(make_user(project, "reviewer", name="Second Reviewer"))
    for each in (first, second):
        each.goto(project.get_absolute_url())
        each.get_by_role("link", name="Participant 1: transcript").click()
    second.get_by_role("group", name="Quillon").get_by_role("button", name="Redact").click()
    expect(second.get_by_text("Saved.")).to_be_visible()
    first.get_by_role("group", name="Quillon").get_by_role("button", name="Keep").click()
    expect(first.get_by_role("alert")).to_contain_text("Second Reviewer chose to redact “Quillon”")

    first.context.set_offline(True)
    first.get_by_role("button", name="Redact the rest").click()
    expect(first.get_by_role("alert").last).to_contain_text("was not saved")
    first.context.set_offline(False)
    first.get_by_text("The mill.").select_text()
    expect(first.get_by_label("Other words to redact")).to_have_value("The mill.")
    first.get_by_label("Kind of detail").select_option("place")
    first.get_by_role("button", name="Add").click()
    expect(first.get_by_text("[Place 1]")).to_be_visible()
    first.reload()
    first.get_by_role("button", name="Redact the rest").click()
    first.get_by_role("button", name="Approve with 3 redactions").click()
    expect(first.get_by_role("heading", name="Participant 2")).to_be_visible()

    approved = Participant.objects.get(code="P01").transcripts.first()
    assert [each["answer"] for each in approved.exchanges] == ["My friend [Name 1], on [Contact 1].", "[Place 1]"]
    assert approved.approved_by == reviewer


@pytest.mark.browser
def test_a_file_chosen_before_the_script_has_arrived_is_read(open_page, project, researcher, fake_model, tmp_path):
    (tmp_path / "P02.vtt").write_bytes(files.teams(files.TALK))
    page, held = open_page(researcher), []
    page.route("**/import-people*.js", lambda route: held.append(route))
    page.goto(reverse("transcripts:index", args=[project.pk]))
    with page.expect_request("**/import-people*.js"):
        page.get_by_role("link", name="Import transcripts").click()
    page.get_by_label("Files", exact=True).set_input_files(tmp_path / "P02.vtt")

    held[0].continue_()

    expect(page.locator("#outlook")).to_contain_text("New: 1")
