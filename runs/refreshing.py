"""Decide which sections of a refreshed report stay word for word, and what the others are written from."""

import asyncio
from collections.abc import Sequence

from ..errors import StorageError
from ..evidence import Claim, Evidence
from ..plans import ExecutionRecord, Plan
from ..report.structure import ABSTRACT, Outline, Report, SectionPlan, Written
from ..state import PlanExecuteState
from .anchoring import Anchors
from .run import Run, think
from .staleness import Novelty
from .tables import table_id


def plain_text(claims: Sequence[Claim]) -> str:
    return "\n".join(claim.text for claim in claims)


def kept_sections(report: Report) -> dict[str, Written]:
    return {
        section_id: Written(
            claims=[claim for claim in report.claims if claim.section_id == section_id],
            findings=[f for f in report.findings if f.section_id == section_id and f.repair != "none"],
        )
        for section_id in dict.fromkeys(claim.section_id for claim in report.claims)
    }


async def refreshed_outline(
    state: PlanExecuteState, run: Run, plan: Plan, records: list[ExecutionRecord]
) -> tuple[Outline, list[str], dict[str, Written]]:
    dossier = await run.thread.dossier(run.header["id"], run.header["version"] - 1)
    if dossier is None:
        raise StorageError("The store has lost the version that is being refreshed.")
    report, novelty, brief = Report(**dossier["payload"]["report"]), Novelty(dossier), await run.brief(state)
    old = kept_sections(report)
    drawn = Outline(**dossier["state"]["report_outline"] or {"title": brief.query})
    drawn.sections = [
        s for s in drawn.sections if s.section_id in old and not s.section_id.startswith(table_id(""))
    ]
    if not drawn.sections:  # there was no evidence before, so there is nothing to keep
        fresh = await run.reasoner.outline(brief, plan, records, None) if records else (drawn, [])
        return *fresh, {}

    # What the sources did not answer before may have an answer now.
    titled = state["length"] == "long_document"
    drawn.sections += [
        SectionPlan(
            section_id=f"v{run.header['version']}-{number}", title=gap if titled else "", question=gap
        )
        for number, gap in enumerate(report.gaps, 1)
    ]
    asked = [s.model_copy(update={"evidence": []}) for s in drawn.sections]
    shared_out, _ = await run.local.outline(brief, plan, records, Outline(title=drawn.title, sections=asked))
    offered = {section.section_id: section.evidence for section in shared_out.sections}
    gathered = await run.evidence()
    standing, carried = await asyncio.to_thread(_still_standing, old, report, run, gathered)
    kept = {
        name: Written(claims=standing[name], findings=written.findings)
        for name, written in old.items()
        if len(standing[name]) == len(written.claims)
    }

    gaps = []
    for section in list(drawn.sections):
        entries = offered.get(section.section_id, [])
        news = [entry for entry in entries if novelty.new_in(_excerpt(entry, gathered))]
        before = old.get(section.section_id, Written())
        own = list(dict.fromkeys(item.key for item in carried.get(section.section_id, [])))
        if section.section_id in kept and not news:
            section.evidence = own
            continue
        kept.pop(section.section_id, None)
        if not (own or news):
            drawn.sections.remove(section)
            gaps.append(section.question or section.title)
            continue
        think("outline", f"Writing again: {section.title or section.question}", section_id=section.section_id)
        section.evidence = list(dict.fromkeys([*news, *own])) if run.gateway else entries or own
        section.draft = plain_text(before.claims)
        if run.gateway:  # a model may drop or reword what it was told to keep
            facts = [c for c in standing.get(section.section_id, []) if c.verdict != "inference"]
            await run.ledger.papers.put(
                f"standing {section.section_id}", Written(claims=facts).model_dump(mode="json")
            )

    await run.carry([*await run.carried(), *(item for items in carried.values() for item in items)])
    if abstract := kept.pop(ABSTRACT, None):
        await run.ledger.papers.put(ABSTRACT, abstract.model_dump(mode="json"))
    return drawn, gaps, kept


def _excerpt(entry: str, gathered: dict[str, Evidence]) -> Evidence:
    key, *span = entry.split(":")
    item = gathered[key]
    return item.model_copy(update={"text": item.text[int(span[0]) : int(span[1])]}) if span else item


def _still_standing(
    old: dict[str, Written], report: Report, run: Run, gathered: dict[str, Evidence]
) -> tuple[dict[str, list[Claim]], dict[str, list[Evidence]]]:
    """For each section, the claims whose quotes still stand, and their passages."""
    anchors = Anchors(run.library, run.scope, fetched=list(gathered.values()))
    claims, passages = {}, {}
    for section_id, written in old.items():
        moved = [found for claim in written.claims if (found := anchors.claim(claim, report.passages))]
        claims[section_id] = [claim for claim, _ in moved]
        passages[section_id] = [item for _, items in moved for item in items]
    return claims, passages
