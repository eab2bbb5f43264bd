"""Gunicorn, serving the pages on loopback."""

import sys

import gunicorn.config

from simulacra_site.local.daemons import Daemon
from simulacra_site.local.ports import LOOPBACK, status_of
from simulacra_site.local.workers import site_environment
from simulacra_site.workspace import Workspace

# One process starts soonest, and pages mostly wait for the database. WEB_CONCURRENCY asks for more.
OPTIONS = (
    "--worker-class=gthread",
    "--threads=16",
    "--timeout=120",
    "--config=python:simulacra_site.local.gunicorn_settings",
)


class WebServer(Daemon):
    name = "web"
    title = "The web server"
    stop_seconds = 3
    can_be_adopted = False

    def __init__(self, workspace: Workspace, port: int = 0) -> None:
        super().__init__(workspace)
        self.port = port

    def launch(self) -> None:
        self.spawn(
            gunicorn_command(f"{LOOPBACK}:{self.port}", finishing_seconds=2),
            environment=site_environment(self.workspace),
            details={"port": str(self.port)},
        )

    def answers(self) -> bool:
        return status_of(self.port, "/health") is not None


def gunicorn_command(address: str, *, finishing_seconds: int) -> list[str]:
    command = [sys.executable, "-P", "-m", "gunicorn", f"--bind={address}", f"--graceful-timeout={finishing_seconds}"]
    if "control_socket_disable" in gunicorn.config.make_settings():
        # Every gunicorn of this user would share the one socket.
        command.append("--no-control-socket")
    return [*command, *OPTIONS, "simulacra_site.wsgi:application"]
