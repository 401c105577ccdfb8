"""The reasoner of quote mode. Its work is all computation, which it keeps off the event loop."""

from asyncio import to_thread
from collections.abc import Mapping, Sequence

from ...checking.conflicts import superseded
from ...evidence import Claim, Evidence
from ...library import Library, Scope
from ...plans import Clarification, ExecutionRecord, Plan, Reflection, Task
from ...report.structure import Outline, SectionPlan, Written
from ...retrieval.excerpts import Excerpt
from ...settings import Settings
from ..protocol import Brief, Reading, Turn
from ..questions import Part, as_part, is_comparison, parts, split, subject
from . import clarifying, conversation, searching, writing
from .abstract import abstract
from .choosing import choose, choose_all, current_only
from .judging import confidence, found_in, strength
from .kinds import is_about_library, is_broad, without_kind
from .outlining import Outliner
from .planning import Planner
from .relevance import Relevance


class QuoteReasoner:
    """Plans from the parts of a question, and writes by choosing and ordering source sentences."""

    def __init__(self, library: Library, scope: Scope, settings: Settings) -> None:
        self._library = library
        self._scope = scope
        self._settings = settings
        self._planner = Planner(library, scope, settings.planner_max_tasks)

    async def read(self, message: str, history: Sequence[Turn]) -> Reading:
        return await to_thread(conversation.read, message, history)

    async def chat(self, message: str, history: Sequence[Turn], language: str) -> str:
        return conversation.reply(message, language)

    async def clarify(self, brief: Brief) -> Clarification:
        return await to_thread(clarifying.clarify, brief, self._library, self._scope)

    async def refine(self, brief: Brief) -> str:
        return await to_thread(clarifying.refine, brief, self._library, self._scope)

    async def plan(self, brief: Brief, faults: Sequence[str]) -> Plan:
        return await to_thread(self._planner.plan, brief, bool(faults))

    async def judge(self, query: str, evidence: Sequence[Evidence]) -> Reflection:
        return await to_thread(self._judge, query, evidence)

    async def rephrase(self, query: str, tried: Sequence[str], evidence: Sequence[Evidence]) -> str | None:
        return await to_thread(searching.rephrase, query, tried, evidence, self._library, self._scope)

    async def still_missing(self, query: str, evidence: Sequence[Evidence]) -> list[str]:
        return await to_thread(searching.still_missing, query, evidence, self._library, self._scope)

    async def branches(self, query: str) -> list[str]:
        if len(asked := parts(query)) > 1:
            return asked
        topics = await to_thread(self._planner.topics, subject(query) or query, 2)
        return [query, *(topic.query for topic in topics)]

    async def key_points(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[list[Evidence]]:
        return await to_thread(self._key_points, query, groups)

    async def find_in_each(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[Evidence | None]:
        return await to_thread(self._find_in_each, query, groups)

    async def tasks_for(self, brief: Brief, uncovered: Sequence[str], plan: Plan) -> list[Task]:
        return await to_thread(self._planner.tasks_for, brief, uncovered, plan)

    async def outline(
        self, brief: Brief, plan: Plan, records: Sequence[ExecutionRecord], given: Outline | None
    ) -> tuple[Outline, list[str]]:
        outliner = Outliner(brief, self._library, self._scope, self._settings.words)
        return await to_thread(outliner.outline, plan, records, given)

    async def write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        return await to_thread(self._write, brief, section, evidence)

    async def abstract(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        return await to_thread(self._abstract, brief, claims, evidence)

    def _relevance(self, part: Part) -> Relevance:
        return Relevance(part, self._library, self._scope)

    def _judge(self, query: str, evidence: Sequence[Evidence]) -> Reflection:
        if not evidence or is_about_library(query):
            return Reflection(
                confidence=float(bool(evidence)), reasoning=f"{len(evidence)} passages were found."
            )
        judged = []
        for relevance in map(self._relevance, split(query)):
            matches = relevance.passages(evidence)
            judged.append((strength(relevance, matches), matches[0].evidence.name))
        sure, name = max(judged)
        outcome = "answers it" if sure >= 0 else "does not clearly answer it"
        return Reflection(confidence=confidence(sure), reasoning=f"The best passage, in {name}, {outcome}.")

    def _key_points(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[list[Evidence]]:
        if is_about_library(query):
            return [list(group) for group in groups]
        relevance = self._relevance(as_part(query))
        points = []
        for matches in map(relevance.passages, groups):
            bears = strength(relevance, matches) >= 0
            points.append(
                [_narrowed(each) for each in choose(relevance, matches, True).needed] if bears else []
            )
        return points

    def _find_in_each(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[Evidence | None]:
        relevance = self._relevance(Part(without_kind(query)))
        return [
            _narrowed(excerpt) if excerpt else None
            for excerpt in (found_in(relevance, group) for group in groups)
        ]

    def _write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        ranked = writing.named_excerpts(section.evidence, evidence)
        if whole := [evidence[entry] for entry in section.evidence if entry in evidence]:
            ranked += choose_all([found for found in whole if found.kind in ("tool", "inference")])
            relevance = self._relevance(as_part(section.question or section.title or brief.query))
            matches = current_only(relevance.passages(whole), superseded(whole), brief.query)
            ranked += choose(relevance, matches, briefly=False).needed
        chosen = writing.within_budget(ranked, section.words)
        return Written(claims=writing.as_claims(chosen, section.section_id))

    def _abstract(self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]) -> Written:
        # A survey opens with its overview, and one line from each side would be no comparison.
        if is_comparison(brief.query) or (is_broad(brief.query) and len(split(brief.query)) == 1):
            return Written()
        asked = [Relevance(part, self._library, self._scope, brief.query) for part in split(brief.query)]
        return Written(claims=abstract(asked, claims, evidence))


def _narrowed(excerpt: Excerpt) -> Evidence:
    source = excerpt.evidence
    start = source.start + excerpt.start
    changes: dict[str, object] = {"text": excerpt.text, "start": start, "end": start + len(excerpt.text)}
    if lead := next((need for need in excerpt.needs if need.introduces), None):
        changes["lead"] = _narrowed(lead)
    elif excerpt.start:
        changes["lead"] = None
    return source.model_copy(update=changes)
