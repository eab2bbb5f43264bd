"""Finding the conversation that a list of messages belongs to, so that only its last message is paid for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from characters.interviews.clearance import require_cleared
from simulacra_site.api.models import Completion, Token
from simulacra_site.api.receipts import digest_of
from simulacra_site.api.spending import allot_to_turn
from simulacra_site.jobs.models import Job
from simulation.agents import Setup, unsaved_agent
from simulation.chat.conversations import branch, models_in, note_chat, say, start_conversation
from simulation.models import Conversation, Turn, Utterance
from simulation.stimuli import Exchange
from simulation.subjects import Subject

KEPT_FOR_A_RETRY = timedelta(hours=1)


@dataclass(frozen=True)
class Asked:
    subject: Subject
    setup: Setup
    instructions: str
    history: Sequence[Exchange]
    message: str
    max_tokens: int | None
    seed: int | None


@transaction.atomic
def ask(token: Token, asked: Asked) -> Utterance:
    """The reply, which a worker has yet to write unless an earlier try of the same request was abandoned.

    A request like one that was answered gets a new reply: it may be a repetition in an experiment.
    """
    digests = _digests(token, asked)
    if abandoned := _take_over(digests[-1], asked):
        conversation = abandoned.turn.conversation
        require_cleared(conversation.subjects, models_in(conversation))
        return abandoned
    turn = _last_known(digests, asked.history)
    conversation = _going_on_from(turn, token) if turn else _begun(token, asked)
    job = say(
        conversation=conversation,
        text=asked.message,
        by=token.user,
        given=asked.history[turn.number if turn else 0 :],
        max_tokens=asked.max_tokens,
        seed=asked.seed,
    )
    allot_to_turn(token, job, conversation)
    utterance = job.utterances.get(is_given=False)
    Completion.objects.create(utterance=utterance, digest=digests[-1])
    return utterance


def set_abandoned(utterance: Utterance, is_abandoned: bool) -> None:
    Completion.objects.filter(pk=utterance.pk).update(abandoned_at=timezone.now() if is_abandoned else None)


def _digests(token: Token, asked: Asked) -> list[str]:
    """One for each of the caller's messages, of all that leads up to its reply."""
    agent = unsaved_agent(token.project, asked.subject, asked.setup)
    so_far, digests = digest_of([token.user_id, agent.digest, asked.instructions]), []
    for exchange in [*asked.history, Exchange(asked.message, "")]:
        digests.append(digest_of([so_far, exchange.heard]))
        so_far = digest_of([digests[-1], exchange.said])
    return digests


def _current(digest: str) -> QuerySet[Completion]:
    return Completion.objects.filter(digest=digest, utterance__is_current=True).select_related("utterance__turn")


def _take_over(digest: str, asked: Asked) -> Utterance | None:
    alike = _current(digest).filter(
        abandoned_at__gt=timezone.now() - KEPT_FOR_A_RETRY,
        utterance__stopped=False,
        utterance__turn__seed=asked.seed,
        utterance__turn__max_tokens=asked.max_tokens,
    )
    alike = alike.exclude(utterance__job__status=Job.Status.CANCELLED)
    if found := alike.select_for_update(skip_locked=True, of=["self"]).first():
        set_abandoned(found.utterance, False)
    return found.utterance if found else None


def _last_known(digests: Sequence[str], history: Sequence[Exchange]) -> Turn | None:
    """The latest turn of `history` that the agent lived, and answered in just those words."""
    known = set(Completion.objects.filter(digest__in=digests[:-1]).values_list("digest", flat=True).distinct())
    for digest, exchange in reversed(list(zip(digests, history, strict=False))):
        said = _current(digest).filter(utterance__text=exchange.said).exclude(utterance__outcome="")
        if digest in known and (found := said.order_by("utterance__created_at").last()):
            return found.utterance.turn
    return None


def _going_on_from(turn: Turn, token: Token) -> Conversation:
    """A branch copies what the agent remembered, so going back to an earlier turn costs nothing."""
    conversation = Conversation.objects.select_for_update(no_key=True).get(pk=turn.conversation_id)
    if conversation.turns.count() > turn.number:
        return branch(turn=turn, by=token.user)
    note_chat(conversation, token.user)
    return conversation


def _begun(token: Token, asked: Asked) -> Conversation:
    return start_conversation(
        project=token.project,
        by=token.user,
        who=asked.subject,
        setups=[asked.setup],
        instructions=asked.instructions,
    )
