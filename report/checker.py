"""Does this evidence support this sentence?"""

import re
from collections.abc import Sequence

from ..evidence import Citation, Evidence, Verdict
from ..language.sentences import sentence_spans
from ..language.terms import terms
from ..models.local import LocalModels
from .instructions import addresses_assistant


class Checker:
    def __init__(self, models: LocalModels) -> None:
        self.models = models

    def check(self, claim: str, evidence: str | Evidence | Sequence[str | Evidence]) -> Verdict:
        given = [evidence] if isinstance(evidence, str | Evidence) else evidence
        return self.examine(
            claim, [Evidence(document="", text=e) if isinstance(e, str) else e for e in given]
        )[0]

    def examine(self, claim: str, evidence: Sequence[Evidence]) -> tuple[Verdict, list[Citation]]:
        wanted = set(terms(claim))
        left, cited = set(wanted), []
        spans = [e.cite(*s) for e in evidence for s in sentence_spans(e.text)]
        spans = [s for s in spans if not addresses_assistant(s.quote)]
        while spans and len(cited) < 3:
            best = max(spans, key=lambda s: len(left & set(terms(s.quote))))
            if not left & set(terms(best.quote)):
                break
            cited.append(best)
            left -= set(terms(best.quote))
        score = 1 - len(left) / len(wanted) if wanted else 0.0
        if any(re.search(r"\d", term) for term in left):
            return Verdict(supported=False, score=0, reason="A figure is not in the source."), cited
        reason = f"The source has {score:.0%} of its words."
        return Verdict(supported=score >= 0.72, score=score, reason=reason), cited
