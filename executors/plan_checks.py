"""What can be wrong with a plan."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ..errors import UsageError
from ..language.terms import terms
from ..plans import Task
from ..reviews.columns import parse_columns
from ..settings import Settings
from ..state import RunHeader
from .registry import BUILT_IN, Registry


class PlanProblem(NamedTuple):
    message: str
    task_ids: Sequence[str] = ()


def invalid(
    tasks: Sequence[Task], executors: Registry, settings: Settings, header: RunHeader
) -> list[PlanProblem]:
    """What stops a plan from running."""
    if not tasks:
        return [PlanProblem("the plan has no tasks")]
    return malformed(tasks) + [
        PlanProblem(f"task '{task.task_id}' {missing}", [task.task_id])
        for task in tasks
        if (missing := _why_unrunnable(task, executors, settings, header))
    ]


def malformed(tasks: Sequence[Task]) -> list[PlanProblem]:
    """What would leave a task waiting for ever."""
    ids = Counter(task.task_id for task in tasks)
    problems = [PlanProblem(f"duplicate task id '{name}'") for name, count in ids.items() if count > 1]
    problems += [
        PlanProblem(f"task '{task.task_id}' depends on unknown task '{name}'", [task.task_id])
        for task in tasks
        for name in task.depends_on
        if name not in ids
    ]
    try:
        TopologicalSorter({task.task_id: task.depends_on for task in tasks}).prepare()
    except CycleError as error:
        problems.append(PlanProblem(f"tasks form a cycle: {' → '.join(error.args[1])}", error.args[1]))
    return problems


def refuse(problems: Sequence[PlanProblem]) -> None:
    if problems:
        raise UsageError(f"The plan cannot run: {listed(problems)}.")


def listed(problems: Sequence[PlanProblem]) -> str:
    return "; ".join(problem.message for problem in problems)


def _why_unrunnable(task: Task, executors: Registry, settings: Settings, header: RunHeader) -> str | None:
    kind = executors.of(task)
    if not task.description.strip():
        return "is blank"
    if kind is None and task.task_type == "custom":
        return "is custom, and its parameters name no registered `executor`"
    if kind is None:
        return f"has unknown type '{task.task_type}' (known types: {', '.join(executors.types)})"
    if kind.needs == "model" and not settings.uses_model:
        return f"is a '{task.task_type}' task, which needs a chat model: set `model` (--model)"
    if kind.needs == "web" and not header["web"]:
        urls = task.parameters.get("urls")
        if not (isinstance(urls, list) and urls and all(url in header["urls"] for url in urls)):
            return "is a 'web_search' task, which needs `web` (--web)"
    if kind is BUILT_IN["review"] and "columns" in task.parameters:
        try:
            parse_columns(task.parameters["columns"])
        except UsageError as error:
            return f"has unusable columns: {str(error).rstrip('.')}"
    if kind.reads == "findings" and not task.depends_on:
        return f"is a '{task.task_type}' task, which needs tasks to depend on"
    return None


def redundant(tasks: Sequence[Task]) -> dict[str, str]:
    """Tasks that would do an earlier one's work again, each with that one."""
    first: dict[object, str] = {}
    repeats = {}
    for task in tasks:
        others = {name: value for name, value in task.parameters.items() if name != "query"}
        work = (task.task_type, frozenset(terms(task.query)), frozenset(task.depends_on), repr(others))
        if first.setdefault(work, task.task_id) != task.task_id:
            repeats[task.task_id] = first[work]
    return repeats


def merged(tasks: Sequence[Task], repeats: dict[str, str]) -> list[Task]:
    """Without the repeats. Their dependants wait for the task that stays."""
    return [
        task.model_copy(
            update={"depends_on": list(dict.fromkeys(repeats.get(d, d) for d in task.depends_on))}
        )
        for task in tasks
        if task.task_id not in repeats
    ]


def with_dependants(tasks: Sequence[Task], task_ids: set[str]) -> set[str]:
    found = set(task_ids)
    while more := {t.task_id for t in tasks if t.task_id not in found and found.intersection(t.depends_on)}:
        found |= more
    return found
