"""Take files, folders and single rows out of a library. Nothing on disk is touched."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from ..errors import NotFoundError
from .catalog import Catalog
from .files import known_files
from .indexing import delete_documents
from .places import holder, shown
from .sources import forget_source


def remove(db: sqlite3.Connection, catalog: Catalog, items: Sequence[str | Path]) -> list[str]:
    """What lies within a source that stays is marked, so that only an `add` brings it back."""
    files = {shown(f.path): f for s in catalog.places.sources.values() for f in known_files(db, s, s.path)}
    known = {*catalog.places.sources, *(file.path for file in files.values())}
    unread = {fault.name: Path(fault.document) for fault in catalog.unread(None) + catalog.left_out(None)}
    known |= {*unread.values(), *(folder for path in known for folder in path.parents)}
    paths, rows = set(), set()
    for item in map(str, items):
        entry, path = catalog.get(shown(item)), catalog.places.find(item)
        if entry and (entry.row is not None or entry.part):
            rows.add(entry.id)
        elif shown(path) in files:
            paths.add(files[shown(path)].path)  # not `path`, which differs if the name is not UTF-8
        elif item and path in known:
            paths.add(path)
        elif not entry and item and (behind := catalog.places.behind_links([path]) & known):
            paths |= behind
        elif entry:
            paths.add(files[entry.path].path)
        elif item in unread:
            paths.add(unread[item])
        else:
            raise NotFoundError(f"Nothing in the library is at '{shown(item)}'.")

    chosen = {file.id: file for file in files.values() if holder(file.path, paths)}
    entries = [entry for entry in catalog.entries if entry.id in rows or entry.file in chosen]
    db.execute("PRAGMA secure_delete = ON")
    delete_documents(db, [entry.id for entry in entries])
    db.executemany("UPDATE files SET withheld = 1 WHERE id = ?", {(entry.file,) for entry in entries})
    db.executemany(
        "UPDATE files SET withheld = 1, problems = '[]', notices = '[]' WHERE id = ?",
        [(id_,) for id_ in chosen],
    )
    sources = {source.id: source for source in catalog.places.sources.values()}
    for row, source, stored in db.execute("SELECT rowid, source, path FROM outages").fetchall():
        if holder(sources[source].file(stored), paths):
            db.execute("DELETE FROM outages WHERE rowid = ?", (row,))
    for source in sources.values():
        if holder(source.path, paths):
            forget_source(db, source.id)
    db.execute("INSERT INTO postings (postings) VALUES ('optimize')")  # or the index keeps the words a while
    return sorted(entry.document for entry in entries)
