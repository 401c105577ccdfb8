"""The direct answer that leads a long report: of each section, the sentence that answers best."""

from collections.abc import Mapping, Sequence

from ...evidence import Claim, Evidence
from ...report.structure import ABSTRACT
from ...retrieval.excerpts import excerpts_of, stands_alone, word_count

_WORDS = 120
_FEWEST_CLAIMS = 7  # a shorter report is its own summary


def abstract(claims: Sequence[Claim], evidence: Mapping[str, Evidence]) -> list[Claim]:
    """A section opens with its best sentence, so no sentence is scored again."""
    openings: dict[str, Claim] = {}
    for claim in claims:
        if claim.verdict == "quoted" and claim.citations and not claim.superseded:
            openings.setdefault(claim.section_id, claim)
    if len(claims) < _FEWEST_CLAIMS:
        return []
    leading: list[Claim] = []
    words = _WORDS
    for claim in openings.values():
        if _is_whole(claim, evidence) and word_count(claim.text) <= words:
            words -= word_count(claim.text)
            leading.append(claim.model_copy(update={"section_id": ABSTRACT, "block": len(leading)}))
    # A summary of one part in three would pass for the whole answer.
    return leading if 2 * len(leading) >= min(len(openings), 6) else []


def _is_whole(claim: Claim, evidence: Mapping[str, Evidence]) -> bool:
    cited = claim.citations[0]
    source = evidence.get(cited.passage)
    own = [each for each in excerpts_of(source) if each.place[1] == cited.start] if source else []
    return any(each.form == "sentence" and stands_alone(each) and not each.needs for each in own)
