"""Routes for review tables: start one, read its cells, and correct them."""

from typing import Annotated

from fastapi import APIRouter, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from ...errors import NotFoundError, UsageError
from ...language.typed_text import MAX_QUESTION_CHARS
from ...nodes.begin import new_id
from ...report.review import is_review
from ...reviews.checklist import MAX_CHECKLIST_BYTES, parse_checklist
from ...reviews.columns import parse_columns, require_size, title_of
from ...reviews.corrections import column_named
from ...schemas import CellData, ColumnKind, Payload
from ...settings import LibraryName
from .replies import JsonReply
from .schemas import Caps, ResultBody, SessionId, Status
from .session_routes import Background, Version
from .workspace import Here, Workspace

router = APIRouter(tags=["Reviews"])

Text = Annotated[str, Field(max_length=MAX_QUESTION_CHARS)]


class Column(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str = Field(description="A question, a field's name, or a statement to hold each document to.")
    kind: ColumnKind | None = Field(default=None, description="Left out, it is inferred.")


class Review(Caps):
    columns: list[str | Column]
    documents: list[str] | None = Field(
        default=None, description="Their names. Left out: those of the session's last review, or else all."
    )
    session_id: SessionId | None = Field(default=None, description="Its finished cells are used again.")
    library: LibraryName | None = None
    approve: bool | None = Field(default=None, description="Pause to show the estimated cost.")
    language: str | None = Field(default=None, max_length=40)


class CellPlace(BaseModel):
    model_config = ConfigDict(extra="forbid")

    document: Text = Field(description="The row's name.")
    column: int | Text = Field(description="Its question, or its index from 0.")
    run_id: str | None = None


class Correction(CellPlace):
    value: Text | None = Field(default=None, description="Left out, the cell is confirmed. null: not found.")
    quote: Text | None = Field(default=None, description="The document's own words, to cite instead.")


@router.post("/reviews", responses={200: {"model": ResultBody}, 202: {"model": Status}})
async def start_a_review(here: Here, review: Review, background: Background = False) -> JsonReply:
    """Put each column to every document. `payload.table` has the cells."""
    options = review.options(here.settings, "session_id", "documents")
    options["columns"] = columns = parse_columns(options["columns"])
    book = await run_in_threadpool(here.library, review.library)
    paths = {info.name: info.path for info in await run_in_threadpool(book.documents)}
    if review.documents is not None:
        paths |= {fault.name: fault.document for fault in book.unread() if fault.name not in paths}
        if unknown := [name for name in review.documents if name not in paths]:
            raise NotFoundError(f"No document '{unknown[0]}' is in the library.")
        options["sources"] = list(dict.fromkeys(paths[name] for name in review.documents))
    if review.documents is not None or not review.session_id:
        require_size(len(paths if review.documents is None else review.documents), len(columns))
    job = await here.runner.ask(review.session_id or new_id(), title_of(columns), options)
    if not background:
        return JsonReply(await job.result())
    await job.accepted()
    return JsonReply(here.runner.status(job.session_id), 202)


@router.post("/reviews/columns")
async def read_a_checklist(file: UploadFile) -> JsonReply:
    """The `columns` that a text, CSV or Excel file lists."""
    content = await file.read(MAX_CHECKLIST_BYTES + 1)
    return JsonReply({"columns": await run_in_threadpool(parse_checklist, file.filename or "", content)})


@router.get("/sessions/{session_id}/table")
def read_a_table(
    here: Here, session_id: str, run_id: str | None = None, version: Version = None
) -> JsonReply:
    """A review's `columns` and `rows` with every correction, and the `changes` of its last refresh.

    It is `scoped` if it covers some of its `library` only.
    """
    payload = _review(here, session_id, run_id, version)
    library = next(run["library"] for run in here.book.runs(session_id) if run["run_id"] == payload["run_id"])
    scoped = any(record["inputs"].get("scoped") for record in payload["execution_records"])
    changes = payload.get("changes") if is_review(payload) else None
    return JsonReply({**payload["table"], "library": library, "scoped": scoped, "changes": changes})


@router.post("/sessions/{session_id}/corrections")
def correct_a_cell(here: Here, session_id: str, body: Correction) -> JsonReply:
    """Set or confirm a cell. The reply has the `cell`, and its column's `cells`, which may follow it."""
    value = body.value if "value" in body.model_fields_set else ...
    cell = here.book.correct(session_id, body.document, body.column, value, body.quote, run_id=body.run_id)
    return _with_its_column(cell, here, session_id, body)


@router.post("/sessions/{session_id}/corrections/undo")
def undo_a_correction(here: Here, session_id: str, body: CellPlace) -> JsonReply:
    """Take back a cell's last correction. The reply is as a correction's."""
    cell = here.book.undo_correction(session_id, body.document, body.column, run_id=body.run_id)
    return _with_its_column(cell, here, session_id, body)


def _with_its_column(cell: CellData, here: Workspace, session_id: str, place: CellPlace) -> JsonReply:
    table = _review(here, session_id, place.run_id, None)["table"]
    at = column_named(table, place.column)
    return JsonReply({"cell": cell, "cells": [row["cells"][at] for row in table["rows"]]})


def _review(here: Workspace, session_id: str, run_id: str | None, version: int | None) -> Payload:
    run_id = run_id or here.book._review_id(session_id)
    payload = here.book.show(session_id, run_id=run_id, version=version)["payload"]
    if "table" not in payload:
        raise UsageError(f"Session '{session_id}' has no finished review.")
    return payload
