"""Sources that disagree, and which of them is out of date."""

import re
from collections.abc import Sequence

from ..evidence import Claim, Evidence
from .checker import Checker
from .structure import Conflict


def superseded(evidence: Sequence[Evidence]) -> set[str]:
    return {e.document for e in evidence if re.search(r"(?i)\b(?:archived?|draft|superseded)\b", e.name)}


def find_conflicts(
    claims: Sequence[Claim], evidence: list[Evidence], checker: Checker
) -> tuple[list[Claim], list[Conflict]]:
    old = superseded(evidence)
    return [
        c.model_copy(update={"superseded": bool(c.citations) and all(x.document in old for x in c.citations)})
        for c in claims
    ], []
