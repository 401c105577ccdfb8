"""The direct answer that leads a long report: of each section, the sentence that answers best."""

from collections.abc import Mapping, Sequence

from ...evidence import Claim, Evidence
from ...report.structure import ABSTRACT
from ...retrieval.excerpts import Excerpt, stands_alone, word_count
from .expecting import gives_expected
from .relevance import Match, Relevance

_WORDS = 120
_BESIDE_THE_POINT = -6.0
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
    """Of the section's leading passage, the best sentence that needs no other."""
    source = evidence.get(section[0].citations[0].passage)
    if source is None:
        return None
    quoted = {c.citations[0].start: c for c in section if c.citations[0].passage == source.key}
    candidates = [
        (score + 2.5 * gives_expected(part.part.asked, excerpt.text), excerpt.place[1])
        for part in asked
        for excerpt, answers, score in part.excerpts([Match(source, 0, 0)])
        if excerpt.place[1] in quoted and answers > _BESIDE_THE_POINT and _is_whole(excerpt)
    ]
    return quoted[max(candidates)[1]] if candidates else None


def _is_whole(excerpt: Excerpt) -> bool:
    return excerpt.form == "sentence" and stands_alone(excerpt) and not excerpt.needs
