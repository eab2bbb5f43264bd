"""Work that is one long piece and calls no model, such as building a report."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.steps import telling
from simulacra_site.jobs.tasks import Task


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

    def store(self, results: Sequence[tuple[Item, None]]) -> None:
        """`work` has."""
