"""A close reading of each part's likely passages, which gives each its chance of being the answer."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...library import Library
from .excerpts import excerpts_of, is_quotable
from .expecting import gives_expected
from .relevance import Match, Relevance, sizes_of, with_headings

# What each clue adds to the log-odds that a passage answers.
_CLUES = {
    "answers what is asked": 1.75,
    "answers it in its situation": 1.25,
    "has its words or their like": 15.0,
    "near the whole question": 6.0,
    "size of its document": -0.5,
    "expected kind": 0.5,
}
_VOUCHED = 0.4  # the weight of its document's chances with the other parts
_NO_ANSWER = -3.0  # the log-odds of a rival that stands for "none of these"
_SURE, _UNLIKELY = 0.68, 0.25


class Reading(NamedTuple):
    """Passages with their chances, the likeliest first."""

    chances: list[tuple[Match, float]]

    def of_section(self, match: Match) -> float:
        """Passages under one heading are no rivals: an answer may run through several."""
        place = match.evidence.document, match.evidence.headings
        return sum(p for each, p in self.chances if (each.evidence.document, each.evidence.headings) == place)

    @property
    def is_doubtful(self) -> bool:
        return self.of_section(self.chances[0][0]) < _SURE

    @property
    def is_unlikely(self) -> bool:
        return self.of_section(self.chances[0][0]) < _UNLIKELY


def read_closely(parts: Sequence[tuple[Relevance, Sequence[Match]]], library: Library) -> list[Reading | None]:
    """A reading for each part that the reader can judge. One question's answers tend to share documents."""
    odds = [_log_odds(relevance, matches, library) for relevance, matches in parts]
    by_document: list[defaultdict[str, float]] = [defaultdict(float) for _ in parts]
    for chances, own in zip(by_document, odds, strict=True):
        for match, chance in _chances(own):
            chances[match.evidence.document] += chance

    def vouched(match: Match, part: int) -> float:
        others = [each[match.evidence.document] for at, each in enumerate(by_document) if at != part]
        return _VOUCHED * math.log(0.1 + sum(others)) if others else 0.0

    return [
        Reading(_chances([(match, logit + vouched(match, part)) for match, logit in own])) if own else None
        for part, own in enumerate(odds)
    ]


def _log_odds(relevance: Relevance, matches: Sequence[Match], library: Library) -> list[tuple[Match, float]]:
    models = library.models
    matches = [match for match in matches if any(map(is_quotable, excerpts_of(match.evidence)))]
    if not (matches and relevance.is_situated and models.can_read(relevance.query)):
        return []
    if not models.can_read(with_headings(matches[0].evidence)):
        return []
    matches = [match for match in matches if models.can_read(with_headings(match.evidence))]
    evidence = [match.evidence for match in matches]
    texts = [with_headings(found) for found in evidence]
    clues: dict[str, Sequence[float]] = {
        "answers what is asked": models.read(relevance.asked, texts),
        "answers it in its situation": models.read(f"{relevance.situation} {relevance.asked}".strip(), texts),
        "has its words or their like": relevance.token_match(texts),
        "near the whole question": relevance.nearness(relevance.whole, texts),
        "size of its document": sizes_of(evidence, library),
        "expected kind": [gives_expected(relevance.part.asked, found.text) for found in evidence],
    }
    return [
        (match, sum(_CLUES[name] * values[at] for name, values in clues.items()))
        for at, match in enumerate(matches)
    ]


def _chances(odds: Sequence[tuple[Match, float]]) -> list[tuple[Match, float]]:
    total = math.exp(_NO_ANSWER) + sum(math.exp(logit) for _, logit in odds)
    return sorted(((match, math.exp(logit) / total) for match, logit in odds), key=lambda pair: -pair[1])
