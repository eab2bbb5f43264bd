"""How far a job has come within one long item. It is kept in Redis, so it shows while a transaction is still open."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple
from uuid import UUID

import django_rq
from redis.exceptions import RedisError

KEPT_SECONDS = 3600
_listener: ContextVar[UUID | None] = ContextVar("listener", default=None)


class Step(NamedTuple):
    doing: str
    # Of the whole work, from 0 to 1.
    share: float


@contextmanager
def telling(job_id: UUID) -> Iterator[None]:
    token = _listener.set(job_id)
    try:
        yield
    finally:
        _listener.reset(token)


def tell(doing: str, share: float) -> None:
    """Does nothing outside a job, so a page or a command can call the same code."""
    if job_id := _listener.get():
        with suppress(RedisError):
            django_rq.get_connection("work").set(_key(job_id), json.dumps([doing, share]), ex=KEPT_SECONDS)


def last_step(job_id: UUID) -> Step | None:
    with suppress(RedisError):
        if told := django_rq.get_connection("work").get(_key(job_id)):
            return Step(*json.loads(told))
    return None


def _key(job_id: UUID) -> str:
    return f"simulacra:step:{job_id}"
