"""The passages of one document that may fill a cell, each with its features and its best sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..evidence import Passage
from ..language.detect import language_of
from ..language.terms import terms
from ..library import DocumentInfo, Library
from ..library.indexing import in_context
from ..library.similarity import Similarity
from ..library.vectors import Vector
from ..retrieval import Query
from ..retrieval.excerpts import Excerpt, excerpts_of, is_clean
from ..retrieval.features import Scorer, bm25_of, coverage, passage_features, passage_text
from ..retrieval.weights import Column as Scores
from ..schemas import ColumnKind
from .values import TYPED, typed_values

_BY_WORDS, _BY_VECTORS, _RERANKED, _READ = 3, 3, 7, 4  # passages
_WITH_VALUE, _SCANNED = 2, 60  # passages that have a date, a duration or an amount, and those looked at
OPENING_CHARS = 3000
_SAMPLE = 3000  # characters that tell a document's language
_SHARED = ("words", "coverage", "sentence coverage", "phrases", "heading", "answer type", "length")


class Exemplar(NamedTuple):
    """A clause that fills the same column in another document."""

    document: str
    text: str
    confidence: float


class RankedSentence(NamedTuple):
    excerpt: Excerpt
    features: dict[str, float]


@dataclass
class Candidate:
    passage: Passage
    features: dict[str, float]
    sentences: list[RankedSentence] = field(default_factory=list)


class Document:
    """What the columns share of one document."""

    def __init__(self, library: Library, info: DocumentInfo) -> None:
        self.library, self.info = library, info
        passages = library.passages(info.document)
        self.passages = [passage for passage in passages if not passage.comment]
        self.comments = [passage for passage in passages if passage.comment]
        self._vectors: dict[Similarity, Vector] = {}
        self._gives: dict[tuple[ColumnKind, int], bool] = {}

    @cached_property
    def language(self) -> str:
        return language_of(" ".join(passage.text for passage in self.passages[:20])[:_SAMPLE])

    @cached_property
    def term_counts(self) -> list[Counter[str]]:
        return [Counter(terms(p.text) + 2 * terms(" ".join(p.headings[-1:]))) for p in self.passages]

    def gives(self, kind: ColumnKind, at: int) -> bool:
        """Whether a passage has a value of this kind."""
        if (kind, at) not in self._gives:
            self._gives[kind, at] = bool(typed_values(kind, self.passages[at].text))
        return self._gives[kind, at]

    def vectors(self, similarity: Similarity) -> Vector:
        if similarity not in self._vectors:
            self._vectors[similarity] = similarity.stored_vectors([passage_text(p) for p in self.passages])
        return self._vectors[similarity]


class ColumnSearch:
    """One column's query in one document."""

    def __init__(
        self, query: Query, kind: ColumnKind, document: Document, exemplars: Sequence[Exemplar] = ()
    ) -> None:
        self._query, self._kind, self._document = query, kind, document
        self.english = query.language == document.language == "en"
        self._scorer = Scorer(document.library, query, self.english)
        self._exemplars = exemplars

    @property
    def models(self) -> str:
        """The costliest that can take part."""
        return "words" if not self._scorer.reranks else "reader" if self.english else "reranker"

    def first_stage(self, count: int = _RERANKED) -> list[Candidate]:
        """The best by words and by vectors, and the passage that is most like the exemplars."""
        passages, similarity = self._document.passages, self._scorer.similarity
        if not passages:
            return []
        words = np.array([bm25_of(self._query.terms, counts) for counts in self._document.term_counts])
        scores = {"words": words / max(words.max(), sum(t.weight for t in self._query.terms) / 4, 1e-9)}
        chosen, fused = _best(words, _BY_WORDS), scores["words"]
        if similarity:
            vectors = self._document.vectors(similarity)
            scores["nearness"] = similarity.scaled(vectors @ similarity.vectors([self._query.text])[0])
            chosen, fused = chosen + _best(scores["nearness"], _BY_VECTORS), fused + 2 * scores["nearness"]
        if self._kind in TYPED:
            valued = (at for at in _best(fused, _SCANNED) if self._document.gives(self._kind, at))
            chosen = [*islice(valued, _WITH_VALUE), *chosen]
        chosen = list(dict.fromkeys([*chosen, *_best(fused, count)]))[:count]
        if self._kind in ("date", "name"):  # the first page defines them, in few of the column's words
            first = [at for at, passage in enumerate(passages[:_SCANNED]) if passage.start < OPENING_CHARS]
            first = [at for at in first if self._kind == "name" or self._document.gives("date", at)]
            chosen = list(dict.fromkeys([*chosen, *sorted(first, key=lambda at: -fused[at])[:1]]))
        if self._exemplars:
            scores["likeness"] = self._likeness(vectors)
            chosen = list(dict.fromkeys([*chosen, *_best(scores["likeness"], 1)]))
        shared = passage_features(self._query, [passages[at] for at in chosen])
        if self._kind == "date":  # for a search, a period of time is as good
            shared["answer type"] += [self._document.gives("date", at) for at in chosen]
            shared["answer type"] /= 2
        return [
            Candidate(
                passages[at],
                {name: float(shared[name][row]) for name in _SHARED}
                | {name: float(column[at]) for name, column in scores.items()},
            )
            for row, at in enumerate(chosen)
        ]

    def candidates(self) -> list[Candidate]:
        """The few that are worth the slower models. Each has at least one sentence."""
        found = [each for each in self.first_stage() if _quotable(each.passage)]
        if self._scorer.reranks:
            _add(found, "reranker", self._scorer.rerank([_text(each.passage) for each in found]))
        kept = sorted(found, key=_promise, reverse=True)[:_READ]
        if self._exemplars and found:
            likest = max(found, key=lambda each: each.features["likeness"])
            kept += [likest] if likest not in kept else []
        if self.models == "reader":
            _add(kept, "reader", self._scorer.read([_text(each.passage) for each in kept]))
        for each in kept:
            each.sentences = self._sentences(each.passage)
            for name in each.sentences[0].features.keys() - {"length"}:
                each.features[f"sentence {name}"] = max(s.features[name] for s in each.sentences)
        return kept

    def _sentences(self, passage: Passage) -> list[RankedSentence]:
        """A reranker adds nothing to these features."""
        found = [
            RankedSentence(
                each,
                {
                    "coverage": coverage(self._query.terms, set(terms(each.in_context))),
                    "length": float(np.log(min(len(each.text), 400) / 400)),
                },
            )
            for each in _quotable(passage)
        ]
        if similarity := self._scorer.similarity:
            texts = [each.excerpt.in_context for each in found]
            _add(found, "nearness", self._scorer.nearness(texts))
            if self._exemplars:
                _add(found, "likeness", self._likeness(np.stack(similarity.vectors(texts))))
        return found

    def _likeness(self, vectors: Vector) -> Scores:
        """The mean cosine with the exemplars, the surer ones counting for more."""
        assert self._scorer.similarity
        examples = np.stack(self._scorer.similarity.vectors([each.text for each in self._exemplars]))
        weights = np.array([each.confidence for each in self._exemplars])
        return self._scorer.similarity.scaled(vectors @ examples.T @ (weights / weights.sum())).astype(float)


def _text(passage: Passage) -> str:
    """Without the title, which all of a document's passages share."""
    headings = [heading for heading in passage.headings[-1:] if heading != passage.title]
    return in_context("", headings, passage.lead.text if passage.lead else "", passage.text)


def _quotable(passage: Passage) -> list[Excerpt]:
    clean = [each for each in excerpts_of(passage) if is_clean(each) and "[deleted: " not in each.text[:12]]
    return [each for each in clean if each.form != "header" and len(terms(each.text)) > 1] or clean


def _promise(candidate: Candidate) -> float:
    known = candidate.features
    by_words = known["words"] + known["heading"] + known["answer type"]
    return by_words + 2 * known.get("nearness", 0) + 0.2 * known.get("reranker", 0)


def _add(rows: Sequence[Candidate | RankedSentence], name: str, values: Scores) -> None:
    for row, value in zip(rows, values, strict=True):
        row.features[name] = float(value)


def _best(scores: Scores, count: int) -> list[int]:
    return [int(at) for at in np.argsort(-scores, kind="stable")[:count]]
