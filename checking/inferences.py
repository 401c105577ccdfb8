"""An inference may go beyond its sources, but brings no figure, name, address or quote of its own."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from ..evidence import Evidence
from ..language.sentences import sentences
from .amounts import unknown_figures
from .faults import Fault, invented_quotes, obeyed_instruction
from .figures import Figure
from .names import unknown_names
from .statements import statements_of
from .support import Support
from .units import UNITS
from .words import Word

_OPINION = re.compile(
    r"(?i)^(?:(?:so|overall|therefore|thus|hence|in short|on balance), ?)?"
    r"(?:(?:i|we) (?:would |therefore )?(?:recommend|suggest|advise|propose|think|believe|conclude)"
    r"|in (?:my|our) (?:view|opinion)|it (?:would|may|might) be (?:wise|prudent|advisable|sensible|worth)"
    r"|(?:this|that|taken together,? \w+(?: \w+)?) (?:suggests?|implies|imply)"
    r"|consider\b|you may (?:want|wish) to)"
    r"|^(?:因此|所以|综上)?，?(?:我们?)?(?:建议|认为|由此可见|这表明|这意味着)"
)
_SMALL_COUNT = 12  # "two years", "per quarter": a calculation may bring such a factor
_OPERANDS = 24


def is_opinion(text: str) -> bool:
    return bool(_OPINION.search(text))


def invention(text: str, evidence: Sequence[Evidence]) -> Fault | None:
    """What it has that is neither in the evidence nor calculated from it."""
    support = Support(text, statements_of(evidence))
    if fault := obeyed_instruction(support, evidence):
        return fault
    if fault := next(invented_quotes(text, support.statements), None):
        return fault
    if unexplained := _unexplained(support):
        return Fault("figure", f"{unexplained[0].text} is not in the sources, nor calculated from them.")
    return next(unknown_names(support), None)


def without_inventions(reasoning: str, evidence: Sequence[Evidence]) -> str:
    """A model's reasoning, less the sentences that invent. Each may build on those before it."""
    kept: list[str] = []
    for sentence in sentences(reasoning):
        if not invention(sentence, [*evidence, Evidence(document="", text="\n".join(kept))]):
            kept.append(sentence)
    return " ".join(kept)


def calculates(text: str, evidence: Sequence[Evidence]) -> bool:
    """Whether one of its figures follows from those of the evidence."""
    support = Support(text, statements_of(evidence))
    own = [word.figure for word in support.words if word.figure]
    return any(_follows(figure, [f for f in own if f is not figure], _related(support)) for figure in own)


def _unexplained(support: Support) -> list[Word]:
    left = unknown_figures(support.words, support.claim, support.statements)
    shown = [word.figure for word in support.words if word.figure and word not in left]
    factors = [w for w in left if w.figure and w.figure.value in range(2, _SMALL_COUNT + 1)]
    if len(left) > _OPERANDS:  # no sentence shows so many steps
        return left
    related = _related(support)
    for word in [*left, *left]:  # a result may stand before its steps
        for factor in (None, *factors):
            operands = [*shown, factor.figure] if factor and factor.figure and factor is not word else shown
            if word in left and word.figure and _follows(word.figure, operands, related):
                shown = [*operands, word.figure]
                left = [other for other in left if other not in (word, factor)]
    return left


def _related(support: Support) -> list[Figure]:
    near = dict.fromkeys([*support.chosen, *support.candidates[:3]])
    return [word.figure for s in near for word in s.piece.words if word.figure and word.counts][:_OPERANDS]


def _follows(result: Figure, shown: Sequence[Figure], related: Sequence[Figure]) -> bool:
    if isinstance(result.value, str):
        return False
    decimals = len(f"{result.value:.4f}".rstrip("0").partition(".")[2])
    rounding = min(0.5 * 10**-decimals, 0.05 * abs(result.value))
    values = _results(result, shown[:_OPERANDS], related)
    return any(math.isclose(result.value, value, rel_tol=1e-9, abs_tol=rounding) for value in values)


def _results(result: Figure, shown: Sequence[Figure], related: Sequence[Figure]) -> Iterator[float]:
    """One step of arithmetic whose units agree. Only a figure that the sentence shows may be a factor."""

    def size(figure: Figure) -> float:
        converts = figure.dimension == result.dimension and figure.unit in UNITS
        return float(figure.value) * (UNITS[figure.unit].size / UNITS[result.unit].size if converts else 1)

    amounts = [f for f in (*shown, *related) if not isinstance(f.value, str) and (f.is_year or not f.is_date)]
    for a, b in permutations(amounts, 2):
        alike, of_its_kind = a.dimension == b.dimension, a.dimension == result.dimension
        years = a.is_year and (b.is_year if result.unit == "year" else b.unit == "year" and result.is_year)
        if (alike and of_its_kind) or years:
            yield from (size(a) + size(b), size(a) - size(b))
        if a.is_year or b.is_year or not b.value:
            continue
        x, y = float(a.value), float(b.value)
        if b in shown and (of_its_kind or not result.unit or not a.unit):
            yield from (size(a) * y, size(a) / y)
        if b.unit == "percent" and of_its_kind:
            yield from (size(a) * y / 100, size(a) * (1 + y / 100), size(a) * (1 - y / 100))
        if a.unit == b.unit and result.unit == "percent":
            yield from (100 * x / y, 100 * abs(x - y) / y)
        elif a.unit == b.unit and a.unit and not result.unit:
            yield x / y
    if len(terms := [f for f in shown if f in amounts and f.dimension == result.dimension]) > 2:
        yield sum(map(size, terms))
