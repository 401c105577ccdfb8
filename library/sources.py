"""Keep the list of sources true when folders are added, moved or linked. A guess never forgets one."""

import os
import sqlite3
from collections.abc import Collection, Mapping
from pathlib import Path

from .files import File, content_hash, known_files
from .indexing import delete_files
from .places import Places, Source, exists, folder_identity, holder, real, relative
from .store import Store
from .walking import Listing

_CLUES = 20  # files of a missing source whose names are looked for among the new ones


class SourceRegistry:
    """Its caller holds the writer's lock."""

    def __init__(self, store: Store) -> None:
        self.moved: dict[Path, Path] = {}  # the old and new paths of the sources that this moved
        self._store = store
        self._load()

    def follow_links(self) -> list[Path]:
        """Let go of what an added link no longer leads to. Returns such links, to be added again."""
        links = self.places.repointed_links()
        for link in links:
            source, now = link.source, real(link.path)
            others = {root for root in self.places.sources if root != source.path}
            with self._store.writing("texts") as db:
                db.execute("DELETE FROM aliases WHERE rowid = ?", (link.row,))
                query = "SELECT 1 FROM aliases WHERE source = ? AND beside IS NOT NULL"
                if source.linked and not db.execute(query, (source.id,)).fetchone():
                    free = not holder(now, others) and not any(root.is_relative_to(now) for root in others)
                    if free and link.target == source.path:
                        db.execute("DELETE FROM aliases WHERE source = ?", (source.id,))
                        self._save(db, source.id, now)
                        self._add_link(db, link.path, source.id, b"")
                        self.moved[source.path] = now
                    else:
                        forget_source(db, source.id)
            self._load()
        return [link.path for link in links]

    def claim(self, listings: Mapping[Path, Listing], added: Mapping[Path, Path]) -> None:
        """Give each listed path a source. `added` has the paths as they were typed, and where each leads."""
        if missing := [source for source in self.places.sources.values() if not exists(source.path)]:
            self._find_moved(missing, listings)
        if new := [target for target in listings if not self.places.source_of(target)]:
            with self._store.writing("texts") as db:
                for target in new:
                    self._save(
                        db, db.execute("INSERT INTO sources VALUES (NULL, '', '', '', 1)").lastrowid, target
                    )
                _merge_nested(db, Places(db, self._store.path))
            self._load()
        if not self._store.read_only:
            self._note_how_added(added)

    def note_links(self, listings: Mapping[Path, Listing]) -> None:
        """Store the symbolic links that the walks met."""
        with self._store.reading() as db:
            rows = db.execute("SELECT source, path, target FROM links").fetchall()
        by_id = {source.id: source for source in self.places.sources.values()}
        before = {row for row in rows if holder(by_id[row[0]].file(row[1]), listings)}
        now = {
            (source.id, source.stored(link), relative(target, link.parent))
            for root, listing in listings.items()
            if (source := self.places.source_of(root))
            for link, target in listing.links.items()
        }
        if now != before and not self._store.read_only:
            with self._store.writing("texts") as db:
                db.executemany("DELETE FROM links WHERE source = ? AND path = ? AND target = ?", before - now)
                db.executemany("INSERT INTO links VALUES (?, ?, ?)", now - before)
            self._load()

    def note_place(self, source: Source) -> None:
        """Store where a source that was just read lies, if it or the home has moved."""
        now = os.fsencode(source.path), relative(source.path, self._store.path.parent)
        with self._store.reading() as db:
            saved = db.execute("SELECT path, beside FROM sources WHERE id = ?", (source.id,)).fetchone()
        if (saved, source.identity) != (now, folder_identity(source.path)) and not self._store.read_only:
            with self._store.writing("texts") as db:
                self._move(db, source, source.path)

    def move(self, old: Path, new: Path) -> None:
        """Follow a folder that sourcebook itself has moved."""
        with self._store.writing("texts") as db:
            for path, source in self.places.sources.items():
                if path.is_relative_to(old):
                    self._move(db, source, new / path.relative_to(old))

    def _note_how_added(self, added: Mapping[Path, Path]) -> None:
        known = {link.path for link in self.places.added_links}
        direct, links = set(), []
        for typed, target in added.items():
            source = self.places.source_of(target)
            assert source
            if typed == target:
                direct |= {(source.id,)} if source.linked else set()
            elif typed not in known:
                links.append((typed, source.id, source.stored(target)))
        if direct or links:
            with self._store.writing("texts") as db:
                db.executemany("UPDATE sources SET linked = 0 WHERE id = ?", direct)
                for link in links:
                    self._add_link(db, *link)
            self._load()

    def _find_moved(self, missing: Collection[Source], listings: Mapping[Path, Listing]) -> None:
        by_name: dict[str, list[Path]] = {}
        for listing in listings.values():
            for path in listing.files:
                by_name.setdefault(path.name, []).append(path)
        for source in missing:
            with self._store.reading() as db:
                files = known_files(db, source, source.path)
                roots = {
                    root
                    for file in files[:_CLUES]
                    for path in by_name.get(file.path.name, ())
                    if (root := _root_of(path, file.path.relative_to(source.path)))
                }
                free = (root for root in sorted(roots) if holder(root, listings) and self._is_new(db, root))
                root = next((root for root in free if _is_same(source, files, root)), None)
            if root:
                with self._store.writing("texts") as db:
                    self._move(db, source, root)
                    _merge_nested(db, Places(db, self._store.path))
                self.moved[source.path] = root
                self._load()

    def _is_new(self, db: sqlite3.Connection, root: Path) -> bool:
        around = self.places.source_of(root)
        if around and known_files(db, around, root):
            return False
        return not any(path.is_relative_to(root) for path in self.places.sources)

    def _move(self, db: sqlite3.Connection, source: Source, path: Path) -> None:
        """Its old path stays known, for the reports that were made from it."""
        former = "INSERT INTO aliases SELECT id, x'', path, NULL FROM sources WHERE id = ? AND path != ?"
        db.execute(former, (source.id, os.fsencode(path)))
        self._save(db, source.id, path)

    def _save(self, db: sqlite3.Connection, id_: int | None, path: Path) -> None:
        row = os.fsencode(path), relative(path, self._store.path.parent), folder_identity(path), id_
        db.execute("UPDATE sources SET path = ?, beside = ?, identity = ? WHERE id = ?", row)

    def _add_link(self, db: sqlite3.Connection, link: Path, source: int, stored: bytes) -> None:
        row = source, stored, os.fsencode(link), relative(link, self._store.path.parent)
        db.execute("INSERT INTO aliases VALUES (?, ?, ?, ?)", row)

    def _load(self) -> None:
        with self._store.reading() as db:
            self.places = Places(db, self._store.path)


def forget_source(db: sqlite3.Connection, source: int) -> None:
    delete_files(db, [id_ for (id_,) in db.execute("SELECT id FROM files WHERE source = ?", (source,))])
    for table in ("outages", "aliases", "links"):
        db.execute(f"DELETE FROM {table} WHERE source = ?", (source,))
    db.execute("DELETE FROM sources WHERE id = ?", (source,))


def _merge_nested(db: sqlite3.Connection, places: Places) -> None:
    """Hand all that a source holds to the outermost one around it."""
    for inner in places.sources.values():
        around = [folder for folder in inner.path.parents if folder in places.sources]
        if not around:
            continue
        outer = places.sources[around[-1]]
        for table in ("files", "aliases", "links"):
            rows = db.execute(f"SELECT rowid, path FROM {table} WHERE source = ?", (inner.id,)).fetchall()
            moved = [(outer.id, outer.stored(inner.file(path)), row) for row, path in rows]
            db.executemany(f"UPDATE {table} SET source = ?, path = ? WHERE rowid = ?", moved)
        db.execute("UPDATE sources SET linked = linked AND ? WHERE id = ?", (inner.linked, outer.id))
        forget_source(db, inner.id)


def _root_of(path: Path, within: Path) -> Path | None:
    """The folder in which `path` lies at `within`."""
    depth = len(within.parts)
    return (
        Path(*path.parts[: len(path.parts) - depth])
        if path.parts[len(path.parts) - depth :] == within.parts
        else None
    )


def _is_same(source: Source, files: list[File], root: Path) -> bool:
    """Whether a missing source is now at `root`: the very same files, or a full copy of deleted ones."""
    pairs = [(file, root / file.path.relative_to(source.path)) for file in files]
    try:
        same_folder = root.is_file() or folder_identity(root) == source.identity
        if same_folder and any(exists(path) and file.is_same_inode(path.stat()) for file, path in pairs):
            return True
        # A folder on a drive that is not there has not been deleted.
        nearest = next(folder for folder in source.path.parents if exists(folder))
        if nearest.stat().st_dev != files[0].device:
            return False
        return all(path.is_file() and content_hash(path) == file.hash for file, path in pairs)
    except OSError:
        return False  # what cannot be compared is kept apart
