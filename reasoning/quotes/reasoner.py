"""The reasoner of quote mode. Its work is all computation, which it keeps off the event loop."""

from asyncio import to_thread
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate

from ...evidence import Claim, Evidence
from ...language.questions import as_part, is_comparison, parts, split, subject
from ...library import Library, Scope
from ...plans import Clarification, ExecutionRecord, Plan, Reflection, Task
from ...report.structure import Outline, SectionPlan, Written
from ...retrieval import ANSWER, Query, Retriever
from ...retrieval.excerpts import Excerpt, word_count
from ...settings import Settings
from ..protocol import Brief, Reading, Turn
from . import clarifying, conversation, searching, writing
from .abstract import abstract
from .intent import is_about_library, is_broad
from .outlining import Outliner
from .planning import Planner

_LIKELY = 0.5
_FOLLOW_UP_PASSAGES = 8


class QuoteReasoner:
    """Plans from the parts of a question, and writes by choosing and ordering source sentences."""

    def __init__(self, library: Library, scope: Scope, settings: Settings) -> None:
        self._library = library
        self._scope = scope
        self._settings = settings
        self._retriever = Retriever(library, scope)
        self._planner = Planner(library, scope, settings.planner_max_tasks)

    async def read(self, message: str, history: Sequence[Turn]) -> Reading:
        search = partial(self._library.search, k=_FOLLOW_UP_PASSAGES, scope=self._scope)
        return await to_thread(conversation.read, message, history, search)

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
        return await to_thread(searching.rephrase, query, tried, evidence, self._retriever)

    async def still_missing(self, query: str, evidence: Sequence[Evidence]) -> list[str]:
        return await to_thread(searching.still_missing, query, evidence, self._library, self._scope)

    async def branches(self, query: str) -> list[str]:
        if len(asked := parts(query)) > 1:
            return asked
        topics = await to_thread(self._planner.topics, subject(query) or query, 2)
        return [query, *(topic.query for topic in topics)]

    async def key_points(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[list[Evidence]]:
        return await to_thread(self._key_points, query, groups)

    async def unanswered(
        self, brief: Brief, parts: Sequence[str], records: Sequence[ExecutionRecord], readings: int
    ) -> dict[str, str] | None:
        return None

    async def tasks_for(self, brief: Brief, uncovered: Sequence[str], plan: Plan) -> list[Task]:
        return await to_thread(self._planner.tasks_for, brief, uncovered, plan)

    async def outline(
        self, brief: Brief, plan: Plan, records: Sequence[ExecutionRecord], given: Outline | None
    ) -> tuple[Outline, list[str]]:
        outliner = Outliner(brief, self._library, self._scope, self._settings.words)
        return await to_thread(outliner.outline, plan, records, given)

    async def search_again(
        self, sections: Sequence[SectionPlan], known: Mapping[str, Evidence]
    ) -> list[Evidence]:
        return []  # each section is one of the plan's searches

    async def search_gaps(self, section: SectionPlan, written: Written) -> list[Evidence]:
        return []

    async def check(
        self, brief: Brief, sections: Mapping[str, Written], evidence: Mapping[str, Evidence]
    ) -> list[Written]:
        return list(sections.values())  # a quotation needs no judge

    async def write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        return await to_thread(self._write, brief, section, evidence)

    async def abstract(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        return await to_thread(self._abstract, brief, claims, evidence)

    def _judge(self, query: str, evidence: Sequence[Evidence]) -> Reflection:
        if not evidence or is_about_library(query):
            return Reflection(
                confidence=float(bool(evidence)), reasoning=f"{len(evidence)} passages were found."
            )
        # Its own search has already weighed the library for it.
        tagged = {item.query for item in evidence}
        if as_part(query).query not in tagged and (parts := [p for p in split(query) if p.query in tagged]):
            return max(
                (self._judge(part.query, evidence) for part in parts), key=lambda each: each.confidence
            )
        own = [item for item in evidence if item.query == as_part(query).query]
        others = [item for item in evidence if item.kind != "document"]
        ranked = self._retriever.rank(query, [*own, *others] if own else evidence)
        if not ranked:
            return Reflection(confidence=0, reasoning="No passage has what the question names.")
        outcome = "answers it" if ranked[0].score >= ANSWER else "does not clearly answer it"
        reasoning = f"The best passage, in {ranked[0].name}, {outcome}."
        return Reflection(confidence=round(ranked[0].score, 4), reasoning=reasoning)

    def _key_points(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[list[Evidence]]:
        if is_about_library(query):
            return [list(group) for group in groups]
        parsed = self._retriever.parse(as_part(query))
        return [[_narrowed(each) for each in self._answering(parsed, group)] for group in groups]

    def _answering(self, query: Query, evidence: Sequence[Evidence]) -> list[Excerpt]:
        ranked = self._retriever.rank(query, evidence)
        if not ranked or ranked[0].score < _LIKELY:
            return []
        return writing.choose(self._retriever.select(query, ranked), briefly=True).needed

    def _write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        ranked = writing.named_excerpts(section.evidence, evidence)
        if whole := [evidence[entry] for entry in section.evidence if entry in evidence]:
            ranked += writing.whole_excerpts([each for each in whole if each.kind in ("tool", "inference")])
            query = self._retriever.parse(as_part(section.question or section.title or brief.query))
            selected = self._retriever.select(query, self._retriever.rank(query, whole))
            ranked += writing.choose(selected, briefly=False).needed
        chosen = writing.within_budget(ranked, section.words)
        return Written(claims=writing.as_claims(chosen, section.section_id))

    def _abstract(self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]) -> Written:
        # A survey opens with its overview, and one line from each side would be no comparison.
        if is_comparison(brief.query) or (is_broad(brief.query) and len(split(brief.query)) == 1):
            return Written()
        chosen = abstract(claims, evidence)
        if planned := brief.outline.summary:
            lengths = accumulate(word_count(claim.text) for claim in chosen)
            chosen = chosen[: max(1, sum(length <= planned.words for length in lengths))]
        return Written(claims=chosen)


def _narrowed(excerpt: Excerpt) -> Evidence:
    source = excerpt.evidence
    start = source.start + excerpt.start
    changes: dict[str, object] = {"text": excerpt.text, "start": start, "end": start + len(excerpt.text)}
    if lead := next((need for need in excerpt.needs if need.introduces), None):
        changes["lead"] = _narrowed(lead)
    elif excerpt.start:
        changes["lead"] = None
    return source.model_copy(update=changes)
