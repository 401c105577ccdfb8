"""A close reading of each part's likely passages, which gives each its chance of being the answer."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...evidence import Evidence
from ...library import Library
from ...retrieval.excerpts import excerpts_of, is_quotable
from ..questions import is_question
from .expecting import gives_expected, has_figure
from .relevance import Match, Relevance, sizes_of, weighed, with_headings

# What each clue adds to the log-odds that a passage answers.
_CLUES = {
    "answers what is asked": 3.0,
    "has its words or their like": 15.0,
    "near the whole question": 9.0,
    "size of its document": -0.5,
    "figure": 0.4,
    "expected kind": 0.8,
}
_IN_CONTEXT = 1.25  # the weight of what the reader's score gains when it is also told the situation
_VOUCHED = 0.6  # the weight of its document's chances with the other parts
_NO_ANSWER = -2.0  # the log-odds of a rival that stands for "none of these"
_READ, _READ_TWICE = 22, 11  # passages a part

# The share of the best passage's chance that earns a quote, by where the rival stands.
_IN_SECTION, _IN_DOCUMENT, _ELSEWHERE = 0.02, 0.06, 0.18
_SECTIONS = 3
_LONGEST_SECTION = 4000  # characters
_SURE, _UNLIKELY = 0.72, 0.3  # the best section's chance
_FLUENT, _PLAIN, _VAGUE, _SILENT = 0.75, 0.55, 0.48, 0.36  # directness

Odds = tuple[Evidence, float]


class Reading(NamedTuple):
    chances: list[Odds]  # the likeliest first
    directness: float  # how plainly the best passage speaks to what is asked
    is_plain: bool  # it answers in so many words, so a rival is only a second answer

    @property
    def is_doubtful(self) -> bool:
        return self._falls_short_of(_SURE)

    @property
    def is_unlikely(self) -> bool:
        return self._falls_short_of(_UNLIKELY)

    @property
    def is_silent(self) -> bool:
        """The best passage is on the part's subject, and says nothing of what it asks."""
        return self.directness < _SILENT

    def of_section(self, found: Evidence) -> float:
        """Passages under one heading are no rivals: an answer may run through several."""
        return sum(chance for each, chance in self.chances if _adjoin(each, found))

    def worth_quoting(self) -> list[Evidence]:
        """More of what answers is worth more to a reader than a stray line from another document."""
        best, most = self.chances[0]

        def least(found: Evidence) -> float:
            if _adjoin(found, best):
                return _IN_SECTION
            return _IN_DOCUMENT if found.document == best.document else _ELSEWHERE

        rivals = [found for found, chance in self.chances if chance >= most * least(found)]
        leads = [f for at, f in enumerate(rivals) if not any(_adjoin(f, better) for better in rivals[:at])]
        return [found for found in rivals if any(_adjoin(found, lead) for lead in leads[:_SECTIONS])]

    def _falls_short_of(self, chance: float) -> bool:
        return not self.is_plain and (
            self.directness < _VAGUE or self.of_section(self.chances[0][0]) < chance
        )


def ranked_closely(relevance: Relevance, evidence: Sequence[Evidence], library: Library) -> list[Evidence]:
    """The best of many passages, each with its log-odds as its score. Empty if the reader cannot judge."""
    if not _is_readable(relevance, library):
        return []
    odds = _log_odds(relevance, [found for found, _ in relevance.likeliest(evidence, 0, _READ)], library)
    return [found.model_copy(update={"score": logit}) for found, logit in odds]


def read_closely(
    parts: Sequence[tuple[Relevance, Sequence[Evidence]]], library: Library
) -> list[Reading | None]:
    """A reading for each part that the reader can judge. Each part's passages come best first."""
    odds = [_log_odds(*part, library) if _is_readable(part[0], library) else [] for part in parts]
    chances = [_chances(_vouched(own, [each for each in odds if each is not own])) for own in odds]
    direct = [_directness(part[0], own[0][0]) if own else 0 for part, own in zip(parts, chances, strict=True)]
    # Lay words are far from their answer too. But who has the documents' words for one part has them for all.
    allowance = 1.25 * max(0, _FLUENT - max(direct, default=0))
    return [
        Reading(own, directness + allowance, not relevance.is_told and directness > _PLAIN) if own else None
        for (relevance, _), own, directness in zip(parts, chances, direct, strict=True)
    ]


def _is_readable(relevance: Relevance, library: Library) -> bool:
    return relevance.is_situated and library.models.can_read(relevance.query)


def _log_odds(relevance: Relevance, evidence: Sequence[Evidence], library: Library) -> list[Odds]:
    """Best first. Empty if the first passage is in a language that the reader does not know."""
    known = [found for found in evidence if library.models.can_read(with_headings(found))]
    if not known or known[0] is not evidence[0]:
        return []
    known = [found for found in known if any(map(is_quotable, excerpts_of(found)))]
    texts = [with_headings(found) for found in known]
    alone = library.models.read(relevance.asked, texts)
    clues: dict[str, Sequence[float]] = {
        "answers what is asked": alone,
        "has its words or their like": relevance.token_match(texts),
        "near the whole question": relevance.nearness(relevance.whole, texts),
        "size of its document": sizes_of(known, library),
        "figure": [has_figure(relevance.part.asked, found.text) for found in known],
        "expected kind": [gives_expected(relevance.part.asked, found.text) for found in known],
    }
    logits = weighed(clues, _CLUES)
    best = sorted(range(len(texts)), key=lambda at: _IN_CONTEXT * alone[at] - logits[at])[:_READ_TWICE]
    told = library.models.read(f"{relevance.situation} {relevance.asked}".strip(), [texts[at] for at in best])
    weight = _weight_of_context(relevance)
    odds = [(known[at], logits[at] + weight * (t - alone[at])) for at, t in zip(best, told, strict=True)]
    return sorted(odds, key=lambda pair: -pair[1])


def _weight_of_context(relevance: Relevance) -> float:
    if not relevance.is_told:  # a subject borrowed from an earlier part draws towards that part's answer
        return _IN_CONTEXT / 2
    asks = relevance.part.asked.endswith("?") or is_question(relevance.part.asked)
    return _IN_CONTEXT if asks else _CLUES["answers what is asked"]  # one case of a list asks nothing alone


def _vouched(own: Sequence[Odds], others: Sequence[Sequence[Odds]]) -> Sequence[Odds]:
    """The answers to one question tend to share documents."""
    if not any(others):
        return own
    documents: defaultdict[str, float] = defaultdict(float)
    for other in others:
        for found, chance in _chances(other):
            documents[found.document] += chance
    return [(found, logit + _VOUCHED * math.log(0.1 + documents[found.document])) for found, logit in own]


def _chances(odds: Sequence[Odds]) -> list[Odds]:
    total = math.exp(_NO_ANSWER) + sum(math.exp(logit) for _, logit in odds)
    return sorted(((found, math.exp(logit) / total) for found, logit in odds), key=lambda pair: -pair[1])


def _directness(relevance: Relevance, found: Evidence) -> float:
    best = max(each.answers for each in relevance.excerpts([Match(found, 0, 0)]))
    return relevance.token_match([with_headings(found)])[0] + 0.02 * best


def _adjoin(one: Evidence, other: Evidence) -> bool:
    """Whether they are of one section. A long text without headings is many."""
    same = (one.document, one.headings) == (other.document, other.headings)
    return same and abs(one.start - other.start) < _LONGEST_SECTION
