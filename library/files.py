"""What the library remembers of a file, to tell cheaply whether it changed."""

import hashlib
import os
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

from .places import Source

_COARSEST_CLOCK_NS = 2_000_000_000  # FAT's; within it, a second edit can leave the same times


def stamp_of(status: os.stat_result) -> str:
    """The ctime gives away an edit that kept the size and put the mtime back."""
    return f"{status.st_dev}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def content_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


@dataclass
class File:
    source: Source
    path: Path
    id: int | None = None
    stamp: str = ""
    hash: str = ""  # empty if the file must be read again
    reader: str = ""
    withheld: bool = False
    named: bool = False  # it was added by its own name
    has_problems: bool = False
    documents: int = 0
    status: os.stat_result | None = None  # as this sync found it
    fault: str = ""  # why it could not be opened
    same_bytes: bool = False
    untouched: bool = False  # its size and mtime are as they were

    @property
    def place(self) -> tuple[int, bytes]:
        return self.source.id, self.source.stored(self.path)

    @property
    def device(self) -> int:
        return int(self.stamp.partition(":")[0])

    def is_same_inode(self, status: os.stat_result) -> bool:
        """Whether this is the very file that was read, unedited. A rename changes only its ctime."""
        then, now = self.stamp.split(":"), stamp_of(status).split(":")
        return (then[:3], then[4]) == (now[:3], now[4])

    def refresh(self, max_mb: float) -> None:
        """Take the stamp and hash of the file as it is now."""
        assert self.status
        stamp = stamp_of(self.status)
        self.untouched = stamp.split(":")[1:3] == self.stamp.split(":")[1:3]
        # A stamp this recent proves nothing, so it is spoilt, and the next sync compares the bytes.
        recent = time.time_ns() - self.status.st_ctime_ns < _COARSEST_CLOCK_NS
        self.stamp = f"{stamp}:recent" if recent else stamp
        if self.status.st_size > max_mb * 1e6:
            self.hash = stamp  # it will be refused, so do not spend time on its bytes
            return
        try:
            self.hash = content_hash(self.path)
        except OSError as error:
            self.hash, self.fault = "", f"it cannot be opened: {error.strerror or error}"

    def edited_since_refresh(self) -> bool:
        try:
            return stamp_of(self.path.stat()) != self.stamp.removesuffix(":recent")
        except OSError:
            return True


def known_files(db: sqlite3.Connection, source: Source, under: Path) -> list[File]:
    prefix = source.stored(under)
    rows = db.execute(
        """SELECT path, id, stamp, hash, reader, withheld, named, problems != '[]',
                  (SELECT count(*) FROM documents WHERE file = files.id)
           FROM files WHERE source = ? AND path >= ? AND path <= ?""",
        (source.id, prefix, prefix + b"0" if prefix else b"\xff" * 300),  # "0" follows "/"
    )
    return [
        File(source, source.file(path), *rest)
        for path, *rest in rows
        if not prefix or path == prefix or path.startswith(prefix + b"/")
    ]
