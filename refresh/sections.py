"""Decide which sections of a refreshed report stay word for word, and what the others are written from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..evidence import Claim, Evidence
from ..reasoning.quotes.writing import named_excerpts, within_budget
from ..report.document_table import table_id
from ..report.structure import ABSTRACT, Outline, Report, SectionPlan, Written
from ..storage.run_store import Snapshot
from .anchors import Anchors
from .novelty import NewSentence, Novelty
from .snapshots import report_of


@dataclass
class WritingPlan:
    outline: Outline
    gaps: list[str] = field(default_factory=list)
    kept: dict[str, Written] = field(default_factory=dict)  # sections that need no writing
    standing: dict[str, list[Claim]] = field(default_factory=dict)  # what a rewritten section must keep
    carried: list[Evidence] = field(default_factory=list)  # what they cite beyond the tasks' evidence


def plain_text(claims: Sequence[Claim]) -> str:
    return "\n".join(claim.text for claim in claims)


def kept_sections(report: Report) -> dict[str, Written]:
    sections: defaultdict[str, Written] = defaultdict(Written)
    for claim in report.claims:
        sections[claim.section_id].claims.append(claim)
    for name, section in sections.items():
        section.findings = [f for f in report.findings if f.section_id == name and f.repair != "none"]
    return dict(sections)


def earlier_outline(snapshot: Snapshot) -> Outline | None:
    """Its written sections and one for each gap, which may have an answer now. None if it wrote nothing."""
    report, state = report_of(snapshot), snapshot["state"]
    written = {claim.section_id for claim in report.claims if not claim.section_id.startswith(table_id(""))}
    sections = [
        s for s in Outline.model_validate(state["report_outline"]).sections if s.section_id in written
    ]
    prefix, titled = f"v{state['run']['version'] + 1}", state["length"] == "long_document"
    gaps = [
        SectionPlan(section_id=f"{prefix}-{number}", title=gap if titled else "", question=gap)
        for number, gap in enumerate(report.gaps, 1)
    ]
    asked = [s.model_copy(update={"evidence": [], "draft": "", "instruction": ""}) for s in sections + gaps]
    shared = Outline.model_validate(state["report_outline"])
    return shared.model_copy(update={"sections": asked}) if sections else None


def plan_refresh(
    report: Report,
    outline: Outline,
    matched: Outline,
    evidence: dict[str, Evidence],
    anchors: Anchors,
    novelty: Novelty,
    with_model: bool,
) -> WritingPlan:
    """`matched` is `outline` with today's best evidence for each section."""
    old, plan = kept_sections(report), WritingPlan(outline)
    standing, cited = _still_standing(old, report, anchors)
    added = _new_sentences(old, report, matched, novelty, evidence)
    fresh = {section.section_id: section for section in matched.sections}

    for section in list(outline.sections):
        name = section.section_id
        before, facts = old.get(name, Written()), standing.get(name, [])
        own = list(dict.fromkeys(item.key for item in cited.get(name, [])))
        if before.claims and len(facts) == len(before.claims) and not added[name]:
            section.evidence, plan.kept[name] = own, Written(claims=facts, findings=before.findings)
            continue
        if not (own or added[name]):
            outline.sections.remove(section)
            plan.gaps.append(section.question or section.title)
            continue
        section.draft = plain_text(before.claims)
        if with_model:
            section.evidence = list(dict.fromkeys([*(each.passage.key for each in added[name]), *own]))
            plan.standing[name] = _facts(facts)  # a model may drop or reword what it should keep
        elif before.claims:
            quotes = _quotes(before, facts, added[name], report, {i.key: i for i in cited[name]})
            section.evidence = [f"{each.passage.key}:{each.start}:{each.end}" for each in quotes]
            section.words = sum(len(each.passage.text) for each in quotes)  # room for them all
        else:
            section.evidence, section.words = fresh[name].evidence, fresh[name].words

    plan.carried = [item for items in cited.values() for item in items]
    plan.carried += [each.passage for found in added.values() for each in found]
    summary, claims = old.get(ABSTRACT, Written()), standing.get(ABSTRACT, [])
    if len(claims) == len(summary.claims):
        plan.kept[ABSTRACT] = Written(claims=claims, findings=summary.findings)
    else:
        plan.standing[ABSTRACT] = _facts(claims)
    return plan


def without_stale(report: Report, outline: Outline, anchors: Anchors, with_model: bool) -> WritingPlan:
    """The report's sections, with only the claims and evidence that the sources still hold."""
    old, plan = kept_sections(report), WritingPlan(outline)
    standing, cited = _still_standing(old, report, anchors)
    for section in list(outline.sections):
        name = section.section_id
        if not cited.get(name):
            outline.sections.remove(section)
            continue
        whole = len(standing[name]) == len(old[name].claims)
        plan.kept[name] = Written(claims=standing[name] if whole else _facts(standing[name]))
        plan.carried += cited[name]
        passages = {item.key: item for item in cited[name]}
        if section.evidence and with_model:
            section.evidence = list(passages)
        elif section.evidence:
            quotes = _quotes(old[name], standing[name], [], report, passages)
            section.evidence = [f"{each.passage.key}:{each.start}:{each.end}" for each in quotes]
    return plan


def _facts(claims: list[Claim]) -> list[Claim]:
    """Inferences were drawn from the section as it was, so they do not outlast its rewriting."""
    return [claim for claim in claims if claim.verdict != "inference"]


def _new_sentences(
    old: dict[str, Written], report: Report, chosen: Outline, novelty: Novelty, evidence: dict[str, Evidence]
) -> defaultdict[str, list[NewSentence]]:
    """Each new sentence, for the section that cites its neighbours, or else the one that it answers."""
    found = [
        (name, each)
        for name, written in old.items()
        if name != ABSTRACT
        for key in dict.fromkeys(c.passage for claim in written.claims for c in claim.citations)
        for each in novelty.beside(report.passages[key])
    ]
    for section in chosen.sections:
        for excerpt in within_budget(named_excerpts(section.evidence, evidence), section.words):
            new = novelty.new_in(excerpt.evidence)
            found += [(section.section_id, n) for n in new if n.start < excerpt.end and excerpt.start < n.end]
    news, placed = defaultdict(list), set()
    for name, each in found:
        if each.text not in placed:
            placed.add(each.text)
            news[name].append(each)
    return news


def _quotes(
    before: Written,
    standing: list[Claim],
    news: list[NewSentence],
    report: Report,
    passages: dict[str, Evidence],
) -> list[NewSentence]:
    """The quotes that stand and the new sentences, with their sources in the order that they had."""
    places = [report.passages[c.passage].headings for claim in before.claims for c in claim.citations]
    quotes = [
        NewSentence(passage, citation.start - passage.start, citation.end - passage.start)
        for claim in standing
        for citation in claim.citations
        for passage in [passages[citation.passage]]
    ]
    return sorted(quotes + news, key=lambda q: [*places, q.passage.headings].index(q.passage.headings))


def _still_standing(
    old: dict[str, Written], report: Report, anchors: Anchors
) -> tuple[dict[str, list[Claim]], dict[str, list[Evidence]]]:
    """For each section, the claims whose quotes still stand, and their passages."""
    claims, passages = {}, {}
    for section_id, written in old.items():
        moved = [found for claim in written.claims if (found := anchors.claim(claim, report.passages))]
        claims[section_id] = [claim for claim, _ in moved]
        passages[section_id] = [item for _, items in moved for item in items]
    return claims, passages
