"""Checks of PostgreSQL, Redis and the workers."""

from collections import Counter
from typing import Any

from django.conf import settings
from django.db import connection
from redis import Redis, RedisError
from rq import Worker

from simulacra_site.errors import UserError
from simulacra_site.local.doctor.findings import Finding, fine, problem, warning
from simulacra_site.local.workers import workers_of
from simulacra_site.schema import releases
from simulacra_site.schema.extension import HOW_TO_ADD
from simulacra_site.text import counted
from simulacra_site.workspace import Workspace

OLDEST_REDIS = 5


def database() -> Finding:
    version, encoding, size, may_create, connections, most = _row(
        "SELECT split_part(current_setting('server_version'), ' ', 1), current_setting('server_encoding'), "
        "pg_database_size(current_database()), coalesce(has_schema_privilege(current_schema(), 'CREATE'), false), "
        "(SELECT sum(numbackends) FROM pg_stat_database), current_setting('max_connections')::int"
    )
    if encoding != "UTF8":
        mend = "Create a database with ENCODING 'UTF8', and name it in DATABASE_URL."
        return problem("Database", f"Its encoding is {encoding}, which cannot hold every language.", mend)
    if not may_create:
        mend = "Have its administrator make that user the database's owner."
        return problem("Database", "The user in DATABASE_URL may not create tables.", mend)
    if connections > 0.8 * most:
        mend = "Raise max_connections, or lower WEB_CONCURRENCY or the number of workers."
        return warning("Database", f"{connections} of its {most} connections are in use.", mend)
    return fine("Database", f"PostgreSQL {version}, holding {size / 1e6:,.0f} MB.")


def pgvector() -> Finding:
    installed, is_available, is_superuser = _row(
        "SELECT max(installed_version), count(*) > 0, current_setting('is_superuser') = 'on' "
        "FROM pg_available_extensions WHERE name = 'vector'"
    )
    if installed:
        return fine("pgvector", f"Version {installed}.")
    if is_available and is_superuser:
        return fine("pgvector", "It will be added when the tables are created.")
    return problem("pgvector", f"It is not in this {'database' if is_available else 'server'}.", f"{HOW_TO_ADD}.")


def schema() -> Finding:
    try:
        releases.refuse_newer_database()
    except UserError as error:
        return problem("Tables", str(error))
    if not releases.applied_migrations():
        return warning("Tables", "There are none yet.", "Run `simulacra migrate` or `simulacra up`.")
    if pending := releases.pending_migrations():
        found = f"They are {counted(len(pending), 'migration')} behind this release."
        return warning("Tables", found, "Run `simulacra migrate` or `simulacra up`. Both back up first.")
    return fine("Tables", f"Up to date for Simulacra {releases.this_release()}.")


def secret_key() -> Finding:
    if releases.Label.read().has_other_key:
        return problem("Secret key", releases.OTHER_KEY)
    return fine("Secret key", "It is the one that the database was used with.")


def redis() -> Finding:
    try:
        with _redis() as client:
            about: Any = client.info()
    except RedisError:
        return fine("Redis", "It answers, and does not tell its version.")
    version = str(about["redis_version"])
    if int(version.partition(".")[0]) < OLDEST_REDIS:
        return problem("Redis", f"Version {version} is too old.", f"Use version {OLDEST_REDIS} or later.")
    if about.get("maxmemory") and about.get("maxmemory_policy") != "noeviction":
        return warning("Redis", "It drops keys when it is full.", "Set its maxmemory-policy to noeviction.")
    return fine("Redis", f"Version {version}.")


def served_queues() -> Counter[str]:
    with _redis() as client:
        return Counter(name for worker in Worker.all(client) for name in worker.queue_names())


def has_own_workers(workspace: Workspace) -> bool:
    return any(worker.is_running() for worker in workers_of(workspace))


def workers(queues: Counter[str]) -> Finding:
    if not queues:
        return warning("Workers", "None is running, so jobs wait.", "Start `simulacra up`, or `simulacra worker`.")
    for name in settings.RQ_QUEUES:
        if not queues[name]:
            return problem("Workers", f"None serves the {name} queue.", f"Start `simulacra worker {name}`.")
    return fine("Workers", " and ".join(f"{queues[name]} for {name}" for name in settings.RQ_QUEUES) + ".")


def _redis() -> Redis:
    return Redis.from_url(settings.WORKSPACE.redis_url, socket_connect_timeout=5, socket_timeout=5)


def _row(query: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()
