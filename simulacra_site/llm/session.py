"""What the items of one job share: connections, limits, the budget, the ledger, and what each model has needed."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db.models.functions import Greatest

from simulacra_site.jobs.models import Job
from simulacra_site.jobs.tasks import Halted, Pause, Task
from simulacra_site.llm.adaptations import reply_limit
from simulacra_site.llm.budget import Budget, Hold, worst_cost
from simulacra_site.llm.completions import read_usage
from simulacra_site.llm.embedded import ask_for, until_served
from simulacra_site.llm.guard import Barred, Guard
from simulacra_site.llm.ledger import Ledger
from simulacra_site.llm.models import Call, LanguageModel
from simulacra_site.llm.places import Places
from simulacra_site.llm.prompts import Message, estimate_tokens
from simulacra_site.llm.rate_limits import RateLimiter
from simulacra_site.llm.streams import OnText
from simulacra_site.llm.throttle import Throttle
from simulacra_site.llm.transport import LONGEST_WAIT, Exchange, Transport, Trouble
from simulacra_site.text import clean_text

LOOK_SECONDS = 0.5
# Servers may count a token or two for the end of a reply.
HARMLESS_OVERRUN = 4

Settle = Callable[[Call, Exchange], None]


class Session:
    def __init__(self, job: Job, task: Task | None = None) -> None:
        """Given the task, it keeps to that task's lease and its share of the concurrency."""
        self.job = job
        self._is_leased = task.is_leased if task else lambda: True
        self._places = Places(lambda: (task and task.places) or job.concurrency)
        self.ledger = Ledger(job)
        self.guard = Guard()
        self.budget = Budget(job, self.wait)
        self._limiter = RateLimiter(self.wait)
        self._transports: dict[UUID, Transport] = {}
        self._throttles: defaultdict[UUID, Throttle] = defaultdict(Throttle)
        self._adaptations: dict[UUID, set[str]] = {}
        self._overruns: dict[UUID, int] = {}
        self._looked_at = time.monotonic()
        self._stopped: str | None = None

    def adaptations(self, model: LanguageModel) -> set[str]:
        return self._adaptations.setdefault(model.pk, set(model.adaptations))

    async def remember(self, model: LanguageModel, needed: set[str]) -> None:
        known = self.adaptations(model)
        if not needed <= known:
            known |= needed
            await LanguageModel.objects.filter(pk=model.pk).aupdate(adaptations=sorted(known))

    def stop(self, reason: str) -> Pause:
        """Calls that are still waiting to be sent give up too."""
        self._stopped = self._stopped or reason
        return Pause(reason)

    async def wait(self, seconds: float) -> None:
        """Sleep, but not through a pause or the end of the lease: a call that is unsent by then must stay so."""
        until = time.monotonic() + seconds
        while True:
            if self._stopped is None and time.monotonic() - self._looked_at >= LOOK_SECONDS:
                self._looked_at = time.monotonic()
                if not await Job.objects.filter(pk=self.job.pk, status__in=Job.ACTIVE).aexists():
                    self._stopped = ""
            if self._stopped is not None or not self._is_leased():
                raise Pause(self._stopped) if self._stopped else Halted
            if (left := until - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left, LOOK_SECONDS))

    async def send(
        self, call: Call, sent: Sequence[Message], body: dict[str, Any], on_text: OnText | None, settle: Settle
    ) -> Exchange:
        """One request, within the limits and the budget. `settle` fills in the outcome before `call` is stored."""
        model = call.model
        self._overruns.setdefault(model.pk, model.overrun_tokens)
        size = len(json.dumps(body, ensure_ascii=False).encode()) if model.input_price else 0
        hold = Hold(model, lambda: worst_cost(model, body, request_bytes=size, overrun=self._overruns[model.pk]))
        exchange = Exchange()
        try:
            tokens = estimate_tokens(sent) + reply_limit(body)
            async with self._places.held_by(call.item):
                exchange = await self._post(hold, call.subjects, body, tokens, on_text)
            call.seconds, call.error = exchange.seconds, exchange.error
            call.served_by = clean_text(str(exchange.body.get("model") or ""))[:200]
            call.input_tokens, call.output_tokens = read_usage(exchange.body)
            call.cost = model.cost(call.input_tokens, call.output_tokens)
            settle(call, exchange)
            await self._note_overrun(model, (call.output_tokens or 0) - reply_limit(body))
            spent = call.cost if call.cost is not None else hold.worst if exchange.may_be_billed else Decimal(0)
            await self.ledger.record(call, sent, charge=spent - hold.charged)
        except (Pause, Barred):
            await self.budget.refund(hold)
            raise
        finally:
            await self.budget.release(hold, was_billed=bool(exchange.body))
        return exchange

    async def _post(
        self, hold: Hold, subjects: Sequence[UUID], body: dict[str, Any], tokens: int, on_text: OnText | None
    ) -> Exchange:
        model = hold.model
        throttle = self._throttles[model.endpoint_id]
        # An item of many calls, such as a series of trials, stops between them when its job is paused.
        await self.wait(0)
        await self.guard.admit(subjects, model)
        await until_served(model, self.wait)
        async with throttle.slot(self.wait):
            await self.budget.hold(hold)
            async with self._limiter.admitted(model, tokens) as ticket:
                # Again, because the wait for a turn can be long.
                await self.guard.admit(subjects, model)
                if not self._is_leased():
                    raise Halted
                sent_at = time.monotonic()
                exchange = await self._transport(model).post(model.kind, body, on_text=on_text)
                used_in, used_out = read_usage(exchange.body)
                if used_in is not None and used_out is not None:
                    ticket.tokens = used_in + used_out
            if exchange.trouble in (Trouble.BUSY, Trouble.FAULT):
                throttle.slow_down(sent_at=sent_at, retry_after=min(exchange.retry_after, LONGEST_WAIT))
            elif exchange.trouble is None:
                throttle.speed_up()
        if model.endpoint.is_embedded and exchange.trouble == Trouble.BUSY:
            # Its notes may be those of a server that did not outlive a restart of the computer.
            ask_for(model)
        return exchange

    async def _note_overrun(self, model: LanguageModel, tokens: int) -> None:
        if tokens > max(self._overruns[model.pk], HARMLESS_OVERRUN):
            self._overruns[model.pk] = tokens
            await LanguageModel.objects.filter(pk=model.pk).aupdate(overrun_tokens=Greatest("overrun_tokens", tokens))

    def _transport(self, model: LanguageModel) -> Transport:
        if model.endpoint_id not in self._transports:
            self._transports[model.endpoint_id] = Transport(model.endpoint)
        return self._transports[model.endpoint_id]

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.close()
        await self._limiter.close()
