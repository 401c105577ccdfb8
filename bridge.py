"""Run async code on another thread's event loop: for a sync caller, or to keep a server's own loop free.

anyio's portal will not do. Its cancellation strikes again at every `await`, which cuts LangGraph's clean-up
short.
"""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future, wait
from contextvars import Context, copy_context
from typing import Any, TypeVar

_T = TypeVar("_T")
_END: Any = object()
_CLEAN_UP_SECONDS = 10
_POLL_SECONDS = 0.1  # on Windows before Python 3.14, Ctrl-C cannot interrupt a wait on a lock

_thread = threading.local()


class LoopThread:
    def __init__(self, depth: int = 0) -> None:
        self._loop = asyncio.new_event_loop()

        def serve() -> None:
            _thread.depth = depth
            self._loop.run_forever()

        self._thread = threading.Thread(target=serve, name="sourcebook", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def wait_for(self, work: Awaitable[_T], context: Context) -> _T:
        """The work's result. Ctrl-C cancels it, and waits for it to clean up."""
        outcome, cancel = self._start(work, context)
        try:
            while not outcome.done():
                wait([outcome], _POLL_SECONDS)
        finally:
            if not outcome.done():
                cancel()
                wait([outcome], _CLEAN_UP_SECONDS)
        return outcome.result()

    async def run(self, work: Awaitable[_T]) -> _T:
        """The same for an async caller, whose cancellation cancels the work."""
        outcome, cancel = self._start(work, Context())
        waiting = asyncio.wrap_future(outcome)
        while not waiting.done():
            try:
                await asyncio.wait([waiting])
            except asyncio.CancelledError:
                cancel()
        return waiting.result()

    def _start(self, work: Awaitable[_T], context: Context) -> tuple[Future[_T], Callable[[], object]]:
        outcome, tasks = Future[_T](), list[asyncio.Task[None]]()

        async def run() -> None:
            try:
                outcome.set_result(await work)
            except BaseException as error:  # even SystemExit is the caller's, and must not end the loop
                outcome.set_exception(error)

        def cancel_once() -> None:  # a second time would cut the clean-up short
            if not tasks[0].cancelling():
                self._loop.call_soon(tasks[0].cancel)  # after its first step, or `run` could not catch it

        self._loop.call_soon_threadsafe(lambda: tasks.append(self._loop.create_task(run(), context=context)))
        return outcome, lambda: self._loop.call_soon_threadsafe(cancel_once)


# One loop serves every sync call, because a chat model's connections belong to the loop that opened them.
_shared: dict[tuple[int, int], LoopThread] = {}
_starting = threading.Lock()


def wait_for(work: Awaitable[_T], context: Context | None = None) -> _T:
    # Code that already runs on such a loop would wait for itself, so it gets the next one.
    key = os.getpid(), getattr(_thread, "depth", 0)
    with _starting:
        if key not in _shared:
            _shared[key] = LoopThread(key[1] + 1)
    return _shared[key].wait_for(work, context or Context())


def iterate(events: AsyncIterator[_T]) -> Iterator[_T]:
    """It runs in the caller's context, which holds a parent graph's config."""
    context = copy_context()
    try:
        while (event := wait_for(anext(events, _END), context)) is not _END:
            yield event
    finally:
        close: Callable[[], Awaitable[None]] = events.aclose  # type: ignore[attr-defined]
        wait_for(close(), context)
