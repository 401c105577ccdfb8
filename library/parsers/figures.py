"""Figures in table cells, and the units and scales that captions and headers state."""

import re
from collections.abc import Iterable
from decimal import Decimal

_CODES = "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|INR|SEK|NOK|DKK|ZAR|BRL|MXN|KRW|PLN"
CURRENCY = rf"(?:(?:US|NT|HK|NZ|[ACSR])?\$|[€£¥￥₹₩]|{_CODES})"
_DASHES = "−–—‒―-"  # the hyphen is last, for use in a character class
_MARKS = r"(?: ?(?:[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,]*|[*†‡]+|\(\w\)|\[\w{1,2}\]))*"  # of footnotes
_FIGURE = re.compile(
    rf"(?P<before>(?:[(（+{_DASHES}] ?|{CURRENCY} ?){{0,3}})"
    rf"(?:(?P<digits>\d+(?:[.,'’ ]\d+)*|\.\d+)(?P<exponent>[eE][-+]\d\d?)?|[{_DASHES}]{{1,3}}|[Nn]il)"
    rf"(?P<after>(?: ?(?:[)）%元]|{CURRENCY})){{0,3}}-?){_MARKS}"
)
_NUMBERS = {
    ".": re.compile(r"(?:\d+|\d{1,3}(?:(?:,\d\d)*[,'’ ]\d{3})+)?(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|\d{1,3}(?:[.'’ ]\d{3})+)(?:,\d+)?"),
}
_YEAR = re.compile(rf"(?:19|20)\d\d(?: ?[/–-] ?(?:19|20)?\d\d)?{_MARKS}")
_UNIT = re.compile(rf"%|元|(?<![A-Za-z]){CURRENCY}")
_UNIT_WORDS = {"dollar": "$", "euro": "€", "pound": "£", "yen": "¥", "percent": "%", "per cent": "%"}
_UNIT_WORD = re.compile(
    r"(?:\(|\bin |\bof (?:U\.?S\.? )?)(dollar|euro|pound|yen)s?\b|\b(per ?cent)(?:age)?\b", re.IGNORECASE
)
_MEASURES = (
    r"[kmcµ]?(?:g|m[²³23]?|[lL])|[kMGT]?Wh?|t|°[CF]|km/h|mph|ha|h|min|s|lbs?|ft²?|sq ft"
    r"|(?:tonne|ton|litre|liter|hour|day|week|month|year|mile|metre|meter)s"
)
_MEASURE = re.compile(rf"(?:^|[(\[（])(?:in )?({_MEASURES})[)\]）]?$")
_MEASURE_AFTER = re.compile(rf"(?<=\d) ({_MEASURES})$")
_NARROW = str.maketrans("．，－％", ".,-%")
_SCALE_WORD = "thousand|million|billion|trillion|lakh|crore"
_SCALE = re.compile(
    rf"(?i:(?:\bin ?(?:{CURRENCY} ?)?|[(\[]|^|{CURRENCY} ?|, )(?P<word>{_SCALE_WORD})s?\b(?! of (?!"
    rf"(?:\S+ ){{0,2}}(?:dollars|euros|pounds|yen|shares|units|tonnes|tons|{CURRENCY}))))"
    rf"|(?<![\d.,]){CURRENCY} ?(?P<short>[kKmM]|[mM]n|MM|[bB]n?)\b"
    r"|\b(?P<german>Tsd|Mio|Mrd)\b|\b(?P<prefix>[kTM])(?:EUR|USD|CHF|SEK|NOK|€)"
    rf"|(?:[(\[]|{CURRENCY} ?|^|\bin | (?=['’‘]))['’‘]?(?P<zeros>000)(?:['’]?s)?(?![\d.,])"
    r"|(?:单位[:：] ?(?:人民币)?|[(（](?:人民币)?)(?P<han>千|百万|万|亿)"
)
_SCALES = {
    **dict.fromkeys(("thousand", "k", "t", "tsd", "000", "千"), 10**3),
    **dict.fromkeys(("million", "m", "mn", "mm", "mio", "百万"), 10**6),
    **dict.fromkeys(("billion", "b", "bn", "mrd"), 10**9),
    "trillion": 10**12,
    "lakh": 10**5,
    "crore": 10**7,
    "万": 10**4,
    "亿": 10**8,
}


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def is_year(cell: str) -> bool:
    return _YEAR.fullmatch(cell) is not None


def parse_figure(cell: str, decimal_mark: str = ".") -> Decimal | None:
    """`$(1,577)` is -1577, `12%` is 12, and a dash is 0. None if the cell is not one figure."""
    match = _FIGURE.fullmatch(cell) or _FIGURE.fullmatch(_without_measure(cell.translate(_NARROW)))
    if match is None:
        return None
    digits, before, after = match["digits"], match["before"], match["after"]
    if digits is None:
        return Decimal(0)
    if not _NUMBERS[decimal_mark].fullmatch(digits):
        return None
    number = Decimal(
        re.sub(rf"[^\d{decimal_mark}]", "", digits).replace(",", ".") + (match["exponent"] or "")
    )
    negative = any(sign in before for sign in f"(（{_DASHES}") or after.endswith("-")
    return -number if negative else number


def _without_measure(cell: str) -> str:
    """Not after a currency sign, where m is a million."""
    return cell if _UNIT.search(cell) else _MEASURE_AFTER.sub("", cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark under which more of the cells are numbers. None if they do not show it, as with 1.234."""
    lead = 0
    for cell in cells:
        if ("," in cell or "." in cell) and (match := _FIGURE.fullmatch(cell)) and match["digits"]:
            point, comma = (bool(pattern.fullmatch(match["digits"])) for pattern in _NUMBERS.values())
            lead += point - comma
    return None if not lead else "." if lead > 0 else ","


def figure_unit(cell: str) -> str:
    unit = (
        (_UNIT.search(cell) or _MEASURE_AFTER.search(cell))
        if parse_figure(cell) is not None or is_figure(cell)
        else None
    )
    return unit[0].strip() if unit else ""


def stated_unit(text: str) -> str:
    """The currency, percent sign or measure that a header or note names."""
    text = re.split(r"(?i)\bexcept\b", text)[0]
    text = re.sub(rf"{CURRENCY} ?(?!000\b)\d[\d.,]*|\d ?%", "", text)  # an amount is no unit
    if found := _UNIT.search(text):
        return found[0]
    if found := _UNIT_WORD.search(text):
        return _UNIT_WORDS[(found[1] or found[2]).lower()]
    return found[1] if (found := _MEASURE.search(text)) else ""


def stated_scale(text: str) -> int | None:
    """1000 for "in thousands", "£000" or "单位：千元". An amount such as "$5 million" states none."""
    match = _SCALE.search(text)
    return _SCALES[next(filter(None, match.groups())).lower()] if match else None
