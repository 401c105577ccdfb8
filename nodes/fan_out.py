"""The tasks and sections that are due, each with its input.

All of it follows from the state alone, so an edit made with `update_state` is obeyed.
"""

from collections import defaultdict
from graphlib import TopologicalSorter

from ..events import emit
from ..evidence import digest
from ..executors.plan_checks import malformed, refuse, with_dependants
from ..plans import Plan, Task
from ..schemas import EvidenceRef, ExecutionRecordData, SectionPlanData, plain
from ..state import BriefData, PlanExecuteState, SectionInput, TaskInput
from .branches import later_steps
from .plan_edits import as_edited, is_edited


def current_plan(state: PlanExecuteState) -> Plan:
    return as_edited(state) if is_edited(state) else Plan.model_validate(state["task_plan"])


def is_review(plan: Plan) -> bool:
    """Whether a table is all that it makes."""
    return [task.task_type for task in plan.tasks] == ["review"]


def record_of(state: PlanExecuteState, task: Task) -> ExecutionRecordData | None:
    record = state["records"].get(task.task_id)
    return record if record and record["task_digest"] == task.digest else None


def evidence_refs(state: PlanExecuteState) -> list[EvidenceRef]:
    records = filter(None, (record_of(state, task) for task in current_plan(state).tasks))
    return [*state["carried"], *(ref for record in records for ref in record["evidence"])]


def brief_of(state: PlanExecuteState) -> BriefData:
    return {
        "query": state["refined_query"] or state["asked"],
        "asked": state["asked"],
        "language": state["language"],
        "report_type": state["length"],
        "assumptions": state["assumed"],
        "answers": state["answers"],
        "preferences": state["preferences"],
        "skill": state["task_plan"].get("skill"),
    }


def due_tasks(state: PlanExecuteState) -> list[TaskInput]:
    """The tasks that have no finished record, and their dependants, best priority first."""
    tasks = {task.task_id: task for task in current_plan(state).tasks}
    refuse(malformed(current_plan(state).tasks))
    records = {name: record for name, task in tasks.items() if (record := record_of(state, task))}
    finished = {name for name, r in records.items() if r["status"] != "not_started" and "retry" not in r}
    due = with_dependants(list(tasks.values()), tasks.keys() - finished)
    inputs: dict[str, TaskInput] = {}
    alone = is_review(current_plan(state))
    for name in TopologicalSorter({name: task.depends_on for name, task in tasks.items()}).static_order():
        if name in due:
            sent: TaskInput = {
                "run": state["run"],
                "task": plain(tasks[name]),
                "key": "",
                "earlier": records.get(name),
                "dependencies": {d: records[d] for d in tasks[name].depends_on if d not in due},
                "waits_for": {d: inputs[d]["key"] for d in tasks[name].depends_on if d in due},
                "decisions": state["decisions"],
                "carried": state.get("carried", []) if state["follows"] else [],
                "private": later_steps(state) is not None,
            }
            if alone:
                sent["alone"] = True
            inputs[name] = {**sent, "key": digest(sent)}
    return [inputs[name] for name in sorted(tasks, key=lambda name: tasks[name].priority) if name in due]


def announce_tasks(state: PlanExecuteState, everything: bool = False) -> None:
    """Tell of the tasks that have not run yet, or of all."""
    due = {sent["task"]["task_id"] for sent in due_tasks(state)}
    for task in current_plan(state).tasks:
        if everything or not record_of(state, task):
            emit("task_created", **plain(task), status="not_started" if task.task_id in due else "completed")


def due_sections(state: PlanExecuteState) -> list[SectionInput]:
    """The outline's sections that are not in the state yet."""
    planned = state["report_outline"].get("sections", [])
    return section_inputs([s for s in planned if s["section_id"] not in state["sections"]], state)


def section_inputs(due: list[SectionPlanData], state: PlanExecuteState) -> list[SectionInput]:
    refs: defaultdict[str, list[EvidenceRef]] = defaultdict(list)
    for ref in evidence_refs(state) if due else ():
        refs[ref["key"]] = [ref]
        refs.setdefault(ref.get("lead", ""), [ref])
    outline, brief = state["report_outline"], brief_of(state)
    brief["outline"] = {
        "audience": outline.get("audience", ""),
        "terms": outline.get("terms", []),
        "sections": [
            {
                "section_id": s["section_id"],
                "title": s["title"],
                "question": s.get("question", ""),
                "rows": s.get("rows", []),
            }
            for s in outline.get("sections", [])
        ],
    }
    return [
        {
            "run": state["run"],
            "section": section,
            "brief": brief,
            "evidence": [ref for key in evidence_keys(section["evidence"]) for ref in refs[key]],
            "superseded": state["superseded"],
            "standing": state["standing"].get(section["section_id"], []),
            "private": later_steps(state) is not None,
        }
        for section in due
    ]


def evidence_keys(entries: list[str]) -> list[str]:
    """An outline names a passage by its key, and a part of one as `key:start:end`."""
    return list(dict.fromkeys(entry.split(":")[0] for entry in entries))
