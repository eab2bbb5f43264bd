"""A worker that gives back the memory of a large report or launch, by starting afresh between two jobs."""

import logging
import os
import sys
from typing import Any

from simulacra_site.jobs.long_tasks import outgrown
from simulacra_site.jobs.worker import Worker

logger = logging.getLogger(__name__)


class RenewingWorker(Worker):
    """Only for a process that is nothing but a worker, since its whole command is run again."""

    renews = False

    def execute_job(self, *args: Any) -> None:
        super().execute_job(*args)
        if outgrown.is_set() and not self._stop_requested:
            self.renews = self._stop_requested = True

    def handle_warm_shutdown_request(self) -> None:
        self.renews = False
        super().handle_warm_shutdown_request()

    def work(self, *args: Any, **options: Any) -> bool:
        worked = super().work(*args, **options)
        if self.renews:
            logger.info("Starting afresh, to give back the memory that the last job took.")
            # The process keeps its id, so whatever supervises it sees no failure.
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        return worked
