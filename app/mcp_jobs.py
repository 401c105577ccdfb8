"""Work for an MCP client, which may give up on a call after about a minute."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from ..schemas import Event

T = TypeVar("T")

HEARTBEAT_SECONDS = 2.0


class McpJob(Generic[T]):
    """Goes on when the call that started it is cancelled, so that a later call can collect its result."""

    def __init__(self, work: Callable[["McpJob[T]"], Awaitable[T]], thread_id: str | None = None) -> None:
        self.thread_id = thread_id
        self._doing = "Working"
        self.task = asyncio.ensure_future(work(self))

    def on_event(self, event: Event) -> None:
        data = event["data"]
        if event["type"] in ("thinking_step", "warning"):
            self._doing = data["message"]
        elif event["type"] == "progress":
            self._doing = f"{data['stage'].capitalize()} {data['done']:,} of {data['total']:,}"

    async def wait(self, report: Callable[[int, str], Awaitable[None]]) -> None:
        """Until it is done, reporting at once and then at a steady rate."""
        for count in itertools.count():
            await report(
                count, f"thread_id {self.thread_id}: {self._doing}" if self.thread_id else self._doing
            )
            await asyncio.wait([self.task], timeout=HEARTBEAT_SECONDS)
            if self.task.done():
                return
