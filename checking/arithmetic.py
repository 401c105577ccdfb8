"""Whether a figure follows from others by one step of arithmetic whose units agree."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from . import lexicon
from .figures import Figure
from .tables import FigureCell
from .units import UNITS
from .words import key_of

_MOST_OPERANDS = 24
_NEGLIGIBLE = 0.001  # a term this much smaller than the other would vanish in rounding
_WORKING = {
    "sum": "{} plus {}",
    "difference": "{} minus {}",
    "change": "the change to {} from {}",
    "share": "{} as a share of {}",
    "portion": "{} of {}",
    "raised": "{} plus {}",
    "lowered": "{} less {}",
    "product": "{} times {}",
    "cost": "{} times {}",
    "quotient": "{} divided by {}",
    "mean": "the mean of {} and {}",
    "year": "{} plus {}",
}
_NAMED_BY = {name: set(map(key_of, words.split())) for name, words in lexicon.OPERATIONS.items()}


class Operand(NamedTuple):
    text: str
    figure: Figure
    cell: FigureCell | None = None
    per: str = ""  # the unit of a rate: "day" in "$50 for each day"


class Step(NamedTuple):
    operation: str
    operands: tuple[Operand, ...]
    value: float

    def __str__(self) -> str:
        larger_last = self.operation == "difference" and self.value < 0
        *first, last = (each.text for each in self.operands[:: -1 if larger_last else 1])
        joint = " plus " if self.operation == "sum" else ", "
        return _WORKING[self.operation].format(joint.join(first), last)

    def is_meant(self, keys: Set[str]) -> bool:
        """Figures often match by chance, so the claim must name the operation, on one row or column."""
        cells = [each.cell for each in self.operands if each.cell]
        in_line = len({cell.row for cell in cells}) < 2 or len({cell.column for cell in cells}) < 2
        return in_line and (self.operation not in _NAMED_BY or bool(keys & _NAMED_BY[self.operation]))


def derivations(result: Operand, operands: Sequence[Operand]) -> Iterator[Step]:
    figure = result.figure
    if isinstance(figure.value, str) or (figure.is_date and not figure.is_year):
        return
    usable = [o for o in operands if isinstance(o.figure.value, float) and not o.figure.loose]
    usable = [o for o in usable if o.figure.is_year or not o.figure.is_date][:_MOST_OPERANDS]
    unsigned = replace(figure, value=abs(figure.value), bound=figure.bound and "about")
    for step in _steps(result, usable):
        if unsigned.rounds(Figure(0, 0, abs(step.value), figure.unit)):
            yield step


def _steps(wanted: Operand, operands: Sequence[Operand]) -> Iterator[Step]:
    result = wanted.figure

    def size(figure: Figure) -> float:
        return float(figure.value) * (_ratio(figure.unit, result.unit) or 1)

    def fits(figure: Figure) -> bool:
        """A table often names its currency in the first row only."""
        bare = not figure.unit and abs(float(figure.value)) >= 1000
        return figure.dimension == result.dimension or (bare and result.unit != "percent")

    for rate in operands:
        if fits(rate.figure) and rate.per != wanted.per and (times := _ratio(wanted.per, rate.per)):
            period = Operand(f"one {wanted.per}", Figure(0, 0, 1.0, wanted.per))
            yield Step("cost", (rate, period), size(rate.figure) * _whole(times))
    for pair in permutations(operands, 2):
        first, second = pair
        a, b = first.figure, second.figure
        if a.is_year or b.is_year or result.is_year:
            if a.is_year and (b.is_year if result.unit == "year" else b.unit == "year" and result.is_year):
                yield Step("difference", pair, size(a) - size(b))
                yield Step("year", pair, size(a) + size(b))
            continue
        x, y = float(a.value), float(b.value)
        points = a.unit == b.unit == "percent" and result.dimension == "points"
        if (fits(a) and fits(b) and min(abs(x), abs(y)) > _NEGLIGIBLE * max(abs(x), abs(y))) or points:
            yield Step("sum", pair, size(a) + size(b))
            yield Step("difference", pair, size(a) - size(b))
        if not y:
            continue
        if fits(a) and b.unit == "percent":
            yield Step("portion", (second, first), size(a) * y / 100)
            yield Step("raised", pair, size(a) * (1 + y / 100))
            yield Step("lowered", pair, size(a) * (1 - y / 100))
        elif fits(a) and (times := _ratio(b.unit, first.per)):
            yield Step("cost", pair, size(a) * _whole(y * times))
        elif fits(a) and (not b.unit or b.unit != a.unit) and 1 not in (x, y):
            yield Step("product", pair, size(a) * y)
            yield Step("quotient", pair, size(a) / y)
        if (a.unit == b.unit or not (a.unit and b.unit)) and "percent" not in (a.unit, b.unit):
            if result.unit == "percent":
                yield Step("share", pair, 100 * x / y)
                yield Step("change", pair, 100 * (x - y) / y)
            elif a.unit and b.unit and (not result.unit or _ratio(second.per, result.unit)):
                yield Step("quotient", pair, x / y * (_ratio(second.per, result.unit) or 1))
    alike = [o for o in operands if fits(o.figure) and not o.figure.is_year]
    for start in range(len(alike)):
        for end in range(start + 2, min(start + 6, len(alike)) + 1):
            terms = tuple(alike[start:end])
            total = sum(size(each.figure) for each in terms)
            yield Step("sum", terms, total)
            if all(each.cell for each in terms):
                yield Step("mean", terms, total / len(terms))


def _ratio(unit: str, other: str) -> float:
    """How many of the other make one of this unit. Zero if they measure different things."""
    alike = unit in UNITS and other in UNITS and UNITS[unit].dimension == UNITS[other].dimension
    return UNITS[unit].size / UNITS[other].size if alike else 0


def _whole(periods: float) -> float:
    """People reckon 52 weeks to the year."""
    return round(periods) if periods > 50 else periods
