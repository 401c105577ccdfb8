"""Judge the drafts, send back sections that disagree with each other, and assemble the report."""

import asyncio

from ..checking.conflicts import find_conflicts
from ..checking.consistency import compare_sections
from ..errors import BudgetError
from ..events import think
from ..evidence import Claim, Evidence
from ..reasoning.protocol import Brief
from ..refresh.sections import plain_text
from ..refresh.standing import with_standing
from ..report.document_table import table_id
from ..report.labels import label
from ..report.structure import ABSTRACT, Conflict, Finding, Outline, Report, Section, SectionPlan, Written
from ..schemas import plain
from ..state import DELETE, PlanExecuteState, Writing
from .fan_out import brief_of, current_plan, due_sections
from .judge import is_edited, judge_drafts, search_gaps
from .run import Run
from .text_edits import rechecked
from .write import mark_superseded

MAX_REPAIRS = 2


async def check(state: PlanExecuteState, run: Run) -> Writing:
    if due_sections(state):
        return {}
    outline = _outline_of(state)
    if again := await search_gaps(outline, state, run):
        return again
    judged = await judge_drafts(outline, state, run)
    update = await _assemble(outline, {**state, "sections": state["sections"] | judged}, run)
    return {**update, "sections": judged | update.get("sections", {})} if judged else update


async def _assemble(outline: Outline, state: PlanExecuteState, run: Run) -> Writing:
    evidence = await run.evidence(state)
    sections = {s.section_id: await _section(s.section_id, evidence, state, run) for s in outline.sections}
    claims = [claim for written in sections.values() for claim in written.claims]
    findings = [finding for written in sections.values() for finding in written.findings]
    disagreements: list[Finding] = []
    if run.settings.enable_consistency_check:
        claims, disagreements = await asyncio.to_thread(compare_sections, claims, run.checker)
    think("check", f"Checked {len(claims)} sentences: {len(findings) + len(disagreements)} findings")

    # A quotation cannot be reworded. Where two disagree, the sources do, and that is shown.
    reworded = {claim.text for claim in claims if claim.verdict != "quoted"}
    faulty = [f for f in disagreements if f.repair == "none" and f.sentence in reworded]
    faulty = [f for f in faulty if not is_edited(state["sections"][f.section_id])]  # nor a person's text
    if faulty and state["repairs"] < MAX_REPAIRS and not state["refreshing"]:
        return _send_back(faulty, outline, sections, state)
    remaining = {finding.sentence for finding in disagreements}
    findings += [
        Finding.model_validate({**f, "repair": "rewritten"})
        for f in state["sent_back"]
        if f["sentence"] not in remaining
    ]
    for section in outline.sections:
        section.draft = section.instruction = ""
    report = Report(outline=outline, claims=claims, findings=[*findings, *disagreements])
    out_of_budget = await _complete(report, evidence, state, run)
    return {
        "report": await run.save_report(report),
        "report_outline": plain(outline),
        "out_of_budget": out_of_budget,
    }


def _outline_of(state: PlanExecuteState) -> Outline:
    """With the titles that the sections have now, and any section that a person added."""
    outline = Outline.model_validate(state["report_outline"])
    known = {ABSTRACT, *(section.section_id for section in outline.sections)}
    outline.sections += [
        SectionPlan(section_id=name, title="") for name in state["sections"] if name not in known
    ]
    for section in outline.sections:
        section.title = state["sections"][section.section_id].get("title", section.title)
    return outline


async def _section(name: str, evidence: dict[str, Evidence], state: PlanExecuteState, run: Run) -> Written:
    written = Written.model_validate(state["sections"][name])
    written.claims = await rechecked(
        written.claims, state["sections"][name].get("checked", ()), evidence, run
    )
    for claim in written.claims:
        claim.section_id = name
    return written


def _send_back(
    faulty: list[Finding], outline: Outline, sections: dict[str, Written], state: PlanExecuteState
) -> Writing:
    for section in outline.sections:
        if details := [f"{f.sentence} ({f.detail})" for f in faulty if f.section_id == section.section_id]:
            section.draft = plain_text(sections[section.section_id].claims)
            section.instruction = (
                f"This disagrees with another section, so say whose rule it is: {'; '.join(details)}"
            )
    return {
        "report_outline": plain(outline),
        "sections": {finding.section_id: DELETE for finding in faulty},
        "sent_back": [*state["sent_back"], *map(plain, faulty)],
        "repairs": state["repairs"] + 1,
    }


async def _complete(
    report: Report, evidence: dict[str, Evidence], state: PlanExecuteState, run: Run
) -> str | None:
    """Add the abstract, the conflicts, and the report's own copy of what it cites. Returns any cap met."""
    out_of_budget, report.gaps = state["out_of_budget"], list(state["gaps"])
    for section in report.outline.sections:
        own = state["sections"][section.section_id]
        if any(claim.section_id == section.section_id for claim in report.claims):
            report.sections.append(Section(section_id=section.section_id, title=section.title))
        elif not own.get("claims") and not any(f["repair"] == "removed" for f in own.get("findings", ())):
            report.gaps.append(section.question or section.title)
        elif not own.get("claims") and len(report.outline.sections) > 1:
            name = section.title or section.question
            report.notes.append(label("section_removed", state["language"], section=name))
        report.gaps += [gap for gap in own.get("gaps", []) if gap not in report.gaps]
        if own.get("out_of_budget"):
            out_of_budget = own["out_of_budget"]
            report.missing.append(own["missing"])

    # A summary would hide the doubt, or else pass over a part of the question.
    doubtful = any(section.doubtful for section in report.outline.sections)
    if state["length"] == "long_document" and report.claims and not doubtful:
        try:
            brief = await run.brief(brief_of(state))
            brief.outline, brief.gaps = report.outline, report.gaps
            abstract = await _abstract(brief, report, evidence, state, run)
        except BudgetError as error:
            abstract = Written(out_of_budget=str(error))
        out_of_budget = abstract.out_of_budget or out_of_budget
        report.claims = [*abstract.claims, *report.claims]
        report.findings += abstract.findings
    if report.outline.summary:
        report.outline.summary.draft = report.outline.summary.instruction = ""
    # A table of every document shows their differences itself, and has too many rows to compare in pairs.
    rows = {
        row["evidence"]["key"] for r in state["records"].values() for row in r["documents"] if row["evidence"]
    }
    rows |= {ref["key"] for r in state["records"].values() if r.get("table") for ref in r["evidence"]}
    prose = [claim for claim in report.claims if not _is_survey(claim)]
    others = [item for key, item in evidence.items() if key not in rows]
    conflicts = await asyncio.to_thread(find_conflicts, prose, others, run.checker)
    report.conflicts = [conflict for conflict in conflicts if not _is_in_a_table(conflict, prose)]
    mark_superseded(report.claims, state["superseded"], evidence)
    cited = [*report.claims, *(side for conflict in report.conflicts for side in conflict.sides)]
    report.passages = {c.passage: evidence[c.passage] for claim in cited for c in claim.citations}
    report.assumptions = current_plan(state).assumptions
    return out_of_budget


def _is_in_a_table(conflict: Conflict, claims: list[Claim]) -> bool:
    """Whether one row of a comparison already sets its sides next to each other."""
    sides = [{(c.document, c.start) for c in side.citations} for side in conflict.sides]
    rows = ({(c.document, c.start) for c in claim.citations} for claim in claims if claim.cell_passages)
    return any(all(side & row for side in sides) for row in rows)


def _is_survey(claim: Claim) -> bool:
    return claim.section_id.startswith(table_id(""))


async def _abstract(
    brief: Brief, report: Report, evidence: dict[str, Evidence], state: PlanExecuteState, run: Run
) -> Written:
    """The last pass that comes with it is applied to the report."""
    if ABSTRACT in state["sections"]:
        return await _section(ABSTRACT, evidence, state, run)
    published = state["refreshing"] or state["revision"]
    brief.first_draft = not (published or any(map(is_edited, state["sections"].values())))
    told = [c for c in report.claims if not _is_survey(c) or (run.gateway and c.calculation)]
    prose = [claim for claim in told if claim.verdict != "unsupported"]
    dropped = brief.outline.summary and not brief.outline.summary.words
    written = await run.reasoner.abstract(brief, prose, evidence) if prose and not dropped else Written()
    changed = {id(prose[at]): claim for at, claim in written.last_pass.items()}
    report.claims = [new for claim in report.claims if (new := changed.get(id(claim), claim))]
    standing = [Claim.model_validate(claim) for claim in state["standing"].get(ABSTRACT, [])]
    written.claims = with_standing(standing, written.claims)
    return written
