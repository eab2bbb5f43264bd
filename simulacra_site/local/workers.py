"""The RQ workers of a workspace. Chat has one to itself, so that a long run never delays a person."""

import hashlib
import os
import sys

from simulacra_site.local.daemons import Daemon
from simulacra_site.workspace import SETTINGS_MODULE, Workspace

WORKER_CLASS = "simulacra_site.jobs.renewing.RenewingWorker"
MODEL_VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_KEY", "SIMULACRA_MODEL", "SIMULACRA_EMBEDDING_MODEL")


class Worker(Daemon):
    # Leases make a killed worker harmless, so a busy one is not waited for.
    stop_seconds = 0.5
    can_be_adopted = False

    def __init__(self, workspace: Workspace, queue: str, number: int) -> None:
        super().__init__(workspace)
        self.queue = queue
        self.name = f"worker-{queue}-{number}"
        self.title = f"Worker {number} of the {queue} queue"

    def launch(self) -> None:
        self.spawn(
            [sys.executable, "-P", "-m", "django", "rqworker", self.queue, "--worker-class", WORKER_CLASS],
            environment=site_environment(self.workspace),
            details={"models": _model_settings()},
        )

    def has_our_model_settings(self) -> bool:
        return self.details.get("models") == _model_settings()


def workers_of(workspace: Workspace) -> list[Worker]:
    return [Worker(workspace, "work", 1), Worker(workspace, "work", 2), Worker(workspace, "chat", 1)]


def site_environment(workspace: Workspace) -> dict[str, str]:
    """For our own Django processes."""
    return {
        # Without it, macOS kills a process that forks after any use of a system framework.
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
        **os.environ,
        **workspace.variables,
        "DJANGO_SETTINGS_MODULE": SETTINGS_MODULE,
        "PYTHONUNBUFFERED": "1",
    }


def _model_settings() -> str:
    values = [os.environ.get(name, "") for name in MODEL_VARIABLES]
    return hashlib.sha256(repr(values).encode()).hexdigest()[:8]
