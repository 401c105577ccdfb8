"""Uploaded files live in the home, a folder for each library. No name reaches outside it."""

import filecmp
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import BinaryIO, Literal

from ...book import Sourcebook
from ...errors import NotFoundError, ReadError, UsageError
from ...library import DocumentInfo
from ...library.home import uploads_folder
from ...library.parsers import SUFFIXES, read_file
from ...library.parsers.formats import REFUSED
from ...schemas import Json
from ...settings import Settings
from ...storage.database import storage_errors
from .replies import StateError

OnConflict = Literal["replace", "keep_both", "ask"]

_PART = re.compile(r"(?!\.|~\$)[^\x00-\x1f\x7f\\:\ud800-\udfff]+(?<![. ])")
_MAX_PART_BYTES = 240
_MAX_PARTS = 12


class Uploads:
    def __init__(self, book: Sourcebook, settings: Settings, library: str) -> None:
        self._book, self._settings = book, settings
        self._folder = uploads_folder(settings.home, library)
        self._documents = book.documents()
        self._read = {Path(info.path) for info in self._documents}  # the files that gave a document

    def add(
        self, files: Sequence[tuple[str, BinaryIO]], on_conflict: OnConflict, replaces: str | None = None
    ) -> Json:
        """Store and index them. `replaces` names the document whose place the one file takes."""
        paths = [self._place(name) for name, _ in files]
        if twice := [name for name, times in Counter(name for name, _ in files).items() if times > 1]:
            raise UsageError(f"Two files are named {twice[0]}. Rename one, or put them in folders.")
        old = self._find(replaces)[1] if replaces is not None else None
        if old and len(files) > 1:
            raise UsageError("One file replaces a document.")
        failed, conflicts, stored = [], [], []
        for path, (name, content) in zip(paths, files, strict=True):
            try:
                stored.append(self._store(path, content, on_conflict, old))
            except _ConflictError as conflict:
                conflicts.append({"name": name, "existing": conflict.args[0]})
            except ReadError as error:
                failed.append({"name": name, "page": None, "reason": str(error)})
        reply = self._index(stored)
        if old and stored and old != stored[0]:
            self._forget([str(old)], [old])
        reply["failed"] = failed + reply["failed"]
        return reply | ({"conflicts": conflicts} if conflicts else {})

    def refuse(self, name: str, size: int) -> Json:
        """Keep a placeholder for a file that was not sent, so that the library and its reports name it."""
        path, limit = self._place(name), self._settings.max_file_mb
        if size <= limit * 1e6 and path.suffix.lower() in SUFFIXES:
            raise UsageError(f"{name} can be uploaded.")
        reason = "this type of file cannot be read"
        if path.suffix.lower() in SUFFIXES:
            reason = f"it is {size / 1e6:,.1f} MB, over the limit of {limit:g} MB"
        if path in self._read:
            fault = {"name": name, "page": None, "reason": f"{reason}; the earlier copy is kept"}
            return self._index([]) | {"failed": [fault]}
        with storage_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(REFUSED + reason.encode())
        return self._index([path])

    def listing(self) -> Json:
        per_file = Counter(info.path for info in self._documents)
        return {
            "documents": [
                info.model_dump(exclude={"path"}) | {"folder": self._folder_of(info)}
                for info in self._documents
            ],
            "unread": [
                fault.model_dump() | {"documents": per_file[fault.document]} for fault in self._book.unread()
            ],
        }

    def remove(self, name: str, whole_file: bool = False) -> None:
        document, path = self._find(name)
        if whole_file:
            document = str(path)
        elif path in self._read and not any(info.name == name for info in self._documents):
            raise StateError(f"Part of '{name}' was read. To remove those documents too, send `whole_file`.")
        self._forget([document], [path])

    def remove_folder(self, folder: str) -> None:
        """`folder` is one that `listing` gives, or one above that."""
        inside = [info for info in self._documents if f"{self._folder_of(info)}/".startswith(f"{folder}/")]
        if not folder or not inside:
            raise NotFoundError(f"No folder '{folder}' is in the library.")
        files = {Path(info.path) for info in inside}
        places = {
            Path(info.path).parents[self._folder_of(info).count("/") - folder.count("/")] for info in inside
        }
        # Removing the folder itself keeps its future files out, but must not take others' along.
        if any(path.is_relative_to(place) for path in self._read - files for place in places):
            places = files
        unread = [Path(fault.document) for fault in self._book.unread()]
        files |= {path for path in unread if not places.isdisjoint(path.parents)}
        self._forget(list(map(str, places)), list(files))

    def _forget(self, items: list[str], files: list[Path]) -> None:
        """A file is deleted only if it was uploaded, and holds no other document."""
        self._book.remove(*items)
        in_use = {Path(info.path) for info in self._book.documents()}
        with storage_errors(self._folder):
            for path in files:
                if self._holds(path) and path not in in_use:
                    path.unlink(missing_ok=True)

    def _find(self, name: str) -> tuple[str, Path]:
        """A listed name's document, and its file."""
        places = {fault.name: (fault.document, Path(fault.document)) for fault in self._book.unread()}
        places |= {info.name: (info.document, Path(info.path)) for info in self._documents}
        if name not in places:
            raise NotFoundError(f"No document '{name}' is in the library.")
        return places[name]

    def _store(self, path: Path, content: BinaryIO, on_conflict: OnConflict, old: Path | None) -> Path:
        """Whole or not at all, since a sync may read the folder at any moment. Returns where it went."""
        if path.suffix.lower() not in SUFFIXES:
            raise ReadError(f"this type cannot be read; the supported ones are {', '.join(sorted(SUFFIXES))}")
        with storage_errors(path):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=self._folder) as hidden:
                with (new := Path(hidden, path.name)).open("wb") as file:
                    shutil.copyfileobj(content, file)
                if old:
                    path = old.with_name(path.name) if self._holds(old) else path
                    path = path if path == old else self._free_place(path, new)
                elif on_conflict == "keep_both":
                    path = self._free_place(path, new)
                elif on_conflict == "ask":
                    path = self._undisputed_place(path, new)
                if (old or path) in self._read and not _same(path, new):
                    self._require_readable(new)
                path.parent.mkdir(parents=True, exist_ok=True)
                new.replace(path)
        return path

    def _free_place(self, path: Path, new: Path) -> Path:
        places = (path.with_stem(f"{path.stem} ({n})") if n > 1 else path for n in count(1))
        return next(place for place in places if place not in self._read or _same(place, new))

    def _undisputed_place(self, path: Path, new: Path) -> Path:
        """`leave.md` may be a copy of `policies/leave.md`, but `2025/report.md` is not `2024/report.md`."""
        if _same(path, new):
            return path
        parts, namesakes = path.relative_to(self._folder).parts, dict[Path, str]()
        for info in self._documents:
            if info.file_name == path.name:
                other = (*filter(None, self._folder_of(info).split("/")), info.file_name)
                if all(a == b for a, b in zip(reversed(parts), reversed(other), strict=False)):
                    namesakes.setdefault(Path(info.path), info.name)
        if path in namesakes:
            raise _ConflictError([namesakes[path]])
        if twin := next((other for other in namesakes if self._holds(other) and _same(other, new)), None):
            return twin
        if namesakes:
            raise _ConflictError(list(namesakes.values()))
        return path

    def _require_readable(self, new: Path) -> None:
        try:
            if not any(document.text.strip() for document in read_file(new, self._settings)):
                raise ReadError("it holds no text")
        except ReadError as error:
            raise ReadError(f"{error}; the earlier copy is kept") from error

    def _index(self, paths: list[Path]) -> Json:
        if not paths:
            return {"added": [], "updated": [], "unchanged": [], "failed": []}
        # The folder becomes a source once, so that names are relative to it. Adding it again would
        # bring back rows that were removed from a .jsonl file.
        known = any(map(self._holds, self._read))
        result = self._book.add(*([] if known else [self._folder]), *paths)
        sent = set(map(str, paths))
        names = {info.document: info.name for info in self._book.documents() if info.path in sent}
        left_out = [note.model_dump() for note in result.left_out if note.document in sent]
        return {
            **{
                outcome: [names[document] for document in getattr(result, outcome) if document in names]
                for outcome in ("added", "updated", "unchanged")
            },
            "failed": [fault.model_dump() for fault in result.failed if fault.document in sent],
            **({"left_out": left_out} if left_out else {}),
        }

    def _folder_of(self, info: DocumentInfo) -> str:
        if self._holds(path := Path(info.path)):
            return "/".join(path.relative_to(self._folder).parts[:-1])
        return info.folder

    def _holds(self, path: Path) -> bool:
        return path.is_relative_to(self._folder)

    def _place(self, name: str) -> Path:
        parts = name.split("/")
        if len(parts) > _MAX_PARTS or not all(
            _PART.fullmatch(part) and len(os.fsencode(part)) <= _MAX_PART_BYTES for part in parts
        ):
            raise UsageError(
                f"A file's name should be relative, like policies/leave.md, with no part that is hidden, "
                f"is longer than {_MAX_PART_BYTES} bytes or holds a backslash or a colon."
            )
        return self._folder.joinpath(*parts)


class _ConflictError(Exception):
    """Its argument is the names of the documents that a file may be a new copy of."""


def _same(stored: Path, new: Path) -> bool:
    return stored.is_file() and filecmp.cmp(stored, new, shallow=False)
