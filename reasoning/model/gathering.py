"""The evidence for a model: the best that fits, in whole clauses, searched again for each section."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from ...evidence import Evidence, Passage
from ...library import Library, Scope
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...plans import ExecutionRecord
from ...report.structure import Search, SectionPlan
from ...retrieval import UNSURE, Retriever
from ...settings import Settings
from .effort import effort_of, is_chosen
from .prompting import Field, optional, origin, prompt, source_blocks
from .replies import Relevance

# Below this a search has plainly found nothing. Above it, the model decides.
_WORTH_READING = 0.1
_LEADING = 3  # of each task's passages, which come before any score does
_MAIN_DOCUMENTS, _MAIN_FROM = 6, 3  # at most, and the passages that make a document one
_FOR_A_CELL = 2
_FOR_A_GAP = 3
_CLAUSE_TOKENS = 900
_BEFORE_WIDENING = 0.8  # of a section's tokens


def size_of(item: Evidence) -> int:
    return count_tokens(item.text + (item.lead.text if item.lead else "") + origin(item)) + 12


def fitting(evidence: Iterable[Evidence], tokens: float) -> list[Evidence]:
    """The first ones, and at least one."""
    kept: list[Evidence] = []
    for item in evidence:
        if (tokens := tokens - size_of(item)) < 0 and kept:
            break
        kept.append(item)
    return kept


def preview(item: Evidence, chars: int) -> Evidence:
    """Its first words, under the key of the whole. 0 keeps it whole."""
    if not 0 < chars < len(item.text):
        return item
    return item.model_copy(update={"text": f"{item.text[:chars].rsplit(' ', 1)[0]} …", "lead": None})


def candidates(records: Sequence[ExecutionRecord]) -> list[Evidence]:
    """The evidence worth a model's reading: each task's best, and then the likeliest of any task."""
    # A task that a cap cut short has no reflection, and what it had found still counts.
    if all(record.reflection and record.reflection.confidence < _WORTH_READING for record in records):
        return []
    rankings = [record.evidence for record in records]  # once a model reads, it judges the doubtful too
    rest = _in_turns(ranking[_LEADING:] for ranking in rankings)
    # What no search ranked, such as a tool's result, was asked for and has no probability.
    rest.sort(key=lambda item: -item.score if item.query else -1)
    return _distinct([*_in_turns(ranking[:_LEADING] for ranking in rankings), *rest])


def main_documents(found: Sequence[Evidence]) -> list[str]:
    counts = Counter(item.document for item in found if item.kind == "document")
    return [document for document, count in counts.most_common(_MAIN_DOCUMENTS) if count >= _MAIN_FROM]


class Gatherer:
    def __init__(self, gateway: Gateway, library: Library, scope: Scope, settings: Settings) -> None:
        self._gateway, self._library, self._scope, self._settings = gateway, library, scope, settings
        self._passages: dict[str, list[Passage]] = {}

    async def for_sections(
        self, sections: Sequence[SectionPlan], known: dict[str, Evidence]
    ) -> list[Evidence]:
        """Give each section its evidence. Returns all of it."""
        owners = {key: section.section_id for section in sections for key in section.evidence}
        found = []
        for section in sections:  # in turn, so that a passage always goes to the same section
            own = [known[key] for key in section.evidence if key in known]
            cells, rankings = await asyncio.to_thread(self._searched, section)
            # Sections share only a search's best passage: one table may serve two of them.
            best = [ranking[0] for ranking in rankings if ranking]
            others = [
                item
                for item in _in_turns(rankings)
                if owners.setdefault(item.key, section.section_id) == section.section_id
            ]
            found.append((cells, _distinct([*_in_turns([own, best]), *others])))
        scored = await asyncio.gather(
            *(self._scored(section, rest) for section, (_, rest) in zip(sections, found, strict=True))
        )
        evidence: list[Evidence] = []
        for section, (cells, _), rest in zip(sections, found, scored, strict=True):
            chosen = await asyncio.to_thread(self._chosen, section, cells, rest)
            section.evidence = [item.key for item in chosen]
            evidence += chosen
        return _distinct(evidence)

    def for_gaps(self, section: SectionPlan, queries: Sequence[str]) -> list[Evidence]:
        """Likely passages that the section does not have, in whole clauses."""
        read = set(section.evidence)
        found = _in_turns(self._search(Search(query=query), _FOR_A_GAP) for query in queries)
        likely = [item for item in found if item.score >= UNSURE and item.key not in read]
        around = [each for item in likely for each in self._clause(item) if each.key not in read]
        tokens = effort_of(self._settings, self._gateway).answer / 2
        kept = {item.key for item in fitting(_distinct([*likely, *around]), tokens)}
        return [item for item in _distinct(around) if item.key in kept]

    def with_notices(self, found: Sequence[Evidence], main: Sequence[str] = ()) -> list[Evidence]:
        """After a document's first passage comes what it says of itself.

        A retired one's notice may name what replaced it, and a `main` one's opening gives its scope.
        """
        evidence: list[Evidence] = []
        seen: set[str] = set()
        for item in found:
            evidence.append(item)
            if item.document not in seen and (item.status != "current" or item.document in main):
                seen.add(item.document)
                own = self._of(item.document)
                evidence += [each for each in own if each.notice][:1] or own[: item.document in main]
        return _distinct(evidence)

    def whole_library(self, tokens: int) -> list[Evidence]:
        """Every passage, if all fit."""
        passages: list[Evidence] = []
        for info in self._library.documents(self._scope):
            passages += (own := self._of(info.document))
            if (tokens := tokens - sum(map(size_of, own))) < 0:
                return []
        return passages

    def _searched(self, section: SectionPlan) -> tuple[list[Evidence], list[list[Evidence]]]:
        """What a search for each cell of its table finds, and what its own searches find."""
        count = effort_of(self._settings, self._gateway).found_again
        cells = [
            self._search(_for_cell(row, column), _FOR_A_CELL, floor=0)
            for row in section.rows
            for column in section.columns
        ]
        # A short answer has no title, and its task has just searched for its question.
        searches = section.searches or [Search(query=section.question)] * bool(section.title and not cells)
        return _in_turns(cells), [self._search(search, count) for search in searches if count]

    def _search(self, search: Search, count: int, floor: float = _WORTH_READING) -> list[Evidence]:
        scope = self._library.narrowed(self._scope, search.documents) if search.documents else self._scope
        if scope == [] or not search.query.strip():
            return []
        found = Retriever(self._library, scope).retrieve(search.query, count)
        # Within documents that the model chose, even an unlikely passage is the place to look.
        return list(found.passages) if search.documents or found.confidence >= floor else []

    async def _scored(self, section: SectionPlan, waiting: list[Evidence]) -> list[Evidence]:
        """The model scores each candidate and names leads, which are followed until they add nothing."""
        effort = effort_of(self._settings, self._gateway, "researcher")
        scores: dict[str, tuple[int, Evidence]] = {}
        tried = [search.query for search in section.searches]
        for number in range(effort.scorings):
            if not waiting:
                break
            batch = fitting(waiting, effort.outline)
            fields: dict[str, Field] = {"question": section.question, "tried": tried}
            request = prompt("score", fields, source_blocks(batch))
            call = self._gateway.structured(
                "researcher", request, Relevance, max_tokens=200 + 16 * len(batch)
            )
            if not (reply := await optional(call, "Scoring the evidence", self._gateway)):
                break
            given = {each.source: each.score for each in reply.scores}
            # One that the model passed over, or did not see, has not been found useless.
            scores |= {item.key: (given.get(n, 1), item) for n, item in enumerate(batch, 1)}
            waiting = waiting[len(batch) :]
            if number + 1 == effort.scorings or (
                number and not waiting and max(given.values(), default=0) < 2
            ):
                break
            for lead in (lead for lead in reply.leads if lead not in tried):
                tried.append(lead)
                found = await asyncio.to_thread(self._search, Search(query=lead), effort.found_again)
                waiting = _distinct([*waiting, *(item for item in found if item.key not in scores)])
        return [item for score, item in sorted(scores.values(), key=lambda pair: -pair[0]) if score] + waiting

    def _chosen(self, section: SectionPlan, cells: list[Evidence], rest: list[Evidence]) -> list[Evidence]:
        """The best passages, each within its clause while there is room, and then further passages."""
        settings, effort = self._settings, effort_of(self._settings, self._gateway)
        tokens = effort.section if section.title else effort.answer
        if not self._gateway.context_tokens("writer") or effort.outline > effort.section:
            tokens = max(tokens, min(section.words * effort.read_a_word, effort.outline))
        if settings.effort == "quick":
            return _distinct([*cells, *fitting(rest[: settings.section_max_evidence], tokens)])
        if not section.title and is_chosen(settings, "section_max_evidence"):
            rest = rest[: settings.section_max_evidence]
        first = _distinct([*cells, *fitting(rest, tokens * _BEFORE_WIDENING)])
        keys, left = (
            {item.key for item in first},
            tokens + sum(map(size_of, cells)) - sum(map(size_of, first)),
        )
        chosen: list[Evidence] = []
        for item in _distinct([*first, *rest]):
            for group in (self._clause(item), [item]):
                if (size := sum(size_of(each) for each in group if each.key not in keys)) <= max(left, 0):
                    left, chosen = left - size, chosen + group
                    keys.update(each.key for each in group)
                    break
        return _distinct(chosen)

    def _clause(self, item: Evidence) -> list[Evidence]:
        """The passages under its heading, in order. Of a long chapter, only those next to it."""
        passages = self._of(item.document) if item.kind == "document" else []
        at = next(
            (n for n, each in enumerate(passages) if each.start == item.start and each.key == item.key), None
        )
        if at is None:
            return [item]
        start, end, left = at, at + 1, _CLAUSE_TOKENS - size_of(item)
        while True:
            before = start, end
            if (
                start
                and passages[start - 1].headings == item.headings
                and size_of(passages[start - 1]) <= left
            ):
                start, left = start - 1, left - size_of(passages[start - 1])
            if (
                end < len(passages)
                and passages[end].headings == item.headings
                and size_of(passages[end]) <= left
            ):
                end, left = end + 1, left - size_of(passages[end])
            if (start, end) == before:
                return [*passages[start:at], item, *passages[at + 1 : end]]

    def _of(self, document: str) -> list[Passage]:
        if document not in self._passages:
            self._passages[document] = (
                self._library.passages(document) if self._library.count([document]) else []
            )
        return self._passages[document]


def _for_cell(row: str, column: Search) -> Search:
    """A column's `query` is its heading, which a filter makes needless as search words."""
    return Search(query=row if column.documents else f"{column.query} {row}", documents=column.documents)


def _in_turns(rankings: Iterable[Sequence[Evidence]]) -> list[Evidence]:
    return _distinct(item for rank in zip_longest(*rankings) for item in rank if item)


def _distinct(evidence: Iterable[Evidence]) -> list[Evidence]:
    found: dict[str, Evidence] = {}
    for item in evidence:
        found.setdefault(item.key, item)
    return list(found.values())
