"""Where a library's files lie. Each is stored relative to the source that it was added with."""

import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from .walking import identity


@dataclass(frozen=True)
class Source:
    id: int
    path: Path
    identity: str

    def stored(self, file: Path) -> bytes:
        return b"" if file == self.path else os.fsencode(file.relative_to(self.path).as_posix())

    def file(self, stored: bytes) -> Path:
        return self.path / os.fsdecode(stored)


def shown(path: str | Path) -> str:
    """A path as text that can be printed and stored, though its name is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (links must stay)


def real(path: Path) -> Path:
    """With links resolved, but for a link to a file, whose own name says its type."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (never raises)


def load_sources(db: sqlite3.Connection, library_file: Path) -> dict[int, Source]:
    """A source that was moved together with the home is found at its new place."""
    rows = db.execute("SELECT id, path, beside, identity FROM sources ORDER BY path").fetchall()
    sources = {id_: Source(id_, Path(os.fsdecode(path)), identity_) for id_, path, _, identity_ in rows}
    for id_, _, beside, identity_ in rows:
        moved = absolute(library_file.parent / os.fsdecode(beside))
        if not exists(sources[id_].path) and exists(moved):
            paths = [source.path for source in sources.values()]
            if not any(moved.is_relative_to(path) or path.is_relative_to(moved) for path in paths):
                sources[id_] = Source(id_, moved, identity_)
    return sources


def locate(path: Path, sources: list[Source]) -> Path:
    """The spelling by which the library knows this path, or will know it."""
    spellings = real(path), path
    return next((p for p in spellings if any(p.is_relative_to(s.path) for s in sources)), spellings[0])


def save_source(db: sqlite3.Connection, path: Path, library_file: Path, id_: int | None = None) -> Source:
    found = folder_identity(path)
    beside = os.path.relpath(path, library_file.parent) if path.drive == library_file.drive else path
    row = id_, os.fsencode(path), os.fsencode(beside), found
    saved = db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?) RETURNING id", row).fetchone()
    return Source(saved[0], path, found)


def folder_identity(path: Path) -> str:
    return identity((path if path.is_dir() else path.parent).stat())


def absorb(db: sqlite3.Connection, outer: Source, inner: Source) -> None:
    """Hand the files of `inner` to the new source around it."""
    for id_, path in db.execute("SELECT id, path FROM files WHERE source = ?", (inner.id,)).fetchall():
        row = outer.id, outer.stored(inner.file(path)), id_
        db.execute("UPDATE files SET source = ?, path = ? WHERE id = ?", row)
    forget_source(db, inner.id)


def forget_source(db: sqlite3.Connection, source: int) -> None:
    db.execute("DELETE FROM outages WHERE source = ?", (source,))
    db.execute("DELETE FROM sources WHERE id = ?", (source,))
