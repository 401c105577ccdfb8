"""Share the evidence out among sections, and name the parts of the question that have none."""

import asyncio

from ..checking.versions import superseded
from ..errors import BudgetError
from ..events import emit, think
from ..evidence import Evidence
from ..language.terms import terms
from ..plans import ExecutionRecord, Plan
from ..reasoning.protocol import Brief
from ..refresh.anchors import Anchors
from ..refresh.novelty import Novelty
from ..refresh.sections import WritingPlan, earlier_outline, plan_refresh
from ..refresh.snapshots import documents_of, report_of
from ..report.document_table import document_table, table_id
from ..report.structure import Outline, SectionPlan
from ..schemas import plain
from ..state import PlanExecuteState, Writing
from .branches import later_steps
from .fan_out import brief_of, current_plan
from .request import parse_request
from .run import Run
from .table_answers import add_table_answers, left_to_write
from .write import announce_section, section_data


async def outline(state: PlanExecuteState, run: Run) -> Writing:
    plan, brief, update = current_plan(state), await run.brief(brief_of(state)), Writing()
    done = list(zip(plan.tasks, await run.records(state), strict=True))
    left = left_to_write(done, plan, run.gateway is not None)
    plan.tasks = [task for task, record in left if not record.documents]
    records = [record for _, record in left if not record.documents]

    writing = await _refreshed(brief, plan, records, state, run)
    if writing is None and records:
        writing, cap = await outlined(brief, plan, records, await _given_outline(state, run), state, run)
        if cap:
            update["out_of_budget"] = cap
    writing = writing or WritingPlan(Outline(title=brief.query), [] if done else [brief.query])

    for task, record in reversed(left):
        if record.documents:
            section = SectionPlan(
                section_id=table_id(task.task_id), title=task.description, question=task.query
            )
            writing.outline.sections.insert(0, section)
            writing.kept[section.section_id] = document_table(record, brief.language)
            writing.gaps = [gap for gap in writing.gaps if not set(terms(task.query)) <= set(terms(gap))]
    add_table_answers(writing, done, state["length"] == "long_document")
    return {**update, **await start_writing(writing, state, run)}


async def outlined(
    brief: Brief,
    plan: Plan,
    records: list[ExecutionRecord],
    given: Outline | None,
    state: PlanExecuteState,
    run: Run,
) -> tuple[WritingPlan, str | None]:
    """Sections with all their evidence, and any cap that was met on the way."""
    try:
        writing = WritingPlan(*await run.reasoner.outline(brief, plan, records, given))
        writing.carried = await run.reasoner.search_again(writing.outline.sections, await run.evidence(state))
    except BudgetError as error:
        return WritingPlan(*await run.local.outline(brief, plan, records, given)), str(error)
    return writing, None


async def start_writing(writing: WritingPlan, state: PlanExecuteState, run: Run) -> Writing:
    """Put the outline in the state, with the sections that need no writing. The others are then due."""
    carried = [*state["carried"], *await run.artifacts.save_evidence(writing.carried)]
    evidence = await run.evidence({**state, "carried": carried})
    titles = {section.section_id: section.title for section in writing.outline.sections}
    kept = {name: section_data(titles.get(name, ""), written) for name, written in writing.kept.items()}
    if state["length"] == "short_answer":
        writing.outline.title = ""
    if not later_steps(state):  # which may redact any of it
        sections = [{"section_id": name, "title": title} for name, title in titles.items()]
        emit("outline", title=writing.outline.title, language=state["language"], sections=sections)
        for name in (name for name in titles if name in kept):
            announce_section(name, kept[name], evidence)
    return {
        "report_outline": plain(writing.outline),
        "gaps": writing.gaps,
        "sections": kept,
        "carried": carried,
        "superseded": await superseded_in(evidence),
        "standing": {name: [plain(claim) for claim in claims] for name, claims in writing.standing.items()},
    }


async def superseded_in(evidence: dict[str, Evidence]) -> list[str]:
    return sorted(await asyncio.to_thread(superseded, list(evidence.values())))


async def _refreshed(
    brief: Brief, plan: Plan, records: list[ExecutionRecord], state: PlanExecuteState, run: Run
) -> WritingPlan | None:
    """None if there is no earlier text to keep."""
    snapshot = await run.thread.snapshot(state["refreshing"]) if state["refreshing"] else None
    if not snapshot or not (earlier := earlier_outline(snapshot)):
        return None
    if earlier.absent:
        titles = [
            set(terms(info.title)) for info in await asyncio.to_thread(run.library.documents, run.scope)
        ]
        earlier.absent = [name for name in earlier.absent if set(terms(name)) not in titles]
    matched, _ = await run.local.outline(brief, plan, records, earlier.model_copy(deep=True))
    evidence = await run.evidence(state)
    documents = documents_of(snapshot, run.library, run.scope)
    anchors, novelty = Anchors(documents, evidence.values()), Novelty(snapshot, documents)
    writing = await asyncio.to_thread(
        plan_refresh, report_of(snapshot), earlier, matched, evidence, anchors, novelty, bool(run.gateway)
    )
    for section in writing.outline.sections:
        if section.section_id not in writing.kept:
            think(
                "outline",
                f"Writing again: {section.title or section.question}",
                section_id=section.section_id,
            )
    return writing


async def _given_outline(state: PlanExecuteState, run: Run) -> Outline | None:
    """The user's, or else the chosen skill's."""
    given, skill = parse_request(state["request"]).outline, await run.skill(state["task_plan"].get("skill"))
    if given or not skill or not skill.sections or state["length"] == "short_answer":
        return given
    return Outline(
        sections=[
            SectionPlan(section_id=f"s{number}", title=title, question=question)
            for number, (title, question) in enumerate(skill.sections, 1)
        ]
    )
