"""MACM, the multi-agent cognitive mechanism (Xie et al., Human Simulacra), and its ablations.

Reflection, then recall, then Thinking and Emotion side by side, then the answer: three chat calls in a row.
"""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, Literal

from asgiref.sync import sync_to_async

from simulacra_site.llm.answers import AnswerFormat, object_schema
from simulacra_site.llm.prompts import Part, estimate_tokens, message
from simulation.methods.base import KEEP_RECALLED, Method, Mind, bulleted
from simulation.models import Vector
from simulation.recollections import recall_turns
from simulation.retrieval import recalled_memory
from simulation.stimuli import Answer, Recalled

MEMORIES = 3
# Several times what the words asked for take, so that only a runaway answer is cut off.
INNER_TOKENS = 200


@dataclass(frozen=True)
class Macm:
    retriever: Literal["vector", "hybrid", "index", "story"] | None = "vector"
    reflection: bool = True
    thinking: bool = True
    emotion: bool = True

    def method(self, name: str, description: str) -> Method:
        calls = 1 + self.reflection + self.thinking + self.emotion + (self.retriever == "index")
        recalls = self.retriever is not None
        return Method(name, description, self.respond, calls, recalls, True, "" if name == "macm" else "macm")

    async def respond(self, mind: Mind) -> Answer:
        trace = mind.trace
        # The index retriever is a call of its own, so it reads the stimulus while reflection does.
        trace.key_elements, picked = await _together(self._reflect(mind), self._pick(mind))
        trace.recalled = picked + await self._recall(mind)
        trace.thinking, trace.emotion = await _together(self._analyse(mind, "thinking"), self._analyse(mind, "emotion"))
        notes = [
            f"{label} {text}"
            for label, text in (
                ("What this is about:", trace.key_elements),
                *(("You remember:", each.content) for each in trace.recalled),
                ("You think:", trace.thinking),
                ("You feel:", trace.emotion),
            )
            if text
        ]
        working_memory = mind.prompt("working_memory", notes=bulleted(notes)) if notes else ""
        return await mind.answer(mind.character, Part(working_memory, KEEP_RECALLED, "working memory"))

    async def _reflect(self, mind: Mind) -> str:
        if not self.reflection:
            return ""
        last = mind.stimulus.history[-1] if mind.stimulus.history else None
        earlier = f'Earlier, someone said "{last.heard}" and the reply was "{last.said}".\n' if last else ""
        prompt = mind.prompt("reflection", earlier=earlier, stimulus=mind.stimulus.text)
        room = mind.agent.consulted_model.context_tokens - INNER_TOKENS
        if earlier and estimate_tokens([message("user", prompt)]) > room:
            prompt, mind.trace.shortened = mind.prompt("reflection", earlier="", stimulus=mind.stimulus.text), True
        reply = await mind.consult("reflection", [message("user", prompt)], max_tokens=INNER_TOKENS)
        return reply.text if reply else ""

    async def _pick(self, mind: Mind) -> list[Recalled]:
        version = mind.version
        if self.retriever != "index" or not version.content.memories:
            return []
        summaries = [" ".join(memory.summary.split()) for memory in version.content.memories]
        index = "\n".join(f"{number}. {summary}" for number, summary in enumerate(summaries, start=1))
        number = {"type": "integer", "minimum": 1, "maximum": len(summaries)}
        schema = object_schema(memories={"type": "array", "items": number, "minItems": 1, "maxItems": MEMORIES})
        # Split around the index, which is the same for every stimulus: it is stored once, and can be cut to fit.
        before, _, after = mind.prompt(
            "pick_memories", index="\0", stimulus=mind.stimulus.text, count=MEMORIES
        ).partition("\0")
        prompt = message("user", before.strip(), Part(index, KEEP_RECALLED, "the index of memories"), after.strip())
        reply = await mind.consult("memory", [prompt], max_tokens=INNER_TOKENS, answer_format=AnswerFormat(schema))
        chosen = dict.fromkeys(int(each) for each in reply.data["memories"]) if reply else {}
        return [recalled_memory(version, each - 1) for each in chosen]

    async def _recall(self, mind: Mind) -> list[Recalled]:
        stimulus = mind.stimulus
        oldest_shown = stimulus.history[0].number if stimulus.history else 0
        has_overflowed = stimulus.speaker_id is not None and oldest_shown > 1
        if self.retriever is None or (self.retriever == "index" and not has_overflowed):
            return []
        cue = f"{stimulus.cue or stimulus.text} {mind.trace.key_elements}".strip()
        query = await mind.embed(cue)
        recalled = []
        if self.retriever != "index":
            kind = Vector.Kind.STORY if self.retriever == "story" else Vector.Kind.MEMORY
            recalled += await mind.search(kind, query, MEMORIES, words=cue if self.retriever == "hybrid" else "")
        if stimulus.speaker_id and has_overflowed:
            recalled += await sync_to_async(recall_turns)(stimulus.speaker_id, query, before_turn=oldest_shown)
        return recalled

    async def _analyse(self, mind: Mind, role: Literal["thinking", "emotion"]) -> str:
        if not getattr(self, role):
            return ""
        trace = mind.trace
        memories = [f"{each.content} {getattr(each, role)}" for each in trace.recalled]
        prompt = mind.prompt(
            role,
            memories=f"You remember:\n{bulleted(memories)}" if memories else "",
            stimulus=mind.stimulus.text,
            key_elements=f"What it is about: {trace.key_elements}" if trace.key_elements else "",
        )
        reply = await mind.consult(
            role, [message("system", mind.persona), message("user", prompt)], max_tokens=INNER_TOKENS
        )
        return reply.text if reply else ""


async def _together(*steps: Awaitable[Any]) -> list[Any]:
    """If one step fails, the other is still waited for: its call is paid for, and belongs in the ledger."""
    results = await asyncio.gather(*steps, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return list(results)


METHODS = [
    Macm().method("macm", "As prompt, after agents have reflected, recalled memories, thought and felt."),
    Macm(thinking=False).method("macm-no-thinking", "MACM without the Thinking agent."),
    Macm(emotion=False).method("macm-no-emotion", "MACM without the Emotion agent."),
    Macm(retriever=None).method("macm-no-memory", "MACM without the Memory agent."),
    Macm(reflection=False).method("macm-no-reflection", "MACM without picking out the key elements."),
    Macm(retriever="story").method("macm-story", "MACM recalling story chunks in place of memories."),
    Macm(retriever="index").method("macm-index", "MACM with a model choosing memories from their summaries."),
    Macm(retriever="hybrid").method("macm-hybrid", "MACM recalling by meaning and by matching words."),
]
