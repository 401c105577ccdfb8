"""The home's checkpoints and store: one SQLite file that serves sync and async callers."""

import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

from langgraph.checkpoint.base import WRITES_IDX_MAP, BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import Op, Result
from langgraph.store.sqlite import SqliteStore

from .database import open_database, storage_errors
from .locks import ThreadLocks
from .namespace import in_storage_thread

FILE = "threads.db"

_SYNC_ONLY = (BaseCheckpointSaver.aget_tuple, SqliteSaver.aget_tuple)


@cache
def _langgraph_tables() -> str:
    """What LangGraph's `setup` makes, as one script. Run on the file itself, it could be killed half done."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        SqliteSaver(db).setup()
        SqliteStore(db).setup()
        return "\n".join(line for line in db.iterdump() if line not in ("BEGIN TRANSACTION;", "COMMIT;"))


def _connect(path: Path) -> sqlite3.Connection:
    connection = open_database(path, [_langgraph_tables()], "threads")
    connection.execute("PRAGMA secure_delete = ON")  # a deleted thread's text is gone from the file
    return connection


class AsyncFromSync(BaseCheckpointSaver[Any]):
    """Gives a sync checkpointer its async methods."""

    async def aget_tuple(self, *args: Any, **options: Any) -> CheckpointTuple | None:
        return await in_storage_thread(self.get_tuple, *args, **options)

    async def alist(self, *args: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for item in await in_storage_thread(lambda: list(self.list(*args, **options))):
            yield item

    async def aput(self, *args: Any, **options: Any) -> Any:
        return await in_storage_thread(self.put, *args, **options)

    async def aput_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        await in_storage_thread(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await in_storage_thread(self.delete_thread, thread_id)


def adapted(saver: BaseCheckpointSaver[Any]) -> BaseCheckpointSaver[Any]:
    """A view of any checkpointer that has async methods, and saves no half of a cancelled node's writes."""
    view: Any = copy(saver)
    if type(saver).aget_tuple in _SYNC_ONLY:
        view = AsyncFromSync(serde=saver.serde)
        for method in ("get_tuple", "list", "put", "put_writes", "delete_thread", "get_next_version"):
            setattr(view, method, getattr(saver, method))
    put_writes = view.aput_writes

    @wraps(put_writes)
    async def put_whole_writes(config: Any, writes: Sequence[tuple[str, Any]], *args: Any) -> None:
        # A node that was cancelled before its edge chose would pass for done, with nothing to follow.
        if any(isinstance(value, BaseException) for _, value in writes):
            writes = [write for write in writes if write[0] in WRITES_IDX_MAP]
        await put_writes(config, writes, *args)

    view.aput_writes = put_whole_writes
    return cast("BaseCheckpointSaver[Any]", view)


class HomeSaver(AsyncFromSync, SqliteSaver):
    def __init__(self, home: Path) -> None:
        self.path = home / FILE
        super().__init__(_connect(self.path))
        self.conn.isolation_level = "IMMEDIATE"  # a task's writes are saved all together, or not at all
        self.locks = ThreadLocks(home / "locks")

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with storage_errors(self.path), self.lock, self.conn:
            self.setup()
            cursor = self.conn.cursor()
            try:
                yield cursor
            finally:
                cursor.close()

    def close(self) -> None:
        with self.lock:  # a cancelled branch may still be writing, and SQLite would crash under it
            self.conn.close()

    def give_back_space(self) -> None:
        with self.cursor() as cursor:
            cursor.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")


class HomeStore(SqliteStore):
    def __init__(self, home: Path) -> None:
        self.path = home / FILE
        super().__init__(_connect(self.path))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        with storage_errors(self.path):
            try:
                return super().batch(ops)
            except sqlite3.OperationalError as error:
                # After a full disk the base class's COMMIT fails too, which hides the cause.
                if isinstance(error.__context__, sqlite3.Error):
                    raise error.__context__ from None
                raise

    def close(self) -> None:
        with self.lock:
            self.conn.close()

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await in_storage_thread(self.batch, list(ops))
