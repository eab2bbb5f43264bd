"""Telling an outage, which passes, from a fault in the program."""

import errno
import shutil

from django.conf import settings
from django.db import InterfaceError, OperationalError

DATABASE_DOWN = (OperationalError, InterfaceError)
# Classes of SQLSTATE: connection, deadlock, lack of disk or memory, shutdown, input and output.
PASSING = ("08", "40", "53", "57P", "58")
DISK_FULL = "53100"
# Two of the files in which PostgreSQL logs its changes.
LEAST_FREE_BYTES = 32 * 2**20


def is_database_away(error: BaseException | None) -> bool:
    return isinstance(error, DATABASE_DOWN) and (_state_of(error) or PASSING[0]).startswith(PASSING)


def is_for_lack_of_room(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # PostgreSQL stops altogether if it cannot write its log.
    return is_database_away(error) and (_state_of(error) == DISK_FULL or is_disk_full())


def is_disk_full() -> bool:
    """That of a lab's own PostgreSQL cannot be seen from here."""
    workspace = settings.WORKSPACE
    return workspace.embeds_database and shutil.disk_usage(workspace.home).free < LEAST_FREE_BYTES


def _state_of(error: BaseException | None) -> str | None:
    return getattr(error and error.__cause__, "sqlstate", None)
