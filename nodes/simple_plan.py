"""The plan that needs no planner: one search for the question."""

import asyncio

from ..events import emit
from ..plans import AcceptanceCriteria, Plan, Task
from ..report.labels import label
from ..state import PlanExecuteState
from .run import Run


async def simple_plan(question: str, run: Run) -> Plan:
    tasks = []
    if await asyncio.to_thread(run.library.count, run.scope):
        tasks.append(
            Task(task_id="t1", task_type="hybrid_search", description=question, parameters={"mode": "auto"})
        )
    if run.header["web"]:
        tasks.append(Task(task_id="web", task_type="web_search", description=question))
    return Plan(tasks=tasks, acceptance_criteria=AcceptanceCriteria(completion_conditions=[question]))


async def fallback_plan(state: PlanExecuteState, run: Run, cause: str) -> tuple[Plan, str]:
    """In place of a model's unusable plan. Also returns the report's note that says so."""
    note = label("plan_unusable", state["language"])
    emit("warning", message=f"{note} {cause}")
    return await simple_plan(state["refined_query"], run), note
