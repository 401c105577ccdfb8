"""Hand a session's events to those who follow it, without ever waiting for one of them."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable

from ...schemas import Event, Json
from ...storage.run_store import now

INBOX_SIZE = 64
_SECONDS_BETWEEN_LOOKS = 1.0  # at a run that another process drives

# A session's status, whether another process is running it, and its stored events past a number.
CatchUp = Callable[[str, int], Awaitable[tuple[Json, bool, list[Event]]]]


def status_event(status: Json) -> Event:
    return {"type": "status", "session_id": status["session_id"], "timestamp": now(), "data": status}


class Feed:
    def __init__(self, catch_up: CatchUp) -> None:
        self._catch_up = catch_up
        self._inboxes: dict[str, set[asyncio.Queue[Event | None]]] = {}

    def publish(self, event: Event) -> None:
        for inbox in self._inboxes.get(event["session_id"], ()):
            if inbox.full():  # its reader is slow, and will read what it missed from the store
                _empty(inbox)
                inbox.put_nowait(None)
            inbox.put_nowait(event)

    async def follow(self, session_id: str, after: int) -> AsyncGenerator[Event, None]:
        """Each event past `after`, once and in order, with a `status` whenever the follower is up to date."""
        inbox = asyncio.Queue[Event | None](INBOX_SIZE)
        self._inboxes.setdefault(session_id, set()).add(inbox)
        try:
            event: Event | None = None
            elsewhere = False
            while True:
                if event is None or event.get("seq", 0) > after + 1:
                    _empty(inbox)
                    status, elsewhere, stored = await self._catch_up(session_id, after)
                    while stored:
                        after = stored[0]["seq"]
                        yield stored.pop(0)
                    yield status_event(status)
                elif event.get("seq", after + 1) > after:
                    after = event.get("seq", after)
                    yield event
                try:
                    async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS if elsewhere else None):
                        event = await inbox.get()
                except TimeoutError:
                    event = None
        finally:
            self._inboxes[session_id].discard(inbox)
            if not self._inboxes[session_id]:
                del self._inboxes[session_id]


def _empty(inbox: asyncio.Queue[Event | None]) -> None:
    while not inbox.empty():
        inbox.get_nowait()
