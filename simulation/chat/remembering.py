"""The job that makes a speaker's memories of a conversation. It runs after the reply, so nobody waits for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal

from asgiref.sync import sync_to_async

from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item
from simulacra_site.llm.answers import AnswerFormat, object_schema
from simulacra_site.llm.client import Client
from simulacra_site.llm.prompts import message
from simulacra_site.llm.tasks import ModelTask
from simulation.agents import ready_agents
from simulation.chat.transcripts import exchanges
from simulation.methods.base import Mind
from simulation.methods.registry import METHODS
from simulation.models import Agent, Recollection, Speaker, Utterance
from simulation.recollections import REHEARSALS_TO_LAST, WORKING_MEMORY_TURNS
from simulation.retrieval import Indexer
from simulation.stimuli import Exchange, Stimulus

# A memory is the gist. Keeping it short is also what bounds a later prompt.
HEARD_CHARACTERS, SAID_CHARACTERS = 700, 350
_TEXT = {"type": "string", "minLength": 1}
LASTING_MEMORY = AnswerFormat(object_schema(content=_TEXT, thinking=_TEXT, emotion=_TEXT))
# Where a turn has a budget, its memories may cost this share of it on top.
MEMORY_SHARE = Decimal("0.25")


def utterance_of(item: Item) -> Utterance:
    """With all that async code will need of it."""
    utterance = Utterance.objects.select_related("speaker__conversation", "turn").get(pk=item.key)
    utterance.speaker.agent = ready_agents().get(pk=utterance.speaker.agent_id)
    return utterance


def keeps_memories(agent: Agent) -> bool:
    return bool(agent.embedding_model_id) and METHODS[agent.method].remembers


def remember_later(utterance: Utterance) -> None:
    """Each turn is indexed at once, and so is ready by the time it overflows working memory."""
    conversation, reply = utterance.speaker.conversation, utterance.job
    start_job(
        Remember,
        project=conversation.project,
        title=f"Memories of “{conversation}”",
        keys=[utterance.pk],
        started_by=conversation.started_by,
        arguments={"conversation": str(conversation.pk), "reply": str(reply.pk)},
        budget=reply.budget and (reply.budget * MEMORY_SHARE / reply.total).quantize(Decimal("0.0001"), ROUND_DOWN),
    )


async def catch_up(utterance: Utterance, client: Client) -> None:
    """Before a reply, index any turn that has left working memory unindexed: a program outruns `Remember`."""
    speaker, last = utterance.speaker, utterance.turn.number - WORKING_MEMORY_TURNS - 1
    if last >= 1 and keeps_memories(speaker.agent) and (lived := await sync_to_async(unindexed)(speaker, last)):
        await Recollection.objects.abulk_create(await _indexed(speaker, lived, client), ignore_conflicts=True)


def unindexed(speaker: Speaker, last: int) -> list[Exchange]:
    known = set(speaker.recollections.filter(is_long_term=False).values_list("turn_number", flat=True))
    first = next((number for number in range(1, last + 1) if number not in known), None)
    return [each for each in exchanges(speaker, first=first, last=last) if each.number not in known] if first else []


async def _indexed(speaker: Speaker, lived: Sequence[Exchange], client: Client) -> list[Recollection]:
    assert speaker.agent.embedding_model is not None
    # By what was heard: the speaker's own words would make every turn resemble every other.
    cues = [each.cue or each.heard for each in lived]
    embeddings = await client.embed("index turns", speaker.agent.embedding_model, cues)
    return [
        Recollection(
            speaker=speaker,
            subjects=speaker.conversation.subjects,
            turn_number=exchange.number,
            made_after_turn=exchange.number,
            content=gist(exchange),
            embedding=embedding,
        )
        for exchange, embedding in zip(lived, embeddings, strict=True)
    ]


@dataclass(frozen=True)
class Due:
    speaker: Speaker
    turn_number: int
    unindexed: list[Exchange]
    rehearsed: list[Recollection]


def due_for(speaker: Speaker, turn_number: int) -> Due:
    """Worked out from what is stored, so anything that an earlier job missed is caught up."""
    lasting = set(speaker.recollections.filter(is_long_term=True).values_list("turn_number", flat=True))
    utterances = speaker.utterances.filter(is_current=True, turn__number__lte=turn_number)
    rehearsals = Counter(number for numbers in utterances.values_list("rehearsed", flat=True) for number in numbers)
    ripe = [number for number, times in rehearsals.items() if times >= REHEARSALS_TO_LAST and number not in lasting]
    return Due(
        speaker,
        turn_number,
        unindexed=unindexed(speaker, turn_number),
        rehearsed=list(speaker.recollections.filter(is_long_term=False, turn_number__in=ripe).order_by("turn_number")),
    )


def gist(exchange: Exchange) -> str:
    heard = f'I heard: "{_clipped(exchange.cue or exchange.heard, HEARD_CHARACTERS)}"'
    return f'{heard} I said: "{_clipped(exchange.said, SAID_CHARACTERS)}"' if exchange.said else heard


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + "…"


class Remember(ModelTask):
    def load(self, items: Sequence[Item]) -> list[Due]:
        return [due_for(each.speaker, each.turn.number) for each in map(utterance_of, items)]

    async def perform(self, item: Item, loaded: Due) -> list[Recollection]:
        speaker, agent = loaded.speaker, loaded.speaker.agent
        subjects = speaker.conversation.subjects
        client = self.client(item, subjects=subjects)
        shared = {"speaker": speaker, "made_after_turn": loaded.turn_number, "subjects": subjects}
        made = await _indexed(speaker, loaded.unindexed, client)
        for short_term in loaded.rehearsed:
            mind = Mind(agent, Stimulus(short_term.content), client, Indexer())
            prompt = [
                message("system", mind.persona),
                message("user", mind.prompt("consolidation", exchange=short_term.content)),
            ]
            reply = await mind.consult(
                f"consolidate turn {short_term.turn_number}", prompt, max_tokens=400, answer_format=LASTING_MEMORY
            )
            # If the model gives nothing usable, the moment lasts in its own words; the ledger has the attempt.
            parts = reply.data if reply else {"content": short_term.content}
            made.append(
                Recollection(
                    turn_number=short_term.turn_number,
                    is_long_term=True,
                    embedding=short_term.embedding,
                    **parts,
                    **shared,
                )
            )
        return made

    def store(self, results: Sequence[tuple[Item, list[Recollection]]]) -> None:
        for item, made in results:
            # A reply that was retried meanwhile was never said.
            if Utterance.objects.select_for_update(no_key=True).filter(pk=item.key, is_current=True).first():
                Recollection.objects.bulk_create(made, ignore_conflicts=True)
