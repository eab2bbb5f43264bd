"""Whether a method fits a person, and what their agent is built from."""

from collections.abc import Iterable
from typing import Any

from simulacra_site.errors import UserError
from simulacra_site.llm.models import LanguageModel
from simulacra_site.llm.prompts import BYTES_PER_TOKEN
from simulacra_site.text import first_few
from simulation.methods.base import Method
from simulation.subjects import Subject

# Kept free of the transcript: the instructions, an expert's reflections, the question and the reply.
RESERVED_TOKENS = 2400
TOKENS_AN_ANSWER = 80
NAMES_SHOWN = 3

_LACKS = {
    "demographics": "none of age, gender, race and political ideology is recorded",
    "persona": "there is no paragraph in their own words",
    "answers": "there are no first-wave answers to a survey or game",
    "transcript": "there is no transcript",
    "waiting": "the newest transcript waits for a reviewer’s approval",
    "declined": "a reviewer declined the newest transcript",
}


def lack(method: Method, person: Subject) -> str:
    """Why the method does not fit them. Blank if it does."""
    missing = next((key for key in method.needs if not person.material[key]), None)
    if missing is None:
        return ""
    return _LACKS[(missing == "transcript" and person.material["review"]) or missing]


def require_fit(method: Method, people: Iterable[Subject]) -> None:
    by_reason: dict[str, list[str]] = {}
    for person in people:
        if reason := lack(method, person):
            by_reason.setdefault(reason, []).append(person.name)
    if by_reason:
        reasons = "; ".join(f"{first_few(names, NAMES_SHOWN)}, for whom {why}" for why, names in by_reason.items())
        raise UserError(f"The method {method.name} does not fit {reasons}. Leave them out, or choose another method.")


def material_for(method: Method, person: Subject, *, seed: int) -> dict[str, Any]:
    """Only what the method reads, so that a change to the rest does not make another agent."""
    material = {key: person.material[key] for key in (*method.needs, *method.also_reads)}
    if method.share:
        material["cut"] = {"share": method.share, "seed": f"{seed} {person.fingerprint}"}
    return material


def transcript_room(model: LanguageModel, *, answers: int = 0) -> int:
    """In bytes."""
    reserved = min(RESERVED_TOKENS + answers * TOKENS_AN_ANSWER, model.context_tokens * 2 // 3)
    return (model.context_tokens - reserved) * BYTES_PER_TOKEN


def retrieves(method: Method, person: Subject, model: LanguageModel) -> bool:
    """Whether the transcript is too long to be shown whole."""
    if not method.shows_transcript:
        return False
    answers = person.material["answer_count"] if "answers" in method.needs else 0
    return bool(
        person.material["transcript_bytes"] * (1 - method.share / 100) > transcript_room(model, answers=answers)
    )
