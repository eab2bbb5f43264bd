"""Outlasting a database that is away or full, so that what has been paid for is still stored."""

import logging
import time
from collections.abc import Callable
from itertools import count
from typing import TypeVar

from django.db import connection

from simulacra_site.outages import DATABASE_DOWN, is_database_away

RETRY_SECONDS = 0.5

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def patiently(write: Callable[[], Result], *, again: Callable[[], Result] | None = None) -> Result:
    """Try until the database takes it. A try whose reply was lost may have been stored: `again` must allow for that.

    All of a worker's database work shares this thread, so it starts nothing new for as long as this lasts.
    """
    tries = count()
    while True:
        try:
            return write()
        except DATABASE_DOWN as error:
            if connection.in_atomic_block or not is_database_away(error):
                raise
            if next(tries) == 0:
                logger.warning("Waiting for the database: %s", str(error).partition("\n")[0])
            connection.close()
            time.sleep(RETRY_SECONDS)
            write = again or write
