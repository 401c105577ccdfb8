"""Say what the report rests on and what it lacks, and draw it as Markdown."""

import asyncio

from ..events import think
from ..reasoning.model.lengths import LONG_ENOUGH, count_words
from ..refresh.novelty import library_version
from ..report.labels import label
from ..report.markdown import escape, to_markdown, with_content
from ..report.review.markdown import table_markdown
from ..report.structure import Lead, Report, Searched
from ..schemas import Goal
from ..state import PlanExecuteState, Published
from .fan_out import current_plan, is_review
from .run import Run
from .searched import interpretation_of, leads_of
from .table_answers import sample_notes
from .text_edits import rechecked


async def publish(state: PlanExecuteState, run: Run) -> Published:
    report = await run.load_report(state["report"] or {"gaps": state["gaps"]})
    report.claims = await rechecked(report.claims, state["report"].get("checked", ()), report.passages, run)
    if not state["cached"]:
        await _account(report, state, run)
    records = await run.records(state)
    table = records[0].review if is_review(current_plan(state)) else None
    found = any(record.evidence for record in records)
    answered = bool(report.claims or table) or (found and not run.settings.auto_generate_report)
    status = "partial" if report.missing else "completed" if answered else "no_evidence"

    report = with_content(report)
    unanswered = [*report.gaps, *report.missing]
    conditions = current_plan(state).acceptance_criteria.completion_conditions
    unmet = [*report.gaps, *(state["goal"].get("not_achieved", conditions) if unanswered else [])]
    goal: Goal = {
        "achieved": [c for c in conditions if answered and c not in unmet],
        "not_achieved": unanswered,
    }
    think("publish", f"Achieved {len(goal['achieved'])} of {len(conditions)} parts of the goal", **goal)
    draw = to_markdown if run.settings.auto_generate_report else _evidence_only
    update: Published = {
        "answer": await asyncio.to_thread(table_markdown, table, report) if table else draw(report),
        "status": status,
        "goal": goal,
        "report": await run.save_report(report),
    }
    if state["library_version"] and any(record.review for record in records):
        update["library_version"] = await _with_new_vectors(state["library_version"], run)
    return update


async def _with_new_vectors(key: str, run: Run) -> str:
    """A review embeds the documents as it reads them, which must not count as a change to them."""
    [then] = await run.artifacts.load([key])
    now = await asyncio.to_thread(library_version, run.library, run.scope)
    return (await run.artifacts.save([now]))[0] if now["versions"] == then["versions"] else key


async def _account(report: Report, state: PlanExecuteState, run: Run) -> None:
    language, records = state["language"], await run.records(state)
    report.question, report.language, report.report_type = (
        state["refined_query"] or state["query"],
        language,
        state["length"],
    )
    sampled = await asyncio.to_thread(sample_notes, report, run.library)
    report.notes = list(dict.fromkeys([*state["notes"], *report.notes, *sampled]))
    words, asked = sum(count_words(claim.text) for claim in report.claims), run.settings.words or 0
    is_written = run.gateway and state["length"] == "long_document" and not state["revision"]
    if is_written and 0 < words < LONG_ENOUGH * asked and not state["out_of_budget"]:
        report.notes.append(label("shorter", language, words=f"{round(words, -1):,}", asked=f"{asked:,}"))
    report.quote_appendix = run.settings.quote_appendix
    if not run.settings.auto_generate_report and state["route"] != "review":
        count = len({item.key for record in records for item in record.evidence})
        report.notes.append(label("evidence_only", language, count=count))
    if not report.claims:
        report.findings = [finding for finding in report.findings if finding.repair == "removed"]
        report.conflicts, report.passages = [], {}

    for task, record in zip(current_plan(state).tasks, records, strict=True):
        if record.status in ("failed", "cancelled"):
            line = label(f"task_{record.status}", language, task=task.description, reason=record.error)
            report.missing.append(line)
    if state["out_of_budget"] and not any(state["out_of_budget"] in line for line in report.missing):
        report.missing.append(state["out_of_budget"])

    pages = {item.document for record in records for item in record.evidence if item.kind == "web"}
    read = interpretation_of(state, records)
    documents = len(read.get("documents", ())) or await asyncio.to_thread(run.library.count, run.scope)
    leads = leads_of(records, report) if run.settings.auto_generate_report else []
    report.searched = Searched(
        documents=documents + len(pages),
        interpretation=read,
        leads=[Lead(name=lead.name, heading="".join(lead.headings[-1:]), page=lead.page) for lead in leads],
        unread=[
            *await asyncio.to_thread(run.library.unread, run.scope),
            *(u for r in records for u in r.unread),
        ],
    )


def _evidence_only(report: Report) -> str:
    return "\n\n".join(escape(line) for line in [*report.notes, *report.missing]) + "\n"
