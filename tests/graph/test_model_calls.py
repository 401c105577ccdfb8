"""LangChain's and LangGraph's own tools see every model call."""

import asyncio
import subprocess
import sys
import traceback

import pytest
from langchain_core.callbacks import BaseCallbackHandler

from sourcebook.errors import ModelError
from support.author import author, task
from support.handbook import SIMPLE, THREE_PARTS
from support.scripted import KEY, Reply
from support.sites import Served, Site

CHAT_LIBRARIES = {"openai", "langchain_openai", "tiktoken", "langchain.chat_models", "genai_prices"}


class Calls(BaseCallbackHandler):
    def __init__(self):
        self.started = []

    def on_chat_model_start(self, serialized, messages, **details):
        self.started.append((serialized, details))


def with_a_tool_task(request):
    if "tools" in request.body:
        return (
            "It is 50."
            if request.tool_results
            else Reply(tool_calls=[("calculator", {"expression": "2*25"})])
        )
    reply = author(request)
    if request.schema == "Understanding":
        reply["tasks"].append(task("sum", "Double 25", "tool"))
    return reply


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_callback_and_the_messages_stream_see_every_call(open_book, handbook, model, mode):
    model.respond = with_a_tool_task
    book, handler = open_book(**model.settings), Calls()
    book.add(handbook)
    config = {"configurable": {"thread_id": "t"}, "callbacks": [handler]}
    arguments = {"input": {"query": THREE_PARTS}, "config": config, "stream_mode": "messages"}

    async def collect():
        return [each async for each in book.graph.astream(**arguments)]

    streamed = list(book.graph.stream(**arguments)) if mode == "sync" else asyncio.run(collect())
    replies = [metadata for _, metadata in streamed if "sourcebook_role" in metadata]
    assert len(replies) == len(handler.started) == len(model.requests)
    assert {"clarify", "execute", "outline", "write"} <= {metadata["langgraph_node"] for metadata in replies}
    assert [metadata["sourcebook_task_id"] for metadata in replies].count("sum") == 2
    assert KEY not in repr([streamed, handler.started])


def test_a_key_in_another_integrations_error_reaches_no_callback(open_book, handbook):
    seen = []

    class Errors(BaseCallbackHandler):
        run_inline = True

        def on_llm_error(self, error, **details):
            seen.append(repr([traceback.format_exception(error), error.body, error.message, details]))

    refusal = Served({"error": {"message": f"Bad key {KEY}"}}, "application/json", 401)
    with Site({"/v1/messages": refusal}) as site, pytest.raises(ModelError, match="refused access"):
        book = open_book(model="anthropic:claude-haiku-4-5", base_url=site.url, api_key=KEY)
        config = {"configurable": {"thread_id": "t"}, "callbacks": [Errors()]}
        book.graph.invoke({"query": SIMPLE, "sources": [str(handbook)]}, config)
    assert "Bad key [key]" in seen[0] and KEY not in seen[0]


def test_quote_mode_imports_no_chat_library(handbook):
    code = f"""
import sys
from sourcebook import Sourcebook
with Sourcebook(local_models=False) as book:
    assert "25 days" in book.ask({SIMPLE!r}, sources=["handbook"]) and book.ask({THREE_PARTS!r})
print(*sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "sourcebook.models.gateway" in ran.stdout, ran.stderr
    assert not CHAT_LIBRARIES & set(ran.stdout.split())
