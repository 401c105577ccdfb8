"""Check the sections against each other, send back those that disagree, and assemble the report."""

import asyncio

from ..checking.conflicts import find_conflicts
from ..checking.consistency import compare_sections
from ..errors import BudgetError
from ..evidence import Claim, Evidence
from ..plans import Plan
from ..report.labels import label
from ..report.structure import ABSTRACT, Finding, Outline, Report, Section, Written
from ..runs.refreshing import plain_text
from ..runs.restoring import with_standing
from ..runs.rounds import start_sections
from ..runs.run import Run, think
from ..runs.tables import table_id
from ..state import Data, PlanExecuteState

MAX_REPAIRS = 2


async def check(state: PlanExecuteState, run: Run) -> PlanExecuteState:
    drawn, stored = Outline(**state["report_outline"]), await run.ledger.sections.items()
    sections = {s.section_id: Written(**stored[s.section_id]["written"]) for s in drawn.sections}
    claims = [claim for written in sections.values() for claim in written.claims]
    findings = [finding for written in sections.values() for finding in written.findings]
    disagreements: list[Finding] = []
    if run.settings.enable_consistency_check:
        claims, disagreements = await asyncio.to_thread(compare_sections, claims, run.checker)
    think("check", f"Checked {len(claims)} sentences: {len(findings) + len(disagreements)} findings")

    sent_back = (
        (await run.ledger.papers.get("sent back") or {"findings": []})["findings"] if state["repairs"] else []
    )
    # A quotation cannot be reworded. Where two disagree, the sources do, and that is shown.
    reworded = {claim.text for claim in claims if claim.verdict != "quoted"}
    faulty = [f for f in disagreements if f.repair == "none" and f.sentence in reworded]
    if faulty and state["repairs"] < MAX_REPAIRS and not state["refreshing"]:
        await run.ledger.papers.put(
            "sent back", {"findings": [*sent_back, *(f.model_dump() for f in faulty)]}
        )
        return {**await _send_back(faulty, drawn, sections, state, run), "repairs": state["repairs"] + 1}
    standing = {finding.sentence for finding in disagreements}
    findings += [Finding(**f | {"repair": "rewritten"}) for f in sent_back if f["sentence"] not in standing]

    report = Report(outline=drawn, claims=claims, findings=[*findings, *disagreements])
    update = await _complete(report, stored, state, run)
    await run.ledger.papers.put("report", report.model_dump(mode="json"))
    return {**update, "batch": []}


async def _send_back(
    faulty: list[Finding], drawn: Outline, sections: dict[str, Written], state: PlanExecuteState, run: Run
) -> PlanExecuteState:
    again = []
    for section in drawn.sections:
        if details := [f"{f.sentence} ({f.detail})" for f in faulty if f.section_id == section.section_id]:
            section.draft = plain_text(sections[section.section_id].claims)
            section.instruction = (
                f"This disagrees with another section, so say whose rule it is: {'; '.join(details)}"
            )
            again.append(section)
    return await start_sections(state, run, again, {})


async def _complete(
    report: Report, stored: dict[str, Data], state: PlanExecuteState, run: Run
) -> PlanExecuteState:
    """Add the abstract, the conflicts, and the report's own copy of what it cites."""
    language, out_of_budget = state["language"], state["out_of_budget"]
    gathered = await run.evidence()
    report.gaps = list(state["gaps"])
    for section in list(report.outline.sections):
        own = stored[section.section_id]
        if any(claim.section_id == section.section_id for claim in report.claims):
            report.sections.append(Section(section_id=section.section_id, title=section.title))
        elif not own["written"]["claims"]:
            report.gaps.append(section.question or section.title)
        if "out_of_budget" in own:
            out_of_budget = own["out_of_budget"]
            key = "budget_repair" if own["written"].get("out_of_budget") else "budget_quotes"
            report.missing.append(label(key, language, section=section.title or section.question))

    # A summary would hide the doubt, or else pass over a part of the question.
    doubtful = any(section.doubtful for section in report.outline.sections)
    if state["length"] == "long_document" and report.claims and not doubtful:
        try:
            abstract = await _abstract(report.claims, gathered, state, run)
        except BudgetError as error:
            abstract = Written(out_of_budget=str(error))
        out_of_budget = abstract.out_of_budget or out_of_budget
        report.claims = [*abstract.claims, *report.claims]
        report.findings += abstract.findings
    report.claims, report.conflicts = await asyncio.to_thread(
        find_conflicts, report.claims, list(gathered.values()), run.checker
    )
    cited = [*report.claims, *(side for conflict in report.conflicts for side in conflict.sides)]
    report.passages = {c.passage: gathered[c.passage] for claim in cited for c in claim.citations}
    report.assumptions = Plan(**state["task_plan"]).assumptions
    return {"out_of_budget": out_of_budget}


async def _abstract(
    claims: list[Claim], gathered: dict[str, Evidence], state: PlanExecuteState, run: Run
) -> Written:
    if state["refreshing"] and (kept := await run.ledger.papers.get(ABSTRACT)):
        return Written(**kept)
    prose = [claim for claim in claims if not claim.section_id.startswith(table_id(""))]
    written = await run.reasoner.abstract(await run.brief(state), prose, gathered) if prose else Written()
    written.claims = await with_standing(run.ledger, ABSTRACT, written.claims)
    return written
