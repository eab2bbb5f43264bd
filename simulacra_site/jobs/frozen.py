"""Frees the locks of a worker that has stopped without dying: frozen, suspended, or cut off from the network.

A worker's connections all bear its name, and its sweeper uses one every few seconds. So a long transaction of a living
worker is never mistaken for an abandoned one, as it would be by a timeout.
"""

import logging
import secrets

from django.db import connection

SILENCE_SECONDS = 15
PREFIX = "simulacra-worker-"
_CUT_OFF = """
    WITH theirs AS MATERIALIZED (
        SELECT pid, application_name, max(state_change) OVER (PARTITION BY application_name) AS heard
        FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user
            AND starts_with(application_name, %s) AND application_name <> current_setting('application_name')
    )
    SELECT application_name, pg_terminate_backend(pid) FROM theirs
    WHERE heard < statement_timestamp() - make_interval(secs => %s) AND pid IN (SELECT pid FROM pg_locks)
"""

logger = logging.getLogger(__name__)


def name_connections() -> None:
    """Those of every thread in this process, from now on."""
    connection.close()
    connection.settings_dict["OPTIONS"]["application_name"] = PREFIX + secrets.token_hex(6)


def cut_off_silent_workers() -> None:
    with connection.cursor() as cursor:
        cursor.execute(_CUT_OFF, [PREFIX, SILENCE_SECONDS])
        for name, _ in cursor:
            logger.warning("Ended a connection of %s, which held locks and had fallen silent.", name)
