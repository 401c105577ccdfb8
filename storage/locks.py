"""One process at a time runs a thread. The system lets go of a lock when its process dies."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..errors import BusyError
from ..evidence import digest
from .database import storage_errors
from .namespace import in_storage_thread

# Long enough to outlast a listing's look at the lock.
_WAIT_SECONDS = 0.3


class ThreadLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @asynccontextmanager
    async def hold(self, thread_id: str) -> AsyncIterator[None]:
        lock, deadline = self._lock(thread_id), time.monotonic() + _WAIT_SECONDS
        try:
            while not await in_storage_thread(self._take, lock):
                if time.monotonic() > deadline:
                    raise BusyError(
                        f"Thread '{thread_id}' is running now. Wait for it to end, or stop it first."
                    )
                await asyncio.sleep(0.05)
            yield
        finally:
            await asyncio.shield(in_storage_thread(lock.release))

    def is_held(self, thread_id: str) -> bool:
        lock = self._lock(thread_id)
        if not Path(lock.lock_file).exists():
            return False
        with suppress(Timeout, PermissionError), lock.acquire(blocking=False):
            return False
        return True

    def discard(self, thread_id: str) -> None:
        Path(self._lock(thread_id).lock_file).unlink(missing_ok=True)

    def _lock(self, thread_id: str) -> BaseFileLock:
        return FileLock(self._folder / f"{digest(thread_id)}.lock", thread_local=False)

    def _take(self, lock: BaseFileLock) -> bool:
        with storage_errors(self._folder), suppress(Timeout):
            self._folder.mkdir(exist_ok=True)
            return bool(lock.acquire(blocking=False))
        return False
