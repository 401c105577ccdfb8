"""The tools that a `tool` task may call: the calculator, the user's own, and those of MCP servers."""

import asyncio
import concurrent.futures
import contextvars
import functools
import inspect
import json
import re
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from ..errors import MissingExtraError, SourcebookError, UsageError
from ..models.redaction import plain_line
from ..settings import Settings, describe_invalid
from .calculator import calculator
from .mcp_config import configured_servers

if TYPE_CHECKING:
    from .mcp_client import McpServer

LONGEST_RESULT = 20_000  # characters
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")


@dataclass
class Tool:
    form: BaseTool  # what the model is shown
    run: Callable[[dict[str, Any]], Awaitable[str]]
    server: str | None = None
    changes_things: bool = False  # an MCP tool that is not marked read-only
    needs_approval: bool = False


class Toolbox:
    """Entering connects the MCP servers. One task may enter, and another leave."""

    def __init__(self, settings: Settings) -> None:
        self.tools: dict[str, Tool] = {}
        self._settings = settings
        self._servers: list[McpServer] = []

    @property
    def descriptions(self) -> dict[str, str]:
        """A first paragraph each, for the planner."""
        return {
            name: " ".join(tool.form.description.strip().split("\n\n")[0].split())[:200]
            for name, tool in self.tools.items()
        }

    @property
    def problems(self) -> list[str]:
        return [server.problem for server in self._servers if server.problem]

    async def __aenter__(self) -> Self:
        entries = await asyncio.to_thread(self._prepare)
        if entries:
            from .mcp_client import McpServer

            self._servers = [McpServer(name, entry, self._settings) for name, entry in entries.items()]
            try:
                await asyncio.gather(*(server.started() for server in self._servers))
                self._add_servers_tools()
            except BaseException:
                await self.__aexit__()
                raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(server.close() for server in self._servers))

    async def call(self, name: str, arguments: dict[str, Any]) -> tuple[bool, str]:
        """Whether it worked, and its result or the reason, which the model may be able to act on."""
        limit = asyncio.timeout(self._settings.tool_timeout)
        try:
            async with limit:
                text = await self.tools[name].run(arguments)
        except ValidationError as error:
            return False, f"wrong arguments: {describe_invalid(error)}"
        except Exception as error:  # a tool is anybody's code
            if limit.expired():
                return (
                    False,
                    f"no result in {self._settings.tool_timeout:g} s (`tool_timeout`); it may still finish",
                )
            plain = isinstance(error, SourcebookError | ValueError)
            return False, plain_line(str(error) if plain else f"{type(error).__name__}: {error}")
        if len(text) > LONGEST_RESULT:
            text = f"{text[:LONGEST_RESULT]} … (cut: the result has {len(text):,} characters)"
        return True, text.encode(errors="replace").decode()

    def _prepare(self) -> dict[str, Any]:
        for given in self._settings.tools:
            form = _as_tool(given)
            if form.name in self.tools:
                raise UsageError(f"Two tools are named '{form.name}'.")
            self.tools[form.name] = Tool(form, functools.partial(_invoke, form))
        self.tools.setdefault("calculator", Tool(_calculator(), functools.partial(_invoke, _calculator())))
        if entries := configured_servers(self._settings):
            try:
                import_module(".mcp_client", __package__)
            except ImportError as error:
                raise MissingExtraError("Using MCP servers", "mcp") from error
        return entries

    def _add_servers_tools(self) -> None:
        offered = [(server, tool) for server in self._servers if not server.problem for tool in server.tools]
        names = [*self.tools, *(_safe_name(tool.name) for _, tool in offered)]
        for server, tool in offered:
            name = _safe_name(tool.name)
            if names.count(name) > 1:
                name = _safe_name(f"{server.name}_{tool.name}")
            while name in self.tools:
                name = f"{name[:60]}_{len(self.tools)}"
            form = StructuredTool(
                name=name, description=tool.description or name, args_schema=tool.input_schema
            )
            changes = not (tool.annotations and tool.annotations.read_only_hint)
            allowed = {name, tool.name, f"{server.name}.{tool.name}", f"{server.name}.*"} & {
                *self._settings.allowed_tools
            }
            run = functools.partial(server.call, tool.name)
            self.tools[name] = Tool(form, run, server.name, changes, changes and not allowed)


def _safe_name(name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", name)[:64]


@functools.cache
def _calculator() -> BaseTool:
    return _as_tool(calculator)


def _as_tool(given: Any) -> BaseTool:
    if isinstance(given, BaseTool):
        return given.model_copy(update={"name": _safe_name(given.name)})
    name = getattr(given, "__name__", "")
    if not callable(given) or not name.isidentifier():
        raise UsageError(f"Each of `tools` should be a named function or a LangChain tool, not {given!r}.")
    kind = "coroutine" if inspect.iscoroutinefunction(given) else "func"
    try:
        description = inspect.getdoc(given) or name.replace("_", " ")
        return StructuredTool.from_function(name=_safe_name(name), description=description, **{kind: given})
    except Exception as error:  # pydantic has many ways to refuse a signature
        raise UsageError(f"The function '{name}' cannot be a tool: {plain_line(str(error))}.") from error


async def _invoke(tool: BaseTool, arguments: dict[str, Any]) -> str:
    is_async = tool.coroutine is not None if hasattr(tool, "coroutine") else _has_async_method(type(tool))
    result = await (tool.ainvoke(arguments) if is_async else _in_own_thread(lambda: tool.invoke(arguments)))
    if isinstance(result, ToolMessage):
        return str(result.text)
    if isinstance(result, str):
        return result
    return json.dumps(to_jsonable_python(result, fallback=str), ensure_ascii=False)


def _has_async_method(kind: type[BaseTool]) -> bool:
    """Whether a tool class adds one to those that every tool has."""
    own = (each for each in kind.__mro__ if each not in BaseTool.__mro__)
    return any(inspect.iscoroutinefunction(member) for each in own for member in vars(each).values())


def _in_own_thread(work: Callable[[], Any]) -> Awaitable[Any]:
    """A function that hangs cannot be stopped. In a pool's thread it would keep the program from ending."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except (SystemExit, StopIteration) as error:  # neither can pass through a future
            future.set_exception(RuntimeError(repr(error)))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return asyncio.wrap_future(future)
