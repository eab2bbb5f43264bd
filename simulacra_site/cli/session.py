"""What commands share: opening a project, and following a job."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from simulacra_site.errors import UserError
from simulacra_site.workspace import Workspace

if TYPE_CHECKING:
    from experiments.models import Run
    from simulacra_site.accounts.models import Project, User
    from simulacra_site.jobs.models import Job


@contextmanager
def opened_project(name: str | None, *, reading: bool = False) -> Iterator[tuple["Project", "User"]]:
    """Start what is needed, and act as the first administrator. Import models inside the block."""
    from simulacra_site.local.site import running_site

    with running_site(Workspace.from_environment()):
        from simulacra_site.accounts.archiving import require_open
        from simulacra_site.accounts.setup import find_project, first_administrator

        project = find_project(name)
        if not reading:
            require_open(project)
        yield project, first_administrator()


def opened_run(project: "Project", name: str, user: "User") -> "Run":
    """Its figures are about to be printed, which counts as having seen it."""
    from experiments.runs import find_run
    from simulacra_site.accounts.history import record_sightings
    from simulacra_site.accounts.models import Sighting

    run = find_run(project, name)
    record_sightings(user=user, project=project, kind=Sighting.Kind.RUN, targets=[run.pk])
    return run


@contextmanager
def workers_running(*jobs: "Job") -> Iterator[None]:
    """Inside `opened_project`, once a command knows that it has work for them."""
    from simulacra_site.jobs.control import pause
    from simulacra_site.local.site import running_site

    try:
        with running_site(Workspace.from_environment(), models=True, workers=True):
            yield
    except BaseException:
        # Otherwise the next start would spend money on them unasked.
        for job in jobs:
            pause(job)
        raise


def follow(job: "Job", *, advice: str = "", quiet: bool = False) -> None:
    """Show progress on stderr until the job stops. Ctrl-C pauses it; anything but a finish is an error."""
    from tqdm import tqdm

    from simulacra_site.jobs.control import pause

    try:
        interval = 0.2 if sys.stderr.isatty() else 10
        with tqdm(total=job.total, initial=job.done, desc=job.title, mininterval=interval, disable=quiet) as bar:
            while job.is_active:
                time.sleep(0.1)
                job.refresh_from_db()
                bar.update(job.done - bar.n)
    except KeyboardInterrupt:
        pause(job)
        _let_calls_land(job)
        raise UserError(f"Paused at {job.done} of {job.total}. {advice}") from None
    if job.status != job.Status.FINISHED:
        _let_calls_land(job)
        raise UserError(f"{job.get_status_display()} at {job.done} of {job.total}. {job.message} {advice}")


def _let_calls_land(job: "Job") -> None:
    """They are paid for, so the workers are not stopped under them. A second Ctrl-C does not wait."""
    from django.db import connection

    from simulacra_site.jobs.models import live_leases

    # The interrupt may have come in the middle of a query.
    connection.close()
    deadline = time.monotonic() + 60
    while live_leases().filter(job=job).exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    job.refresh_from_db()
