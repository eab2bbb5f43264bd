"""Has the whole site ready for a command: services, Django, an up-to-date database and the first project."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.apps import apps
from django.db import DatabaseError, connection, connections
from redis import Redis, RedisError

from simulacra_site.errors import UserError
from simulacra_site.local.database import prepare_database
from simulacra_site.local.folders import prepare_home
from simulacra_site.local.model_recipes import CHAT, EMBEDDING, Recipe, needed_models, recipe_named
from simulacra_site.local.postgres import Postgres
from simulacra_site.local.services import supervised, use_models, use_stores, use_workers
from simulacra_site.local.supervisor import Supervisor
from simulacra_site.workspace import SETTINGS_MODULE, Workspace


@contextmanager
def running_site(workspace: Workspace, *, models: bool = False, workers: bool = False) -> Iterator[None]:
    """With its services up, and Django set up and migrated. Import models inside the block."""
    with supervised_site(workspace) as supervisor:
        if models:
            use_models(supervisor, default_recipes(workspace))
        if workers:
            use_workers(supervisor)
        yield


@contextmanager
def supervised_site(workspace: Workspace) -> Iterator[Supervisor]:
    """For commands that start models and workers in their own time."""
    with reached_database(workspace) as supervisor:
        prepare_database(workspace)
        yield supervisor


@contextmanager
def reached_database(workspace: Workspace, *, redis: bool = True) -> Iterator[Supervisor]:
    """With Django set up, and the database as it was found."""
    with supervised(workspace) as supervisor:
        if redis:
            use_stores(supervisor)
        elif workspace.embeds_database:
            supervisor.use(Postgres(workspace))
        set_up_django(workspace)
        try:
            check_own_database()
            if redis:
                check_own_redis()
            yield supervisor
        finally:
            connections.close_all()


def set_up_django(workspace: Workspace) -> None:
    if not apps.ready:
        prepare_home(workspace)
        # Not the user's own settings module, which may be another Django project's.
        os.environ.update(workspace.variables, DJANGO_SETTINGS_MODULE=SETTINGS_MODULE)
        django.setup()


def set_up_without_a_workspace() -> None:
    """For code that imports models and reads no database. With a key given, the settings create nothing on disk."""
    if not apps.ready:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(DJANGO_SETTINGS_MODULE=SETTINGS_MODULE, SIMULACRA_SECRET_KEY=secrets.token_urlsafe())
        django.setup()


def default_recipes(workspace: Workspace) -> list[Recipe]:
    """Of the default models, those that run here. An administrator's choice outranks the environment."""
    from simulacra_site.llm.models import LanguageModel

    recipes = []
    for kind, built_in in ((LanguageModel.Kind.EMBEDDING, EMBEDDING), (LanguageModel.Kind.CHAT, CHAT)):
        chosen = LanguageModel.objects.filter(kind=kind, is_chosen=True).first()
        if chosen is None and built_in in needed_models():
            recipes.append(built_in)
        elif chosen and chosen.endpoint.is_embedded:
            recipes.append(recipe_named(chosen.name, workspace))
    return recipes


def check_own_database() -> None:
    if os.environ.get("DATABASE_URL"):
        try:
            connection.ensure_connection()
        except DatabaseError as error:
            raise _unreachable("DATABASE_URL", error) from error


def check_own_redis() -> None:
    if url := os.environ.get("REDIS_URL"):
        try:
            with Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as client:
                client.ping()
        except (RedisError, ValueError) as error:
            raise _unreachable("REDIS_URL", error) from error


def _unreachable(variable: str, error: Exception) -> UserError:
    reason = str(error).strip().splitlines()[0].rstrip(".")
    return UserError(
        f"Cannot use the server that {variable} names: {reason}. "
        f"Start that server, correct {variable}, or unset it to use the embedded one."
    )
