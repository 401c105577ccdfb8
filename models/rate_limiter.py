"""Limits how many model calls are in flight at once."""

import asyncio
import contextlib
from collections.abc import AsyncIterator


class RateLimiter:
    """A semaphore. An adaptive one halves on a rate limit, and gains one for each round of successes."""

    def __init__(self, most: int, adaptive: bool) -> None:
        self.limit = self._most = most
        self._adaptive = adaptive
        self._running = self._successes = self._cuts = 0
        self._freed = asyncio.Event()

    @contextlib.asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Yields a ticket for `throttled`."""
        while self._running >= self.limit:
            self._freed.clear()
            await self._freed.wait()
        self._running += 1
        try:
            yield self._cuts
        finally:
            self._running -= 1
            self._freed.set()

    def throttled(self, ticket: int) -> None:
        # Calls that set out together are refused together: that is one signal, not several.
        if self._adaptive and ticket == self._cuts:
            self.limit = max(1, self.limit // 2)
            self._cuts += 1
            self._successes = 0

    def succeeded(self) -> None:
        self._successes += 1
        if self._successes > self.limit and self.limit < self._most:
            self.limit += 1
            self._successes = 0
