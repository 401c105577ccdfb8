"""What an executor is given."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..evidence import Evidence, Unread, digest
from ..library import Library, Scope
from ..models.gateway import Gateway
from ..plans import ExecutionRecord, Task, ToolCall
from ..reasoning.protocol import Reasoner
from ..retrieval import Retriever
from ..settings import Settings
from ..sources.tools import Toolbox
from ..storage.run_store import RunStore

_LOGGED_CHARS = 500


class NeedsApproval(Exception):
    """Blocks the task until the user decides. The executor then runs again from its start."""

    def __init__(self, call_id: str, data: dict[str, Any]) -> None:
        super().__init__(call_id)
        self.call_id = call_id
        self.data = data


class Steps(Protocol):
    async def get(self, key: str) -> dict[str, Any] | None: ...

    async def put(self, key: str, value: dict[str, Any]) -> None: ...


@dataclass
class TaskContext:
    """`query`, `dependencies` and `search()` are for every executor. The rest serves the built-in ones."""

    query: str
    dependencies: dict[str, list[Evidence]]

    task: Task = field(repr=False)
    record: ExecutionRecord = field(repr=False)
    settings: Settings = field(repr=False)
    library: Library = field(repr=False)
    scope: Scope = field(repr=False)
    urls: Sequence[str] = field(repr=False)
    reasoner: Reasoner = field(repr=False)
    gateway: Gateway | None = field(repr=False)
    tools: Toolbox | None = field(repr=False)
    steps: Steps = field(repr=False)
    decisions: Mapping[str, Mapping[str, Any]] = field(repr=False)
    thread: RunStore = field(repr=False)
    private: bool = field(repr=False)  # no event may show a source's text
    stands_alone: bool = field(repr=False)  # no report is written from its evidence
    started: float = field(repr=False)  # when the `timeout` began to count, on the monotonic clock

    async def search(self, query: str | None = None, k: int = 8, mode: str = "auto") -> list[Evidence]:
        """Search the question's documents, for the task's own query if none is given."""
        query = query or self.query
        found = await asyncio.to_thread(Retriever(self.library, self.scope).search, query, k, mode)
        self.log("search", {"query": query, "mode": mode}, ", ".join(dict.fromkeys(p.name for p in found)))
        return list(found)

    @property
    def toolbox(self) -> Toolbox:
        assert self.tools is not None, "only a task that needs tools is given them"
        return self.tools

    @property
    def findings(self) -> list[Evidence]:
        """What the dependencies found, their best first."""
        return interleave(list(self.dependencies.values()))

    def log(self, tool: str, arguments: dict[str, Any], result: str) -> None:
        self.record.tool_calls.append(ToolCall(tool=tool, arguments=arguments, result=result[:_LOGGED_CHARS]))

    def unread(self, source: Unread) -> None:
        """Have the report name a source that could not be read."""
        if source not in self.record.unread:
            self.record.unread.append(source)

    async def once(self, key: str, work: Callable[[], Awaitable[Any]]) -> Any:
        """Do work and store its plain result, so that a resume does not do it again."""
        key = digest(self.task.task_id, key)
        if stored := await self.steps.get(key):
            return stored["result"]
        result = await work()
        await asyncio.shield(self.steps.put(key, {"result": result}))
        return result

    async def decision(self, call_id: str) -> Mapping[str, Any] | None:
        return self.decisions.get(call_id)


def interleave(rankings: Sequence[Sequence[Evidence]]) -> list[Evidence]:
    """Merge rankings a rank at a time, each piece of evidence once."""
    merged: dict[str, Evidence] = {}
    for rank in range(max(map(len, rankings), default=0)):
        for ranking in rankings:
            if rank < len(ranking):
                merged.setdefault(ranking[rank].key, ranking[rank])
    return list(merged.values())
