"""State the problem and its acceptance criteria, and send a faulty plan back, twice at most."""

import asyncio

from ..errors import SourcebookError, UsageError
from ..plans import Plan, Task
from ..reasoning.questions import uncovered_parts
from ..report.labels import label
from ..runs.estimate import estimate
from ..runs.plan_checks import Fault, invalid, listed, merged, redundant, require_valid, with_dependants
from ..runs.rounds import start_tasks
from ..runs.run import Run, think
from ..state import PlanExecuteState

MAX_REFINEMENTS = 2
_QUALITY = [
    "Every statement cites the passage behind it.",
    "What the sources do not answer is listed as a gap.",
]


async def review(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    plan, settings, notes = Plan(**state["task_plan"]), run.settings, list(state["notes"])
    if run.header["web"] and not (settings.searxng_url or settings.tavily_api_key):
        raise UsageError("Searching the web needs a provider: set `searxng_url` or `tavily_api_key`.")
    await run.skill(state)

    if state["plan_is_given"]:
        require_valid(plan.tasks, run.executors, settings, run.header)
    elif state["route"] == "research":
        faults = await _faults(plan, state, run)
        if faults and state["plan_attempts"] <= MAX_REFINEMENTS:
            think("review", f"Sent the plan back: {listed(faults)}")
            return {"plan_faults": [fault.message for fault in faults]}
        plan.tasks = _salvage(plan.tasks, state, run, notes)
    if not state["plan_is_given"]:
        plan.tasks = await _with_given_pages(plan.tasks, state, run)
    if any(task.task_type == "tool" for task in plan.tasks) or settings.mcp_servers or settings.mcp_config:
        notes += (await run.toolbox()).problems if run.gateway else []

    state_the_goal(plan, state)
    think("review", f"Goal: {plan.problem_statement}", goal=plan.acceptance_criteria.completion_conditions)
    update: PlanExecuteState = {"task_plan": plan.model_dump(mode="json"), "plan_faults": [], "notes": notes}
    if state["request"]["approve"]:
        data = {
            "problem_statement": plan.problem_statement,
            "plan": update["task_plan"]["tasks"],
            "task_types": list((await run.planning_brief(state)).task_types),
            "estimate": await estimate(plan, state, run),
        }
        return {
            **update,
            "status": "awaiting_approval",
            "pending": [{"id": "plan", "kind": "plan", "data": data}],
        }
    return {**update, **await start_tasks(state, run, plan.tasks)}


def state_the_goal(plan: Plan, state: PlanExecuteState) -> None:
    plan.problem_statement = plan.problem_statement or state["refined_query"]
    plan.assumptions = list(dict.fromkeys([*state["assumed"], *plan.assumptions]))
    criteria = plan.acceptance_criteria
    criteria.completion_conditions = criteria.completion_conditions or [t.description for t in plan.tasks]
    criteria.quality_requirements = criteria.quality_requirements or _QUALITY


async def _faults(plan: Plan, state: PlanExecuteState, run: Run) -> list[Fault]:
    tasks, most = plan.tasks, run.settings.planner_max_tasks
    faults = invalid(tasks, run.executors, run.settings, run.header)
    if len(tasks) > most:
        faults.append(Fault(f"the plan has {len(tasks)} tasks, and the limit is {most}"))
    faults += [Fault(f"task '{task}' repeats task '{first}'") for task, first in redundant(tasks).items()]
    if len(tasks) < most:
        parts = await asyncio.to_thread(uncovered_parts, state["refined_query"], tasks)
        faults += [Fault(f"no task covers: {part}") for part in parts]
    return faults


def _salvage(tasks: list[Task], state: PlanExecuteState, run: Run, notes: list[str]) -> list[Task]:
    """The planner's last word, made runnable. An uncovered part is left to reflection."""
    settings, dropped = run.settings, list[Fault]()
    while faults := invalid(tasks, run.executors, settings, run.header):
        if settings.strict_plan_signal or not tasks:
            raise SourcebookError(f"The planner could not make a valid plan: {listed([*dropped, *faults])}.")
        dropped += faults
        bad = with_dependants(tasks, {task_id for fault in faults for task_id in fault.task_ids})
        tasks = list({task.task_id: task for task in reversed(tasks) if task.task_id not in bad}.values())[
            ::-1
        ]
    tasks = merged(tasks, redundant(tasks))
    while len(tasks) > settings.planner_max_tasks:
        leaves = [t for t in tasks if not any(t.task_id in other.depends_on for other in tasks)]
        tasks.remove(last := max(reversed(leaves), key=lambda task: task.priority))
        dropped.append(
            Fault(f"task '{last.task_id}' is past the limit of {settings.planner_max_tasks} tasks")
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
