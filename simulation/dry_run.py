"""The calls that an agent would make for a stimulus, worked out without making any."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast
from uuid import UUID

from asgiref.sync import async_to_sync

from simulacra_site.llm.answers import AnswerFormat, Reply
from simulacra_site.llm.client import Client
from simulacra_site.llm.models import LanguageModel, Outcome
from simulacra_site.llm.prompts import Message, Part
from simulation.chunks import story_chunks
from simulation.methods.base import Mind
from simulation.methods.registry import METHODS
from simulation.models import Agent, Vector
from simulation.retrieval import Indexer, recalled_memory
from simulation.stimuli import Answer, Recalled, Stimulus


@dataclass(frozen=True)
class PlannedCall:
    step: str
    model: LanguageModel
    messages: Sequence[Message]
    max_tokens: int
    is_closed: bool
    # False once the prompt holds stand-ins for what will be recalled, or for another call's reply.
    is_exact: bool
    # The most that other calls' replies can add to the prompt, in place of their stand-ins.
    quoted_tokens: int = 0
    subject: UUID | None = None


def _stand_in(step: str) -> str:
    return f"[the reply of the {step} step, about thirty words]"


@dataclass
class _DryMind(Mind):
    calls: list[PlannedCall] = field(default_factory=list)
    is_exact: bool = True
    unseen_tokens: int = 0
    is_dry = True

    def note_stand_in(self, tokens: int = 0) -> None:
        self.is_exact = False
        self.unseen_tokens += tokens

    def _plan(
        self, step: str, model: LanguageModel, messages: Sequence[Message], max_tokens: int, closed: bool
    ) -> None:
        quoted = sum(each.max_tokens for each in self.calls if any(_stand_in(each.step) in m.text for m in messages))
        quoted += self.unseen_tokens
        self.calls.append(
            PlannedCall(step, model, messages, max_tokens, closed, self.is_exact, quoted, self.agent.subject)
        )
        self.is_exact = False

    async def answer(self, system: Sequence[str | Part], *notes: str | Part) -> Answer:
        messages, stimulus = self.answering_prompt(system, *notes), self.stimulus
        self._plan("answer", self.agent.model, messages, stimulus.max_tokens, stimulus.answer_format is not None)
        return Answer(Reply(Outcome.EMPTY), self.trace)

    async def consult(
        self, role: str, messages: Sequence[Message], *, max_tokens: int, answer_format: AnswerFormat | None = None
    ) -> Reply:
        self._plan(role, self.agent.consulted_model, messages, max_tokens, answer_format is not None)
        return Reply(Outcome.ANSWERED, _stand_in(role), {"memories": [1]})

    async def embed(self, text: str) -> list[float]:
        return []

    async def search(self, kind: str, query: list[float], count: int, *, words: str = "") -> list[Recalled]:
        self.is_exact = False
        version = self.version
        if kind == Vector.Kind.STORY:
            return [Recalled("story", 0, text) for text, _ in story_chunks(version.content.story)[:count]]
        return [recalled_memory(version, position) for position in range(min(count, version.memory_count))]


def planned_calls(agent: Agent, stimulus: Stimulus) -> list[PlannedCall]:
    if agent.version:
        # Its content may not be loaded yet, and async code cannot query.
        _ = agent.version.content
    mind = _DryMind(agent, stimulus, cast(Client, None), Indexer())

    async def respond() -> None:
        await METHODS[agent.method].respond(mind)

    async_to_sync(respond)()
    return mind.calls
