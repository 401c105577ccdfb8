"""Have a model group the evidence into sections. It sees one line of each passage."""

import asyncio
import math
import re
from collections.abc import Sequence
from itertools import zip_longest

from ...checking.conflicts import superseded
from ...evidence import Evidence
from ...language.sentences import sentences
from ...language.terms import terms
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...plans import ExecutionRecord, Plan
from ...report.structure import Outline, SectionPlan
from ...settings import Settings
from ..protocol import Brief
from .prompting import Field, as_text, numbered, origin, prompt
from .replies import PlannedOutline, PlannedSection
from .writing import target_words

# Below this a search has plainly found nothing. Above it, the model decides.
_WORTH_READING = 0.1
_SHORT_ANSWER_TOKENS = 1050
_WORDS_A_PASSAGE = 70
_FEWEST_PASSAGES = 24
_WORDS_A_SECTION = 330
_GIST_CHARS = 130


def candidates(records: Sequence[ExecutionRecord]) -> list[tuple[Evidence, str]]:
    """The evidence worth a model's reading, each task's best first, with the query that found it."""
    rankings = [
        [(item, str(record.inputs.get("query", ""))) for item in record.evidence]
        for record in records
        # A task that a cap cut short has no reflection, and what it had found still counts.
        if not record.reflection or record.reflection.confidence >= _WORTH_READING
    ]
    found: dict[str, tuple[Evidence, str]] = {}
    for rank in zip_longest(*rankings):
        for pair in filter(None, rank):
            found.setdefault(pair[0].key, pair)
    return list(found.values())


def short_outline(brief: Brief, records: Sequence[ExecutionRecord], settings: Settings) -> Outline:
    """One section, and no call: as many of the best passages as a short prompt holds."""
    keys: list[str] = []
    room = _SHORT_ANSWER_TOKENS * min(len(records), 3)
    for item, _ in candidates(records)[: settings.section_max_evidence]:
        room -= count_tokens(item.text + (item.lead.text if item.lead else "") + origin(item)) + 12
        if keys and room < 0:
            break
        keys.append(item.key)
    words = target_words(settings, "short_answer", 1)
    section = SectionPlan(section_id="s1", title="", question=brief.query, evidence=keys, words=words)
    return Outline(sections=[section] if keys else [])


async def long_outline(
    brief: Brief,
    plan: Plan,
    records: Sequence[ExecutionRecord],
    given: Outline | None,
    gateway: Gateway,
    settings: Settings,
) -> tuple[Outline, list[str]]:
    parts = plan.acceptance_criteria.completion_conditions
    words = target_words(settings, brief.report_type, len(given.sections) if given else len(parts))
    found = candidates(records)[: max(_FEWEST_PASSAGES, words // _WORDS_A_PASSAGE, 4 * len(records))]
    if not found:
        return Outline(), list(parts)
    most = len(given.sections) if given else max(len(parts), words // _WORDS_A_SECTION, 2)
    fields: dict[str, Field] = {
        "question": brief.query,
        "parts": numbered(parts),
        "headings": [f"{s.title}: {s.question}" if s.question != s.title else s.title for s in given.sections]
        if given
        else [],
        "most_sections": most,
        "language": brief.language,
        "instructions": brief.instructions,
    }
    gists = numbered(await asyncio.to_thread(_gists, found))
    request = prompt("outline", fields, gists)
    reply = await gateway.structured(
        "writer",
        request,
        PlannedOutline,
        max_tokens=150 + 70 * most + 4 * len(found),
        final=True,
        constraints={
            "sections": {"maxItems": most},
            "passages": {"maxItems": len(found)},
            "unanswered": {"maxItems": max(1, len(parts))},
        },
    )
    if request.left_out:
        _add_unseen(reply, parts, gists, request.left_out, settings.section_max_evidence)

    known = " ".join([brief.query, *parts, *(f"{origin(item)} {item.text}" for item, _ in found)])
    unused = dict(enumerate((item.key for item, _ in found), 1))
    gaps = [parts[n - 1] for n in dict.fromkeys(reply.unanswered) if 0 < n <= len(parts)]
    # A part whose search found nothing at all is a gap, whether or not the model says so.
    empty = {record.inputs.get("query") for record in records if record.reflection and not record.evidence}
    gaps += [part for part in parts if part in empty and not given]
    sections = []
    for number, (own, planned) in enumerate(_paired(given, reply.sections), 1):
        question = _safe(planned.question, known, brief.query)
        section = own or SectionPlan(
            section_id=f"s{number}", title=_safe(planned.title, known, question), question=question
        )
        keys = [unused.pop(n) for n in planned.passages if n in unused]
        if keys:
            sections.append(section.model_copy(update={"evidence": keys}))
        elif own:
            gaps.append(own.question)

    words = target_words(settings, brief.report_type, len(sections))
    # By the root of their number, since many passages mostly repeat each other.
    total = sum(len(section.evidence) ** 0.5 for section in sections)
    for section in sections:
        if not given or "words" not in section.model_fields_set:
            section.words = round(words * len(section.evidence) ** 0.5 / total)
    title = (given.title if given else "") or _safe(reply.title, known, brief.query)
    return Outline(title=title, sections=sections), list(dict.fromkeys(gaps if sections else gaps or parts))


def _add_unseen(reply: PlannedOutline, parts: list[str], gists: list[str], left_out: int, most: int) -> None:
    """A part is no gap while passages that did not fit the context may answer it: the writer reads those."""
    unseen = set(range(len(gists) - left_out + 1, len(gists) + 1))
    placed = any(section.passages for section in reply.sections)
    open_parts = {n: part for n, part in enumerate(parts, 1) if n in reply.unanswered or not placed}
    reply.unanswered = []
    for number, part in open_parts.items():
        shared = {n: len(set(terms(part)) & set(terms(gists[n - 1]))) for n in sorted(unseen)}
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


def _gists(found: Sequence[tuple[Evidence, str]]) -> list[str]:
    old, gists = superseded([item for item, _ in found]), []
    for item, query in found:
        wanted = set(terms(query))
        best = max(sentences(item.text), key=lambda s: len(wanted.intersection(terms(s))), default="")
        gists.append(f"{origin(item, old)}: {as_text(best[:_GIST_CHARS])}{'…' * (len(best) > _GIST_CHARS)}")
    return gists


def _safe(heading: str, known: str, otherwise: str) -> str:
    """Headings are not claims, so one may not bring in a link, a quotation or a figure of its own."""
    heading = re.sub(r"^[#\s]+|^\d+[.)]\s+|\[E\d+\]|[*`]", "", heading).strip()
    invented = any(
        token not in known for token in re.findall(r"\d+(?:[.,]\d+)*|\S+(?:://|@|\.[a-z]{2,}\b)\S*", heading)
    )
    return otherwise if invented or not heading or re.search(r'["“”]', heading) else heading
