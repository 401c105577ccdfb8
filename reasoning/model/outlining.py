"""Have a model plan the report from the evidence: its sections, their searches, and the writers' brief."""

import math
import re
from collections.abc import Collection, Sequence

from ...evidence import Evidence
from ...language.terms import terms
from ...models.gateway import Gateway
from ...plans import ExecutionRecord, Plan
from ...report.structure import Outline, Search, SectionPlan
from ...settings import Settings
from ..protocol import Brief
from .catalogue import Catalogue
from .effort import effort_of
from .lengths import summary_words, target_words
from .prompting import Field, known_text, numbered, prompt, safe_label, source_blocks
from .replies import PlannedOutline, PlannedSection

_WORDS_A_SECTION = 330
_SEARCHES_A_SECTION = 6
_TABLE_ROW = re.compile(r"^\|.*\|$", re.M)


def short_outline(brief: Brief, found: Sequence[Evidence], settings: Settings) -> Outline:
    """One section, and no call."""
    words, keys = target_words(settings, "short_answer", 1), [item.key for item in found]
    section = SectionPlan(section_id="s1", title="", question=brief.query, evidence=keys, words=words)
    return Outline(sections=[section] if keys else [])


async def long_outline(
    brief: Brief,
    plan: Plan,
    records: Sequence[ExecutionRecord],
    given: Outline | None,
    found: Sequence[Evidence],
    old: Collection[str],
    catalogue: Catalogue,
    gateway: Gateway,
    settings: Settings,
) -> tuple[Outline, list[str]]:
    parts = plan.acceptance_criteria.completion_conditions
    if not found:
        return Outline(), list(parts)
    words = target_words(settings, brief.report_type, len(given.sections) if given else len(parts))
    most = len(given.sections) if given else max(len(parts), words // _WORDS_A_SECTION, 2)
    fields: dict[str, Field] = {
        "question": brief.query,
        "parts": numbered(parts),
        "headings": [f"{s.title}: {s.question}" if s.question != s.title else s.title for s in given.sections]
        if given
        else [],
        "most_sections": most,
        "report_words": words,
        "language": brief.language,
        "instructions": brief.instructions,
        "preferences": brief.preferences,
        "documents": catalogue.lines,
    }
    request = prompt("outline", fields, source_blocks(found, old=old))
    reply = await gateway.structured(
        "writer",
        request,
        PlannedOutline,
        max_tokens=300 + 280 * most + 4 * len(found),
        final=True,
        constraints={
            "sections": {"maxItems": most},
            "passages": {"maxItems": len(found)},
            "unanswered": {"maxItems": max(1, len(parts))},
        },
    )
    if request.left_out:
        _add_unseen(reply, parts, found, request.left_out, settings.section_max_evidence)

    known = known_text(found, brief.query, *parts, *catalogue.lines)
    unused = dict(enumerate((item.key for item in found), 1))
    tables = {n for n, item in enumerate(found, 1) if _TABLE_ROW.search(item.text)}  # these may be shared
    gaps = [parts[n - 1] for n in dict.fromkeys(reply.unanswered) if 0 < n <= len(parts)]
    # A part whose search found nothing at all is a gap, whether or not the model says so.
    empty = {record.inputs.get("query") for record in records if record.reflection and not record.evidence}
    gaps += [part for part in parts if part in empty and not given]
    searches_again = effort_of(settings, gateway).found_again > 0
    sections, weights = [], []
    for number, (own, planned) in enumerate(_paired(given, reply.sections), 1):
        question = safe_label(planned.question, known, brief.query)
        section = (own.model_copy() if own else None) or SectionPlan(
            section_id=f"s{number}", title=safe_label(planned.title, known, question), question=question
        )
        section.evidence = [
            unused[n] if n in tables else unused.pop(n)
            for n in dict.fromkeys(planned.passages)
            if n in unused
        ]
        _plan_searches(section, planned, known, catalogue)
        if section.evidence or section.rows or (section.searches and searches_again):
            sections.append(section)
            # Without the model's figure, by the root of their number: many passages repeat each other.
            weights.append(planned.words if planned.words > 0 else 100 * max(1, len(section.evidence)) ** 0.5)
        elif own:
            gaps.append(own.question)

    words = target_words(settings, brief.report_type, len(sections))
    words -= summary_words(settings, words, reply.recommends) if len(sections) > 1 and settings.words else 0
    for section, weight in zip(sections, weights, strict=True):
        if not given or "words" not in section.model_fields_set:
            section.words = round(words * weight / sum(weights))
    outline = Outline(
        title=(given.title if given else "") or safe_label(reply.title, known, brief.query),
        sections=sections,
        audience=reply.audience,
        terms=reply.terms,
        recommends=reply.recommends,
        absent=_absent(reply.absent, found, catalogue),
    )
    return outline, list(dict.fromkeys(gaps if sections else gaps or parts))


def _plan_searches(section: SectionPlan, planned: PlannedSection, known: str, catalogue: Catalogue) -> None:
    section.searches = [
        Search(query=each.query, documents=catalogue.names(each.documents))
        for each in planned.searches[:_SEARCHES_A_SECTION]
    ]
    columns = [
        Search(query=heading, documents=catalogue.names(each.documents))
        for each in planned.columns
        if (heading := safe_label(each.heading, known, ""))
    ]
    if len(columns) > 1 and planned.rows:
        section.columns, section.rows = columns, planned.rows


def _absent(named: Sequence[str], found: Sequence[Evidence], catalogue: Catalogue) -> list[str]:
    """Only a document that a passage really names, and only if the model saw the whole catalogue."""
    if len(catalogue.lines) > len(catalogue.listed):
        return []
    text = " ".join(item.text for item in found).casefold()
    titles = [set(terms(info.title)) for info in catalogue.listed]
    return [
        name
        for name in dict.fromkeys(name.strip() for name in named)
        if name and name.casefold() in text and set(terms(name)) not in titles
    ]


def _add_unseen(
    reply: PlannedOutline, parts: list[str], found: Sequence[Evidence], left_out: int, most: int
) -> None:
    """A part is no gap while passages that did not fit the context may answer it: the writer reads those."""
    unseen = set(range(len(found) - left_out + 1, len(found) + 1))
    placed = any(section.passages for section in reply.sections)
    open_parts = {n: part for n, part in enumerate(parts, 1) if n in reply.unanswered or not placed}
    reply.unanswered = []
    for number, part in open_parts.items():
        shared = {n: len(set(terms(part)) & set(terms(found[n - 1].text))) for n in sorted(unseen)}
        share = min(most, math.ceil(left_out / len(open_parts)))
        if passages := sorted(shared, key=lambda n: -shared[n])[:share]:
            unseen -= set(passages)
            reply.sections.append(
                PlannedSection.model_construct(title=part, question=part, passages=passages)
            )
        else:
            reply.unanswered.append(number)


def _paired(
    given: Outline | None, planned: list[PlannedSection]
) -> list[tuple[SectionPlan | None, PlannedSection]]:
    """Each given section with the model's section of its title, or else the one in its place."""
    if not given:
        return [(None, section) for section in planned]
    by_title = {section.title.casefold(): section for section in planned}
    nothing = PlannedSection(title="", question="", passages=[])
    in_place = planned if len(planned) == len(given.sections) else [nothing] * len(given.sections)
    return [
        (own, by_title.get(own.title.casefold(), other))
        for own, other in zip(given.sections, in_place, strict=True)
    ]
