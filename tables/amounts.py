"""Figures as people write them, with their scale and unit."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

from ..library.parsers.figures import CURRENCY, figure_unit, parse_figure

SCALES = {
    **dict.fromkeys(("thousand", "thousands", "k", "tsd", "千"), 10**3),
    **dict.fromkeys(("million", "millions", "m", "mn", "mm", "mio", "百万"), 10**6),
    **dict.fromkeys(("billion", "billions", "b", "bn", "mrd"), 10**9),
    **dict.fromkeys(("trillion", "万亿"), 10**12),
    "lakh": 10**5,
    "crore": 10**7,
    "万": 10**4,
    "亿": 10**8,
}
SCALE_NAMES = {
    1: "",
    10**3: " thousand",
    10**4: "万",
    10**5: " lakh",
    10**6: " million",
    10**7: " crore",
    10**8: "亿",
    10**9: " billion",
    10**12: " trillion",
}
HAN_DIGITS = "一二三四五六七八九两"
EXACT = Context(prec=60, rounding=ROUND_HALF_UP)
_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_SUFFIXED = re.compile(
    rf"(?P<figure>.{{0,30}}\d\)?) ?(?:(?P<scale>(?i:{_SCALE}))(?![A-Za-z])\.?)? ?"
    rf"(?P<unit>{CURRENCY}|[°µ]?[^\W\d_]{{1,8}}(?:/[a-z]{{1,3}})?)?(?P<close>\))?"
)
IN_PROSE = re.compile(
    rf"(?<![A-Za-z\d.,/-])(?P<sign>[-−](?=\S))?(?P<before>{CURRENCY} ?)?(?P<open>\()?"
    r"(?P<digits>\d+(?:[.,]\d+)*)(?(open)\))(?![\d/]|[-:]\d)"
    rf"(?: ?(?P<scale>(?i:{_SCALE}))(?![A-Za-z]))?(?: ?(?P<after>%|percent\b|per cent\b|元|{CURRENCY}))?"
)
_SAME_UNIT = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "CNY": "元", "RMB": "元", "￥": "¥"}
_ONLY_WITH_MONEY = ("m", "mm", "b")  # otherwise metres, millimetres and bytes


class Amount(NamedTuple):
    number: Decimal  # as printed
    scale: int = 1
    unit: str = ""


def unit_named(text: str) -> str:
    text = text.strip()
    return "%" if text in ("percent", "per cent") else _SAME_UNIT.get(text, text)


def is_currency(unit: str) -> bool:
    return unit == "元" or re.fullmatch(CURRENCY, unit) is not None


def same_unit(first: str, second: str) -> bool:
    return first.lower().removesuffix("s") == second.lower().removesuffix("s")


def read_amount(cell: str, decimal_mark: str = ".") -> Amount | None:
    """A cell such as `(1,577)`, `1.234,56 €`, `$3.4m`, `1.2亿` or `12 kg`. None if it is not one figure."""
    if cell.isascii() and cell.isdigit():
        return Amount(Decimal(cell))
    if (number := parse_figure(cell, decimal_mark)) is not None:
        return Amount(number, 1, unit_named(figure_unit(cell)))
    match = _SUFFIXED.fullmatch(cell)
    if not match or match["unit"] in ("st", "nd", "rd", "th"):
        return None
    figure = match["figure"] + (match["close"] or "")
    if (number := parse_figure(figure, decimal_mark)) is None:
        return None
    unit, scale = unit_named(figure_unit(figure) or match["unit"] or ""), match["scale"] or ""
    if scale in _ONLY_WITH_MONEY and not unit:
        return Amount(number, 1, scale)
    return Amount(number, SCALES.get(scale.lower(), 1), unit)


def amount_in_prose(match: re.Match[str], decimal_mark: str = ".") -> Amount | None:
    """Of a match of `IN_PROSE`."""
    number = parse_figure(match["digits"], decimal_mark)
    if number is None:
        number = parse_figure(match["digits"], "," if decimal_mark == "." else ".")
    if number is None:
        return None
    unit, scale = unit_named(match["before"] or match["after"] or ""), match["scale"] or ""
    if match["sign"] or (match["open"] and unit):
        number = -number
    if scale in _ONLY_WITH_MONEY and not unit:
        return Amount(number, 1, scale)
    return Amount(number, SCALES.get(scale.lower(), 1), unit)


def han_number(text: str) -> int:
    """Digits, or Chinese numerals under ten thousand."""
    if text.isdecimal():
        return int(text)
    total = digit = 0
    for sign in text:
        if sign in HAN_DIGITS:
            digit = HAN_DIGITS.index(sign.replace("两", "二")) + 1
        else:
            total, digit = total + (digit or 1) * 10 ** ("十百千".index(sign) + 1), 0
    return total + digit


def rounded(number: Decimal, places: int = 2) -> Decimal:
    """A quotient, to `places` decimals. One under 1 keeps four significant digits."""
    if number and abs(number) < 1:
        places = max(places, 3 - number.adjusted())
    short = number.quantize(Decimal(1).scaleb(-places), context=EXACT)
    return Decimal(f"{short.normalize(EXACT):f}") + 0  # which turns -0 into 0


def shown(amount: Amount) -> str:
    """As in "-$1,577 million"."""
    sign, unit = "-" if amount.number < 0 else "", amount.unit
    figure = f"{amount.number.copy_abs():,f}{SCALE_NAMES[amount.scale]}"
    if is_currency(unit) and unit != "元":
        return f"{sign}{unit}{' ' if unit.isalpha() else ''}{figure}"
    return f"{sign}{figure}{'' if unit in ('', '%', '元') else ' '}{unit}"
