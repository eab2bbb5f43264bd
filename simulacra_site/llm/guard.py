"""Keeps a person's material from an endpoint that may not see it.

The rule belongs to a layer above this one, so the setting SUBJECT_RULE names it: a function from subjects' ids to a
`Clearance` for each one that is a real person.
"""

import asyncio
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol
from uuid import UUID

from asgiref.sync import sync_to_async
from django.conf import settings
from django.utils.module_loading import import_string

from simulacra_site.jobs.tasks import Excluded
from simulacra_site.llm.models import Endpoint, LanguageModel

# How long a job may go on believing that someone has not paused or withdrawn.
FRESH_SECONDS = 0.5


class Barred(Excluded):
    """The call was not sent."""


class Clearance(Protocol):
    def refusal(self, endpoint: Endpoint) -> str:
        """Why their material may not go there. Empty if it may."""


class Guard:
    """A job's. It looks a character up once, and a person a few times a second however many calls there are."""

    def __init__(self) -> None:
        self._rule: Callable[[Collection[UUID]], Mapping[UUID, Clearance]] = import_string(settings.SUBJECT_RULE)
        self._fictional: set[UUID] = set()
        self._people: dict[UUID, tuple[float, Clearance]] = {}
        self._looking = asyncio.Lock()

    async def admit(self, subjects: Sequence[UUID], model: LanguageModel) -> None:
        ids = [each if isinstance(each, UUID) else UUID(each) for each in subjects]
        if self._stale(ids):
            async with self._looking:
                if stale := self._stale(ids):
                    await sync_to_async(self.look_up)(stale)
        for subject in ids:
            if subject in self._people and (reason := self._people[subject][1].refusal(model.endpoint)):
                raise Barred(reason)

    def look_up(self, subjects: set[UUID]) -> None:
        """A task that does this as it loads items spares their calls the wait."""
        if unsure := subjects - self._fictional:
            found = self._rule(unsure)
            self._people |= {subject: (time.monotonic(), each) for subject, each in found.items()}
            self._fictional.update(unsure - found.keys())

    def _stale(self, subjects: Sequence[UUID]) -> set[UUID]:
        oldest = time.monotonic() - FRESH_SECONDS
        return {
            each
            for each in subjects
            if each not in self._fictional and (each not in self._people or self._people[each][0] <= oldest)
        }
