"""The faults. Each does its damage, waits while it lasts, and lifts whatever the product cannot be asked to."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Literal

import psutil

from benchmarks.faults.disk import Ballast
from benchmarks.faults.endpoint import DROPPED, Endpoint, rate_limit
from benchmarks.faults.stack import Stack, Stuck, send, wait_for
from simulacra_site.local.processes import is_alive
from tests.fake_model import Raw, error


@dataclass
class Target:
    stack: Stack
    endpoint: Endpoint
    disk: Path
    random: Random
    # How long an endpoint stays away. Other faults that last take a share of it.
    outage_seconds: float
    # When the last signal had been delivered, which on a busy machine is a while after the fault began.
    signalled_at: float = 0

    def send(self, processes: list[psutil.Process], number: signal.Signals) -> None:
        send(number, processes)
        self.signalled_at = time.monotonic()

    def end(self, processes: list[psutil.Process], number: signal.Signals = signal.SIGKILL) -> None:
        self.send(processes, number)
        wait_for("a process to end", lambda: not any(map(is_alive, processes)), every=0.02)

    def family(self, name: str) -> list[psutil.Process]:
        if not (family := self.stack.family(name)):
            raise Stuck(f"{name} was not running when its turn came.")
        return family

    def worker(self) -> list[psutil.Process]:
        return self.family(self.random.choice(self.stack.names("worker-*")))


Strike = Callable[[Target], None]


def kill(name: str) -> Strike:
    """With its children."""
    return lambda target: target.end(target.family(name))


def stop(name: str, number: signal.Signals) -> Strike:
    """Its children are not signalled."""
    return lambda target: target.end(target.family(name)[:1], number)


def kill_supervisor(target: Target) -> None:
    """Workers do not fork, so their parent is `simulacra up`."""
    target.stack.kill_supervisor()
    time.sleep(target.outage_seconds / 12)


def kill_stack(target: Target) -> None:
    everything = [process for name in target.stack.names() for process in target.stack.family(name)]
    target.stack.kill_supervisor()
    target.end(everything)


def empty_redis(target: Target) -> None:
    with target.stack.redis() as connection:
        connection.flushall()


def freeze_worker(target: Target) -> None:
    """Half a minute, against a lease of 17 s."""
    frozen = target.worker()
    target.send(frozen, signal.SIGSTOP)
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


def hang(target: Target) -> None:
    with target.endpoint.hanging():
        time.sleep(target.outage_seconds)


def refuse(*refusals: Raw) -> Strike:
    def strike(target: Target) -> None:
        with target.endpoint.refusing(target.random.choice(refusals)):
            time.sleep(target.outage_seconds)

    return strike


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    strike: Strike
    # The calls that it may cost: those in flight as its signal lands, those sent until services are back, or none.
    costs: Literal["in flight", "until back", "nothing"]
    needs_disk: bool = False
    # Nothing outlives `simulacra up` to start it again, so the harness does, as systemd or Docker would.
    needs_restart: bool = False


KINDS = {
    kind.name: kind
    for kind in (
        Kind("worker", "`kill -9` of a worker", lambda target: target.end(target.worker()), "in flight"),
        Kind("parent", "`kill -9` of only the workers' parent", kill_supervisor, "until back", needs_restart=True),
        Kind("web", "`kill -9` of the web server", kill("web"), "nothing"),
        Kind("web-parent", "`kill -9` of only the web server's parent", stop("web", signal.SIGKILL), "nothing"),
        Kind("stack", "`kill -9` of the whole stack", kill_stack, "in flight", needs_restart=True),
        Kind("redis-emptied", "Redis emptied", empty_redis, "nothing"),
        Kind("redis-killed", "`kill -9` of Redis", kill("redis"), "nothing"),
        Kind("postgres-restarted", "PostgreSQL restarted", stop("postgres", signal.SIGINT), "until back"),
        Kind("postgres-killed", "`kill -9` of PostgreSQL", kill("postgres"), "until back"),
        Kind("frozen", "A worker frozen past its lease, then woken", freeze_worker, "in flight"),
        Kind("disk", "Disk full", fill_disk, "until back", needs_disk=True),
        Kind(
            "disk-log",
            "Disk full, crashing PostgreSQL",
            partial(fill_disk, at_end_of_log=True),
            "until back",
            needs_disk=True,
        ),
        Kind("hang", "Endpoint hangs", hang, "until back"),
        Kind("drop", "Endpoint drops connections", refuse(DROPPED), "until back"),
        Kind("429", "Endpoint answers 429", refuse(*map(rate_limit, (None, 2, 10))), "nothing"),
        Kind("503", "Endpoint answers 503", refuse(error(503, "Overloaded.")), "nothing"),
    )
}


def schedule(count: int, kinds: list[Kind], random: Random) -> list[Kind]:
    """Every kind equally often, in a shuffled order."""
    order: list[Kind] = []
    while len(order) < count:
        order += random.sample(kinds, len(kinds))
    return order[:count]
