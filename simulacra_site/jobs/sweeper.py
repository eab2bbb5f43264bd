"""Re-enqueues the jobs that a dead worker or an emptied Redis left behind."""

from django.conf import settings
from django.utils.module_loading import import_string

from simulacra_site.jobs.control import enqueue, queued_jobs
from simulacra_site.jobs.models import Item, Job, live_leases
from simulacra_site.jobs.sharing import room_on, workers_on


def sweep() -> list[Job]:
    active = list(Job.objects.filter(status__in=Job.ACTIVE).defer("arguments").order_by("created_at"))
    if not active:
        return []
    workers = workers_on([job.pk for job in active])
    queued = {job_id for name in settings.RQ_QUEUES for job_id in queued_jobs(name)}
    lost = [job for job in active if str(job.pk) not in queued and _needs_a_worker(job, workers[str(job.pk)])]
    for job in lost:
        enqueue(job)
    return lost


def _needs_a_worker(job: Job, workers: set[str]) -> bool:
    if not workers:
        return True
    pending = job.items.filter(status=Item.Status.PENDING, position__lt=job.pilot_items or job.total)
    return room_on(job, workers) > 0 and pending.exclude(pk__in=live_leases().filter(job=job)).exists()


def run_routines() -> None:
    """Every worker does, so a routine must claim its work in the database."""
    for path in settings.ROUTINES:
        import_string(path)()
