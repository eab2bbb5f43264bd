"""Adding a chat model to the embedded server, as a job."""

import asyncio
import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.accounts.setup import ensure_first_project
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.tasks import Task
from simulacra_site.llm.defaults import FREE, embedded_endpoint
from simulacra_site.llm.models import LanguageModel
from simulacra_site.local.folders import prepare_cache, prepare_home
from simulacra_site.local.model_keeper import serve_model
from simulacra_site.local.model_recipes import Recipe, keep_recipe, recipe_named
from simulacra_site.local.model_server import ModelServer
from simulacra_site.local.model_sources import clean_source, recipe_for
from simulacra_site.local.model_store import downloads_of, is_stored
from simulacra_site.local.supervisor import Supervisor

# The download, the server's copy of it, and the converted model.
COPIES_ON_DISK = 3


@transaction.atomic
def add_local_model(*, source: str, context_tokens: int, by: User) -> Job:
    source = clean_source(source)
    if additions().filter(status__in=Job.ACTIVE, arguments__source=source).exists():
        raise UserError(f"{source} is being added already.")
    return start_job(
        AddModel,
        # Models belong to no project, but jobs do.
        project=ensure_first_project(),
        title=f"Adding {source}",
        keys=["look", "load"],
        started_by=by,
        arguments={"source": source, "context_tokens": context_tokens},
    )


def additions() -> QuerySet[Job]:
    return Job.objects.filter(task=f"{AddModel.__module__}.{AddModel.__qualname__}")


class AddModel(Task):
    in_order = True
    runs_when_archived = True

    async def perform(self, item: Item, loaded: str) -> Recipe:
        return await asyncio.to_thread(self._look if item.key == "look" else self._load)

    def _look(self) -> Recipe:
        recipe = recipe_for(self.job.arguments["source"], context_tokens=self.job.arguments["context_tokens"])
        store = ModelServer(settings.WORKSPACE).store
        prepare_cache(store)
        needed, free = COPIES_ON_DISK * recipe.megabytes, shutil.disk_usage(store).free // 10**6
        if needed > free and not is_stored(recipe, store):
            raise UserError(f"{recipe.repository} needs {needed:,} MB in {store}, and {free:,} MB is free. Make room.")
        keep_recipe(recipe, settings.WORKSPACE)
        return recipe

    def _load(self) -> Recipe:
        recipe = recipe_named(self.job.arguments["name"], settings.WORKSPACE)
        prepare_home(settings.WORKSPACE)
        with closing(Supervisor(settings.WORKSPACE)) as supervisor:
            serve_model(supervisor, recipe)
        return recipe

    def store(self, results: Sequence[tuple[Item, Recipe]]) -> None:
        [(item, recipe)] = results
        if item.key == "look":
            self.job.arguments["name"] = recipe.name
            self.job.save(update_fields=["arguments"])
            return
        figures = {"context_tokens": recipe.parameters["num_ctx"], "source": recipe.repository, "is_retired": False}
        model, _ = LanguageModel.objects.update_or_create(
            endpoint=embedded_endpoint(), kind=LanguageModel.Kind.CHAT, name=recipe.name, defaults=figures | FREE
        )
        detail = f"{recipe.name} from {recipe.repository} at {recipe.revision}"
        record_event("model added", project=None, actor=self.job.started_by, target=model.pk, detail=detail)


@dataclass(frozen=True)
class Progress:
    stage: str
    fetched: int = 0
    size: int = 0


def progress_of(job: Job) -> Progress:
    if "name" not in job.arguments:
        return Progress("Looking at its files")
    recipe = recipe_named(job.arguments["name"], settings.WORKSPACE)
    store = ModelServer(settings.WORKSPACE).store
    if is_stored(recipe, store):
        return Progress("Loading it into memory")
    fetched, downloads = 0, downloads_of(recipe, store)
    if recipe.is_folder or all((downloads / name).exists() for name in recipe.files):
        return Progress("Converting it for the model server")
    for path in downloads.rglob("*"):
        with suppress(FileNotFoundError):
            fetched += path.stat().st_size
    return Progress("Downloading", min(fetched, recipe.megabytes * 10**6), recipe.megabytes * 10**6)
