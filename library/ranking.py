"""Score passages for one query: by words, by vectors, and by both with a reranker."""

from collections.abc import Callable, Sequence
from functools import cached_property
from statistics import median

import numpy as np

from ..errors import UsageError
from ..language.terms import terms
from ..models.local import LocalModels
from .graph import Graph
from .names import WORD
from .store import meta
from .vectors import Vectors, resized
from .view import Scores, View, best

Ranked = list[tuple[int, float]]  # place, score

RERANKED = 16  # passages a query: the reranker is nearly all of a search's time
_HOW_TO_EMBED = "Run `sourcebook add` on its folders, or add() with vectors=True"


class Ranker:
    def __init__(
        self, view: View, query: str, models: LocalModels, vectors: Callable[[], Vectors] | None
    ) -> None:
        self.view, self.query, self.models = view, query, models
        self.terms = list(dict.fromkeys(terms(query)))
        self._load_vectors = vectors

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.view)

    @cached_property
    def words(self) -> Scores:
        return self.view.bm25(self.terms)

    @cached_property
    def fused(self) -> Scores:
        return self.fuse(self.words, self.query)

    def by_words(self, k: int) -> Ranked:
        return [(place, float(self.words[place])) for place in best(self.words, k)]

    def nearest(self, k: int) -> Ranked | None:
        near = self.nearness(self.query)
        return None if near is None else [(place, float(near[place])) for place in best(near, k, floor=-2)]

    def by_vectors(self, k: int) -> Ranked:
        if not self.view.size or not WORD.search(self.query):
            return []
        if (ranked := self.nearest(k)) is not None:
            return ranked
        if self._load_vectors is None:
            cause = "no embedding model is in use. Set local_models = true or embedding_base_url"
        elif not self.models.can_embed(self.query):
            cause = f"{self.models.embedding_name} does not know this language. Set another embedding_model"
        else:
            cause = f"these documents have none. {_HOW_TO_EMBED}"
        raise UsageError(f"A naive search needs vectors, and {cause}.")

    def hybrid(self, k: int) -> Ranked:
        return self.rerank(self.fused, best(self.fused, max(k, RERANKED)))[:k]

    def rerank(self, prior: Scores, places: Sequence[int]) -> Ranked:
        """The first of `places` in the order of prior and reranker together, and then the rest."""
        behind = self.behind(places)
        lowest = min(behind.values(), default=0)
        scored = [(place, float(prior[place]) + (behind.get(place, 0) - lowest) / 8) for place in places]
        return sorted(scored, key=lambda item: -item[1])

    def behind(self, places: Sequence[int]) -> dict[int, float]:
        """Each passage's logit less the best one's. Empty if the reranker cannot be used.

        One in a language that it does not know gets the median, and those past its limit get the lowest.
        """
        logits = self.logits(self.query, places[:RERANKED])
        if not logits:
            return {}
        known = list(logits.values())
        guesses = dict.fromkeys(places, min(known)) | dict.fromkeys(places[:RERANKED], median(known))
        return {place: logit - max(known) for place, logit in (guesses | logits).items()}

    def logits(self, query: str, places: Sequence[int]) -> dict[int, float]:
        """The reranker's scores, for the passages in a language that it knows."""
        if not places or not self.models.can_rerank(query):
            return {}
        texts = {place: self.view.in_context(place) for place in places}
        texts = {place: text for place, text in texts.items() if self.models.can_rerank(text)}
        return dict(zip(texts, self.models.rerank(query, list(texts.values())), strict=True))

    def fuse(self, words: Scores, query: str) -> Scores:
        """From 0 to 1. A passage without a vector is judged by its words alone, at no disadvantage."""
        words = words / max(float(words.max(initial=0)), 1e-9)
        near = self.nearness(query)
        if near is None:
            return words
        embedded = ~np.isnan(near)
        top = max(float(np.nanmax(near)), 0.5)
        near = np.clip((near - 0.15) / (top - 0.15), 0, 1)
        return np.where(embedded, 0.5 * words + 0.5 * near, words).astype(np.float32)

    def nearness(self, query: str) -> Scores | None:
        """Cosines, with NaN where a passage has no vector or is out of scope. None if there is none."""
        stored = meta(self.view.db, "embedding_model")
        if not (self._load_vectors and stored and WORD.search(query) and self.view.size):
            return None
        if not self.models.made_vectors_of(stored):
            raise UsageError(
                f"This library was embedded with {stored}, not {self.models.embedding_name}. "
                f"Set embedding_model back, or embed it again. {_HOW_TO_EMBED}."
            )
        if not self.models.can_embed(query):
            return None
        vectors = self._load_vectors()
        places = np.flatnonzero(self.view.mask & (vectors.rows >= 0))
        if not len(places):
            return None
        vector = self.models.embed([query])[0]
        if len(vector) != vectors.matrix.shape[1]:
            raise resized(self.models)
        near = np.full(len(self.view.mask), np.nan, np.float32)
        near[places] = (vectors.matrix @ vector)[vectors.rows[places]].round(5)
        return near
