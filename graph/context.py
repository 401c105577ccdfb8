"""What reaches the nodes through `Runtime[Context]`: the graph's services, and one call's open runs."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore

from ..errors import StorageError, UsageError
from ..events import emit
from ..evidence import digest
from ..executors.registry import Registry
from ..library.pool import Libraries
from ..models.gateway import Gateway
from ..nodes.branches import later_steps
from ..nodes.run import Run
from ..schemas import Json
from ..settings import Settings
from ..state import RunHeader, RunVersion
from ..storage.checkpointer import HomeStore
from ..storage.migrations import require_known_format
from ..storage.run_store import UNFINISHED, RunEntry, RunStore, inherited_versions

_SECONDS_A_TICK = 5


class Services:
    """What a compiled graph keeps between runs."""

    def __init__(self, settings: Callable[[], Settings], executors: Registry, libraries: Libraries) -> None:
        self.settings, self.executors, self.libraries = settings, executors, libraries
        self.shapes: dict[str, str] = {}  # what each of the router's nodes and choices is made of
        self._stores: dict[Path, HomeStore] = {}
        self._lock = threading.Lock()

    def settings_of(self, header: RunHeader, overrides: Json) -> Settings:
        """A run keeps its settings. What this process was told wins, so that a fault can be fixed."""
        here = self.settings()
        chosen = (
            header["settings"] | here.given() | {"home": here.home, "library": header["settings"]["library"]}
        )
        return here.but(**chosen | header["overrides"] | overrides | header["routed"]).anchored()

    def require_router(self, state: Mapping[str, Any]) -> None:
        """Refuse to go on with a run whose answer would skip a step of its router."""
        if not (branch := later_steps(state)):
            return
        then = branch.get("shapes", {})
        if not (then.items() <= self.shapes.items() and set(branch["agenda"]) <= self.shapes.keys()):
            steps = ", ".join(then.get(name, name) for name in branch["agenda"])
            raise UsageError(
                f"This run's answer must pass through a router's steps ({steps}), and "
                f"{'the router here differs' if self.shapes else 'there is no router here'}. "
                "Go on from Python with the same router, or ask the question again."
            )

    async def store(self, settings: Settings, given: BaseStore | None) -> BaseStore:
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


@dataclass(repr=False)  # the overrides may hold a key
class Context:
    """One call of the graph. Its runs hold things that are bound to an event loop, so none outlives it."""

    services: Services
    overrides: Json = field(default_factory=dict)
    reopen: RunVersion | None = None  # a published version to take up, in place of a new question
    refresh: bool = False  # whether to make a new version of it
    locked: bool = False  # the caller holds the thread's lock
    unedited: bool = False  # nobody can have changed the state
    can_pause: bool = False
    closing: AsyncExitStack = field(default_factory=AsyncExitStack)
    _started: float = field(default_factory=time.monotonic)
    _opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    _runs: dict[str, Run] = field(default_factory=dict)

    async def run(self, state: Mapping[str, Any], runtime: Runtime["Context"]) -> Run:
        """The services of the run in a node's input. A node may change its header, such as its scope."""
        key = digest(state["run"])
        async with self._opening:
            if key not in self._runs:
                run = await self._open(state, runtime)
                self._runs[key] = self._runs[digest(run.header)] = run
            return self._runs[key]

    async def _open(self, state: Mapping[str, Any], runtime: Runtime["Context"]) -> Run:
        header: RunHeader = state["run"]
        require_known_format(header, f"Run {header['id']}")
        self.services.require_router(state)
        settings = await asyncio.to_thread(self.services.settings_of, header, self.overrides)
        if header["uses_model"] and not settings.uses_model:
            raise UsageError("This run began with a model that was passed in: pass it again to go on.")
        store = await self.services.store(settings, runtime.store)
        thread, info = RunStore(store, header["thread_id"]), runtime.execution_info
        entry = await thread.entries.get(header["id"])
        if not entry and "task" in state:
            raise StorageError("The store has lost this run's journal: resume with the store it began on.")
        if entry and info and _is_fork(header, entry, info.task_id):
            fork = digest(header["id"], info.checkpoint_id)[:12]
            header = {**header, "id": fork, "version": inherited_versions(header) + 1}
        status = state["status"] if state.get("pending") else "running"
        entry = await thread.update(
            header["id"], status=status, error=None, query=header["query"], library=settings.library
        )

        library = await asyncio.to_thread(self.services.libraries.get, settings)
        earlier = next(reversed(self._runs.values()), None)
        if self.refresh and earlier:
            library = earlier.library
        elif self.refresh:  # it compares two states of the sources, so the second must hold still
            library = await asyncio.to_thread(self.closing.enter_context, library.snapshot())
        seconds = entry.get("seconds", 0.0) if entry["version"] in (0, header["version"]) else 0.0
        if clock := await thread.journal_of(header).steps.get("clock"):
            seconds = max(seconds, clock["seconds"])
        seconds = earlier.earlier_seconds if earlier else seconds
        run = Run(
            header,
            settings,
            store,
            library,
            self.services.executors,
            self.closing,
            self._started,
            seconds,
            self.unedited,
        )
        if not earlier:
            await self.closing.enter_async_context(_keeping_time(run))
        if earlier and earlier.settings == settings:
            run.gateway = earlier.gateway
        elif settings.uses_model:
            gateway = Gateway(settings, run.journal.calls, lambda text: emit("warning", message=text))
            gateway.on_retry = lambda text: emit("warning", message=text, retry=True)
            run.gateway = await self.closing.enter_async_context(gateway)
        return run


@asynccontextmanager
async def _keeping_time(run: Run) -> AsyncIterator[None]:
    """Store the time spent, so that a run that is stopped or killed counts it when it is resumed."""

    async def save() -> None:
        with suppress(StorageError):  # the run's own next write reports it
            await run.journal.steps.put("clock", {"seconds": run.seconds})

    async def tick() -> None:
        while True:
            await asyncio.sleep(_SECONDS_A_TICK)
            await save()

    ticking = asyncio.create_task(tick())
    try:
        yield
    except (asyncio.CancelledError, GeneratorExit):
        await save()
        raise
    finally:
        ticking.cancel()


def _is_fork(header: RunHeader, entry: RunEntry, task_id: str) -> bool:
    """Whether the graph has gone back to a checkpoint of a version that is published, and must stay."""
    if header["version"] != entry["version"]:
        return header["version"] < entry["version"]
    if "finished_by" not in entry:  # format 1
        return entry["status"] not in UNFINISHED
    return entry["finished_by"] not in (None, task_id)
