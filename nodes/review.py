"""State the problem and its acceptance criteria, and send a faulty plan back, twice at most."""

import asyncio

from ..errors import SourcebookError, UsageError
from ..events import think
from ..executors.plan_checks import PlanProblem, invalid, listed, merged, redundant, refuse, with_dependants
from ..plans import Plan, Task
from ..reasoning.model.effort import EFFORTS
from ..reasoning.model.estimate import estimate
from ..reasoning.questions import uncovered_parts
from ..report.labels import label
from ..state import PlanExecuteState, Planning
from .fan_out import announce_tasks, current_plan, is_review
from .plan_edits import planned, with_goal
from .run import Run
from .simple_plan import fallback_plan
from .table_answers import with_table_queries

MAX_REFINEMENTS = 2


async def review(state: PlanExecuteState, run: Run) -> Planning:
    plan, settings, notes = current_plan(state), run.settings, list(state["notes"])
    if run.header["web"] and not (settings.searxng_url or settings.tavily_api_key):
        raise UsageError("Searching the web needs a provider: set `searxng_url` or `tavily_api_key`.")
    await run.skill(plan.skill)

    if state["plan_is_given"]:
        refuse(invalid(plan.tasks, run.executors, settings, run.header))
    elif state["route"] == "research":
        faults = await _faults(plan, state, run)
        if faults and state["plan_attempts"] <= MAX_REFINEMENTS:
            think("review", f"Sent the plan back: {listed(faults)}")
            return {"plan_faults": [fault.message for fault in faults]}
        if tasks := _salvage(plan.tasks, state, run, notes):
            plan.tasks = tasks
        elif run.gateway:
            plan, note = await fallback_plan(state, run, f"The last plan: {listed(faults)}.")
            notes += [note] if note not in notes else []
        else:
            raise SourcebookError(f"The planner could not make a valid plan: {listed(faults)}.")
    if not state["plan_is_given"]:
        plan = await with_table_queries(plan, state["refined_query"], run)
        plan.tasks = await _with_given_pages(plan.tasks, state, run)
    if any(task.task_type == "tool" for task in plan.tasks) or settings.mcp_servers or settings.mcp_config:
        notes += (await run.toolbox()).problems if run.gateway else []

    plan = with_goal(plan, state)
    think("review", f"Goal: {plan.problem_statement}", goal=plan.acceptance_criteria.completion_conditions)
    update: Planning = {**planned(plan), "plan_faults": [], "notes": notes}
    if not state["request"]["approve"]:
        announce_tasks({**state, **update})
        return update
    documents = [info.passages for info in await asyncio.to_thread(run.library.documents, run.scope)]
    estimates = {
        effort: await estimate(plan, state["length"], documents, run.gateway, settings.but(effort=effort))
        for effort in EFFORTS
    }
    data = {
        "problem_statement": plan.problem_statement,
        "plan": update["task_plan"]["tasks"],
        "task_types": [*(await run.planning_brief(state)).task_types, *["review"] * is_review(plan)],
        "estimate": estimates[settings.effort],
        "effort": settings.effort,
        "estimates": estimates,
    }
    return {
        **update,
        "status": "awaiting_approval",
        "pending": [{"id": "plan", "kind": "plan", "data": data}],
    }


async def _faults(plan: Plan, state: PlanExecuteState, run: Run) -> list[PlanProblem]:
    tasks, most = plan.tasks, run.settings.planner_max_tasks
    faults = invalid(tasks, run.executors, run.settings, run.header)
    if len(tasks) > most:
        faults.append(PlanProblem(f"the plan has {len(tasks)} tasks, and the limit is {most}"))
    faults += [
        PlanProblem(f"task '{task}' repeats task '{first}'") for task, first in redundant(tasks).items()
    ]
    if len(tasks) < most:
        parts = await asyncio.to_thread(uncovered_parts, state["refined_query"], tasks)
        faults += [PlanProblem(f"no task covers: {part}") for part in parts]
    return faults


def _salvage(tasks: list[Task], state: PlanExecuteState, run: Run, notes: list[str]) -> list[Task]:
    """The planner's last plan, made runnable, or no task at all. An uncovered part is left to reflection."""
    settings, dropped = run.settings, list[PlanProblem]()
    while tasks and (faults := invalid(tasks, run.executors, settings, run.header)):
        dropped += faults
        bad = with_dependants(tasks, {task_id for fault in faults for task_id in fault.task_ids})
        tasks = list({task.task_id: task for task in reversed(tasks) if task.task_id not in bad}.values())[
            ::-1
        ]
    if dropped and settings.strict_plan_signal:
        raise SourcebookError(f"The planner could not make a valid plan: {listed(dropped)}.")
    if not tasks:
        return []
    tasks = merged(tasks, redundant(tasks))
    while len(tasks) > settings.planner_max_tasks:
        leaves = [t for t in tasks if not any(t.task_id in other.depends_on for other in tasks)]
        tasks.remove(last := max(reversed(leaves), key=lambda task: task.priority))
        dropped.append(
            PlanProblem(f"“{last.description}” is past the limit of {settings.planner_max_tasks} tasks")
        )
    if dropped:
        notes.append(label("tasks_dropped", state["language"], faults=listed(dropped)))
    return tasks


async def _with_given_pages(tasks: list[Task], state: PlanExecuteState, run: Run) -> list[Task]:
    """URLs given as sources are read whatever the planner thought of them."""
    if not run.header["urls"]:
        return tasks
    pages = Task(
        task_id="given-pages",
        task_type="web_search",
        description=state["refined_query"],
        priority=1,
        parameters={"urls": run.header["urls"]},
    )
    has_documents = await asyncio.to_thread(run.library.count, run.scope)
    searches = {t.task_id for t in tasks if run.executors[t].reads in ("passages", "library")}
    idle = set() if has_documents else with_dependants(tasks, searches)
    return [pages, *(task for task in tasks if task.task_id not in idle)]
