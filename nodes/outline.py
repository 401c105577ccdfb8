"""Share the evidence out among sections, and name the parts of the question that have none."""

from ..errors import BudgetError
from ..language.terms import terms
from ..plans import Plan
from ..report.structure import Outline, SectionPlan, Written
from ..runs.lanes import later_steps
from ..runs.refreshing import refreshed_outline
from ..runs.request import Request
from ..runs.rounds import start_sections
from ..runs.run import Run, emit
from ..runs.tables import document_table, table_id
from ..state import PlanExecuteState


async def outline(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    plan, brief, update = Plan(**state["task_plan"]), await run.brief(state), PlanExecuteState()
    records = await run.records(state)
    surveys = [(task, record) for task, record in zip(plan.tasks, records, strict=True) if record.documents]
    records = [record for record in records if not record.documents]
    plan.tasks = [task for task in plan.tasks if task.task_id in {record.task_id for record in records}]

    drawn, gaps, kept = Outline(title=brief.query), list[str](), dict[str, Written]()
    if state["refreshing"]:
        drawn, gaps, kept = await refreshed_outline(state, run, plan, records)
    elif records:
        given = await _given_outline(state, run)
        try:
            drawn, gaps = await run.reasoner.outline(brief, plan, records, given)
        except BudgetError as error:
            drawn, gaps = await run.local.outline(brief, plan, records, given)
            update["out_of_budget"] = str(error)

    for task, record in reversed(surveys):
        section = SectionPlan(section_id=table_id(task.task_id), title=task.description, question=task.query)
        drawn.sections.insert(0, section)
        kept[section.section_id] = document_table(record, brief.language)
        gaps = [gap for gap in gaps if not set(terms(task.query)) <= set(terms(gap))]
    return {**update, **await send_sections(drawn, kept, state, run), "gaps": gaps}


async def send_sections(
    drawn: Outline, kept: dict[str, Written], state: PlanExecuteState, run: Run
) -> PlanExecuteState:
    if state["length"] == "short_answer":
        drawn.title = ""
    if not later_steps(state):  # which may redact any of it
        sections = [{"section_id": s.section_id, "title": s.title} for s in drawn.sections]
        emit("outline", title=drawn.title, language=state["language"], sections=sections)
    stored = drawn.model_dump(exclude={"sections": {"__all__": {"draft", "instruction"}}})
    return {"report_outline": stored, **await start_sections(state, run, drawn.sections, kept)}


async def _given_outline(state: PlanExecuteState, run: Run) -> Outline | None:
    """The user's, or else the chosen skill's."""
    given, skill = Request(**state["request"]).outline, await run.skill(state)
    if given or not skill or not skill.sections or state["length"] == "short_answer":
        return given
    return Outline(
        sections=[
            SectionPlan(section_id=f"s{number}", title=title, question=question)
            for number, (title, question) in enumerate(skill.sections, 1)
        ]
    )
