"""The embedded PostgreSQL, reached only through a socket in a private folder."""

import shutil
import signal
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
import psycopg

from simulacra_site.local.daemons import Daemon, plain_environment, unrunnable
from simulacra_site.local.folders import prepare_sockets
from simulacra_site.local.processes import working_in
from simulacra_site.local.programs import POSTGRES
from simulacra_site.local.unprivileged import StandIn
from simulacra_site.workspace import DATABASE_NAME, DATABASE_PORT

SETTINGS = {
    "listen_addresses": "",
    "port": DATABASE_PORT,
    "max_connections": 200,
    "timezone": "UTC",
    "log_timezone": "UTC",
    # Statements and their details quote what participants said, and a log cannot be erased with their data.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    # A recycled file of the write-ahead log keeps its old contents, erased or not.
    "wal_recycle": "off",
    # A container's /dev/shm is often too small for parallel queries.
    "dynamic_shared_memory_type": "mmap",
    # With the usual 4 MB, the sums of a large study or run are worked out on the disk.
    "work_mem": "32MB",
}


class Postgres(Daemon):
    name = "postgres"
    title = "PostgreSQL"
    # Its "fast" shutdown: SIGTERM would wait for every client to leave.
    stop_signal = signal.SIGINT
    stop_seconds = 60

    @property
    def data(self) -> Path:
        return self.workspace.home / "postgres"

    @property
    def executables(self) -> Path:
        return POSTGRES.prefix(self._cache) / "bin"

    def install(self) -> None:
        POSTGRES.install(self._cache)

    def launch(self) -> None:
        prepare_sockets(self.workspace, shared_with=self._stand_in.uid if self._stand_in else None)
        if not self.data.exists():
            self._create_cluster()
        if self._stand_in:
            self._stand_in.give(self.workspace.sockets)
            self._stand_in.give(self.data)
        self.data.chmod(0o700)
        self.clean_up()
        # Nothing works in the data folder by now, but PostgreSQL would believe a pid that has been reused.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        self.spawn(
            [self.executables / "postgres", "-D", self._named(self.data), "-k", self.workspace.sockets, *settings],
            environment=plain_environment(),
            **self._options(self.data),
        )

    def answers(self) -> bool:
        try:
            psycopg.connect(
                host=str(self.workspace.sockets),
                port=DATABASE_PORT,
                user=DATABASE_NAME,
                dbname="postgres",
                connect_timeout=5,
            ).close()
        except psycopg.OperationalError:
            return False
        return True

    def strays(self) -> list[psutil.Process]:
        return working_in(self.data, "postgres") if (self.data / "postmaster.pid").exists() else []

    def clean_up(self) -> None:
        for suffix in ("", ".lock"):
            (self.workspace.sockets / f".s.PGSQL.{DATABASE_PORT}{suffix}").unlink(missing_ok=True)

    @cached_property
    def _stand_in(self) -> StandIn | None:
        return StandIn.if_root()

    @cached_property
    def _cache(self) -> Path:
        return self._stand_in.cache(self.workspace.cache) if self._stand_in else self.workspace.cache

    def _named(self, folder: Path) -> Path:
        return self._stand_in.path_from_within(folder) if self._stand_in else folder

    def _options(self, folder: Path) -> dict[str, Any]:
        return {"cwd": folder, **(self._stand_in.process_options if self._stand_in else {})}

    def _create_cluster(self) -> None:
        """Built aside and then renamed, so that an interrupted first start leaves no half-made database."""
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if self._stand_in:
            self._stand_in.give(draft)
        # The built-in locale sorts alike on every system, so no upgrade of the C library can spoil an index.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        self._set_up(draft, "initdb", f"--username={DATABASE_NAME}", "--auth=trust", "--no-instructions", *locale)
        self._set_up(draft, "postgres", "--single", "-c", "exit_on_error=on", sql=f"CREATE DATABASE {DATABASE_NAME}")
        draft.rename(self.data)

    def _set_up(self, folder: Path, program: str, *arguments: str, sql: str = "") -> None:
        with self.log.open("ab") as log:
            try:
                subprocess.run(
                    [self.executables / program, *arguments, *(["postgres"] if sql else [])],
                    env={**plain_environment(), "PGDATA": str(self._named(folder))},
                    input=sql.encode(),
                    stdout=log,
                    stderr=log,
                    check=True,
                    **self._options(folder),
                )
            except subprocess.CalledProcessError:
                raise self.failure("could not create its database") from None
            except OSError as error:
                raise unrunnable(self.title, self.executables / program, error) from error
