"""Which node comes next. An edge reads only the state, so it also chooses rightly after `update_state`."""

from langgraph.types import Send

from ..nodes.fan_out import due_sections, due_tasks
from ..state import PlanExecuteState

Next = str | list[Send]


def to_tasks(state: PlanExecuteState) -> Next:
    """All due tasks go in one superstep. Each then waits for its own dependencies."""
    return [Send("execute", task) for task in due_tasks(state)] or "reflect"


def to_sections(state: PlanExecuteState) -> Next:
    if state.get("report") or not state["report_outline"].get("sections"):
        return "publish"
    return [Send("write", section) for section in due_sections(state)] or "check"


def after_route(state: PlanExecuteState) -> Next:
    if state["out_of_budget"] or state["report"]:  # a review's table may hold the answer already
        return "publish"
    return "revise" if state["revision"] else "chat" if state["route"] == "chat" else "gather"


def after_gather(state: PlanExecuteState) -> Next:
    return "publish" if state["cached"] else "quick" if state["route"] in ("quick", "review") else "clarify"


def after_clarify(state: PlanExecuteState) -> Next:
    if state["status"] == "needs_clarification":
        return "pause" if state["pending"] else "finish"
    return "publish" if state["out_of_budget"] else "decompose"


def after_decompose(state: PlanExecuteState) -> Next:
    return "publish" if state["out_of_budget"] else "review"


def after_review(state: PlanExecuteState) -> Next:
    return "decompose" if state["plan_faults"] else "pause" if state["pending"] else to_tasks(state)


def after_pause(state: PlanExecuteState) -> Next:
    return "listen" if state["can_pause"] else "finish"


def after_listen(state: PlanExecuteState) -> Next:
    if state["status"] == "cancelled":
        return "finish"
    return "pause" if state["pending"] else to_tasks(state) if state["task_plan"] else "clarify"


def after_reflect(state: PlanExecuteState) -> Next:
    if state["pending"]:
        return "pause"
    if due_tasks(state) or not state["goal"]:
        return to_tasks(state)
    return "outline" if state["writes_report"] else "publish"


def after_reopen(state: PlanExecuteState) -> Next:
    return to_tasks(state) if state["task_plan"] and not state["revision"] else "route"
