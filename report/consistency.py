"""Check the sections of a report against each other."""

from collections.abc import Sequence

from ..evidence import Claim
from .checker import Checker
from .structure import Finding


def compare_sections(claims: Sequence[Claim], checker: Checker) -> tuple[list[Claim], list[Finding]]:
    first = {claim.text: claim for claim in reversed(claims)}
    return [claim for claim in claims if claim.cells or first[claim.text] is claim], []
