"""Hold all the evidence against the acceptance criteria, and send more work where it falls short."""

from ..errors import BudgetError
from ..events import think
from ..executors.plan_checks import invalid, redundant
from ..executors.retry import OUT_OF_BUDGET
from ..language.terms import terms
from ..plans import ExecutionRecord, Plan, Task
from ..state import PlanExecuteState, Research
from .fan_out import announce_tasks, brief_of, current_plan, due_tasks, is_review
from .plan_edits import planned
from .run import Run


async def reflect(state: PlanExecuteState, run: Run) -> Research:
    if due_tasks(state):
        return {}
    plan, records, settings = current_plan(state), await run.records(state), run.settings
    if pending := [record.awaits for record in records if record.status == "blocked" and record.awaits]:
        return {"status": "awaiting_approval", "pending": pending}

    conditions = plan.acceptance_criteria.completion_conditions
    if is_review(plan):  # every document was asked, so there is nothing to search for again, or to write
        done = records[0].status == "completed"
        return {
            "goal": {"achieved": conditions * done, "not_achieved": conditions * (not done)},
            "out_of_budget": records[0].error if records[0].inputs.get(OUT_OF_BUDGET) else None,
            "writes_report": False,
        }
    out_of_budget = next((r.error for r in records if r.inputs.get(OUT_OF_BUDGET)), None)
    as_written = state["plan_is_given"] or state["route"] == "quick" or state["refreshing"]
    spent = not settings.reflection_allow_retry or state["reflections"] >= settings.reflection_max_retries
    missing = None
    if not (as_written or spent or out_of_budget):
        try:
            brief = await run.brief(brief_of(state))
            missing = await run.reasoner.unanswered(brief, conditions, records, state["reflections"])
        except BudgetError as error:
            out_of_budget = str(error)
    # What a model found missing gets tasks of its own, unless the user set the limit.
    roomy = missing is not None and "planner_max_tasks" not in settings.model_fields_set
    most = settings.planner_max_tasks * (2 if roomy else 1)
    if missing is None:
        missing = {c: "" for c in conditions if not await _is_met(c, plan, records, run)}
    unmet = list(missing)
    think("reflect", f"{len(conditions) - len(unmet)} of {len(conditions)} parts have evidence", unmet=unmet)
    update: Research = {
        "goal": {"achieved": [c for c in conditions if c not in unmet], "not_achieved": unmet},
        "out_of_budget": out_of_budget,
        "writes_report": settings.auto_generate_report,
    }
    if not unmet or as_written or spent or out_of_budget:
        return update

    uncovered = [f"{part} {detail}".strip() for part, detail in missing.items()]
    try:
        proposed = await run.reasoner.tasks_for(await run.planning_brief(state), uncovered, plan)
    except BudgetError as error:
        return {**update, "out_of_budget": str(error)}
    added, retry = _place(proposed, plan, most, records, state, run)
    if not added and not retry:
        return update
    think("reflect", f"Adding {len(added)} tasks and retrying {len(retry)}", retry=retry)
    plan.tasks += added
    announce_tasks({**state, **planned(plan)})
    return {
        **update,
        **planned(plan),
        "goal": {},
        "records": {name: {**state["records"][name], "retry": query} for name, query in retry.items()},
        "reflections": state["reflections"] + 1,
    }


async def _is_met(condition: str, plan: Plan, records: list[ExecutionRecord], run: Run) -> bool:
    criteria = plan.acceptance_criteria
    for task, record in zip(plan.tasks, records, strict=True):
        if condition == _purpose(task, criteria.completion_conditions):
            if record.reflection and record.reflection.confidence >= criteria.min_confidence:
                return len(record.evidence) >= criteria.min_evidence_count or bool(record.documents)
        # A survey of the library, a tool or a conclusion answers in other words than the question's.
        elif (
            run.executors[task].retry != "weak"
            and (record.evidence or record.documents)
            and _share(condition, task) >= 0.5
        ):
            return True
    evidence = [item for record in records for item in record.evidence]
    if len(evidence) < criteria.min_evidence_count:
        return False
    return (await run.reasoner.judge(condition, evidence)).confidence >= criteria.min_confidence


def _purpose(task: Task, conditions: list[str]) -> str | None:
    """The part of the question that a task was planned for, though a model words the two differently."""
    named = [condition for condition in conditions if condition in (task.description, task.query)]
    closest = max(named or conditions, key=lambda condition: _share(condition, task))
    return closest if named or _share(closest, task) > 2 / 3 else None


def _share(condition: str, task: Task) -> float:
    words = set(terms(condition))
    return len(words.intersection(terms(task.description))) / max(len(words), 1)


def _place(
    proposed: list[Task],
    plan: Plan,
    most: int,
    records: list[ExecutionRecord],
    state: PlanExecuteState,
    run: Run,
) -> tuple[list[Task], dict[str, str]]:
    """Add tasks while the plan has room. After that, a weak search takes the new query as a retry."""
    settings = run.settings
    tried = {query for record in records if record.reflection for query in record.reflection.queries}
    weakest = sorted(
        (reflection.confidence, task.task_id)
        for task, record in zip(plan.tasks, records, strict=True)
        if record.status == "completed"
        and run.executors[task].retry == "weak"
        and (reflection := record.reflection)
        and len(reflection.queries) <= settings.reflection_max_retries
    )
    added: list[Task] = []
    retry: dict[str, str] = {}
    for number, task in enumerate(proposed, 1):
        task = task.model_copy(update={"task_id": f"r{state['reflections'] + 1}.{number}"})
        tasks = [*plan.tasks, *added, task]
        if faults := invalid(tasks, run.executors, settings, run.header):
            think("reflect", f"Left out a new task: {faults[0].message}")
        elif len(tasks) <= most:
            if task.task_id not in redundant(tasks):
                added.append(task)
        elif weakest and task.query not in tried:
            retry[weakest.pop(0)[1]] = task.query
    return added, retry
