"""What a compiled graph keeps between runs, and how it hands each node its run."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_store
from langgraph.errors import GraphBubbleUp
from langgraph.store.base import BaseStore

from ..errors import BudgetError, SourcebookError, StorageError, UsageError
from ..evidence import digest
from ..executors.registry import Registry
from ..nodes.begin import begin
from ..runs.ledger import ThreadLedger, require_known_format
from ..runs.libraries import Libraries
from ..runs.run import Run
from ..settings import Settings
from ..state import Data, PlanExecuteState, RunHeader, blank_state
from .persistence import HomeStore

INVOCATION = "__sourcebook_invocation"
# With nothing gathered yet, these end in a `partial` report that names the cap.
_BEFORE_RESEARCH = ("route", "clarify", "decompose")


@dataclass
class Invocation:
    """One call of the graph. Its runs hold loop-bound things, so none outlives it."""

    overrides: Data
    can_pause: bool
    reopened: Data | None = None
    started: float = field(default_factory=time.monotonic)
    closing: AsyncExitStack = field(default_factory=AsyncExitStack)
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    runs: dict[str, Run] = field(default_factory=dict)


class Services:
    def __init__(self, settings: Callable[[], Settings], executors: Registry, libraries: Libraries) -> None:
        self.settings, self.executors, self.libraries = settings, executors, libraries
        self.invocations: dict[str, Invocation] = {}
        self.shapes: dict[str, str] = {}  # what each of the router's nodes and choices is made of
        self._stores: dict[Path, HomeStore] = {}
        self._lock = threading.Lock()

    def invocation(self, config: RunnableConfig) -> Invocation:
        return self.invocations[config["configurable"][INVOCATION]]

    async def begin(self, state: PlanExecuteState, config: RunnableConfig) -> PlanExecuteState:
        invocation = self.invocation(config)
        if invocation.reopened:
            # The checkpoint may hold a later run of the thread, and nothing of that must stay.
            return blank_state() | invocation.reopened | {"reopened": True, "lanes": None}  # type: ignore[return-value]
        overrides = (state.get("settings") or {}) | invocation.overrides
        settings = await asyncio.to_thread(self.settings)
        store = await self._store(settings.but(**overrides))
        thread_id = config["configurable"].get("thread_id")
        update = await begin(state, settings, overrides, store, None if thread_id is None else str(thread_id))
        return {**update, "can_pause": invocation.can_pause}

    def node(self, phase: Callable[[Any, Run], Awaitable[Any]], name: str | None = None) -> Any:
        """A phase as a LangGraph node. Whatever goes wrong in it says where."""
        name = name or phase.__name__

        async def node(state: Any, config: RunnableConfig) -> Any:
            header, run = state["run"], None
            try:
                run = await self._run(header, self.invocation(config))
                return await phase(state, run)
            except GraphBubbleUp:
                raise
            except Exception as cause:
                if isinstance(cause, BudgetError) and name in _BEFORE_RESEARCH:
                    return {"out_of_budget": str(cause), "task_plan": {}}  # not a plan that review refused
                error = (
                    cause
                    if isinstance(cause, SourcebookError)
                    else SourcebookError(f"{name} failed: {type(cause).__name__}: {cause}")
                )
                error.thread_id, error.node = header["thread_id"], name
                if run:
                    with suppress(StorageError):  # the fault that is being raised matters more
                        await run.thread.update(
                            header["id"],
                            status="failed",
                            error=str(error),
                            seconds=run.seconds,
                            refused=isinstance(error, UsageError),
                        )
                if error is cause:
                    raise
                raise error from cause

        return node

    async def _run(self, header: RunHeader, invocation: Invocation) -> Run:
        key = digest(header)
        async with invocation.opening:
            if key not in invocation.runs:
                invocation.runs[key] = await self._open(header, invocation)
            return invocation.runs[key]

    async def _open(self, header: RunHeader, invocation: Invocation) -> Run:
        require_known_format(header, f"Run {header['id']}")
        settings = await asyncio.to_thread(self.settings_of, header, invocation.overrides)
        if header["uses_model"] and not settings.uses_model:
            raise UsageError("This run began with a model that was passed in: pass it again to go on.")
        store = await self._store(settings)
        earlier = next(reversed(invocation.runs.values()), None)
        fields = {"status": "running", "error": None, "query": header["query"], "library": settings.library}
        entry = await ThreadLedger(store, header["thread_id"]).update(header["id"], **fields)
        library = await asyncio.to_thread(self.libraries.get, settings)
        seconds = (
            earlier.earlier_seconds
            if earlier
            else entry.get("seconds", 0.0) * (entry["version"] in (0, header["version"]))
        )
        run = Run(
            header, settings, store, library, self.executors, invocation.closing, invocation.started, seconds
        )
        await run.connect(earlier)
        return run

    def settings_of(self, header: RunHeader, overrides: Data) -> Settings:
        """A run keeps its settings. What this process was told wins, so that a fault can be mended."""
        here = self.settings()
        chosen = (
            header["settings"] | here.given() | {"home": here.home, "library": header["settings"]["library"]}
        )
        return here.but(**chosen | header["overrides"] | overrides | header["routed"]).anchored()

    async def _store(self, settings: Settings) -> BaseStore:
        given: BaseStore | None = get_store()
        return given or await asyncio.to_thread(self.home_store, settings)

    def home_store(self, settings: Settings) -> HomeStore:
        home = settings.anchored().home
        with self._lock:
            if home not in self._stores:
                self._stores[home] = HomeStore(home)
            return self._stores[home]

    def close(self) -> None:
        with self._lock:
            while self._stores:
                self._stores.popitem()[1].close()
