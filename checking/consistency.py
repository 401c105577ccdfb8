"""Check the sections of a report against each other."""

from collections.abc import Sequence

from ..evidence import Claim
from ..report.structure import Finding
from .checker import Checker
from .disagreement import disagreement, may_disagree, subject_of
from .words import words_of


def compare_sections(claims: Sequence[Claim], checker: Checker) -> tuple[list[Claim], list[Finding]]:
    """The claims without points made twice, and a finding for each that disagrees with an earlier section."""
    kept = _without_repeats(claims)
    current = [(claim, subject_of(claim.text)) for claim in kept if not claim.cells and not claim.superseded]
    findings = []
    for place, (claim, subject) in enumerate(current):
        for earlier, other in current[:place]:
            if earlier.section_id == claim.section_id or not may_disagree(subject, other):
                continue
            if _as_their_sources_have_it(claim, earlier):
                continue
            if kind := disagreement(earlier.text, claim.text, checker):
                # A quotation cannot be reworded, so the fault is the other's.
                faulty, against = (earlier, claim) if claim.verdict == "quoted" else (claim, earlier)
                findings.append(
                    Finding(
                        kind="logic_conflict" if kind == "rule" else "data_mismatch",
                        severity="medium",
                        section_id=faulty.section_id,
                        sentence=faulty.text,
                        detail=f"Another section says: {against.text}",
                    )
                )
                break
    return kept, findings


def _as_their_sources_have_it(first: Claim, second: Claim) -> bool:
    """Quotations are shown with their sources, and sources that disagree are listed as conflicts."""
    return first.verdict == second.verdict == "quoted"


def _without_repeats(claims: Sequence[Claim]) -> list[Claim]:
    """The same words from another document are another point: two contracts may each say them."""
    kept: list[Claim] = []
    made: set[tuple[frozenset[str], str]] = set()
    for claim in claims:
        words = words_of(claim.text)
        point = frozenset(
            f"{w.key} {w.figure.unit if w.figure else ''}" for w in words if w.counts or w.denies
        )
        points = {(point, citation.document) for citation in claim.citations} or {(point, "")}
        holds_others = claim.cells or claim.text.endswith((":", "："))
        if holds_others or not point or made.isdisjoint(points):
            kept.append(claim)
            made |= points
    return [claim for i, claim in enumerate(kept) if not _leads_nowhere(claim, kept[i + 1 : i + 2], claims)]


def _leads_nowhere(claim: Claim, following: Sequence[Claim], before: Sequence[Claim]) -> bool:
    """A lead-in whose items were all repeats."""
    if not claim.text.endswith((":", "：")):
        return False
    had = next(before[i + 1 : i + 2] for i, other in enumerate(before) if other is claim)
    has_items = [
        any(c.form == "item" and c.section_id == claim.section_id for c in s) for s in (had, following)
    ]
    return has_items == [True, False]
