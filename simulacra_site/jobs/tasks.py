"""What a kind of job must say about its items. The runner does the rest."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Item, Job


class Pause(UserError):
    """Raised by a task when no item can succeed until someone mends the cause."""


class Halted(Pause):
    """Raised by a task that finds its job paused or cancelled, or its lease gone. The item stays to be done."""


class Excluded(UserError):
    """Fails one item for a reason of its own, which says nothing of how the next will fare."""


class Task(ABC):
    """Jobs store a subclass's dotted path, so a released one must stay importable there."""

    # True where each item builds on what the one before stored. A failure then stops the job.
    in_order = False
    # True where several workers may be at one job: its items must pass nothing to each other in memory.
    can_be_shared = False
    # True if it holds itself to `places`. Half as many items again are started, to take a place the moment it is free.
    keeps_to_places = False
    # True for work that calls no model and adds nothing, such as erasing or building a report.
    runs_when_archived = False

    def __init__(self, job: Job) -> None:
        self.job = job
        # Its lease moves this on. Past it, another worker may be doing the same items.
        self.leased_until = math.inf
        # This worker's part of the job's concurrency, once it has joined.
        self.places = 0

    def is_leased(self) -> bool:
        # Not the monotonic clock, which stands still while a computer sleeps.
        return time.time() < self.leased_until

    def load(self, items: Sequence[Item]) -> Sequence[Any]:
        """Read what a batch of items needs: one value for each, in order."""
        return [item.key for item in items]

    @abstractmethod
    async def perform(self, item: Item, loaded: Any) -> Any:
        """Do the slow part. It may run again after a crash, so it must store no result."""

    @abstractmethod
    def store(self, results: Sequence[tuple[Item, Any]]) -> None:
        """Write results. Runs once for each item, in the transaction that marks it done."""

    def finish(self) -> None:  # noqa: B027
        """Runs once, in the transaction that marks the job finished."""

    async def close(self) -> None:  # noqa: B027
        """Release what `perform` opened."""
