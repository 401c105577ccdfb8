"""Open a fan-out. Its orders go to the store once, so each branch is sent only an id."""

from collections.abc import Collection, Mapping, Sequence

from ..plans import Task
from ..report.structure import SectionPlan, Written
from ..state import PlanExecuteState
from .lanes import later_steps
from .plan_checks import with_dependants
from .run import Run, emit


async def start_tasks(
    state: PlanExecuteState,
    run: Run,
    tasks: Sequence[Task],
    only: Collection[str] | None = None,
    retry: Mapping[str, str] | None = None,
) -> PlanExecuteState:
    """Send all tasks, or `only` some and their dependants. `retry` gives tasks a changed query."""
    wanted = with_dependants(tasks, {t.task_id for t in tasks} if only is None else set(only))
    batch = [task.task_id for task in tasks if task.task_id in wanted]
    round = state["round"] + 1
    orders = {
        "tasks": [task.model_dump(mode="json") for task in tasks],
        "batch": batch,
        "retry": dict(retry or {}),
        "decisions": state["decisions"],
        "follows_up": bool(state["follows"]),
    }
    await run.ledger.papers.put(f"round {round}", orders)
    known = {} if only is None or state["refreshing"] else await run.ledger.records()
    for task in tasks:
        if task.task_id not in known:
            status = "not_started" if task.task_id in wanted else "completed"
            emit("task_created", **task.model_dump(mode="json"), status=status)
    return {"round": round, "batch": batch, "status": "running", "pending": []}


async def start_sections(
    state: PlanExecuteState, run: Run, sections: Sequence[SectionPlan], kept: Mapping[str, Written]
) -> PlanExecuteState:
    """Send every section. Those in `kept` need no writing."""
    round = state["round"] + 1
    orders = {
        "brief": (await run.brief(state)).model_dump(mode="json"),
        "sections": {section.section_id: section.model_dump() for section in sections},
        "kept": {section_id: written.model_dump(mode="json") for section_id, written in kept.items()},
        "withheld": later_steps(state) is not None,
    }
    await run.ledger.papers.put(f"round {round}", orders)
    return {"round": round, "batch": [section.section_id for section in sections]}
