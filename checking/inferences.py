"""An inference may go beyond its sources, but brings no figure, address or quote of its own."""

import re
from collections.abc import Sequence

from ..evidence import Evidence
from ..language.detect import language_of
from ..language.sentences import sentences
from .alignment import Alignment
from .amounts import trace_amounts
from .exact import Mismatch, exact_mismatch
from .statements import statements_of

_OPINION = re.compile(
    r"(?i)^(?:(?:so|overall|therefore|thus|hence|in short|on balance), ?)?"
    r"(?:(?:i|we) (?:would |therefore )?(?:recommend|suggest|advise|propose|think|believe|conclude)"
    r"|in (?:my|our) (?:view|opinion)|it (?:would|may|might) be (?:wise|prudent|advisable|sensible|worth)"
    r"|(?:this|that|taken together,? \w+(?: \w+)?) (?:suggests?|implies|imply)"
    r"|consider\b|you may (?:want|wish) to)"
    r"|^(?:因此|所以|综上)?，?(?:我们?)?(?:建议|认为|由此可见|这表明|这意味着)"
)


def is_opinion(text: str) -> bool:
    return bool(_OPINION.search(text))


def invention(text: str, evidence: Sequence[Evidence]) -> Mismatch | None:
    """What it has that is neither in the evidence nor calculated from it."""
    alignment = Alignment(text, statements_of(evidence))
    return exact_mismatch(alignment, trace_amounts(alignment, own_factors=True), evidence)


def without_inventions(reasoning: str, evidence: Sequence[Evidence]) -> str:
    """A model's reasoning, less the sentences that invent. Each may build on those before it.

    No judge reads it before it becomes evidence, so it may not bring a name either.
    """
    kept: list[str] = []
    for sentence in sentences(reasoning):
        given = [*evidence, Evidence(document="", text="\n".join(kept))]
        names_show = language_of(sentence) != "de"  # in German, every noun has a capital
        named = names_show and _brings_a_name(Alignment(sentence, statements_of(given)))
        if not named and not invention(sentence, given):
            kept.append(sentence)
    return " ".join(kept)


def _brings_a_name(alignment: Alignment) -> bool:
    """Whether the evidence lacks a capitalised word in any form: "Canadian" is from "Canada"."""
    lacking = [w for w in alignment.words if w.kind == "name" and w.key not in alignment.anywhere]
    source = " ".join(f"{s.topic} {s.piece.text}" for s in alignment.statements).lower()
    return any(word.plain[: max(4, len(word.text) - 3)] not in source for word in lacking)
