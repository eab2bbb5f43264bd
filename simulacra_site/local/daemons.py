"""What every background process of a workspace has in common: a pid file, a log, a start and a stop."""

import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from simulacra_site.errors import UserError
from simulacra_site.local.interrupts import uninterrupted
from simulacra_site.local.processes import MARK_VARIABLE, PidFile, end
from simulacra_site.workspace import Workspace

START_SECONDS = 120
LOG_BYTES = 10_000_000


class Daemon(ABC):
    name: str
    title: str
    stop_signal = signal.SIGTERM
    stop_seconds = 5.0
    # Whether one that a killed command left behind is as good as new. Ours would hold old code and settings.
    can_be_adopted = True

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._child: subprocess.Popen[bytes] | None = None

    def install(self) -> None:  # noqa: B027
        """Fetch the program. Apart from `launch`, so that no lock of the workspace is held during a download."""

    @abstractmethod
    def launch(self) -> None:
        """Get ready, and call `spawn`."""

    def answers(self) -> bool:
        return True

    def strays(self) -> list[psutil.Process]:
        """Processes that are this daemon's though no pid file names them."""
        return []

    def clean_up(self) -> None:  # noqa: B027
        """Remove the files that only mean something while it runs."""

    @property
    def log(self) -> Path:
        return self.workspace.logs / f"{self.name}.log"

    @property
    def details(self) -> dict[str, str]:
        """What was noted when it was last started, by whichever command."""
        recorded = PidFile.read(self._pid_path)
        return recorded.details if recorded else {}

    def is_running(self) -> bool:
        if self._child:
            self._child.poll()
        recorded = PidFile.read(self._pid_path)
        return bool(recorded and recorded.process())

    def start(self) -> None:
        self._end_processes()
        self.launch()
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if not self.is_running() or time.monotonic() > deadline:
                self._end_processes()
                raise self.failure("did not start")
            time.sleep(0.03)

    def stop(self) -> bool:
        """Returns whether anything was running."""
        was_running = self._end_processes()
        self.clean_up()
        self._pid_path.unlink(missing_ok=True)
        return was_running

    def spawn(
        self,
        command: Sequence[str | Path],
        *,
        environment: dict[str, str],
        details: dict[str, str] | None = None,
        **options: Any,
    ) -> None:
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            self.log.replace(self.log.with_suffix(".old.log"))
        with self.log.open("ab") as log, uninterrupted():
            try:
                self._child = subprocess.Popen(
                    command,
                    env={**environment, MARK_VARIABLE: self._mark},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    # Out of reach of the terminal's Ctrl-C: another command may still need it.
                    start_new_session=True,
                    **{"cwd": self.workspace.home, **options},
                )
            except OSError as error:
                raise unrunnable(self.title, command[0], error) from error
            try:
                PidFile.of(self._child.pid, details).write(self._pid_path)
            except OSError as error:
                # Unrecorded, it could never be stopped, and every further try would add another.
                os.killpg(self._child.pid, signal.SIGKILL)
                self._child.wait()
                raise UserError(
                    f"{self.title} was not started, because {self._pid_path} cannot be written: {error.strerror}."
                ) from error

    def failure(self, what: str) -> UserError:
        lines = self.log.read_text(errors="replace").strip().splitlines()[-8:] if self.log.exists() else []
        telling = [line for line in lines if "error" in line.lower() or "FATAL" in line] or lines or ["it said nothing"]
        return UserError(f"{self.title} {what}: {telling[-1].strip()[:300].rstrip('.')}. See {self.log}.")

    @property
    def _pid_path(self) -> Path:
        return self.workspace.run / f"{self.name}.pid"

    @property
    def _mark(self) -> str:
        return f"{self.name} of {self.workspace.home}"

    def _end_processes(self) -> bool:
        recorded = PidFile.read(self._pid_path)
        leader = recorded.process() if recorded else None
        rest = []
        if leader:
            with suppress(psutil.Error):
                rest = leader.children(recursive=True)
            end([leader], asking=self.stop_signal, patience=self.stop_seconds)
        if recorded:
            rest += recorded.followers(self._mark)
        strays = self.strays()
        end(strays, asking=self.stop_signal, patience=self.stop_seconds)
        end(rest, asking=signal.SIGKILL, patience=1)
        if self._child:
            self._child.poll()
        return bool(leader or rest or strays)


def plain_environment() -> dict[str, str]:
    """For programs that are not ours: no API keys, and none of the user's PG… or OLLAMA_… settings."""
    return {"PATH": os.defpath, "LC_ALL": "C"}


def unrunnable(title: str, executable: str | Path, error: OSError) -> UserError:
    return UserError(
        f"Cannot run {title} at {executable}: {error.strerror}. Delete that installation to have it fetched again, "
        "or set SIMULACRA_CACHE to a folder where programs may run."
    )
