"""Looks at everything that a workspace depends on. It migrates nothing, and spends nothing unless asked."""

import os
from collections.abc import Iterator
from contextlib import ExitStack

from django.db import connections

from simulacra_site.errors import UserError
from simulacra_site.local.doctor import files, outside, stores
from simulacra_site.local.doctor.findings import Finding, fine, problem
from simulacra_site.local.postgres import Postgres
from simulacra_site.local.redis_server import Redis
from simulacra_site.local.services import supervised
from simulacra_site.local.site import check_own_database, check_own_redis, set_up_django, set_up_without_a_workspace
from simulacra_site.local.supervisor import Supervisor
from simulacra_site.workspace import Workspace


def examine(workspace: Workspace, *, call_models: bool = False, mail_to: str | None = None) -> Iterator[Finding]:
    folder = files.workspace_folder(workspace)
    yield folder
    yield from files.disks(workspace)
    is_new = workspace.embeds_database and not Postgres(workspace).data.exists()
    with ExitStack() as stack:
        try:
            if is_new or folder.is_problem:
                set_up_without_a_workspace()
            else:
                set_up_django(workspace)
        except (UserError, ValueError) as error:
            yield problem("Settings", str(error), "Correct that variable, and run `simulacra doctor` again.")
            return
        if is_new:
            yield fine("Database", "There is none yet. `simulacra up` creates it.")
        elif not folder.is_problem:
            yield from _services(stack.enter_context(supervised(workspace)), call_models=call_models)
        yield outside.address()
        yield outside.mail(to=mail_to)


def _services(supervisor: Supervisor, *, call_models: bool) -> Iterator[Finding]:
    workspace, is_usable, has_outside_workers = supervisor.workspace, False, False
    try:
        try:
            supervisor.use(Postgres(workspace)) if workspace.embeds_database else check_own_database()
        except UserError as error:
            yield problem("Database", str(error))
        else:
            schema = stores.schema()
            yield from (stores.database(), stores.pgvector(), schema)
            is_usable = schema.is_fine
        try:
            check_own_redis() if os.environ.get("REDIS_URL") else supervisor.use(Redis(workspace))
        except UserError as error:
            yield problem("Redis", str(error))
        else:
            queues = stores.served_queues()
            yield from (stores.redis(), stores.workers(queues))
            has_outside_workers = bool(queues) and not stores.has_own_workers(workspace)
        if is_usable:
            yield stores.secret_key()
            yield from files.old_backups(workspace)
            yield from outside.models(call=call_models, can_embed=not has_outside_workers)
    finally:
        connections.close_all()
