from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError, transaction

from experiments.library import built_in
from experiments.library.as_tables import table_of
from experiments.library.importing import read_file
from experiments.library.models import Version
from simulacra_site.errors import UserError
from simulacra_site.tables.writer import write_csv, write_xlsx
from simulacra_site.transfer.importing import import_from, start_import
from tests.experiments.library.simulated import people_csv
from tests.factories import finish_jobs
from tests.reference_data import shared_data

QSF = (Path(__file__).parent / "survey.qsf").read_bytes()
AWKWARD = (
    'code,type,text,options,values,min,max,arm\na,likert,"=1+1, ""so""\nwhat?","x|y\nz;w\n-",-1|1.1250|NA,,,one\n'
    "b,number,How many?,,,-0.5,,\n,passage,,,,,,control"
)


def content_of(text, filename="file.csv"):
    return read_file(text if isinstance(text, bytes) else text.encode(), filename).content


def test_qualtrics_randomisers_become_crossed_arms_with_their_own_wording():
    survey = content_of(QSF, "survey.qsf")

    assert survey.arms == ["days 2 × Refund", "days 2 × Voucher", "days 30 × Refund", "days 30 × Voucher"]
    assert [each.text for each in survey.shown_in(survey.arms[3])][:4] == [
        "Read this\n& answer.",
        "Your parcel is 30 days late. You get a voucher.",
        "Order again?",
        "What did you do for a month?",
    ]
    assert [each.code for each in survey.shown_in(survey.arms[1])][2:] == ["Q3", "Q7_1", "Q7_2", "Q8_1", "Q9", "Q11"]


def test_qualtrics_questions_keep_their_order_values_and_limits_and_losses_are_named():
    reading = read_file(QSF, "survey.qsf")

    questions = reading.content.questions
    assert (reading.name, questions["Q3"].options) == ("Late parcel", ["Yes", "No"])
    assert questions["Q7_2"].points == {"Agree": 3, "Unsure": 2, "Disagree": 1, "Never used it": None}
    assert [questions[code].bounds for code in ("Q8_1", "Q9", "Q11")] == [(0, 50), None, (0, 3)]
    assert [each.rpartition(": ")[2] for each in reading.notes[:3]] == ["No consent.", "Q10.", "Q5 as Q3."]


def test_a_qualtrics_rating_whose_export_would_be_misread_is_named():
    moved = QSF.replace(b'"RecodeValues"', b'"Unused"').replace(b"[1, 2, 3, 4]", b"[3, 2, 1, 4]")

    assert "export answers as choice text: Q7." in " ".join(read_file(moved, "survey.qsf").notes)
    assert "choice text" not in " ".join(read_file(QSF, "survey.qsf").notes)


@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_a_download_imports_again_unchanged(write):
    own = [content_of(QSF, "a.qsf"), content_of(AWKWARD), built_in.INVENTORY, built_in.PROTOTYPES, built_in.SCENARIOS]

    assert [content_of(write(*table_of(each))) for each in own] == own


def test_emotional_stability_is_turned_into_neuroticism():
    rows = [f"{trait}{n},Text,{trait},{sign}" for trait in ("O", "C", "E", "A", "ES") for n, sign in enumerate("+-")]

    statements = content_of("\n".join(["code,text,trait,keyed", *rows])).statements

    assert [(each.trait, each.reversed) for each in statements[-2:]] == [("neuroticism", True), ("neuroticism", False)]


def test_the_general_social_surveys_questions_import_as_they_are():
    file = shared_data("surveys/gss_questions.csv").read_bytes()

    marked, every = (content_of(each).questions for each in (file, file.replace(b"park_2024_item", b"other", 1)))

    assert (len(marked), len(every), marked["evwork"].options) == (177, 318, ["yes", "no"])
    assert len(every["eqwlth"].options) == 7


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("text,type\nHi,dial", "row 2: the type “dial”"),
        ("text,type,options\nHi,choice,Yes", "row 2: Give it from 2"),
        ("text,type,options\nHi,choice,Yes|yes", "is there twice"),
        ("code,text,type\na,Hi,open\na,Ho,open", "row 3: The code “a” is taken"),
        ("text,type,max,reversed\nHi,number,5,yes", "needs a lowest and a highest"),
        ('text,type,max\nHi,number,"1,000"', "two ways"),
        ("text,type,min,max,scale\nHi,likert,1,5,S\nHo,likert,1,7,S", "row 3: .* same range"),
        ("text,type,arm\nHi,open,A", "Add a control arm"),
        ("text,type,arm\nHi,open,\nRead,passage,A\n,passage,B", "row 3: No question follows"),
        ("text,type,arm\nHi,open,A|B", "Every arm would see the same"),
        (people_csv(40).replace("SIMO7", "age"), "Check SIMO7"),
        ("name,O,C,E,A,N\nA,1,1,1,1,4\nB,0,0,0,0,0", "row 2: neuroticism is “4”"),
        ("scenario,focus\nA dare.,Xx", "is no focus"),
        ('{"SurveyEntry": {}, "SurveyElements": [', "not a whole QSF"),
        (people_csv(40).replace("\n3,", "\n7,"), "column SIMO1: “7” is not an answer"),
        (people_csv(29), "needs 30"),
        (people_csv(40, keyed=True), "no item reversed"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_file_is_refused_with_the_place_and_stores_nothing(shelve, text, complaint):
    with pytest.raises(UserError, match=complaint):
        shelve(text)
    assert not Version.objects.exists()


def test_importing_again_changes_nothing_and_a_changed_file_is_a_new_version_beside_the_old(project, tmp_path):
    (tmp_path / "notes.txt").write_text("Collected in spring.")
    outcomes = []
    for question in ("Why?", "Why?", "Why not?"):
        (tmp_path / "mine.csv").write_text(f"text,type\n{question},open")
        outcomes += [(e.outcome, e.version) for e in import_from(str(tmp_path), project=project, user=None).entries]

    assert outcomes == [("added", 1), ("unchanged", 1), ("updated", 2)]
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        Version.objects.update(data={})


def test_answers_uploaded_before_their_items_are_refused_with_what_to_do(project, researcher):
    upload = SimpleUploadedFile("people.csv", f"{','.join(built_in.KEYS['IPIP-50'])}\n{'3,' * 49}3".encode())
    request = start_import(project=project, user=researcher, upload=upload)

    finish_jobs()

    request.refresh_from_db()
    assert "Import the items that they answered first" in request.refusal


@pytest.mark.parametrize(
    ("options", "low", "high", "points"),
    [
        ("Never|Some days|Most days|Daily", 0, 3, [0, 1, 2, 3]),
        ("Bad|Fair|Good|Don't know", -1, "", [-1, 0, 1, None]),
        ("Bad|Fair|Good", 1, 3, [1, 2, 3]),
    ],
)
def test_labelled_options_count_from_their_min(options, low, high, points):
    [item] = content_of(f"text,type,options,min,max\nHow?,likert,{options},{low},{high}").items

    assert list(item.points.values()) == points


@pytest.mark.parametrize("options", ["Not at all|Extremely", "1|2|3|4|5|6|7"])
def test_a_range_that_the_options_do_not_fill_is_refused(options):
    with pytest.raises(UserError, match=r"row 2: .* “min” and “max” contradict"):
        content_of(f"text,type,options,min,max\nHow?,likert,{options},0,6")


@pytest.mark.parametrize(
    "text",
    [
        "code,text,trait,keyed,stem,options\n" + "".join(f"{t}{n},Text,{t},+,_,_\n" for t in "OCEAN" for n in "12"),
        "code,type,text,keyed,arm,options\n_,passage,Read,_,A,_\n_,passage,_,_,B,_\n_,choice,Go?,_,_,Yes|No",
    ],
    ids=["inventory", "questionnaire"],
)
def test_the_na_that_r_writes_in_empty_cells_is_not_put_to_anyone(text):
    assert content_of(text.replace("_", "NA")) == content_of(text.replace("_", ""))


def test_a_scale_called_na_is_not_dropped_in_silence():
    panas = b"text,type,min,max,scale\nProud,likert,1,5,PA\nUpset,likert,1,5,NA"

    assert list(content_of(panas.decode()).scales) == ["PA", "NA"]
    assert "“NA” under “scale” was read as no scale" in read_file(panas.replace(b"PA", b"Pride"), "Mood.csv").notes[0]
