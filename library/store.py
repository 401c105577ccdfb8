"""A library's file: its format, its connections and its one writer at a time."""

import os
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Literal

from ..storage.database import address_of, open_database, storage_errors, transaction
from .results import Progress

# Paths are bytes, because a file's name need not be text. Long columns come last, so that scans skip them.
MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    -- Counters of changes. They start anywhere, so that a new file is never taken for one that was cached.
    INSERT INTO meta VALUES ('texts', random() / 4), ('vectors', 0), ('embedding_model', NULL);

    CREATE TABLE sources (      -- the files and folders that were added; none lies within another
        id INTEGER PRIMARY KEY,
        path BLOB NOT NULL,
        beside BLOB NOT NULL,   -- the same, relative to this file
        identity TEXT NOT NULL  -- device and inode of its folder
    );
    CREATE TABLE outages (source INTEGER NOT NULL, path BLOB NOT NULL, reason TEXT NOT NULL);
    CREATE TABLE files (
        id INTEGER PRIMARY KEY,
        source INTEGER NOT NULL,
        path BLOB NOT NULL,     -- relative to the source, and empty for the source itself
        stamp TEXT NOT NULL,    -- device, size, mtime, ctime, inode
        hash TEXT NOT NULL,
        reader TEXT NOT NULL,   -- the code and settings that it was read with
        withheld INTEGER NOT NULL DEFAULT 0,  -- the user removed it, or some of its rows
        problems TEXT NOT NULL, -- JSON: [[page, cause]]
        UNIQUE (source, path)
    );
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY,
        file INTEGER NOT NULL,
        row TEXT UNIQUE,        -- the id of a .jsonl row
        title TEXT NOT NULL,
        version TEXT NOT NULL,  -- a hash of the text
        content TEXT NOT NULL,  -- a hash of all that was indexed
        date TEXT,
        pages INTEGER NOT NULL,
        passages INTEGER NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX documents_by_file ON documents (file);
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY,
        document INTEGER NOT NULL,
        start INTEGER NOT NULL,
        length INTEGER NOT NULL,  -- in terms
        digest INTEGER NOT NULL,  -- of the text that is embedded
        page INTEGER,
        headings TEXT NOT NULL,   -- one a line
        lead TEXT,                -- JSON: [start, page, text]
        names TEXT NOT NULL,      -- one a line
        text TEXT NOT NULL
    );
    CREATE INDEX passages_in_order ON passages (document, start, length, digest);
    CREATE TABLE vectors (
        digest INTEGER PRIMARY KEY,
        vector BLOB NOT NULL    -- little-endian float16; empty if the model does not know the language
    );

    CREATE VIRTUAL TABLE postings USING fts5 (
        head, body, entities, columnsize = 0, tokenize = "ascii tokenchars '_@#='"
    );
    CREATE VIRTUAL TABLE instances USING fts5vocab (postings, instance);
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (postings, row);
    """,
    """
    -- A document's id is this tag and its file's number. No number is used twice.
    INSERT INTO meta SELECT 'tag', printf('%06x', abs(value) % 16777216) FROM meta WHERE key = 'texts';
    INSERT INTO meta SELECT 'last_file', coalesce(max(id), 0) FROM files;

    ALTER TABLE sources ADD COLUMN linked INTEGER NOT NULL DEFAULT 0;  -- added only by way of links
    CREATE TABLE aliases (      -- other paths for a source, or for a place in it
        source INTEGER NOT NULL,
        path BLOB NOT NULL,     -- relative to the source
        alias BLOB NOT NULL,
        beside BLOB             -- a link's own path relative to this file, or NULL for a former place
    );
    CREATE TABLE links (        -- symbolic links inside the sources
        source INTEGER NOT NULL,
        path BLOB NOT NULL,
        target BLOB NOT NULL    -- relative to the link's folder
    );
    ALTER TABLE files ADD COLUMN named INTEGER NOT NULL DEFAULT 0;  -- it was added by its own name
    ALTER TABLE files ADD COLUMN notices TEXT NOT NULL DEFAULT '[]';  -- JSON: what was left out on purpose

    CREATE TABLE details (      -- none for a document of format 1, until it is read again
        document INTEGER PRIMARY KEY,
        part TEXT,                  -- the name of an attachment
        earlier TEXT NOT NULL,      -- the versions that earlier readers made of the same bytes
        metadata TEXT NOT NULL,     -- JSON: see `Metadata`
        page_labels TEXT NOT NULL   -- JSON: printed numbers by page, where they differ
    );
    ALTER TABLE passages ADD COLUMN caption TEXT NOT NULL DEFAULT '';  -- of the table that it is part of
    CREATE TABLE tables (
        id INTEGER PRIMARY KEY,
        document INTEGER NOT NULL,
        start INTEGER NOT NULL,
        end INTEGER NOT NULL,
        record TEXT NOT NULL    -- JSON: all but the rows, which are in the document's text
    );
    CREATE INDEX tables_in_order ON tables (document, start);
    """,
    """
    CREATE TABLE multilingual_vectors (  -- for passages, or questions, that the English model cannot read
        digest INTEGER PRIMARY KEY,
        model TEXT NOT NULL,
        vector BLOB NOT NULL
    );
    """,
]

_PATIENCE_SECONDS = 5


def meta(db: sqlite3.Connection, key: str) -> Any:
    return db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()[0]


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[tuple[sqlite3.Connection, int | None]] = []  # each with the inode that it opened
        weakref.finalize(self, _close, self._idle)
        self._lock = threading.Lock()
        self._copies: dict[tuple[int, int], Path] = {}

    @property
    def exists(self) -> bool:
        with storage_errors(self.path):
            return self.path.exists()

    @property
    def read_only(self) -> bool:
        writable = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
        return not writable and self._inode() is not None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            if self._idle and self._idle[-1][1] != self._inode():
                _close(self._idle)  # the file was deleted or replaced
            idle = self._idle.pop() if self._idle else None
        db, inode = idle or (self._open(), self._inode())
        try:
            with storage_errors(self.path):
                yield db
        finally:
            if self.read_only:
                db.close()  # such a connection would never see what the file's owner writes later
            else:
                with self._lock:
                    self._idle.append((db, inode))

    def _open(self) -> sqlite3.Connection:
        path = self._upgraded_copy() if self.read_only else None
        db = open_database(path or self.path, MIGRATIONS, "library")
        if path:
            db.execute("PRAGMA query_only = ON")
        return db

    def _upgraded_copy(self) -> Path | None:
        """A file of an older format that may not be written is upgraded in a temporary copy."""
        with self._lock, storage_errors(self.path):
            with closing(sqlite3.connect(address_of(self.path), uri=True)) as original:
                if not 0 < original.execute("PRAGMA user_version").fetchone()[0] < len(MIGRATIONS):
                    return None
                state = meta(original, "texts"), meta(original, "vectors")
                if state not in self._copies:
                    folder = tempfile.mkdtemp(prefix="sourcebook-")
                    weakref.finalize(self, shutil.rmtree, folder)
                    with closing(sqlite3.connect(Path(folder, self.path.name))) as copy:
                        original.backup(copy)
                    self._copies[state] = Path(folder, self.path.name)
            return self._copies[state]

    def _inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view, whatever is written meanwhile. Reading does not create the file."""
        with self.connection() if self.exists else closing(_empty()) as db, transaction(db, write=False):
            yield db

    @contextmanager
    def writing(self, changes: Literal["texts", "vectors"] | None) -> Iterator[sqlite3.Connection]:
        """One transaction. `changes` tells every process which of its caches is stale."""
        with self.connection() as db, transaction(db):
            yield db
            db.execute("UPDATE meta SET value = value + 1 WHERE key = ?", (changes,))

    @contextmanager
    def sole_writer(self, progress: Progress) -> Iterator[None]:
        """Wait for any other add or remove. The system frees the lock of a process that dies."""
        from filelock import FileLock, Timeout

        if self.read_only:
            yield
            return
        lock = FileLock(f"{self.path}.lock")
        with self.connection():
            try:
                lock.acquire(timeout=1)
            except Timeout:
                progress("waiting for another add", 0, 1)
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_busy(self) -> bool:
        """Whether another add or remove is at work, and stays so for a few seconds."""
        from filelock import FileLock, Timeout

        try:
            with FileLock(f"{self.path}.lock", timeout=_PATIENCE_SECONDS):
                return False
        except Timeout:
            return True

    @contextmanager
    def snapshot(self) -> Iterator["Store"]:
        """A store whose reads all see this moment. Its writes go to the file as usual."""
        with self.reading() as db:
            meta(db, "texts")  # a transaction takes its view at its first read
            with closing(_Snapshot(self, db)) as frozen:
                yield frozen

    def give_space_back(self) -> None:
        with self.connection() as db:
            db.executescript("PRAGMA incremental_vacuum")  # `execute` would free one page

    def problems(self) -> list[str]:
        strays = {
            "files without a source": "files WHERE source NOT IN (SELECT id FROM sources)",
            "documents without a file": "documents WHERE file NOT IN (SELECT id FROM files)",
            "documents that lack passages": """documents WHERE passages !=
                (SELECT count(*) FROM passages WHERE document = documents.id)""",
            "tables without a document": "tables WHERE document NOT IN (SELECT id FROM documents)",
            "passages without a document": "passages WHERE document NOT IN (SELECT id FROM documents)",
            "passages missing from the index": "passages WHERE id NOT IN (SELECT rowid FROM postings)",
            "index entries without a passage": "postings WHERE rowid NOT IN (SELECT id FROM passages)",
        }
        with self.reading() as db:
            found = [line for (line,) in db.execute("PRAGMA integrity_check(5)") if line != "ok"]
            for what, rows in strays.items():
                if count := db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]:
                    found.append(f"{count} {what}")
        if not self.read_only:
            with self.connection() as db:
                db.execute("INSERT INTO postings (postings) VALUES ('integrity-check')")
        return [f"{self.path} is damaged: {problem}." for problem in found]

    def close(self) -> None:
        with self._lock:
            _close(self._idle)


class _Snapshot(Store):
    def __init__(self, store: Store, db: sqlite3.Connection) -> None:
        vars(self).update(vars(store))
        self._db: sqlite3.Connection | None = db
        self._turn = threading.RLock()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._turn, storage_errors(self.path), ExitStack() as stack:
            yield self._db or stack.enter_context(super().reading())

    def close(self) -> None:
        """Waits for a thread that is still reading, as one of a cancelled run may be."""
        with self._turn:
            self._db = None


def _empty() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    db.executescript("".join(MIGRATIONS))
    return db


def _close(idle: list[tuple[sqlite3.Connection, int | None]]) -> None:
    while idle:
        idle.pop()[0].close()
