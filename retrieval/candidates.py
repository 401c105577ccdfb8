"""The passages worth ranking: the best by words, by vectors and by the names in the question."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..evidence import Evidence
from ..library import vectors
from ..library.graph import EntityGraph
from ..library.similarity import Similarity
from ..library.view import Scores, View, best
from .links import Subjects
from .query import Query, Term
from .scope import holds_code, holds_its_like
from .weights import Features

_BY_WORDS, _BY_VECTORS, _BY_BOTH = 20, 20, 10
_EMBEDDED_NOW = 48  # in a scope that is too large to embed while the asker waits
_CONTEXT_WEIGHT = 0.4


class Candidates:
    """First-stage scores for the passages in scope, or `among` some. `similarity` is None without vectors."""

    def __init__(
        self,
        query: Query,
        view: View,
        similarity: Similarity | None,
        foreign: bool,
        among: list[int] | None = None,
    ) -> None:
        self.query, self.view, self.similarity, self._foreign = query, view, similarity, foreign
        self._allowed = view.mask & _only(view, among) & _only(view, query.limits.places)
        self._own = bm25(view, query.terms)
        self.words = self._own + _CONTEXT_WEIGHT * bm25(view, query.context_terms)

    @cached_property
    def near(self) -> Scores:
        """NaN where a passage has no vector."""
        if self.similarity is None:
            return np.full(len(self.words), np.nan, np.float32)
        missing = self.similarity.missing(self.view)
        missing = missing[self._allowed[missing]]
        # Words find nothing across languages, and a question that names its documents waits only for those.
        affordable = vectors.QUICK * (4 if self._foreign else self.query.limits.narrowed)
        if 0 < len(missing) <= affordable:
            return self.similarity.to_passages(self.view, self.query.text, missing.tolist(), keep=True)
        likeliest = missing[np.argsort(-self.words[missing], kind="stable")[:_EMBEDDED_NOW]]
        return self.similarity.to_passages(self.view, self.query.text, likeliest.tolist())

    @property
    def unembedded(self) -> int:
        """The passages that only their words can find."""
        return int((self._allowed & np.isnan(self.near)).sum()) if self.similarity else 0

    @cached_property
    def fused(self) -> Scores:
        """From 0 to 1. A passage without a vector is judged by its words alone."""
        words = self.words / max(float(self.words.max(initial=0)), 1e-9)
        near = np.clip(self.near / max(float(np.nanmax(self.near, initial=0)), 0.8), 0, 1)
        return np.where(np.isnan(near), words, (words + near) / 2).astype(np.float32)

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(EntityGraph(self.view), self.query.text, self.fused)

    def places(self, k: int, among: Sequence[int] | None = None) -> list[int]:
        """The best by words come first."""
        allowed = self._allowed & _only(self.view, among)

        def top(scores: Scores, count: int) -> list[int]:
            return best(np.where(allowed, np.nan_to_num(scores, nan=-9), -9), count, floor=0)

        found = [
            *top(self.words, max(k, _BY_WORDS)),
            *top(self._own, _BY_BOTH),
            *top(self.near + 1, max(k, _BY_VECTORS)),
            *top(self.fused + 0.5 * self.subjects.about + 0.2 * self.subjects.mention, _BY_BOTH),
            *(top(self.fused + 1, max(k, _BY_WORDS)) if among or self.query.limits.places else ()),
        ]
        return [place for place in dict.fromkeys(found) if self._fits_codes(self.view.passage(place))]

    def features(self, places: list[int]) -> Features:
        known = {"subject": self.subjects.about[places], "mention": self.subjects.mention[places]}
        if self.similarity is not None:
            known["nearness"] = near = self.near[places]
            if np.isnan(near).any():
                known["nearness"] = np.nan_to_num(
                    self.similarity.to_passages(self.view, self.query.text, places)[places]
                )
        return {name: column.astype(np.float64) for name, column in known.items()}

    def _fits_codes(self, passage: Evidence) -> bool:
        """A table's other rows are about other things."""
        codes, text = self.query.limits.codes, passage.text
        if not codes or not text.startswith("| ") or any(holds_code(text, code) for code in codes):
            return True
        return not any(holds_its_like(text, code) for code in codes)


def _only(view: View, places: Sequence[int] | None) -> NDArray[np.bool_]:
    mask = np.full(len(view.mask), places is None)
    mask[list(places or ())] = True
    return mask


def bm25(view: View, query_terms: Iterable[Term]) -> Scores:
    """A term's inflections count as one."""
    scores = view.zeros()
    for term in query_terms:
        if len(term.forms) == 1:
            places, shares = view.weights(next(iter(term.forms)))
            scores[places] += shares
            continue
        own = view.zeros()
        for places, shares in map(view.weights, term.forms):
            if len(places):
                own[places] = np.maximum(own[places], shares * term.weight / view.rarity(len(places)))
        scores += own
    return scores
