"""Dates and periods, as cells and questions write them.

A period is 2024, 2024-H1, 2024-Q1, 2024-03 or 2024-03-05. One of any year begins with a dash, as in --03.
"""

import re
from datetime import date, timedelta

from ..language.terms import fold
from ..library.parsers.dates import parse_date
from .amounts import HAN_DIGITS, han_number

MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_OTHER_NAMES = (
    "jan feb mar apr may jun jul aug sep oct nov dec",
    "januar februar marz april mai juni juli august sept oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
MONTHS = {
    name: at for names in (MONTH_NAMES, *map(str.split, _OTHER_NAMES)) for at, name in enumerate(names, 1)
}
_NTH = {"fir": 1, "sec": 2, "thi": 3, "fou": 4, "ers": 1, "zwe": 2, "dri": 3, "vie": 4, "上": 1, "下": 2}
SPELT_PERIOD = (
    r"(?i:(?:first|second|third|fourth|1st|2nd|3rd|4th)[- ]quarter|(?:first|second|1st|2nd)[- ]half"
    r"|(?:erste|zweite|dritte|vierte)[ns]? (?:Quartal|Halbjahr))"
    rf"|第?[一二三四1-4]季度|[上下]半年|(?:1[0-2]|0?[1-9]|十[一二]|[{HAN_DIGITS}十])月份?|\d{{4}}年度?"
)
NUMERIC_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2([12]\d{3}|\d\d)(?!\d)")
YEAR = re.compile(r"(?:FY ?)?((?:19|20)\d\d)")
_WORDED_DATE = re.compile(r"(\d\d?)\.?[ -](?:de )?([^\W\d]+)\.?[ -](?:de )?([12]\d{3}|\d\d)")
_MONTH = re.compile(r"([12]\d{3})[-/](0[1-9]|1[0-2])")
_PERIOD = re.compile(r"(\d{4}|-(?=-))(?:-(?:(\d\d)(?:-(\d\d))?|([QH])([1-4])))?")
_STEPS = {
    **dict.fromkeys(("last", "previous", "letzt", "上", "去"), -1),
    **dict.fromkeys(("this", "current", "dies", "本", "这", "今"), 0),
    **dict.fromkeys(("next", "nächst", "下", "明"), 1),
}
_MONTHS_IN = {
    "month": 1,
    "monat": 1,
    "月": 1,
    "quarter": 3,
    "quartal": 3,
    "季度": 3,
    "year": 12,
    "jahr": 12,
    "年": 12,
}
_RELATIVE = re.compile(
    rf"(?i)(?P<step>{'|'.join(_STEPS)})(?:e[mnrs])?[ 个]?(?P<unit>{'|'.join(_MONTHS_IN)})(?![a-z])"
    r"|(?:last|past) (?P<days>\d{1,4}) days|(?P<today>today)"
)


def period_word(spelt: str) -> str:
    """A match of `SPELT_PERIOD` as one word, such as "q1", "h2", "march" or "2024"."""
    digits = re.search(rf"\d+|[{HAN_DIGITS}十]+", spelt)
    number = han_number(digits[0]) if digits else _NTH.get(spelt[:3].lower()) or _NTH[spelt[0]]
    if "月" in spelt:
        return MONTH_NAMES[number - 1]
    return str(number) if number > 4 else f"{'h' if re.search('(?i)hal|半', spelt) else 'q'}{number}"


def part_of_year(word: str) -> str:
    """How a period writes a word's month, quarter or half. Empty for any other word."""
    return f"{MONTHS[word]:02}" if word in MONTHS else word.upper() * bool(re.fullmatch("q[1-4]|h[12]", word))


def relative_period(text: str, start: int) -> tuple[tuple[str, ...], int] | None:
    """For words such as "last month" at `start`: the period or its first and last day, and where they end."""
    if not (match := _RELATIVE.match(text, start)):
        return None
    today = date.today()
    if not match["unit"]:
        days = [today - timedelta(int(match["days"])), today] if match["days"] else [today]
        return tuple(map(str, days)), match.end()
    length = _MONTHS_IN[match["unit"].lower()]
    year, month = divmod(12 * today.year + today.month - 1 + length * _STEPS[match["step"].lower()], 12)
    return (f"{year}" + {1: f"-{month + 1:02}", 3: f"-Q{month // 3 + 1}", 12: ""}[length],), match.end()


def depends_on_today(question: str) -> bool:
    return _RELATIVE.search(question) is not None


def bounds(period: str) -> tuple[int, int] | None:
    """Its first and last date, as `read_date` writes them, in the year 0 if it has none."""
    if not (match := _PERIOD.fullmatch(period)):
        return None
    year, month, day, part, nth = match.groups()
    first, last = (int(month), int(month)) if month else (0, 12)
    if part:
        length = 3 if part == "Q" else 6
        first, last = length * (int(nth) - 1) + 1, length * int(nth)
    base = 0 if year == "-" else int(year) * 10_000
    return base + first * 100 + int(day or 0), base + last * 100 + int(day or 99)


def read_date(cell: str, day_first: bool | None, years: bool = False) -> int:
    """As 20240131, with zeros for what it does not say. 0 if it is no date."""
    if match := NUMERIC_DATE.match(cell):
        day, month = int(match[1]), int(match[3])
        if day_first is False or (day_first is None and month > 12):
            day, month = month, day
        return _checked(int(match[4]), month, day)
    if match := _MONTH.fullmatch(cell):
        return int(match[1] + match[2]) * 100
    if years and (match := YEAR.fullmatch(cell)):
        return int(match[1]) * 10_000
    if (match := _WORDED_DATE.fullmatch(cell)) and fold(match[2]) in MONTHS:
        return _checked(int(match[3]), MONTHS[fold(match[2])], int(match[1]))
    found = parse_date(cell) if len(cell) <= 32 else None
    return int(found.replace("-", "")) if found else 0


def _checked(year: int, month: int, day: int) -> int:
    try:
        return int(f"{date(year + 2000 * (year < 100), month, day):%Y%m%d}")
    except ValueError:
        return 0
