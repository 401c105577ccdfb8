"""Put table queries into a plan, and their answers into the report."""

import asyncio

from ..events import think
from ..evidence import Evidence
from ..language.terms import terms
from ..library import Library
from ..plans import ExecutionRecord, Plan, Task
from ..refresh.sections import WritingPlan
from ..report.document_table import table_id
from ..report.labels import label
from ..report.structure import Report, SectionPlan, Written
from ..retrieval import ANSWER
from ..state import PlanExecuteState
from ..tables.frame import frame_of
from ..tables.row_readings import is_sheet
from ..tables.subject import Use, use_of_tables
from .run import Run

Done = list[tuple[Task, ExecutionRecord]]
_SURE = 0.8
_SEEN_AT_A_GLANCE = 15  # rows
_SEARCHES = ("hybrid_search", "naive_search", "local_search", "each_document")


async def shortcut(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    """A request such as "total by region" reads like research. One calculation needs no planner."""
    request, settings = state["request"], run.settings
    is_chosen = state["wanted_route"] != "auto" or request["plan"] or request["outline"] or settings.skill
    if state["route"] != "research" or is_chosen or run.gateway or request["web"]:
        return {}
    if "long_document" in (request["report_type"], settings.default_report_type):
        return {}
    use = await asyncio.to_thread(use_of_tables, state["asked"], run.library, run.scope, False)
    return {"route": "quick", "length": "short_answer"} if use == "instead" else {}


async def with_table_queries(plan: Plan, question: str, run: Run) -> Plan:
    """A query beside each search that a table may answer, or in its place where one surely does."""
    searches = [
        task for task in plan.tasks if task.task_type in _SEARCHES and not task.parameters.get("document")
    ]
    if not searches or any(task.task_type == "table_query" for task in plan.tasks):
        return plan

    async def use(text: str) -> Use:
        return await asyncio.to_thread(use_of_tables, text, run.library, run.scope, run.gateway is not None)

    # "The difference between A and B" is one calculation, though a planner makes two searches of it.
    whole = await use(question) if len(searches) == len(plan.tasks) else "no"
    if whole == "instead":
        think("review", "A table answers the question")
        plan.tasks = [Task(task_id="t1", task_type="table_query", description=question, priority=1)]
        plan.acceptance_criteria.completion_conditions = [question]
        return plan
    needed = {name for task in plan.tasks for name in task.depends_on}
    for task in searches:
        text = question if len(plan.tasks) == 1 else task.description if run.gateway else task.query
        wanted = whole if text == question and len(searches) == len(plan.tasks) else await use(text)
        query = Task(task_id=f"{task.task_id}-table", task_type="table_query", description=text, priority=1)
        at = plan.tasks.index(task)
        if wanted == "instead" and task.task_id not in needed:
            plan.tasks[at] = query
        elif wanted != "no" and len(plan.tasks) < run.settings.planner_max_tasks:
            plan.tasks.insert(at, query)
    return plan


def left_to_write(done: Done, plan: Plan, with_model: bool) -> Done:
    """The tasks whose evidence still needs writing up. What tables have answered leaves the plan's goal."""
    answered = {task.task_id: record for task, record in done if record.table}
    left: Done = []
    for task, record in done:
        beside = answered.get(f"{task.task_id}-table")
        if task.task_type == "table_query":
            if not (with_model and record.table and not record.table.complete and record.evidence):
                continue
            figures = [item for item in record.evidence if item.calculation]
            record = record.model_copy(update={"evidence": figures or record.evidence})
        elif beside and beside.table and beside.table.complete:
            continue
        elif beside and beside.evidence and not with_model:
            evidence = [
                item for item in record.evidence if item.score >= ANSWER and not _repeats(item, beside)
            ]
            if not evidence:
                continue
            record = record.model_copy(update={"evidence": evidence})
        left.append((task, record))
    settled = [task.description for task, record in done if record.table and record.evidence]
    settled = [text for text in settled if not any(_covers(text, task.description) for task, _ in left)]
    criteria = plan.acceptance_criteria
    criteria.completion_conditions = [
        c for c in criteria.completion_conditions if not any(_covers(s, c) for s in settled)
    ]
    return left


def add_table_answers(writing: WritingPlan, done: Done, titled: bool) -> None:
    """They lead the report. Code wrote them, so they are neither written nor checked again."""
    for task, record in reversed(done):
        if task.task_type != "table_query":
            continue
        if record.table:
            name = table_id(task.task_id)
            section = SectionPlan(
                section_id=name, title=task.description if titled else "", question=task.description
            )
            place = len(writing.outline.sections) if _is_outdone(task, record, done) else 0
            writing.outline.sections.insert(place, section)
            writing.kept[name] = Written(
                claims=[c.model_copy(update={"section_id": name}) for c in record.table.claims]
            )
        if record.evidence:
            writing.gaps = [gap for gap in writing.gaps if not _covers(task.description, gap)]
        elif not task.task_id.endswith("-table") or all(
            f"{t.task_id}-table" != task.task_id for t, _ in done
        ):
            writing.gaps = list(dict.fromkeys([*writing.gaps, task.description]))


def sample_notes(report: Report, library: Library) -> list[str]:
    """A search quotes a sheet's closest rows, which must not pass for all that match."""
    quoted: dict[str, list[int]] = {}
    for claim in report.claims:
        if (
            claim.form == "row"
            and claim.verdict == "quoted"
            and not claim.section_id.startswith(table_id(""))
        ):
            quoted.setdefault(claim.citations[-1].document, []).append(claim.citations[-1].start)
    notes = []
    for info in library.documents(list(quoted)) if quoted else ():
        for table in library.load_tables(info.document):
            shown = len(
                {at for at in quoted.get(info.document, ()) if table.info.start <= at < table.info.end}
            )
            if (
                shown > 1
                and is_sheet(frame := frame_of(table))
                and frame.size > max(shown, _SEEN_AT_A_GLANCE)
            ):
                notes.append(
                    label(
                        "table_some_rows",
                        report.language,
                        shown=shown,
                        count=f"{frame.size:,}",
                        name=info.name,
                    )
                )
    return notes


def _is_outdone(task: Task, record: ExecutionRecord, done: Done) -> bool:
    """Whether it is unsure, and the search beside it found another passage that surely answers."""
    if not record.table or record.table.claims[0].verdict == "supported":
        return False
    found = (
        item for search, own in done if f"{search.task_id}-table" == task.task_id for item in own.evidence
    )
    return any(item.score >= _SURE and not _repeats(item, record) for item in found)


def _repeats(item: Evidence, answer: ExecutionRecord) -> bool:
    return any(
        row.document == item.document and row.start < item.end and item.start < row.end
        for row in answer.evidence
    )


def _covers(question: str, part: str) -> bool:
    asked, own = set(terms(question)), set(terms(part))
    return asked <= own or own <= asked
