"""The course of an interview: asking, answering, following up while a block's time lasts, and ending."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from characters.interviews.models import Participant
from characters.interviews.participants import add_transcript, prune_redactions
from characters.interviews.sittings.consent import has_agreed, held
from characters.interviews.sittings.models import Mishap, Recording, Sitting, Turn, Utterance
from characters.interviews.sittings.scripts import Block
from characters.interviews.sittings.steps import request_step
from simulacra_site.drafts import DraftedElsewhere, is_news, to_store
from simulacra_site.errors import UserError
from simulacra_site.llm.erasing import erase_calls
from simulacra_site.llm.models import Call
from simulacra_site.text import clean_text, counted

LONGEST_ANSWER = 50_000
# An open page ticks every few seconds while its reader is at work. A longer gap was time away.
LONGEST_TICK = timedelta(seconds=30)
# Ends a block whose clock hardly runs, as without JavaScript: a follow-up for every so many seconds, at most.
SECONDS_PER_FOLLOW_UP = 30
# After this, the script goes on whatever has become of the worker.
PATIENCE = timedelta(seconds=40)
SOURCE = "AI interview"


class MovedOn(UserError):
    def __init__(self) -> None:
        super().__init__("The interview had already moved on from that question, perhaps in another window.")


def may_talk(sitting: Sitting) -> bool:
    is_active = sitting.participant.state == Participant.State.ACTIVE
    return is_active and sitting.has_place and not sitting.finished_at and has_agreed(sitting)


def blocks_of(sitting: Sitting) -> list[Block]:
    return (sitting.script or sitting.round.script).blocks


def last_turn(sitting: Sitting) -> Turn | None:
    return sitting.turns.last()


def awaits_decision(sitting: Sitting, turn: Turn) -> bool:
    return turn.state != Turn.State.OPEN and not sitting.finished_at and last_turn(sitting) == turn


def open_turn(sitting: Sitting, turn_id: UUID) -> Turn:
    turn = sitting.turns.filter(pk=turn_id, state=Turn.State.OPEN).first()
    if turn is None:
        raise MovedOn
    return turn


@transaction.atomic
def begin(sitting: Sitting) -> None:
    sitting = held(sitting)
    if not may_talk(sitting):
        raise UserError("The interview cannot begin yet. Please open your link again.")
    if sitting.script is None:
        sitting.script = sitting.round.script
        sitting.save(update_fields=["script"])
        _ask(sitting, position=0, block=0)


@transaction.atomic
def tick(
    sitting: Sitting,
    turn_id: UUID,
    *,
    draft: str | None = None,
    known: Collection[str] = (),
    used: Collection[UUID] = (),
    pause: bool = False,
) -> None:
    """They are still at this question. The draft holds the words of the `used` recordings. `known`: see `to_store`."""
    sitting = held(sitting)
    turn = open_turn(sitting, turn_id)
    _run_clock(sitting, turn)
    if draft is not None:
        _write(turn, to_store(turn.answer, checked(draft), known=known), used)
    if pause:
        turn.seen_at = None
    turn.save()


@transaction.atomic
def answer(
    sitting: Sitting, turn_id: UUID, text: str, *, known: Collection[str] = (), used: Collection[UUID] = ()
) -> None:
    """It is stored before any model is asked. Sending the same answer twice does no harm."""
    sitting, text = held(sitting), checked(text)
    if sitting.turns.filter(pk=turn_id, state=Turn.State.ANSWERED, answer=text).exists():
        return
    turn = open_turn(sitting, turn_id)
    if to_store(turn.answer, text, known=known) != text:
        raise DraftedElsewhere
    _write(turn, text, used)
    if not _with_last_words(turn):
        raise UserError("There is no answer yet. Say or type something, or skip the question.")
    _close(sitting, turn, Turn.State.ANSWERED)
    if may_talk(sitting) and _has_time(sitting, turn):
        ask_for_decision(sitting, turn)
    else:
        go_on(sitting, turn)


@transaction.atomic
def skip(sitting: Sitting, turn_id: UUID, *, known: Collection[str] = ()) -> None:
    """Leaves the whole block, so that nobody is pressed on what they chose not to answer."""
    sitting = held(sitting)
    if sitting.turns.filter(pk=turn_id, state=Turn.State.SKIPPED).exists():
        return
    turn = open_turn(sitting, turn_id)
    if is_news(turn.answer, known=known):
        raise DraftedElsewhere
    turn.answer = ""
    _close(sitting, turn, Turn.State.SKIPPED)
    go_on(sitting, turn)


def ask_for_decision(sitting: Sitting, turn: Turn) -> None:
    turn.job, turn.closed_at = request_step(sitting, Mishap.Step.DECIDE, turn.pk), timezone.now()
    turn.save(update_fields=["job", "closed_at"])


def go_on(sitting: Sitting, turn: Turn, follow_up: str = "") -> None:
    """After `turn` comes this follow-up, or else the next block, or the end. Call it while holding the participant."""
    if follow_up:
        _ask(sitting, position=turn.position + 1, block=turn.block, follow_up=follow_up)
    elif turn.block + 1 < len(blocks_of(sitting)):
        _ask(sitting, position=turn.position + 1, block=turn.block + 1)
    else:
        _finish(sitting)
    ask_for_notes(sitting, turn)


def ask_for_notes(sitting: Sitting, turn: Turn) -> None:
    # Notes serve only follow-ups, so none are paid for once there can be no more.
    now_at = last_turn(sitting) or turn
    are_of_use = any(block["seconds"] for block in blocks_of(sitting)[now_at.block :])
    if turn.state == Turn.State.ANSWERED and are_of_use and may_talk(sitting):
        request_step(sitting, Mishap.Step.NOTE, turn.pk)


def stop_waiting(sitting: Sitting, turn: Turn) -> bool:
    """Go on with the script if the decision after `turn` is overdue, or its job has stopped. True if it was."""
    is_late = turn.closed_at is not None and timezone.now() - turn.closed_at > PATIENCE
    if not is_late and turn.job and turn.job.is_active:
        return False
    with transaction.atomic():
        sitting = held(sitting)
        if awaits_decision(sitting, turn):
            cause = "No worker or model answered in time." if is_late else "Its job was stopped."
            turn.mishaps.create(step=Mishap.Step.DECIDE, cause=cause)
            go_on(sitting, sitting.turns.get(pk=turn.pk))
    return True


@transaction.atomic
def end_early(sitting: Sitting, *, keep_draft: bool) -> None:
    """What has been answered becomes the transcript. Only the participant may count a draft as an answer."""
    sitting = held(sitting)
    if sitting.finished_at:
        return
    if turn := sitting.turns.filter(state=Turn.State.OPEN).first():
        turn.answer = _with_last_words(turn) if keep_draft else ""
        _close(sitting, turn, Turn.State.ANSWERED if turn.answer else Turn.State.SKIPPED)
    if not sitting.turns.filter(state=Turn.State.ANSWERED).exists():
        raise UserError("Nothing has been answered yet, so there is no interview to end.")
    _finish(sitting)


def hand_in(sitting: Sitting, *remarks: str, appended: Sequence[Mapping[str, str]] = ()) -> None:
    """Make a transcript of the answers as they stand, and of what an import has `appended` to them."""
    turns = list(sitting.turns.all())
    exchanges = [*({"question": turn.question, "answer": turn.answer} for turn in turns if turn.answer), *appended]
    reached, blocks = turns[-1].block + 1, len(blocks_of(sitting))
    missed = Mishap.objects.filter(turn__sitting=sitting, step=Mishap.Step.DECIDE).count()
    source = [
        f"{SOURCE} with the script “{sitting.script}”",
        f"ended at question {reached} of {blocks}" if reached < blocks else "",
        f"the model failed to decide on a follow-up {counted(missed, 'time')}" if missed else "",
        *remarks,
    ]
    # An empty one takes an approved transcript out of use, for someone who has since removed every answer.
    if exchanges or sitting.participant.transcripts.exclude(approved_at=None).exists():
        add_transcript(participant=sitting.participant, exchanges=exchanges, source="; ".join(filter(None, source)))
    else:
        prune_redactions(sitting.participant, exchanges)


def checked(text: str) -> str:
    text = clean_text(text).strip()
    if len(text) > LONGEST_ANSWER:
        raise UserError(f"An answer may have {LONGEST_ANSWER:,} characters, and this has {len(text):,}.")
    return text


def _write(turn: Turn, text: str, used: Collection[UUID]) -> None:
    turn.answer = checked(text)
    turn.recordings.filter(pk__in=used, state=Recording.State.HEARD).update(state=Recording.State.USED, text="")


def _with_last_words(turn: Turn) -> str:
    """Adds to the answer any speech that was transcribed and that the browser never collected."""
    heard = turn.recordings.filter(state=Recording.State.HEARD)
    turn.answer = " ".join(filter(None, [turn.answer, *heard.values_list("text", flat=True)]))
    heard.update(state=Recording.State.USED, text="")
    return turn.answer


def _run_clock(sitting: Sitting, turn: Turn) -> None:
    now = timezone.now()
    if turn.seen_at and now - turn.seen_at <= LONGEST_TICK:
        turn.seconds += (now - turn.seen_at).total_seconds()
    turn.seen_at = now
    Sitting.objects.filter(pk=sitting.pk).update(active_at=now)


def _close(sitting: Sitting, turn: Turn, state: Turn.State) -> None:
    _run_clock(sitting, turn)
    turn.state, turn.closed_at, turn.seen_at = state, timezone.now(), None
    turn.save()
    Utterance.objects.filter(turn=turn).delete()
    _forget_unsent_speech(turn)
    if state == Turn.State.ANSWERED and sitting.form and sitting.form.keeps_audio:
        turn.recordings.update(state=Recording.State.USED)
    else:
        turn.recordings.all().delete()


def _forget_unsent_speech(turn: Turn) -> None:
    """Words that they spoke and then took out of the answer must not stay behind in the ledger."""
    for recording_id, job_id in turn.recordings.values_list("pk", "job"):
        calls = Call.objects.filter(job=job_id, item__startswith=f"{Mishap.Step.HEAR} {recording_id}")
        if any(heard not in turn.answer for heard in calls.values_list("reply", flat=True)):
            erase_calls(calls)


def _has_time(sitting: Sitting, turn: Turn) -> bool:
    limit = blocks_of(sitting)[turn.block]["seconds"]
    so_far = sitting.turns.filter(block=turn.block).aggregate(spent=Sum("seconds"), turns=Count("pk"))
    return so_far["spent"] < limit and so_far["turns"] <= max(1, limit // SECONDS_PER_FOLLOW_UP)


def _ask(sitting: Sitting, *, position: int, block: int, follow_up: str = "") -> None:
    question = follow_up or blocks_of(sitting)[block]["question"]
    sitting.turns.create(position=position, block=block, is_follow_up=bool(follow_up), question=question)


def _finish(sitting: Sitting) -> None:
    sitting.finished_at = timezone.now()
    sitting.save(update_fields=["finished_at"])
    hand_in(sitting)
