"""Run a sync for an async caller."""

import asyncio
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from .results import Progress

T = TypeVar("T")

_SECONDS_BETWEEN_EVENTS = 0.25


async def sync_sources(sync: Callable[[Progress], T], announce: Callable[..., None]) -> T:
    """Stream its progress, and stop it when the run is cancelled: a thread cannot be stopped from outside."""
    loop, over, shown = asyncio.get_running_loop(), threading.Event(), 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal shown
        if over.is_set():
            raise asyncio.CancelledError
        if done == total or time.monotonic() - shown > _SECONDS_BETWEEN_EVENTS:
            shown = time.monotonic()
            loop.call_soon_threadsafe(partial(announce, "progress", stage=stage, done=done, total=total))

    try:
        return await asyncio.to_thread(sync, progress)
    finally:
        over.set()
