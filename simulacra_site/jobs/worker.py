"""The RQ worker, and the one function that it is ever asked to run."""

import gc
import logging
import threading
import time
from importlib import import_module
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import close_old_connections, connection
from redis.exceptions import RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from simulacra_site.jobs.control import enqueue, queued_jobs
from simulacra_site.jobs.frozen import cut_off_silent_workers, name_connections
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.runner import work_on
from simulacra_site.jobs.sharing import gives_way, workers_on
from simulacra_site.jobs.sweeper import run_routines, sweep

SWEEP_SECONDS = 3
ROUTINE_SECONDS = 60

logger = logging.getLogger(__name__)
_shutting_down = threading.Event()


def take_turn(job_id: str) -> None:
    close_old_connections()
    job = Job.objects.filter(pk=job_id, status__in=Job.ACTIVE).first()
    if job is None:
        return
    started = time.monotonic()

    def should_yield(token: UUID) -> bool:
        return _shutting_down.is_set() or _must_give_way(job, str(token), time.monotonic() - started)

    if _others_come_first(job) or work_on(job, should_yield=should_yield):
        enqueue(job)


def _must_give_way(job: Job, token: str, seconds_worked: float) -> bool:
    own, waiting = _standing(job)
    # One worker at a time, or all of a job's would leave together.
    return token == max(own, default=token) and gives_way(len(own | {token}), waiting, seconds_worked=seconds_worked)


def _others_come_first(job: Job) -> bool:
    own, waiting = _standing(job)
    return any(workers < len(own) for workers in waiting)


def _standing(job: Job) -> tuple[set[str], list[int]]:
    """If other jobs wait: this one's workers, and how many each of the others has."""
    try:
        waiting = queued_jobs(job.queue) - {str(job.pk)}
    except RedisError:
        waiting = set()
    if not waiting:
        return set(), []
    workers = workers_on([job.pk, *waiting])
    return workers[str(job.pk)], [len(workers[each]) for each in waiting]


class Worker(SimpleWorker):
    """Does not fork: imports stay warm, and killing it leaves no orphan at work."""

    # Seconds between tries while Redis is away. RQ would let them grow to a minute.
    max_connection_wait_time = 2.0

    def __init__(self, *args: Any, **options: Any) -> None:
        # `rqworker` would otherwise pass pickle, whatever the queues' settings say.
        super().__init__(*args, **{**options, "serializer": JSONSerializer})

    def work(self, *args: Any, **options: Any) -> bool:
        for module in settings.WORKER_PRELOADS:
            import_module(module)
        # What is loaded by now lasts for good, and looking through it for garbage would hold up every call in flight.
        gc.freeze()
        name_connections()
        threading.Thread(target=_sweep_until_shutdown, name="sweeper", daemon=True).start()
        try:
            return super().work(*args, **options)
        finally:
            _shutting_down.set()

    def subscribe(self) -> None:
        """Nothing sends RQ's commands, and the thread that listens for them can hold up a stop for a minute."""

    def handle_warm_shutdown_request(self) -> None:
        _shutting_down.set()
        super().handle_warm_shutdown_request()


def _sweep_until_shutdown() -> None:
    routines_at = 0.0
    while not _shutting_down.is_set():
        try:
            cut_off_silent_workers()
            sweep()
            if time.monotonic() >= routines_at:
                routines_at = time.monotonic() + ROUTINE_SECONDS
                run_routines()
        except Exception as error:
            logger.warning("The sweeper will try again: %s", error)
            connection.close()
        _shutting_down.wait(SWEEP_SECONDS)
