"""Search, ask and verify, as tools for other assistants."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..book import Sourcebook
from ..errors import MissingExtraError, SourcebookError
from ..report.sharing import shareable, without_folders

try:
    from fastmcp import FastMCP
    from fastmcp.exceptions import ToolError
except ImportError as error:
    raise MissingExtraError("`sourcebook mcp`", "mcp") from error

_READ_ONLY = {"readOnlyHint": True}
_PASSAGE_FIELDS = {"name", "document", "title", "headings", "page", "page_label", "start", "end", "text"}


def mcp_server(book: Sourcebook) -> FastMCP:
    """No tool takes a path or a setting: a client reaches the library, and nothing else."""
    server = FastMCP("sourcebook", instructions="Cited answers from the user's own documents.")

    @server.tool(annotations=_READ_ONLY)
    async def search(query: str, k: int = 5) -> Any:
        """Find the passages of the user's documents that best match a query."""
        with _plain_errors():
            return shareable([p.model_dump(include=_PASSAGE_FIELDS) for p in await book.asearch(query, k)])

    @server.tool(annotations=_READ_ONLY)
    async def ask(question: str, thread_id: str | None = None) -> dict[str, Any]:
        """Answer a question from the user's documents, with every sentence cited.

        Pass the thread_id that came back to ask a follow-up, or to reply to a clarifying question.
        """
        with _plain_errors():
            runs = await (await book._athreads()).archive.runs(thread_id) if thread_id else []
            if thread_id and runs and runs[0]["status"] == "needs_clarification":
                result = await book.aresume(thread_id, question)
            else:
                result = await book.aask_with_trace(question, thread_id=thread_id)
        payload = result["payload"]
        return {"answer": result["answer"], "status": payload["status"], "thread_id": payload["thread_id"]}

    @server.tool(annotations=_READ_ONLY)
    async def verify(draft: str) -> Any:
        """Check each sentence of a Markdown draft against the user's documents."""
        with _plain_errors():
            claims = await book.averify(draft)
        return shareable(
            [claim.model_dump(include={"text", "verdict", "reason", "citations"}) for claim in claims]
        )

    return server


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except SourcebookError as error:
        raise ToolError(without_folders(str(error))) from error
