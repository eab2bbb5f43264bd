"""The interviewer's model work: hearing, deciding on a follow-up, taking notes and speaking.

A step that fails is recorded as a mishap, and the interview goes on without it.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist

from characters.interviews.participants import Withdrawn
from characters.interviews.sittings import prompting
from characters.interviews.sittings.consent import held
from characters.interviews.sittings.conversation import awaits_decision, blocks_of, go_on
from characters.interviews.sittings.models import Mishap, Recording, Sitting, Turn, Utterance
from characters.interviews.sittings.steps import Step
from characters.interviews.sittings.voice import WARM_UP, digest_of, scripted_words
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Item
from simulacra_site.jobs.tasks import Pause, Task
from simulacra_site.llm import local_speech
from simulacra_site.llm.client import Client
from simulacra_site.llm.erasing import erase_calls
from simulacra_site.llm.impatience import ImpatientSession
from simulacra_site.llm.models import Call, LanguageModel
from simulacra_site.outages import DATABASE_DOWN

logger = logging.getLogger(__name__)
_WITH_MODELS = [f"round__{kind}_model__endpoint" for kind in ("chat", "transcription", "speech")]


def _sitting(**lookup: Any) -> Sitting:
    return Sitting.objects.select_related("participant", "script", *_WITH_MODELS).get(**lookup)


def _needed(model: LanguageModel | None) -> LanguageModel:
    if model is None:
        raise UserError("The round no longer has a model for this.")
    return model


class Work(ABC):
    """One step. It is built from the database, does its call without it, and is then stored with the person held."""

    patience_seconds = 60.0
    # Whether a correction made meanwhile spoils it.
    reads_answers = True

    def __init__(self, turn_id: UUID | str) -> None:
        self.turn = Turn.objects.get(pk=turn_id)
        self.sitting = _sitting(pk=self.turn.sitting_id)
        self.subjects = [self.sitting.participant_id]

    def is_wanted(self) -> bool:
        return True

    @abstractmethod
    async def call(self, client: Client) -> Any: ...

    @abstractmethod
    def store(self, sitting: Sitting, result: Any) -> None:
        """`result` is None if the call failed."""


class Decide(Work):
    patience_seconds = 30.0

    def __init__(self, target: str) -> None:
        super().__init__(target)
        self.turns = list(self.sitting.turns.all())

    def is_wanted(self) -> bool:
        return awaits_decision(self.sitting, self.turn)

    async def call(self, client: Client) -> str:
        blocks = blocks_of(self.sitting)
        reply = await client.chat(
            "decide",
            self.sitting.round.chat_model,
            prompting.decision_prompt(self.turns, blocks[self.turn.block]),
            max_tokens=150,
            parameters={"temperature": 0.7},
            answer_format=prompting.DECISION,
        )
        asked = [turn.question for turn in self.turns if turn.block == self.turn.block]
        return prompting.follow_up_in(reply, asked + [block["question"] for block in blocks])

    def store(self, sitting: Sitting, result: str | None) -> None:
        if awaits_decision(sitting, self.turn):
            go_on(sitting, self.turn, result or "")


class Note(Work):
    def is_wanted(self) -> bool:
        return self.turn.state == Turn.State.ANSWERED and not self.turn.notes and not self.sitting.finished_at

    async def call(self, client: Client) -> str:
        prompt, model = prompting.notes_prompt(self.turn), self.sitting.round.chat_model
        reply = await client.chat("note", model, prompt, max_tokens=250, parameters={"temperature": 0})
        prompting.require_answer(reply)
        return reply.text

    def store(self, sitting: Sitting, result: str | None) -> None:
        Turn.objects.filter(pk=self.turn.pk).update(notes=result or "")


class Hear(Work):
    reads_answers = False

    def __init__(self, target: str) -> None:
        self.recording = Recording.objects.get(pk=target)
        super().__init__(self.recording.turn_id)
        self.unheard = Recording.objects.filter(pk=target, state__in=[Recording.State.WAITING, Recording.State.FAILED])

    def is_wanted(self) -> bool:
        return self.unheard.exists()

    async def call(self, client: Client) -> str:
        round, wav = self.sitting.round, bytes(self.recording.audio or b"")
        return await client.transcribe("hear", _needed(round.transcription_model), wav, language=round.language)

    def store(self, sitting: Sitting, result: str | None) -> None:
        if result is None:
            self.unheard.update(state=Recording.State.FAILED)
        else:
            sound = {} if sitting.form and sitting.form.keeps_audio else {"audio": None}
            self.unheard.update(state=Recording.State.HEARD, text=result, **sound)


class Speak(Work):
    patience_seconds = 30.0

    def __init__(self, target: str) -> None:
        turn_id, block = target.split("/")
        super().__init__(turn_id)
        self.reads_answers = is_own = self.turn.is_follow_up and self.turn.block == int(block)
        self.text = self.turn.question if is_own else scripted_words(self.sitting, int(block))
        digest = digest_of(self.sitting, self.text, self.turn if is_own else None)
        self.unmade = Utterance.objects.filter(digest=digest, audio=None)
        if not is_own:
            self.subjects = []

    def is_wanted(self) -> bool:
        return self.unmade.exists()

    async def call(self, client: Client) -> bytes:
        return await client.speak("speak", _needed(self.sitting.round.speech_model), self.text)

    def store(self, sitting: Sitting, result: bytes | None) -> None:
        self.unmade.update(audio=result or b"")


KINDS: dict[str, type[Work]] = {
    Mishap.Step.DECIDE: Decide,
    Mishap.Step.NOTE: Note,
    Mishap.Step.HEAR: Hear,
    Mishap.Step.SPEAK: Speak,
}


class Interviewing(Task):
    def load(self, items: Sequence[Item]) -> list[Work | None]:
        return [self._work(item) for item in items]

    def _work(self, item: Item) -> Work | None:
        step = Step.of(item)
        with suppress(ObjectDoesNotExist):
            if step.kind == WARM_UP:
                round = _sitting(pk=step.target).round
                for model in (round.speech_model, round.transcription_model):
                    if model and model.endpoint.is_embedded:
                        local_speech.warm_up(model.kind)
            elif not self._is_stale(item, work := KINDS[step.kind](step.target), work.sitting) and work.is_wanted():
                return work
        return None

    async def perform(self, item: Item, loaded: Work | None) -> tuple[Work | None, Any, str]:
        """The work, its result, and why it failed if it did."""
        if loaded is None:
            return None, None, ""
        session = ImpatientSession(self.job, loaded.patience_seconds)
        try:
            return loaded, await loaded.call(Client(session, item, loaded.subjects)), ""
        except DATABASE_DOWN:
            raise
        except Pause as cause:
            return loaded, None, str(cause) or "Its job was stopped."
        except UserError as error:
            return loaded, None, str(error)
        except Exception as error:
            # Only the kind of error is logged, since its text may quote the participant.
            logger.error("Item %s of job %s failed with %s", item.key, self.job.pk, type(error).__name__)
            return loaded, None, f"Something unexpected went wrong ({type(error).__name__})."
        finally:
            await session.close()

    def store(self, results: Sequence[tuple[Item, tuple[Work | None, Any, str]]]) -> None:
        for item, (work, result, cause) in results:
            with suppress(Withdrawn):
                if work and not self._is_stale(item, work, sitting := held(work.sitting)):
                    work.sitting = sitting
                    if cause and work.is_wanted():
                        work.turn.mishaps.create(step=Step.of(item).kind, cause=cause)
                    work.store(sitting, result)
                if isinstance(work, Hear) and not work.turn.recordings.filter(pk=work.recording.pk).exists():
                    # They skipped the question, or sent their answer without these words.
                    erase_calls(Call.objects.filter(job=self.job, item=item.key))

    def _is_stale(self, item: Item, work: Work, sitting: Sitting) -> bool:
        """A call that was in flight during a correction reached the ledger after that was cleared, so it goes now."""
        if not work.reads_answers or Step.of(item).revision == sitting.revision:
            return False
        erase_calls(Call.objects.filter(job=self.job, item=item.key))
        return True
