"""Split the question into a DAG of tasks, or take the user's own."""

from ..events import think
from ..models.gateway import NoUsableReplyError
from ..plans import Plan
from ..state import PlanExecuteState, Planning
from .plan_edits import planned
from .request import parse_request
from .review import MAX_REFINEMENTS
from .run import Run
from .simple_plan import fallback_plan


async def decompose(state: PlanExecuteState, run: Run) -> Planning:
    if tasks := parse_request(state["request"]).plan:
        return {**planned(Plan(tasks=tasks)), "plan_is_given": True}
    try:
        plan = await _ask_planner(state, run)
    except NoUsableReplyError as error:
        plan, note = await fallback_plan(state, run, str(error))
        # Review must not send this plan back to the planner that has just failed.
        return {**planned(plan), "plan_attempts": MAX_REFINEMENTS + 1, "notes": [*state["notes"], note]}
    think("decompose", f"Planned {len(plan.tasks)} tasks", attempt=state["plan_attempts"] + 1)
    return {**planned(plan), "plan_attempts": state["plan_attempts"] + 1}


async def _ask_planner(state: PlanExecuteState, run: Run) -> Plan:
    brief = await run.planning_brief(state)
    if state["plan_faults"]:
        brief.sent_back, brief.attempt = (
            Plan.model_validate(state["task_plan"]).tasks,
            state["plan_attempts"] + 1,
        )
    plan = await run.reasoner.plan(brief, state["plan_faults"])
    if plan.skill and not brief.skill:  # the planner chose it by its description, and now gets to read it
        think("decompose", f"Using the skill {plan.skill}")
        brief = await run.planning_brief({**state, "task_plan": {"skill": plan.skill}})
        plan = await run.reasoner.plan(brief, state["plan_faults"])
    plan.skill = brief.skill
    return plan
