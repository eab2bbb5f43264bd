"""Agents of real people (Park et al. 2024, Generative Agent Simulations of 1,000 People)."""

import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from asgiref.sync import sync_to_async

from simulacra_site.llm import guard
from simulacra_site.llm.answers import Reply
from simulacra_site.llm.models import Outcome
from simulacra_site.llm.prompts import Part
from simulation.methods.base import KEEP_BIOGRAPHY, KEEP_RECALLED, Method, Mind, bulleted
from simulation.people.answers import Allowed, allowed, answers_of
from simulation.people.notes import SUMMARY, notes_on, reflections_on
from simulation.people.passages import nearest_passages
from simulation.people.routing import question_of, route_for
from simulation.people.transcripts import Reading, reading_of, require_newest
from simulation.stimuli import Answer, Predicted
from simulation.subjects import PERSON

PUBLISHED_LESION = 80
LESIONS_OFFERED = (20, 40, 60)
ALL_WITHHELD = "all withheld"


async def _demographic(mind: Mind) -> Answer:
    return await mind.answer([mind.prompt("person"), _facts(mind, mind.agent.material["demographics"])])


async def _persona(mind: Mind) -> Answer:
    return await mind.answer([mind.prompt("person"), _own_words(mind)])


async def _summary(mind: Mind) -> Answer:
    notes = await notes_on(mind, SUMMARY, await _reading(mind))
    if not notes.lines:
        # It would answer as nobody in particular, and be scored as this person.
        mind.trace.failures[SUMMARY] = notes.outcome
        return Answer(Reply(notes.outcome), mind.trace)
    mind.trace.drew_on["notes"] = str(notes.pk)
    facts = Part(mind.prompt("person_summary", facts=bulleted(notes.lines)), KEEP_BIOGRAPHY, "the summary")
    return await mind.answer([mind.prompt("person"), facts])


async def _interview(mind: Mind) -> Answer:
    whole, notes = await _from_transcript(mind)
    return await mind.answer([mind.prompt("person"), *whole], *notes)


async def _composite(mind: Mind) -> Answer:
    answers = await _allowed(mind)
    if not answers.shown:
        mind.trace.failures["answers"] = ALL_WITHHELD
    return await mind.answer([mind.prompt("person"), *_sheets(mind, answers)])


async def _maximal(mind: Mind) -> Answer:
    answers = await _allowed(mind)
    whole, notes = await _from_transcript(mind, answers=answers.shown + answers.withheld)
    # What is the same for every question comes first, for providers' caches.
    known = [_own_words(mind), *whole, _facts(mind, answers.demographics), *_sheets(mind, answers)]
    return await mind.answer([mind.prompt("person"), *known], *notes)


async def _from_transcript(mind: Mind, *, answers: int = 0) -> tuple[list[str | Part], list[str | Part]]:
    """What opens the prompt, and what goes just before the question."""
    reading, trace = await _reading(mind), mind.trace
    trace.drew_on |= {"kept": len(reading.kept), "exchanges": len(reading.texts)}
    # Before the routing, so that a resumed job gives the writing to the same trial, which has its finished calls.
    written = {} if mind.is_dry else await reflections_on(mind, reading)
    route = await route_for(mind)
    notes = written.get(route.expert) or await notes_on(mind, route.expert, reading)
    trace.drew_on["notes"] = str(notes.pk)
    for step, outcome in (("routing", route.outcome), (route.expert, notes.outcome)):
        if outcome != Outcome.ANSWERED:
            trace.failures[step] = outcome
    text = mind.prompt("person_reflections", expert=route.expert, reflections=bulleted(notes.lines))
    reflections = Part(text if notes.lines else "", KEEP_RECALLED, "the reflections")
    if mind.agent.embedding_model is None:
        whole = Part(reading.text, KEEP_BIOGRAPHY, "the transcript")
        return [mind.prompt("person_transcript"), whole], [reflections, mind.prompt("person_reply")]
    found = await nearest_passages(mind, reading, answers=answers)
    trace.drew_on["passages"] = [[passage.position, round(score, 4)] for passage, score in found]
    passages = [Part(passage.text, KEEP_BIOGRAPHY, "a passage") for passage, _ in found]
    return [], [mind.prompt("person_passages"), *passages, reflections, mind.prompt("person_reply")]


async def _reading(mind: Mind) -> Reading:
    reading = await mind.indexer.once(("reading", mind.agent.digest), lambda: sync_to_async(reading_of)(mind.agent))
    # A job keeps its reading, and the person may take words back while it runs.
    if time.monotonic() - reading.checked_at > guard.FRESH_SECONDS:
        # Noted first, or every trial in flight would ask at once.
        last, reading.checked_at = reading.checked_at, time.monotonic()
        try:
            await sync_to_async(require_newest)(mind.agent)
        except guard.Barred:
            reading.checked_at = last
            raise
    return reading


async def _allowed(mind: Mind) -> Allowed:
    agent = mind.agent
    given = await mind.indexer.once(("answers", agent.digest), lambda: sync_to_async(answers_of)(agent))
    # Whoever asks, in a chat too, a question in the words that the person answered is being predicted.
    predicting = [*mind.stimulus.predicting, Predicted("", question=question_of(mind.stimulus))]
    answers = allowed(given, predicting, agent.material.get("demographics", {}))
    mind.trace.drew_on |= {"answers": answers.shown, "withheld": answers.withheld}
    return answers


def _sheets(mind: Mind, answers: Allowed) -> list[str | Part]:
    sheets = [Part(sheet, KEEP_BIOGRAPHY, "some answers") for sheet in answers.sheets]
    return [mind.prompt("person_answers"), *sheets] if answers.shown else []


def _facts(mind: Mind, facts: Mapping[str, str]) -> str:
    mind.trace.drew_on["facts"] = sorted(facts)
    lines = bulleted([f"{name}: {value}" for name, value in sorted(facts.items())])
    return mind.prompt("person_demographics", facts=lines) if facts else ""


def _own_words(mind: Mind) -> Part:
    if paragraph := mind.agent.material["persona"]:
        mind.trace.drew_on["persona"] = True
    return Part(mind.prompt("person_persona", paragraph=paragraph) if paragraph else "", KEEP_RECALLED, "the persona")


def _method(
    name: str, description: str, respond: Callable[[Mind], Awaitable[Answer]], *needs: str, **more: Any
) -> Method:
    return Method(name, description, respond, subject_kind=PERSON, needs=needs, **more)


def lesion(share: int, name: str = "") -> Method:
    return _method(
        name or f"lesion-{share}",
        f"As interview, with {share}% of the exchanges removed at random.",
        _interview,
        "transcript",
        shows_transcript=True,
        share=share,
        variant_of="" if name else "lesion",
    )


METHODS = [
    _method(
        "interview", "The transcript, and one expert’s reflections.", _interview, "transcript", shows_transcript=True
    ),
    _method("demographic", "Age, gender, race and political ideology.", _demographic, "demographics"),
    _method("persona", "A paragraph that the person wrote about themselves.", _persona, "persona"),
    _method(SUMMARY, "The transcript reduced to facts.", _summary, "transcript"),
    lesion(PUBLISHED_LESION, "lesion"),
    _method("composite", "Their survey and game answers, less the category being predicted.", _composite, "answers"),
    _method(
        "maximal",
        "Interview, composite, demographic and persona together.",
        _maximal,
        "transcript",
        "answers",
        also_reads=("demographics", "persona"),
        shows_transcript=True,
    ),
    *map(lesion, LESIONS_OFFERED),
]
