"""Limits how many items have a call out, so that one whose reply is being stored can leave its place to the next."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


class Places:
    def __init__(self, count: Callable[[], float]) -> None:
        self._count = count
        self._calls: Counter[str] = Counter()
        self._freed = asyncio.Condition()

    @asynccontextmanager
    async def held_by(self, item: str) -> AsyncIterator[None]:
        """Calls that one item makes side by side share its place."""
        async with self._freed:
            await self._freed.wait_for(lambda: item in self._calls or len(self._calls) < self._count())
            self._calls[item] += 1
        try:
            yield
        finally:
            self._calls[item] -= 1
            if not self._calls[item]:
                del self._calls[item]
                async with self._freed:
                    self._freed.notify_all()
