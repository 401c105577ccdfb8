"""Make what was derived from a plan follow a person's edit, made at a pause or with `update_state`."""

from pydantic import ValidationError

from ..errors import UsageError
from ..plans import Plan, Task
from ..schemas import plain
from ..settings import describe_invalid
from ..state import PlanExecuteState, Planning

_HINTS = ("query", "context", "question", "document", "chapter")
_QUALITY = [
    "Every statement cites the passage behind it.",
    "What the sources do not answer is listed as a gap.",
]


def is_edited(state: PlanExecuteState) -> bool:
    return state["task_plan"] != state.get("planned", state["task_plan"])


def as_edited(state: PlanExecuteState) -> Plan:
    old = Plan.model_validate(state["planned"])
    try:
        plan = Plan.model_validate(state["task_plan"])
    except ValidationError as error:
        raise UsageError(f"The edited plan cannot run: {describe_invalid(error)}") from None
    planned = {task.task_id: task for task in old.tasks}
    plan.tasks = [_as_reworded(task, planned.get(task.task_id, task)) for task in plan.tasks]
    if _wording(plan) != _wording(old):
        criteria = plan.acceptance_criteria
        if criteria.completion_conditions == old.acceptance_criteria.completion_conditions:
            criteria.completion_conditions = []
        if plan.problem_statement == old.problem_statement:
            plan.problem_statement = ""
    return with_goal(plan, state)


def adopt_edit(state: PlanExecuteState) -> Planning:
    """An edited plan is run as written, like one that was given."""
    if not is_edited(state):
        return {}
    plan = as_edited(state)
    update: Planning = {**planned(plan), "plan_is_given": True}
    if state["length"] == "short_answer" and _wording(plan) != _wording(
        Plan.model_validate(state["planned"])
    ):
        update["refined_query"] = " ".join(plan.acceptance_criteria.completion_conditions)
    return update


def planned(plan: Plan) -> Planning:
    """How a node writes a plan."""
    return {"task_plan": plain(plan), "planned": plain(plan)}


def with_goal(plan: Plan, state: PlanExecuteState) -> Plan:
    plan.problem_statement = plan.problem_statement or state["refined_query"]
    plan.assumptions = list(dict.fromkeys([*state["assumed"], *plan.assumptions]))
    criteria = plan.acceptance_criteria
    criteria.completion_conditions = criteria.completion_conditions or [t.description for t in plan.tasks]
    criteria.quality_requirements = criteria.quality_requirements or _QUALITY
    return plan


def _wording(plan: Plan) -> list[tuple[str, str]]:
    return [(task.description, task.query) for task in plan.tasks]


def _as_reworded(task: Task, old: Task) -> Task:
    """The planner's hints belong to its own wording, and would override the user's."""
    if old.description != task.description:
        stale = [name for name in _HINTS if task.parameters.get(name) == old.parameters.get(name)]
        task.parameters = {name: value for name, value in task.parameters.items() if name not in stale}
        task.entities = [] if task.entities == old.entities else task.entities
    return task
