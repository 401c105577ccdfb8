import random
from fractions import Fraction

import pytest

from sourcebook.sources.calculator import calculator


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "= 0.3"),
        ("2^64 + 1", "= 18446744073709551617"),
        ("1200 × 15%", "= 180"),
        ("17 % 5", "= 2"),
        ("1 / 3 * 3", "= 1"),
        ("1 / 3", "≈ 0.333333333333333 (exactly 1/3)"),
        ("round(2.675, 2)", "= 2.68"),
        ("round(-2.5)", "= -3"),
        ("round(1250, -2)", "= 1300"),
        ("max(1, 2.5) − abs(-1e3)", "= -997.5"),
        ("sqrt(2.25)", "= 1.5"),
        ("sqrt(2)", "≈ 1.4142135623731"),
        ("1000 * (1 + 0.05/12) ** 360", "≈ 4467.74431400613"),
        ("0 ** 0.5", "= 0"),
    ],
)
def test_results(expression, result):
    assert calculator(expression) == f"{expression} {result}"


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("1 / 0", "division by zero"),
        ("0 ** -1", "division by zero"),
        ("9 ** 9 ** 9", "digits"),
        ("0.5 ** 1e400", "digits"),
        ("1e999999999", "digits"),
        ("round(1, 10 ** 9)", "digits"),
        ("1e900 * 1e900", "digits"),
        ("1+" * 300 + "1", "longer than"),
        ("sqrt(-1)", "no real root"),
        *[
            (bad, "use numbers")
            for bad in ("1,200 * 3", "$5", "", "True", "len('a')", "(1).real", "2j", "0x1F")
        ],
    ],
)
def test_refusals(expression, reason):
    with pytest.raises(ValueError, match=reason):
        calculator(expression)


def test_money_is_exact():
    chance = random.Random(3)
    for _ in range(200):
        a, b, c = (f"{chance.randint(0, 10**12)}.{chance.randint(0, 99):02}" for _ in range(3))
        assert Fraction(calculator(f"{a} * {b} - {c}").partition("= ")[2]) == Fraction(a) * Fraction(
            b
        ) - Fraction(c)
