"""Runs Django's management commands with the services that each one needs."""

import os
import sys
from contextlib import ExitStack

from django.core.management import execute_from_command_line
from django.utils.autoreload import DJANGO_AUTORELOAD_ENV

from simulacra_site.errors import UserError
from simulacra_site.local.model_keeper import serve_models_on_request
from simulacra_site.local.postgres import Postgres
from simulacra_site.local.services import supervised, use_stores
from simulacra_site.workspace import SETTINGS_MODULE, Workspace

NEED_NO_SERVICES = {
    "check",
    "collectstatic",
    "compilemessages",
    "diffsettings",
    "findstatic",
    "help",
    "makemessages",
    "startapp",
    "test",
    "version",
}
NEED_MODELS = {"rqworker", "rqworker-pool", "runserver"}


def manage(arguments: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", SETTINGS_MODULE)
    workspace = Workspace.from_environment()
    command = arguments[1] if len(arguments) > 1 else "help"
    try:
        with ExitStack() as stack:
            if _needs_services(command, arguments[2:]):
                supervisor = stack.enter_context(supervised(workspace))
                use_stores(supervisor)
                if command in NEED_MODELS:
                    serve_models_on_request(supervisor)
                if command == "dbshell" and workspace.embeds_database:
                    os.environ["PATH"] = os.pathsep.join([str(Postgres(workspace).executables), *os.get_exec_path()])
            execute_from_command_line(arguments)
    except UserError as error:
        sys.exit(f"manage.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _needs_services(command: str, options: list[str]) -> bool:
    if os.environ.get(DJANGO_AUTORELOAD_ENV) == "true":
        # runserver's parent process holds them, across reloads.
        return False
    if command.startswith("-") or {"-h", "--help"} & set(options):
        return False
    if command == "check":
        return any(option.startswith("--database") for option in options)
    return command not in NEED_NO_SERVICES
