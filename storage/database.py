"""Keep files safe. A SQLite file is versioned, shared by processes, and never overwritten when damaged."""

import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import StorageError

BUSY_SECONDS = 60.0

_DAMAGED = "is damaged, and was left as it is. Restore it, or move it away to start afresh"
_CAUSES = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_FULL: "cannot be written: the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk may be full or failing",
    sqlite3.SQLITE_READONLY: "cannot be written: it or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check that its folder can be written to",
    sqlite3.SQLITE_BUSY: "is held by another process: try again when that has finished",
}


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    """Turn a fault of the file or the disk into a `StorageError` that names the file."""
    try:
        yield
    except sqlite3.Error as error:
        raise StorageError(f"{path} {_CAUSES.get(_code(error), 'cannot be used')} ({error}).") from error
    except OSError as error:
        raise StorageError(f"{path} cannot be used: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which then takes the place of `path`: whole, or not at all."""
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as hidden:
        yield (unfinished := Path(hidden, "part"))
        unfinished.replace(path)


@contextmanager
def transaction(connection: sqlite3.Connection, write: bool = True) -> Iterator[sqlite3.Connection]:
    """All of the block or none of it. With `write=False`, one consistent view for reading."""
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield connection
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def open_database(path: Path, migrations: Sequence[str], kind: str) -> sqlite3.Connection:
    """An autocommit connection to `path`, whose format version is the number of `migrations`.

    A file in a read-only folder opens for reading, and each write to it is refused.
    """
    with storage_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size == 1:  # SQLite would take it for empty, and write over it
            raise StorageError(f"{path} {_DAMAGED}.")
        connection = sqlite3.connect(
            address_of(path), uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            with transaction(connection, write=False):
                version = _version(connection, path, migrations, kind)
            _use_write_ahead_log(connection)
            if version < len(migrations):
                _migrate(connection, path, migrations, kind)
        except BaseException:
            connection.close()
            raise
    return connection


def address_of(path: Path) -> str:
    address = path.absolute().as_uri()
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    if writable or not path.exists():
        return address
    # With no log beside it nobody has the file open, and SQLite could not make one to read it by.
    return address + ("?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1")


def _version(connection: sqlite3.Connection, path: Path, migrations: Sequence[str], kind: str) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations):
        raise StorageError(
            f"{path} is a {kind} file of format {version}, newer than this sourcebook reads "
            f"({len(migrations)}). Upgrade sourcebook."
        )
    has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    if version == 0 and migrations and has_tables:
        raise StorageError(f"{path} is not a sourcebook {kind} file, and was left as it is.")
    return version


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            if connection.execute("PRAGMA page_count").fetchone()[0] == 0:
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            return
        except sqlite3.OperationalError as error:
            # SQLite does not wait by itself when two processes change the journal mode at once.
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _migrate(connection: sqlite3.Connection, path: Path, migrations: Sequence[str], kind: str) -> None:
    with transaction(connection):
        # Read again under the lock: another process may have got here first.
        for script in migrations[_version(connection, path, migrations, kind) :]:
            for statement in _statements(script):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(migrations)}")


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit, and so give up the lock."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
