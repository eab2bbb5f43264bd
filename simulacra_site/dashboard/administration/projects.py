"""Creating, archiving and reopening a project."""

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.control import pause
from simulacra_site.jobs.models import Job

PAUSED = "The project was archived. Once it is reopened, this can be resumed."


@transaction.atomic
def create_project(*, name: str, by: User) -> Project:
    project = Project.objects.create(name=name)
    record_event("project created", project=project, actor=by, detail=name)
    return project


@transaction.atomic
def archive(*, project: Project, by: User) -> int:
    """Says how many jobs it paused. Their calls in flight are finished and kept."""
    # The strongest lock, which waits for any job that is being started.
    if Project.objects.select_for_update().get(pk=project.pk).is_archived:
        return 0
    Project.objects.filter(pk=project.pk).update(archived_at=timezone.now())
    active = project.jobs.filter(status__in=Job.ACTIVE).order_by("pk")
    stopped = [job for job in active if not import_string(job.task).runs_when_archived]
    for job in stopped:
        pause(job, PAUSED)
    record_event("project archived", project=project, actor=by)
    return len(stopped)


@transaction.atomic
def reopen(*, project: Project, by: User) -> None:
    """Its jobs stay paused, so that nothing is spent unasked."""
    if Project.objects.filter(pk=project.pk).exclude(archived_at=None).update(archived_at=None):
        record_event("project reopened", project=project, actor=by)
