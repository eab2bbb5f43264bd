"""The participant's speech on its way to becoming text, and the questions on their way to being spoken."""

import hashlib
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone

from characters.interviews.sittings.consent import held
from characters.interviews.sittings.conversation import blocks_of, may_talk, open_turn
from characters.interviews.sittings.models import Mishap, Recording, Script, Sitting, Turn, Utterance
from characters.interviews.sittings.steps import request_step
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.llm.audio import seconds_of
from simulacra_site.llm.models import LanguageModel

WARM_UP = "warm"
GREETING = "Hello. I am an AI, not a person. You can skip any question, and pause whenever you like."
# Where the greeting stands among a script's blocks.
BEFORE_THE_SCRIPT = -1
LONGEST_RECORDING_SECONDS = 60
MOST_SECONDS_PER_ANSWER = 3600
# Longer than a worker waits for a model, so that this catches only a worker that never came.
PATIENCE = timedelta(seconds=75)


@transaction.atomic
def add_recording(sitting: Sitting, turn_id: UUID, *, recording_id: UUID, wav: bytes) -> None:
    seconds = seconds_of(wav)
    sitting = held(sitting)
    if Recording.objects.filter(pk=recording_id).exists():
        return
    turn = open_turn(sitting, turn_id)
    if not may_talk(sitting) or sitting.round.transcription_model_id is None:
        raise UserError("Spoken answers cannot be taken just now.")
    if not 0 < seconds <= LONGEST_RECORDING_SECONDS:
        raise UserError(f"A recording must hold some sound, and {LONGEST_RECORDING_SECONDS} seconds at most.")
    if (turn.recordings.aggregate(all=Sum("seconds"))["all"] or 0) + seconds > MOST_SECONDS_PER_ANSWER:
        raise UserError("One answer can hold an hour of speech. Please send this one.")
    job = request_step(sitting, Mishap.Step.HEAR, recording_id)
    turn.recordings.create(id=recording_id, audio=wav, seconds=seconds, tried_at=timezone.now(), job=job)


@transaction.atomic
def hear_again(sitting: Sitting, turn_id: UUID) -> None:
    sitting = held(sitting)
    failed = open_turn(sitting, turn_id).recordings.filter(state=Recording.State.FAILED)
    for recording_id in failed.values_list("pk", flat=True):
        job = request_step(sitting, Mishap.Step.HEAR, recording_id)
        failed.filter(pk=recording_id).update(state=Recording.State.WAITING, tried_at=timezone.now(), job=job)


def unused_recordings(sitting: Sitting, turn: Turn) -> list[Recording]:
    """In the order spoken. One that no worker took up in time counts as failed, and keeps its sound."""
    overdue = turn.recordings.filter(state=Recording.State.WAITING, tried_at__lt=timezone.now() - PATIENCE)
    if overdue.exists():
        with transaction.atomic():
            held(sitting)
            if overdue.update(state=Recording.State.FAILED):
                turn.mishaps.create(step=Mishap.Step.HEAR, cause="No worker or model answered in time.")
    return list(turn.recordings.exclude(state=Recording.State.USED).defer("audio"))


@transaction.atomic
def warm_up(sitting: Sitting) -> None:
    """During the microphone check, local models can load and the first words can be voiced."""
    sitting = held(sitting)
    models = (sitting.round.transcription_model, sitting.round.speech_model)
    if any(model and model.endpoint.is_embedded for model in models):
        request_step(sitting, WARM_UP, sitting.pk)
    if first := sitting.turns.filter(position=0, state=Turn.State.OPEN).first():
        spoken_greeting(sitting, first)
        spoken_question(sitting, first)


def spoken_question(sitting: Sitting, turn: Turn) -> bytes | None:
    """None while it is being made, and empty if it cannot be."""
    if sitting.round.speech_model is None or not may_talk(sitting):
        return b""
    audio = _utterance(sitting, turn, turn.question, own=turn.is_follow_up, block=turn.block)
    if audio is not None:
        # So that moving on never waits for speech.
        for block in blocks_of(sitting)[turn.block + 1 : turn.block + 2]:
            _utterance(sitting, turn, block["question"], own=False, block=turn.block + 1)
    return audio


def greeting_for(sitting: Sitting) -> str:
    """Empty in another language, where the script's first question must say it."""
    return GREETING if sitting.round.speech_model_id and sitting.round.language == "en" else ""


def spoken_greeting(sitting: Sitting, turn: Turn) -> bytes | None:
    """As `spoken_question`."""
    if not greeting_for(sitting) or not may_talk(sitting):
        return b""
    return _utterance(sitting, turn, GREETING, own=False, block=BEFORE_THE_SCRIPT)


def scripted_words(sitting: Sitting, block: int) -> str:
    return GREETING if block == BEFORE_THE_SCRIPT else blocks_of(sitting)[block]["question"]


def digest_of(sitting: Sitting, text: str, turn: Turn | None) -> str:
    return _digest(sitting.round.speech_model, text, turn)


def scripted_speech_only_of(project: Project) -> QuerySet[Utterance]:
    """The spoken questions of its scripts, but for those that another project asks too."""

    def questions(scripts: QuerySet[Script]) -> set[str]:
        return {block["question"] for blocks in scripts.values_list("blocks", flat=True) for block in blocks}

    own = questions(Script.objects.filter(project=project)) - questions(Script.objects.exclude(project=project))
    speakers = LanguageModel.objects.filter(kind=LanguageModel.Kind.SPEECH)
    return Utterance.objects.filter(digest__in=[_digest(model, text, None) for model in speakers for text in own])


def _digest(model: LanguageModel | None, text: str, turn: Turn | None) -> str:
    return hashlib.sha256(repr((model and (model.pk, model.voice), turn and turn.pk, text)).encode()).hexdigest()


def _utterance(sitting: Sitting, turn: Turn, text: str, *, own: bool, block: int) -> bytes | None:
    owner = turn if own else None
    digest = digest_of(sitting, text, owner)
    found = Utterance.objects.filter(digest=digest).first()
    if found and (found.audio or timezone.now() - found.created_at < PATIENCE):
        return None if found.audio is None else bytes(found.audio)
    with transaction.atomic():
        sitting = held(sitting)
        open_turn(sitting, turn.pk)
        if found:
            found.delete()
        if Utterance.objects.get_or_create(digest=digest, defaults={"turn": owner})[1]:
            request_step(sitting, Mishap.Step.SPEAK, f"{turn.pk}/{block}")
    return None
