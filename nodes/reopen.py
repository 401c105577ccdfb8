"""Take up a published version again: to go on past a raised cap, or to refresh it."""

import asyncio

from ..events import think
from ..refresh.anchors import Anchors
from ..refresh.novelty import library_version
from ..refresh.snapshots import carried_by, documents_of, records_of
from ..refresh.staleness import reads_the_web, staleness
from ..schemas import Json
from ..state import DELETE, STATE_FORMAT, PlanExecuteState, RunVersion, blank_report, blank_state
from ..storage.run_store import RunStore
from .fan_out import announce_tasks
from .history import restore
from .run import Run


async def begin_again(
    published: RunVersion, refresh: bool, overrides: Json, thread: RunStore
) -> PlanExecuteState:
    """What `begin` does in place of starting a run. The checkpoint may hold a later run of the thread."""
    old = (await thread.snapshot(published))["state"]
    header = old["run"].copy()
    header["format"], header["overrides"] = STATE_FORMAT, header["overrides"] | overrides
    state: PlanExecuteState = {**blank_state(), **old, **blank_report(), "run": header, "reopened": published}
    state["branches"] = state["records"] = DELETE
    if refresh:
        header["version"] += 1
        state |= {"refreshing": published, "revision": None, "follows": None}
    else:
        await thread.update(header["id"], finished_by=None)
    return state


async def reopen(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    assert state["reopened"]
    snapshot = await run.thread.snapshot(state["reopened"])
    records, carried, library = records_of(snapshot), carried_by(snapshot), snapshot["library"]
    refreshing = state["reopened"] == state["refreshing"]
    if refreshing:
        stale = await staleness(snapshot, run.library, run.settings, run.executors)
        again = {**dict.fromkeys(reads_the_web(snapshot), "the web may have changed"), **stale.tasks}
        think("reopen", f"{len(stale.claims)} claims and {len(again)} tasks are out of date", tasks=again)
        records = [record for record in stale.records if record.task_id not in again]
        documents = [item for item in carried if item.kind == "document"]
        anchors = Anchors(documents_of(snapshot, run.library, run.scope))
        carried = await asyncio.to_thread(anchors.standing, documents)
        library = await asyncio.to_thread(library_version, run.library, run.scope)
    for record in records:
        if record.status != "completed":
            record.status = "not_started"
    update: PlanExecuteState = {
        **blank_report(),
        **state["returned"],  # a router's later steps run again
        **await restore(state["task_plan"], records, carried, library, run),
    }
    if not state["revision"]:
        announce_tasks({**state, **update}, everything=refreshing)
    return update
