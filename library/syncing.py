"""Make a library agree with the disk, reading only what changed.

Each transaction leaves whole files, so a run that is killed loses only the work of its last moments.
"""

import os
import time
from collections.abc import Collection, Iterable
from importlib.util import find_spec
from pathlib import Path

from ..errors import UsageError
from ..evidence import digest
from ..settings import Settings
from .catalog import Catalog
from .files import File, known_files, stamp_of
from .indexing import delete_files
from .parsers import SUFFIXES
from .parsers.progress import reporting_pages
from .places import Source, absolute, holder, real, shown
from .reading import FileReading, stored_documents
from .results import Progress, SyncResult
from .sources import SourceRegistry
from .store import Store
from .walking import Listing, out_of_reach, walk

INDEX_VERSION = 2  # raise it when reading, splitting, terms or names change: every file is then read again
_SECONDS_A_TRANSACTION = 1.0


class Sync:
    """One add or sync. The caller of `run` holds the writer's lock."""

    def __init__(self, store: Store, settings: Settings, progress: Progress, adding: bool = False) -> None:
        self.scope: list[str] = []  # the paths that were synced
        self.replaced = False  # whether any stored document was read anew
        self._store, self._settings, self._progress = store, settings, progress
        self._adding = adding  # an add also brings back what the user removed
        self._sources = SourceRegistry(store)
        self._named: set[Path] = set()
        limits = settings.ocr, settings.max_file_mb, settings.max_unpacked_mb, settings.max_pages
        self._reader = f"{INDEX_VERSION}:{digest(limits, sorted(SUFFIXES), bool(find_spec('rapidocr')))}"

    def run(self, paths: Iterable[str | Path], before: Catalog) -> None:
        sources = self._sources
        repointed = sources.follow_links()
        typed = [*repointed, *(map(absolute, paths) if self._adding else ())]
        added = {path: sources.places.locate(path) for path in typed}
        targets = set(added.values())
        if self._adding:
            self._named = set(targets)
        else:
            targets |= {Path(path) for path in paths if sources.places.source_of(Path(path))}
        listings = self._walk(targets)
        for path in typed[len(repointed) :]:
            _refuse_if_empty(added[path], listings[added[path]], before)
        self.scope = [str(target) for target in targets]
        listings = _outermost(listings)
        sources.claim(listings, added)
        sources.note_links(listings)
        # A file is stored once, so links out of these paths, and into them, bring other paths along.
        related = sources.places.behind_links(targets) | sources.places.links_into(targets)
        if related := {path for path in related if not holder(path, targets)}:
            listings = _outermost(dict(sorted((listings | self._walk(related)).items())))
            sources.note_links(listings)

        changed: list[File] = []
        gone: list[File] = []
        for target, listing in listings.items():
            source = sources.places.source_of(target)
            assert source
            all_reached = self._compare(source, target, listing, changed, gone)
            self._note_outages(source, target, listing)
            if listing.files and all_reached:
                sources.note_place(source)
        # An id may have moved from one file to another, and is free once both have been read.
        self._read_all(self._read_all(self._settle(changed, gone)))

    def differences(self) -> list[Path]:
        """The files that were edited, added or deleted since the last sync. It needs no lock."""
        places = self._sources.places
        changed: list[File] = []
        gone: list[File] = []
        for root, listing in self._walk(places.sources).items():
            self._compare(places.sources[root], root, listing, changed, gone)
        found = [link.path for link in places.repointed_links()] + [f.path for f in gone if f.documents]
        touched = []
        for file in changed:
            assert file.status
            known, stamp = file.hash, file.stamp
            if stamp != stamp_of(file.status):
                file.refresh(self._settings.max_file_mb)
                if file.hash != known:
                    found.append(file.path)
                elif file.stamp != stamp:
                    touched.append((file.stamp, file.id, known))
        if touched and not self._store.read_only:  # or their bytes would be compared again each time
            with self._store.writing(None) as db:
                db.executemany("UPDATE files SET stamp = ? WHERE id = ? AND hash = ?", touched)
        return found

    def result(self, before: Catalog, after: Catalog) -> SyncResult:
        now = {entry.document for entry in after.entries}
        old = {entry.document: entry for entry in before.entries}
        for source, path in self._sources.moved.items():
            for entry in before.under(source):
                if (document := entry.document.replace(shown(source), shown(path), 1)) in now:
                    old[document] = old.pop(entry.document)
        result = SyncResult(failed=after.unread(self.scope), left_out=after.left_out(self.scope))
        result.removed = sorted(old.keys() - now)
        for entry in after.within(self.scope):
            if was := old.get(entry.document):
                same = was.content == entry.content or was.version in entry.earlier
                (result.unchanged if same else result.updated).append(entry.document)
            else:
                result.added.append(entry.document)
        return result

    def _walk(self, paths: Collection[Path]) -> dict[Path, Listing]:
        home = real(absolute(self._settings.home))
        return {path: walk(path, home, SUFFIXES) for path in sorted(paths)}

    def _compare(
        self, source: Source, target: Path, listing: Listing, changed: list[File], gone: list[File]
    ) -> bool:
        """Sorts the files under one path into `changed` and `gone`. Returns whether all could be reached."""
        with self._store.reading() as db:
            known = {file.path: file for file in known_files(db, source, target)}
        all_reached, listed = True, {*listing.files, *listing.targets.values()}
        for path in known.keys() - listing.files.keys():
            file = known[path]
            root = source.path.parent if path == source.path else source.path
            try:
                if not path.is_file():
                    raise FileNotFoundError
                if (leads_to := Path(os.path.realpath(path))) in listed:
                    gone.append(file)  # a link now leads to a file that is listed under another name
                    continue
                listing.files[path] = path.stat()  # hidden, but once added by name
                listing.targets |= {path: leads_to} if leads_to != path else {}
            except FileNotFoundError:
                if outage := out_of_reach(path, file.device, root, source.identity):
                    listing.outages[outage[0] if outage[0].is_relative_to(target) else target] = outage[1]
                    all_reached = False
                else:
                    gone.append(file)
            except OSError as error:
                if listing.outages.keys().isdisjoint(path.parents):
                    listing.outages[path] = error.strerror or str(error)
                all_reached = False
        places = self._sources.places
        for path, status in sorted(listing.files.items(), key=lambda item: str(item[0])):
            file = known.get(path) or File(source, path)
            if path in listing.targets and places.kept_elsewhere(source, path, listing.targets[path]):
                gone += [file] if file.id else []
                continue
            if file.withheld and not (self._adding or file.documents):
                continue
            if path in self._named or path == source.path:
                file.hash = file.hash if file.named or file.documents else ""  # it may have been left out
                file.named = True
            if self._outdated(file) or file.stamp != stamp_of(status):
                file.status = status
                changed.append(file)
        return all_reached

    def _outdated(self, file: File) -> bool:
        """Whether it must be read though its bytes are the same."""
        if not file.hash or (file.withheld and self._adding):
            return True
        if file.has_problems:
            return file.reader != self._reader  # other limits may let it in
        return _has_old_reader(file)

    def _note_outages(self, source: Source, target: Path, listing: Listing) -> None:
        advice = "anything read from it before is kept until it is removed"
        now = {
            (source.stored(path), f"it cannot be reached: {reason}; {advice}")
            for path, reason in listing.outages.items()
        }
        with self._store.reading() as db:
            rows = db.execute("SELECT path, reason FROM outages WHERE source = ?", (source.id,)).fetchall()
        before = {row for row in rows if source.file(row[0]).is_relative_to(target)}
        if now != before:
            with self._store.writing("texts") as db:
                delete = "DELETE FROM outages WHERE source = ? AND path = ? AND reason = ?"
                db.executemany(delete, [(source.id, *row) for row in before])
                db.executemany("INSERT INTO outages VALUES (?, ?, ?)", [(source.id, *row) for row in now])

    def _settle(self, changed: list[File], gone: list[File]) -> list[File]:
        """Deal with all that needs no reading: deletions, moves and touches. Returns the rest."""
        same: list[File] = []
        unread: list[File] = []
        for done, file in enumerate(changed):
            self._progress("checking", done, len(changed))
            outdated, known = self._outdated(file), file.hash
            file.refresh(self._settings.max_file_mb)
            file.same_bytes = file.hash == known
            (same if file.same_bytes and not outdated else unread).append(file)
        moves = _moves(gone, [file for file in unread if file.id is None])
        arrived = set()
        for old, file in moves:
            file.id, file.reader, file.same_bytes = old.id, old.reader, True
            # A new name may be a new title, so a file that was renamed is read again.
            if old.path.name == file.path.name and not self._outdated(old) and old.named == file.named:
                arrived.add(file.path)
        if gone or (same and not self._store.read_only):
            with self._store.writing("texts" if gone else None) as db:
                reused = {old.id for old, _ in moves}
                delete_files(db, [file.id for file in gone if file.id and file.id not in reused])
                rows = [(*file.place, file.stamp, file.hash, file.id) for file in same]
                rows += [(*f.place, f.stamp, f.hash if f.path in arrived else "", f.id) for _, f in moves]
                db.executemany(
                    "UPDATE files SET source = ?, path = ?, stamp = ?, hash = ? WHERE id = ?", rows
                )
        return [file for file in unread if file.path not in arrived]

    def _read_all(self, files: list[File]) -> list[File]:
        """Returns the files of which an id was refused."""
        refused, batch, since = [], [], time.monotonic()
        for done, file in enumerate(files, 1):
            self._progress("reading", done - 1, len(files))
            batch.append(self._read(file))
            if done == len(files) or time.monotonic() - since > _SECONDS_A_TRANSACTION:
                with self._store.writing("texts") as db:
                    refused += [reading.file for reading in batch if not reading.write(db, self._reader)]
                batch, since = [], time.monotonic()
        if files:
            self._progress("reading", len(files), len(files))
        return refused

    def _read(self, file: File) -> FileReading:
        stored = {}
        if file.id is not None:
            with self._store.reading() as db:
                stored = stored_documents(db, file.id)
        reading = FileReading(file, stored, _has_old_reader(file))
        with reporting_pages(lambda done, total: self._progress("reading pages", done, total)):
            reading.read(self._settings)
        self.replaced |= bool(reading.replaced)
        return reading


def _has_old_reader(file: File) -> bool:
    return not file.reader.startswith(f"{INDEX_VERSION}:")


def _moves(gone: list[File], new: list[File]) -> list[tuple[File, File]]:
    """Pairs of a file that vanished and a new one with its bytes. Those of one name are paired first."""
    moves: dict[Path, tuple[File, File]] = {}
    for part in ("name", "suffix"):
        vanished: dict[tuple[str, str], list[File]] = {}
        paired = {old.id for old, _ in moves.values()}
        for file in gone:
            if file.hash and not file.withheld and file.id not in paired:
                vanished.setdefault((file.hash, getattr(file.path, part)), []).append(file)
        for file in new:
            if file.path not in moves and (twins := vanished.get((file.hash, getattr(file.path, part)))):
                moves[file.path] = twins.pop(), file
    return list(moves.values())


def _refuse_if_empty(target: Path, listing: Listing, catalog: Catalog) -> None:
    """A folder that was added before may have been emptied since, and that is worth syncing."""
    if target in listing.files or any(path.suffix.lower() in SUFFIXES for path in listing.files):
        return
    if target in catalog.places.sources or catalog.under(target) or catalog.unread([str(target)]):
        return
    if listing.outages:
        path, reason = min(listing.outages.items())
        raise UsageError(f"Cannot add '{shown(target)}': {shown(path)} cannot be reached: {reason}.")
    others = ", ".join(sorted({path.suffix.lower() for path in listing.files}))
    raise UsageError(
        f"'{shown(target)}' holds no document that can be read{f', only {others}' if others else ''}. "
        f"The supported types are {', '.join(sorted(SUFFIXES))}."
    )


def _outermost(listings: dict[Path, Listing]) -> dict[Path, Listing]:
    """Paths within another are merged into it, since they may be hidden from its own walk."""
    merged: dict[Path, Listing] = {}
    for target, listing in listings.items():
        if outer := holder(target, merged):
            merged[outer].include(listing)
        else:
            merged[target] = listing
    return merged
