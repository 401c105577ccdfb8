"""The libraries of a home: list, create, rename and delete them.

Stored runs name their library, so a renamed one leaves a file, `OLD.renamed`, that holds its new name.
"""

import difflib
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import BusyError, NotFoundError, UsageError
from ..storage.database import replacing, storage_errors
from .sources import SourceRegistry
from .store import Store


def library_names(home: Path) -> list[str]:
    return sorted(path.stem for path in (home / "libraries").glob("*.db"))


def uploads_folder(home: Path, name: str) -> Path:
    return (home / "uploads" / name).resolve()


def current_name(home: Path, name: str) -> str:
    """What a library is called today."""
    pointer = _file(home, name, "renamed")
    with storage_errors(pointer):
        return pointer.read_text("utf-8") if pointer.exists() else name


def require_library(home: Path, name: str) -> str:
    """Its current name. Opening a library that does not exist would create it."""
    names = library_names(home)
    if (name := current_name(home, name)) not in names:
        close = difflib.get_close_matches(name, names, n=1)
        hint = f"Did you mean '{close[0]}'?" if close else "Adding a document to it creates it."
        raise NotFoundError(f"There is no library '{name}'. {hint}")
    return name


def create_library(home: Path, name: str) -> None:
    _require_free(home, name)
    with closing(Store(_file(home, name))) as store, store.connection():
        _file(home, name, "renamed").unlink(missing_ok=True)


def rename_library(home: Path, old: str, new: str) -> None:
    old = require_library(home, old)
    _require_free(home, new)
    before, after = uploads_folder(home, old), uploads_folder(home, new)
    with _taken_away(home, old) as store:
        if before.exists():
            before.rename(after)
            SourceRegistry(store).move(before, after)
        # A copy, because another process may have the file open, with its log under the old name.
        with (
            store.connection() as db,
            replacing(_file(home, new)) as unfinished,
            closing(sqlite3.connect(unfinished)) as copy,
        ):
            db.backup(copy)
        _file(home, new, "renamed").unlink(missing_ok=True)
        for pointer in [*_pointers_to(home, old), _file(home, old, "renamed")]:
            pointer.write_text(new, "utf-8")


def delete_library(home: Path, name: str) -> None:
    """Its index and its uploads go. Files that were added from elsewhere, and reports, stay."""
    if current_name(home, name) != name:
        raise NotFoundError(f"The library '{name}' is now called '{current_name(home, name)}'.")
    with _taken_away(home, require_library(home, name)):
        if (uploads := uploads_folder(home, name)).exists():
            shutil.rmtree(uploads)
        for pointer in _pointers_to(home, name):
            pointer.unlink()


@contextmanager
def _taken_away(home: Path, name: str) -> Iterator[Store]:
    """The library's file, which is deleted if the block succeeds."""

    def refuse(*_: object) -> None:
        raise BusyError(f"Documents are being added to '{name}'. Try again when that has finished.")

    with storage_errors(_file(home, name)):
        with closing(Store(_file(home, name))) as store, store.sole_writer(refuse):
            yield store
        for suffix in ("db", "db-wal", "db-shm", "db.lock"):
            _file(home, name, suffix).unlink(missing_ok=True)


def _require_free(home: Path, name: str) -> None:
    if _file(home, name).exists():
        raise UsageError(f"There is already a library '{name}'.")


def _pointers_to(home: Path, name: str) -> list[Path]:
    return [path for path in (home / "libraries").glob("*.renamed") if path.read_text("utf-8") == name]


def _file(home: Path, name: str, suffix: str = "db") -> Path:
    return home / "libraries" / f"{name}.{suffix}"
