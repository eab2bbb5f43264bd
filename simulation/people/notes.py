"""What a model writes once about a transcript: each expert's reflections, and the summary."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from simulacra_site.llm.answers import AnswerFormat, json_object_in, object_schema
from simulacra_site.llm.client import CallFailed
from simulacra_site.llm.models import Outcome
from simulacra_site.llm.prompts import BYTES_PER_TOKEN, Message, message
from simulation.methods.base import Mind
from simulation.models import Agent, Notes
from simulation.people.once import alone, digest_of
from simulation.people.transcripts import Reading

EXPERTS = ("psychologist", "behavioural economist", "political scientist", "demographer")
SUMMARY = "summary"
FEWEST_REFLECTIONS, MOST_REFLECTIONS, MOST_FACTS = 5, 20, 60
INSTRUCTION_TOKENS = 500
_WORD = re.compile(r"[^\W_]")
_LISTED = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+(\S.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Request:
    step: str
    messages: Sequence[Message]
    max_tokens: int
    most: int

    @property
    def answer_format(self) -> AnswerFormat:
        notes = {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": self.most}
        return AnswerFormat(object_schema(notes=notes), self._read_loosely)

    def _read_loosely(self, text: str) -> dict[str, list[str]]:
        """Too many notes, or a plain list of them, is not worth paying for a second reading of the transcript."""
        given = (json_object_in(text) or {}).get("notes")
        return {"notes": (given if isinstance(given, list) else _LISTED.findall(text))[: self.most]}


def notes_digest(agent: Agent, kind: str) -> str:
    """The cut is part of it, so that a lesioned agent never gets notes on what was cut."""
    material = agent.material
    prompts = [agent.prompts[name] for name in _prompt_names(kind)]
    return digest_of(material["transcript"], material.get("cut"), agent.consulted_model.pk, kind, prompts)


def requests_for(mind: Mind, kind: str, reading: Reading) -> list[Request]:
    """One, or one for each stretch of a transcript that is too long for the writer to read at once."""
    context = mind.agent.consulted_model.context_tokens
    max_tokens = min(2000 if kind == SUMMARY else 1200, context // 4)
    windows = reading.windows((context - max_tokens - INSTRUCTION_TOKENS) * BYTES_PER_TOKEN)
    if kind == SUMMARY:
        most = max(FEWEST_REFLECTIONS, MOST_FACTS // len(windows))
        task = mind.prompt("person_summarise", most=most)
    else:
        most = max(1, MOST_REFLECTIONS // len(windows))
        fewest = -(-FEWEST_REFLECTIONS // len(windows))
        task = mind.prompt("person_reflect", expert=mind.prompt(_prompt_names(kind)[-1]), fewest=fewest, most=most)
    # The transcript comes first, so that the four experts' calls begin alike and providers cache them.
    return [
        Request(
            kind if len(windows) == 1 else f"{kind} {number}",
            [message("user", mind.prompt("person_transcript"), window, task)],
            max_tokens,
            most,
        )
        for number, window in enumerate(windows, 1)
    ]


async def reflections_on(mind: Mind, reading: Reading) -> dict[str, Notes]:
    """Every expert's. All of a person's trials wait for these, so they are written side by side if the job allows."""

    async def write() -> dict[str, Notes]:
        if mind.client.session.job.concurrency < len(EXPERTS):
            return {expert: await notes_on(mind, expert, reading) for expert in EXPERTS}
        writing = {expert: asyncio.ensure_future(notes_on(mind, expert, reading)) for expert in EXPERTS}
        # One that fails must not abandon the others, which are being paid for.
        await asyncio.gather(*writing.values(), return_exceptions=True)
        return {expert: task.result() for expert, task in writing.items()}

    return await mind.indexer.once(("reflections", mind.agent.digest), write)


async def notes_on(mind: Mind, kind: str, reading: Reading) -> Notes:
    """Notes that could not be had are not asked for again in the same job. The next job tries afresh."""
    digest = notes_digest(mind.agent, kind)
    if mind.is_dry:
        if stored := await Notes.objects.filter(digest=digest, outcome=Outcome.ANSWERED).afirst():
            return stored
        mind.note_stand_in(sum(each.max_tokens for each in requests_for(mind, kind, reading)))
        return Notes(kind=kind, outcome=Outcome.ANSWERED, lines=["[notes that are not written yet]"])
    job = mind.client.session.job

    async def find_or_write() -> Notes:
        async with alone(digest, mind.client):
            usable = Notes.objects.filter(Q(outcome=Outcome.ANSWERED) | Q(job_id=job.pk), digest=digest)
            return await usable.afirst() or await _written(mind, kind, reading, digest)

    return await mind.indexer.once(digest, find_or_write)


async def _written(mind: Mind, kind: str, reading: Reading, digest: str) -> Notes:
    lines, outcome = list[str](), str(Outcome.ANSWERED)
    for request in requests_for(mind, kind, reading):
        reply = await mind.consult(
            request.step, request.messages, max_tokens=request.max_tokens, answer_format=request.answer_format
        )
        written = [" ".join(line.split()) for line in reply.data["notes"] if _WORD.search(line)] if reply else []
        if not written:
            lines, outcome = [], mind.trace.failures.pop(request.step, Outcome.EMPTY)
            break
        lines = list(dict.fromkeys([*lines, *written]))
    if kind != SUMMARY and len(lines) > MOST_REFLECTIONS:
        lines = [lines[step * len(lines) // MOST_REFLECTIONS] for step in range(MOST_REFLECTIONS)]
    if outcome == Outcome.ERROR:
        raise CallFailed(f"{mind.agent.consulted_model.label} did not answer when asked for notes ({kind}).")
    return await Notes.objects.acreate(
        transcript_id=mind.agent.material["transcript"],
        subjects=[mind.agent.subject],
        kind=kind,
        share_cut=mind.agent.material.get("cut", {}).get("share", 0),
        model=mind.agent.consulted_model,
        digest=digest,
        job_id=mind.client.session.job.pk,
        outcome=outcome,
        lines=lines,
    )


def _prompt_names(kind: str) -> list[str]:
    own = ["person_summarise"] if kind == SUMMARY else ["person_reflect", f"expert_{kind.split()[-1]}"]
    return ["person_transcript", *own]
