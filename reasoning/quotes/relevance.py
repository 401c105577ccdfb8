"""How well passages and their sentences answer one part of a question."""

import math
from collections.abc import Sequence
from functools import cached_property

from ...evidence import Evidence
from ...language.terms import terms
from ...library import Library, Scope
from ..questions import Part, subject_terms
from .excerpts import Excerpt, excerpts_of, is_quotable

Scored = tuple[float, Excerpt]

_MOST_RERANKED = 12  # passages; the rest are ruled out by their words


class Relevance:
    """Scores are on the reranker's scale, about -10 to 10, also where there is no reranker."""

    def __init__(self, part: Part, library: Library, scope: Scope) -> None:
        self.part = part
        self._library = library
        self._scope = scope
        self._models = library.models

    def confidence(self, evidence: Sequence[Evidence]) -> float:
        """How surely the evidence answers, with 0.5 as the line."""
        ranked = self.passages(evidence)
        if not ranked:
            return 0.0
        covered = self.coverage(" ".join(with_headings(found) for _, found in ranked[:5]))
        if not self._reranks(with_headings(ranked[0][1])):
            return _probability(8 * (covered - 0.5))
        return _probability((ranked[0][0] + 8 * covered - 3.5) / 2)

    def passages(self, evidence: Sequence[Evidence]) -> list[tuple[float, Evidence]]:
        """Best first."""
        distinct = list({found.key: found for found in evidence}.values())
        if len(distinct) > _MOST_RERANKED:
            by_words = sorted(distinct[8:], key=lambda found: -self.coverage(with_headings(found)))
            distinct = distinct[:8] + by_words[: _MOST_RERANKED - 8]
        scores = self.scores([with_headings(found) for found in distinct])
        return sorted(zip(scores, distinct, strict=True), key=lambda pair: -pair[0])

    def excerpts(self, evidence: Sequence[Evidence], passages: int = 5) -> list[Scored]:
        """The quotable spans of the best passages, best first."""
        scored: list[Scored] = []
        for score, found in self.passages(evidence)[:passages]:
            quotable = [excerpt for excerpt in excerpts_of(found) if is_quotable(excerpt)]
            own = self.scores([with_headings(found, excerpt.in_context) for excerpt in quotable])
            scored += [((score + mine) / 2, excerpt) for mine, excerpt in zip(own, quotable, strict=True)]
        return sorted(scored, key=lambda pair: -pair[0])

    def scores(self, texts: Sequence[str]) -> list[float]:
        reranked = [text for text in texts if self._reranks(text)]
        logits = dict(zip(reranked, self._models.rerank(self.part.query, reranked), strict=True))
        return [logits[text] if text in logits else 16 * self.coverage(text) - 9 for text in texts]

    def coverage(self, text: str) -> float:
        """The share of what is asked that a text has words for, rare words counting most."""
        present = set(terms(text))
        total = sum(self.weights.values())
        return sum(weight for term, weight in self.weights.items() if term in present) / total if total else 0

    @cached_property
    def weights(self) -> dict[str, float]:
        asked, context = subject_terms(self.part.asked), subject_terms(self.part.context)
        rarity = self._library.rarity([*asked, *context], self._scope)
        unknown = max(rarity.values(), default=1.0)
        weights = {term: 0.3 * max(rarity.get(term, 0), 0.1) for term in context}
        return weights | {term: max(rarity.get(term, unknown), 0.1) for term in asked}

    def _reranks(self, text: str) -> bool:
        return self._models.can_rerank(self.part.query) and self._models.can_rerank(text)


def with_headings(evidence: Evidence, text: str | None = None) -> str:
    """A passage, or some text from it, after its title and nearest heading."""
    above = dict.fromkeys(filter(None, [evidence.title, *evidence.headings[-1:]]))
    if text is None:
        text = f"{evidence.lead.text}\n{evidence.text}" if evidence.lead else evidence.text
    return "\n".join([*above, text])


def _probability(logit: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(30.0, logit))))
