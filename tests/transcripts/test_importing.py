"""Importing people, through the commands that a script would run."""

import json
import os
import re
from contextlib import nullcontext

import pytest
from click.testing import CliRunner
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from characters.interviews.models import Consent, Mark, Participant, Transcript
from characters.interviews.participants import enrol
from simulacra_site.cli.importing import import_
from simulacra_site.cli.review import review
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.transfer import limits
from simulacra_site.transfer.importing import discard_stale_uploads
from simulation.subjects import people_as_subjects
from tests.transcripts import files
from tests.transcripts.files import BUS, FARM, TALK

MEMORIES = [("observation", "I sew for Anselm."), ("observation", " "), ("reflection", "I value thrift.")]
LATER = [("Interviewer", "What has changed?"), ("Zoë Brandt", "I sold the bus.")]


@pytest.fixture
def run(project, researcher, fake_model, monkeypatch):
    for module in ("importing", "review"):
        monkeypatch.setattr(
            f"simulacra_site.cli.{module}.opened_project", lambda _, **options: nullcontext((project, researcher))
        )

    def run(command, *arguments):
        result = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return " ".join(result.output.split())

    return run


@pytest.fixture
def bring(run, tmp_path_factory):
    def bring(contents, *options):
        folder = tmp_path_factory.mktemp("import")
        for name, data in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return run(import_, str(folder), *options)

    return bring


def held():
    return [list(table.objects.order_by("pk").values()) for table in (Participant, Consent, Transcript, Mark)]


def answers(participant):
    return [each["answer"] for each in participant.transcripts.first().exchanges]


def has_agent(participant):
    return people_as_subjects([participant])[0].material["transcript"] is not None


def test_a_transcript_waits_for_review_under_the_configured_endpoint(bring, run):
    said = bring({"P012.vtt": files.zoom(TALK), "photo.png": b"x"})

    participant, endpoint = Participant.objects.get(), default_chat_model().endpoint
    assert (participant.code, participant.name, answers(participant)) == ("P012", "Zoë Brandt", [FARM, BUS])
    assert participant.consents.get().endpoints == [endpoint.pk]
    for words in (f"only to {endpoint}, the configured endpoint", "no basis was stated", "until approved", "photo.png"):
        assert words in said
    assert not has_agent(participant)

    assert "Name, 1 place, open: Anselm" in run(review, "p012")
    run(review, "Zoë Brandt", "--redact", "hill farm", "--approve", "redacted")
    assert has_agent(participant)
    assert answers(participant)[0].startswith("I grew up on a [Detail 1] with my brother [Name 1],")


def test_importing_again_changes_nothing_in_any_format(bring):
    bring({"a.vtt": files.zoom(TALK), "b.srt": files.srt(TALK)}, "--approve", "redacted", "--consent", "Form 7")
    before = held()

    assert "Nothing changed" in bring({"other name.txt": files.otter(TALK)})
    assert held() == before
    assert Consent.objects.get().text == "Form 7"


def test_one_broken_or_unsettled_file_stores_nothing(bring):
    nameless = files.plain([("Ann", "Hello."), ("Bo", "Hi."), ("Ann", "Well?"), ("Bo", "Fine.")])
    with pytest.raises(UserError, match=r"b\.docx is not a whole"):
        bring({"a.vtt": files.zoom(TALK), "b.docx": b"PK"})
    with pytest.raises(UserError, match=r"b\.txt: Say who the participant is, among “Ann” \(2 words\)"):
        bring({"a.vtt": files.zoom(TALK), "b.txt": nameless})
    with pytest.raises(UserError, match=r"Memory 1 of b/memory_stream/nodes\.json has no “content”"):
        bring(files.agent("a") | files.agent("b") | {"b/memory_stream/nodes.json": b"[{}]"})
    preview = json.loads(bring({"b.txt": nameless}, "--interviewer", "ann", "--preview", "--json"))

    assert [each["answer"] for each in preview["files"][0]["exchanges"]] == ["Hi.", "Fine."]
    assert held() == [[]] * 4


@pytest.mark.parametrize(
    ("limit", "most", "said"), [("MOST_TRANSCRIPT_CHARACTERS", 50, "50 characters"), ("MOST_SPEAKERS", 1, "1 speakers")]
)
def test_a_text_file_past_a_limit_is_told_which(bring, monkeypatch, limit, most, said):
    monkeypatch.setattr(limits, limit, most)

    with pytest.raises(UserError, match=f"talk.txt has more than {said}"):
        bring({"talk.txt": b"Interviewer: Where did you grow up?\nParticipant: On a farm."})
    table = b"text\ttype\nWhere did you grow up?\topen\nWhat did your parents do?\topen\n"
    assert "1 library file added" in bring({"survey.txt": table})


def test_a_code_joins_a_person_and_their_transcript_is_never_replaced_unasked(bring, project):
    [surveyed] = enrol(project, [{"code": "p012"}])
    Consent.objects.create(participant=surveyed, text="The survey's form")
    bring({"P012.txt": files.plain(TALK)}, "--approve", "redacted")

    with pytest.raises(UserError, match="--if-present"):
        bring({"P012.txt": files.plain(LATER)})
    bring({"P012.txt": files.plain(LATER)}, "--if-present", "append")

    assert answers(Participant.objects.get()) == [FARM, BUS, "I sold the bus."]
    assert (Consent.objects.get().endpoints, has_agent(surveyed)) == ([], False)


def test_files_that_only_share_a_name_are_different_people(bring):
    bring({"transcript.txt": files.plain(TALK)})
    bring({"transcript.txt": files.plain(LATER)})

    assert Participant.objects.count() == 2


def test_one_person_in_several_files_counts_once(bring):
    said = bring({"a.vtt": files.zoom(TALK), "b.srt": files.srt(TALK)})

    assert said.endswith("1 participant added.")


def test_a_second_participant_from_one_file_comes_with_a_warning(bring):
    pair = {"pair.vtt": files.zoom([*TALK, ("Her Son", "I remember the goose.")])}
    assert "withdrawal reaches" not in bring(pair, "--participant", "Zoë Brandt")

    assert "“Zoë Brandt” is Participant 1. Each one’s transcript" in bring(pair, "--participant", "her son")


def test_the_import_page_stands_under_transcripts_in_the_menu(client, project, researcher, fake_model):
    client.force_login(researcher)
    page = client.get(reverse("transfer:people", args=[project.pk])).text

    assert re.findall(r'aria-current="\w+">(\w+)', page) == ["Participants", "Transcripts"]


def test_a_withdrawn_person_does_not_come_back(bring):
    bring({"P012.vtt": files.zoom(TALK)}, "--approve", "redacted")
    bring(files.agent("a", MEMORIES))
    for participant in Participant.objects.all():
        withdraw(participant=participant)
    edited = [("Q", "Your childhood?"), *TALK[1:], *LATER]

    for again in (
        {"renamed.srt": files.srt(TALK)},
        {"edited.txt": files.plain(edited)},
        {"P012.txt": files.plain(LATER)},
        files.agent("a", age=62),
    ):
        assert "who has withdrawn. It is not imported" in bring(again)
    assert (Participant.objects.count(), Transcript.objects.count()) == (2, 0)

    pair = files.zoom([*TALK, ("Her Son", "I remember the goose.")])
    assert "who has withdrawn, are left out" in bring({"pair.vtt": pair}, "--participant", "her son")
    assert "ewes" not in str(Transcript.objects.get().exchanges)


def test_genagents_are_usable_at_once_and_the_import_says_so(bring):
    folders = files.agent("a", MEMORIES, self_description="I am careful.") | files.agent("b", first_name="Al")
    said = bring(folders)

    ida, al = Participant.objects.all()
    assert (ida.name, ida.code, ida.persona) == ("Ida Voss", "id-a", "I am careful.")
    assert ida.demographics == {"age": "61", "sex": "Female", "race": "White", "political views": "Moderate"}
    assert ida.transcripts.get().exchanges == [
        {"question": "", "answer": "I sew for Anselm.", "kind": "observation"},
        {"question": "", "answer": "I value thrift.", "kind": "reflection"},
    ]
    assert (has_agent(ida), has_agent(al)) == (True, False)
    for words in ("Approved unread and unredacted", "1 blank memory", "1 agent has no memories", "not stored"):
        assert words in said
    before = held()
    bring(folders)
    assert held() == before

    assert "are replaced: age" in bring(files.agent("a", MEMORIES, age=62), "--approve", "no")
    assert has_agent(ida)
    bring(files.agent("a", MEMORIES[:1], age=62), "--approve", "no")
    assert not has_agent(ida)


def test_the_page_needs_a_basis_and_lets_only_a_reviewer_approve(client, project, researcher, fake_model):
    def post(**fields):
        upload = SimpleUploadedFile("a.vtt", files.zoom(TALK))
        return client.post(reverse("transfer:people", args=[project.pk]), {"file": upload, **fields}).text

    client.force_login(researcher)
    assert "A new participant" in post()
    assert "Record the basis of consent of 1 person" in post(**{"import": ""})
    assert held() == [[]] * 4

    assert "No endpoint was allowed" in post(**{"import": "", "consent": "Form 7", "approve": "on"})
    assert Transcript.objects.get().approved_at is None


def test_an_upload_that_no_worker_took_expires():
    folder = settings.WORKSPACE.home / "uploads"
    folder.mkdir(parents=True, exist_ok=True)
    old, fresh = folder / "a-a-a-a-a", folder / "b-b-b-b-b"
    old.touch()
    fresh.touch()
    os.utime(old, (0, 0))

    discard_stale_uploads()

    assert (old.exists(), fresh.exists()) == (False, True)
    fresh.unlink()
