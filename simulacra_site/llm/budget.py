"""A job's budget. A call's worst case is charged before it is sent, and put right when its cost is known.

So the budget also holds across a crash, which leaves the calls that were in flight charged in full.
"""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from typing import Any

from asgiref.sync import sync_to_async
from django.db import transaction
from django.db.models import F

from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.tasks import Pause
from simulacra_site.llm.adaptations import REASONING_TOKENS, reply_limit
from simulacra_site.llm.models import LanguageModel
from simulacra_site.llm.throttle import Wait
from simulacra_site.locks import advisory

# What a server's chat template may add to a prompt.
TEMPLATE_TOKENS = 100
SMALLEST_AMOUNT = Decimal("1e-8")
OTHER_WORKERS_SECONDS = 0.2
_OUT_OF_BUDGET = "Paused to keep within the budget"


def is_out_of_budget(job: Job) -> bool:
    return job.status == Job.Status.PAUSED and job.message.startswith(_OUT_OF_BUDGET)


def check_budget_can_hold(models: Iterable[LanguageModel]) -> None:
    """Give it every model that the job will call, the embedding model too."""
    for model in models:
        if not model.has_prices:
            variable = "SIMULACRA_MODEL_PRICES" if model.kind == model.Kind.CHAT else "SIMULACRA_EMBEDDING_PRICE"
            raise UserError(
                f"A budget cannot be kept, because {model} has no prices. An administrator can enter them on the "
                f"Models page (or in {variable}); or go without a budget."
            )


def worst_cost(model: LanguageModel, body: Mapping[str, Any], *, request_bytes: int, overrun: int) -> Decimal:
    """No token is shorter than a byte. `overrun` is the most that the model has billed past a reply's limit."""
    hidden = max(REASONING_TOKENS, 2 * overrun) if overrun else 0
    cost = model.cost(request_bytes + TEMPLATE_TOKENS, reply_limit(body) + hidden) or Decimal(0)
    return cost.quantize(SMALLEST_AMOUNT, ROUND_UP)


@dataclass(eq=False)
class Hold:
    model: LanguageModel
    # Asked again at each turn, since a call that lands meanwhile may show that the model reasons.
    estimate: Callable[[], Decimal]
    worst: Decimal = Decimal(0)
    # Nothing is charged ahead while the job has no budget.
    charged: Decimal = Decimal(0)


class Budget:
    def __init__(self, job: Job, wait: Wait) -> None:
        self.job = job
        self._wait = wait
        self._in_flight: set[Hold] = set()
        self._waiting: list[Hold] = []
        self._seen_billing: set[LanguageModel] = set()
        self._turn = asyncio.Lock()
        self._landed = asyncio.Event()
        self._is_marked = False
        self._lock_name = f"calls in flight of job {job.pk}"

    async def hold(self, hold: Hold) -> None:
        """Wait until the call fits. Pause only if it does not fit with nothing else in flight, on any worker."""
        if self.job.budget is None:
            hold.worst = hold.estimate()
            self._in_flight.add(hold)
            return
        try:
            check_budget_can_hold([hold.model])
        except UserError as error:
            raise Pause(f"{error} Then resume.") from None
        self._waiting.append(hold)
        try:
            async with self._turn:
                while hold not in self._in_flight:
                    await self._admit(hold)
        finally:
            self._waiting.remove(hold)

    async def release(self, hold: Hold, *, was_billed: bool) -> None:
        self._in_flight.discard(hold)
        if was_billed:
            self._seen_billing.add(hold.model)
        self._landed.set()
        if self._is_marked and not self._in_flight:
            await sync_to_async(self._mark_in_flight)()

    async def refund(self, hold: Hold) -> None:
        """For a call that was never sent."""
        if hold.charged:
            await Job.objects.filter(pk=self.job.pk).aupdate(budget_used=F("budget_used") - hold.charged)

    async def _admit(self, first: Hold) -> None:
        """Lets in `first` and as many behind it as fit, in one transaction, or else waits for a call to land."""
        await self._wait(0)
        self._landed.clear()
        alone = not self._in_flight
        uncharged = sum((hold.worst - hold.charged for hold in self._in_flight), Decimal(0))
        if not await sync_to_async(self._charge)(self._candidates(first), uncharged, alone=alone):
            await (self._wait(OTHER_WORKERS_SECONDS) if alone else self._landed.wait())

    def _candidates(self, first: Hold) -> list[Hold]:
        # A model's first call goes alone: only its bill shows whether it reasons past the limit of its reply.
        on_trial = {hold.model for hold in self._in_flight} - self._seen_billing
        candidates = []
        for hold in [first, *(each for each in self._waiting if each is not first and each not in self._in_flight)]:
            if hold.model in on_trial:
                break
            hold.worst = hold.estimate()
            if hold.worst and hold.model not in self._seen_billing:
                on_trial.add(hold.model)
            candidates.append(hold)
        return candidates

    @transaction.atomic
    def _charge(self, holds: list[Hold], uncharged: Decimal, *, alone: bool) -> bool:
        job = Job.objects.filter(pk=self.job.pk)
        budget, used, cost = job.select_for_update(no_key=True).values_list("budget", "budget_used", "cost").get()
        admitted = []
        for hold in holds:
            if budget is not None and hold.worst and used + uncharged + hold.worst > budget:
                break
            used, hold.charged = used + hold.worst, hold.worst
            admitted.append(hold)
        if admitted:
            job.update(budget_used=used)
        self.job.budget, self.job.budget_used = budget, used
        self._in_flight.update(admitted)
        self._mark_in_flight()
        if alone and not admitted and advisory("pg_try_advisory_xact_lock", self._lock_name):
            raise Pause(_why_paused(budget, used=used, cost=cost, next_call=holds[0].worst))
        return bool(admitted)

    def _mark_in_flight(self) -> None:
        """A shared lock tells the job's other workers that money may still come back. It ends with a dead worker."""
        if self._is_marked != (has_calls := bool(self._in_flight)):
            self._is_marked = has_calls
            advisory("pg_advisory_lock_shared" if has_calls else "pg_advisory_unlock_shared", self._lock_name)


def _why_paused(budget: Decimal | None, *, used: Decimal, cost: Decimal, next_call: Decimal) -> str:
    unknown = (
        f"Of what is used, {_dollars(used - cost)} is the worst case for calls whose cost never came back, as after "
        "a crash or a timeout. "
    )
    return (
        f"{_OUT_OF_BUDGET} of {_dollars(budget)}: {_dollars(used)} is used, and the next call could cost up to "
        f"{_dollars(next_call)}. {unknown if round(used - cost, 4) > 0 else ''}"
        "Raise or remove the budget, then resume; no stored answer is asked for again."
    )


def _dollars(amount: Decimal | None) -> str:
    return f"${amount or 0:,.4f}".removesuffix("00")
