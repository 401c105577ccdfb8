"""The direct answer that leads a long report: of each section, the sentence that answers best."""

from collections.abc import Mapping, Sequence

from ...evidence import Claim, Evidence
from ...report.structure import ABSTRACT
from .excerpts import Excerpt, excerpts_of, is_quotable, word_count
from .relevance import Relevance

_WORDS = 120
_CANDIDATES = 4  # from a section's best passage, which comes first in it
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
        first = [claim for claim in section if claim.citations[0].passage == section[0].citations[0].passage]
        candidates = [(claim, excerpt) for claim in first if (excerpt := _alone(claim, evidence))][
            :_CANDIDATES
        ]
        parts = [asked[number]] if len(asked) == len(sections) else asked[:4]
        scores = [max(part.directness(excerpt) for part in parts) for _, excerpt in candidates]
        if candidates:
            best = candidates[scores.index(max(scores))][0]
            if word_count(best.text) <= words and max(scores) > -7:
                words -= word_count(best.text)
                leading.append(best.model_copy(update={"section_id": ABSTRACT, "block": len(leading)}))
    return leading


def _alone(claim: Claim, evidence: Mapping[str, Evidence]) -> Excerpt | None:
    """The claim's excerpt, if it is a sentence that needs no other."""
    citation = claim.citations[0]
    source = evidence.get(citation.passage)
    for excerpt in excerpts_of(source) if source else ():
        if excerpt.place[1] == citation.start and excerpt.form == "sentence":
            return excerpt if is_quotable(excerpt) and not excerpt.needs else None
    return None
