"""A thread's events: the one stream that the command line, the server and `on_event` all show."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import BaseStore

from ..errors import UsageError
from ..schemas import Event
from .namespace import Namespace
from .run_store import RunStore, now

Listener = Callable[[Event], None]


class EventLog:
    """Numbers and stores a thread's events, and only then tells the listener."""

    def __init__(self, store: BaseStore, thread_id: str, listener: Listener | None) -> None:
        if inspect.iscoroutinefunction(listener):
            raise UsageError("`on_event` should be a plain function, not an async one.")
        self.thread, self._listener = RunStore(store, thread_id), listener
        self._stored: Namespace[Any] = self.thread.events
        self._count: int | None = None

    async def add(self, kind: str, data: Mapping[str, Any]) -> None:
        if kind == "progress":
            return self.announce(kind, **data)
        if self._count is None:
            self._count = (await self._stored.get("count") or {"count": 0})["count"]
        self._count += 1
        event: Event = {**self._event(kind, data), "seq": self._count}
        await self._stored.put_all({str(self._count): event, "count": {"count": self._count}})
        if self._listener:
            self._listener(event)
        return None

    def announce(self, kind: str, /, **data: Any) -> None:
        """An event that only matters while it happens, so it has no number and is not kept."""
        if self._listener:
            self._listener(self._event(kind, data))

    def _event(self, kind: str, data: Mapping[str, Any]) -> Event:
        return {"type": kind, "session_id": self.thread.thread_id, "timestamp": now(), "data": dict(data)}
