import asyncio
import threading

import pytest
from fastmcp import Client

from sourcebook.app import mcp_jobs
from sourcebook.app.mcp_server import mcp_server
from support.author import author
from support.handbook import SIMPLE


@pytest.mark.parametrize("with_id", [False, True])
def test_a_client_that_gives_up_has_the_threads_id_and_can_collect_the_answer(
    open_book, handbook, model, monkeypatch, with_id
):
    monkeypatch.setattr(mcp_jobs, "HEARTBEAT_SECONDS", 0.05)
    book, may_answer, heard = open_book(**model.settings), threading.Event(), []
    book.add(handbook)
    model.respond = lambda request: may_answer.wait() and author(request)

    async def hear(progress, total, message):
        heard.append((progress, message))

    async def use():
        async with Client(mcp_server(book), progress_handler=hear) as client:
            call = asyncio.create_task(client.call_tool("ask", {"question": SIMPLE}))
            while not call.done() and not (model.requests and len(heard) > 2):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            call.cancel()
            await asyncio.wait([call])
            may_answer.set()
            thread_id = heard[0][1].removeprefix("thread_id ").partition(":")[0]
            again = await client.call_tool(
                "ask", {"question": SIMPLE, "thread_id": thread_id if with_id else None}
            )
            return thread_id, again.structured_content

    thread_id, result = asyncio.run(use())
    assert [progress for progress, _ in heard[:3]] == [0, 1, 2]
    assert result["thread_id"] == thread_id and "25 days" in result["answer"]
    assert len(model.requests) == len(book.runs()) == 1
