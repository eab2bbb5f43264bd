"""How workers divide one job between them, and how jobs divide the workers.

A job's concurrency is its total on all workers. Each worker holds a share of it for as long as it has a live lease.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from uuid import UUID

from django.conf import settings

from simulacra_site.jobs.models import Job, live_leases

# How long a job keeps a worker while a job with one worker fewer waits.
TURN_SECONDS = 15


def workers_on(job_ids: Iterable[UUID | str]) -> dict[str, set[str]]:
    """By job, the token of each worker that is at it."""
    found = defaultdict(set)
    for job_id, token in live_leases().filter(job__in=job_ids).values_list("job", "lease").distinct():
        found[str(job_id)].add(str(token))
    return found


def room_on(job: Job, workers: Collection[str]) -> int:
    return job.concurrency - sum(job.shares.get(token, job.concurrency) for token in workers)


def even_share(concurrency: int) -> int:
    workers_needed = -(-concurrency // settings.WORKER_CONCURRENCY)
    return -(-concurrency // workers_needed)


def gives_way(own: int, waiting: Iterable[int], *, seconds_worked: float) -> bool:
    """`own` is how many workers a job has, this one included; `waiting`, how many each job has that wants another."""
    lead = own - min(waiting, default=own)
    return lead > 1 or (lead == 1 and seconds_worked > TURN_SECONDS)
