"""Wait for the user: for a clarification, a plan's approval, or a tool call's."""

import json

from langgraph.types import interrupt

from ..errors import UsageError
from ..plans import Plan, Task
from ..report.labels import label
from ..report.markdown import escape
from ..runs.answers import parse_answer
from ..runs.payload import payload_of
from ..runs.plan_checks import require_valid
from ..runs.rounds import start_tasks
from ..runs.run import Run, think
from ..state import Data, PlanExecuteState
from .review import state_the_goal

_HINTS = ("query", "question", "document", "chapter")


async def pause(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    """Put the questions where the answer would be. With no checkpointer, the run ends on that."""
    answer = questions_of(state)
    payload = await payload_of(state, run)
    await run.ledger.papers.put("pause", {"answer": answer, "payload": payload})
    await run.thread.update(
        run.header["id"], status=state["status"], route=state["route"], seconds=run.seconds
    )
    return {"answer": answer, "payload": payload}


async def listen(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    """Take the user's answer. One that cannot be used is asked for again, with the reason."""
    pending = state["pending"]
    answer = interrupt(pending)
    await run.thread.update(run.header["id"], status="running")
    try:
        update = await _apply(parse_answer(pending, answer), state, run)
    except UsageError as error:
        return {"pending": [item | {"data": item["data"] | {"error": str(error)}} for item in pending]}
    think("listen", "The user answered", answer=answer)
    return {"status": "running", "pending": [], "answer": "", "payload": {}, "batch": [], **update}


async def _apply(answers: Data, state: PlanExecuteState, run: Run) -> PlanExecuteState:
    first, plan = state["pending"][0], Plan(**state["task_plan"])
    if first["kind"] == "clarification":
        return {"answers": [*state["answers"], [" ".join(first["data"]["questions"]), answers[first["id"]]]]}
    if first["kind"] == "tool":
        decided: PlanExecuteState = {"decisions": state["decisions"] | answers}
        blocked = [record.task_id for record in await run.records(state) if record.status == "blocked"]
        return {**decided, **await start_tasks({**state, **decided}, run, plan.tasks, blocked)}

    decision = answers["plan"]
    if decision["action"] == "reject":
        return {"status": "cancelled", "answer": label("plan_rejected", state["language"])}
    edited: PlanExecuteState = {}
    if decision["action"] == "edit" and decision["plan"] != state["task_plan"]["tasks"]:
        tasks = [_as_reworded(Task(**task), plan.tasks) for task in decision["plan"]]
        plan = Plan(tasks=tasks, assumptions=plan.assumptions, skill=plan.skill)
        require_valid(plan.tasks, run.executors, run.settings, run.header)
        state_the_goal(plan, state)
        edited = {"task_plan": plan.model_dump(mode="json"), "plan_is_given": True}
    return {**edited, **await start_tasks(state, run, plan.tasks)}


def _as_reworded(task: Task, planned: list[Task]) -> Task:
    """The planner's hints belong to its own wording, and would override the user's."""
    for old in planned:
        if old.task_id == task.task_id and old.description != task.description:
            stale = [name for name in _HINTS if task.parameters.get(name) == old.parameters.get(name)]
            task.parameters = {name: value for name, value in task.parameters.items() if name not in stale}
            task.entities = [] if task.entities == old.entities else task.entities
    return task


def questions_of(state: PlanExecuteState) -> str:
    language = state["language"]
    pending = state["pending"] or [{"kind": "clarification", "data": state["clarification"]}]
    data = pending[0]["data"]
    if pending[0]["kind"] == "clarification":
        lead, lines = label("please_clarify", language), [f"- {escape(q)}" for q in data["questions"]]
        lines += [f"  {number}. {escape(choice)}" for number, choice in enumerate(data["choices"], 1)]
    elif pending[0]["kind"] == "plan":
        lead, lines = label("plan_awaits", language), [_task_line(Task(**task)) for task in data["plan"]]
        if tokens := data["estimate"]["tokens"]:
            cost = data["estimate"]["cost_usd"]
            lines += ["", f"≈ {tokens:,} tokens, USD {'unknown' if cost is None else f'{cost:.4f}'}"]
    else:
        lead = label("tool_awaits", language)
        lines = [f"- {escape(json.dumps(item['data'], ensure_ascii=False))}" for item in pending]
    return "\n".join([*([escape(data["error"]), ""] if "error" in data else []), lead, "", *lines]) + "\n"


def _task_line(task: Task) -> str:
    after = f" ← {', '.join(task.depends_on)}" if task.depends_on else ""
    return "- " + escape(f"{task.task_id}: {task.description} ({task.task_type}){after}")
