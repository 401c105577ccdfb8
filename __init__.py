"""Planned, researched reports on your own documents, in which every sentence opens to its source."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .book import Sourcebook
    from .errors import SourcebookError, TransientError
    from .evidence import Citation, Claim, Evidence, Passage, Unread, Verdict
    from .executors.context import TaskContext
    from .library import DocumentInfo, SyncResult
    from .plans import Task
    from .routers import Parallel, Router, Stop
    from .state import PlanExecuteState

# onnxruntime, which runs the local models and OCR, reports to its makers unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Citation",
    "Claim",
    "DocumentInfo",
    "Evidence",
    "Parallel",
    "Passage",
    "PlanExecuteState",
    "Router",
    "Sourcebook",
    "SourcebookError",
    "Stop",
    "SyncResult",
    "Task",
    "TaskContext",
    "TransientError",
    "Unread",
    "Verdict",
]

# Lightest first: a name is imported when it is first used, so that `--help` imports nothing.
_MODULES = ("errors", "routers", "evidence", "plans", "book", "library", "state", "executors.context")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f".{module}", __name__), name, None):
                return found
    raise AttributeError(f"module 'sourcebook' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
