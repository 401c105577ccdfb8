"""The documents of a library at one moment: their names, and which of them a scope means."""

import json
import os
import re
import sqlite3
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Generic, TypeVar

from ..errors import NotFoundError
from ..evidence import Unread
from .metadata import FIRST_PAGE, Metadata, describe, with_name
from .parsers import ReadDocument
from .places import Places, Source, shown
from .results import DocumentInfo, Scope
from .store import meta

T = TypeVar("T")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")  # a name is printed, and must stay on its line


@dataclass
class Entry:
    id: int
    file: int
    row: str | None
    title: str
    version: str
    content: str
    date: str | None
    pages: int
    passages: int
    part: str | None  # an attachment's name
    earlier: str  # the versions that earlier readers made of the same bytes
    stored_metadata: str | None
    stored_labels: str
    opening: str  # of a document that has no stored metadata
    path: str
    folder: str
    name: str
    stable_id: str

    @property
    def document(self) -> str:
        if self.row is not None:
            return self.row
        return self.path if self.part is None else f"{self.path}{os.sep}{self.part}"

    @cached_property
    def metadata(self) -> Metadata:
        if self.stored_metadata is None:
            stated = describe(ReadDocument(None, self.title, self.opening))
        else:
            stated = json.loads(self.stored_metadata)
        return with_name(stated, self.name if self.row is None else "", self.title, self.date)

    @cached_property
    def page_labels(self) -> dict[int | None, str]:
        return {int(page): label for page, label in json.loads(self.stored_labels).items()}

    def info(self) -> DocumentInfo:
        return DocumentInfo(
            document=self.document,
            name=self.name,
            title=self.title,
            version=self.version,
            date=self.date,
            pages=self.pages,
            passages=self.passages,
            path=self.path,
            id=self.stable_id,
            earlier_versions=self.earlier.split(),
            file_name=(self.part or self.path).replace(os.sep, "/").rpartition("/")[2],
            folder=self.folder,
            **self.metadata,
        )


class _ByPath(Generic[T]):
    """Finds what lies at or below a path without looking at the rest."""

    def __init__(self, items: list[tuple[str, T]]) -> None:
        self._items = sorted(((path + os.sep, item) for path, item in items), key=lambda pair: pair[0])

    def __iter__(self) -> Iterator[T]:
        return (item for _, item in self._items)

    def under(self, path: str) -> Iterator[T]:
        prefix = path.rstrip(os.sep) + os.sep
        place = bisect_left(self._items, prefix, key=lambda pair: pair[0])
        while place < len(self._items) and self._items[place][0].startswith(prefix):
            yield self._items[place][1]
            place += 1


class Catalog:
    def __init__(self, db: sqlite3.Connection, library_file: Path) -> None:
        self.places = Places(db, library_file)
        sources = {source.id: source for source in self.places.sources.values()}
        files = db.execute("SELECT id, source, path, problems, notices FROM files").fetchall()
        outages = db.execute("SELECT source, path, reason FROM outages").fetchall()
        documents = db.execute(
            """SELECT id, file, row, title, version, content, date, pages, passages,
                      part, coalesce(earlier, ''), metadata, coalesce(page_labels, '{}'),
                      iif(metadata IS NULL AND row IS NULL, substr(text, 1, ?), '')
               FROM documents LEFT JOIN details ON document = id""",
            (FIRST_PAGE,),
        ).fetchall()

        places = {file: _place(sources[source], path) for file, source, path, *_ in files}
        faults = [(_place(sources[source], path), None, reason) for source, path, reason in outages]
        omissions = []
        for file, _, _, problems, notices in files:
            faults += [(places[file], page, reason) for page, reason in json.loads(problems)]
            omissions += [(places[file], None, notice) for notice in json.loads(notices)]
        named = [places[row[1]] for row in documents] + [place for place, _, _ in faults + omissions]
        names = _unique_names(dict(named), {row[2] for row in documents})

        tag = meta(db, "tag")
        folders = {file: _folder(sources[source], path) for file, source, path, *_ in files}
        self.entries = []
        for row in documents:
            file, row_id, part = row[1], row[2], f"/{row[9]}" if row[9] else ""
            path = places[file][0]
            known_as = (names[path] + part, f"{tag}-{file}{part}") if row_id is None else (row_id, row_id)
            self.entries.append(Entry(*row, path, folders[file], *known_as))  # type: ignore[call-arg]
        self.entries.sort(key=lambda entry: entry.name)
        self._by_key = {entry.stable_id: entry for entry in self.entries}
        self._by_key |= {entry.name: entry for entry in self.entries}
        self._by_key |= {entry.document: entry for entry in self.entries}
        self._unread, self._left_out = _notes(faults, names), _notes(omissions, names)

    def get(self, key: str) -> Entry | None:
        """By its document, its name or its id."""
        return self._by_key.get(key)

    def find(self, key: str | Path) -> Entry:
        entry = self.get(shown(key)) or self.get(shown(path := self.places.find(key)))
        if entry is None:
            entry = next(filter(None, (self.get(shown(p)) for p in self.places.behind_links([path]))), None)
        if entry is None:
            raise NotFoundError(f"No document '{shown(key)}' is in the library.")
        return entry

    def file_of(self, item: str | Path) -> Path:
        """The file or folder behind a path, a document or a name."""
        entry = self.get(shown(item))
        return self.places.find(entry.path if entry else item)

    def under(self, path: Path) -> list[Entry]:
        """The documents that are stored at or below a path."""
        return list(self._entries_by_path.under(shown(path)))

    def within(self, scope: Scope) -> list[Entry]:
        """In order of name. The work grows with the scope, and not with the library."""
        if scope is None:
            return self.entries
        named, paths = self._read(scope)
        found = named + [entry for path in paths for entry in self._entries_by_path.under(path)]
        return sorted({entry.id: entry for entry in found}.values(), key=lambda entry: entry.name)

    def unread(self, scope: Scope) -> list[Unread]:
        return self._notes_within(self._unread, scope)

    def left_out(self, scope: Scope) -> list[Unread]:
        return self._notes_within(self._left_out, scope)

    def _notes_within(self, notes: _ByPath[Unread], scope: Scope) -> list[Unread]:
        if scope is None:
            found = list(notes)
        else:
            named, paths = self._read(scope)
            paths += [entry.document for entry in named if entry.row is None]
            found = list({id(note): note for path in paths for note in notes.under(path)}.values())
        return sorted((note.model_copy() for note in found), key=lambda note: (note.name, note.page or 0))

    def _read(self, scope: Scope) -> tuple[list[Entry], list[str]]:
        """The documents that a scope names, and its other paths."""
        named: list[Entry] = []
        paths = []
        for item in [scope] if isinstance(scope, str | PurePath) else scope or ():
            key = shown(item)
            if key and key not in self._by_key:
                path = self.places.find(item)
                if (key := shown(path)) not in self._by_key:
                    paths.append(path)
            if entry := self.get(key):  # a file's path also means its attachments
                named += self._entries_by_path.under(key) if key == entry.path else [entry]
        if paths:
            paths += self.places.behind_links(paths)
        return named, [shown(path) for path in paths]

    @cached_property
    def _entries_by_path(self) -> _ByPath[Entry]:
        return _ByPath([(entry.path, entry) for entry in self.entries])


def _notes(
    found: Sequence[tuple[tuple[str, int], int | None, str]], names: dict[str, str]
) -> _ByPath[Unread]:
    return _ByPath(
        [
            (path, Unread(document=path, name=names[path], page=page, reason=why))
            for (path, _), page, why in found
        ]
    )


def _folder(source: Source, stored: bytes) -> str:
    if not stored:
        return shown(source.path.parent.name)
    return f"{shown(source.path.name)}/{stored.decode(errors='backslashreplace')}".rpartition("/")[0]


def _place(source: Source, stored: bytes) -> tuple[str, int]:
    """A file's absolute path, and how many of its last parts make its name."""
    root = shown(source.path)
    if not stored:
        return root, 1
    parts = stored.decode(errors="backslashreplace").split("/")
    return os.sep.join([root.rstrip(os.sep), *parts]), len(parts)  # noqa: PTH118 (ten times as fast)


def _escaped(character: re.Match[str]) -> str:
    return f"\\x{ord(character[0]):02x}"


def _unique_names(depths: dict[str, int], taken: set[str]) -> dict[str, str]:
    """Paths that would share a name each take in one more of their folders, until they differ."""
    parts = {path: _CONTROL.sub(_escaped, path).split(os.sep) for path in depths}  # noqa: PTH206
    while True:
        names = {path: "/".join(parts[path][-depth:]) for path, depth in depths.items()}
        uses = Counter(names.values())
        clashing = [
            path
            for path, name in names.items()
            if (uses[name] > 1 or name in taken) and depths[path] < len(parts[path])
        ]
        if not clashing:
            return names
        for path in clashing:
            depths[path] += 1
