"""Shares daemons between commands: the first in starts one, any restarts it, and the last out stops it."""

import threading
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from simulacra_site.errors import UserError
from simulacra_site.local.daemons import Daemon
from simulacra_site.local.locks import Lock, exclusively
from simulacra_site.local.notices import notice
from simulacra_site.workspace import Workspace

LONGEST_PAUSE_SECONDS = 7
STEADY_SECONDS = 30


@dataclass
class _Use:
    daemon: Daemon
    claim: Lock
    restarts: int = 0
    restarted_at: float = field(default_factory=time.monotonic)

    @property
    def is_due(self) -> bool:
        pause = min(2**self.restarts - 1, LONGEST_PAUSE_SECONDS)
        return time.monotonic() >= self.restarted_at + pause


class Supervisor:
    """One command's hold on the daemons that it uses."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._uses: list[_Use] = []
        self._changing = threading.Lock()
        self.closing = threading.Event()
        # One for each daemon, so that a slow start holds up no other.
        self._watchers: list[threading.Thread] = []

    def use(self, daemon: Daemon) -> None:
        """Have the daemon running until this supervisor closes."""
        if self._is_using(daemon):
            return
        daemon.install()
        with self._changing, turn(daemon):
            if self.closing.is_set():
                raise UserError(f"{daemon.title} was not started, because Simulacra is stopping.")
            if self._is_using(daemon):
                return
            claim = Lock(_users(daemon))
            try:
                is_first = claim.try_take()
                claim.share()
                is_leftover = is_first and not (daemon.can_be_adopted and daemon.is_running() and daemon.answers())
                if is_leftover or not daemon.is_running():
                    daemon.start()
            except BaseException:
                claim.release()
                raise
            self._uses.append(use := _Use(daemon, claim))
            self._watchers.append(threading.Thread(target=self._watch, args=[use], name=daemon.name, daemon=True))
            self._watchers[-1].start()

    def _is_using(self, daemon: Daemon) -> bool:
        return any(use.daemon.name == daemon.name for use in self._uses)

    def close(self) -> None:
        with self._changing:
            self.closing.set()
        for watcher in self._watchers:
            watcher.join()
        # Dependants go first, so that another command never finds the database unused while workers are.
        for use in reversed(self._uses):
            use.claim.release()
            stop_unused([use.daemon])

    def _watch(self, use: _Use) -> None:
        while not self.closing.wait(0.5):
            try:
                if use.daemon.is_running():
                    if time.monotonic() > use.restarted_at + STEADY_SECONDS:
                        use.restarts = 0
                elif use.is_due and not self.closing.is_set():
                    self._restart(use)
            except Exception as error:
                # A full disk, say. It may pass, so the watch goes on.
                notice(str(error))

    def _restart(self, use: _Use) -> None:
        try:
            with turn(use.daemon):
                if not use.daemon.is_running():
                    notice(f"{use.daemon.title} stopped; starting it again. Its log is {use.daemon.log}.")
                    use.daemon.start()
        finally:
            use.restarts += 1
            use.restarted_at = time.monotonic()


def stop_unused(daemons: Iterable[Daemon]) -> bool:
    """Stop those that no living command uses. Returns whether any was running."""
    stopped = False
    for daemon in daemons:
        with turn(daemon), Lock(_users(daemon)) as claim:
            if claim.try_take():
                stopped |= daemon.stop()
    return stopped


def turn(daemon: Daemon) -> AbstractContextManager[Lock]:
    """Held to start or stop the daemon."""
    return exclusively(daemon.workspace.run / f"{daemon.name}.lock")


def _users(daemon: Daemon) -> Path:
    """Shared by every command that uses the daemon."""
    return daemon.workspace.run / f"{daemon.name}.users"
