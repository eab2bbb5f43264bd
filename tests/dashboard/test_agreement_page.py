import json

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from simulacra_site.cli.agreement import agreement
from simulacra_site.tables.writer import write_xlsx

PAIRS = [(1, 2), (2, 3), (3, 4), (4, 5), (2, 3), (3, 4)]
WIDE = "target,Ann,Bo\n" + "".join(f"t{n},{a},{b}\n" for n, (a, b) in enumerate(PAIRS))
LONG = "Pilot ratings\n\nitem;rater;score\n" + "".join(
    f"t{n};{name};{score},0\n" for n, pair in enumerate(PAIRS) for name, score in zip(("Zoë", "Bo"), pair, strict=True)
)
WITH_A_CODE = WIDE + "t9,99,3\n"


@pytest.fixture
def send(client, researcher, project):
    client.force_login(researcher)

    def post(content, **options):
        file = SimpleUploadedFile("ratings", content.encode() if isinstance(content, str) else content)
        return client.post(reverse("agreement", args=[project.pk]), {"file": file, **options})

    return post


@pytest.mark.parametrize(
    "content",
    [WIDE, LONG.encode("cp1252"), write_xlsx(["target", "Ann", "Bo"], [(f"t{n}", *p) for n, p in enumerate(PAIRS)])],
    ids=["wide", "long, as a European Excel saves it", "xlsx"],
)
def test_a_table_gives_its_iccs_and_why_they_differ(send, content):
    page = send(content).text

    assert "ICC(C,1) is 1.000 but ICC(A,1) is 0.688" in page
    assert "6 targets, 2 raters, 12 ratings." in page


def test_the_page_gives_what_the_command_does(send, tmp_path):
    (tmp_path / "ratings").write_text(WITH_A_CODE)
    printed = CliRunner().invoke(agreement, [str(tmp_path / "ratings"), "--json", "--missing=99", "--wanted=0.95"])

    downloaded = send(WITH_A_CODE, missing="99", wanted="0,95", download="all.json")

    assert downloaded.json() == json.loads(printed.output)


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        (WITH_A_CODE, {}, "looks like a code for no rating"),
        (WIDE + "t0,5,5\n", {}, "rows 2 and 8"),
        (WIDE, {"target": "target", "no_target": "on"}, "Keep one of the two"),
        (WIDE, {"rater": "Ann\nCy"}, "has no column “Cy”"),
        (WIDE, {"wanted": "80"}, "between 0 and 1"),
        (b"%PDF-1.7", {}, "Save it as plain XLSX or CSV"),
        (b"", {}, "empty"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(send, content, options, said):
    page = send(content, **options)

    assert said in page.text
    assert "sections" not in page.context


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("target,Ann,Bo\na,3,3\nb,3,3\nc,3,3\n", "Every rating is the same"),
        ("target,Ann,Bo\na,3,NA\nb,NA,2\n", "share no target"),
        ("target,<b>Ann</b>,Bo\na,yes,yes\nb,no,yes\nc,no,no\n", "The ratings are labels"),
    ],
)
def test_an_icc_that_does_not_exist_is_undefined_with_its_reason(send, content, reason):
    page = send(content).text

    assert "ICC(A,k) is undefined" in page
    assert reason in page
    assert "<b>Ann" not in page


@pytest.mark.browser
def test_an_ambiguous_file_stays_chosen_while_an_option_settles_it(open_page, researcher, project, monkeypatch):
    page = open_page(researcher)
    page.goto(reverse("studies:index", args=[project.pk]))
    page.get_by_role("link", name="Work out the agreement").click()
    page.wait_for_load_state()
    page.get_by_label("A table of ratings").set_input_files(
        {"name": "pilot.csv", "mimeType": "text/csv", "buffer": WITH_A_CODE.encode()}
    )
    page.get_by_role("button", name="Work out the agreement").click()
    expect(page.get_by_role("alert")).to_contain_text("Set the missing option to 99")

    page.context.set_offline(True)
    page.get_by_role("button", name="Work out the agreement").click()
    expect(page.locator("#trouble")).to_contain_text("did not go through")
    page.context.set_offline(False)
    with monkeypatch.context() as small:
        small.setattr("django.conf.settings.DATA_UPLOAD_MAX_NUMBER_FILES", 0)
        page.get_by_role("button", name="Work out the agreement").click()
        expect(page.locator("#trouble")).to_contain_text("That was too large")

    page.get_by_text("Options, for a file").click()
    page.get_by_label("Missing").fill("99")
    page.get_by_role("button", name="Work out the agreement").click()
    expect(page.locator("#table-icc")).to_contain_text("0.688")
    expect(page.get_by_role("alert")).to_have_count(0)

    with page.expect_download() as download:
        page.get_by_role("button", name="ICCs as CSV").click()
    assert "0.6875" in download.value.path().read_text()
