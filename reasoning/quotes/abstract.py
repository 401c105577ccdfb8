"""The direct answer that leads a long report: of each section, the sentence that answers best."""

from collections.abc import Mapping, Sequence

from ...evidence import Claim, Evidence
from ...report.structure import ABSTRACT
from .excerpts import Excerpt, excerpts_of, stands_alone, word_count
from .expecting import gives_expected
from .relevance import Relevance

_WORDS = 120
_BESIDE_THE_POINT = -6.0
_CANDIDATES = 8  # from a section's best passage, which comes first in it
_FEWEST_CLAIMS = 7  # a shorter report is its own summary


def abstract(
    asked: Sequence[Relevance], claims: Sequence[Claim], evidence: Mapping[str, Evidence]
) -> list[Claim]:
    sections: dict[str, list[Claim]] = {}
    for claim in claims:
        if claim.verdict == "quoted" and claim.citations and not claim.superseded:
            sections.setdefault(claim.section_id, []).append(claim)
    if len(claims) < _FEWEST_CLAIMS:
        return []
    leading: list[Claim] = []
    words = _WORDS
    for number, section in enumerate(sections.values()):
        best = _best_of(section, [asked[number]] if len(asked) == len(sections) else asked[:4], evidence)
        if best and word_count(best.text) <= words:
            words -= word_count(best.text)
            leading.append(best.model_copy(update={"section_id": ABSTRACT, "block": len(leading)}))
    # A summary of one part in three would pass for the whole answer.
    return leading if 2 * len(leading) >= min(len(sections), 6) else []


def _best_of(
    section: list[Claim], asked: Sequence[Relevance], evidence: Mapping[str, Evidence]
) -> Claim | None:
    first = [claim for claim in section if claim.citations[0].passage == section[0].citations[0].passage]
    candidates = [(claim, excerpt) for claim in first if (excerpt := _alone(claim, evidence))][:_CANDIDATES]
    scores = [
        max(
            direct + 5 * gives_expected(part.part.asked, claim.text) if direct > _BESIDE_THE_POINT else direct
            for part in asked
            for direct in [part.directness(excerpt)]
        )
        for claim, excerpt in candidates
    ]
    return candidates[scores.index(max(scores))][0] if scores and max(scores) > _BESIDE_THE_POINT else None


def _alone(claim: Claim, evidence: Mapping[str, Evidence]) -> Excerpt | None:
    """The claim's excerpt, if it is a sentence that needs no other."""
    citation = claim.citations[0]
    source = evidence.get(citation.passage)
    for excerpt in excerpts_of(source) if source else ():
        if excerpt.place[1] == citation.start and excerpt.form == "sentence":
            return excerpt if stands_alone(excerpt) and not excerpt.needs else None
    return None
