"""A result as a file to hand on."""

import json
from importlib import import_module

from ...errors import UsageError
from ...schemas import Result
from .. import review
from ..markdown import to_markdown
from ..sharing import shareable
from ..structure import Change, Report
from .edition import Edition

FORMATS: tuple[str, ...] = ("md", "json", "csv", "docx", "pdf", "html")

_RENDERERS = {"csv": "spreadsheet", "docx": "word", "pdf": "pdf", "html": "page"}  # imported when used
_ALIASES = {"markdown": "md", "htm": "html"}


def export(result: Result, format: str) -> bytes:
    """`result` is `{"answer", "payload"}`, and `format` a file extension."""
    format = format_named(format)
    payload = result["payload"]
    report = Report.model_validate(payload["report"]) if payload.get("report") else None
    if format == "json":
        text = json.dumps(shareable(result), ensure_ascii=False, indent=2)
        return f"{text}\n".encode(errors="backslashreplace")  # which JSON reads back as the same character
    if format == "md":
        text = result.get("answer") or (to_markdown(report) if report else "")
        return f"{text.rstrip()}\n".encode(errors="replace")
    if review.is_review(payload) or ("table" in payload and format == "xlsx"):
        return review.render(payload, format)
    if format == "xlsx":
        raise UsageError(f"xlsx is for review tables. A report's formats are {', '.join(FORMATS)}.")
    # A report that a router's step withheld is blank, down to its question.
    if report is None or not (
        report.claims or (report.question and payload.get("status") in ("no_evidence", "partial"))
    ):
        raise UsageError(
            f"This run has no report to export as {format} (its status is {payload.get('status')}). "
            "Its answer can be exported as md or json."
        )
    changes = payload.get("changes")
    edition = Edition(
        report,
        version=payload.get("version") or 1,
        changes=None if changes is None else [Change.model_validate(change) for change in changes],
    )
    content: bytes = import_module(f".{_RENDERERS[format]}", __name__).render(edition)
    return content


def format_named(extension: str) -> str:
    """The format for an extension such as ".PDF", so that a wrong one can be refused before any work."""
    name = extension.lower().removeprefix(".")
    name = _ALIASES.get(name, name)
    if name not in (*FORMATS, *review.FORMATS):
        raise UsageError(
            f"Cannot export as '{extension}'. The formats are {', '.join(FORMATS)}, and xlsx for a review."
        )
    return name
