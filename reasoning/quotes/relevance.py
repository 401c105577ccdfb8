"""How well passages and their sentences answer one part of a question. docs/quote-mode.md has the method."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ...errors import UsageError
from ...evidence import Evidence
from ...language.terms import terms
from ...library import Library, Scope
from ...library.indexing import in_context
from ..questions import Part, subject_terms
from .excerpts import Excerpt, excerpts_of, is_quotable

W: dict[str, Any] = {
    "near": 20,
    "cover": 4,
    "doc": 0.5,
    "own": 0.6,
    "scover": 2,
    "first": 0.5,
    "passages": 6,
    "sq": "asked",
    "short": 2.0,
    "sdoubt": 0.2,
    "long": 4,
    "doubt": 0.4,
    "most": 4,
    "least": 2,
    "rich": 4,
    "steps": 4,
    "direct": 6.5,
    "report": 800,
    "dwords": 130,
    "caveat": -4,
    "strip": 1,
}
_MOST_PASSAGES = 18  # that the reranker reads, which is nearly all of the time taken
_MOST_EXCERPTS = 40
_NEAREST = 150
_NAME = re.compile(r"(?<=[ (])([A-Z]\w+)(?:['’]s)?\b(?! [A-Z]) ?")
_COMMON, _RARE = 0.9, 2.5  # IDF: in two passages of five, and in one of twelve


class Match(NamedTuple):
    evidence: Evidence
    answers: float  # by its own text
    score: float  # also by its meaning, its words and its document


class Scored(NamedTuple):
    excerpt: Excerpt
    answers: float
    score: float


class Relevance:
    """Scores are on the reranker's scale, about -10 to 10, also where there is no reranker."""

    def __init__(self, part: Part, library: Library, scope: Scope, whole: str = "") -> None:
        """`whole` is the question that the part came from."""
        self.part = part
        self._library = library
        self._scope = scope
        self._query, self._asked, self._whole = (
            self._without_common_names(text) for text in (part.query, part.asked, whole or part.query)
        )

        self.drops_names = self._query != part.query

    def passages(self, evidence: Sequence[Evidence]) -> list[Match]:
        """Best first. Of very many, only the first and those that look closest are read."""
        distinct = list({found.key: found for found in evidence}.values())
        priors = {found.key: self.prior(found) for found in distinct}
        first = _MOST_PASSAGES // 2
        read = distinct[:first] + sorted(distinct[first:], key=lambda found: -priors[found.key])[:first]
        logits = self._answers(self._query, [with_headings(found) for found in read])
        scores = [logit + priors[found.key] for found, logit in zip(read, logits, strict=True)]
        support = document_support(read, scores)
        matches = [
            Match(found, logit, score + W["doc"] * support[found.document])
            for found, logit, score in zip(read, logits, scores, strict=True)
        ]
        return sorted(matches, key=lambda match: -match.score)

    def excerpts(self, matches: Sequence[Match], most: int = _MOST_EXCERPTS) -> list[Scored]:
        """The quotable spans of these passages, best first."""
        pairs: list[tuple[Match, Excerpt]] = []
        for match in matches:
            quotable = [excerpt for excerpt in excerpts_of(match.evidence) if is_quotable(excerpt)]
            quotable.sort(key=lambda excerpt: -self.coverage(excerpt.in_context))
            pairs += [(match, excerpt) for excerpt in quotable[: min(most // 2, most - len(pairs))]]
        texts = [with_headings(match.evidence, excerpt.in_context) for match, excerpt in pairs]
        scored = [
            Scored(
                excerpt,
                logit,
                match.score
                + W["own"] * (logit - match.answers * W.get("rel", 0))
                + W["scover"] * self.coverage(excerpt.in_context)
                + W["first"] * (excerpt.start == 0),
            )
            for (match, excerpt), logit in zip(
                pairs, self._answers(getattr(self, "_" + W["sq"]), texts), strict=True
            )
        ]
        return sorted(scored, key=lambda each: -each.score)

    def directness(self, excerpt: Excerpt) -> float:
        """How well one excerpt answers what is asked, apart from its passage."""
        return self._answers(self._asked, [with_headings(excerpt.evidence, excerpt.in_context)])[0]

    def prior(self, evidence: Evidence) -> float:
        """What can be told without the reranker."""
        return W["near"] * (self.nearness(evidence) - 0.5) + W["cover"] * self.coverage(
            with_headings(evidence)
        )

    def nearness(self, evidence: Evidence) -> float:
        """The cosine to the whole question. Text with no vector counts as a fair match."""
        cosines = sorted(self._nearest.values(), reverse=True)
        if not cosines:
            return 0.5
        in_library = evidence.kind == "document"
        return self._nearest.get(evidence.key, cosines[-1] if in_library else cosines[len(cosines) // 30])

    def coverage(self, text: str, asked_only: bool = False) -> float:
        """The share of the question that a text has words for, rare words counting most."""
        weights = self.asked_weights if asked_only else self._weights
        present, total = set(terms(text)), sum(weights.values())
        return sum(weight for term, weight in weights.items() if term in present) / total if total else 0.0

    def reranks(self, text: str) -> bool:
        return self._library.models.can_rerank(self.part.query) and self._library.models.can_rerank(text)

    @cached_property
    def nearest(self) -> list[Evidence]:
        """The library's passages that are closest in meaning to the whole question."""
        if self._library.models.can_embed(self._whole):
            try:
                return list(self._library.search(self._whole, _NEAREST, "naive", self._scope))
            except UsageError as error:
                if "needs vectors" not in str(error):  # that the run says once, in its notes
                    raise
        return []

    @cached_property
    def rarity(self) -> dict[str, float]:
        return self._library.rarity(subject_terms(self.part.query), self._scope)

    @cached_property
    def asked_weights(self) -> dict[str, float]:
        unknown = max(self.rarity.values(), default=1.0)
        asked = subject_terms(self.part.asked) or subject_terms(self.part.query)
        return {term: max(self.rarity.get(term, unknown), 0.1) for term in asked}

    @property
    def unknown(self) -> float:
        """The share of what is asked that is in words which no document uses."""
        weights = self.asked_weights
        return sum(weights[term] for term in weights.keys() - self.rarity.keys()) / (
            sum(weights.values()) or 1
        )

    @cached_property
    def _weights(self) -> dict[str, float]:
        return {term: 0.4 * rarity for term, rarity in self.rarity.items()} | self.asked_weights

    @cached_property
    def _nearest(self) -> dict[str, float]:
        return {found.key: found.score for found in self.nearest}

    def _without_common_names(self, text: str) -> str:
        """The models take a shared name for an answer. One that is all over the library proves nothing."""
        rarity = self._library.rarity(terms(text), self._scope)
        if max(rarity.values(), default=0.0) < _RARE or not W["strip"]:
            return text

        def unless_common(name: re.Match[str]) -> str:
            common = terms(name[1]) and all(rarity.get(term, _RARE) < _COMMON for term in terms(name[1]))
            return "" if common else name[0]

        rest = _NAME.sub(unless_common, text)
        return rest if subject_terms(rest) else text

    def _answers(self, query: str, texts: Sequence[str]) -> list[float]:
        reranked = [text for text in texts if self.reranks(text)]
        logits = dict(zip(reranked, self._library.models.rerank(query, reranked), strict=True))
        return [logits[text] if text in logits else 16 * self.coverage(text) - 9 for text in texts]


def document_support(evidence: Sequence[Evidence], scores: Sequence[float]) -> dict[str, float]:
    """How far each document is behind the one with the most and best matches, which gets 0."""
    totals: dict[str, float] = {}
    best = max(scores, default=0.0)
    for found, score in zip(evidence, scores, strict=True):
        totals[found.document] = totals.get(found.document, 0.0) + math.exp(max(score - best, -90) / 3)
    return {document: 3 * math.log(total / max(totals.values())) for document, total in totals.items()}


def with_headings(evidence: Evidence, text: str | None = None, titled: bool = True) -> str:
    """A passage, or some text from it, as the library shows it to the reranker, whose scores are reused."""
    if text is not None:
        return in_context(evidence.title if titled else "", evidence.headings[-1:], "", text)
    return in_context(
        evidence.title, evidence.headings, evidence.lead.text if evidence.lead else "", evidence.text
    )
