"""A token's spending limit. Each of its jobs gets a budget out of what is free, so together they cannot pass it."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from simulacra_site.api.models import Hold, Token
from simulacra_site.errors import UserError
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job, live_leases
from simulacra_site.llm.budget import check_budget_can_hold
from simulacra_site.pages.templatetags.pages import dollars
from simulation.chat.conversations import models_in
from simulation.chat.remembering import MEMORY_SHARE
from simulation.models import Conversation

# Of what is free, so that turns asked for side by side each get some.
TURN_SHARE = Decimal("0.25")
NOTHING = Decimal(0)
_OVER = (Job.Status.FINISHED, Job.Status.CANCELLED)


class OverLimit(UserError):
    status = 402


@dataclass(frozen=True)
class Balance:
    spent: Decimal
    # What jobs at work may still spend.
    reserved: Decimal
    free: Decimal


@transaction.atomic
def balance_of(token: Token, *, apart_from: Job | None = None) -> Balance:
    """Of a token with a limit. It stays locked to the end of the caller's transaction."""
    token = Token.objects.select_for_update(no_key=True).get(pk=token.pk)
    assert token.limit is not None
    holds = {hold.job_id: hold for hold in token.holds.all()}
    jobs = list(_with_leases(Job.objects.filter(pk__in=holds)))
    # Read second: a turn's memories are started before the turn ends.
    memories = _memories_of([job for job in jobs if holds[job.pk].is_turn])
    unsettled = reserved = NOTHING
    for job in jobs:
        hold, later = holds[job.pk], memories[str(job.pk)]
        used = sum((each.budget_used for each in later), job.budget_used - hold.used_before)
        at_work = [each for each in (job, *later) if each.is_active or each.is_leased]  # type: ignore[attr-defined]
        if job.status in _OVER and not at_work:
            _settle(token, hold, used, later)
            continue
        unsettled += used
        if job != apart_from:
            reserved += sum(max((each.budget or 0) - each.budget_used, NOTHING) for each in at_work)
            reserved += (job.budget or 0) * MEMORY_SHARE if hold.is_turn and job in at_work else 0
    spent = token.settled + unsettled
    return Balance(spent, reserved, max(token.limit - spent - reserved, NOTHING))


@transaction.atomic
def allot_to_turn(token: Token, job: Job, conversation: Conversation, *, share: Decimal = TURN_SHARE) -> None:
    """Call it in the transaction that starts or resumes the job."""
    if token.limit is not None:
        check_budget_can_hold(models_in(conversation))
        allowed = job.budget_used + share * balance_of(token, apart_from=job).free
        _hold(token, job, allowed / (1 + MEMORY_SHARE), is_turn=True)
    elif job.budget is not None:
        # Left by a token with a limit, which began the turn.
        control.set_budget(job, None)


@transaction.atomic
def allot_to_run(token: Token, job: Job, wanted: Decimal | None) -> None:
    """Sets the job's budget. Under a limit, no budget means all that is free."""
    if token.limit is None:
        control.set_budget(job, wanted)
        return
    most = job.budget_used + balance_of(token, apart_from=job).free
    if wanted is not None and wanted > most:
        raise OverLimit(
            f"This token’s limit leaves the run a budget of {dollars(most)} at most. "
            "Set a lower budget, or make a token with a higher limit."
        )
    _hold(token, job, most if wanted is None else wanted, is_turn=False)


def as_budget(amount: Decimal | float) -> Decimal:
    return Decimal(str(amount)).quantize(Decimal("0.0001"), ROUND_DOWN)


def _hold(token: Token, job: Job, budget: Decimal, *, is_turn: bool) -> None:
    token.holds.get_or_create(job=job, defaults={"used_before": job.budget_used, "is_turn": is_turn})
    control.set_budget(job, as_budget(budget))


def _settle(token: Token, hold: Hold, used: Decimal, memories: list[Job]) -> None:
    for job in memories:
        # One that stopped short could be resumed uncounted. The next turn makes up for it.
        control.cancel(job)
    token.settled += used
    token.save(update_fields=["settled"])
    hold.delete()


def _with_leases(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """A job that was just paused or cancelled may still send a call."""
    return jobs.annotate(is_leased=Exists(live_leases().filter(job=OuterRef("pk"))))


def _memories_of(turns: list[Job]) -> dict[str, list[Job]]:
    found = defaultdict(list)
    for job in _with_leases(Job.objects.filter(arguments__reply__in=[str(each.pk) for each in turns])):
        found[job.arguments["reply"]].append(job)
    return found
