"""Uploaded files live in the home, a folder for each library. No name reaches outside it."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from ...book import Sourcebook
from ...errors import NotFoundError, UsageError
from ...library.parsers import SUFFIXES
from ...schemas import Json
from ...storage.database import replacing, storage_errors

_PART = re.compile(r"(?!\.|~\$)[^\x00-\x1f\x7f\\:\ud800-\udfff]+(?<![. ])")
_MAX_PART_BYTES = 240
_MAX_PARTS = 12


class Uploads:
    def __init__(self, book: Sourcebook, home: Path, library: str) -> None:
        self._book, self._folder = book, (home / "uploads" / library).resolve()

    def add(self, files: Sequence[tuple[str, BinaryIO]]) -> Json:
        """Store and index them. A file replaces the earlier upload of its name."""
        paths = [self._place(name) for name, _ in files]
        if twice := [name for name, count in Counter(name for name, _ in files).items() if count > 1]:
            raise UsageError(f"Two files are named {twice[0]}. Rename one, or put them in folders.")
        failed, kept = [], []
        for path, (name, content) in zip(paths, files, strict=True):
            if path.suffix.lower() in SUFFIXES:
                self._store(path, content)
                kept.append(path)
            else:
                reason = f"this type cannot be read; the supported ones are {', '.join(sorted(SUFFIXES))}"
                failed.append({"name": name, "page": None, "reason": reason})
        if not kept:
            return {"added": [], "updated": [], "unchanged": [], "failed": failed}
        # The folder becomes a source once, so that names are relative to it. Adding it again would
        # bring back rows that were removed from a .jsonl file.
        known = any(self._holds(info.path) for info in self._book.documents())
        result = self._book.add(*([] if known else [self._folder]), *kept)
        sent = set(map(str, kept))
        names = {info.document: info.name for info in self._book.documents() if info.path in sent}
        left_out = [note.model_dump() for note in result.left_out if note.document in sent]
        return {
            **{
                outcome: [names[document] for document in getattr(result, outcome) if document in names]
                for outcome in ("added", "updated", "unchanged")
            },
            "failed": failed + [fault.model_dump() for fault in result.failed if fault.document in sent],
            **({"left_out": left_out} if left_out else {}),
        }

    def remove(self, name: str) -> None:
        """Forget a document. Its file is deleted only if it was uploaded, and holds no other document."""
        places = {fault.name: (fault.document, fault.document) for fault in self._book.unread()}
        places |= {info.name: (info.document, info.path) for info in self._book.documents()}
        if name not in places:
            raise NotFoundError(f"No document '{name}' is in the library.")
        document, path = places[name]
        self._book.remove(document)
        if self._holds(path) and not any(info.path == path for info in self._book.documents()):
            with storage_errors(self._folder):
                Path(path).unlink(missing_ok=True)

    def _holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self._folder)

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

    def _store(self, path: Path, content: BinaryIO) -> None:
        """Whole or not at all, since a sync may read the folder at any moment."""
        with storage_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as unfinished, unfinished.open("wb") as file:
                shutil.copyfileobj(content, file)
