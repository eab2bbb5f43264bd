"""Which expert a question goes to. It is decided from the question alone, so once for everyone."""

from django.db.models import Q

from simulacra_site.llm.answers import AnswerFormat, object_schema
from simulacra_site.llm.client import CallFailed
from simulacra_site.llm.models import Outcome
from simulacra_site.llm.prompts import Message, Part, message
from simulation.methods.base import KEEP_RECALLED, Mind
from simulation.models import Agent, Route
from simulation.people.notes import EXPERTS
from simulation.people.once import alone, digest_of
from simulation.stimuli import Stimulus

STEP = "routing"
MAX_TOKENS = 40


def _read_prose(text: str) -> dict[str, str] | None:
    named = [expert for expert in EXPERTS if expert.split()[-1] in text.lower()]
    return {"expert": named[0]} if len(named) == 1 else None


ONE_EXPERT = AnswerFormat(object_schema(expert={"type": "string", "enum": list(EXPERTS)}), _read_prose)


def question_of(stimulus: Stimulus) -> str:
    return stimulus.cue or stimulus.text


def route_digest(agent: Agent, question: str) -> str:
    return digest_of(agent.project_id, agent.consulted_model.pk, agent.prompts["person_route"], question)


def routing_prompt(mind: Mind) -> list[Message]:
    question = Part(question_of(mind.stimulus), KEEP_RECALLED, "the question")
    return [message("system", mind.prompt("person_route")), message("user", question)]


async def route_for(mind: Mind) -> Route:
    """If the model names no expert, the first is used and the route keeps what went wrong."""
    digest = route_digest(mind.agent, question_of(mind.stimulus))
    if mind.is_dry:
        if stored := await Route.objects.filter(digest=digest, outcome=Outcome.ANSWERED).afirst():
            return stored
        mind.note_stand_in()
        return Route(expert=EXPERTS[0], outcome=Outcome.ANSWERED)
    job = mind.client.session.job

    async def find_or_ask() -> Route:
        async with alone(digest, mind.client):
            if found := await Route.objects.filter(
                Q(outcome=Outcome.ANSWERED) | Q(job_id=job.pk), digest=digest
            ).afirst():
                return found
            reply = await mind.consult(STEP, routing_prompt(mind), max_tokens=MAX_TOKENS, answer_format=ONE_EXPERT)
            outcome = mind.trace.failures.pop(STEP, Outcome.ANSWERED)
            if outcome == Outcome.ERROR:
                raise CallFailed(f"{mind.agent.consulted_model.label} did not answer when asked to choose an expert.")
            expert = reply.data["expert"] if reply else EXPERTS[0]
            return await Route.objects.acreate(digest=digest, job_id=job.pk, outcome=outcome, expert=expert)

    return await mind.indexer.once(digest, find_or_ask)
