"""Work that is one long piece and calls no model, such as building a report."""

import asyncio
import threading
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import psutil
from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.steps import telling
from simulacra_site.jobs.tasks import Task

# Set once such work has left this process large. Python keeps much of that memory, so a worker then starts afresh.
outgrown = threading.Event()


class LongTask(Task):
    @classmethod
    def start(cls, *, project: Project, title: str, by: User, **arguments: Any) -> Job:
        return start_job(cls, project=project, title=title, keys=["all"], started_by=by, arguments=arguments)

    @classmethod
    def jobs_in(cls, project: Project | int) -> QuerySet[Job]:
        return Job.objects.filter(project=project, task=f"{cls.__module__}.{cls.__qualname__}").order_by("created_at")

    @abstractmethod
    def work(self) -> None:
        """Stores its own result, so running twice must do no harm. It can `tell` how far it has come."""

    async def perform(self, item: Item, loaded: str) -> None:
        # In a thread of its own, so that the job's lease goes on being renewed.
        await asyncio.to_thread(self._work_and_hang_up)

    def _work_and_hang_up(self) -> None:
        try:
            with telling(self.job.pk):
                self.work()
        finally:
            connection.close()
            if psutil.Process().memory_info().rss > settings.WORKER_MEGABYTES * 10**6:
                outgrown.set()

    def store(self, results: Sequence[tuple[Item, None]]) -> None:
        """`work` has."""
