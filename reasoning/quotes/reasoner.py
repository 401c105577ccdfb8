"""The reasoner of quote mode. Its work is all computation, which it keeps off the event loop."""

from asyncio import to_thread
from collections.abc import Mapping, Sequence

from ...evidence import Claim, Evidence
from ...library import Library, Scope
from ...plans import Clarification, ExecutionRecord, Plan, Reflection, Task
from ...report.structure import Outline, SectionPlan, Written
from ...settings import Settings
from ..protocol import Brief, Reading, Turn
from ..questions import Part, as_part, parts, split, subject
from . import clarifying, conversation, outlining, searching, writing
from .excerpts import Excerpt
from .kinds import is_about_library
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
        return await to_thread(lambda: [self._key_points(query, group) for group in groups])

    async def find_in_each(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[Evidence | None]:
        return await to_thread(lambda: [self._find(query, group) for group in groups])

    async def tasks_for(self, brief: Brief, uncovered: Sequence[str], plan: Plan) -> list[Task]:
        return await to_thread(self._planner.tasks_for, brief, uncovered, plan)

    async def outline(
        self, brief: Brief, plan: Plan, records: Sequence[ExecutionRecord], given: Outline | None
    ) -> tuple[Outline, list[str]]:
        return await to_thread(
            outlining.outline, brief, plan, records, given, self._library, self._scope, self._settings.words
        )

    async def write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        return await to_thread(self._write, brief, section, evidence)

    async def abstract(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        return Written(claims=await to_thread(writing.abstract, claims))

    def _relevance(self, part: Part) -> Relevance:
        return Relevance(part, self._library, self._scope)

    def _judge(self, query: str, evidence: Sequence[Evidence]) -> Reflection:
        if is_about_library(query):
            return Reflection(confidence=float(bool(evidence)))
        return Reflection(confidence=max(self._relevance(part).confidence(evidence) for part in split(query)))

    def _key_points(self, query: str, group: Sequence[Evidence]) -> list[Evidence]:
        if is_about_library(query):
            return list(group)
        scored = self._relevance(as_part(query)).excerpts(group)
        return [_narrowed(excerpt, score) for score, excerpt in scored[:3] if score > -6]

    def _find(self, query: str, group: Sequence[Evidence]) -> Evidence | None:
        relevance = self._relevance(as_part(query))
        scored = relevance.excerpts(group, 2)
        return (
            _narrowed(scored[0][1], scored[0][0]) if scored and relevance.confidence(group) >= 0.5 else None
        )

    def _write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        ranked = writing.named_excerpts(section.evidence, evidence)
        whole = [evidence[entry] for entry in section.evidence if entry in evidence]
        relevance = self._relevance(as_part(section.question or section.title or brief.query))
        ranked += [excerpt for _, excerpt in relevance.excerpts(whole)]
        chosen = writing.within_budget(ranked, section.words)
        return Written(claims=writing.as_claims(chosen, section.section_id))


def _narrowed(excerpt: Excerpt, score: float) -> Evidence:
    source = excerpt.evidence
    start = source.start + excerpt.start
    changes = {"text": excerpt.text, "start": start, "end": start + len(excerpt.text), "score": score}
    return source.model_copy(update=changes)
