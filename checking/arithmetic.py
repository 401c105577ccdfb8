"""Whether a figure follows from others by one step of arithmetic whose units agree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from .figures import Figure
from .units import UNITS

_MOST_OPERANDS = 24
_NEGLIGIBLE = 0.001  # a term this much smaller than the other would vanish in rounding


class Operand(NamedTuple):
    text: str
    figure: Figure


def derivation(result: Figure, operands: Sequence[Operand]) -> str | None:
    """The step in words, such as "3 times 160,000 litres"."""
    if isinstance(result.value, str) or (result.is_date and not result.is_year):
        return None
    usable = [o for o in operands if isinstance(o.figure.value, float) and not o.figure.loose]
    usable = [o for o in usable if o.figure.is_year or not o.figure.is_date][:_MOST_OPERANDS]
    unsigned = replace(result, value=abs(result.value), bound=result.bound and "about")
    for step, value in _steps(result, usable):
        if unsigned.rounds(Figure(0, 0, abs(value), result.unit)):
            return step
    return None


def _steps(result: Figure, operands: Sequence[Operand]) -> Iterator[tuple[str, float]]:
    def size(figure: Figure) -> float:
        converts = figure.dimension == result.dimension and figure.unit in UNITS
        return float(figure.value) * (UNITS[figure.unit].size / UNITS[result.unit].size if converts else 1)

    def fits(figure: Figure) -> bool:
        """A table often names its currency in the first row only."""
        bare = not figure.unit and abs(float(figure.value)) >= 1000
        return figure.dimension == result.dimension or (bare and result.unit != "percent")

    for (first, a), (second, b) in permutations(operands, 2):
        if a.is_year or b.is_year or result.is_year:
            if a.is_year and (b.is_year if result.unit == "year" else b.unit == "year" and result.is_year):
                yield f"{first} minus {second}", size(a) - size(b)
                yield f"{first} plus {second}", size(a) + size(b)
            continue
        x, y = float(a.value), float(b.value)
        points = a.unit == b.unit == "percent" and result.dimension == "points"
        if (fits(a) and fits(b) and min(abs(x), abs(y)) > _NEGLIGIBLE * max(abs(x), abs(y))) or points:
            yield f"{first} plus {second}", size(a) + size(b)
            yield f"The difference between {first} and {second}", size(a) - size(b)
        if not y:
            continue
        if fits(a) and b.unit == "percent":
            yield f"{second} of {first}", size(a) * y / 100
            yield f"{first} plus {second}", size(a) * (1 + y / 100)
            yield f"{first} less {second}", size(a) * (1 - y / 100)
        elif fits(a) and (not b.unit or b.dimension != a.dimension or b.unit != a.unit) and 1 not in (x, y):
            yield f"In all, {second} times {first}", size(a) * y
            yield f"{first} divided by {second}", size(a) / y
        if (a.unit == b.unit or not (a.unit and b.unit)) and "percent" not in (a.unit, b.unit):
            if result.unit == "percent":
                yield f"{first} as a share of {second}", 100 * x / y
                yield f"The change from {second} to {first}", 100 * (x - y) / y
            elif a.unit and b.unit and not result.unit:
                yield f"{first} divided by {second}", x / y
    alike = [o for o in operands if fits(o.figure) and not o.figure.is_year]
    for start in range(len(alike)):
        for end in range(start + 3, min(start + 6, len(alike)) + 1):
            terms = alike[start:end]
            yield " plus ".join(o.text for o in terms), sum(size(o.figure) for o in terms)
