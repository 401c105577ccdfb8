"""Whether evidence answers what was asked, or only shares some words with it."""

import math
import re
from collections.abc import Sequence

from ...evidence import Evidence
from ...retrieval.excerpts import Excerpt, excerpts_of, is_quotable
from ..questions import subject_terms
from .relevance import Match, Relevance, with_headings
from .wording import is_han

_READ_CLOSELY = 6  # passages
_RELATED = 0.3  # cosine
_DENIED = re.compile(r"\b(?:has|contains|includes|is) no (?:[\w-]+ ){1,3}(?:clause|provision)")
_UNRELATED = -9.0  # the reranker's floor is about -11.4


def strength(relevance: Relevance, matches: Sequence[Match]) -> float:
    """Above zero, the passages answer. It is on the reranker's scale."""
    if not matches:
        return -20.0
    texts = [with_headings(match.evidence) for match in matches]
    if not relevance.reranks(texts[0]):
        return _by_words(relevance, matches[0].evidence, texts)
    answers = max(match.answers for match in matches)
    # The reranker marks a passage down for every word of the question that it lacks. That is unfair to
    # a long question, whose answer may take several passages.
    length = min(max(len(subject_terms(relevance.part.query)) - 5, 0), 5)
    allowance = 1.75 + 0.7 * length + 2 * (relevance.query != relevance.part.query)
    if relevance.part.context:
        if is_foreign(relevance, matches):
            return min(answers, -6.0)
        # A situation told in lay words shares few with its answer, so sentences are read without it.
        closest = relevance.excerpts(matches)
        if len(subject_terms(relevance.part.asked)) > 1:
            answers = max([answers, *(each.answers for each in closest)])
        near = relevance.nearness(relevance.query, [each.excerpt.in_context for each in closest])
        allowance += 2 + 15 * (max(near, default=0.0) - 0.45)
    nearness = max(relevance.nearness(relevance.query, texts))
    covered = relevance.coverage("\n".join(texts[:8]))
    return answers + allowance + 10 * (nearness - 0.47) + 3 * (covered - 0.8)


def is_foreign(relevance: Relevance, matches: Sequence[Match]) -> bool:
    """Whether the passages match only a part's background, and nothing of what it asks."""
    texts = [with_headings(match.evidence) for match in matches[:_READ_CLOSELY]]
    covered = max((relevance.coverage(text, asked_only=True) for text in texts), default=0)
    if not (texts and relevance.reranks(texts[0])):
        return covered < 0.25
    if covered > 0.05 or relevance.unknown < 0.25:
        return False
    closest = relevance.excerpts(matches)
    near = relevance.nearness(relevance.asked, [each.excerpt.in_context for each in closest])
    return all(each.answers < _UNRELATED for each in closest) and max(near, default=0) < _RELATED + 0.04


def is_on_subject(relevance: Relevance, matches: Sequence[Match], sure: float) -> bool:
    """Whether one part's passages show that the library is about what the whole question is about."""
    texts = [with_headings(match.evidence) for match in matches]
    if sure >= 0 or not texts or not relevance.reranks(texts[0]):
        return sure >= 0
    return sure + 25 * (max(relevance.nearness(relevance.whole, texts)) - 0.42) > -2.5


def is_doubtful(relevance: Relevance, quoted: Sequence[Excerpt], sure: float) -> bool:
    """Whether the quotes may fit a part's situation without answering it, which the reader must be told."""
    if not relevance.part.context or not relevance.reranks(quoted[0].text):
        return sure < -2
    direct = max(map(relevance.directness, quoted))
    return sure + min(direct + 5, 2) < 0 and sure < 4


def confidence(strength: float) -> float:
    return round(1 / (1 + math.exp(-max(-30.0, min(30.0, strength)) / 3)), 4)


def found_in(relevance: Relevance, passages: Sequence[Evidence]) -> Excerpt | None:
    """The sentence of one document that has what is sought. A related subject is not enough."""
    quotable = [
        excerpt
        for passage in passages
        for excerpt in excerpts_of(passage)
        if is_quotable(excerpt) and not _DENIED.search(excerpt.text)
    ]

    def covered(excerpt: Excerpt) -> float:
        return relevance.coverage(with_headings(excerpt.evidence, excerpt.in_context, titled=False))

    # Its own words count before its heading's, and the first of a section states the rule.
    quotable.sort(key=lambda each: (-covered(each) - relevance.coverage(each.text), bool(each.start)))
    if quotable and covered(quotable[0]) > 0.8:
        return quotable[0]
    likely = sorted(passages, key=lambda each: -relevance.nearness(relevance.query, [with_headings(each)])[0])
    for passage in likely[:2]:
        text = with_headings(passage)
        if relevance.reranks(text) and relevance.nearness(relevance.query, [text])[0] > _RELATED:
            own = [excerpt for excerpt in quotable if excerpt.evidence is passage][:4]
            for excerpt in own:
                if relevance.directness(excerpt) + 6 * covered(excerpt) > 2:
                    return excerpt
    return None


def _by_words(relevance: Relevance, best: Evidence, texts: Sequence[str]) -> float:
    if relevance.part.context and max(relevance.coverage(text, asked_only=True) for text in texts[:6]) < 0.25:
        return -6.0
    alone = max(relevance.coverage(text) for text in texts)
    together = relevance.coverage("\n".join(texts[:4]))
    length = min(max(len(subject_terms(relevance.part.query)) - 4, 0), 8)
    # An English word that no document uses is telling. A pair of Chinese characters may be no word at all.
    unknown = 0.0 if is_han(relevance.part.query) else relevance.unknown
    # A Chinese answer often lacks the question's abstract noun, so a document about its subject is trusted.
    named = is_han(best.title) and best.title in relevance.part.query
    share = 0.7 * alone + 0.3 * together + 0.15 * named - 0.3 * unknown
    bar = 0.6 if is_han(relevance.part.query) else 0.56
    return 20 * (share - bar + 0.025 * length)
