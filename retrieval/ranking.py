"""Rank candidates by a cascade of fitted models, and give each passage its probability of answering.

Each stage adds costlier features for fewer passages. The last one decides the order, and a second model
turns its best passages' features into the probability that the answer is among them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..checking.versions import superseded
from ..evidence import Evidence
from ..language.terms import terms
from .features import Scorer, best_of_document, passage_features, passage_text, sentence_text
from .query import Query
from .selection import likeliest_sentence
from .weights import Column, Features, logits, probability

SHOWN = 3  # the confidence is the probability that one of this many best passages answers
_RERANKED, _READ = 16, 8
_KEPT_BY_WORDS = {_RERANKED: 3, _READ: 1}
_CLEAR_LEAD = 4.0  # log-odds
_SAME_SUBJECT, _OTHER_SUBJECT_BELOW = 1.3, 0.3  # nearness
# Log-odds that are set and not fitted, because they state a preference.
_REPLACED, _NOT_IN_FORCE, _LESS_LIKELY, _COMMENT, _POINTED_TO = -2.5, -0.7, -1.5, -2.0, 2.5


@dataclass
class Stage:
    model: str
    passages: list[Evidence]
    features: Features
    prior: Column
    isolation: float = 0.0  # of the best passage, from 0 to 1

    @property
    def scores(self) -> Column:
        return np.asarray(logits(self.model, self.features) + self.prior)

    @property
    def order(self) -> list[int]:
        return np.argsort(-self.scores, kind="stable").tolist()  # type: ignore[no-any-return]

    def subset(self, model: str, rows: Sequence[int]) -> "Stage":
        features = {name: column[rows] for name, column in self.features.items()}
        return Stage(model, [self.passages[at] for at in rows], features, self.prior[rows], self.isolation)

    def narrowed(self, model: str, count: int) -> "Stage":
        """The best rows. The best keyword hits always go on."""
        words = self.features["words"]
        by_words = [at for at in np.argsort(-words, kind="stable")[: _KEPT_BY_WORDS[count]] if words[at]]
        return self.subset(model, list(dict.fromkeys([*by_words, *self.order]))[:count])


def stages(query: Query, passages: Sequence[Evidence], scorer: Scorer, known: Features) -> list[Stage]:
    """`known` has the features that came from the index: nearness, and what the entity graph says."""
    features = passage_features(query, passages) | known
    prior = _priors(query, passages)
    if scorer.similarity is None:
        return [Stage("words", list(passages), features, prior)]
    if "nearness" not in features:
        features["nearness"] = scorer.nearness([passage_text(passage) for passage in passages])
    features["document's nearness"] = best_of_document(passages, features["nearness"])
    kind = "" if scorer.english else "multilingual "
    found = [Stage(f"{kind}vectors", list(passages), features, prior)]
    if not scorer.reranks:
        return found

    found.append(stage := found[-1].narrowed(f"{kind}reranker", _RERANKED))
    stage.features["reranker"] = scorer.rerank([passage_text(passage) for passage in stage.passages])
    # It is right when it is sure, and tells little among passages that it rejects.
    stage.features["reranker sure"] = np.maximum(stage.features["reranker"], 0)

    found.append(stage := stage.narrowed(f"{kind}reader", _READ))
    sentences = [likeliest_sentence(query, passage, scorer) for passage in stage.passages]
    texts = [
        sentence_text(each) if each else passage_text(p)
        for each, p in zip(sentences, stage.passages, strict=True)
    ]
    stage.features["sentence nearness"] = scorer.nearness(texts, asked_only=True)
    stage.features["sentence reranker"] = scorer.rerank(texts)
    if scorer.english:
        stage.features["reader"] = scorer.read([passage_text(passage) for passage in stage.passages])
    return found


def isolation(stage: Stage, scorer: Scorer) -> float:
    """From 0 if other passages are about the best one's subject, to 1 if none is.

    A library that treats a subject at length may well answer in other words than the question's. A stray
    paragraph seldom does, so there the reranker's word counts for more.
    """
    first, *others = (passage_text(stage.passages[at]) for at in stage.order)
    if scorer.similarity is None or len(others) < _READ - 1:
        return 0.0
    neighbours = np.sort(scorer.similarity.to_texts(first, others))[-SHOWN:].mean()
    return float(np.clip((_SAME_SUBJECT - neighbours) / _OTHER_SUBJECT_BELOW, 0, 1))


def scored(query: Query, cascade: Sequence[Stage], same_language: bool) -> list[Evidence]:
    """Best first. The best passage's score is the confidence, and the others' fall off with their odds."""
    last = cascade[-1]
    ceiling = probability(f"{last.model} confidence", confidence_features(query, last, same_language))
    ranked: dict[str, Evidence] = {}
    for stage in reversed(cascade):
        scores = stage.scores
        rest = [at for at in stage.order if stage.passages[at].key not in ranked]
        for at in rest:
            score = ceiling * math.exp(scores[at] - scores[rest[0]])
            ranked[stage.passages[at].key] = stage.passages[at].model_copy(update={"score": score})
        ceiling = min(passage.score for passage in ranked.values()) / 2
    return list(ranked.values())


def confidence_features(query: Query, stage: Stage, same_language: bool) -> dict[str, float]:
    order, scores = stage.order, stage.scores
    weight = sum(term.weight for term in query.terms) or 1
    covered = stage.features["coverage"][order[0]]
    features = {
        # With no rivals to stand out from, it leads by as much as it has of the question.
        "lead": min(_CLEAR_LEAD, scores[order[0]] - scores[order[SHOWN]])
        if len(order) > SHOWN
        else _CLEAR_LEAD * covered**2,
        "unknown words": same_language * sum(term.weight for term in query.terms if not term.known) / weight,
        "matched terms": math.log(1 + covered * min(len(query.terms), 12)),
        "same language": same_language,
    }
    for name in ("coverage", "sentence coverage", "phrases", "heading", "title", "answer type"):
        features[name] = stage.features[name][order[0]]
    for name in ("nearness", "reranker", "reranker sure", "reader", "sentence nearness", "sentence reranker"):
        if name in stage.features:
            features[name] = stage.features[name][order[:SHOWN]].max()
    features["lead with unknown words"] = features["lead"] * features["unknown words"]
    if "reranker" in features:
        features["isolated"] = stage.isolation
        for name in filter(features.__contains__, ("reranker", "sentence reranker", "reader")):
            features[f"{name} if isolated"] = stage.isolation * features[name]
    return {name: float(value) for name, value in features.items()}


def outdated(query: Query, passages: Sequence[Evidence]) -> set[str]:
    """The documents that are not in force, unless the question is about them."""
    if query.about_the_past:
        return set()
    marked = {passage.document for passage in passages if passage.status != "current"}
    return (marked | superseded(passages)) - query.limits.dated


def _is_named(heading: str, query: Query) -> bool:
    """Whether the instructions say to look under this heading."""
    words = set(terms(heading)) if query.instruction_terms else set()
    return len(words & query.instruction_terms) >= max(2, len(words) / 2)


def _priors(query: Query, passages: Sequence[Evidence]) -> Column:
    old = outdated(query, passages)
    return np.array(
        [
            (_NOT_IN_FORCE if p.status in ("draft", "deprecated") else _REPLACED) * (p.document in old)
            + _LESS_LIKELY * (p.document in query.limits.less_likely)
            + _COMMENT * p.comment
            + _POINTED_TO * any(_is_named(heading, query) for heading in p.headings[-3:])
            for p in passages
        ]
    )
