"""Check a draft that was written elsewhere, sentence by sentence."""

from collections.abc import Callable, Sequence

from ..evidence import Claim, Evidence
from ..language.sentences import sentences
from .checker import Checker


def verify_draft(markdown: str, search: Callable[[str], Sequence[Evidence]], checker: Checker) -> list[Claim]:
    claims = []
    for text in sentences(markdown):
        if not text.startswith("#"):
            verdict = checker.examine(text, search(text))
            citations = verdict.citations
            claims.append(
                Claim(
                    text=text,
                    verdict="supported" if verdict.supported else "unsupported",
                    citations=citations,
                    reason=verdict.reason,
                )
            )
    return claims
