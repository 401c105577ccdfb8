"""How near passages and other texts are to a query, by one embedding model."""

import sqlite3
import sys
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..errors import UsageError
from ..models.local import LocalModels
from . import vectors
from .indexing import embedded_as
from .memo import Memo
from .store import Store, meta
from .vectors import FOREIGN, MISSING, StoredVectors, Vector
from .view import Places, Scores, View

HOW_TO_EMBED = "Run `sourcebook add` on its folders, or add() with vectors=True"
_REMEMBERED = 8000  # vectors that are not stored, or were not when the search began
_WORTH_A_NOTICE = 100  # passages
# Questions with their answers. Models differ in the cosines that they give to related and unrelated texts.
_ANCHORS = {
    "When does the museum open?": "The galleries are open daily from ten in the morning.",
    "How do I cook rice?": "Simmer the grains in twice their volume of water for twelve minutes.",
    "Who pays for repairs to the flat?": "The landlord bears the cost of maintaining the property.",
    "Why is the sky blue?": "Air scatters short wavelengths of sunlight more than long ones.",
}


class Similarity:
    """Cosines on one scale for every model: about 0 for an unrelated text, and 1 for an answer."""

    def __init__(self, store: Store, models: LocalModels, multilingual: bool) -> None:
        self._store, self._models, self._multilingual = store, models, multilingual
        self._stored = Memo(1)
        self._made: dict[int, Vector | None] = {}

    def foreign(self, view: View) -> Places:
        """The passages in scope that were found to be in a language that this model does not know."""
        return np.flatnonzero(view.mask & (self._load(view).rows == FOREIGN))

    def missing(self, view: View) -> Places:
        return np.flatnonzero(view.mask & (self._load(view).rows == MISSING))

    def to_passages(self, view: View, query: str, also: Sequence[int] = (), keep: bool = False) -> Scores:
        """NaN where a passage has no vector or is out of scope.

        Those of `also` that have none are embedded now, and stored if `keep`.
        """
        stored, near = self._load(view), np.full(len(view.mask), np.nan, np.float32)
        places = np.flatnonzero(view.mask & (stored.rows >= 0))
        made = self._embed_now(view, [place for place in also if stored.rows[place] == MISSING], keep)
        if not (len(places) or made):
            return near
        vector = self.vectors([query])[0]
        if len(places):
            if len(vector) != stored.matrix.shape[1]:
                raise vectors.resized(self._models)
            rows = stored.rows[places]
            few = 4 * len(rows) < len(stored.matrix)
            near[places] = stored.matrix[rows] @ vector if few else (stored.matrix @ vector)[rows]
        for place, each in made.items():
            near[place] = each @ vector
        return self.scaled(near)

    def to_texts(self, query: str, texts: Sequence[str]) -> Scores:
        if not texts:
            return np.zeros(0, np.float32)
        first, *rest = self.vectors([query, *texts])
        return self.scaled(np.stack(rest) @ first)

    def vectors(self, texts: Sequence[str]) -> list[Vector]:
        """Rounded as stored ones are, so that a score does not depend on where its vector came from."""
        known = {text: each for text in texts if (each := self._made.get(embedded_as(text))) is not None}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            made = self._models.embed(new, True) if self._multilingual else self._models.embed(new)
            known |= zip(new, made.astype("<f2").astype(np.float32), strict=True)
            if len(self._made) > _REMEMBERED:
                self._made = {}
            self._made.update((embedded_as(text), known[text]) for text in new)
        return [known[text] for text in texts]

    def stored_vectors(self, texts: Sequence[str]) -> Vector:
        """A row for each passage's text, without loading the library's. Missing ones are made and stored."""
        keys = [embedded_as(text) for text in texts]
        with self._store.reading() as db:
            self._require_same_model(db)
            known = vectors.read(db, keys, self._models.multilingual_name if self._multilingual else None)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            made = dict(zip(new, self.vectors(list(new.values())), strict=True))
            known |= made
            if self._multilingual and not self._store.read_only:
                vectors.save_multilingual(self._store, self._models, made)
            elif not self._store.read_only:
                readable = {key: made[key] if self._models.can_embed(new[key]) else None for key in made}
                vectors.save(self._store, self._models, readable)
        if len({len(each) for each in known.values()}) > 1:
            raise vectors.resized(self._models)
        return np.stack([known[key] for key in keys])

    def _embed_now(self, view: View, places: Sequence[int], keep: bool) -> dict[int, Vector]:
        texts = {place: view.in_context(place) for place in places}
        known = {at: text for at, text in texts.items() if self._multilingual or self._models.can_embed(text)}
        unseen = {at: text for at, text in known.items() if embedded_as(text) not in self._made}
        if keep and len(unseen) >= _WORTH_A_NOTICE:
            purpose = " for other languages" if self._multilingual else ""
            print(f"Embedding {len(unseen):,} passages{purpose}. This is done once.", file=sys.stderr)
        made = dict(zip(known, self.vectors(list(known.values())), strict=True))
        if keep and texts and not self._store.read_only:
            if self._multilingual:
                rows = {embedded_as(texts[at]): each for at, each in made.items()}
                vectors.save_multilingual(self._store, self._models, rows)
            else:
                vectors.save(
                    self._store, self._models, {embedded_as(t): made.get(at) for at, t in texts.items()}
                )
        return made

    def _require_same_model(self, db: sqlite3.Connection) -> None:
        models, recorded = self._models, meta(db, "embedding_model")
        if recorded and not self._multilingual and not models.made_vectors_of(recorded):
            raise UsageError(
                f"This library was embedded with {recorded}, not {models.embedding_name}. "
                f"Set embedding_model back, or embed it again. {HOW_TO_EMBED}."
            )

    def _load(self, view: View) -> StoredVectors:
        self._require_same_model(view.db)
        name = self._models.multilingual_name if self._multilingual else None
        state = meta(view.db, "texts"), meta(view.db, "vectors")
        return self._stored.get(state, lambda: StoredVectors(view.db, view.layout.digests, name))

    def scaled(self, cosines: Scores) -> Scores:
        unrelated, related = self._scale
        return ((cosines - unrelated) / max(related - unrelated, 0.05)).round(4)

    @cached_property
    def _scale(self) -> tuple[float, float]:
        both = np.stack(self.vectors([*_ANCHORS, *_ANCHORS.values()]))
        cosines = both[: len(_ANCHORS)] @ both[len(_ANCHORS) :].T
        paired = np.eye(len(_ANCHORS), dtype=bool)
        return float(cosines[~paired].mean()), float(cosines[paired].mean())
