"""Who may work on an item. Only the holder of its current lease can write its result.

Every function locks the job's row before any item, so they cannot deadlock, and times
come from the database, so workers' clocks do not matter.
"""

import logging
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import F
from django.db.models.functions import Now

from simulacra_site.errors import UserError
from simulacra_site.jobs.control import enqueue
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.sharing import even_share, room_on, workers_on
from simulacra_site.jobs.tasks import Task
from simulacra_site.outages import DATABASE_DOWN
from simulacra_site.text import clean_text

LEASE = timedelta(seconds=17)
PILOT_DONE = "The pilot is done. Look at its answers, then resume to do the rest; nothing is asked twice."

# Written out, since these run several times a second for as long as a job does.
_TAKE = """
    UPDATE jobs_item SET lease = %s, leased_until = statement_timestamp() + %s, times_leased = times_leased + 1
    WHERE id = ANY(ARRAY(
        SELECT id FROM jobs_item
        WHERE job_id = %s AND status = 'pending' AND position < %s
            AND (lease IS NULL OR (lease <> %s AND leased_until <= statement_timestamp()))
        ORDER BY position LIMIT %s FOR UPDATE SKIP LOCKED
    )) RETURNING *
"""
_LAPSED = """
    SELECT 1 FROM jobs_item WHERE job_id = %s AND lease IS NOT NULL AND leased_until <= statement_timestamp() LIMIT 1
"""
_MARK_DONE = """
    UPDATE jobs_item SET status = 'done', lease = NULL, leased_until = NULL
    WHERE id = ANY(%s::bigint[]) AND lease = %s RETURNING id
"""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    item: Item
    value: Any = None
    error: str = ""


def failure(item: Item, error: Exception) -> Result:
    if isinstance(error, UserError):
        return Result(item, error=clean_text(str(error)))
    logger.error("Item %s of job %s failed", item.key, item.job_id, exc_info=error)
    return Result(item, error=f"Something unexpected went wrong ({type(error).__name__}). The worker's log says more.")


class Lease:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.token = uuid.uuid4()
        self._job = Job.objects.filter(pk=task.job.pk)
        self._items = Item.objects.filter(job=task.job)
        self._held = self._items.filter(lease=self.token)

    def _lock_job(self) -> Job:
        return self._job.select_for_update(no_key=True).get()

    @transaction.atomic
    def take(self, count: int | None = None) -> list[Item]:
        """Up to `count` items, or its share. None while other workers use up the job's concurrency."""
        job, asked_at = self._lock_job(), time.time()
        if not job.is_active or (self.task.in_order and job.failed) or not self.task.is_leased():
            return []
        is_joining = not self.task.places
        if not self._claim_share(job):
            return []
        if not job.was_interrupted and self._has_lapsed_items():
            self._job.update(was_interrupted=True)
        last = job.pilot_items or job.total
        items = list(Item.objects.raw(_TAKE, [self.token, LEASE, job.pk, last, self.token, count or self.task.places]))
        if items and is_joining:
            self.task.leased_until = asked_at + LEASE.total_seconds()
            self._job.update(status=Job.Status.RUNNING)
            if room_on(job, job.shares) > 0 and len(items) == self.task.places:
                transaction.on_commit(lambda: enqueue(job))
        return sorted(items, key=lambda item: item.position)

    def _has_lapsed_items(self) -> bool:
        with connection.cursor() as cursor:
            cursor.execute(_LAPSED, [self.task.job.pk])
            return cursor.fetchone() is not None

    def _claim_share(self, job: Job) -> bool:
        """Whoever joins drops the shares of those who hold nothing, and those must then leave."""
        token = str(self.token)
        if self.task.places:
            return token in job.shares
        others = workers_on([job.pk])[str(job.pk)]
        wanted = even_share(job.concurrency) if self.task.can_be_shared else job.concurrency
        self.task.places = max(0, min(wanted, room_on(job, others)))
        if self.task.places:
            job.shares = {**{each: job.shares[each] for each in others}, token: self.task.places}
            self._job.update(shares=job.shares)
        return bool(self.task.places)

    @transaction.atomic
    def renew(self, seconds_worked: float) -> bool:
        """Keep the items held. False once the job has been paused or cancelled, or the lease has run out."""
        job, asked_at = self._lock_job(), time.time()
        if str(self.token) not in job.shares or not self.task.is_leased():
            return False
        self._job.update(working_seconds=job.working_seconds + seconds_worked / len(job.shares))
        self._held.update(leased_until=Now() + LEASE)
        self.task.leased_until = asked_at + LEASE.total_seconds()
        return job.is_active

    @transaction.atomic
    def settle(self, results: Sequence[Result]) -> None:
        """Store the results whose items are still held, and drop the rest."""
        self._lock_job()
        with connection.cursor() as cursor:
            cursor.execute(_MARK_DONE, [[result.item.pk for result in results], self.token])
            held = {pk for (pk,) in cursor}
        results = [result for result in results if result.item.pk in held]
        failures = [result for result in results if result.error]
        failures += self._store([result for result in results if not result.error])
        for result in failures:
            Item.objects.filter(pk=result.item.pk).update(status=Item.Status.FAILED, error=result.error)
        self._job.update(done=F("done") + len(results) - len(failures), failed=F("failed") + len(failures))

    def _store(self, results: list[Result]) -> list[Result]:
        """Returns those that could not be stored. One bad result does not take its batch with it."""
        if not results:
            return []
        try:
            with transaction.atomic():
                self.task.store([(result.item, result.value) for result in results])
        except DATABASE_DOWN:
            raise
        except Exception as error:
            if len(results) == 1:
                return [failure(results[0].item, error)]
            return [failed for result in results for failed in self._store([result])]
        return []

    @transaction.atomic
    def release(self) -> bool:
        """Give back what is held, and close the job if nothing is left. True if work remains."""
        job = self._lock_job()
        self._held.update(lease=None, leased_until=None)
        if job.shares.pop(str(self.token), None):
            self._job.update(shares=job.shares)
        pending = self._items.filter(status=Item.Status.PENDING).exists()
        if job.status not in (*Job.ACTIVE, Job.Status.PAUSED):
            return False
        if pending and job.is_active and job.pilot_items and job.done + job.failed >= job.pilot_items:
            failed = self._items.filter(status=Item.Status.FAILED).first()
            warning = f"{job.failed} of the pilot's {job.pilot_items} items failed. {failed.error} " if failed else ""
            self._job.update(status=Job.Status.PAUSED, message=warning + PILOT_DONE)
            return False
        if pending and not (self.task.in_order and job.failed):
            return job.is_active
        first_failure = self._items.filter(status=Item.Status.FAILED).order_by("position").first()
        problem = first_failure.error if first_failure else self._finish()
        status = Job.Status.FAILED if problem else Job.Status.FINISHED
        self._job.update(status=status, message=problem, finished_at=Now())
        return False

    def _finish(self) -> str:
        try:
            with transaction.atomic():
                self.task.finish()
        except DATABASE_DOWN:
            raise
        except Exception as error:
            return failure(Item(job=self.task.job, key="finish"), error).error
        return ""
