"""Wait for the user: for a clarification, a plan's approval, or a tool call's."""

import json
from typing import cast

from langgraph.types import interrupt

from ..errors import UsageError
from ..events import think
from ..executors.plan_checks import invalid, refuse
from ..plans import Task
from ..report.labels import label
from ..report.markdown import escape
from ..schemas import Json, Pending, Result
from ..state import PlanExecuteState, Progress, Research
from .decisions import parse_answer
from .fan_out import announce_tasks, current_plan
from .payload import payload_of
from .plan_edits import adopt_edit
from .run import Run


async def pause(state: PlanExecuteState, run: Run) -> Progress:
    """Put the questions where the answer would be."""
    result: Result = {
        "answer": questions_of(state),
        "payload": payload_of(state, run, await run.records(state)),
    }
    await run.journal.pauses.put("pause", result)
    await run.thread.update(
        run.header["id"], status=state["status"], route=state["route"], seconds=run.seconds
    )
    return {"answer": result["answer"], "payload": result["payload"]}


async def listen(state: PlanExecuteState, run: Run) -> Research:
    """Take the user's answer. One that cannot be used is asked for again, with the reason."""
    pending = state["pending"]
    answer = interrupt(pending)
    try:
        update = _apply(parse_answer(pending, answer), state, run)
    except UsageError as error:
        return {"pending": [{**item, "data": item["data"] | {"error": str(error)}} for item in pending]}
    await run.thread.update(run.header["id"], status="running")
    think("listen", "The user answered", answer=answer)
    if "status" not in update:
        announce_tasks({**state, **update})
    return {"status": "running", "pending": [], "answer": "", "payload": {}, **update}


def _apply(answers: Json, state: PlanExecuteState, run: Run) -> Research:
    first = state["pending"][0]
    if first["kind"] == "clarification":
        return {"answers": [*state["answers"], [" ".join(first["data"]["questions"]), answers[first["id"]]]]}
    if first["kind"] == "tool":
        return {
            "decisions": state["decisions"] | answers,
            "records": {
                name: {**record, "status": "not_started"} if record["status"] == "blocked" else record
                for name, record in state["records"].items()
            },
        }
    decision = answers["plan"]
    if decision["action"] == "reject":
        return {"status": "cancelled", "answer": label("plan_rejected", state["language"])}
    if decision["action"] == "edit":
        state = {**state, "task_plan": {**state["task_plan"], "tasks": decision["plan"]}}
        refuse(invalid(current_plan(state).tasks, run.executors, run.settings, run.header))
    return cast(Research, adopt_edit(state))


def questions_of(state: PlanExecuteState) -> str:
    language = state["language"]
    pending = state["pending"] or [Pending(id="", kind="clarification", data=dict(state["clarification"]))]
    data = pending[0]["data"]
    if pending[0]["kind"] == "clarification":
        lead, lines = label("please_clarify", language), [f"- {escape(q)}" for q in data["questions"]]
        lines += [f"  {number}. {escape(choice)}" for number, choice in enumerate(data["choices"], 1)]
    elif pending[0]["kind"] == "plan":
        lead, lines = label("plan_awaits", language), [_task_line(Task(**task)) for task in data["plan"]]
        if data["estimate"]["tokens"]:
            others = {
                name: each for name, each in data.get("estimates", {}).items() if name != data["effort"]
            }
            lines += ["", _cost(data["estimate"]) + (f" (effort = {data['effort']})" if others else "")]
            lines += [f"- effort = {name}: {_cost(each)}" for name, each in others.items()]
    else:
        lead = label("tool_awaits", language)
        lines = [f"- {escape(json.dumps(item['data'], ensure_ascii=False))}" for item in pending]
    return "\n".join([*([escape(data["error"]), ""] if "error" in data else []), lead, "", *lines]) + "\n"


def _cost(estimate: dict[str, float | None]) -> str:
    cost = estimate["cost_usd"]
    return f"≈ {estimate['tokens']:,} tokens, USD {'unknown' if cost is None else f'{cost:.4f}'}"


def _task_line(task: Task) -> str:
    after = f" ← {', '.join(task.depends_on)}" if task.depends_on else ""
    return "- " + escape(f"{task.task_id}: {task.description} ({task.task_type}){after}")
