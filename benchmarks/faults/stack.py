"""One `simulacra up` and all that it starts. Processes are signalled only by the ids that it recorded."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg
import redis

from simulacra_site.local.ports import LOOPBACK, status_of
from simulacra_site.local.processes import PidFile, end, is_alive
from simulacra_site.local.services import stop_everything
from simulacra_site.workspace import DATABASE_NAME, DATABASE_PORT, Workspace

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 240
NOT_INHERITED = ("OPENAI_", "SIMULACRA_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
# A drawn year of birth follows from the date, and is in every prompt. Here midnight is 22 hours away or more.
EARLY_MORNING_ZONE = f"Etc/GMT{(time.gmtime().tm_hour + 11) % 24 - 12:+}"


class Stuck(Exception):
    """Says what was waited for in vain."""


def wait_for(what: str, condition: Callable[[], Any], *, every: float = 0.2) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Stuck(f"Waited {PATIENCE_SECONDS} s for {what}.")
        time.sleep(every)


def environment_for(home: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    workspace = Workspace(home, Workspace.from_environment().cache)
    return {**inherited, **workspace.variables, "PYTHONPATH": str(REPOSITORY), "no_proxy": LOOPBACK}


def send(number: signal.Signals, processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Stack:
    def __init__(self, home: Path, *, port: int, endpoint_url: str, output: Path) -> None:
        self.workspace = Workspace(home, Workspace.from_environment().cache)
        self.port, self.output = port, output
        self.url = f"http://{LOOPBACK}:{port}"
        self._environment = environment_for(home) | {
            "OPENAI_BASE_URL": endpoint_url,
            "SIMULACRA_MODEL": "billed-chat",
            "SIMULACRA_MODEL_PRICES": "1,2",
            "SIMULACRA_EMBEDDING_MODEL": "billed-embeddings",
            "SIMULACRA_EMBEDDING_PRICE": "0.1",
            "SIMULACRA_TIME_ZONE": EARLY_MORNING_ZONE,
        }
        self._up: subprocess.Popen[bytes] | None = None
        self._connection: psycopg.Connection[Any] | None = None
        self._read_from = 0

    def start(self) -> None:
        """What a person does the first time, and a service manager after that."""
        with self.output.open("ab") as output:
            self._read_from = output.tell()
            command = [sys.executable, "-m", "simulacra_site", "up", "--port", str(self.port)]
            self._up = subprocess.Popen(
                command,
                env=self._environment,
                cwd=REPOSITORY,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        up = self._up
        wait_for("the stack to start", lambda: up.poll() is not None or "Simulacra is ready" in self._said())
        if up.poll() is not None:
            raise Stuck(f"The stack did not start: {self._said()[-500:]}")

    def has_workers(self) -> bool:
        """For the first start, when nothing has any cause to stop."""
        if "starting it again" in self._said():
            raise Stuck(f"The stack is broken before any fault: {self._said()[-500:]}")
        with self.redis() as connection:
            return connection.scard("rq:workers") == len(self.names("worker-*"))

    def _said(self) -> str:
        return self.output.read_bytes()[self._read_from :].decode(errors="replace")

    @property
    def sign_in_link(self) -> str:
        return next(line for line in self._said().splitlines() if line.startswith(self.url))

    def kill_supervisor(self) -> None:
        assert self._up
        self._up.kill()
        self._up.wait()

    def names(self, pattern: str = "*") -> list[str]:
        return sorted(path.stem for path in self.workspace.run.glob(f"{pattern}.pid"))

    def family(self, name: str) -> list[psutil.Process]:
        """A daemon, followed by its children. Empty if it is not running."""
        recorded = PidFile.read(self.workspace.run / f"{name}.pid")
        with suppress(psutil.NoSuchProcess):
            if leader := recorded and recorded.process():
                return [leader, *leader.children(recursive=True)]
        return []

    def answers(self) -> bool:
        """Pages, the database behind them, and Redis. Workers are judged by the work that they do."""
        try:
            with self.redis() as connection:
                connection.ping()
        except redis.RedisError:
            return False
        return status_of(self.port, "/health") == 200

    def redis(self) -> redis.Redis:
        return redis.Redis(unix_socket_path=str(self.workspace.sockets / "redis.sock"), socket_timeout=10)

    def sql(self, query: Any, *parameters: Any) -> list[tuple[Any, ...]]:
        """Waits for a database that is away."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                self._connection = self._connection or psycopg.connect(
                    host=str(self.workspace.sockets), port=DATABASE_PORT, user=DATABASE_NAME, autocommit=True
                )
                cursor = self._connection.execute(query, parameters or None)
                return cursor.fetchall() if cursor.description else []
            except psycopg.OperationalError as error:
                self._disconnect()
                if time.monotonic() > deadline:
                    raise Stuck(f"The database is away: {error}") from error
                time.sleep(0.2)

    def try_sql(self, query: Any) -> None:
        """For a statement that may bring the database down."""
        with suppress(psycopg.Error):
            assert self._connection
            self._connection.execute(query)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def stop(self) -> list[str]:
        """Returns the processes that the product had lost track of."""
        self._disconnect()
        stop_everything(self.workspace)
        if self._up:
            self._up.kill()
            self._up.wait()
        lost = {}
        for process in psutil.process_iter():
            # Only this stack works in its home, which the harness made.
            with suppress(psutil.Error):
                if Path(process.cwd()).is_relative_to(self.workspace.home) and is_alive(process):
                    lost[process] = " ".join(process.cmdline())
        end(lost, patience=1)
        return list(lost.values())
