"""Many people acting at the same instant, each on a connection of their own."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from simulacra_site.errors import UserError


def at_once(*acts):
    """What each act returned, or the refusal that it met. Any other error, a deadlock too, fails the test."""
    together = threading.Barrier(len(acts), timeout=60)

    def perform(act):
        try:
            connection.ensure_connection()
            together.wait()
            return act()
        except UserError as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(acts)) as pool:
        return list(pool.map(perform, acts))


def accepted(outcomes):
    return [outcome for outcome in outcomes if not isinstance(outcome, UserError)]
