"""Holding a request open while a worker writes its reply, without starving the pages of threads."""

import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest

from simulacra_site.errors import UserError

# Of a web process's 16 threads.
MOST_WAITING = 10
LOOK_SECONDS = 0.1
_places = threading.BoundedSemaphore(MOST_WAITING)


class Busy(UserError):
    status = 429


class HungUp(UserError):
    """Nobody is left to be told."""


@contextmanager
def place() -> Iterator[None]:
    if not _places.acquire(blocking=False):
        raise Busy(f"{MOST_WAITING} requests are waiting for replies already. Send this one again in a moment.")
    try:
        yield
    finally:
        _places.release()


def looks(request: HttpRequest, seconds: float) -> Iterator[None]:
    """Yields at once and then at intervals, until the time is up."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        rest()
        if _has_hung_up(request):
            raise HungUp
        yield


def rest() -> None:
    time.sleep(LOOK_SECONDS)


def _has_hung_up(request: HttpRequest) -> bool:
    """WSGI does not tell, but gunicorn lends its socket."""
    if (connection := request.META.get("gunicorn.socket")) is None:
        return False
    readable = select.poll()
    readable.register(connection, select.POLLIN)
    try:
        return bool(readable.poll(0)) and not connection.recv(1, socket.MSG_PEEK)
    except OSError:
        return True
