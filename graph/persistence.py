"""The home's checkpoints and store: one SQLite file that serves sync and async callers."""

import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import Op, Result
from langgraph.store.sqlite import SqliteStore

from ..runs.shelf import in_storage_thread
from ..storage.database import open_database, storage_errors
from .locks import ThreadLocks

FILE = "threads.db"

# LangGraph's own tables. Made here in one transaction, since its set-up can be killed half done.
MIGRATIONS = [
    """
    CREATE TABLE checkpoints (
        thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT '', checkpoint_id TEXT NOT NULL,
        parent_checkpoint_id TEXT, type TEXT, checkpoint BLOB, metadata BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id));
    CREATE TABLE writes (
        thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT '', checkpoint_id TEXT NOT NULL,
        task_id TEXT NOT NULL, task_path TEXT NOT NULL DEFAULT '', idx INTEGER NOT NULL,
        channel TEXT NOT NULL, type TEXT, value BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx));
    CREATE TABLE store (
        prefix TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
        created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, updated_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
        expires_at TIMESTAMP, ttl_minutes REAL, PRIMARY KEY (prefix, key));
    CREATE TABLE store_migrations (v INTEGER PRIMARY KEY);
    INSERT INTO store_migrations VALUES (0), (1), (2), (3), (4);
    """
]


def _connect(path: Path) -> sqlite3.Connection:
    connection = open_database(path, MIGRATIONS, "threads")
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

    async def aput_writes(self, config: Any, writes: Any, *args: Any, **options: Any) -> None:
        # A node that was cancelled before its edge chose would pass for done, with nothing to follow.
        if any(channel == "__error__" for channel, _ in writes):
            writes = [write for write in writes if write[0] in ("__error__", "__resume__")]
        await in_storage_thread(self.put_writes, config, writes, *args, **options)

    async def adelete_thread(self, thread_id: str) -> None:
        await in_storage_thread(self.delete_thread, thread_id)


def for_async_callers(saver: BaseCheckpointSaver[Any]) -> BaseCheckpointSaver[Any]:
    """The checkpointer itself if it has async methods, or else a view of it that has."""
    kind = type(saver)
    if kind.aget_tuple not in (BaseCheckpointSaver.aget_tuple, SqliteSaver.aget_tuple):
        return saver
    view = AsyncFromSync(serde=saver.serde)
    for method in ("get_tuple", "list", "put", "put_writes", "delete_thread", "get_next_version"):
        setattr(view, method, getattr(saver, method))
    return view


class HomeSaver(AsyncFromSync, SqliteSaver):
    def __init__(self, home: Path) -> None:
        self.path = home / FILE
        super().__init__(_connect(self.path))
        self.conn.isolation_level = "IMMEDIATE"  # a task's writes are saved all together, or not at all
        self.is_setup = True
        self.locks = ThreadLocks(home / "locks")

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with storage_errors(self.path), self.lock, self.conn:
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
