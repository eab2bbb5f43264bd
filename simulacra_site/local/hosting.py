"""The processes of a shared server. Each runs alone in the foreground, for Docker or systemd to supervise."""

import os
from pathlib import Path
from typing import NoReturn

from django.core.management import call_command
from django.db import connections

from simulacra_site.errors import UserError
from simulacra_site.local.database import require_prepared_database
from simulacra_site.local.site import check_own_database, check_own_redis, set_up_django
from simulacra_site.local.web_server import gunicorn_command
from simulacra_site.local.workers import WORKER_CLASS
from simulacra_site.workspace import Workspace

# Under the 30 s that Docker is told to wait.
FINISHING_SECONDS = 25


def serve_pages(workspace: Workspace, *, address: str) -> NoReturn:
    _get_ready(workspace)
    command = gunicorn_command(address, finishing_seconds=FINISHING_SECONDS)
    os.execv(command[0], command)


def work(workspace: Workspace, *, queue: str) -> None:
    _get_ready(workspace)
    call_command("rqworker", queue, worker_class=WORKER_CLASS, verbosity=0, skip_checks=False)


def beat() -> None:
    """A routine, which a worker reaches only after a sweep of the database."""
    if path := os.environ.get("SIMULACRA_HEARTBEAT_FILE"):
        check_own_redis()
        Path(path).touch()


def _get_ready(workspace: Workspace) -> None:
    if missing := [name for name in ("DATABASE_URL", "REDIS_URL") if not os.environ.get(name)]:
        raise UserError(f"Set {' and '.join(missing)}. For the embedded services, use `simulacra up` instead.")
    set_up_django(workspace)
    check_own_database()
    check_own_redis()
    require_prepared_database()
    connections.close_all()
