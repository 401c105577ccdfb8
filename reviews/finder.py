"""Cells with no chat model: rank a document's candidates, say how likely the best is, and read its value."""

import asyncio
import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from ..evidence import Citation, digest
from ..language.detect import language_of
from ..language.terms import terms
from ..library import DocumentInfo, Library, Scope
from ..reasoning.quotes.intent import denies_having, without_kind
from ..retrieval import Query
from ..retrieval.answer_types import AnswerType
from ..retrieval.excerpts import Excerpt, continuation
from ..retrieval.query import parse_for_each
from ..schemas import CellData, CellOutcome, ColumnData, ColumnKind
from ..settings import Settings
from .candidates import Candidate, ColumnSearch, Document, Exemplar
from .cells import cell
from .columns import as_statement, form_of, particular_of
from .filling import EXEMPLARS, Exemplars
from .opening import opening_cell
from .stance import stance_features, stance_model
from .values import TYPED, read_value, term_end, typed_values, with_value
from .weights import WEIGHTS, logit, probability

# The least confidence of an unsure cell and of a found one. A wrong "not found" costs most.
THRESHOLDS = {"question": (0.26, 0.52), "statement": (0.45, 0.6)}
_FOUND_BY_WORDS = 0.62  # shared words alone prove less
_UNSURE_DATE = 0.03  # a document has few dates, and seldom calls one what the column does

_FOREIGN = "it is in another language than the question"
_OWN_DATE = "This is the document's own date. No other start was found."
_ANSWER_TYPES: dict[str, AnswerType] = {"duration": "duration", "date": "date", "amount": "amount"}
# A clause gives a date, and seldom says "date". Nor does it say "expiry" when it says how long it runs.
_KIND_WORDS = frozenset(terms("date duration length amount name"))
_TERM = "Initial term"
_FOR_RANKING_ONLY = ("answer type", "length")
_RIVAL = 0.1  # a passage or sentence with these odds against the best is cited too
_QUOTED_CHARS = 1500
_WEIGHED = 3  # quoted sentences, any of which may say so
_CLEAR_STANCE = 0.15  # from even odds


def queries_for(columns: Sequence[ColumnData], library: Library, scope: Scope) -> list[Query]:
    queries = []
    with library.view(scope) as view:
        for column in columns:
            text = column["question"]
            query = parse_for_each(without_kind(text) if form_of(text) == "field" else text, view)
            telling = tuple(term for term in query.terms if term.forms.isdisjoint(_KIND_WORDS)) or query.terms
            if particular_of(column) == "end":  # the column's own words count as well
                own, query = frozenset[str]().union(*(t.forms for t in telling)), parse_for_each(_TERM, view)
                telling = tuple(term._replace(forms=term.forms | own) for term in query.terms)
            queries.append(
                replace(query, terms=telling, answer_type=_ANSWER_TYPES.get(column["kind"], "text"))
            )
    return queries


@dataclass
class CellFinding:
    """A column's candidates in one document, best first, with all that the fitted models read."""

    column: ColumnData
    library: Library
    models: str
    exemplars: Sequence[Exemplar]
    candidates: list[Candidate]
    dated: str | None = None  # the day from which its term runs

    def __post_init__(self) -> None:
        for each in self.candidates:
            each.sentences.sort(key=lambda sentence: -logit(self.model("sentence"), sentence.features))
        self.candidates.sort(key=lambda each: -logit(self.model("ranking"), each.features))

    def model(self, part: str) -> str:
        return f"{self.models} {part}{' with exemplars' * bool(self.exemplars)}"

    @property
    def is_statement(self) -> bool:
        return form_of(self.column["question"]) == "statement"

    @property
    def is_end(self) -> bool:
        return particular_of(self.column) == "end"

    @property
    def clause(self) -> Excerpt:
        return self.candidates[0].sentences[0].excerpt

    def confidence_features(self) -> dict[str, float]:
        best, kind = self.candidates[0], self.column["kind"]
        kinds: tuple[ColumnKind, ...] = ("date", "duration") if self.is_end else (kind,)
        lacks_value = kind in TYPED and not any(typed_values(each, best.passage.text) for each in kinds)
        features = {name: value for name, value in best.features.items() if name not in _FOR_RANKING_ONLY}
        return features | {"lacks value": float(lacks_value)}

    def confidence(self) -> float:
        """The probability that the document has what the column asks about."""
        return probability(self.model("confidence"), self.confidence_features())

    def stance_features(self) -> dict[str, float] | None:
        if self.column["kind"] != "yes_no" or not (statement := as_statement(self.column)):
            return None
        clauses = [each.in_context for each in self._quoted()[:_WEIGHED]]
        return stance_features(statement, clauses, self.library.models, [e.text for e in self.exemplars])

    def opposition(self) -> float:
        """The probability that the clause says the opposite."""
        if denies_having(self.clause.text):
            return 1.0
        if (features := self.stance_features()) is None:
            return 0.0
        return probability(stance_model(features), features)

    def cell(self) -> CellData:
        if not self.candidates:
            return cell("not_found")
        confidence = self.confidence()
        unsure, found = THRESHOLDS["statement" if self.is_statement else "question"]
        found = max(found, _FOUND_BY_WORDS) if self.models == "words" else found
        asks_date = self.column["kind"] == "date" and not self.is_end
        if asks_date and typed_values("date", self.candidates[0].passage.text):
            unsure = _UNSURE_DATE
        if confidence < unsure:
            return cell("not_found", confidence)
        outcome: CellOutcome = "found" if confidence >= found else "unsure"
        excerpts, kind, value, reason = self._quoted(), self.column["kind"], None, ""
        if kind == "yes_no":
            opposed = self.opposition()
            value = "no" if opposed > 0.5 else "yes"
            if opposed == 1:
                outcome = "found"
            elif abs(opposed - 0.5) < _CLEAR_STANCE:
                outcome, reason = "unsure", "The passage bears on it, and may say so or say the opposite."
        elif self.is_end:
            value, reason = term_end(self.clause.in_context, self.dated)
            outcome = "unsure" if reason else outcome
        else:
            value, excerpts = self._value(excerpts)
            if value is None and kind != "text":
                outcome, reason = "unsure", f"The passage states no {kind}."
        return with_value(cell(outcome, confidence, _citations(excerpts), reason), kind, value)

    def _quoted(self) -> list[Excerpt]:
        """The best sentence, then its close rivals in any passage, the likeliest first."""
        rated = []
        top = logit(self.model("ranking"), self.candidates[0].features)
        for each in self.candidates:
            behind = logit(self.model("ranking"), each.features) - top
            scores = [logit(self.model("sentence"), sentence.features) for sentence in each.sentences]
            rated += [
                (behind + s - scores[0], one.excerpt) for s, one in zip(scores, each.sentences, strict=True)
            ]
        return [each for odds, each in sorted(rated, key=lambda pair: -pair[0]) if odds >= math.log(_RIVAL)]

    def _value(self, excerpts: list[Excerpt]) -> tuple[str | None, list[Excerpt]]:
        """Read from the best passage's likely sentences. The one that has the value is quoted first."""
        kind = self.column["kind"]
        choices = [*excerpts, *(sentence.excerpt for sentence in self.candidates[0].sentences)]
        choices = [each for each in choices if kind not in TYPED or typed_values(kind, each.in_context)]
        own = list(dict.fromkeys(each for each in choices if each.evidence is choices[0].evidence))[:3]
        own.sort(key=lambda each: each.start)
        texts = [each.in_context for each in own]
        if not (own and (value := read_value(self.column, " ".join(texts), self.library.models))):
            return None, excerpts
        ends = list(accumulate(len(text) + 1 for text in texts))
        return value.text, [own[bisect_right(ends, value.start)], *excerpts]


class LocalReader:
    concurrency = 1  # the local models take one text at a time

    def __init__(
        self, columns: Sequence[ColumnData], queries: Sequence[Query], library: Library, settings: Settings
    ) -> None:
        self._columns, self._queries, self._library = columns, queries, library
        roles = ("embedding", "rerank", "reader", "extraction", "entailment", "support")
        self.method = digest(WEIGHTS, settings.local_models, [getattr(settings, f"{r}_model") for r in roles])
        self.uses_exemplars = settings.local_models

    async def prepare(self, documents: Sequence[DocumentInfo], columns: int) -> None:
        return

    async def read(self, document: DocumentInfo, wanted: Exemplars) -> dict[int, CellData]:
        opened = await asyncio.to_thread(Document, self._library, document)
        return {at: await asyncio.to_thread(self._cell, opened, at, wanted[at]) for at in wanted}

    def finding(self, document: Document, at: int, exemplars: Sequence[Exemplar]) -> CellFinding:
        others = [each for each in exemplars if each.document != document.info.document][:EXEMPLARS]
        column = self._columns[at]
        is_end = particular_of(column) == "end"
        search = ColumnSearch(self._queries[at], "duration" if is_end else column["kind"], document, others)
        began = is_end and (opening_cell("start", "date", document) or opening_cell("date", "date", document))
        dated = began["value"] if began else None
        return CellFinding(column, self._library, search.models, others, search.candidates(), dated)

    def _cell(self, document: Document, at: int, exemplars: Sequence[Exemplar]) -> CellData:
        particular, kind = particular_of(self._columns[at]), self._columns[at]["kind"]
        found = opening_cell(particular, kind, document) or self.finding(document, at, exemplars).cell()
        own = opening_cell("date", kind, document) if particular == "start" else None
        if own and (not found["value"] or (found["value"] == own["value"] and found["outcome"] == "unsure")):
            return {**own, "outcome": "unsure", "reason": _OWN_DATE}
        # By words alone nothing could be found there, so "not found" would say nothing.
        blind = not self._library.models.enabled and found["outcome"] == "not_found"
        if blind and _is_foreign(self._columns[at]["question"], document):
            return cell("unreadable", reason=_FOREIGN)
        return found


def _is_foreign(question: str, document: Document) -> bool:
    """A few words do not tell their language, unless it is Chinese."""
    asked = language_of(question)
    return asked != document.language and ("zh" in (asked, document.language) or question.count(" ") > 3)


def _citations(excerpts: Sequence[Excerpt]) -> list[Citation]:
    """Each with its lead-in and any exception that follows it."""
    cited: dict[tuple[str, int], Citation] = {}
    for excerpt in excerpts:
        if cited and sum(len(each.quote) for each in cited.values()) > _QUOTED_CHARS:
            break
        for each in (excerpt, *excerpt.needs[-1:], *continuation(excerpt)):
            cited.setdefault(each.place, each.evidence.cite(each.start, each.end))
    return list(cited.values())
