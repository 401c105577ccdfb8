"""One scope of a library, searched through the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, TypeVar, cast

import numpy as np

from ..errors import UsageError
from ..evidence import Evidence, Passage
from ..language.detect import language_of
from ..language.questions import Part, as_part
from ..library import Library, Scope
from ..library.communities import survey
from ..library.library import check_query
from ..library.similarity import HOW_TO_EMBED
from ..library.view import View, best
from . import selection
from .candidates import Candidates
from .features import Scorer, passage_features
from .links import Linker
from .neighbourhoods import neighbourhood
from .query import Query, parse
from .ranking import Stage, isolation, outdated, scored, stages

MODES = ("auto", "naive", "hybrid", "local", "global", "chain", "words")
ANSWER, UNSURE = 0.7, 0.15  # the least probability of each
Outcome = Literal["answer", "unsure", "not_found"]

_SURE = 0.95  # above this, passages in other languages than the question's are not searched
_SHORT_DOCUMENT = 3  # passages
_OUTSIDE_CANDIDATES = 32
_CURRENT_ENOUGH = 0.3  # of an outdated passage's probability
E = TypeVar("E", bound=Evidence)


def outcome_of(probability: float) -> Outcome:
    return "answer" if probability >= ANSWER else "unsure" if probability >= UNSURE else "not_found"


@dataclass
class Retrieval:
    query: Query
    passages: list[Passage] = field(default_factory=list)  # best first, each with its probability as `score`
    paths: dict[str, list[str]] = field(default_factory=dict)  # by key: the entities followed to a passage
    related: list[str] = field(default_factory=list)  # of a local search
    # What the fitting script learns from.
    cascades: list[tuple[list[Stage], bool]] = field(default_factory=list, repr=False)
    linker: Linker | None = field(default=None, repr=False)

    @property
    def confidence(self) -> float:
        """The probability that one of the first three passages answers."""
        return self.passages[0].score if self.passages else 0.0

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.confidence)


class Retriever:
    """Cheap to make, and safe to share between threads."""

    def __init__(self, library: Library, scope: Scope = None) -> None:
        self._library, self._scope = library, scope

    def parse(self, question: str | Part | Query, whole: str = "", entities: Sequence[str] = ()) -> Query:
        """`whole` is the question that a part came from, and `entities` are names that it is about."""
        if isinstance(question, Query):
            return question
        if isinstance(question, str):
            check_query(question, 1)
            question = Part(question.encode(errors="replace").decode())
        with self._library.view(self._scope) as view:
            return parse(question, view, self._scope, whole, entities)

    def search(self, query: str, k: int = 5, mode: str = "auto") -> list[Passage]:
        """The public search. Three of its modes give a raw score, and no probability."""
        _check_mode(mode)
        check_query(query, k)
        if mode == "words":
            return self._library.search(query, k, scope=self._scope)
        parsed = self.parse(query)
        if mode in ("naive", "global") and not parsed.finds_nothing:
            with self._library.view(parsed.scope) as view:
                found = self._nearest(parsed, view, k) if mode == "naive" else self._survey(parsed, view, k)
            if found or mode == "naive":
                return found
        return self.retrieve(parsed, k, "hybrid" if mode == "global" else mode).passages

    def retrieve(self, question: str | Part | Query, k: int = 10, mode: str = "hybrid") -> Retrieval:
        """`mode` says where candidates come from."""
        _check_mode(mode)
        query = self.parse(question)
        found = Retrieval(query)
        if query.finds_nothing:
            return found
        if mode in ("words", "naive", "global"):
            found.passages = self.rank(
                query, Retriever(self._library, query.scope).search(query.text, k, mode)
            )
            return found
        with self._library.view(query.scope) as view:
            if query.limits.places and not query.terms:
                passages = [view.passage(place, 1.0) for place in query.limits.places]
            else:
                passages = self._passages(found, view, k, mode) if view.size else []
        found.passages = _labelled(query, passages)[:k]
        return found

    def rank(self, question: str | Part | Query, evidence: Sequence[E]) -> list[E]:
        """Any evidence, best first, with probabilities. What was ranked for this question keeps its own."""
        question = as_part(question) if isinstance(question, str) else question
        wording = (question.part if isinstance(question, Query) else question).query
        distinct = {item.key: item for item in sorted(evidence, key=lambda item: item.query == wording)}
        ranked = [item for item in distinct.values() if item.query == wording]
        if new := [item for item in distinct.values() if item.query != wording]:
            ranked += self._rank_anew(self.parse(question).beside(new), new)
        return sorted((item.model_copy(update={"query": wording}) for item in ranked), key=lambda e: -e.score)

    def select(self, question: str | Part | Query, ranked: Sequence[Evidence]) -> list[selection.Ranked]:
        """The excerpts of ranked passages, the answer first. Current ones count before outdated."""
        query = self.parse(question)
        if query.limits.places and not query.terms:
            return selection.located(query, ranked)
        old = outdated(query, ranked)
        current = max((passage.score for passage in ranked if passage.document not in old), default=0)
        kept = [p for p in ranked if p.document not in old or _CURRENT_ENOUGH * p.score > current]
        return selection.select(
            query, kept, [Scorer(self._library, query, _is_english(query, p)) for p in kept]
        )

    def _rank_anew(self, query: Query, evidence: Sequence[E]) -> list[E]:
        order = np.argsort(-passage_features(query, evidence)["words"], kind="stable")
        ranked: list[Evidence] = []
        for english in () if query.finds_nothing else (True, False):
            if group := [evidence[at] for at in order if _is_english(query, evidence[at]) == english]:
                scorer = Scorer(self._library, query, english)
                cascade = stages(query, group[:_OUTSIDE_CANDIDATES], scorer, {})
                ranked += scored(query, cascade, _speaks(query, cascade[-1]))
        return cast(list[E], _labelled(query, ranked))

    def _passages(self, found: Retrieval, view: View, k: int, mode: str) -> list[Passage]:
        """English passages for an English question first, and then the rest by the multilingual models."""
        query, ranked, others = found.query, list[Passage](), list[int]()
        if query.language == "en":
            candidates = Candidates(query, view, self._library.similarity(), foreign=False)
            places = self._places(found, candidates, k, mode)
            others = [place for place in places if not _is_english(query, view.passage(place))]
            ranked = self._ranked(found, candidates, [at for at in places if at not in others], True, mode)
            others += candidates.similarity.foreign(view).tolist() if candidates.similarity else []
            if not others or (ranked and ranked[0].score >= _SURE and len(ranked) >= k):
                return ranked
        among = others if query.language == "en" else None
        candidates = Candidates(query, view, self._library.similarity(multilingual=True), True, among)
        if candidates.unembedded:
            query.interpretation["unembedded"] = candidates.unembedded
        rest = self._ranked(found, candidates, self._places(found, candidates, k, mode), False, mode)
        if rest and ranked and rest[0].score < ranked[0].score / 2 and len(ranked) >= k:
            return ranked
        return sorted([*ranked, *rest], key=lambda passage: -passage.score)

    def _places(self, found: Retrieval, candidates: Candidates, k: int, mode: str) -> list[int]:
        if mode != "local":
            return candidates.places(k)
        found.related, among = neighbourhood(candidates)
        return candidates.places(k, among)

    def _ranked(
        self, found: Retrieval, candidates: Candidates, places: list[int], english: bool, mode: str
    ) -> list[Passage]:
        if not places:
            return []
        query, view, scorer = found.query, candidates.view, Scorer(self._library, found.query, english)
        passages = {place: view.passage(place) for place in places}
        cascade = stages(query, list(passages.values()), scorer, candidates.features(places))
        last = cascade[-1]
        first = next(at for at, each in passages.items() if each is last.passages[last.order[0]])
        if view.entry(first).passages <= _SHORT_DOCUMENT:
            last.isolation = isolation(last, scorer)
        found.cascades.append((cascade, same_language := _speaks(query, cascade[-1])))
        ranked = {passage.key: cast(Passage, passage) for passage in scored(query, cascade, same_language)}
        if mode in ("auto", "chain") and not query.limits.places and not query.limits.codes:
            confidence = max(passage.score for passage in ranked.values())
            direct = {place: ranked[passage.key].score / confidence for place, passage in passages.items()}
            models = self._library.models if english and scorer.reranks else None
            found.linker = Linker(candidates, models, eager=mode == "chain")
            for link in found.linker.follow(direct):
                passage = view.passage(link.place, link.odds * confidence)
                ranked[passage.key] = passage
                found.paths[passage.key] = [step.name for step in link.path[1:]]
        return sorted(ranked.values(), key=lambda passage: -passage.score)

    def _nearest(self, query: Query, view: View, k: int) -> list[Passage]:
        if not view.size:
            return []
        similarity = self._library.similarity(multilingual=query.language != "en")
        if similarity is None:
            cause = "no embedding model is in use. Set local_models = true or embedding_base_url"
            raise UsageError(f"A naive search needs vectors, and {cause}.")
        if query.language == "en" and len(similarity.missing(view)) == view.size:
            raise UsageError(f"A naive search needs vectors, and these documents have none. {HOW_TO_EMBED}.")
        near = Candidates(query, view, similarity, query.language != "en").near
        if np.isnan(near).all():
            near = Candidates(query, view, self._library.similarity(multilingual=True), True).near
        return [view.passage(at, float(near[at])) for at in best(np.nan_to_num(near, nan=-99), k, floor=-99)]

    def _survey(self, query: Query, view: View, k: int) -> list[Passage]:
        foreign = query.language != "en"
        return survey(view, Candidates(query, view, self._library.similarity(foreign), foreign).fused, k)


def _check_mode(mode: str) -> None:
    if mode not in MODES:
        raise UsageError(f"Unknown search mode '{mode}'. Choose from: {', '.join(MODES)}.")


def _labelled(query: Query, passages: Sequence[E]) -> list[E]:
    """A passage cannot surely answer a question about a name that no document has."""
    top = max((passage.score for passage in passages), default=0)
    scale = min(1, 0.9 * ANSWER / top) if query.unknown_names and top else 1
    if query.limits.codes or query.limits.places:  # these were matched exactly, so they are worth showing
        scale = max(scale, UNSURE * 1.01 / top) if top else 1
    return [p.model_copy(update={"score": p.score * scale, "query": query.part.query}) for p in passages]


def _is_english(query: Query, passage: Evidence) -> bool:
    return query.language == "en" and _language(passage.text) == "en"


def _speaks(query: Query, stage: Stage) -> bool:
    """Whether the best passage is in the question's language. Keywords that it holds show that it is."""
    best = stage.order[0]
    return query.language == _language(stage.passages[best].text) or bool(
        stage.features["coverage"][best] > 0.6
    )


_language = lru_cache(4096)(language_of)
