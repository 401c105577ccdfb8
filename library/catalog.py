"""The documents of a library at one moment: their names, and which of them a scope means."""

import json
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath

from ..errors import NotFoundError
from ..evidence import Unread
from .memo import Memo
from .places import Source, absolute, load_sources, locate, shown
from .results import DocumentInfo, Scope

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")  # a name is printed, and must stay on its line


@dataclass(slots=True)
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
    path: str
    name: str

    @property
    def document(self) -> str:
        return self.path if self.row is None else self.row

    def info(self) -> DocumentInfo:
        return DocumentInfo(**{field: getattr(self, field) for field in DocumentInfo.model_fields})


class Catalog:
    def __init__(self, db: sqlite3.Connection, library_file: Path) -> None:
        self.sources = load_sources(db, library_file)
        sources = {source.id: source for source in self.sources.values()}
        files = db.execute("SELECT id, source, path, problems FROM files").fetchall()
        outages = db.execute("SELECT source, path, reason FROM outages").fetchall()
        documents = db.execute(
            "SELECT id, file, row, title, version, content, date, pages, passages FROM documents"
        ).fetchall()

        places = {file: _place(sources[source], path) for file, source, path, _ in files}
        faults = [(_place(sources[source], path), None, reason) for source, path, reason in outages]
        for file, _, _, problems in files:
            faults += [(places[file], page, reason) for page, reason in json.loads(problems)]
        named = [places[row[1]] for row in documents] + [place for place, _, _ in faults]
        names = _unique_names(dict(named), {row[2] for row in documents})

        self.entries = []
        for row in documents:
            path = places[row[1]][0]
            self.entries.append(Entry(*row, path, names[path] if row[2] is None else row[2]))  # type: ignore[call-arg]
        self.entries.sort(key=lambda entry: entry.name)
        self._scopes = Memo(16)
        self._by_name = {entry.name: entry for entry in self.entries}
        self._by_document = {entry.document: entry for entry in self.entries}
        self._unread = [
            Unread(document=path, name=names[path], page=page, reason=reason)
            for (path, _), page, reason in faults
        ]
        self._unread.sort(key=lambda unread: (unread.name, unread.page or 0))

    def get(self, document_or_name: str) -> Entry | None:
        return self._by_document.get(document_or_name) or self._by_name.get(document_or_name)

    def find(self, document_or_name: str | Path) -> Entry:
        key = shown(document_or_name)
        entry = self.get(key) or self._by_document.get(shown(self.locate(document_or_name)))
        if entry is None:
            raise NotFoundError(f"No document '{key}' is in the library.")
        return entry

    def file_of(self, item: str | Path) -> Path:
        """The file or folder behind a path, a document or a name."""
        entry = self.get(shown(item))
        return self.locate(entry.path if entry else item)

    def locate(self, path: str | Path) -> Path:
        path = os.fspath(path).replace("\0", "\\0")  # no file has this name, and the system refuses to look
        return locate(absolute(path), self.sources)

    def within(self, scope: Scope) -> list[Entry]:
        if scope is None:
            return self.entries

        def select() -> list[Entry]:
            ids, covers = self._read(scope)
            return [entry for entry in self.entries if entry.document in ids or covers(entry.path)]

        return self._scopes.get(repr(scope), select)

    def unread(self, scope: Scope) -> list[Unread]:
        if scope is None:
            return [unread.model_copy() for unread in self._unread]
        ids, covers = self._read(scope)
        return [u.model_copy() for u in self._unread if u.document in ids or covers(u.document)]

    def _read(self, scope: Scope) -> tuple[set[str], Callable[[str], bool]]:
        """The documents that a scope names, and a test of whether it holds a path."""
        ids, paths = set(), set()
        for item in [scope] if isinstance(scope, str | PurePath) else scope or ():
            if entry := self.get(shown(item)):
                ids.add(entry.document)
            elif item:
                paths.add(shown(self.locate(item)).rstrip(os.sep))

        def covers(path: str) -> bool:
            while path and path not in paths:
                path = path.rpartition(os.sep)[0]
            return path in paths

        return ids, covers if paths else lambda _: False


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
