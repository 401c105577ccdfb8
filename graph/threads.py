"""Drive the graph on the home's threads: ask, resume and refresh, with every event kept."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from ..errors import NotFoundError, SourcebookError, StorageError, UsageError
from ..nodes.begin import new_id
from ..plans import Task
from ..routers import Router
from ..runs.answers import parse_answer
from ..runs.history import as_written
from ..runs.lanes import later_steps
from ..runs.ledger import WAITING, require_known_format
from ..runs.memory import Memory
from ..runs.payload import NO_SPENDING
from ..runs.plan_checks import require_valid
from ..runs.request import Request, clean_text, parse_request
from ..runs.staleness import Staleness, reads_the_web, staleness
from ..runs.syncing import sync_sources
from ..state import Data, RunHeader
from .archive import Archive
from .building import compile_graph
from .compiled import LOCKED, OVERRIDES, REOPENED
from .events import EventLog, Listener
from .persistence import HomeSaver
from .services import Services

MAX_THREAD_ID_CHARS = 200


class Threads:
    def __init__(self, services: Services, router: Router | None) -> None:
        self._services = services
        self._settings = settings = services.settings()
        self._saver = HomeSaver(settings.home)
        self.store = services.home_store(settings)
        self.graph = compile_graph(services, settings, self._saver, self.store, router)
        self.memory = Memory(self.store)
        self.archive = Archive(self._saver, self.store, settings.thread_ttl_days)

    def close(self) -> None:
        self._saver.close()
        self._services.close()

    async def ask(
        self, question: str, thread_id: str | None, options: Data, listener: Listener | None
    ) -> Data:
        query, request = clean_text(question, "question"), parse_request(options)
        overrides = self._overrides({k: v for k, v in options.items() if k not in Request.model_fields})
        await asyncio.to_thread(request.paths)
        await self.archive.expire()
        given = {name: value for name, value in request.plain().items() if name in request.model_fields_set}
        async with self._turn(new_id() if thread_id is None else thread_id, listener) as log:
            await log.add("question", {"query": query, **given})
            return await self._drive(log, {"query": query, **given}, overrides)

    async def resume(self, thread_id: str, answer: Any, settings: Data, listener: Listener | None) -> Data:
        overrides = self._overrides(settings)
        await self._snapshot(thread_id)  # before a lock file is made for a thread that does not exist
        async with self._turn(thread_id, listener) as log:
            snapshot = await self._snapshot(thread_id)
            state = snapshot.values
            if snapshot.interrupts and answer is None:
                return {"answer": state["answer"], "payload": state["payload"]}
            # Without its router, a graph does not even see that a step is due.
            if not state.get("payload") or snapshot.tasks or state["out_of_budget"]:
                self._require_router(state)
            if "run" in state and (snapshot.tasks or state["out_of_budget"]):
                self._require_tools(state["run"], overrides)
            if snapshot.interrupts:
                self._validate(answer, state, overrides)
                return await self._drive(log, Command(resume=answer), overrides)
            if snapshot.next or snapshot.tasks:
                if answer is not None:
                    raise UsageError(f"Thread '{thread_id}' asked nothing. Resume it without an answer.")
                return await self._drive(log, None, overrides)
            if not state.get("out_of_budget"):
                raise UsageError(
                    f"Thread '{thread_id}' has already finished ({state['status']}): see `sourcebook show`."
                )
            return await self._reopen(log, dict(state), overrides)

    async def refresh(
        self, thread_id: str, run_id: str | None, settings: Data, listener: Listener | None
    ) -> Data:
        overrides = self._overrides(settings)
        await self._snapshot(thread_id)
        async with self._turn(thread_id, listener) as log:
            snapshot = await self._snapshot(thread_id)
            if snapshot.tasks and snapshot.values["refreshing"] and not snapshot.interrupts:
                self._require_router(snapshot.values)
                return await self._drive(log, None, overrides)
            if snapshot.tasks and (snapshot.interrupts or (await log.thread.entry())["status"] != "failed"):
                raise UsageError(f"Thread '{thread_id}' has an unfinished run: resume it before a refresh.")
            dossier, changed = await self._synced(thread_id, run_id, overrides, log.announce)
            self._require_router(dossier["state"])
            if not changed and not reads_the_web(dossier):
                metrics = dossier["payload"]["metrics"] | NO_SPENDING | {"total_latency": 0.0}
                payload = dossier["payload"] | {"changes": [], "metrics": metrics, "calls": []}
                await log.add("final_response", result := {"answer": dossier["answer"], "payload": payload})
                return result
            header = dossier["state"]["run"] | {"version": dossier["payload"]["version"] + 1}
            return await self._reopen(log, dossier["state"] | {"run": header, "refreshing": True}, overrides)

    async def check(self, thread_id: str, run_id: str | None, listener: Listener | None) -> Staleness:
        """What a refresh would work on."""
        dossier, changed = await self._synced(
            thread_id, run_id, {}, EventLog(self.store, thread_id, listener).announce
        )
        if not changed:
            return Staleness([], {}, [])
        settings = self._services.settings_of(dossier["state"]["run"], {})
        stale = await staleness(
            as_written(dossier), self._services.libraries.get(settings), settings, self._services.executors
        )
        if not dossier["payload"]["report"]["claims"]:  # a router's step withheld them
            stale.claims = []
        return stale

    async def _synced(
        self, thread_id: str, run_id: str | None, overrides: Data, announce: Callable[..., None]
    ) -> tuple[Data, bool]:
        """A report's dossier, and whether its documents differ from what it read, once they are synced."""
        dossier = await self.archive.report(thread_id, run_id)
        header: RunHeader = dossier["state"]["run"]
        library = await asyncio.to_thread(
            self._services.libraries.get, self._services.settings_of(header, overrides)
        )
        synced = await sync_sources(
            lambda progress: library.sync(header["scope"], progress=progress), announce
        )
        cited = [
            Path(item["document"]) for item in as_written(dossier)["payload"]["report"]["passages"].values()
        ]
        for fault in synced.failed:
            if any(Path(fault.document) in path.parents for path in cited):
                raise SourcebookError(
                    f"Cannot compare the report with {fault.document}: {fault.reason.rstrip('.')}. "
                    "If it is gone for good, `sourcebook remove` it."
                )
        return dossier, await asyncio.to_thread(library.fingerprint, header["scope"]) != dossier["library"][
            "fingerprint"
        ]

    def _overrides(self, settings: Data) -> Data:
        if "home" in settings:
            raise UsageError("`home` cannot change for one run: pass it to Sourcebook().")
        self._settings.but(**settings)
        return settings

    def _require_tools(self, header: RunHeader, overrides: Data) -> None:
        settings = self._services.settings_of(header, overrides)
        if missing := [name for name in header["tool_settings"] if not getattr(settings, name)]:
            raise UsageError(
                f"This run was given `{missing[0]}`, which is never stored: give it again to go on."
            )

    def _require_router(self, state: Data) -> None:
        if not (lane := later_steps(state)):
            return
        here, then = self._services.shapes, lane.get("shapes", {})
        if not (then.items() <= here.items() and set(lane["agenda"]) <= here.keys()):
            steps = ", ".join(then.get(name, name) for name in lane["agenda"])
            raise UsageError(
                f"This run's answer must pass through a router's steps ({steps}), and "
                f"{'the router here differs' if here else 'there is no router here'}. "
                "Go on from Python with the same router, or ask the question again."
            )

    def _validate(self, answer: Any, state: Data, overrides: Data) -> None:
        """Refuse a bad answer here, where the caller can hear of it and the pause stays as it is."""
        decision = parse_answer(state["pending"], answer).get("plan", {})
        if decision.get("action") == "edit":
            settings = self._services.settings_of(state["run"], overrides)
            require_valid(
                [Task(**t) for t in decision["plan"]], self._services.executors, settings, state["run"]
            )

    async def _snapshot(self, thread_id: str) -> Any:
        snapshot = await self.graph.aget_state({"configurable": {"thread_id": _valid(thread_id)}})
        if snapshot.created_at is None:
            raise NotFoundError(f"There is no thread '{thread_id}'. `sourcebook runs` lists them.")
        if header := snapshot.values.get("run"):
            require_known_format(header, f"Thread '{thread_id}'")
        return snapshot

    @asynccontextmanager
    async def _turn(self, thread_id: str, listener: Listener | None) -> AsyncIterator[EventLog]:
        async with self._saver.locks.hold(_valid(thread_id)):
            yield EventLog(self.store, thread_id, listener)

    async def _reopen(self, log: EventLog, state: Data, overrides: Data) -> Data:
        header = state["run"] | {
            "overrides": state["run"]["overrides"] | self._settings.storable_part(overrides)
        }
        state = {name: value for name, value in state.items() if name not in ("answer", "payload", "lanes")}
        return await self._drive(log, {"query": state["query"]}, overrides, state | {"run": header})

    async def _drive(self, log: EventLog, input: Any, overrides: Data, reopened: Data | None = None) -> Data:
        ours = {"thread_id": log.thread.thread_id, OVERRIDES: overrides, LOCKED: True, REOPENED: reopened}
        config: RunnableConfig = {"configurable": ours}
        # In a context of its own: called from another graph's node, this must not become its subgraph.
        running = asyncio.create_task(self._stream(log, input, config), context=contextvars.Context())
        try:
            result = await running
        except SourcebookError as error:
            error.thread_id = log.thread.thread_id
            with suppress(StorageError):  # the fault that is being raised matters more
                await log.add("error", {"message": str(error), "node": error.node, "task_id": error.task_id})
            raise
        await log.add("paused" if result["payload"]["status"] in WAITING else "final_response", result)
        return result

    async def _stream(self, log: EventLog, input: Any, config: RunnableConfig) -> Data:
        async with aclosing(self.graph.astream(input, config, stream_mode="custom")) as events:  # type: ignore[type-var]
            async for event in events:
                await log.add(event["type"], event["data"])
        state = (await self._snapshot(log.thread.thread_id)).values
        return {"answer": state["answer"], "payload": state["payload"]}


def _valid(thread_id: str) -> str:
    if (
        not isinstance(thread_id, str)
        or not 0 < len(thread_id) <= MAX_THREAD_ID_CHARS
        or not thread_id.isprintable()
    ):
        raise UsageError(f"A thread id is printable text of 1 to {MAX_THREAD_ID_CHARS} characters.")
    return thread_id
