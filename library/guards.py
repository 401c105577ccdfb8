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
from .places import absolute, holder, real, shown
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


def require_sources(db: sqlite3.Connection, catalog: Catalog, scope: Scope, cited: Iterable[str]) -> None:
    """After a sync of the scope. A file deleted from a folder that is still there is news, and no fault."""
    by_id = {source.id: source for source in catalog.places.sources.values()}
    outages = {by_id[id_].file(path): why for id_, path, why in db.execute("SELECT * FROM outages")}
    asked = sorted(catalog.file_of(item) for item in scope or () if item)
    for path in [*asked, *(catalog.file_of(item) for item in cited if outages)]:
        if folder := holder(path, outages):
            raise NotFoundError(
                f"Cannot compare the report with {shown(folder)}: {outages[folder]}. "
                "If it has moved, `sourcebook add` it at its new place. "
                "If it is gone for good, `sourcebook remove` it."
            )


def _is_report(path: Path, settings: Settings) -> bool:
    try:
        return is_own_report(next(read_file(path, settings)).text)
    except SourcebookError:
        return False
