"""A connection to one MCP server."""

import asyncio
import json
import os
import tempfile
from contextlib import AsyncExitStack
from typing import IO, Any

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import EmbeddedResource, TextContent, TextResourceContents, Tool

from ..errors import SourcebookError
from ..models.network import client_options, connection_problem
from ..models.redaction import plain_line, without_secrets
from ..settings import Settings
from .mcp_config import parse_server


class McpServer:
    """The SDK must be entered and left by one task, so each connection has a task of its own."""

    def __init__(self, name: str, entry: Any, settings: Settings) -> None:
        self.name = name
        self.tools: list[Tool] = []
        self.problem: str | None = None
        self._entry, self._settings, self._timeout = entry, settings, settings.tool_timeout
        self._secrets: list[str] = []
        self._ready, self._closing = asyncio.Event(), asyncio.Event()
        self._task = asyncio.create_task(self._hold())

    async def started(self) -> None:
        """Wait until it has either tools or a problem."""
        try:
            await asyncio.wait_for(self._ready.wait(), self._timeout)
        except TimeoutError:
            self._failed(f"no answer in {self._timeout:g} s (`tool_timeout`)")
            self._task.cancel()

    async def close(self) -> None:
        self._closing.set()
        if not self._ready.is_set() and not self._task.cancelling():
            self._task.cancel()
        await asyncio.wait([self._task])

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        try:
            result = await self._client.call_tool(tool, arguments)
        except Exception as error:  # the SDK passes on whatever its transport raised
            failure = f"the MCP server '{self.name}' failed: {self._cause(error)}"
        else:
            text = "\n".join(map(_text, result.content))
            if not text and result.structured_content is not None:
                text = json.dumps(result.structured_content, ensure_ascii=False)
            if not result.is_error:
                return text
            failure = without_secrets(text, self._secrets)
        raise SourcebookError(failure)

    async def _hold(self) -> None:
        # A server's own log would garble our progress lines, but its last line often says why it died.
        with await asyncio.to_thread(tempfile.TemporaryFile, "a+", errors="replace") as log:
            try:
                async with AsyncExitStack() as stack:
                    self._client = await stack.enter_async_context(Client(await self._transport(stack, log)))
                    page = await self._client.list_tools()
                    tools = page.tools
                    while page.next_cursor:
                        page = await self._client.list_tools(cursor=page.next_cursor)
                        tools += page.tools
                    self.tools = tools
                    self._ready.set()
                    await self._closing.wait()
            except Exception as error:
                said = await asyncio.to_thread(_last_line, log)
                self._failed(
                    self._cause(error) + (f"; it said: {plain_line(said, self._secrets)}" if said else "")
                )
            finally:
                self._ready.set()

    async def _transport(self, stack: AsyncExitStack, log: Any) -> Any:
        config = await asyncio.to_thread(parse_server, self._entry, self._settings)
        self._secrets = config.secrets
        if config.url is None:
            command = StdioServerParameters(
                command=config.command or "", args=config.args, env=config.env, cwd=config.cwd
            )
            return stdio_client(command, errlog=log)
        options = await asyncio.to_thread(client_options, httpx2.URL(config.url).host)
        http = await asyncio.to_thread(httpx2.AsyncClient, headers=config.headers, timeout=None, **options)
        if config.type == "sse" or (config.type is None and config.url.partition("?")[0].endswith("/sse")):
            return sse_client(
                config.url, httpx_client_factory=lambda headers=None, timeout=None, auth=None: http
            )
        return streamable_http_client(config.url, http_client=await stack.enter_async_context(http))

    def _failed(self, cause: str) -> None:
        self.problem = self.problem or f"The MCP server '{self.name}' could not be used: {cause}."

    def _cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return plain_line(connection_problem(error), self._secrets)


def _text(block: Any) -> str:
    if isinstance(block, TextContent):
        return block.text
    if isinstance(block, EmbeddedResource) and isinstance(block.resource, TextResourceContents):
        return block.resource.text
    return f"({block.type} content, which is not read)"


def _last_line(log: IO[str]) -> str:
    log.seek(max(0, os.fstat(log.fileno()).st_size - 2000))
    return log.read().strip().rpartition("\n")[2]
