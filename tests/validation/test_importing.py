import contextlib
import json
from datetime import date
from io import BytesIO

import pandas as pd
import pyreadstat
import pytest
from click.testing import CliRunner

from characters.interviews.models import Answer, Participant
from experiments.instruments.replication_designs import DESIGNS
from experiments.library.as_tables import table_of
from experiments.library.editor import Editor
from experiments.library.importing import read_file
from experiments.library.shelf import save_edit, save_version
from experiments.validation.importing.choices import MISSING
from experiments.validation.importing.storing import NeedsConsent, store
from simulacra_site.cli.importing import import_
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.tables.dates import read_dates
from simulacra_site.tables.writer import write_xlsx
from tests.experiments.library.test_files import QSF
from tests.reference_data import shared_data
from tests.validation.building import bring_in, preview, read, shelve

WIDE = "id,wave,pet,calm,hours\nA1,1,Cat,Agree,7.5\nA1,2,Dog,Agree,\nB2,1,No pet at all,Disagree,6\n"
DUE = {
    ("a1", "pet", 1): "Cat",
    ("a1", "calm", 1): "Agree",
    ("a1", "hours", 1): 7.5,
    ("a1", "pet", 2): "Dog",
    ("a1", "calm", 2): "Agree",
    ("b2", "pet", 1): "No pet at all",
    ("b2", "calm", 1): "Disagree",
    ("b2", "hours", 1): 6,
}
LONG = "participant,time,item,response\n" + "".join(f"{p},T{w},{i},{v}\n" for (p, i, w), v in DUE.items())
CODED = "id,wave,pet,calm,hours\nA1,1,1,3,7.5\nA1,2,2,3,-99\nB2,1,3,1,6\n"


@pytest.fixture
def survey(researcher, fake_model):
    return shelve(researcher)


@pytest.mark.parametrize(
    ("data", "choices"),
    [
        (WIDE, {}),
        (LONG, {}),
        (
            "Export\n\nID;Wave;PET;Calm;Hours\nA1;1; cat;AGREE;7,5\n\na1;2;dog;agree;NA\nB2;1;no pet at all;disagree;6",
            {},
        ),
        (write_xlsx(WIDE.split("\n")[0].split(","), [each.split(",") for each in WIDE.split("\n")[1:-1]]), {}),
        ("id,pet_w1,pet_w2,calm_w1,calm_w2,hours_w1\nA1,Cat,Dog,Agree,Agree,7.5\nB2,No pet at all,,Disagree,,6", {}),
        (WIDE.replace("pet,calm", "Which pet would you keep?,Q7"), {"columns": {"Q7": "calm"}}),
        (CODED, {"coding": "positions", "missing": ["-99"]}),
        (
            CODED.replace("A1,1,1", "A1,1,9"),
            {"labels": "variable,value,label\npet,9,CAT\npet,2,Dog\npet,3,No pet at all", "missing": ["-99.0"]},
        ),
    ],
    ids=["wide", "long", "untidy", "xlsx", "waves side by side", "wording", "positions", "labels"],
)
def test_every_layout_gives_the_same_answers(researcher, survey, data, choices):
    assert read(preview(researcher, data, **choices)) == DUE


@pytest.mark.parametrize("program", ["sav", "dta"])
def test_spss_and_stata_files_are_read_by_their_own_labels_and_missing_values(researcher, survey, tmp_path, program):
    is_spss, path = program == "sav", tmp_path / "file"
    columns = {"id": ["A1", "A1", "B2"], "wave": [1, 2, 1], "pet": [3, 2, 1], "calm": [3, 3, 1]}
    frame = pd.DataFrame({**columns, "hours": [7.5, 23.0 if is_spss else "a", 6.0], "date": [date(2024, 2, 1)] * 3})
    missing = {"missing_ranges": {"hours": [23]}} if is_spss else {"missing_user_values": {"hours": ["a"]}}
    labels = {"pet": {1: "No pet at all", 2: "Dog", 3: "Cat"}}
    getattr(pyreadstat, f"write_{program}")(frame, path, variable_value_labels=labels, **missing)

    found = preview(researcher, path.read_bytes())

    assert read(found) == DUE
    assert {each.on for each in found.answers.values()} == {date(2024, 2, 1)}
    with pytest.raises(UserError, match="damaged"):
        preview(researcher, path.read_bytes()[:200])


def encoded(**columns):
    """As Stata's `encode` leaves text: numbered alphabetically, with the words as labels."""
    file, frame, labels = BytesIO(), pd.DataFrame(columns), {}
    for name in frame.select_dtypes(exclude="number"):
        codes, words = pd.factorize(frame[name], sort=True)
        frame[name], labels[name] = codes + 1, dict(enumerate(words, 1))
    frame.to_stata(file, write_index=False, value_labels=labels)
    return file.getvalue()


def test_labelled_people_arms_and_open_answers_are_read_by_their_labels(researcher):
    shelve(researcher, "code,type,text,arm\n,passage,It rains.,wet\n,passage,Sun.,dry\nwhy,open,Why?,")

    found = preview(researcher, encoded(id=["B", "A"], arm=["wet", "dry"], why=["Mud", "Heat"]))

    assert read(found) == {("b", "arm 1 why", 1): "Mud", ("a", "arm 2 why", 1): "Heat"}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"wave": ["pre", "post"], "pet": ["Cat", "Dog"]}, "(“pre”) is not a wave"),
        ({"hours": ["7", "8"]}, "another number"),
    ],
)
def test_a_code_that_its_label_may_contradict_is_asked_about(researcher, survey, columns, message):
    assert message in " ".join(map(str, preview(researcher, encoded(id=["A", "B"], **columns)).doubts))


def test_statas_short_floats_are_read_as_typed(researcher, survey):
    assert read(preview(researcher, encoded(id=[5], hours=pd.Series([7.1], dtype="float32")))) == {
        ("5", "hours", 1): 7.1
    }


@pytest.mark.parametrize(
    ("data", "choices", "message"),
    [
        (CODED, {}, "nothing says which option each stands for"),
        (CODED, {"coding": "positions"}, "“-99” is outside the item’s range"),
        (CODED, {"coding": "positions", "missing": ["3", "-99"]}, "also an answer"),
        (CODED, {"coding": "from-zero", "missing": ["-99"]}, "“3” is the code of no option"),
        (WIDE.replace("Cat", "Kitten"), {}, "“Kitten” is not one of the options (first in row 2)"),
        (WIDE.replace("A1,2", "A1,1"), {}, "Rows 2 and 3 are the same person in wave 1"),
        (WIDE.replace("A1,2", "A1,0"), {}, "is not a wave counted from 1"),
        (WIDE.replace("7.5", '"7,500"'), {}, "in only one way"),
        (WIDE.replace("id,", "who,"), {}, "No column says who answered"),
        (WIDE, {"columns": {"calm": "pet"}}, "are both read as"),
        ("id,date,pet\nA,01/02/2024,Cat", {}, "either the day or the month"),
        ("id,gender,pet\nA,2,Cat", {}, "nothing says which gender"),
    ],
)
def test_what_could_mean_two_things_is_a_message_and_nothing_is_stored(researcher, survey, data, choices, message):
    assert message in " ".join(preview(researcher, data, **choices).problems)
    with pytest.raises(UserError):
        bring_in(researcher, data, **choices)
    assert not Participant.objects.exists()


def test_a_suggestion_is_used_only_once_accepted_and_can_be_overruled(researcher, survey):
    data = "id,pet\nA,No pet\nB,Don't know\n"

    assert "There is a suggestion for 2" in preview(researcher, data).problems[0]
    assert read(preview(researcher, data, accepts_suggestions=True)) == {("a", "pet", 1): "No pet at all"}
    matches = {("pet", "No pet"): MISSING, ("pet", "don't know"): "dog"}
    assert read(preview(researcher, data, accepts_suggestions=True, matches=matches)) == {("b", "pet", 1): "Dog"}


def test_a_number_that_could_be_an_option_or_its_position_is_asked_about(researcher, fake_model):
    shelve(researcher, "code,type,text,min,max\nmood,likert,Mood?,0,10\n")

    assert preview(researcher, "id,mood\nA,3\nB,7").problems
    assert read(preview(researcher, "id,mood\nA,3", coding="positions")) == {("a", "mood", 1): "2"}
    assert read(preview(researcher, "id,mood\nA,3\nB,0"))["a", "mood", 1] == "3"


def test_ticks_are_split_without_breaking_an_option_that_holds_a_comma(researcher, survey):
    found = read(preview(researcher, 'id,snacks\nA,"Cake,Nuts, salted"\nB,Fruit;Cake'))

    assert list(found.values()) == [["Nuts, salted", "Cake"], ["Fruit", "Cake"]]


def test_two_sittings_in_one_wave_are_never_blended(researcher, survey):
    found = preview(researcher, "id,pet,calm\nA,Cat,Agree\nA,Dog,\n", repeats="last")

    assert read(found) == {("a", "pet", 1): "Dog"}


def test_answers_go_to_the_persons_arm(researcher, fake_model):
    shelve(researcher, "code,type,text,options,arm\n,passage,It rains.,,wet\n,passage,Sun.,,dry\ngo,choice,Go?,Yes|No,")

    assert "several arms" in preview(researcher, "id,go\nA,Yes").problems[0]
    assert read(preview(researcher, "id,condition,go\nA,Dry,Yes\nB,1,No")) == {
        ("a", "arm 2 go", 1): "Yes",
        ("b", "arm 1 go", 1): "No",
    }


def test_answers_to_a_replication_go_to_the_named_arm(researcher, fake_model):
    (arm, questions), *_ = DESIGNS["ames-fiske"].asked.items()
    ((key, question),) = questions.items()

    found = preview(researcher, f'id,arm,task\nA,{arm},"{question.options[0]}"', instrument="replications")

    assert read(found) == {("a", key, 1): question.options[0]}


def test_a_gss_scale_with_words_only_at_some_points_gets_the_numbers_between(researcher):
    rows = "near,How near?,far|between|near,1|3|5,1\nown,Own one?,yes|no,1|5,0\nrank,Rank?,1 - top|3 - foot,1|3,\n"

    gss = shelve(researcher, f"variable,question,options,codes,unlabelled_codes_between\n{rows}")

    assert [each.options for each in gss.content.items] == [
        ["1 - far", "2", "3 - between", "4", "5 - near"],
        ["yes", "no"],
        ["1 - top", "2", "3 - foot"],
    ]


def test_an_imported_bfi_is_answered_in_numbers_and_has_its_traits_as_categories(researcher, fake_model):
    shelve(researcher, "code,text\n" + "".join(f"BFI{n},Is of kind {n}\n" for n in range(1, 45)), "BFI-44.csv")
    header, row = (",".join(f"{prefix}{n if prefix else 1 + n % 5}" for n in range(1, 45)) for prefix in ("BFI_", ""))

    found = preview(researcher, f"id,wave,{header}\nA,1,{row}")

    assert (len(read(found)), found.battery.family, found.battery.category("BFI6")) == (44, "BFI-44", "extraversion")
    assert read(found)["a", "BFI6", 1] == found.battery.questions["BFI6"].options[1]


@pytest.mark.parametrize(
    ("cells", "due"),
    [
        (["01/02/2024", "13/02/2024"], date(2024, 2, 1)),
        (["1/2/24 8:28", "2/13/24 9:00"], date(2024, 1, 2)),
        (["2024-02-01T23:10:00Z"], date(2024, 2, 1)),
        (["1 February 2024"], date(2024, 2, 1)),
    ],
)
def test_dates_are_read_in_the_one_order_that_fits_them_all(cells, due):
    assert read_dates(cells)[cells[0]] == due


@pytest.mark.parametrize("cell", ["2010", "March 2010", "45321", "soon"])
def test_part_of_a_date_is_not_filled_in(cell):
    with pytest.raises(UserError, match="not a full date"):
        read_dates([cell])


QUALTRICS = """EndDate,Status,IPAddress,Finished,ResponseId,PROLIFIC_PID,Q1
End Date,Response Type,IP Address,Finished,Response ID,PROLIFIC_PID,Which pet would you keep?
"{""ImportId"":""endDate""}",,,,,,"{""ImportId"":""QID1""}"
2024-03-01 10:00:00,Survey Preview,,True,R_1,test,Dog
2024-03-01 10:00:00,IP Address,192.0.2.1,False,R_2,p2,Dog
2024-03-02 10:00:00,IP Address,192.0.2.1,True,R_3,p3,Cat
2024-03-02 10:00:00,IP Address,192.0.2.1,True,R_4,{{%PROLIFIC_PID%}},Cat
"""


def test_previews_and_unfinished_responses_are_reported_and_not_counted(researcher, survey):
    found = preview(researcher, QUALTRICS, instrument="home")

    assert read(found) == {("p3", "pet", 1): "Cat"}
    assert found.answers["p3", "pet", 1].on == date(2024, 3, 2)
    assert {why: [row.number for row in rows] for why, rows in found.skipped.items()} == {
        "a preview or a test": [4],
        "unfinished": [5],
        "no person’s code": [7],
    }


def test_an_export_is_still_read_after_its_identifying_columns_are_deleted(researcher, survey):
    export = 'Progress,id,Q1\nProgress,id,Which pet would you keep?\n,,"{""ImportId"":""QID1""}"\n40,A,Dog\n100,B,Cat\n'

    found = preview(researcher, export, instrument="home")

    assert read(found) == {("b", "pet", 1): "Cat"}
    assert list(found.skipped) == ["unfinished"]
    assert any("previews cannot be told apart" in each for each in found.remarks)


@pytest.mark.parametrize("name", ["qualtrics_export.csv", "qualtrics_export_legacy.csv"])
def test_both_real_qualtrics_layouts_are_read(researcher, fake_model, name):
    shelve(researcher, "code,type,text,options\nQ1,choice,Pick.,One|Two\nQ2,open,Say.,\n")

    found = preview(researcher, shared_data(f"surveys/{name}").read_bytes(), coding="positions")

    assert list(read(found).values()) == ["Two", "Hello World!"]
    assert {each.on for each in found.answers.values()} == {date(2017, 7, 18)}


def test_the_simulated_qualtrics_export_has_two_previews_and_six_unfinished(researcher, survey):
    found = preview(researcher, shared_data("surveys/qualtrics_export_simulated.csv").read_bytes())

    assert {why: len(rows) for why, rows in found.skipped.items()} == {"a preview or a test": 2, "unfinished": 6}


def test_prolific_adds_demographics_and_leaves_out_revoked_consent(researcher, survey):
    bring_in(researcher, WIDE)
    export = (
        "Children,Participant id,Status,Total approvals,Submission id,Time taken,Age,Sex,Ethnicity simplified\n"
        "2,A1,APPROVED,4,s1,60,33,Female,DATA_EXPIRED\n,C3,APPROVED,4,s2,60,CONSENT_REVOKED,CONSENT_REVOKED,\n"
        "0,D4,RETURNED,4,s3,60,40,Male,Asian\n"
    )

    bring_in(researcher, export)

    assert dict(Participant.objects.values_list("code", "demographics")) == {
        "A1": {"age": "33", "sex": "Female", "children": "2"},
        "B2": {},
    }


def test_new_people_need_a_basis_of_consent_and_a_second_import_changes_nothing(researcher, survey):
    with pytest.raises(NeedsConsent):
        store(preview(researcher, WIDE), by=researcher, consent=" ")

    first, again = bring_in(researcher, WIDE), bring_in(researcher, LONG)

    assert (first.answers, first.enrolled, again.answers, again.enrolled) == (8, 2, 0, 0)
    consent = Participant.objects.get(code="A1").consents.get()
    assert (consent.text, consent.recorded_by) == ("Approval 17", researcher)
    assert consent.endpoints == [default_chat_model().endpoint_id]
    assert dict(Answer.objects.values_list("item", "category")) == {"pet": "home", "calm": "calm", "hours": "hours"}
    assert "never changed" in preview(researcher, WIDE.replace("Cat", "Dog")).problems[0]


@pytest.mark.parametrize("spelling", ["007", "7", "7.0"])
def test_someone_who_withdrew_is_reported_and_not_brought_back(researcher, survey, spelling):
    bring_in(researcher, "id,pet\n007,Cat\n8,Dog")
    withdraw(participant=Participant.objects.get(code="007"))
    later = f"id,wave,pet\n{spelling},2,Cat\n8,2,Dog"

    stored = bring_in(researcher, later)

    assert (stored.answers, stored.enrolled) == (1, 0)
    assert "Not counted, the person has withdrawn: 1 row (row 2)." in preview(researcher, later).remarks


def edited(content):
    editor = Editor.of(content, name="GSS", seen=1)
    editor.cards[0].category = "home"
    return editor.checked()


def downloaded(content):
    return read_file(write_xlsx(*table_of(content)), "GSS.xlsx").content


@pytest.mark.parametrize("change", [edited, downloaded])
def test_a_choice_keeps_its_own_codes_in_the_next_version(researcher, project, change):
    gss = shelve(researcher, "variable,question,options,codes\nown,Own one?,yes|no,2|1\n", "GSS.csv")

    save_version(project=project, name="GSS", content=change(gss.content), by=researcher)

    assert read(preview(researcher, "id,own\nA,1", coding="own")) == {("a", "own", 1): "no"}


def test_a_choice_from_qualtrics_has_the_codes_that_qualtrics_exports(researcher):
    shelve(researcher, QSF, "survey.qsf")

    found = preview(researcher, "id,arm,Q3\nA,1,1", instrument="Late parcel", coding="own")

    assert read(found) == {("a", "arm 1 Q3", 1): "No"}


@pytest.mark.parametrize(
    "data", ["id,hours\nA,7.125", "id;hours\nA;7,125\nB;6,5", write_xlsx(["id", "hours"], [["A", 7.125]])], ids="123"
)
def test_three_decimals_are_read_where_the_file_shows_its_decimal_mark(researcher, survey, data):
    assert read(preview(researcher, data))["a", "hours", 1] == 7.125


def test_three_digits_that_could_be_thousands_are_asked_about(researcher):
    shelve(researcher, "code,type,text\npay,number,Pay?")

    assert "in only one way" in preview(researcher, "id,pay\nA,25.000\nB,9.5").problems[0]


def test_a_mark_for_an_empty_cell_is_no_open_answer(researcher):
    shelve(researcher, "code,type,text\nwhy,open,Why?")

    assert read(preview(researcher, "id,why\nA,NA\nB,?\nC,#N/A")) == {("b", "why", 1): "?"}


def test_a_questionnaire_with_answers_keeps_its_name(researcher, project, survey):
    bring_in(researcher, WIDE)

    with pytest.raises(UserError, match="keep that name"):
        save_edit(project=project, entry=survey.entry, seen=1, name="Other", content=survey.content, by=researcher)


def test_the_command_previews_then_stores(researcher, project, survey, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "simulacra_site.cli.importing.opened_project",
        lambda name, **options: contextlib.nullcontext((project, researcher)),
    )
    (file := tmp_path / "panel.csv").write_text(CODED)
    (tmp_path / "panel_labels.csv").write_text("variable,value,label\npet,1,Cat\npet,2,Dog\npet,3,No pet\n")

    def command(*options):
        return CliRunner().invoke(import_, [str(file), *options], catch_exceptions=False).stdout

    with pytest.raises(UserError, match="2 values need a decision"):
        command()
    assert "Suggested: No pet at all" in command("--preview")
    assert not Answer.objects.exists()
    settled = ["--match", "hours:-99=(missing)", "--accept-suggestions", "--date", "2=2024-05-01"]
    printed = json.loads(command(*settled, "--consent", "Approval 17", "--json"))
    assert "may go to the configured one" in printed["notes"][-1]

    assert printed["stored"] == {"answers": 8, "enrolled": 2, "described": 0}
    assert set(Answer.objects.values_list("wave", "answered_on")) == {(1, None), (2, date(2024, 5, 1))}


@pytest.mark.browser
def test_a_preview_is_corrected_in_the_browser_and_no_file_is_kept(open_page, researcher, project, survey, settings):
    left_by_other_tests = set(settings.WORKSPACE.home.glob("uploads/*"))
    page = open_page(researcher)
    page.goto(f"/p/{project.pk}/runs/answers/")
    data = WIDE.replace("calm", "Q7").replace("Cat", "Kitten").encode()
    page.get_by_label("Answers", exact=True).set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": data})
    page.get_by_role("button", name="Preview").click()

    page.get_by_label("What Kitten means under pet").select_option("Cat")
    page.get_by_label("What Q7 holds").fill("item: calm")
    page.get_by_role("button", name="Update the preview").click()
    page.get_by_text("8 answers to 3 items of Home").wait_for()
    assert not Answer.objects.exists()
    assert set(settings.WORKSPACE.home.glob("uploads/*")) <= left_by_other_tests
    page.get_by_label("Basis of their consent").fill("Approval 17")
    page.get_by_role("button", name="Import", exact=True).click()

    page.get_by_text("Stored 8 answers and enrolled 2 people.").wait_for()
    rows = Answer.objects.values_list("participant__code", "item", "wave", "value")
    assert {(code.lower(), item, wave): value for code, item, wave, value in rows} == DUE
