"""Whether evidence answers what was asked, or only shares some words with it."""

import math
import re
from collections.abc import Sequence

from ...evidence import Evidence
from ..questions import subject_terms
from .excerpts import Excerpt
from .relevance import Match, Relevance, with_headings

_READ_CLOSELY = 6  # passages
_UNRELATED = -10.5  # the reranker's floor is about -11.4


def strength(relevance: Relevance, matches: Sequence[Match]) -> float:
    """Above zero, the passages answer. It is on the reranker's scale."""
    if not matches:
        return -20.0
    texts = [with_headings(match.evidence) for match in matches]
    if not relevance.reranks(texts[0]):
        return _by_words(relevance, texts)
    answers = max(match.answers for match in matches)
    if relevance.part.context:
        if is_foreign(relevance, matches):
            return min(answers, -6.0)
        answers = max([answers, *(each.answers for each in relevance.excerpts(matches[:_READ_CLOSELY]))])
    # The reranker marks a passage down for every word of the question that it lacks. That is unfair to
    # a long question, whose answer may take several passages.
    length = min(max(len(subject_terms(relevance.part.query)) - 5, 0), 5)
    allowance = 1.75 + 0.7 * length + 2 * (relevance.query != relevance.part.query)
    nearness = max(relevance.nearness(relevance.query, texts))
    covered = relevance.coverage("\n".join(texts[:8]))
    return answers + allowance + 10 * (nearness - 0.47) + 3 * (covered - 0.8)


def is_foreign(relevance: Relevance, matches: Sequence[Match]) -> bool:
    """Whether the passages match only a part's background, and nothing of what it asks."""
    closest = max((each.answers for each in relevance.excerpts(matches[:_READ_CLOSELY])), default=-20)
    if not (matches and relevance.reranks(with_headings(matches[0].evidence))):
        texts = [with_headings(match.evidence) for match in matches[:_READ_CLOSELY]]
        return max((relevance.coverage(text, asked_only=True) for text in texts), default=0) < 0.25
    return closest < _UNRELATED and relevance.unknown > 0.25


def confidence(strength: float) -> float:
    return round(1 / (1 + math.exp(-max(-30.0, min(30.0, strength)) / 3)), 4)


def found_in(relevance: Relevance, passages: Sequence[Evidence]) -> Excerpt | None:
    """The sentence of one document that has what is sought. A related subject is not enough."""
    for excerpt, answers, _ in relevance.excerpts(relevance.passages(passages), most=8):
        text = with_headings(excerpt.evidence, excerpt.in_context, titled=False)
        covered = relevance.coverage(text)
        denied = re.search(r"\b(?:has|contains|includes|is) no (?:[\w-]+ ){1,3}(?:clause|provision)", text)
        paraphrased = relevance.reranks(text) and answers + 6 * covered > 2
        if (covered > 0.8 or paraphrased) and not denied:
            return excerpt
    return None


def _by_words(relevance: Relevance, texts: Sequence[str]) -> float:
    if relevance.part.context and max(relevance.coverage(text, asked_only=True) for text in texts[:6]) < 0.25:
        return -6.0
    alone = max(relevance.coverage(text) for text in texts)
    together = relevance.coverage("\n".join(texts[:4]))
    length = min(max(len(subject_terms(relevance.part.query)) - 4, 0), 8)
    return 20 * (0.7 * alone + 0.3 * together - 0.56 + 0.025 * length)
