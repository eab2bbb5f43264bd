"""The base for jobs that call a model."""

from collections.abc import Sequence
from uuid import UUID

from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.tasks import Task
from simulacra_site.llm.client import Client
from simulacra_site.llm.session import Session


class ModelTask(Task):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.session = Session(job, self)

    def client(self, item: Item, *, subjects: Sequence[UUID]) -> Client:
        return Client(self.session, item, subjects)

    async def close(self) -> None:
        await self.session.close()
