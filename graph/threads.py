"""Drive the graph on the home's threads: ask, resume and refresh, with every event kept."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, aclosing, asynccontextmanager, suppress
from typing import Any, Literal, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.constants import START
from langgraph.types import Command

from ..errors import SourcebookError, StorageError, UsageError
from ..executors.plan_checks import invalid, refuse
from ..language.typed_text import clean_text
from ..library.async_sync import sync_sources
from ..library.home import current_name, library_names, require_library
from ..nodes.begin import new_id
from ..nodes.decisions import parse_answer
from ..nodes.payload import NO_SPENDING
from ..nodes.request import Request, parse_request
from ..plans import Task
from ..refresh.changed_sources import ChangedSources, changed_sources
from ..refresh.snapshots import report_of
from ..refresh.staleness import Staleness, has_changed, reads_the_web, staleness
from ..reviews.corrections import Corrections, column_named, correction_of, row_named
from ..reviews.published import corrected_result, corrected_table, require_review
from ..reviews.store import ReviewStore
from ..routers import Router
from ..schemas import CellData, Json, ReportData, Result
from ..state import STATE_FORMAT, PlanExecuteState, RunHeader
from ..storage.archive import Archive
from ..storage.checkpointer import HomeSaver
from ..storage.event_log import EventLog, Listener
from ..storage.memory import Memory
from ..storage.migrations import require_known_format, upgrade_fields
from ..storage.run_store import UNFINISHED, WAITING, RunStore, Snapshot
from .building import compile_graph
from .context import Context, Services

MAX_THREAD_ID_CHARS = 200


class Position(NamedTuple):
    """Where a thread stands. Its checkpoint alone decides: the list of runs is only an index."""

    stage: Literal["waiting", "unfinished", "finished"]
    state: PlanExecuteState
    has_next: bool  # a node of this graph is due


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
        self, question: str, thread_id: str | None, options: Json, listener: Listener | None
    ) -> Result:
        query, request = clean_text(question, "question"), parse_request(options)
        context = self._context({k: v for k, v in options.items() if k not in Request.model_fields})
        await asyncio.to_thread(request.paths)
        await self.archive.expire()
        given = {name: value for name, value in request.plain().items() if name in request.model_fields_set}
        async with self._turn(new_id() if thread_id is None else thread_id, listener) as log:
            await log.add("question", {"query": query, **given})
            return await self._drive(log, {"query": query, **given}, context)

    async def resume(self, thread_id: str, answer: Any, settings: Json, listener: Listener | None) -> Result:
        context = self._context(settings)
        await self._position(thread_id)  # before a lock file is made for a thread that does not exist
        async with self._turn(thread_id, listener) as log:
            stage, state, has_next = await self._position(thread_id)
            if stage == "finished" and not state["out_of_budget"]:
                raise UsageError(
                    f"Thread '{thread_id}' has already finished ({state['status']}): see `sourcebook show`."
                )
            if stage == "waiting" and answer is None:
                await log.thread.update(state["run"]["id"], status=state["status"])
                return {"answer": state["answer"], "payload": state["payload"]}
            self._services.require_router(state)
            if state.get("run"):
                self._require_tools(state["run"], settings)
            if stage == "finished":
                context.reopen = {"run_id": state["run"]["id"], "version": state["run"]["version"]}
                return await self._drive(log, {"query": state["query"]}, context)
            if answer is not None and not state.get("pending"):
                raise UsageError(f"Thread '{thread_id}' asked nothing. Resume it without an answer.")
            if answer is not None:
                self._validate(answer, state, settings)
                if stage == "unfinished":  # it was killed on its way to the pause
                    await self._drive(log, None, self._context(settings))
                return await self._drive(log, Command(resume=answer), context)
            edits = self._saver.alist(
                {"configurable": {"thread_id": thread_id}}, filter={"source": "update"}, limit=1
            )
            context.unedited = not [edit async for edit in edits]
            return await self._drive(log, None if has_next else _way_on(state), context)

    async def refresh(
        self, thread_id: str, run_id: str | None, settings: Json, listener: Listener | None
    ) -> Result:
        context = self._context(settings)
        await self._position(thread_id)
        async with self._turn(thread_id, listener) as log:
            stage, state, has_next = await self._position(thread_id)
            if stage == "unfinished" and has_next and state.get("refreshing"):
                self._services.require_router(state)
                return await self._drive(log, None, context)
            # A run that failed may never succeed, so it does not bar the report before it.
            if stage != "finished" and has_next and (await log.thread.entry())["status"] != "failed":
                raise UsageError(f"Thread '{thread_id}' has an unfinished run: resume it before a refresh.")
            snapshot, changed = await self._synced(thread_id, run_id, settings, log.announce)
            self._services.require_router(snapshot["state"])
            payload = snapshot["payload"]
            if changed or reads_the_web(snapshot):
                context.reopen, context.refresh = (
                    {"run_id": payload["run_id"], "version": payload["version"]},
                    True,
                )
                return await self._drive(log, {"query": snapshot["state"]["query"]}, context)
            result = await corrected_result(
                {"answer": snapshot["answer"], "payload": {**payload, "changes": [], "calls": []}}, log.thread
            )
            result["payload"]["metrics"] = {**payload["metrics"], **NO_SPENDING, "total_latency": 0.0}
            await log.add("final_response", _without_rows(result))
            return result

    async def show(self, thread_id: str, run_id: str | None, version: int | None) -> Result:
        """A version that has been refreshed since stays as it was published."""
        thread, result = (
            RunStore(self.store, thread_id),
            await self.archive.result(thread_id, run_id, version),
        )
        if version and version < (await thread.entry(result["payload"]["run_id"]))["version"]:
            return result
        return await corrected_result(result, thread)

    async def review_id(self, thread_id: str) -> str | None:
        """The thread's latest run with a table."""
        runs = await RunStore(self.store, thread_id).runs()
        return next((entry["run_id"] for entry in reversed(runs) if entry.get("has_table")), None)

    async def correct(
        self,
        thread_id: str,
        document: str,
        column: str | int,
        value: Any,
        quote: str | None,
        run_id: str | None,
    ) -> CellData:
        """It takes no lock, so a run that adds a column does not hold it up."""
        thread = RunStore(self.store, thread_id)
        snapshot = await require_review(thread, run_id)
        table = await corrected_table(snapshot["payload"]["table"], thread)
        settings = self._services.settings_of(snapshot["state"]["run"], {})
        library = await asyncio.to_thread(self._services.libraries.get, settings)
        correction = await asyncio.to_thread(correction_of, table, document, column, value, quote, library)
        await ReviewStore(thread).keep(correction)
        await thread.update(snapshot["payload"]["run_id"])  # the thread is in use, and must not expire
        return correction["cell"]

    async def undo_correction(
        self, thread_id: str, document: str, column: str | int, run_id: str | None
    ) -> CellData:
        thread = RunStore(self.store, thread_id)
        table, store = (await require_review(thread, run_id))["payload"]["table"], ReviewStore(thread)
        row, at = row_named(table, document), column_named(table, column)
        if not (latest := Corrections(await store.corrections(), table["columns"]).latest(row, at)):
            raise UsageError("That cell has no correction to undo.")
        await store.undo(latest)
        return Corrections(await store.corrections(), table["columns"]).over(row)["cells"][at]

    async def check(self, thread_id: str, run_id: str | None, listener: Listener | None) -> Staleness:
        """What a refresh would work on."""
        snapshot, changed = await self._synced(
            thread_id, run_id, {}, EventLog(self.store, thread_id, listener).announce
        )
        if not changed:
            return Staleness([], {}, [])
        settings = self._services.settings_of(snapshot["state"]["run"], {})
        with ExitStack() as stack:
            library = await asyncio.to_thread(
                stack.enter_context, self._services.libraries.get(settings).snapshot()
            )
            stale = await staleness(snapshot, library, settings, self._services.executors)
        if not snapshot["payload"]["report"]["claims"]:  # a router's step withheld them
            stale.claims = []
        return stale

    async def changed_sources(self, thread_id: str, run_id: str, version: int) -> ChangedSources:
        snapshot = await RunStore(self.store, thread_id).find_snapshot(run_id, version)
        if not snapshot:  # the run is paused
            return {"documents": {}, "claims": []}
        settings = self._services.settings_of(snapshot["state"]["run"], {})

        def compare() -> ChangedSources:
            exists = current_name(settings.home, settings.library) in library_names(settings.home)
            return changed_sources(snapshot, self._services.libraries.get(settings) if exists else None)

        return await asyncio.to_thread(compare)

    async def _synced(
        self, thread_id: str, run_id: str | None, overrides: Json, announce: Callable[..., None]
    ) -> tuple[Snapshot, bool]:
        """A report's newest version, and whether its documents differ from it, once they are synced."""
        snapshot = await self.archive.report(thread_id, run_id)
        header = snapshot["state"]["run"]
        settings = self._services.settings_of(header, overrides)
        await asyncio.to_thread(require_library, settings.home, settings.library)
        library = await asyncio.to_thread(self._services.libraries.get, settings)
        await sync_sources(lambda progress: library.sync(header["scope"], progress=progress), announce)

        def compare() -> bool:
            cited = {
                item.document for item in report_of(snapshot).passages.values() if item.kind == "document"
            }
            with library.snapshot() as frozen:
                frozen.require(header["scope"], cited)
                return has_changed(snapshot, frozen)

        return snapshot, await asyncio.to_thread(compare)

    def _context(self, settings: Json) -> Context:
        if "home" in settings:
            raise UsageError("`home` cannot change for one run: pass it to Sourcebook().")
        self._settings.but(**settings)
        return Context(self._services, dict(settings), locked=True)

    def _require_tools(self, header: RunHeader, overrides: Json) -> None:
        settings = self._services.settings_of(header, overrides)
        if missing := [name for name in header["tool_settings"] if not getattr(settings, name)]:
            raise UsageError(
                f"This run was given `{missing[0]}`, which is never stored: give it again to go on."
            )

    def _validate(self, answer: Any, state: PlanExecuteState, overrides: Json) -> None:
        """Refuse a bad answer here, where the caller can hear of it and the pause stays as it is."""
        decision = parse_answer(state["pending"], answer).get("plan", {})
        if decision.get("action") == "edit":
            settings = self._services.settings_of(state["run"], overrides)
            refuse(
                invalid(
                    [Task(**t) for t in decision["plan"]], self._services.executors, settings, state["run"]
                )
            )

    async def _position(self, thread_id: str) -> Position:
        checkpoint = await self.graph.aget_state({"configurable": {"thread_id": _valid(thread_id)}})
        if checkpoint.created_at is None:  # unknown, or run on a checkpointer of the user's own
            entry = await RunStore(self.store, thread_id).entry()
            if entry["status"] in UNFINISHED:
                raise UsageError(
                    f"Thread '{thread_id}' has its checkpoints elsewhere: resume it on that graph."
                )
            return Position("finished", {"status": entry["status"], "out_of_budget": None}, False)
        state: Any = checkpoint.values
        if header := state.get("run"):
            require_known_format(header, f"Thread '{thread_id}'")
            state = upgrade_fields(state) if header["format"] < STATE_FORMAT else state
        if checkpoint.interrupts:
            return Position("waiting", state, True)
        # Only `finish` leaves a payload with nothing to follow.
        due = {task.name for task in checkpoint.tasks}
        if (checkpoint.metadata or {}).get("reopens") and state.get("payload") and due <= {START, "begin"}:
            due = set()  # a refresh was killed before it began, so the run before it stands
        finished = state.get("payload") and not due
        return Position("finished" if finished else "unfinished", state, bool(due))

    @asynccontextmanager
    async def _turn(self, thread_id: str, listener: Listener | None) -> AsyncIterator[EventLog]:
        async with self._saver.locks.hold(_valid(thread_id)):
            yield EventLog(self.store, thread_id, listener)

    async def _drive(self, log: EventLog, input: Any, context: Context) -> Result:
        # In a context of its own: called from another graph's node, this must not become its subgraph.
        running = asyncio.create_task(self._stream(log, input, context), context=contextvars.Context())
        try:
            result = await running
        except SourcebookError as error:
            error.thread_id = log.thread.thread_id
            with suppress(StorageError):  # the fault that is being raised matters more
                await log.add("error", {"message": str(error), "node": error.node, "task_id": error.task_id})
            raise
        is_paused = result["payload"]["status"] in WAITING
        await log.add("paused" if is_paused else "final_response", _without_rows(result))
        return result

    async def _stream(self, log: EventLog, input: Any, context: Context) -> Result:
        config: RunnableConfig = {"configurable": {"thread_id": log.thread.thread_id}}
        config["metadata"] = {"reopens": bool(context.reopen)}
        async with aclosing(
            self.graph.astream(input, config, context=context, stream_mode="custom")
        ) as events:  # type: ignore[type-var]
            async for event in events:
                await log.add(event["type"], event["data"])
        state = (await self._position(log.thread.thread_id)).state
        return await corrected_result({"answer": state["answer"], "payload": state["payload"]}, log.thread)


def _without_rows(result: Result) -> Result:
    """For the last event of a review, whose rows were told one by one and would fill megabytes again."""
    payload = result["payload"]
    if "table" not in payload or payload["route"] != "review":
        return result
    report: ReportData = {**payload["report"], "claims": [], "sections": [], "passages": {}}
    payload = {**payload, "table": {**payload["table"], "rows": []}, "report": report}
    payload.pop("changes", None)
    return {"answer": "", "payload": payload}


def _way_on(state: PlanExecuteState) -> Command[str]:
    """For an unfinished run with no node due. Format 1 left one so when its plan had no tasks."""
    if state["status"] == "running" and state["task_plan"].get("tasks") == []:
        return Command(goto="reflect")
    raise UsageError("This run stopped at a step of a router. Go on from Python with the same router.")


def _valid(thread_id: str) -> str:
    if (
        not isinstance(thread_id, str)
        or not 0 < len(thread_id) <= MAX_THREAD_ID_CHARS
        or not thread_id.isprintable()
    ):
        raise UsageError(f"A thread id is printable text of 1 to {MAX_THREAD_ID_CHARS} characters.")
    return thread_id
