"""Embedding every character afresh, as a job, when the embedding model changes."""

from collections.abc import Sequence

from characters.models import CharacterVersion
from characters.versions import current_versions
from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item, Job
from simulacra_site.llm.models import LanguageModel
from simulacra_site.llm.tasks import ModelTask
from simulation.models import Vector
from simulation.retrieval import embedded, vectors_of

Missing = tuple[CharacterVersion, list[str]]


def reindex_all(*, model: LanguageModel, by: User) -> list[Job]:
    """A job for each open project. Old vectors stay, for the runs and conversations that use the old model."""
    projects = Project.objects.filter(archived_at=None)
    keys = {project: list(current_versions(project).values_list("pk", flat=True)) for project in projects}
    return [
        start_job(
            Reindex,
            project=project,
            title=f"Embedding the characters with {model}",
            keys=versions,
            started_by=by,
            arguments={"model": str(model.pk)},
            concurrency=model.default_concurrency,
        )
        for project, versions in keys.items()
        if versions
    ]


class Reindex(ModelTask):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.model = LanguageModel.objects.select_related("endpoint").get(pk=job.arguments["model"])

    def load(self, items: Sequence[Item]) -> list[Missing]:
        versions = [CharacterVersion.objects.get(pk=item.key) for item in items]
        return [
            (version, [kind for kind in Vector.Kind.values if not vectors_of(version, self.model, kind).exists()])
            for version in versions
        ]

    async def perform(self, item: Item, loaded: Missing) -> list[Vector]:
        version, kinds = loaded
        client = self.client(item, subjects=[version.character_id])
        return [vector for kind in kinds for vector in await embedded(client, version, self.model, kind)]

    def store(self, results: Sequence[tuple[Item, list[Vector]]]) -> None:
        Vector.objects.bulk_create([each for _, vectors in results for each in vectors], ignore_conflicts=True)
