"""What the server sends: JSON without the server's folders in it, and faults with their status."""

import json
from typing import Any

from fastapi.responses import JSONResponse

from ...errors import (
    BusyError,
    MissingExtraError,
    ModelError,
    NotFoundError,
    ReadError,
    SourcebookError,
    UsageError,
)
from ...report.sharing import shareable, without_folders
from ...schemas import Event


class QueueFullError(SourcebookError):
    """Every place to run or to wait is taken."""


class StateError(SourcebookError):
    """The request is sound, but what it names is no longer as it assumes."""


_STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    UsageError: 400,
    BusyError: 409,
    StateError: 409,
    ReadError: 422,
    QueueFullError: 429,
    MissingExtraError: 501,
    ModelError: 502,
}


def encoded(data: Any) -> bytes:
    # A lone surrogate becomes an escape, which JSON reads back as the same character.
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


class JsonReply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return encoded(shareable(content))


def event_to_send(event: Event) -> Event:
    shared: Event = shareable(event)
    if event["type"] in ("error", "warning"):
        shared["data"]["message"] = without_folders(shared["data"]["message"])
    return shared


def refusal(status: int, message: str, headers: dict[str, str] | None = None, **more: Any) -> JsonReply:
    return JsonReply({"detail": without_folders(message), **more}, status, headers)


def fault(error: SourcebookError) -> JsonReply:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    where = {"session_id": error.thread_id, "node": error.node, "task_id": error.task_id}
    headers = {"Retry-After": "5"} if status == 429 else None
    return refusal(status, str(error), headers, **(where if error.thread_id else {}))
