"""A review table in each format. Its cells are plain data, and their text never passes through markup."""

from importlib import import_module

from ...errors import UsageError
from ...schemas import Payload
from ..structure import Report

FORMATS: tuple[str, ...] = ("xlsx", "csv", "docx", "html", "md", "json")

_RENDERERS = {"xlsx": "excel", "csv": "spreadsheet", "docx": "word", "html": "page"}  # imported when used


def is_review(payload: Payload) -> bool:
    """Whether its table is its answer. A report may also hold a table, as one of its sections."""
    return "table" in payload and not payload["report"]["claims"]


def require_format(format: str) -> None:
    if format not in FORMATS:
        raise UsageError(f"A review cannot be exported as {format}. Its formats are {', '.join(FORMATS)}.")


def render(payload: Payload, format: str) -> bytes:
    require_format(format)
    renderer = import_module(f".{_RENDERERS[format]}", __name__)
    content: bytes = renderer.render(payload["table"], Report.model_validate(payload["report"]))
    return content
