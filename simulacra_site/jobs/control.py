"""Starting, pausing, resuming and cancelling jobs."""

import logging
import secrets
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import django_rq
from django.db import connection, transaction
from django.utils.module_loading import import_string
from redis.exceptions import RedisError

from simulacra_site.accounts.archiving import require_open
from simulacra_site.accounts.models import Project, Role, User
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.tasks import Task

# Written out, since a run may have a million.
_ADD_ITEMS = """
    INSERT INTO jobs_item (job_id, position, key, status, times_leased, error)
    SELECT %s, number - 1, key, 'pending', 0, '' FROM unnest(%s::text[]) WITH ORDINALITY AS keys (key, number)
"""

logger = logging.getLogger(__name__)


@transaction.atomic
def start_job(
    task: type[Task],
    *,
    project: Project,
    title: str,
    keys: Iterable[object],
    started_by: User | None,
    arguments: dict[str, Any] | None = None,
    concurrency: int = 1,
    queue: str = "work",
    role: Role = Role.RESEARCHER,
    budget: Decimal | None = None,
    pilot_items: int | None = None,
) -> Job:
    """Write a job with an item for each key. It is enqueued only if the caller's transaction commits."""
    if not task.runs_when_archived:
        require_open(project)
    item_keys = [str(key) for key in keys]
    job = Job.objects.create(
        project=project,
        started_by=started_by,
        title=title[:300],
        task=f"{task.__module__}.{task.__qualname__}",
        arguments=arguments or {},
        queue=queue,
        concurrency=concurrency,
        role=role,
        budget=budget,
        pilot_items=pilot_items,
        total=len(item_keys),
    )
    with connection.cursor() as cursor:
        cursor.execute(_ADD_ITEMS, [job.pk, item_keys])
    transaction.on_commit(lambda: enqueue(job))
    return job


def enqueue(job: Job) -> None:
    try:
        django_rq.get_queue(job.queue).enqueue(
            "simulacra_site.jobs.worker.take_turn",
            str(job.pk),
            job_id=f"{job.pk}_{secrets.token_hex(4)}",
            result_ttl=0,
            failure_ttl=3600,
        )
    except RedisError as error:
        logger.warning("Job %s waits for the sweeper, because Redis did not answer: %s", job.pk, error)


def queued_jobs(queue: str) -> set[str]:
    """The ids of the jobs that wait there for a worker."""
    return {entry.split("_")[0] for entry in django_rq.get_queue(queue).job_ids}


def pause(job: Job, reason: str = "") -> None:
    """Calls in flight are finished and kept."""
    Job.objects.filter(pk=job.pk, status__in=Job.ACTIVE).update(status=Job.Status.PAUSED, message=reason)


def set_budget(job: Job, budget: Decimal | None) -> None:
    Job.objects.filter(pk=job.pk).update(budget=budget)


def cancel(job: Job) -> None:
    Job.objects.filter(pk=job.pk).exclude(status=Job.Status.FINISHED).update(status=Job.Status.CANCELLED, message="")


@transaction.atomic
def resume(job: Job) -> None:
    """Go on from where the job stopped, and try its failed items again."""
    if not import_string(job.task).runs_when_archived:
        require_open(job.project_id)
    job = Job.objects.select_for_update(no_key=True).get(pk=job.pk)
    if job.status == Job.Status.CANCELLED:
        raise UserError(f"“{job.title}” was cancelled, so it cannot be resumed. Start it afresh.")
    if job.can_resume:
        if job.pilot_items and job.done + job.failed >= job.pilot_items:
            Job.objects.filter(pk=job.pk).update(pilot_items=None)
        job.items.filter(status=Item.Status.FAILED).update(status=Item.Status.PENDING, error="")
        Job.objects.filter(pk=job.pk).update(status=Job.Status.QUEUED, message="", failed=0, finished_at=None)
        transaction.on_commit(lambda: enqueue(job))
