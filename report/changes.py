"""What a refresh did to a report, claim by claim."""

from collections.abc import Sequence

from ..evidence import Claim
from ..language.terms import terms
from .structure import ABSTRACT, Change, Report

_ALIKE = 0.5  # the share of words at which two sentences are versions of one
_ALIKE_IN_PLACE = 0.3  # enough when both are cited to the same place in one document
_NEAR = 80  # characters


def compare_versions(old: Report, new: Report) -> list[Change]:
    """Changed and added claims in the new reading order, then withdrawn ones. Moved text is no change."""
    before, after = _unmatched(old.claims, new.claims), _unmatched(new.claims, old.claims)
    earlier = _pair(before, after)
    changes = [
        Change(kind="changed", section_id=claim.section_id, old=before[earlier[i]], new=claim)
        if i in earlier
        else Change(kind="added", section_id=claim.section_id, new=claim)
        for i, claim in enumerate(after)
    ]
    paired = set(earlier.values())
    return changes + [
        Change(kind="withdrawn", section_id=claim.section_id, old=claim)
        for i, claim in enumerate(before)
        if i not in paired
    ]


def _unmatched(claims: Sequence[Claim], others: Sequence[Claim]) -> list[Claim]:
    kept = set(map(_substance, others))
    return [claim for claim in claims if _substance(claim) not in kept]


def _substance(claim: Claim) -> tuple[str, bool, bool]:
    """What a reader takes from a claim: its words, and whether it stands as a current fact."""
    return " ".join(claim.text.split()), claim.verdict in ("quoted", "supported"), claim.superseded


def _pair(before: Sequence[Claim], after: Sequence[Claim]) -> dict[int, int]:
    """For each new claim that is an edit of an old one, the old one's index. The likest pair first."""
    old_words, new_words = [_words(c) for c in before], [_words(c) for c in after]
    candidates = []
    for i, new in enumerate(after):
        for j, old in enumerate(before):
            if (old.section_id == ABSTRACT) != (new.section_id == ABSTRACT):
                continue
            alike = max(overlap(*both) for both in zip(old_words[j], new_words[i], strict=True))
            in_place = _same_place(old, new)
            if alike >= (_ALIKE_IN_PLACE if in_place else _ALIKE):
                candidates.append((-alike - 0.2 * in_place - 0.1 * (old.section_id == new.section_id), i, j))
    pairs: dict[int, int] = {}
    taken = set()
    for _, i, j in sorted(candidates):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return pairs


def _words(claim: Claim) -> tuple[set[str], set[str]]:
    """Its own and its quotes', since a model may reword a sentence whose source barely changed."""
    return set(terms(claim.text)), set(terms(" ".join(c.quote for c in claim.citations)))


def overlap(first: set[str], second: set[str]) -> float:
    """The share of their words that two texts have in common."""
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def _same_place(old: Claim, new: Claim) -> bool:
    return any(
        a.document == b.document and abs(a.start - b.start) <= _NEAR
        for a in old.citations
        for b in new.citations
    )
