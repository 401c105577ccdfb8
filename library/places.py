"""Where a library's files lie. Every path is resolved here.

A file is stored relative to the source that it was added with, so a source keeps its id and its documents
when its folder moves.
"""

import os
import sqlite3
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path

from .walking import identity, is_walked

_SAMPLE = 40  # files that are looked for, to tell a copy of a source from another folder


@dataclass(frozen=True)
class Source:
    id: int
    path: Path
    identity: str
    linked: bool = False  # it was added only by way of links

    def stored(self, file: Path) -> bytes:
        return b"" if file == self.path else os.fsencode(file.relative_to(self.path).as_posix())

    def file(self, stored: bytes) -> Path:
        return self.path / os.fsdecode(stored)


@dataclass(frozen=True)
class AddedLink:
    """A path that was added, and led through a symbolic link."""

    row: int
    path: Path
    target: Path  # where it led
    source: Source


class Places:
    def __init__(self, db: sqlite3.Connection, library_file: Path) -> None:
        self.sources: dict[Path, Source] = {}
        self.added_links: list[AddedLink] = []
        self._former: dict[Path, Path] = {}  # places that have moved, and where they are today
        self._load_sources(db, library_file)
        by_id = {source.id: source for source in self.sources.values()}
        for row, id_, stored, alias, beside in db.execute("SELECT rowid, * FROM aliases").fetchall():
            written, target = _path(alias), by_id[id_].file(stored)
            if beside is None:
                self._former[written] = target
                continue
            moved = absolute(library_file.parent / _path(beside))
            # It went along with the home if a link lies at the same place relative to that.
            path = moved if exists(moved) and real(moved) != moved else written
            if path != written:
                self._former[written] = path
            self.added_links.append(AddedLink(row, path, target, by_id[id_]))
        # The symbolic links inside the sources, by where they lead.
        self._links: dict[Path, list[tuple[int, Path]]] = {}
        for id_, stored, target in db.execute("SELECT source, path, target FROM links"):
            link = by_id[id_].file(stored)
            self._links.setdefault(absolute(link.parent / _path(target)), []).append((id_, link))

    def repointed_links(self) -> list[AddedLink]:
        return [link for link in self.added_links if exists(link.path) and real(link.path) != link.target]

    def source_of(self, path: Path) -> Source | None:
        root = holder(path, self.sources)
        return self.sources[root] if root else None

    def locate(self, path: str | Path) -> Path:
        """The spelling by which the library knows this path, or will know it."""
        given = absolute(os.fspath(path).replace("\0", "\\0"))  # the system refuses to look for a NUL
        resolved = real(given)
        return given if not holder(resolved, self.sources) and holder(given, self.sources) else resolved

    def find(self, path: str | Path) -> Path:
        """As `locate`, but a path from before a move or a copy means the same thing at its new place."""
        found, given = self.locate(path), absolute(path)
        if self._former and not holder(found, self.sources) and (former := holder(given, self._former)):
            given = self._former[former] / given.relative_to(former)
            found = self.locate(given)
        # A link that is broken, or was pointed elsewhere since the last sync, still means what it led to.
        for link in self.added_links if not holder(found, self.sources) else ():
            if given.is_relative_to(link.path):
                return link.target / given.relative_to(link.path)
        return found

    def behind_links(self, paths: Iterable[Path]) -> set[Path]:
        """The other places where the library keeps files that these paths reach through links."""
        if not self._links:
            return set()
        paths, reached = set(paths), set()
        above = {folder for path in paths for folder in path.parents}
        for target, links in self._links.items():
            for _, link in links:
                if holder(link, paths):
                    reached.add(target)
                elif link in above:
                    reached |= {target / p.relative_to(link) for p in paths if p.is_relative_to(link)}
        kept = {target for target in reached if self._keeps(target)}
        kept |= {root for root in self.sources if holder(root, reached)}
        return {path for path in kept | self.links_into(reached) if not holder(path, paths)}

    def links_into(self, paths: set[Path]) -> set[Path]:
        """The spellings through links of all that lies at or below these real paths."""
        found = {link for target, links in self._links.items() if holder(target, paths) for _, link in links}
        for path in paths if self._links else ():
            for folder in path.parents:
                found |= {link / path.relative_to(folder) for _, link in self._links.get(folder, ())}
        return found

    def kept_elsewhere(self, source: Source, link: Path, target: Path) -> bool:
        """Whether a file reached through a link is stored by its real path, or an earlier source's link."""
        if link.suffix == target.suffix and self._keeps(target):
            return True
        places = (target, *target.parents)
        return any(id_ < source.id for place in places for id_, _ in self._links.get(place, ()))

    def _keeps(self, path: Path) -> bool:
        source = self.source_of(path)
        return source is not None and is_walked(path.relative_to(source.path))

    def _load_sources(self, db: sqlite3.Connection, library_file: Path) -> None:
        """A source that was moved or copied together with the home is found at its new place."""
        rows = db.execute("SELECT path, id, beside, identity, linked FROM sources ORDER BY path").fetchall()
        roots = {_path(row[0]) for row in rows}
        above = {folder for path in roots for folder in path.parents}
        for stored, id_, beside, identity_, linked in rows:
            path, moved = _path(stored), absolute(library_file.parent / _path(beside))
            if not holder(moved, roots) and moved not in above and _holds_its_files(db, id_, moved):
                self._former[path] = moved
                roots.add(path := moved)
            self.sources[path] = Source(id_, path, identity_, bool(linked))


def _holds_its_files(db: sqlite3.Connection, source: int, folder: Path) -> bool:
    """If the home moved alone, an unrelated folder may now lie where the source did, relative to it."""
    if not exists(folder):
        return False
    rows = db.execute("SELECT path, stamp FROM files WHERE source = ? LIMIT ?", (source, _SAMPLE)).fetchall()
    found = [(path, stamp) for stored, stamp in rows if os.path.isfile(path := folder / _path(stored))]  # noqa: PTH113
    return (
        2 * len(found) > len(rows)
        or any(str(p.stat().st_size) == stamp.split(":")[1] for p, stamp in found)
        or not rows
    )


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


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


def relative(path: Path, folder: Path) -> bytes:
    return os.fsencode(os.path.relpath(path, folder) if path.drive == folder.drive else path)


def folder_identity(path: Path) -> str:
    return identity((path if path.is_dir() else path.parent).stat())
