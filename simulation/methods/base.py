"""What a method is, and the pieces of prompt and kinds of call that methods share."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from asgiref.sync import sync_to_async

from characters.models import CharacterVersion
from simulacra_site.llm.answers import AnswerFormat, Reply
from simulacra_site.llm.client import CallFailed, Client
from simulacra_site.llm.models import Outcome
from simulacra_site.llm.prompts import Message, Part, fill, message
from simulation.models import Agent
from simulation.retrieval import Indexer, nearest
from simulation.stimuli import Answer, Recalled, Stimulus, Trace
from simulation.subjects import CHARACTER

# When a prompt is too long, the oldest turns go first, then the end of the biography, then what was recalled.
KEEP_HISTORY, KEEP_BIOGRAPHY, KEEP_RECALLED = 1, 2, 3


class Stopped(Exception):
    """Whoever was waiting for the reply no longer wants it."""


@dataclass
class Mind:
    """An agent in the middle of answering one stimulus."""

    agent: Agent
    stimulus: Stimulus
    client: Client
    indexer: Indexer
    trace: Trace = field(default_factory=Trace)
    # Whether its calls are only being planned, so that nothing may be made or stored.
    is_dry: ClassVar[bool] = False

    def note_stand_in(self, tokens: int = 0) -> None:
        """The prompt holds something that a dry run can only stand in for, which may take up to `tokens` more."""

    @property
    def version(self) -> CharacterVersion:
        assert self.agent.version is not None
        return self.agent.version

    def prompt(self, template: str, **values: object) -> str:
        return fill(self.agent.prompts[template], **{"name": self.agent.subject_name, **values}).strip()

    @property
    def persona(self) -> str:
        profile = self.version.content.profile
        facts = "\n".join(f"{label}: {value}" for label, value in profile.facts())
        return self.prompt("persona", facts=facts, traits=" ".join(profile.traits))

    @property
    def character(self) -> list[str | Part]:
        """The unchanging start of a prompt, which providers can cache."""
        biography = self.version.content.biography
        told = Part(self.prompt("biography", biography=biography) if biography else "", KEEP_BIOGRAPHY, "the biography")
        return [self.persona, told, self.prompt("manner")]

    def answering_prompt(self, system: Sequence[str | Part], *notes: str | Part) -> list[Message]:
        stimulus = self.stimulus
        history = [
            message(role, Part(text, KEEP_HISTORY, "an earlier turn"))
            for exchange in stimulus.history
            for role, text in (("user", exchange.heard), ("assistant", exchange.said or "…"))
        ]
        return [
            message("system", *system, stimulus.setting),
            *history,
            message("user", *notes, stimulus.text, stimulus.instruction),
        ]

    async def answer(self, system: Sequence[str | Part], *notes: str | Part) -> Answer:
        await self._check_still_wanted()
        stimulus = self.stimulus
        reply = await self.client.chat(
            stimulus.step + "answer",
            self.agent.model,
            self.answering_prompt(system, *notes),
            max_tokens=stimulus.max_tokens,
            parameters=self._parameters,
            answer_format=stimulus.answer_format,
            on_text=stimulus.on_text,
        )
        self.trace.shortened |= reply.shortened
        return Answer(reply, self.trace)

    async def consult(
        self, role: str, messages: Sequence[Message], *, max_tokens: int, answer_format: AnswerFormat | None = None
    ) -> Reply | None:
        """Ask an inner agent. One that gives nothing usable is noted in the trace, and the turn goes on without it."""
        await self._check_still_wanted()
        try:
            reply = await self.client.chat(
                self.stimulus.step + role,
                self.agent.consulted_model,
                messages,
                max_tokens=max_tokens,
                parameters=self._parameters,
                answer_format=answer_format,
            )
        except CallFailed:
            reply = Reply(Outcome.ERROR)
        self.trace.shortened |= reply.shortened
        if not reply.answered:
            self.trace.failures[role] = reply.outcome
        return reply if reply.answered else None

    async def embed(self, text: str) -> list[float]:
        assert self.agent.embedding_model is not None
        await self._check_still_wanted()
        return (await self.client.embed(self.stimulus.step + "query", self.agent.embedding_model, [text]))[0]

    async def search(self, kind: str, query: list[float], count: int, *, words: str = "") -> list[Recalled]:
        version, model = self.version, self.agent.embedding_model
        assert model is not None
        await self.indexer.ensure(self.client, version, model, kind)
        return await sync_to_async(nearest)(version, model, kind, query, count, words=words)

    async def _check_still_wanted(self) -> None:
        """A stream hears Stop by itself, but the calls before it would still be made and paid for."""
        if self.stimulus.on_text and not await self.stimulus.on_text(""):
            raise Stopped

    @property
    def _parameters(self) -> dict[str, Any]:
        seed = {} if self.stimulus.seed is None else {"seed": self.stimulus.seed}
        return {**self.agent.parameters, **seed}


@dataclass(frozen=True)
class Method:
    name: str
    description: str
    respond: Callable[[Mind], Awaitable[Answer]]
    # Chat calls for one stimulus, repairs aside.
    calls: int = 1
    # Whether it needs an embedding model.
    recalls: bool = False
    # Whether it keeps memories of a conversation, in place of being shown all of it.
    remembers: bool = False
    # The method that this one is an ablation or variant of.
    variant_of: str = ""
    subject_kind: str = CHARACTER
    # What a person must have for it, and what else it reads if they have it: keys of their subject's material.
    needs: tuple[str, ...] = ()
    also_reads: tuple[str, ...] = ()
    # Whether it shows a transcript with an expert's reflections, and the percentage of it that it removes first.
    shows_transcript: bool = False
    share: int = 0

    @property
    def has_inner_agents(self) -> bool:
        return self.calls > 1 or "transcript" in self.needs


def bulleted(lines: Sequence[str]) -> str:
    return "\n".join(f"- {' '.join(line.split())}" for line in lines)
