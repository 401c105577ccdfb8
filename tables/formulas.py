"""Arithmetic in decimals, which keeps track of scales and units. A formula is parsed, and never run."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, localcontext
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..evidence import Citation, Evidence
from .amounts import EXACT, SCALE_NAMES, Amount, is_currency, rounded, same_unit

_LONGEST = 600  # characters of a formula
_LARGEST_POWER = 100
_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly an expression binds


class QueryError(ValueError):
    """A query or formula that has no right answer. The message says why."""


class Input(NamedTuple):
    citation: Citation
    passage: Evidence


@dataclass(frozen=True)
class Quantity:
    number: Decimal
    scale: Decimal
    unit: str
    expression: str
    inputs: tuple[Input, ...] = ()
    binding: int = _ATOM
    exact: bool = True  # no division went into it
    is_fraction: bool = False  # it is a percentage, and its expression gives the fraction
    rows: NDArray[np.intp] | None = None  # of a table that went into it, if too many to cite

    @classmethod
    def of(cls, amount: Amount, inputs: Sequence[Input] = (), expression: str = "") -> "Quantity":
        text = expression or (f"({amount.number:f})" if amount.number < 0 else f"{amount.number:f}")
        return cls(amount.number, Decimal(amount.scale), amount.unit, text, tuple(inputs))

    @property
    def amount(self) -> Amount:
        return Amount(self.number if self.exact else rounded(self.number), int(self.scale), self.unit)

    def rescaled(self, scale: Decimal | int) -> "Quantity":
        if scale == self.scale:
            return self
        factor = EXACT.divide(self.scale, scale)
        step = f"× {factor.normalize():f}" if factor > 1 else f"/ {(1 / factor).normalize():f}"
        return replace(
            self,
            number=Decimal(f"{EXACT.multiply(self.number, factor).normalize(EXACT):f}"),
            scale=Decimal(scale),
            expression=f"{self.within(_PRODUCT)} {step}",
            binding=_PRODUCT,
        )

    def within(self, binding: int) -> str:
        return f"({self.expression})" if self.binding < binding else self.expression


def evaluate(
    formula: str, operands: Mapping[str, Quantity], allows: Callable[[Decimal], bool] = lambda _: True
) -> Quantity:
    """+ - * / **, abs, sum, average, min and max, over named operands and the constants that it `allows`."""
    if len(formula) > _LONGEST:
        raise QueryError(f"The formula is longer than {_LONGEST} characters.")
    try:
        tree = ast.parse(formula.strip().replace("^", "**").replace("×", "*"), mode="eval")
    except (SyntaxError, ValueError) as error:
        raise QueryError(f"“{formula}” is not a formula.") from error

    def walk(node: ast.expr) -> Quantity:
        match node:
            case ast.Name(id=name):
                if name not in operands:
                    raise QueryError(f"There is no figure at {name}.")
                return operands[name]
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                if not allows(number := Decimal(str(value))):
                    raise QueryError(f"{value} is typed in. A figure must be a reference to its source.")
                return Quantity.of(Amount(number))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                inner = walk(operand)
                text = f"-{inner.within(_ATOM)}"
                return replace(inner, number=-inner.number, expression=text, binding=_SUM)
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](walk(left), walk(right))
            case ast.Call(func=ast.Name(id=name), args=[_, *_], keywords=[]) if name.lower() in FUNCTIONS:
                return FUNCTIONS[name.lower()]([walk(argument) for argument in node.args])
        raise QueryError(f"“{ast.unparse(node)}” is not arithmetic.")

    with localcontext(EXACT):
        try:
            result = walk(tree.body)
        except ArithmeticError as error:
            raise QueryError(f"“{formula}” has no result that is a number.") from error
        if not result.number.is_finite() or result.number.adjusted() > 30:
            raise QueryError(f"The result of “{formula}” is too large.")
        return result if result.scale in SCALE_NAMES else result.rescaled(1)


def as_percent(fraction: Quantity) -> Quantity:
    """The expression stays that of the fraction."""
    if fraction.unit == "%":
        return fraction
    fraction = fraction.rescaled(1)
    return replace(
        fraction, number=EXACT.multiply(fraction.number, 100), unit="%", exact=False, is_fraction=True
    )


def _aligned(parts: Sequence[Quantity]) -> tuple[list[Quantity], str]:
    units = [part.unit for part in parts if part.unit]
    if other := next((unit for unit in units if not same_unit(unit, units[0])), None):
        raise QueryError(f"The figures are in different units, {units[0]} and {other}.")
    if "%" in units and any(part.scale != 1 for part in parts):
        raise QueryError("A percentage and an amount cannot be added or compared.")
    scale = min(part.scale for part in parts)
    return [part.rescaled(scale) for part in parts], units[0] if units else ""


def _joined(a: Quantity, sign: str, b: Quantity, number: Decimal, binding: int) -> Quantity:
    text = f"{a.within(binding)} {sign} {b.within(binding + (sign in '-/^'))}"
    return Quantity(number, a.scale, a.unit, text, a.inputs + b.inputs, binding, a.exact and b.exact)


def _add(a: Quantity, b: Quantity) -> Quantity:
    (a, b), unit = _aligned([a, b])
    return replace(_joined(a, "+", b, a.number + b.number, _SUM), unit=unit)


def _subtract(a: Quantity, b: Quantity) -> Quantity:
    (a, b), unit = _aligned([a, b])
    return replace(_joined(a, "-", b, a.number - b.number, _SUM), unit=unit)


def _fraction(percentage: Quantity, beside: Quantity) -> Quantity:
    """A percentage of another figure is so many hundredths."""
    if percentage.unit != "%" or beside.unit == "%" or not beside.inputs:
        return percentage
    return replace(replace(percentage, scale=Decimal("0.01")).rescaled(1), unit="")


def _multiply(a: Quantity, b: Quantity) -> Quantity:
    a, b = _fraction(a, b), _fraction(b, a)
    if is_currency(a.unit) and is_currency(b.unit):
        _aligned([a, b])
    unit = next(filter(is_currency, (a.unit, b.unit)), "" if a.unit and b.unit else a.unit or b.unit)
    return replace(_joined(a, "×", b, a.number * b.number, _PRODUCT), scale=a.scale * b.scale, unit=unit)


def _divide(a: Quantity, b: Quantity) -> Quantity:
    if not b.number:
        raise QueryError(f"It would divide by zero ({a.within(_PRODUCT)} / {b.within(_ATOM)}).")
    a, b = _fraction(a, b), _fraction(b, a)
    if is_currency(a.unit) and is_currency(b.unit):
        _aligned([a, b])
    # A table often prints the currency on its first row only.
    alike = same_unit(a.unit, b.unit) or (b.inputs and a.scale == b.scale and not (a.unit and b.unit))
    if alike and b.inputs:
        scale = min(a.scale, b.scale)
        a, b = a.rescaled(scale), b.rescaled(scale)
    unit = "" if alike else f"{a.unit}/{b.unit}" if a.unit and b.unit else a.unit
    quotient = _joined(a, "/", b, a.number / b.number, _PRODUCT)
    return replace(quotient, scale=a.scale / b.scale, unit=unit, exact=False)


def _power(a: Quantity, b: Quantity) -> Quantity:
    if abs(b.number) > _LARGEST_POWER:
        raise QueryError(f"The exponent is over {_LARGEST_POWER}.")
    a = a.rescaled(1)
    a = replace(a, expression=a.within(_ATOM), binding=_ATOM)
    return replace(_joined(a, "^", b, a.number**b.number, _POWER), unit="", exact=False)


def _sum(parts: list[Quantity]) -> Quantity:
    return reduce(_add, _aligned(parts)[0])


def _average(parts: list[Quantity]) -> Quantity:
    return _divide(_sum(parts), Quantity.of(Amount(Decimal(len(parts)))))


def _absolute(parts: list[Quantity]) -> Quantity:
    if len(parts) != 1:
        raise QueryError("abs takes one figure.")
    (part,) = parts
    if part.number >= 0:
        return part
    inner = f"{part.number:f}" if part.expression == f"({part.number:f})" else part.expression
    return replace(part, number=-part.number, expression=f"abs({inner})", binding=_ATOM)


def _extreme(name: str, parts: list[Quantity]) -> Quantity:
    parts, unit = _aligned(parts)
    number = (max if name == "max" else min)(part.number for part in parts)
    text = f"{name}({', '.join(part.expression for part in parts)})"
    inputs = tuple(each for part in parts for each in part.inputs)
    return Quantity(number, parts[0].scale, unit, text, inputs, _ATOM, all(part.exact for part in parts))


_OPERATORS = {ast.Add: _add, ast.Sub: _subtract, ast.Mult: _multiply, ast.Div: _divide, ast.Pow: _power}
FUNCTIONS: dict[str, Callable[[list[Quantity]], Quantity]] = {
    "abs": _absolute,
    "sum": _sum,
    "average": _average,
    "avg": _average,
    "min": lambda parts: _extreme("min", parts),
    "max": lambda parts: _extreme("max", parts),
}
