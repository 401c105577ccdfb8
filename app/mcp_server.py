"""Search, ask, review and verify, as tools for other assistants."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from typing_extensions import TypedDict

from ..book import Sourcebook
from ..errors import MissingExtraError, SourcebookError
from ..nodes.begin import new_id
from ..report.review import wording
from ..report.sharing import shareable, without_folders
from ..schemas import TableData
from .mcp_jobs import McpJob

try:
    from fastmcp import Context, FastMCP
    from fastmcp.exceptions import ToolError
except ImportError as error:
    raise MissingExtraError("`sourcebook mcp`", "mcp") from error

T = TypeVar("T")

_READ_ONLY = {"readOnlyHint": True}
_PASSAGE_FIELDS = {"name", "document", "title", "headings", "page", "page_label", "start", "end", "text"}
_CELL_FIELDS = {"outcome", "value", "confidence", "corrected", "flagged"}


class Answer(TypedDict):
    answer: str
    status: str
    thread_id: str


def mcp_server(book: Sourcebook) -> FastMCP:
    """No tool takes a path or a setting: a client reaches the library, and nothing else."""
    server = FastMCP("sourcebook", instructions="Cited answers from the user's own documents.")
    uncollected: dict[tuple[str, str | None], McpJob[Any]] = {}  # by request and thread, as they were given

    async def collect(
        request: str, thread_id: str | None, work: Callable[[McpJob[T]], Awaitable[T]], context: Context
    ) -> T:
        key = next(
            (
                (asked, given)
                for (asked, given), job in uncollected.items()
                if asked == request and thread_id in (given, job.thread_id)
            ),
            (request, thread_id),
        )
        if key not in uncollected:
            uncollected[key] = McpJob(work, thread_id or new_id())
        job: McpJob[T] = uncollected[key]
        await _wait(job, context)
        uncollected.pop(key, None)
        with _plain_errors():
            return job.task.result()

    @server.tool(annotations=_READ_ONLY)
    async def search(context: Context, query: str, k: int = 5) -> Any:
        """Find the passages of the user's documents that best match a query."""
        passages = await _with_progress(book.asearch(query, k), context)
        return shareable([passage.model_dump(include=_PASSAGE_FIELDS) for passage in passages])

    @server.tool(annotations=_READ_ONLY)
    async def ask(context: Context, question: str, thread_id: str | None = None) -> Answer:
        """Answer a question from the user's documents, with every sentence cited.

        Pass the thread_id that came back to ask a follow-up, or to reply to a clarifying question.
        A report can take minutes. If this call times out, the work goes on: repeat the call to collect it.
        """
        return await collect(question, thread_id, lambda job: _answer(book, question, job), context)

    @server.tool(annotations=_READ_ONLY)
    async def review(
        context: Context, columns: list[str | dict[str, str]], thread_id: str | None = None
    ) -> Any:
        """Put the same columns to every document, and get a table in which each cell has its quote.

        A column is a question, a field's name or a statement. A cell's outcome is found, unsure, not_found or
        unreadable. With the thread_id that came back, finished cells are used again, and `ask` answers
        questions about the table. If this call times out, repeat it to collect the work.
        """
        return await collect(repr(columns), thread_id, lambda job: _table(book, columns, job), context)

    @server.tool(annotations=_READ_ONLY)
    async def verify(context: Context, draft: str) -> Any:
        """Check each sentence of a Markdown draft against the user's documents."""
        claims = await _with_progress(book.averify(draft), context)
        return shareable(
            [claim.model_dump(include={"text", "verdict", "reason", "citations"}) for claim in claims]
        )

    return server


async def _answer(book: Sourcebook, question: str, job: McpJob[Answer]) -> Answer:
    thread_id = str(job.thread_id)
    runs = await (await book._athreads()).archive.runs(thread_id)
    if runs and runs[0]["status"] == "needs_clarification":
        result = await book.aresume(thread_id, question, on_event=job.on_event)
    else:
        result = await book.aask_with_trace(question, thread_id=thread_id, on_event=job.on_event)
    return {"answer": result["answer"], "status": result["payload"]["status"], "thread_id": thread_id}


async def _table(book: Sourcebook, columns: list[str | dict[str, str]], job: McpJob[Any]) -> Any:
    payload = (await book.areview(columns, thread_id=job.thread_id, on_event=job.on_event))["payload"]
    table = payload.get("table") or TableData(columns=[], rows=[])
    rows = [
        {
            "name": row["name"],
            "cells": [
                {key: value for key, value in cell.items() if key in _CELL_FIELDS}
                | {"quote": wording.quote(cell), "page": wording.page(cell)}
                for cell in row["cells"]
            ],
        }
        for row in table["rows"]
    ]
    about = {"status": payload["status"], "thread_id": payload["thread_id"]}
    return shareable({**about, "table": {**table, "rows": rows}, "missing": payload["report"]["missing"]})


async def _wait(job: McpJob[Any], context: Context) -> None:
    await job.wait(lambda count, doing: context.report_progress(count, message=without_folders(doing)))


async def _with_progress(work: Awaitable[T], context: Context) -> T:
    """The first use of a local model downloads it, which can also take minutes."""
    job = McpJob[T](lambda _: work)
    try:
        await _wait(job, context)
    finally:
        job.task.cancel()
    with _plain_errors():
        return job.task.result()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except SourcebookError as error:
        raise ToolError(without_folders(str(error))) from error
