"""How well passages and their sentences answer one part of a question. docs/quote-mode.md has the method."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ...evidence import Evidence
from ...language.terms import terms
from ...library import Library
from ...library.indexing import in_context
from ...retrieval.excerpts import Excerpt, excerpts_of, is_quotable
from ..questions import Part, subject, subject_terms
from .expecting import gives_expected, has_figure
from .wording import Wording, share_of

# What each clue adds to the log-odds that a passage answers, before the reranker has read it.
_LOOKS = {
    "near the part": 9.0,
    "near what it asks": 4.0,
    "near the question's best passages": 5.0,
    "words": 2.7,
    "its document's best for the part": 6.0,
    "its document's best for the question": 6.0,
    "size of its document": -0.5,
    "figure": 1.0,
    "expected kind": 1.2,
}
_TOKENS = 65.0  # the weight of `token_match` beside those
_MATCHED = 32  # passages a part
_RERANKED = 12  # passages a part: the reranker is nearly all of the time taken
_TRUSTED = 4  # a search's first passages are read however they look
_READ_CLOSELY = 6
_HOPEFUL = 4.5  # log-odds behind the best passage
_SENTENCES = 30
_LONG_DOCUMENT = 50  # passages
_GOOD_BM25 = 8.0


class Match(NamedTuple):
    evidence: Evidence
    answers: float  # on the reranker's scale, about -10 to 10, also where there is no reranker
    score: float  # log-odds, beside other passages


class Scored(NamedTuple):
    excerpt: Excerpt
    answers: float
    score: float


class Relevance(Wording):
    def passages(self, evidence: Sequence[Evidence], trusted: int = _TRUSTED) -> list[Match]:
        """Best first. Of very many, only the first and those that look best are read."""
        read = self.likeliest(evidence, trusted, _RERANKED)
        logits = self._answers(self.query, [with_headings(found) for found, _ in read])
        # The reranker is right when it is sure, and tells little among passages that it rejects.
        matches = [
            Match(found, logit, 0.5 * look + 0.2 * logit + 0.3 * max(logit, 0))
            for (found, look), logit in zip(read, logits, strict=True)
        ]
        return sorted(matches, key=lambda match: -match.score)

    def likeliest(
        self, evidence: Sequence[Evidence], trusted: int, most: int
    ) -> list[tuple[Evidence, float]]:
        """The first `trusted` and those that look best, each with its log-odds by looks alone."""
        distinct = list({found.key: found for found in evidence}.values())
        looks = list(zip(distinct, self._looks(distinct), strict=True))
        if self.is_situated and self._library.models.can_match(self.query):
            likely = _likeliest(looks, trusted, _MATCHED)
            matched = self.token_match([with_headings(found) for found, _ in likely])
            looks = [(found, look + _TOKENS * m) for (found, look), m in zip(likely, matched, strict=True)]
        return _likeliest(looks, trusted, most)

    def excerpts(self, matches: Sequence[Match], every: bool = False) -> list[Scored]:
        """The quotable spans of the likelier passages, or of every one, best first."""
        pairs: list[tuple[Match, Excerpt]] = []
        hopeful = [match for match in matches[:_READ_CLOSELY] if match.score >= matches[0].score - _HOPEFUL]
        for match in matches if every else hopeful:
            quotable = [excerpt for excerpt in excerpts_of(match.evidence) if is_quotable(excerpt)]
            quotable.sort(key=lambda excerpt: -self.coverage(excerpt.in_context))
            pairs += [
                (match, excerpt) for excerpt in quotable[: min(_SENTENCES // 2, _SENTENCES - len(pairs))]
            ]
        embeds = self._library.models.can_embed(self.query)
        texts = [e.in_context if embeds else with_headings(e.evidence, e.in_context) for _, e in pairs]
        nearness = self.nearness(self.query, texts)
        scored = []
        for (match, excerpt), near in zip(pairs, nearness, strict=True):
            logit = self.directness(excerpt)
            score = 0.6 * match.score + 0.23 * logit + 5.6 * near
            score += 0.6 * has_figure(self.part.asked, excerpt.text)
            score += 1.1 * gives_expected(self.part.asked, excerpt.text)
            scored.append(Scored(excerpt, logit, score))
        return sorted(scored, key=lambda each: -each.score)

    def directness(self, excerpt: Excerpt) -> float:
        """How well one excerpt answers what is asked, apart from its passage."""
        text = with_headings(excerpt.evidence, excerpt.in_context)
        if self.reranks(text):
            return self._library.models.rerank(self.asked, [text])[0]
        # What the title names is true of every sentence, so the other words tell them apart.
        titled = set(terms(excerpt.evidence.title))
        rest = {term: weight for term, weight in self.asked_weights.items() if term not in titled}
        own = share_of(rest or self.asked_weights, excerpt.in_context, by_character=True)
        return 6 * self.coverage(text, asked_only=True) + 10 * own - 9

    def about(self, sentence: str) -> "Relevance":
        return Relevance(Part(sentence), self._library, self._scope)

    def nearness(self, query: str, texts: Sequence[str]) -> list[float]:
        """Cosines. Where the embedding model does not know the language, shared words stand in."""
        vectors = self._library.vectors([query, *texts]) if self._library.models.can_embed(query) else {}
        weights = self._weights_of(query) if any(text not in vectors for text in texts) else {}
        return [
            float(vectors[text] @ vectors[query])
            if text in vectors
            else 0.15 + 0.45 * share_of(weights, text)
            for text in texts
        ]

    def token_match(self, texts: Sequence[str]) -> list[float]:
        """How nearly each word that is asked has its like in each text: "fare" in "ticket".

        Where the embedding model gives no vectors of tokens, shared words stand in.
        """
        if not self._library.models.can_match(self.query):
            return [0.48 + 0.27 * self.coverage(text, asked_only=True) for text in texts]
        return self._library.models.match(self.situation, self.asked, texts)

    def reranks(self, text: str) -> bool:
        return self._library.models.can_rerank(self.part.query) and self._library.models.can_rerank(text)

    def _weights_of(self, query: str) -> dict[str, float]:
        return self._library.rarity(subject_terms(query), self._scope) or self._weights

    def _looks(self, evidence: Sequence[Evidence]) -> list[float]:
        """What can be told of each passage without the reranker.

        A lay question may share no word with its answer, so the passage's company counts too: its document,
        and the passages that fit the whole question best.
        """
        texts = [with_headings(found) for found in evidence]
        near = self.nearness(self.query, texts)
        for_part = _fit(near, self._by_words(self.query, evidence))
        for_whole = _fit(self.nearness(self.whole, texts), self._by_words(self.whole, evidence))
        leading = [text for _, text in sorted(zip(for_whole, texts, strict=True), reverse=True)[:3]]
        models, documents = self._library.models, [found.document for found in evidence]
        theme = [self.nearness(text, texts) for text in leading if models.can_embed(text)] or [near]
        clues: dict[str, Sequence[float]] = {
            "near the part": near,
            "near what it asks": self.nearness(self.asked, texts),
            "near the question's best passages": [fmean(each) for each in zip(*theme, strict=True)],
            "words": self._by_words(self.asked, evidence),
            "its document's best for the part": _best_of_document(documents, for_part),
            "its document's best for the question": _best_of_document(documents, for_whole),
            "size of its document": sizes_of(evidence, self._library),
            "figure": [has_figure(self.part.asked, found.text) for found in evidence],
            "expected kind": [gives_expected(self.part.asked, found.text) for found in evidence],
        }
        return weighed(clues, _LOOKS)

    def _by_words(self, query: str, evidence: Sequence[Evidence]) -> list[float]:
        """From 0 to 1."""
        hits = self._library.search(subject(query) or query, 60, "words", self._scope)
        best = max([_GOOD_BM25, *(hit.score for hit in hits)])
        scores = {hit.key: hit.score / best for hit in hits}
        return [
            scores.get(found.key, 0.0) if found.kind == "document" else self.coverage(found.text)
            for found in evidence
        ]

    def _answers(self, query: str, texts: Sequence[str]) -> list[float]:
        reranked = [text for text in texts if self.reranks(text)]
        logits = dict(zip(reranked, self._library.models.rerank(query, reranked), strict=True))
        return [logits[text] if text in logits else 16 * self.coverage(text) - 9 for text in texts]


def with_headings(evidence: Evidence, text: str | None = None, titled: bool = True) -> str:
    """A passage, or some text from it, as the library shows it to the reranker, whose scores are reused."""
    if text is not None:
        return in_context(evidence.title if titled else "", evidence.headings[-1:], "", text)
    return in_context(
        evidence.title, evidence.headings, evidence.lead.text if evidence.lead else "", evidence.text
    )


def weighed(clues: Mapping[str, Sequence[float]], weights: Mapping[str, float]) -> list[float]:
    """Each passage's log-odds. A clue has a value for every passage."""
    return [
        sum(weights[name] * value for name, value in zip(clues, values, strict=True))
        for values in zip(*clues.values(), strict=True)
    ]


def sizes_of(evidence: Sequence[Evidence], library: Library) -> list[float]:
    """The logarithm of each one's document's length. A long document has many chances to match by luck."""
    documents = [found.document for found in evidence]
    sizes = {info.document: info.passages for info in library.documents(documents)}
    return [math.log(min(sizes.get(document, 8), _LONG_DOCUMENT)) for document in documents]


def _likeliest(looks: list[tuple[Evidence, float]], trusted: int, most: int) -> list[tuple[Evidence, float]]:
    return [*looks[:trusted], *sorted(looks[trusted:], key=lambda pair: -pair[1])][:most]


def _fit(nearness: Sequence[float], words: Sequence[float]) -> list[float]:
    return [near + 0.1 * share for near, share in zip(nearness, words, strict=True)]


def _best_of_document(documents: Sequence[str], scores: Sequence[float]) -> list[float]:
    best = dict(sorted(zip(documents, scores, strict=True), key=lambda pair: pair[1]))
    return [best[document] for document in documents]
