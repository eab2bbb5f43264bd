"""The supervisor, when its disk is full or a daemon is slow to start."""

import errno
import threading
from pathlib import Path

import pytest

from simulacra_site.errors import UserError
from simulacra_site.local.daemons import Daemon, plain_environment
from simulacra_site.local.folders import prepare_home
from simulacra_site.local.supervisor import Supervisor
from simulacra_site.workspace import Workspace
from tests.local.commands import daemon, eventually, processes_of


class Sleeper(Daemon):
    title = "The sleeper"

    def __init__(self, workspace, name):
        super().__init__(workspace)
        self.name, self.is_ready = name, threading.Event()
        self.is_ready.set()

    def launch(self):
        self.spawn(["sleep", "600"], environment=plain_environment())

    def answers(self):
        return self.is_ready.is_set()


@pytest.fixture
def supervisor(tmp_path):
    prepare_home(workspace := Workspace(tmp_path / "home", tmp_path / "cache"))
    yield (supervisor := Supervisor(workspace))
    supervisor.close()
    assert processes_of(workspace) == []


def test_a_daemon_whose_pid_cannot_be_written_is_not_left_running(supervisor, monkeypatch):
    def no_room(path, text):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", no_room)

    with pytest.raises(UserError, match="No space left on device"):
        supervisor.use(Sleeper(supervisor.workspace, "one"))

    assert processes_of(supervisor.workspace) == []
    assert list(supervisor.workspace.run.glob("*.pid*")) == []


def test_a_daemon_that_is_slow_to_return_holds_up_no_other(supervisor):
    def kill_and_await_successor(name):
        (killed := daemon(supervisor.workspace, name)).kill()
        eventually(lambda: daemon(supervisor.workspace, name) not in (None, killed))

    supervisor.use(slow := Sleeper(supervisor.workspace, "slow"))
    supervisor.use(Sleeper(supervisor.workspace, "quick"))
    slow.is_ready.clear()

    kill_and_await_successor("slow")
    starting = daemon(supervisor.workspace, "slow")
    kill_and_await_successor("quick")

    assert daemon(supervisor.workspace, "slow") == starting
    slow.is_ready.set()
