"""Exact arithmetic on fractions. The expression is parsed, never run, and the work is bounded."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Context, Decimal, DecimalException, Inexact
from fractions import Fraction

LONGEST_EXPRESSION = 500
MOST_DIGITS = 1000

_OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "\n": " "})
_PERCENT = re.compile(r"([\d.]+) *%(?! *[\d(.])")
_TOO_LARGE = f"a number would have more than {MOST_DIGITS:,} digits"
_ALLOWED = (
    "use numbers with no units or thousands separators, + - * / // % ** ( ), abs, min, max, round, sqrt"
)


def calculator(expression: str) -> str:
    """Exact arithmetic: + - * / // % ** ( ), 15%, abs, min, max, round, sqrt. Plain numbers only."""
    if len(expression) > LONGEST_EXPRESSION:
        raise ValueError(f"the expression is longer than {LONGEST_EXPRESSION} characters")
    work = _Work(_PERCENT.sub(r"(\1/100)", expression.translate(_SIGNS)).strip())
    try:
        value = work.value(ast.parse(work.source, mode="eval").body)
    except (SyntaxError, RecursionError):
        raise ValueError(_ALLOWED) from None
    except ZeroDivisionError:
        raise ValueError("division by zero") from None
    except DecimalException:
        raise ValueError(_ALLOWED) from None
    return f"{expression.strip()} {_written(value, work.exact)}"


class _Work:
    def __init__(self, source: str) -> None:
        self.source = source
        self.exact = True

    def value(self, node: ast.expr) -> Fraction:
        value = Fraction(self._value(node))
        if _digits(value) > MOST_DIGITS:
            raise ValueError(_TOO_LARGE)
        return value

    def _value(self, node: ast.expr) -> Fraction | int:
        match node:
            case ast.Constant(value=int() | float()):
                # From the digits as typed: 0.1 as a float is already wrong.
                number = Decimal(ast.get_source_segment(self.source, node) or "")
                if abs(number.adjusted()) > MOST_DIGITS:
                    raise ValueError(_TOO_LARGE)
                return Fraction(number)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return self.value(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return self._power(self.value(left), self.value(right))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.value(left), self.value(right))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, [self.value(each) for each in arguments])
        raise ValueError(_ALLOWED)

    def _call(self, name: str, values: list[Fraction]) -> Fraction:
        match name, values:
            case "abs", [value]:
                return abs(value)
            case "sqrt", [value]:
                return self._power(value, Fraction(1, 2))
            case "min" | "max", [_, *_]:
                return min(values) if name == "min" else max(values)
            case "round", [value, *places] if len(places) <= 1:
                # Halves go away from zero, as in a spreadsheet.
                scale = self._power(Fraction(10), Fraction(int(places[0]) if places else 0))
                return math.floor(abs(value) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)
        raise ValueError(_ALLOWED)

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if exponent.denominator == 1 and abs(exponent) * Fraction(_digits(base)) <= MOST_DIGITS / 2:
            return Fraction(base**exponent.numerator)
        if base < 0 and exponent.denominator > 1:
            raise ValueError("a negative number has no real root")
        # Roots, and thirty years of monthly interest, cannot be written out in full.
        context = Context(prec=50, Emax=MOST_DIGITS, Emin=-MOST_DIGITS, traps=[])
        result = context.power(
            *(context.divide(each.numerator, each.denominator) for each in (base, exponent))
        )
        if not result.is_finite() or (base and not result):
            raise ValueError(_TOO_LARGE)
        if exponent.denominator == 1 or Fraction(result) ** 2 != base or exponent != Fraction(1, 2):
            self.exact = self.exact and not context.flags[Inexact]
        return Fraction(result)


def _digits(value: Fraction) -> float:
    return math.log10(max(abs(value.numerator), value.denominator))


def _written(value: Fraction, exact: bool) -> str:
    full = Context(prec=MOST_DIGITS + 1, traps=[])
    decimal = full.divide(value.numerator, value.denominator)
    if exact and not full.flags[Inexact] and (value.denominator == 1 or len(str(decimal)) <= 40):
        return f"= {decimal:f}"
    short = Context(prec=15)
    rounded = f"≈ {short.normalize(decimal):f}"
    return f"{rounded} (exactly {value})" if exact and len(str(value)) <= 20 else rounded
