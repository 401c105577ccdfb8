"""Runs have an event loop of their own, so that however busy they are, requests are answered."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

_T = TypeVar("_T")


class RunLoop:
    def __init__(self) -> None:
        opened = Future[asyncio.AbstractEventLoop]()
        self._closing = asyncio.Event()

        async def stay_open() -> None:
            opened.set_result(asyncio.get_running_loop())
            await self._closing.wait()

        self._thread = threading.Thread(target=asyncio.run, args=(stay_open(),), name="runs", daemon=True)
        self._thread.start()
        self._loop = opened.result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def run(self, work: Callable[[], Coroutine[Any, Any, _T]]) -> _T:
        """The work's result. If the caller is cancelled so is the work, and its tidying is waited for."""
        tasks, ended = list[asyncio.Task[_T]](), Future[asyncio.Task[_T]]()

        def start() -> None:
            tasks.append(self._loop.create_task(work(), context=contextvars.Context()))
            tasks[0].add_done_callback(ended.set_result)

        self._loop.call_soon_threadsafe(start)
        waiting, stopping = asyncio.wrap_future(ended), False
        while not waiting.done():
            try:
                await asyncio.shield(waiting)
            except asyncio.CancelledError:
                if not stopping:  # a second cancel would cut the tidying short
                    self._loop.call_soon_threadsafe(lambda: tasks[0].cancel())
                stopping = True
        return waiting.result().result()
