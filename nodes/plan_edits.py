"""Make what was derived from a plan follow a person's edit, made at a pause or with `update_state`."""

from pydantic import ValidationError

from ..errors import UsageError
from ..executors.plan_checks import with_dependants
from ..language.questions import Part, is_question, points_back, subject, subject_terms
from ..plans import Plan, Task
from ..schemas import plain
from ..settings import describe_invalid
from ..state import PlanExecuteState, Planning

_HINTS = ("query", "context", "question", "document", "documents", "chapter", "also")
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
    _update_hints(plan.tasks, {task.task_id: task for task in old.tasks})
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
    if _asks_something_else(plan, Plan.model_validate(state["planned"]), state):
        update["refined_query"] = " ".join(plan.acceptance_criteria.completion_conditions)
    return update


def planned(plan: Plan) -> Planning:
    """How a node writes a plan."""
    return {"task_plan": plain(plan), "planned": plain(plan)}


def with_goal(plan: Plan, state: PlanExecuteState) -> Plan:
    plan.problem_statement = plan.problem_statement or state["refined_query"]
    plan.assumptions = list(dict.fromkeys([*state["assumed"], *plan.assumptions]))
    criteria = plan.acceptance_criteria
    asked = [task.description for task in plan.tasks if task.task_type != "reflection"]
    criteria.completion_conditions = criteria.completion_conditions or asked
    criteria.quality_requirements = criteria.quality_requirements or _QUALITY
    return plan


def _wording(plan: Plan) -> list[tuple[str, str]]:
    return [(task.description, task.query) for task in plan.tasks if task.task_type != "reflection"]


def _asks_something_else(plan: Plan, old: Plan, state: PlanExecuteState) -> bool:
    """A long report keeps its question and title while no task that stood for a part of them is gone."""
    if state["length"] == "short_answer":
        return _wording(plan) != _wording(old)
    kept, asked = {task.description for task in plan.tasks}, set(subject_terms(state["refined_query"]))
    gone = [set(subject_terms(task.description)) for task in old.tasks if task.description not in kept]
    return len(gone) == len(old.tasks) or any(2 * len(words & asked) > len(words) for words in gone)


def _update_hints(tasks: list[Task], planned: dict[str, Task]) -> None:
    """The planner's hints belong to its own wording and links, and would override the user's."""
    now = {task.task_id: task for task in tasks}
    changed = {n for n, old in planned.items() if n not in now or now[n].description != old.description}
    relinked = {n for n in now.keys() & planned.keys() if {*now[n].depends_on} != {*planned[n].depends_on}}
    affected = with_dependants(tasks, changed | relinked)
    for task in tasks:
        old = planned.get(task.task_id)
        # An unlinked part of a question may also have taken its subject from an earlier part.
        lenders = [
            name
            for name in changed - {task.task_id}
            if old
            and is_question(lent := planned[name].description)
            and (about := subject(lent))
            and about in _context(old)
        ]
        if old and task.task_id not in affected and not lenders:
            _drop_hints(task, old, ("question",) if changed else ())
            continue
        if old:
            _drop_hints(task, old, _HINTS if task.task_id in changed else ("query", "context", "question"))
            task.entities = [] if task.entities == old.entities else task.entities
        leans = points_back(task.description) or (old and _context(old) and task.task_id not in changed)
        sources = [now[name] for name in task.depends_on or lenders if name in now]
        if leans and sources and "query" not in task.parameters:
            part = Part(task.description, " ".join(subject(source.description) for source in sources))
            task.parameters |= {"query": part.query, "context": part.context}


def _context(task: Task) -> str:
    return str(task.parameters.get("context", ""))


def _drop_hints(task: Task, old: Task, names: tuple[str, ...]) -> None:
    """One that the user has changed is theirs, and stays."""
    stale = [name for name in names if task.parameters.get(name) == old.parameters.get(name)]
    task.parameters = {name: value for name, value in task.parameters.items() if name not in stale}
