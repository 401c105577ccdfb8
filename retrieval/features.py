"""What can be measured of a passage, or of one of its sentences, against a query."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..evidence import Evidence
from ..language.terms import terms
from ..library import Library
from ..library.indexing import in_context
from .answer_types import gives, has_quantity
from .excerpts import Excerpt
from .query import Query, Term
from .weights import Column, Features, columns

_K1, _B, _USUAL_LENGTH = 1.2, 0.6, 80  # BM25's constants, and a passage's length in terms
_FIGURES = ("amount", "number")


class Scorer:
    """The local models that suit a query and passages in some language. Any may be missing."""

    def __init__(self, library: Library, query: Query, english: bool) -> None:
        self._models, self._query = library.models, query
        self.similarity = library.similarity(multilingual=not english)
        self._multilingual = not english and self._models.needs_multilingual("rerank_model")
        self.reranks, self.english = self._models.enabled, english

    def nearness(self, texts: Sequence[str], asked_only: bool = False) -> Column:
        assert self.similarity is not None
        query = self._query.asked if asked_only else self._query.text
        return self.similarity.to_texts(query, texts).astype(np.float64)

    def rerank(self, texts: Sequence[str]) -> Column:
        return np.array(self._models.rerank(self._query.text, texts, self._multilingual))

    def read(self, texts: Sequence[str]) -> Column:
        return np.array(self._models.read(self._query.text, texts))


def passage_features(query: Query, passages: Sequence[Evidence]) -> Features:
    """Those that need no model."""
    features = columns([_of_passage(query, passage) for passage in passages])
    # Against the best passage, unless even that has little of the question.
    for name, own in (("words", query.terms), ("context words", query.context_terms)):
        features[name] /= max(features[name].max(), sum(term.weight for term in own) / 4, 1e-9)
    features["document's words"] = best_of_document(passages, features["words"] + features["context words"])
    return features


def _of_passage(query: Query, passage: Evidence) -> dict[str, float]:
    title, headings = _terms(f"{passage.title} {passage.name}"), _terms(" ".join(passage.headings[-2:]))
    body = _terms(f"{passage.lead.text[:300]}\n{passage.text}" if passage.lead else passage.text)
    counts = Counter(body + 2 * _terms(in_context(passage.title, passage.headings, "", "")))
    lines = [set(_terms(line)) for line in passage.text.replace(". ", "\n").split("\n")]
    figures = sum(term[0].isdigit() for term in body) / max(1, len(body))
    wanted = list(pairwise(query.terms))
    adjacent = set(pairwise(headings + body))
    return {
        "words": bm25_of(query.terms, counts),
        "context words": bm25_of(query.context_terms, counts),
        "coverage": coverage(query.terms, counts.keys()),
        "sentence coverage": max(coverage(query.terms, line) for line in lines),
        "phrases": sum(any((x, y) in adjacent for x in a.forms for y in b.forms) for a, b in wanted)
        / max(1, len(wanted)),
        "heading": coverage(query.terms, set(headings) - set(title)),
        "heading in context": _share(headings, query.context_terms),
        "title": coverage((*query.terms, *query.context_terms), title),
        "answer type": gives(query.answer_type, passage.text),
        "quantity": has_quantity(passage.text),
        "figures": min(figures, 0.5),
        "figures wanted": min(figures, 0.5) * (query.answer_type in _FIGURES),
        "length": math.log(min(len(passage.text), 1000) / 1000 + 0.01),
    }


def sentence_features(query: Query, excerpts: Sequence[Excerpt]) -> Features:
    """Those that need no model, for the sentences and rows of one passage."""
    source = excerpts[0].evidence
    # What the title and headings say is true of every sentence, so the other words tell them apart.
    above = set(_terms(in_context(source.title, source.headings, "", "")))
    rest = [term for term in query.terms if term.forms.isdisjoint(above)]
    rows = []
    for number, excerpt in enumerate(excerpts):
        own = _terms(excerpt.text)
        rows.append(
            {
                "coverage": coverage(query.terms, _terms(excerpt.in_context)),
                "own coverage": coverage(rest, own),
                "context coverage": coverage(query.context_terms, own),
                "row label": _share(_terms("".join(excerpt.cells[:1])), query.terms),
                "answer type": gives(query.answer_type, excerpt.text),
                "quantity": has_quantity(excerpt.text),
                "first": number == 0,
                "length": math.log(min(len(excerpt.text), 400) / 400),
            }
        )
    features = columns(rows)
    features["after a match"] = np.concatenate([[0], features["coverage"][:-1]])
    return features


def coverage(wanted: Sequence[Term], present: Collection[str]) -> float:
    """The share of the terms that are present, rare ones counting most."""
    found = sum(term.weight for term in wanted if not term.forms.isdisjoint(present))
    return found / (sum(term.weight for term in wanted) or 1)


def best_of_document(passages: Sequence[Evidence], values: Column) -> Column:
    best = {passages[at].document: values[at] for at in np.argsort(values)}
    return np.array([best[passage.document] for passage in passages])


def passage_text(passage: Evidence) -> str:
    """As it was embedded."""
    return in_context(
        passage.title, passage.headings, passage.lead.text if passage.lead else "", passage.text
    )


def sentence_text(excerpt: Excerpt) -> str:
    source = excerpt.evidence
    return in_context("", source.headings[-1:] or [source.title], "", excerpt.in_context[:600])


def bm25_of(wanted: Sequence[Term], counts: Counter[str]) -> float:
    damping = _K1 * (1 - _B + _B * counts.total() / _USUAL_LENGTH)
    uses = (sum(counts[form] for form in term.forms) for term in wanted)
    return sum(term.weight * used / (used + damping) for term, used in zip(wanted, uses, strict=True))


def _share(words: Sequence[str], wanted: Sequence[Term]) -> float:
    """How much of a label the question has."""
    return sum(any(word in term.forms for term in wanted) for word in words) / max(1, len(words))


@lru_cache(4096)
def _terms(text: str) -> list[str]:
    return terms(text)
