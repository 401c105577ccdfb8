"""Take files, folders and single rows out of a library. Nothing on disk is touched."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from ..errors import NotFoundError
from .catalog import Catalog
from .files import known_files
from .indexing import delete_documents, delete_files
from .places import forget_source, shown


def remove(db: sqlite3.Connection, catalog: Catalog, items: Sequence[str | Path]) -> list[str]:
    """What lies within a source that stays is marked, so that only an `add` brings it back."""
    removed = {}
    for item in map(str, items):
        entries = catalog.within([item])
        removed |= {entry.id: entry for entry in entries}
        named = catalog.get(shown(item))
        if named and named.row is not None:
            continue
        path = catalog.locate(item)
        if named or catalog.unread([item]):
            path = _path_of(db, catalog, named.path if named else shown(path)) or path
        inner = [source for source in catalog.sources if source.path.is_relative_to(path)]
        if not item or not (entries or inner or catalog.unread([item])):
            raise NotFoundError(f"Nothing in the library is at '{shown(item)}'.")
        for source in inner:
            delete_files(db, [file.id for file in known_files(db, source, source.path) if file.id])
            forget_source(db, source.id)
        for source in catalog.sources:
            if path.is_relative_to(source.path):
                files = [(file.id,) for file in known_files(db, source, path)]
                db.executemany("UPDATE files SET withheld = 1, problems = '[]' WHERE id = ?", files)
                rows = db.execute("SELECT rowid, path FROM outages WHERE source = ?", (source.id,)).fetchall()
                ended = [(id_,) for id_, stored in rows if source.file(stored).is_relative_to(path)]
                db.executemany("DELETE FROM outages WHERE rowid = ?", ended)
    delete_documents(db, removed)
    db.executemany("UPDATE files SET withheld = 1 WHERE id = ?", {(e.file,) for e in removed.values()})
    return sorted(entry.document for entry in removed.values())


def _path_of(db: sqlite3.Connection, catalog: Catalog, document: str) -> Path | None:
    """The file behind a shown path. The two differ if its name is not UTF-8."""
    if "\\x" not in document:
        return Path(document)
    files = (file for source in catalog.sources for file in known_files(db, source, source.path))
    return next((file.path for file in files if shown(file.path) == document), None)
