"""Make a library agree with the disk, reading only what changed.

Each transaction leaves whole files, so a run that is killed loses only the work of its last moments.
"""

import json
import os
import sqlite3
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ..errors import ReadError, SourcebookError
from ..evidence import digest
from ..settings import Settings
from . import indexing
from .files import File, known_files, stamp_of
from .metadata import describe
from .parsers import SUFFIXES, ReadDocument, read_file
from .parsers.progress import reporting_pages
from .places import (
    Source,
    absorb,
    exists,
    folder_identity,
    forget_source,
    holder,
    load_sources,
    save_source,
    shown,
)
from .results import Progress
from .store import Store, meta
from .walking import Listing, out_of_reach

INDEX_VERSION = 2  # raise it when reading, splitting, terms or names change: every file is then read again
_SECONDS_A_TRANSACTION = 1.0


@dataclass
class _Read:
    file: File
    rows: list[indexing.Indexed] = field(default_factory=list)
    kept: set[int] = field(default_factory=set)  # documents that are as they were
    problems: list[tuple[int | None, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class _Stored(NamedTuple):
    id: int
    content: str
    version: str
    earlier: str


class Sync:
    """One add or sync. Its caller holds the writer's lock."""

    def __init__(self, store: Store, settings: Settings, progress: Progress, restore: bool) -> None:
        self.moved: dict[str, str] = {}  # old path to new, for the files of a source that moved
        self.replaced = False  # whether any stored document was read anew
        self._store, self._settings, self._progress = store, settings, progress
        self._restore = restore  # whether to bring back what the user removed
        limits = settings.ocr, settings.max_file_mb, settings.max_unpacked_mb, settings.max_pages
        self._reader = f"{INDEX_VERSION}:{digest(limits, sorted(SUFFIXES), bool(find_spec('rapidocr')))}"

    def run(self, listings: dict[Path, Listing]) -> None:
        changed: list[File] = []
        gone: list[File] = []
        sources = self._claim(listings)
        for target, listing in listings.items():
            self._compare(sources[target], target, listing, changed, gone)
        changed = self._settle(changed, gone)
        # An id may have moved from one file to another, and is free once both have been read.
        self._read_all(self._read_all(changed))

    def _claim(self, targets: Collection[Path]) -> dict[Path, Source]:
        """The source that holds each target, which becomes one itself if none does."""
        with self._store.reading() as db:
            sources = load_sources(db, self._store.path)
        if new := [target for target in targets if not holder(target, sources)]:
            with self._store.writing("texts") as db:
                outer = {target: save_source(db, target, self._store.path) for target in new}
                for inner in list(sources.values()):
                    if around := holder(inner.path, outer):
                        absorb(db, outer[around], sources.pop(inner.path))
            sources |= outer
        return {target: sources[holder(target, sources) or target] for target in targets}

    def _compare(
        self, source: Source, target: Path, listing: Listing, changed: list[File], gone: list[File]
    ) -> None:
        with self._store.reading() as db:
            known = {file.path: file for file in known_files(db, source, target)}
        hidden = False
        for path in known.keys() - listing.files.keys():
            file = known[path]
            root = source.path.parent if path == source.path else source.path
            try:
                if not path.is_file():
                    raise FileNotFoundError
                listing.files[path] = path.stat()  # hidden, but once added by name
            except FileNotFoundError:
                if outage := out_of_reach(path, file.device, root, source.identity):
                    listing.outages[outage[0] if outage[0].is_relative_to(target) else target] = outage[1]
                    hidden = True
                else:
                    gone.append(file)
            except OSError as error:
                if listing.outages.keys().isdisjoint(path.parents):
                    listing.outages[path] = error.strerror or str(error)
                hidden = True
        for path, status in sorted(listing.files.items(), key=lambda item: str(item[0])):
            file = known.get(path) or File(source, path)
            if file.withheld and not (self._restore or file.documents):
                continue
            if self._outdated(file) or file.stamp != stamp_of(status):
                file.status = status
                changed.append(file)
        self._note_outages(source, target, listing, hidden)

    def _outdated(self, file: File) -> bool:
        """Whether it must be read though its bytes are the same."""
        if not file.hash or (file.withheld and self._restore):
            return True
        if file.has_problems:
            return file.reader != self._reader  # other limits may let it in
        return not file.reader.startswith(f"{INDEX_VERSION}:")

    def _note_outages(self, source: Source, target: Path, listing: Listing, hidden: bool) -> None:
        advice = "anything read from it before is kept until it is removed"
        now = {
            (source.stored(path), f"it cannot be reached: {reason}; {advice}")
            for path, reason in listing.outages.items()
        }
        with self._store.reading() as db:
            rows = db.execute("SELECT path, reason FROM outages WHERE source = ?", (source.id,)).fetchall()
            saved = db.execute("SELECT path FROM sources WHERE id = ?", (source.id,)).fetchone()[0]
        before = {row for row in rows if source.file(row[0]).is_relative_to(target)}
        if now != before:
            with self._store.writing("texts") as db:
                delete = "DELETE FROM outages WHERE source = ? AND path = ? AND reason = ?"
                db.executemany(delete, [(source.id, *row) for row in before])
                db.executemany("INSERT INTO outages VALUES (?, ?, ?)", [(source.id, *row) for row in now])
        if listing.files and not hidden and not self._store.read_only:
            with self._store.writing(None) as db:
                if (os.fsencode(source.path), folder_identity(source.path)) != (saved, source.identity):
                    save_source(db, source.path, self._store.path, source.id)

    def _settle(self, changed: list[File], gone: list[File]) -> list[File]:
        """Deal with all that needs no reading: deletions, moves and touches. Returns the rest."""
        same: list[File] = []
        different: list[File] = []
        for done, file in enumerate(changed):
            self._progress("checking", done, len(changed))
            outdated, known = self._outdated(file), file.hash
            file.refresh(self._settings.max_file_mb)
            file.same_bytes = file.hash == known
            (same if file.same_bytes and not outdated else different).append(file)
        new = [file for file in different if file.id is None]
        left_behind = self._left_behind(new) if new else []
        vanished: dict[tuple[str, str], list[File]] = {}
        for file in gone + left_behind:
            if not file.withheld and not self._outdated(file):
                vanished.setdefault((file.hash, file.path.name), []).append(file)
        moves = [(twins.pop(), file) for file in new if (twins := vanished.get((file.hash, file.path.name)))]
        for old, file in moves:
            file.id = old.id
        if gone or left_behind or (same and not self._store.read_only):
            with self._store.writing("texts" if gone or left_behind else None) as db:
                db.executemany(
                    "UPDATE files SET source = ?, path = ?, stamp = ? WHERE id = ?",
                    [(*file.place, file.stamp, file.id) for file in same + [file for _, file in moves]],
                )
                reused = {old.id for old, _ in moves}
                indexing.delete_files(db, [f.id for f in gone + left_behind if f.id and f.id not in reused])
                for source in {file.source.id for file in left_behind}:
                    forget_source(db, source)
        abandoned = {file.id for file in left_behind}
        self.moved = {shown(old.path): shown(file.path) for old, file in moves if old.id in abandoned}
        edited = {file.path.name: shown(file.path) for file in new if file.id is None}
        for old in left_behind:
            if shown(old.path) not in self.moved and old.path.name in edited:
                self.moved[shown(old.path)] = edited.pop(old.path.name)
        arrived = {file.path for _, file in moves}
        return [file for file in different if file.path not in arrived]

    def _left_behind(self, new: list[File]) -> list[File]:
        """The files of each missing source that has turned up, for the most part, among the new files."""
        hashes, names = {file.hash for file in new} - {""}, {file.path.name for file in new}
        found = []
        with self._store.reading() as db:
            for source in load_sources(db, self._store.path).values():
                files = [] if exists(source.path) else known_files(db, source, source.path)
                same = sum(file.hash in hashes for file in files)
                edited = sum(file.hash not in hashes and file.path.name in names for file in files)
                if same and same + edited / 2 > len(files) / 2:
                    found += files
        return found

    def _read_all(self, files: list[File]) -> list[File]:
        """Returns the files of which an id was refused."""
        refused, batch, since = [], [], time.monotonic()
        for done, file in enumerate(files, 1):
            self._progress("reading", done - 1, len(files))
            batch.append(self._read(file))
            if done == len(files) or time.monotonic() - since > _SECONDS_A_TRANSACTION:
                with self._store.writing("texts") as db:
                    refused += [read.file for read in batch if not self._write(db, read)]
                batch, since = [], time.monotonic()
        if files:
            self._progress("reading", len(files), len(files))
        return refused

    def _read(self, file: File) -> _Read:
        read, stored = _Read(file), self._stored(file)
        if file.fault:
            read.problems.append((None, file.fault))
            read.kept = {old.id for old in stored.values()} if file.untouched else set()
            return read
        new_reader = not file.reader.startswith(f"{INDEX_VERSION}:")
        try:
            with reporting_pages(lambda done, total: self._progress("reading pages", done, total)):
                for document in read_file(file.path, self._settings):
                    self._take(read, document, stored, new_reader)
        except (SourcebookError, OSError) as error:
            cause = shown(str(error))
            if new_reader and file.same_bytes and stored and not read.rows:
                read.kept = {old.id for old in stored.values()}
                cause += "; its text is kept as an earlier version of sourcebook read it"
            read.problems.append((None, cause))
            if not isinstance(error, ReadError) or isinstance(error.__cause__, OSError | SourcebookError):
                file.hash = ""  # the fault is not in its bytes, so try again next time
        if file.edited_since_refresh():
            file.hash = ""
        return read

    def _stored(self, file: File) -> dict[str | None, _Stored]:
        """Its documents, by row or attachment."""
        if file.id is None:
            return {}
        query = """SELECT coalesce(row, part), id, content, version, coalesce(earlier, '')
                   FROM documents LEFT JOIN details ON document = id WHERE file = ?"""
        with self._store.reading() as db:
            return {key: _Stored(*rest) for key, *rest in db.execute(query, (file.id,))}

    def _take(
        self, read: _Read, document: ReadDocument, stored: dict[str | None, _Stored], new_reader: bool
    ) -> None:
        row, part = indexing.row_and_part(document, read.file.path)
        document.title = document.title.encode(errors="replace").decode()
        metadata = describe(document, is_row=row is not None)
        where = f"attachment '{part}': " if part else ""
        read.problems += [(page, where + cause) for page, cause in document.problems]
        read.notices += [where + notice for notice in document.left_out]
        old = stored.get(document.id)
        if old and not new_reader and old.content == indexing.content_of(document):
            read.kept.add(old.id)
        else:
            earlier = (
                f"{old.earlier} {old.version}".strip() if old and new_reader and read.file.same_bytes else ""
            )
            read.rows.append(indexing.index(document, metadata, read.file.path, earlier))

    def _write(self, db: sqlite3.Connection, read: _Read) -> bool:
        """Returns whether every row was let in."""
        file = read.file
        if file.id is None:
            db.execute("UPDATE meta SET value = value + 1 WHERE key = 'last_file'")
            file.id = meta(db, "last_file")
            db.execute(
                "INSERT INTO files VALUES (?, ?, ?, '', '', '', 0, '[]', '[]')", (file.id, *file.place)
            )
        stored = db.execute("SELECT id FROM documents WHERE file = ?", (file.id,)).fetchall()
        outdated = [id_ for (id_,) in stored if id_ not in read.kept]
        indexing.delete_documents(db, outdated)
        self.replaced |= bool(outdated)
        taken = db.execute(
            "SELECT row FROM documents WHERE row IN (SELECT value FROM json_each(?)) ORDER BY row",
            (json.dumps([indexed.document[0] for indexed in read.rows]),),
        )
        refused = dict.fromkeys(row for (row,) in taken)
        indexing.insert(db, file.id, [indexed for indexed in read.rows if indexed.document[0] not in refused])
        if refused:
            read.problems.append((None, _refusal(list(refused))))
        file.reader = self._reader
        notes = json.dumps(read.problems), json.dumps(read.notices)
        db.execute(
            """UPDATE files SET stamp = ?, hash = ?, reader = ?, withheld = 0, problems = ?, notices = ?
               WHERE id = ?""",
            (file.stamp, "" if refused else file.hash, file.reader, *notes, file.id),
        )
        return not refused


def _refusal(ids: list[str]) -> str:
    more = f" and {len(ids) - 3} more" if len(ids) > 3 else ""
    return f"rows were refused, because another file uses their ids: {', '.join(ids[:3])}{more}"
