"""Split the question into a DAG of tasks, or take the user's own."""

from ..plans import Plan
from ..runs.request import Request
from ..runs.run import Run, think
from ..state import PlanExecuteState


async def decompose(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    if tasks := Request(**state["request"]).plan:
        return {"task_plan": Plan(tasks=tasks).model_dump(mode="json"), "plan_is_given": True}
    brief = await run.planning_brief(state)
    if state["plan_faults"]:
        brief.sent_back, brief.attempt = Plan(**state["task_plan"]).tasks, state["plan_attempts"] + 1
    plan = await run.reasoner.plan(brief, state["plan_faults"])
    if plan.skill and not brief.skill:  # the planner chose it by its description, and now gets to read it
        think("decompose", f"Using the skill {plan.skill}")
        brief = await run.planning_brief({**state, "task_plan": {"skill": plan.skill}})
        plan = await run.reasoner.plan(brief, state["plan_faults"])
    plan.skill = brief.skill
    think("decompose", f"Planned {len(plan.tasks)} tasks", attempt=state["plan_attempts"] + 1)
    return {"task_plan": plan.model_dump(mode="json"), "plan_attempts": state["plan_attempts"] + 1}
