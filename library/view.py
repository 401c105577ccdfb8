"""A scope of the library at one moment, as arrays. Every kind of search is built on it.

A passage is known here by its place in the order (document name, offset). Scores count only what is in
scope, so a scope ranks as a library of those documents would, whatever was added or edited before.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..evidence import Passage
from .catalog import Catalog, Entry
from .indexing import in_context
from .memo import Memo
from .names import HAS_HAN
from .passages import Row, passage_of
from .results import Scope

Places = NDArray[np.int64]
Scores = NDArray[np.float32]

_K1, _B = 1.2, 0.75
_HEAD_WEIGHT = 2  # a term in the title or a heading counts as this many in the text


class IndexLayout:
    """The order of all passages. It is shared by all searches until the library's text changes."""

    def __init__(self, db: sqlite3.Connection, catalog: Catalog) -> None:
        cursor = db.execute("SELECT id, document, start, length, digest FROM passages")
        rows = np.fromiter(cursor, np.dtype((np.int64, 5))).reshape(-1, 5)
        self.rank = {entry.id: rank for rank, entry in enumerate(catalog.entries)}
        ranks = np.array([self.rank[document] for document in rows[:, 1].tolist()], np.int64)
        order = np.lexsort((rows[:, 2], ranks))
        self.documents: Places = ranks[order]
        self.ids, self.digests = rows[order, 0], rows[order, 4]
        self.lengths = rows[order, 3].astype(np.float32)
        self.firsts = np.searchsorted(self.documents, np.arange(len(self.rank) + 1))
        self.place_of = np.zeros(self.ids.max(initial=0) + 1, np.int64)
        self.place_of[self.ids] = np.arange(len(self.ids))
        self.postings = Memo(2000)
        self.derived = Memo(32)


class View:
    def __init__(self, db: sqlite3.Connection, catalog: Catalog, layout: IndexLayout, scope: Scope) -> None:
        self.db, self.catalog, self.layout = db, catalog, layout
        chosen = np.ones(len(catalog.entries), bool)
        if scope is not None:
            chosen[:] = False
            chosen[[layout.rank[entry.id] for entry in catalog.within(scope)]] = True
        self.key = np.packbits(chosen).tobytes()
        self.document_count = int(chosen.sum())
        self.mask = chosen[layout.documents]
        self.size = int(self.mask.sum())
        self._rows: dict[int, Row] = {}
        self._weights: dict[str, tuple[Places, Scores]] = {}

    def zeros(self) -> Scores:
        return np.zeros(len(self.mask), np.float32)

    def holding(self, token: str) -> Places:
        """The passages that hold a term or a marked entity key."""
        places, _ = self._postings(token)
        return places[self.mask[places]]

    def phrase(self, words: Sequence[str]) -> Places:
        """The passages that hold these terms side by side."""

        def find() -> Places:
            quoted = '"' + " ".join(words).replace('"', " ") + '"'
            query = "SELECT group_concat(rowid) FROM postings WHERE postings MATCH ?"
            return np.sort(self.layout.place_of[self._numbers(query, quoted)])

        places = self.layout.postings.get(tuple(words), find)
        return places[self.mask[places]]

    def rarity(self, passages: int) -> float:
        """The IDF of what this many passages hold. It stays above zero in the smallest library."""
        return float(np.log(1 + (self.size - passages + 0.5) / (passages + 0.5)))

    def weights(self, term: str) -> tuple[Places, Scores]:
        """One term's share of BM25."""
        if term not in self._weights:
            places, counts = self._postings(term)
            inside = self.mask[places]
            places, counts = places[inside], counts[inside]
            damping = _K1 * (1 - _B + _B * self.layout.lengths[places] / self._mean_length)
            shares = self.rarity(len(places)) * counts * (_K1 + 1) / (counts + damping)
            self._weights[term] = places, shares.astype(np.float32)
        return self._weights[term]

    def bm25(self, words: Iterable[str]) -> Scores:
        scores = self.zeros()
        for term in dict.fromkeys(words):
            places, shares = self.weights(term)
            scores[places] += shares
        return scores

    def entry(self, place: int) -> Entry:
        return self.catalog.entries[int(self.layout.documents[place])]

    def siblings(self, place: int) -> slice:
        """The places of all passages of this one's document."""
        rank = self.layout.documents[place]
        return slice(int(self.layout.firsts[rank]), int(self.layout.firsts[rank + 1]))

    def row(self, place: int) -> Row:
        if place not in self._rows:
            query = f"SELECT {', '.join(Row._fields)} FROM passages WHERE id = ?"
            self._rows[place] = Row(*self.db.execute(query, (int(self.layout.ids[place]),)).fetchone())
        return self._rows[place]

    def in_context(self, place: int) -> str:
        row = self.row(place)
        lead = json.loads(row.lead)[2] if row.lead else ""
        return in_context(self.entry(place).title, row.headings.split("\n"), lead, row.text)

    def passage(self, place: int, score: float = 0.0) -> Passage:
        return passage_of(self.entry(place), self.row(place), score)

    @cached_property
    def _mean_length(self) -> float:
        return max(1.0, float(self.layout.lengths[self.mask].sum()) / max(1, self.size))

    def _postings(self, token: str) -> tuple[Places, Scores]:
        """Every passage with the token, and how often. The token is a value here, never query syntax."""

        def load() -> tuple[Places, Scores]:
            # Chinese is indexed in pairs, so a lone character stands for the pairs that begin with it.
            lone = len(token) == 1 and HAS_HAN.match(token)
            match = "term BETWEEN ?1 AND ?1 || char(65535)" if lone else "term = ?1"
            query = f"SELECT group_concat(doc * 2 + (col = 'head')) FROM instances WHERE {match}"
            found = self._numbers(query, token)
            places, which = np.unique(self.layout.place_of[found >> 1], return_inverse=True)
            return places, np.bincount(which, 1 + (found & 1) * (_HEAD_WEIGHT - 1)).astype(np.float32)

        return self.layout.postings.get(token, load)

    def _numbers(self, query: str, *values: str) -> Places:
        """One joined string crosses from SQLite to numpy ten times as fast as rows do."""
        joined = self.db.execute(query, values).fetchone()[0]
        return np.fromstring(joined, np.int64, sep=",") if joined else np.zeros(0, np.int64)


def best(scores: Scores, k: int, floor: float = 0.0) -> list[int]:
    """The places of the k highest scores above `floor`. Ties go to the earlier place."""
    places = np.flatnonzero(scores > floor)
    if len(places) > k > 0:
        places = places[scores[places] >= np.partition(scores[places], -k)[-k]]
    return places[np.argsort(-scores[places], kind="stable")[:k]].tolist()  # type: ignore[no-any-return]
