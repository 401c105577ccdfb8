"""Questions that wait for their turn, kept on disk so that a restart loses none."""

import json
from pathlib import Path
from typing import TypedDict

from ...errors import StorageError
from ...evidence import digest
from ...schemas import Json
from ...storage.database import replacing, storage_errors
from ...storage.migrations import require_known_format

_FORMAT = 1


class QueuedQuestion(TypedDict):
    session_id: str
    query: str
    options: Json
    at: str


class Backlog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.questions: dict[str, QueuedQuestion] = {}  # by session
        for path in sorted(folder.glob("*.json")):
            try:
                question = json.loads(path.read_bytes())
            except (OSError, ValueError) as error:
                raise StorageError(f"Cannot read the queued question {path}: {error}") from error
            require_known_format(question, f"The queued question {path}")
            self.questions[question["session_id"]] = question

    def keep(self, question: QueuedQuestion) -> None:
        path = self._path(question["session_id"])
        with storage_errors(self._folder):
            self._folder.mkdir(exist_ok=True)
            with replacing(path) as unfinished:
                unfinished.write_text(json.dumps({"format": _FORMAT, **question}))
        self.questions[question["session_id"]] = question

    def drop(self, session_id: str) -> bool:
        """Whether the session had one."""
        if session_id not in self.questions:
            return False
        with storage_errors(self._folder):
            self._path(session_id).unlink(missing_ok=True)
        del self.questions[session_id]
        return True

    def _path(self, session_id: str) -> Path:
        return self._folder / f"{digest(session_id)}.json"
