"""Check again the sentences that a person edited in the state. Their words stay, whatever the verdict."""

import asyncio
from collections.abc import Collection, Mapping, Sequence

from ..checking.verify import verify_draft
from ..evidence import Claim, Evidence
from ..report.markdown import escape
from .run import Run

_WORST_FIRST = ("unsupported", "unchecked", "inference", "supported", "quoted")


async def rechecked(
    claims: Sequence[Claim], checked: Collection[str], evidence: Mapping[str, Evidence], run: Run
) -> list[Claim]:
    def check(claim: Claim) -> Claim:
        text = " | ".join(claim.cells) or claim.text  # a row is drawn from its cells
        found = verify_draft(escape(text), lambda _: list(evidence.values()), run.checker) or [
            Claim(text=text)
        ]
        worst = min(found, key=lambda sentence: _WORST_FIRST.index(sentence.verdict))
        citations = [citation for sentence in found for citation in sentence.citations]
        return claim.model_copy(
            update={"text": text, "verdict": worst.verdict, "reason": worst.reason, "citations": citations}
        )

    checked = set(checked)
    return [claim if claim.digest in checked else await asyncio.to_thread(check, claim) for claim in claims]
