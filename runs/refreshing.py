"""Decide which sections of a refreshed report stay word for word, and what the others are written from."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from ..evidence import Claim, Evidence
from ..plans import ExecutionRecord, Plan
from ..reasoning.quotes.writing import named_excerpts, within_budget
from ..report.structure import ABSTRACT, Outline, Report, SectionPlan, Written
from ..state import PlanExecuteState
from .anchoring import Anchors
from .history import last_version
from .novelty import News, Novelty
from .restoring import keep_standing
from .run import Run, think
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
    dossier = await last_version(run)
    report, novelty, brief = (
        Report(**dossier["payload"]["report"]),
        Novelty(dossier, run.library),
        await run.brief(state),
    )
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
    gathered = await run.evidence()
    standing, carried = await asyncio.to_thread(_still_standing, old, report, run, gathered)
    news = await asyncio.to_thread(_news, old, report, shared_out, novelty, gathered)
    fresh_sections = {section.section_id: section for section in shared_out.sections}

    gaps, kept = [], dict[str, Written]()
    for section in list(drawn.sections):
        name = section.section_id
        before, facts = old.get(name, Written()), standing.get(name, [])
        own = list(dict.fromkeys(item.key for item in carried.get(name, [])))
        if before.claims and len(facts) == len(before.claims) and not news[name]:
            section.evidence, kept[name] = own, Written(claims=facts, findings=before.findings)
            continue
        if not (own or news[name]):
            drawn.sections.remove(section)
            gaps.append(section.question or section.title)
            continue
        think("outline", f"Writing again: {section.title or section.question}", section_id=name)
        section.draft = plain_text(before.claims)
        if run.gateway:
            section.evidence = list(dict.fromkeys([*(each.passage.key for each in news[name]), *own]))
            await keep_standing(run.ledger, name, facts)  # a model may drop or reword what it should keep
        elif before.claims:
            quotes = _quotes(before, facts, news[name], report, {i.key: i for i in carried[name]})
            section.evidence = [f"{each.passage.key}:{each.start}:{each.end}" for each in quotes]
            section.words = sum(len(each.passage.text) for each in quotes)  # room for them all
        else:
            section.evidence, section.words = fresh_sections[name].evidence, fresh_sections[name].words

    await run.carry(
        [
            *await run.carried(),
            *(item for items in carried.values() for item in items),
            *(each.passage for found in news.values() for each in found),
        ]
    )
    summary = old.get(ABSTRACT, Written())
    abstract = Written(claims=standing.get(ABSTRACT, []), findings=summary.findings)
    if len(abstract.claims) == len(summary.claims):
        await run.ledger.papers.put(ABSTRACT, abstract.model_dump(mode="json"))
    else:
        await keep_standing(run.ledger, ABSTRACT, abstract.claims)
    return drawn, gaps, kept


def _news(
    old: dict[str, Written], report: Report, chosen: Outline, novelty: Novelty, gathered: dict[str, Evidence]
) -> defaultdict[str, list[News]]:
    """Each new sentence, for the section that cites its neighbours, or else the one that it answers."""
    found = [
        (name, each)
        for name, written in old.items()
        if name != ABSTRACT
        for key in dict.fromkeys(c.passage for claim in written.claims for c in claim.citations)
        for each in novelty.beside(report.passages[key])
    ]
    for section in chosen.sections:
        for excerpt in within_budget(named_excerpts(section.evidence, gathered), section.words):
            new = novelty.new_in(excerpt.evidence)
            found += [(section.section_id, n) for n in new if n.start < excerpt.end and excerpt.start < n.end]
    news, placed = defaultdict(list), set()
    for name, each in found:
        if each.text not in placed:
            placed.add(each.text)
            news[name].append(each)
    return news


def _quotes(
    before: Written, standing: list[Claim], news: list[News], report: Report, passages: dict[str, Evidence]
) -> list[News]:
    """The quotes that stand and the new sentences, with their sources in the order that they had."""
    places = [report.passages[c.passage].headings for claim in before.claims for c in claim.citations]
    quotes = [
        News(passage, citation.start - passage.start, citation.end - passage.start)
        for claim in standing
        for citation in claim.citations
        for passage in [passages[citation.passage]]
    ]
    return sorted(quotes + news, key=lambda q: [*places, q.passage.headings].index(q.passage.headings))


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
