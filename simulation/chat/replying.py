"""The jobs that make speakers' replies, on a queue of their own so that a long run never delays a person."""

from collections.abc import Sequence
from dataclasses import replace

from asgiref.sync import sync_to_async

from simulacra_site.jobs.models import Item, Job
from simulacra_site.llm.prompts import fill
from simulacra_site.llm.tasks import ModelTask
from simulation.chat.remembering import catch_up, keeps_memories, remember_later, utterance_of
from simulation.chat.transcripts import exchanges
from simulation.methods.registry import METHODS, respond
from simulation.models import Conversation, Speaker, Utterance
from simulation.recollections import WORKING_MEMORY_TURNS
from simulation.retrieval import Indexer
from simulation.stimuli import Answer, Stimulus

# Methods without a memory of their own are shown this many turns, as far as the context allows.
PLAIN_HISTORY_TURNS = 50


def stimulus_for(utterance: Utterance) -> Stimulus:
    speaker, number = utterance.speaker, utterance.turn.number
    shown = WORKING_MEMORY_TURNS if METHODS[speaker.agent.method].remembers else PLAIN_HISTORY_TURNS
    *history, now = exchanges(speaker, first=max(1, number - shown), last=number)
    return Stimulus(
        now.heard,
        cue=now.cue,
        history=history,
        setting=_setting(speaker),
        speaker_id=speaker.pk,
        max_tokens=utterance.turn.max_tokens or Stimulus.max_tokens,
        seed=utterance.turn.seed,
    )


def _setting(speaker: Speaker) -> str:
    conversation = speaker.conversation
    if conversation.kind != Conversation.Kind.GROUP:
        return conversation.instructions
    others = ", ".join(conversation.speakers.exclude(pk=speaker.pk).values_list("label", flat=True))
    return fill(speaker.agent.prompts["group"], name=speaker.label, others=others, topic=conversation.topic)


class Reply(ModelTask):
    """Speakers who cannot hear each other reply at once."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.indexer = Indexer()

    def load(self, items: Sequence[Item]) -> list[tuple[Utterance, Stimulus]]:
        return [(each, stimulus_for(each)) for each in map(utterance_of, items)]

    async def perform(self, item: Item, loaded: tuple[Utterance, Stimulus]) -> Answer:
        utterance, stimulus = loaded
        still_wanted = Utterance.objects.filter(pk=utterance.pk, outcome="", stopped=False)

        @sync_to_async
        def show(text: str) -> bool:
            return bool(still_wanted.update(text=text))

        client = self.client(item, subjects=utterance.subjects)
        await catch_up(utterance, client)
        return await respond(
            utterance.speaker.agent, replace(stimulus, on_text=show), client=client, indexer=self.indexer
        )

    def store(self, results: Sequence[tuple[Item, Answer]]) -> None:
        for item, answer in results:
            utterance = Utterance.objects.select_for_update(no_key=True).get(pk=item.key)
            if not utterance.stopped:
                utterance.outcome, utterance.text = answer.reply.outcome, answer.reply.text
            utterance.trace = answer.trace.as_json()
            utterance.rehearsed = [each.position for each in answer.trace.recalled if each.source == "short-term"]
            utterance.save()
            if utterance.is_current and keeps_memories(utterance.speaker.agent):
                remember_later(utterance)


class ReplyInTurn(Reply):
    """In a group, each speaker hears those who spoke before."""

    in_order = True
