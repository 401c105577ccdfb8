"""Take up a finished run again: to go on past a raised cap, or to refresh it."""

import asyncio

from ..evidence import Evidence
from ..plans import Plan
from ..runs.anchoring import Anchors
from ..runs.history import last_version
from ..runs.novelty import library_now
from ..runs.rounds import start_tasks
from ..runs.run import Run, think
from ..runs.staleness import reads_the_web, staleness
from ..state import PlanExecuteState


async def reopen(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    """The caller has put the run's own state back, with the version to work on."""
    tasks = Plan(**state["task_plan"]).tasks
    update: PlanExecuteState = {
        **state["returned"],  # type: ignore[typeddict-item]  # a router's later steps run again
        "status": "running",
        "answer": "",
        "payload": {},
        "cached": False,
        "batch": [],
        "repairs": 0,
        "report_outline": {},
        "out_of_budget": None,
    }
    if not state["refreshing"] or await run.ledger.records():
        if state["revision"] or not state["round"]:
            return update
        unfinished = [r.task_id for r in await run.records(state) if r.status != "completed"]
        return {**update, **await start_tasks(state, run, tasks, unfinished)}

    dossier = await last_version(run)
    stale = await staleness(dossier, run.library, run.settings, run.executors)
    again = {**dict.fromkeys(reads_the_web(dossier), "the web may have changed"), **stale.tasks}
    think("reopen", f"{len(stale.claims)} claims and {len(again)} tasks are out of date", tasks=again)
    carried = [item for item in map(Evidence.model_validate, dossier["carried"]) if item.kind == "document"]
    await run.carry(await asyncio.to_thread(Anchors(run.library, run.scope).standing, carried))
    await run.ledger.papers.put("library", await asyncio.to_thread(library_now, run.library, run.scope))
    await run.ledger.keep_records(state["round"], *(r for r in stale.records if r.task_id not in again))
    return {**update, "revision": None, "follows": None, **await start_tasks(state, run, tasks, again)}
