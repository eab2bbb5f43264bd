"""Taking one person's items out of a job that goes on for the others."""

from django.db.models import QuerySet

from simulacra_site.jobs import control
from simulacra_site.jobs.models import Item, Job


def drop_items(job: Job, items: QuerySet[Item]) -> int:
    """They count as done and lose their lease, so the result of a call in flight is thrown away. Lock `job` first."""
    statuses = dict(items.values_list("pk", "status"))
    if not statuses:
        return 0
    Item.objects.filter(pk__in=statuses).update(status=Item.Status.DONE, error="", lease=None, leased_until=None)
    job.done += sum(status != Item.Status.DONE for status in statuses.values())
    job.failed -= sum(status == Item.Status.FAILED for status in statuses.values())
    # The old message may quote an endpoint's error, which may quote the prompt.
    job.message = "A participant has left it since it stopped. Resume it for the others." if job.can_resume else ""
    job.save(update_fields=["done", "failed", "message"])
    if job.status == Job.Status.FAILED and job.done == job.total and not job.project.is_archived:
        control.resume(job)
    return len(statuses)
