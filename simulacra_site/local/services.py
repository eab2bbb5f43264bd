"""Has a workspace's services running for as long as a command needs them. Needs no Django."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from simulacra_site.local.daemons import Daemon
from simulacra_site.local.folders import prepare_home
from simulacra_site.local.interrupts import signals_as_interrupts, uninterrupted
from simulacra_site.local.model_keeper import serve_model, serve_models_on_request
from simulacra_site.local.model_recipes import Recipe, needed_models
from simulacra_site.local.model_server import ModelServer
from simulacra_site.local.notices import notice
from simulacra_site.local.postgres import Postgres
from simulacra_site.local.processes import PidFile, end
from simulacra_site.local.redis_server import Redis
from simulacra_site.local.supervisor import Supervisor, stop_unused, turn
from simulacra_site.local.web_server import WebServer
from simulacra_site.local.workers import workers_of
from simulacra_site.workspace import Workspace

COMMAND_STOP_SECONDS = 30


@contextmanager
def running_services(workspace: Workspace, *, models: bool = False) -> Iterator[None]:
    """Start whatever is not up yet, restart what dies, and afterwards stop what no other command uses."""
    with supervised(workspace) as supervisor:
        use_stores(supervisor)
        if models:
            use_models(supervisor, needed_models())
        yield


@contextmanager
def supervised(workspace: Workspace) -> Iterator[Supervisor]:
    """For commands that start their services step by step."""
    prepare_home(workspace)
    # This is how `down` finds the command, which would otherwise restart whatever `down` stopped.
    registration = workspace.run / f"{secrets.token_hex(6)}.command"
    with signals_as_interrupts():
        supervisor = Supervisor(workspace)
        try:
            PidFile.of(os.getpid()).write(registration)
            yield supervisor
        finally:
            with uninterrupted():
                supervisor.close()
                _clear_leftovers(workspace)
                registration.unlink(missing_ok=True)


def use_stores(supervisor: Supervisor) -> None:
    if supervisor.workspace.embeds_database:
        supervisor.use(Postgres(supervisor.workspace))
    if not os.environ.get("REDIS_URL"):
        supervisor.use(Redis(supervisor.workspace))


def use_models(supervisor: Supervisor, recipes: Iterable[Recipe]) -> None:
    """Load these now, and any other local model when a worker asks for it."""
    for recipe in recipes:
        serve_model(supervisor, recipe)
    serve_models_on_request(supervisor)


def use_workers(supervisor: Supervisor) -> None:
    workers = workers_of(supervisor.workspace)
    for worker in workers:
        supervisor.use(worker)
    if not all(worker.has_our_model_settings() for worker in workers):
        notice(
            "This workspace's workers were started with other model settings (OPENAI_… or SIMULACRA_…MODEL) "
            "and keep them. To use yours, run `simulacra down` first."
        )


def stop_everything(workspace: Workspace) -> bool:
    """End the commands that use this workspace, then whatever is left. Returns whether anything ran."""
    if not workspace.run.is_dir():
        return False
    prepare_home(workspace)
    registrations = list(workspace.run.glob("*.command"))
    commands = {process for path in registrations if (found := PidFile.read(path)) and (process := found.process())}
    end(commands, patience=COMMAND_STOP_SECONDS)
    for path in registrations:
        path.unlink(missing_ok=True)
    return _clear_leftovers(workspace) or bool(commands)


def _clear_leftovers(workspace: Workspace) -> bool:
    """Stop what a killed command or a failed start left behind."""
    dependants_first: list[Daemon] = [
        WebServer(workspace),
        *workers_of(workspace),
        ModelServer(workspace),
        Redis(workspace),
        Postgres(workspace),
    ]
    stopped = stop_unused(dependants_first)
    # No store may be starting meanwhile, or it would find its folder gone.
    with turn(Postgres(workspace)), turn(Redis(workspace)), suppress(OSError):
        workspace.sockets.rmdir()
    return stopped
