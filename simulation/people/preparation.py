"""For estimates: the calls that are made once for a person or a question, and that have not been made yet."""

from collections.abc import Iterable, Mapping
from typing import cast

from simulacra_site.llm.client import Client
from simulacra_site.llm.models import Outcome
from simulation.dry_run import PlannedCall
from simulation.methods.base import Mind
from simulation.methods.registry import METHODS
from simulation.models import Agent, Notes, Route
from simulation.people import routing
from simulation.people.notes import EXPERTS, SUMMARY, notes_digest, requests_for
from simulation.people.transcripts import reading_of
from simulation.retrieval import Indexer
from simulation.stimuli import Stimulus

# For one method, this many transcripts are read. Of more, a spread by length stands for the rest.
SAMPLED_TRANSCRIPTS = 40


def planned_notes(agents: Iterable[Agent], *, counted: set[str]) -> list[tuple[PlannedCall, float]]:
    """`agents` are one method's, in order of their transcripts' length. Notes in `counted` are skipped, then added."""
    wanted = {agent: {notes_digest(agent, kind): kind for kind in _kinds(agent)} for agent in agents}
    digests = {digest for own in wanted.values() for digest in own}
    made = Notes.objects.filter(digest__in=digests, outcome=Outcome.ANSWERED).values_list("digest", flat=True)
    missing = digests - counted - set(made)
    counted |= missing
    calls = []
    for kind in (*EXPERTS, SUMMARY):
        lacking = [agent for agent, own in wanted.items() if any(own[each] == kind for each in own.keys() & missing)]
        size = min(len(lacking), SAMPLED_TRANSCRIPTS)
        for agent in (lacking[(2 * step + 1) * len(lacking) // (2 * size)] for step in range(size)):
            calls += [
                (
                    PlannedCall(each.step, agent.consulted_model, each.messages, each.max_tokens, False, True),
                    len(lacking) / size,
                )
                for each in requests_for(_mind(agent, ""), kind, reading_of(agent))
            ]
    return calls


def planned_routes(questions: Mapping[Agent, Iterable[str]]) -> list[tuple[PlannedCall, float]]:
    wanted = {routing.route_digest(agent, text): (agent, text) for agent, texts in questions.items() for text in texts}
    made = set(Route.objects.filter(digest__in=wanted, outcome=Outcome.ANSWERED).values_list("digest", flat=True))
    prompts = [
        (agent, routing.routing_prompt(_mind(agent, text))) for key, (agent, text) in wanted.items() if key not in made
    ]
    return [
        (PlannedCall(routing.STEP, agent.consulted_model, messages, routing.MAX_TOKENS, True, True), 1)
        for agent, messages in prompts
    ]


def _kinds(agent: Agent) -> tuple[str, ...]:
    return EXPERTS if METHODS[agent.method].shows_transcript else (SUMMARY,) if agent.method == SUMMARY else ()


def _mind(agent: Agent, question: str) -> Mind:
    return Mind(agent, Stimulus(question), cast(Client, None), Indexer())
