"""Reads a PDF's pages on all cores.

pdfium is not thread-safe, so the helpers are processes. They are started as `python -m` of this module:
multiprocessing would run a user's script again, or fork a server with all its threads.
The caller reads pages too, so it never waits for a worker to start. OCR stays with the caller, since its
models are large and use all cores themselves.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

from .pdf_file import open_pdf
from .pdf_page import Page
from .pdf_reading import read_page

_log = logging.getLogger(__name__)

_PAGES_BEFORE_WORKERS = 40  # fewer are read sooner than a process starts
_MEMORY_FOR_WORKERS = 450e6  # bytes. The rest of 1 GB is for the caller's pages, or its OCR.
_WORKER_MEMORY = 80e6  # besides its copies of the file
_IDLE_SECONDS = 5.0

_Result = tuple[int, Page | None]  # None for a page that the caller must read itself


def read_all_pages(
    data: bytes, document: Any, count: int, ocr: bool
) -> Generator[tuple[int, Page, str | None], None, None]:
    """Each page's number, the page and the cause of any loss, in the order in which they are finished."""
    waiting = deque(range(1, count + 1))
    results: SimpleQueue[_Result] = SimpleQueue()
    try:
        for _ in range(_pool.reserve(count, len(data))):
            threading.Thread(target=_help, args=(data, waiting, results), daemon=True).start()
        for _ in range(count):
            number = _next(waiting) if results.empty() else None
            number, page = (number, None) if number else results.get()
            yield (number, page, None) if page else (number, *read_page(document, number, ocr))
    finally:
        waiting.clear()


def _next(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _help(data: bytes, waiting: deque[int], results: SimpleQueue[_Result]) -> None:
    """Feeds one worker. If the worker fails, the caller reads its page, and so meets any fault itself."""
    worker = number = None
    try:
        worker = _pool.take_idle() or _Worker()
        worker.send(data)
        worker.receive()
        while number := _next(waiting):
            worker.send(number)
            results.put((number, worker.receive()))
        worker.send(None)
    except Exception as error:
        _log.warning("A process that reads PDF pages failed (%r), so the others read its share.", error)
        if number:
            results.put((number, None))
        if worker:
            worker.stop()
        worker = None
    finally:
        _pool.release(worker)


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the caller. The worker ends when its input closes.
        )

    def send(self, message: bytes | int | None) -> None:
        assert self._process.stdin
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def receive(self) -> Page | None:
        assert self._process.stdout
        page: Page | None = pickle.load(self._process.stdout)
        return page

    def stop(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


class _Pool:
    """Shares the cores among all threads that read, and keeps workers for the next file of a folder."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[_Worker, threading.Timer] = {}
        self._busy = self._pages = 0

    def reserve(self, pages: int, size: int) -> int:
        """How many workers a file gets."""
        fit = int(_MEMORY_FOR_WORKERS / (_WORKER_MEMORY + 2 * size))
        with self._lock:
            self._pages += pages
            worthwhile = (
                self._pages >= _PAGES_BEFORE_WORKERS and sys.executable and not hasattr(sys, "frozen")
            )
            count = max(min(min(cores() - 1, fit) - self._busy, pages // 2), 0) if worthwhile else 0
            self._busy += count
            return count

    def take_idle(self) -> _Worker | None:
        with self._lock:
            if not self._idle:
                return None
            worker, timer = self._idle.popitem()
            timer.cancel()
            return worker

    def release(self, worker: _Worker | None) -> None:
        with self._lock:
            self._busy -= 1
            if worker:
                timer = self._idle[worker] = threading.Timer(_IDLE_SECONDS, self._retire, [worker])
                timer.daemon = True
                timer.start()

    def _retire(self, worker: _Worker) -> None:
        with self._lock:
            if self._idle.pop(worker, None) is None:
                return
            self._pages = 0
        worker.stop()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)  # the pipes are the parent's


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """A worker's life: a file, its page numbers, None, and then the next file."""

    def reply(page: Page | None) -> None:
        pickle.dump(page, replies)
        replies.flush()

    while True:
        with open_pdf(pickle.load(requests)) as document:
            reply(None)
            while number := pickle.load(requests):
                page, cause = read_page(document, number, ocr=False)
                reply(None if cause else page)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        _serve(sys.stdin.buffer, sys.stdout.buffer)
