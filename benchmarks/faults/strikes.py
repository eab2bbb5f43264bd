"""The faults. Each does its damage, waits while it lasts, and lifts whatever the product cannot be asked to."""

import signal
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import psutil

from benchmarks.faults.disk import Ballast
from benchmarks.faults.endpoint import DROPPED, Endpoint, rate_limit
from benchmarks.faults.stack import Stack, Stuck, send, wait_for
from simulacra_site.local.processes import is_alive
from tests.fake_model import error


@dataclass
class Target:
    stack: Stack
    endpoint: Endpoint
    disk: Path
    random: Random
    # How long an endpoint stays away. Other faults that last take a share of it.
    outage_seconds: float

    def family(self, name: str) -> list[psutil.Process]:
        if not (family := self.stack.family(name)):
            raise Stuck(f"{name} was not running when its turn came.")
        return family

    def worker(self) -> list[psutil.Process]:
        return self.family(self.random.choice(self.stack.names("worker-*")))


def _end(processes: list[psutil.Process], number: signal.Signals = signal.SIGKILL) -> None:
    send(number, processes)
    wait_for("a process to end", lambda: not any(map(is_alive, processes)), every=0.02)


def kill_supervisor(target: Target) -> None:
    """Workers do not fork, so their parent is `simulacra up`."""
    target.stack.kill_supervisor()
    time.sleep(target.outage_seconds / 12)


def kill_stack(target: Target) -> None:
    everything = [process for name in target.stack.names() for process in target.stack.family(name)]
    target.stack.kill_supervisor()
    _end(everything)


def empty_redis(target: Target) -> None:
    with target.stack.redis() as connection:
        connection.flushall()


def freeze_worker(target: Target) -> None:
    """Half a minute, against a lease of 20 s."""
    frozen = target.worker()
    send(signal.SIGSTOP, frozen)
    try:
        time.sleep(target.outage_seconds / 2)
    finally:
        send(signal.SIGCONT, frozen)


def fill_disk(target: Target, *, at_end_of_log: bool = False) -> None:
    """PostgreSQL refuses writes when a table cannot grow, and crashes when its write-ahead log cannot."""
    ballast = Ballast(target.disk)
    target.stack.sql("SELECT 1")
    try:
        ballast.fill()
        if at_end_of_log:
            target.stack.try_sql("SELECT pg_switch_wal()")
        ballast.keep_full(target.outage_seconds / 3)
    finally:
        ballast.remove()


def _lasting(trouble: Callable[[Target], AbstractContextManager[None]]) -> Callable[[Target], None]:
    def strike(target: Target) -> None:
        with trouble(target):
            time.sleep(target.outage_seconds)

    return strike


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    strike: Callable[[Target], None]
    # Whether it can cost only the calls in flight at its first moment, and none that are sent later.
    is_sudden: bool = False
    needs_disk: bool = False
    # Nothing outlives `simulacra up` to start it again, so the harness does, as systemd or Docker would.
    needs_restart: bool = False


KINDS = {
    kind.name: kind
    for kind in (
        Kind("worker", "`kill -9` of a worker", lambda target: _end(target.worker()), is_sudden=True),
        Kind("parent", "`kill -9` of only the workers' parent", kill_supervisor, needs_restart=True),
        Kind("web", "`kill -9` of the web server", lambda target: _end(target.family("web")), is_sudden=True),
        Kind(
            "web-parent",
            "`kill -9` of only the web server's parent",
            lambda target: _end(target.family("web")[:1]),
            is_sudden=True,
        ),
        Kind("stack", "`kill -9` of the whole stack", kill_stack, is_sudden=True, needs_restart=True),
        Kind("redis-emptied", "Redis emptied", empty_redis, is_sudden=True),
        Kind("redis-killed", "`kill -9` of Redis", lambda target: _end(target.family("redis")), is_sudden=True),
        Kind(
            "postgres-restarted",
            "PostgreSQL restarted",
            lambda target: _end(target.family("postgres")[:1], signal.SIGINT),
        ),
        Kind("postgres-killed", "`kill -9` of PostgreSQL", lambda target: _end(target.family("postgres"))),
        Kind("frozen", "A worker frozen past its lease, then woken", freeze_worker, is_sudden=True),
        Kind("disk", "Disk full", fill_disk, needs_disk=True),
        Kind(
            "disk-log",
            "Disk full, crashing PostgreSQL",
            lambda target: fill_disk(target, at_end_of_log=True),
            needs_disk=True,
        ),
        Kind("hang", "Endpoint hangs", _lasting(lambda target: target.endpoint.hanging())),
        Kind("drop", "Endpoint drops connections", _lasting(lambda target: target.endpoint.refusing(DROPPED))),
        Kind(
            "429",
            "Endpoint answers 429",
            _lasting(lambda target: target.endpoint.refusing(rate_limit(target.random.choice([None, 2, 10])))),
        ),
        Kind("503", "Endpoint answers 503", _lasting(lambda target: target.endpoint.refusing(error(503, "Busy.")))),
    )
}


def schedule(count: int, kinds: list[Kind], random: Random) -> list[Kind]:
    """Every kind equally often, in a shuffled order."""
    order: list[Kind] = []
    while len(order) < count:
        order += random.sample(kinds, len(kinds))
    return order[:count]
