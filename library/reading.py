"""Read one file into rows, and store them in place of what it held before."""

import json
import sqlite3
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import ReadError, SourcebookError
from ..settings import Settings
from . import indexing
from .files import File
from .metadata import describe
from .own_reports import NOTICE, is_own_report
from .parsers import ReadDocument, read_file
from .places import shown
from .store import meta


class Stored(NamedTuple):
    id: int
    content: str
    version: str
    earlier: str


@dataclass
class FileReading:
    file: File
    stored: dict[str | None, Stored]  # the documents that it held, by row or attachment
    new_reader: bool  # whether another version of the readers made those
    rows: list[indexing.Indexed] = field(default_factory=list)
    kept: set[int] = field(default_factory=set)  # documents that are as they were
    problems: list[tuple[int | None, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def read(self, settings: Settings) -> None:
        file = self.file
        if file.fault:
            self.problems.append((None, file.fault))
            self.kept = {old.id for old in self.stored.values()} if file.untouched else set()
            return
        try:
            for document in read_file(file.path, settings):
                self._take(document)
        except (SourcebookError, OSError) as error:
            cause = shown(str(error))
            if self._only_the_reader_changed and self.stored and not self.rows:
                self.kept = {old.id for old in self.stored.values()}
                cause += "; its text is kept as an earlier version of sourcebook read it"
            self.problems.append((None, cause))
            if not isinstance(error, ReadError) or isinstance(error.__cause__, OSError | SourcebookError):
                file.hash = ""  # the fault is not in its bytes, so try again next time
        if file.edited_since_refresh():
            file.hash = ""

    def write(self, db: sqlite3.Connection, reader: str) -> bool:
        """Returns whether every row was let in."""
        file = self.file
        if file.id is None:
            db.execute("UPDATE meta SET value = value + 1 WHERE key = 'last_file'")
            file.id = int(meta(db, "last_file"))
            blank = """INSERT INTO files (id, source, path, stamp, hash, reader, problems)
                       VALUES (?, ?, ?, '', '', '', '[]')"""
            db.execute(blank, (file.id, *file.place))
        indexing.delete_documents(db, self.replaced)
        taken = db.execute(
            "SELECT row FROM documents WHERE row IN (SELECT value FROM json_each(?)) ORDER BY row",
            (json.dumps([indexed.document[0] for indexed in self.rows]),),
        )
        refused = dict.fromkeys(row for (row,) in taken)
        indexing.insert(db, file.id, [indexed for indexed in self.rows if indexed.document[0] not in refused])
        if refused:
            self.problems.append((None, _refusal(list(refused))))
        file.reader = reader
        notes = json.dumps(self.problems), json.dumps(self.notices)
        db.execute(
            """UPDATE files SET stamp = ?, hash = ?, reader = ?, named = ?, withheld = 0,
                                problems = ?, notices = ? WHERE id = ?""",
            (file.stamp, "" if refused else file.hash, reader, file.named, *notes, file.id),
        )
        return not refused

    @property
    def replaced(self) -> list[int]:
        return [old.id for old in self.stored.values() if old.id not in self.kept]

    @property
    def _only_the_reader_changed(self) -> bool:
        return self.new_reader and self.file.same_bytes

    def _take(self, document: ReadDocument) -> None:
        row, part = indexing.row_and_part(document, self.file.path)
        where = f"attachment '{part}': " if part else ""
        if row is None and not self.file.named and is_own_report(document.text):
            self.notices.append(where + NOTICE)
            return
        document.title = document.title.encode(errors="replace").decode()
        metadata = describe(document, is_row=row is not None)
        self.problems += [(page, where + cause) for page, cause in document.problems]
        self.notices += [where + notice for notice in document.left_out]
        old = self.stored.get(document.id)
        if old and not self.new_reader and old.content == indexing.content_of(document):
            self.kept.add(old.id)
        else:
            earlier = f"{old.earlier} {old.version}".strip() if old and self._only_the_reader_changed else ""
            self.rows.append(indexing.index(document, metadata, self.file.path, earlier))


def stored_documents(db: sqlite3.Connection, file: int) -> dict[str | None, Stored]:
    query = """SELECT coalesce(row, part), id, content, version, coalesce(earlier, '')
               FROM documents LEFT JOIN details ON document = id WHERE file = ?"""
    return {key: Stored(*rest) for key, *rest in db.execute(query, (file,))}


def _refusal(ids: list[str]) -> str:
    more = f" and {len(ids) - 3} more" if len(ids) > 3 else ""
    return f"rows were refused, because another file uses their ids: {', '.join(ids[:3])}{more}"
