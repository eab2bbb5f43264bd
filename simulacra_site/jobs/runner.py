"""Works through a job: leases items in batches, keeps many in flight, and stores results in batches."""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync, sync_to_async
from django.utils.module_loading import import_string

from simulacra_site.jobs.control import pause
from simulacra_site.jobs.leases import Lease, Result, failure
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.outages import patiently
from simulacra_site.jobs.tasks import Excluded, Halted, Pause, Task
from simulacra_site.outages import DATABASE_DOWN

RENEW_SECONDS = 1.0
# While there are items in hand, results are stored this often, so that they share a transaction.
STORE_SECONDS = 0.25
FAILURES_IN_A_ROW = 10

logger = logging.getLogger(__name__)


def work_on(job: Job, *, should_yield: Callable[[UUID], bool] = lambda token: False) -> bool:
    """Work until the job ends or pauses, or `should_yield` says so of this lease. True if it wants another turn."""
    try:
        lease = Lease(import_string(job.task)(job))
    except DATABASE_DOWN:
        raise
    except Exception as error:
        # Otherwise the sweeper would bring it back for ever, and it would seem to be waiting.
        pause(job, failure(Item(job=job, key="start"), error).error)
        return False
    runner = _Runner(lease, should_yield)
    # Database work comes back to this thread, so a worker needs one connection however many calls it makes.
    async_to_sync(runner.run)()
    # After an outage it is left to the sweeper, whose pace keeps a lasting one from becoming a storm.
    return patiently(lease.release) and runner.took_items and not runner.met_outage


class _Runner:
    def __init__(self, lease: Lease, should_yield: Callable[[UUID], bool]) -> None:
        self.lease = lease
        self.task: Task = lease.task
        self.should_yield = should_yield
        self.waiting: deque[tuple[Item, Any]] = deque()
        self.in_flight: set[asyncio.Task[None]] = set()
        self.results: list[Result] = []
        self.idle = asyncio.Event()
        self.took_items = False
        self.stopping = False
        self.pause_reason = ""
        self.met_outage = False
        self.failures_in_a_row = 0
        self.renewed_at = time.monotonic()
        self.landed_lately = 0
        self.nothing_to_take = False

    @property
    def width(self) -> int:
        places = self.task.places
        return 1 if self.task.in_order else places + places // 2 * self.task.keeps_to_places

    async def run(self) -> None:
        try:
            while await self._keep_books():
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self.idle.wait(), STORE_SECONDS)
                self.idle.clear()
            await self._renew()
        finally:
            for call in self.in_flight:
                call.cancel()
            await asyncio.gather(*self.in_flight, return_exceptions=True)
            await self.task.close()

    async def _keep_books(self) -> bool:
        """Store, renew and refill. False when there is nothing left to wait for."""
        if self.results:
            results, self.results = self.results, []
            await sync_to_async(patiently)(lambda: self.lease.settle(results))
        if self.pause_reason:
            reason, self.pause_reason = self.pause_reason, ""
            await sync_to_async(patiently)(lambda: pause(self.task.job, reason))
        if time.monotonic() - self.renewed_at >= RENEW_SECONDS:
            await self._renew()
        busy = bool(self.in_flight or self.results)
        wanted = self._wanted() if self.took_items else 1 if self.task.in_order else None
        if wanted != 0 and not self.stopping and not (busy and (self.task.in_order or self.nothing_to_take)):
            loaded, failures = await sync_to_async(self._take)(wanted)
            self.nothing_to_take = not loaded and not failures
            self.waiting.extend(loaded)
            self.results.extend(failures)
            self._fill()
            busy = busy or bool(loaded)
        return busy or bool(self.in_flight or self.results or self.pause_reason)

    def _wanted(self) -> int:
        """Enough to fill every place until the next look. Slow items are not hoarded from other workers."""
        ahead, self.landed_lately = min(2 * self.landed_lately, 4 * self.width), 0
        return 1 if self.task.in_order else max(0, self.width + ahead - len(self.in_flight) - len(self.waiting))

    async def _renew(self) -> None:
        now = time.monotonic()
        worked, self.renewed_at = now - self.renewed_at, now
        self.nothing_to_take = False
        if self.took_items and not await sync_to_async(patiently)(lambda: self._may_go_on(worked)):
            self.stopping = True

    def _may_go_on(self, seconds_worked: float) -> bool:
        return self.lease.renew(seconds_worked) and not self.should_yield(self.lease.token)

    def _take(self, count: int | None) -> tuple[list[tuple[Item, Any]], list[Result]]:
        try:
            items = self.lease.take(count)
            self.took_items |= bool(items)
            return self._load(items) if items else ([], [])
        except DATABASE_DOWN as error:
            self._wind_down(error)
            return [], []

    def _load(self, items: list[Item]) -> tuple[list[tuple[Item, Any]], list[Result]]:
        try:
            return list(zip(items, self.task.load(items), strict=True)), []
        except DATABASE_DOWN:
            raise
        except Exception as error:
            return [], [failure(item, error) for item in items]

    def _fill(self) -> None:
        self.stopping |= not self.task.is_leased()
        while self.waiting and len(self.in_flight) < self.width and not self.stopping:
            call = asyncio.create_task(self._perform(*self.waiting.popleft()))
            self.in_flight.add(call)
            call.add_done_callback(self._landed)

    def _landed(self, call: asyncio.Task[None]) -> None:
        self.in_flight.discard(call)
        self.landed_lately += 1
        if not call.cancelled():
            self._fill()
        has_a_free_place = len(self.in_flight) < self.width and not (self.stopping or self.nothing_to_take)
        if has_a_free_place or not self.in_flight:
            self.idle.set()

    async def _perform(self, item: Item, loaded: Any) -> None:
        try:
            value = await self.task.perform(item, loaded)
            self.results.append(Result(item, value))
            self.failures_in_a_row = 0
        except Halted:
            self.stopping = True
        except Pause as cause:
            self._pause(str(cause))
        except Excluded as cause:
            self.results.append(failure(item, cause))
        except DATABASE_DOWN as error:
            self._wind_down(error)
        except Exception as error:
            result = failure(item, error)
            self.results.append(result)
            self.failures_in_a_row += 1
            if self.failures_in_a_row >= FAILURES_IN_A_ROW:
                self._pause(f"{FAILURES_IN_A_ROW} items failed in a row. The last: {result.error}")

    def _wind_down(self, outage: Exception) -> None:
        """Calls in flight are paid for, so they are waited for and stored."""
        if not self.met_outage:
            logger.warning("Job %s lost the database: %s", self.task.job.pk, str(outage).partition("\n")[0])
        self.stopping = self.met_outage = True

    def _pause(self, reason: str) -> None:
        self.stopping, self.pause_reason = True, reason
