"""Where a library's files lie. Each is stored relative to the source that it was added with."""

import os
import sqlite3
from collections.abc import Container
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


def holder(path: Path, folders: Container[Path]) -> Path | None:
    """The one of `folders` that is this path or lies above it."""
    return next((folder for folder in (path, *path.parents) if folder in folders), None)


def load_sources(db: sqlite3.Connection, library_file: Path) -> dict[Path, Source]:
    """A source that was moved together with the home is found at its new place."""
    rows = db.execute("SELECT id, path, beside, identity FROM sources ORDER BY path").fetchall()
    stored = [Path(os.fsdecode(row[1])) for row in rows]
    roots, above = set(stored), {folder for path in stored for folder in path.parents}
    sources = {}
    for path, (id_, _, beside, identity_) in zip(stored, rows, strict=True):
        moved = absolute(library_file.parent / os.fsdecode(beside))
        if not holder(moved, roots) and moved not in above and not exists(path) and exists(moved):
            roots.add(path := moved)
        sources[path] = Source(id_, path, identity_)
    return sources


def locate(path: Path, sources: Container[Path]) -> Path:
    """The spelling by which the library knows this path, or will know it."""
    resolved = real(path)
    return path if not holder(resolved, sources) and holder(path, sources) else resolved


def save_source(db: sqlite3.Connection, path: Path, library_file: Path, id_: int | None = None) -> Source:
    found = folder_identity(path)
    beside = os.path.relpath(path, library_file.parent) if path.drive == library_file.drive else path
    row = id_, os.fsencode(path), os.fsencode(beside), found
    saved = db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, 0)", row)
    return Source(saved.lastrowid or 0, path, found)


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
