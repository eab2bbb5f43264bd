import threading
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from characters.interviews.review import decisions
from characters.interviews.sittings import conversation, corrections
from characters.interviews.sittings.interviewer import Decide
from characters.interviews.sittings.models import Mishap, Turn
from characters.interviews.sittings.scripts import make_block, save_script
from simulacra_site.errors import UserError
from simulacra_site.jobs import control
from simulacra_site.jobs.leases import Lease
from simulacra_site.jobs.models import Job
from simulacra_site.llm.models import Call
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.transfer.people.arrivals import Arrival, People
from simulacra_site.transfer.people.storing import Terms, store
from tests.factories import finish_jobs
from tests.fake_model import Raw, completion, error, schema_of
from tests.privacy.steps import tables_holding
from tests.sittings.steps import (
    MOVE_ON,
    QUESTIONS,
    address,
    begun,
    current,
    decides,
    decision_prompts,
    follow_up,
    ledger_text,
    say,
    set_terms,
)

JSON = {"Accept": "application/json"}


def pass_time(sitting, seconds):
    sitting.turns.update(seen_at=F("seen_at") - timedelta(seconds=seconds))


def work_at(sitting, seconds):
    turn = current(sitting)
    conversation.tick(sitting, turn.pk)
    for _ in range(seconds // 20):
        pass_time(sitting, 20)
        conversation.tick(sitting, turn.pk)


def everything_held(sitting):
    turns = list(sitting.turns.values_list("question", "answer", "notes"))
    causes = list(Mishap.objects.values_list("cause"))
    return f"{turns} {causes} {list(sitting.participant.transcripts.values_list('exchanges'))} {ledger_text()}"


def test_questions_come_verbatim_with_follow_ups_between_and_end_as_a_transcript(sitting, fake_model):
    decides(fake_model, follow_up("What was the farm like?"))
    for text in ("On a farm.", "Muddy, with {{ x }} and $name.", "I drive a bus.", "No."):
        say(sitting, text)

    [transcript] = sitting.participant.transcripts.all()
    assert [(each["question"], each["answer"]) for each in transcript.exchanges] == [
        (QUESTIONS[0][0], "On a farm."),
        ("What was the farm like?", "Muddy, with {{ x }} and $name."),
        (QUESTIONS[1][0], "I drive a bus."),
        (QUESTIONS[2][0], "No."),
    ]
    assert transcript.approved_at is None
    assert len(decision_prompts(fake_model)) == 3
    assert "Muddy, with {{ x }} and $name." in decision_prompts(fake_model)[-1]
    assert {job.queue for job in Job.objects.all()} == {"chat"}
    assert {tuple(call.subjects) for call in Call.objects.all()} == {(sitting.participant_id,)}


def test_a_decision_sees_the_notes_and_only_the_last_5000_characters(sitting, fake_model):
    say(sitting, "Born in Tromsø. " + "Rain. " * 20 + "UNNOTED " + "Snow. " * 900)
    say(sitting, "I drive a bus.")

    notes, _, recent = decision_prompts(fake_model)[-1].partition("The latest part of the interview:\n\n")
    assert "NOTED Born in Tromsø." in notes
    assert len(recent.partition("\n\nThe current topic")[0]) == 5000
    assert "UNNOTED" not in notes + recent


def test_no_follow_up_is_sought_once_the_blocks_time_is_spent(sitting, fake_model):
    decides(fake_model, follow_up("Which farm?"), follow_up("Which cows?"))
    work_at(sitting, 80)
    say(sitting, "On a farm.")
    work_at(sitting, 40)
    say(sitting, "A dairy farm.")

    assert current(sitting).question == QUESTIONS[1][0]
    assert len(decision_prompts(fake_model)) == 1


def test_time_away_and_time_paused_do_not_count(sitting):
    turn = current(sitting)
    work_at(sitting, 20)
    pass_time(sitting, 3 * 86400)
    conversation.tick(sitting, turn.pk, draft="On a f", pause=True)
    pass_time(sitting, 25)
    conversation.tick(sitting, turn.pk)

    assert 20 <= current(sitting).seconds < 30
    assert current(sitting).answer == "On a f"


def test_follow_ups_end_even_if_the_clock_never_runs(sitting, fake_model):
    topics = ["Which cows?", "Who lived next door?", "Was it cold in winter?", "How far was school?", "Any dogs?"]
    decides(fake_model, *map(follow_up, topics))
    for _ in topics:
        say(sitting, "Yes.")

    assert sitting.turns.filter(is_follow_up=True).count() == 4
    assert current(sitting).block == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(500, "Overloaded"), "Overloaded"),
        (error(401, "Bad key"), "the key was not accepted"),
        (error(429, "Slow down", headers={"Retry-After": "60"}), "Slow down"),
        (Raw(0), "the connection failed"),
        (completion(None, refusal="No."), "refused"),
        (completion('{"next": "fol', "length"), "cut off"),
        ("Nice weather.", "unreadable"),
        (follow_up(" "), "empty or too long"),
        (follow_up("Where did you grow up"), "repeated a question"),
    ],
)
def test_a_failed_model_loses_nothing_and_the_script_goes_on(sitting, fake_model, reply, cause):
    decides(fake_model, *[reply] * 20)
    turn = say(sitting, "On a farm.")

    assert Turn.objects.get(pk=turn.pk).answer == "On a farm."
    assert current(sitting).question == QUESTIONS[1][0]
    assert cause in Mishap.objects.get(step="decide").cause
    assert {job.status for job in Job.objects.all()} == {"finished"}
    conversation.end_early(sitting, keep_draft=True)
    assert "failed to decide on a follow-up 1 time" in sitting.participant.transcripts.get().source


def test_a_model_that_hangs_is_given_up_and_stands_in_the_ledger(sitting, fake_model, monkeypatch):
    monkeypatch.setattr(Decide, "patience_seconds", 1.0)
    over = threading.Event()
    fake_model.reply = lambda request: over.wait(60) if schema_of(request) else "Notes."
    say(sitting, "On a farm.")
    over.set()

    assert current(sitting).block == 1
    assert Call.objects.get(step="decide").error == "it did not answer in time"


@pytest.mark.parametrize("trouble", ["no worker", "job cancelled"])
def test_the_page_goes_on_when_no_decision_comes(client, sitting, fake_model, trouble):
    decides(fake_model, follow_up("Too late?"))
    conversation.answer(sitting, current(sitting).pk, "On a farm.")
    assert client.get(address(sitting, "talk"), headers=JSON).json()["turn"] is None
    if trouble == "no worker":
        sitting.turns.update(closed_at=timezone.now() - timedelta(minutes=1))
    else:
        control.cancel(Job.objects.get())

    assert client.get(address(sitting, "talk"), headers=JSON).json()["question"] == QUESTIONS[1][0]
    finish_jobs()
    assert (sitting.turns.count(), Mishap.objects.count(), decision_prompts(fake_model)) == (2, 1, [])


def test_several_people_are_served_at_once(round, fake_model):
    together = threading.Barrier(3, timeout=25)
    fake_model.reply = lambda request: (together.wait(), follow_up("Why?"))[1] if schema_of(request) else "Notes."
    sittings = [begun(round, name=name) for name in "ABC"]
    for sitting in sittings:
        conversation.answer(sitting, current(sitting).pk, "On a farm.")
    finish_jobs()

    assert [current(sitting).question for sitting in sittings] == ["Why?"] * 3


def test_one_persons_withdrawal_does_not_stop_anothers_interview(round, fake_model, researcher):
    leaving, staying = begun(round, name="A"), begun(round, name="B")
    conversation.answer(leaving, current(leaving).pk, "A secret.")
    conversation.answer(staying, current(staying).pk, "On a farm.")
    withdraw(participant=leaving.participant, by=researcher)
    finish_jobs()

    assert current(staying).block == 1
    assert "A secret." not in str(fake_model.prompts)


def test_an_answer_sent_twice_counts_once_and_another_is_handed_back(client, sitting):
    sent = {"do": "answer", "turn": current(sitting).pk, "text": "On a farm.\r\nNear Hull."}
    assert [client.post(address(sitting, "talk"), sent).status_code for _ in range(2)] == [302, 302]
    other = client.post(address(sitting, "talk"), {**sent, "text": "From another window."})

    assert other.status_code == 400
    assert "From another window." in other.text
    assert [turn.answer for turn in sitting.turns.all()] == ["On a farm.\nNear Hull."]
    assert Job.objects.get().total == 1


@pytest.mark.parametrize("text", [" \n", "x" * 50_001])
def test_an_empty_or_endless_answer_is_refused(sitting, text):
    with pytest.raises(UserError):
        conversation.answer(sitting, current(sitting).pk, text)
    assert current(sitting).state == "open"


def test_skipping_leaves_the_block_and_drops_the_draft(sitting, fake_model):
    conversation.tick(sitting, current(sitting).pk, draft="Second thoughts")
    conversation.skip(sitting, current(sitting).pk)
    finish_jobs()

    assert (current(sitting).block, fake_model.requests) == (1, [])
    assert "Second thoughts" not in everything_held(sitting)


def test_whoever_has_begun_keeps_their_script(sitting, round, researcher):
    blocks = [make_block("Something new?", "1")]
    round.script = save_script(
        project=round.project, name="Trial", blocks=blocks, origin="", author=researcher, after=round.script
    )
    set_terms(round, researcher)
    say(sitting, "On a farm.")

    assert current(sitting).question == QUESTIONS[1][0]
    assert current(begun(round, name="Later")).question == "Something new?"


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("new", ["", "In a town."])
def test_the_old_words_of_a_changed_answer_are_nowhere(sitting, fake_model, new, finished):
    decides(fake_model, follow_up("What was Zanzibar like?"), MOVE_ON, follow_up("Did Zanzibar have buses?"))
    turn = say(sitting, "In Zanzibar. " + "It rained. " * 60)
    say(sitting, "Warm.")
    say(sitting, "I drive a bus.")
    if finished:
        conversation.end_early(sitting, keep_draft=True)
    assert "NOTED In Zanzibar" in everything_held(sitting)

    corrections.correct(sitting, turn.pk, new) if new else corrections.remove(sitting, turn.pk)
    finish_jobs()

    assert "Zanzibar" not in everything_held(sitting)
    assert list(sitting.turns.values_list("answer", flat=True))[:3] == [new, "Warm.", "I drive a bus."]
    if finished:
        transcript = sitting.participant.transcripts.get()
        assert (transcript.number, transcript.exchanges[0]["answer"]) == (2, new or "Warm.")
    else:
        say(sitting, "No.")
        assert "Zanzibar" not in decision_prompts(fake_model)[-1]
        assert ("NOTED In a town." in decision_prompts(fake_model)[-1]) == bool(new)


def test_mending_a_slip_keeps_the_follow_ups(sitting, fake_model):
    decides(fake_model, follow_up("What was the farm like?"))
    turn = say(sitting, "On teh farm.")
    corrections.correct(sitting, turn.pk, "On the farm.")

    assert current(sitting).question == "What was the farm like?"


def test_a_call_in_flight_during_a_removal_leaves_nothing(sitting, fake_model, monkeypatch):
    decides(fake_model, follow_up("What was Zanzibar like?"))
    turn, settle = current(sitting), Lease.settle
    recorded = []

    def remove_then_settle(lease, results):
        if not recorded:
            # As if the call reached the ledger only after the removal had cleared that.
            recorded.extend(Call.objects.all())
            with monkeypatch.context() as patch:
                patch.setattr(corrections, "erase_calls", lambda calls: 0)
                corrections.remove(sitting, turn.pk)
        settle(lease, results)

    monkeypatch.setattr(Lease, "settle", remove_then_settle)
    say(sitting, "In Zanzibar.")

    assert "Zanzibar" in recorded[0].reply
    assert "Zanzibar" not in everything_held(sitting)
    assert current(sitting).question == QUESTIONS[1][0]


def test_an_approved_transcript_stays_and_the_participant_is_told(client, sitting):
    turn = say(sitting, "On a farm.")
    conversation.end_early(sitting, keep_draft=True)
    sitting.participant.transcripts.update(approved_at=timezone.now())
    page = client.post(address(sitting, "answers"), {"turn": turn.pk, "text": "In a town."}, follow=True)

    assert "does not erase the approved one" in page.text
    assert [each.exchanges[0]["answer"] for each in sitting.participant.transcripts.all()] == [
        "In a town.",
        "On a farm.",
    ]


def test_corrections_keep_a_transcript_that_was_imported_to_follow_on(sitting, project, researcher):
    first, second = say(sitting, "On a farm."), say(sitting, "I drive a bus.")
    conversation.end_early(sitting, keep_draft=True)
    later = Arrival("call.vtt", "Imported from call.vtt", "Participant 1", exactly="call", if_present="append")
    later.exchanges = [{"question": "And since?", "answer": "I have retired."}]
    store(People("call.vtt", agents=[later]), {}, Terms("", []), project=project, user=researcher)

    corrections.remove(sitting, first.pk)
    corrections.correct(sitting, second.pk, "I drove a bus.")

    transcript = sitting.participant.transcripts.get()
    assert [each["answer"] for each in transcript.exchanges] == ["I drove a bus.", "I have retired."]
    assert transcript.source.endswith("afterwards; then: Imported from call.vtt")


def test_removing_every_answer_takes_an_approved_transcript_out_of_use(sitting):
    turn = say(sitting, "On a farm.")
    conversation.end_early(sitting, keep_draft=True)
    sitting.participant.transcripts.update(approved_at=timezone.now())
    corrections.remove(sitting, turn.pk)

    newest = sitting.participant.transcripts.first()
    assert (newest.exchanges, newest.approved_at) == ([], None)


def test_words_that_a_reviewer_marked_go_when_the_only_answer_is_removed(sitting, researcher):
    turn = say(sitting, "With Orsolya, on a farm.")
    conversation.end_early(sitting, keep_draft=True)
    decisions.add(transcript=sitting.participant.transcripts.get(), text="Orsolya", kind="name", reviewer=researcher)

    corrections.remove(sitting, turn.pk)

    assert not tables_holding("Orsolya")


def test_a_link_reaches_only_its_own_turns(client, round):
    own, other = begun(round, name="A"), begun(round, name="B")
    turn = say(other, "On a farm.")

    assert "not among yours" in client.post(address(own, "answers"), {"turn": turn.pk, "remove": ""}).text
    sent = {"do": "answer", "turn": current(other).pk, "text": "Not mine."}
    assert client.post(address(own, "talk"), sent, headers=JSON).status_code == 409
    assert [turn.answer for turn in other.turns.all()] == ["On a farm.", ""]
