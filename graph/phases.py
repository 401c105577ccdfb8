"""A phase as a LangGraph node: it is given its run's services, and whatever goes wrong in it says where."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from langgraph.types import Command

from ..errors import BudgetError, SourcebookError, StorageError, UsageError
from ..nodes.begin import begin, new_id
from ..nodes.plan_edits import adopt_edit
from ..nodes.reopen import begin_again
from ..nodes.run import Run
from ..schemas import Json
from ..state import STATE_FORMAT, PlanExecuteState
from ..storage.migrations import upgrade_fields, upgrade_results
from ..storage.run_store import RunStore
from .context import Context

Phase = Callable[[Any, Run], Awaitable[Any]]

# With nothing gathered yet, these end in a `partial` report that names the cap.
_BEFORE_RESEARCH = ("route", "clarify", "decompose")


async def begin_node(state: PlanExecuteState, runtime: Runtime[Context]) -> PlanExecuteState:
    context, info = runtime.context, runtime.execution_info
    overrides = (state.get("settings") or {}) | context.overrides
    settings = await asyncio.to_thread(context.services.settings)
    store = await context.services.store(settings.but(**overrides), runtime.store)
    thread_id = str(info.thread_id) if info and info.thread_id is not None else new_id()
    if context.reopen:
        thread = RunStore(store, thread_id)
        return await begin_again(context.reopen, context.refresh, settings.storable_part(overrides), thread)
    context.unedited = True
    return {**await begin(state, settings, overrides, thread_id), "can_pause": context.can_pause}


def as_node(phase: Phase, router_step: str = "") -> Any:
    name = router_step or phase.__name__

    async def node(state: Any, runtime: Runtime[Context]) -> Any:
        if (
            "item" in state
        ):  # format 1 sent only an id. The next node finds the work undone, and sends it anew
            return {}
        run = None
        try:
            run = await runtime.context.run(state, runtime)
            return await _call(phase, state, run, alone="query" in state and not router_step)
        except GraphBubbleUp:
            raise
        except Exception as cause:
            if isinstance(cause, BudgetError) and name in _BEFORE_RESEARCH:
                return {"out_of_budget": str(cause), "task_plan": {}, "planned": {}}  # no refused plan stays
            error = (
                cause
                if isinstance(cause, SourcebookError)
                else SourcebookError(f"{name} failed: {type(cause).__name__}: {cause}")
            )
            error.thread_id, error.node = state["run"]["thread_id"], name
            if run:
                refused = isinstance(error, UsageError)
                with suppress(StorageError):  # the fault that is being raised matters more
                    await run.thread.update(
                        run.header["id"],
                        status="failed",
                        error=str(error),
                        seconds=run.seconds,
                        refused=refused,
                    )
            if error is cause:
                raise
            raise error from cause

    return node


async def _call(phase: Phase, state: Any, run: Run, alone: bool) -> Any:
    """The phase sees today's format, a fork's own id and an edited plan, and its update stores them.

    A node that may run beside others stores only the id, since their writes would clash.
    """
    before: Json = {"run": run.header} if run.header != state["run"] else {}
    state = {**state, **before}
    if "query" in state and state["run"]["format"] < STATE_FORMAT:
        state = upgrade_fields(state)
        if alone:
            await upgrade_results(state, run.journal.namespace, run.artifacts)
            before = dict(state)
    if alone:
        before |= adopt_edit(state)
    state.pop("lanes", None)
    update = await phase(state | before, run)
    if isinstance(update, Command):
        return replace(update, update=before | (update.update or {})) if before else update
    for name in before.keys() & update.keys() & {"records", "sections"}:
        update[name] = None if update[name] is None else before[name] | update[name]
    return before | update
