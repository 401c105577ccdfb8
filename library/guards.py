"""Refusals that keep a source from being written over, or from being taken for deleted."""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from ..errors import NotFoundError, SourcebookError, UsageError
from ..settings import Settings
from .catalog import Catalog
from .own_reports import is_own_report
from .parsers import SUFFIXES, read_file
from .places import absolute, exists, holder, real, shown
from .results import Scope


def spare_sources(target: Path, catalog: Catalog, given: Iterable[str], settings: Settings) -> None:
    if not target.is_file():
        return
    resolved = target.resolve()
    named = {real(absolute(source)) for source in given}
    files = {entry.path for entry in catalog.entries} | set(map(str, named))
    is_document = any(os.path.realpath(path) == str(resolved) for path in files)
    # A file beside the documents that is not indexed yet, or could not be read, is as much the user's.
    beside = holder(resolved, {*catalog.places.sources, *named}) and target.suffix.lower() in SUFFIXES
    if is_document or (beside and not _is_report(target, settings)):
        raise UsageError(f"{target} is one of the sources, and is not written over. Choose another name.")


def require_sources(db: sqlite3.Connection, catalog: Catalog, scope: Scope) -> None:
    """After a sync of the scope."""
    places = catalog.places
    asked = set(places.sources) if scope is None else {catalog.file_of(item) for item in scope if item}
    by_id = {source.id: source for source in places.sources.values()}
    outages = {by_id[id_].file(path) for id_, path in db.execute("SELECT source, path FROM outages")}
    for path in sorted(asked):
        # A file that was deleted from a folder that is still there is news.
        if holder(path, outages) or not (exists(path) or places.source_of(path) or exists(path.parent)):
            raise NotFoundError(
                f"The source {shown(path)} cannot be found, so nothing was changed. "
                "Connect its drive, or `add` it at its new place; if it is gone for good, `remove` it."
            )


def _is_report(path: Path, settings: Settings) -> bool:
    try:
        return is_own_report(next(read_file(path, settings)).text)
    except SourcebookError:
        return False
