"""Run async code for a sync caller, in a script or in a notebook whose own loop is running."""

import asyncio
import contextvars
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

_T = TypeVar("_T")
_END: Any = object()
_CLEAN_UP_SECONDS = 10

# One loop serves every call, because a chat model's connections belong to the loop that opened them.
_loops: dict[tuple[int, int], asyncio.AbstractEventLoop] = {}
_starting = threading.Lock()
_thread = threading.local()


def wait_for(work: Awaitable[_T], context: contextvars.Context | None = None) -> _T:
    """The work's result. Ctrl-C cancels it, and waits for it to clean up."""
    loop, outcome, tasks = _loop(), Future[_T](), []

    async def run() -> None:
        try:
            outcome.set_result(await work)
        except BaseException as error:  # even SystemExit is the caller's, and must not end the loop
            outcome.set_exception(error)

    def start() -> None:
        tasks.append(loop.create_task(run(), context=context or contextvars.Context()))

    loop.call_soon_threadsafe(start)
    try:
        return outcome.result()
    finally:
        if not outcome.done():
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            outcome.exception(_CLEAN_UP_SECONDS)


def iterate(events: AsyncIterator[_T]) -> Iterator[_T]:
    context = contextvars.Context()
    try:
        while (event := wait_for(anext(events, _END), context)) is not _END:
            yield event
    finally:
        close: Callable[[], Awaitable[None]] = events.aclose  # type: ignore[attr-defined]
        wait_for(close(), context)


def _loop() -> asyncio.AbstractEventLoop:
    # Code that already runs on such a loop would wait for itself, so it gets the next one.
    key = os.getpid(), getattr(_thread, "depth", 0)
    with _starting:
        if key not in _loops:
            loop = _loops[key] = asyncio.new_event_loop()

            def serve() -> None:
                _thread.depth = key[1] + 1
                loop.run_forever()

            threading.Thread(target=serve, name="sourcebook", daemon=True).start()
        return _loops[key]
