"""Numbers, amounts, dates and times in English and Chinese, however they are written."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from . import lexicon
from .units import CURRENCY_SIGNS, UNIT, UNITS

DATE_PARTS = ("month of the year", "day of the month", "time of day")

_ROUNDING = 0.06  # the share of a figure that rounding may change
_ESTIMATE = 0.15  # the same, after "over" or "under"

_MONTHS = lexicon.MONTHS.split()
_SMALL, _TENS, _ORDINALS = lexicon.CARDINALS.split(), lexicon.TENS.split(), lexicon.ORDINALS.split()
_VALUES = (
    {word: n for n, word in enumerate(_SMALL)}
    | {word: 10 * n for n, word in enumerate(_TENS, 2)}
    | {word: n for n, word in enumerate(_ORDINALS, 1)}
    | {"once": 1, "single": 1, "twice": 2, "both": 2, "thirtieth": 30}
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
_HAN_DIGITS = dict(zip("零一二三四五六七八九〇两", [*range(10), 0, 2], strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}
# These are as often a manner of speaking as a count.
_LOOSE = frozenset(["one", "once", "single", "both", "first", "second", "一"])

_PARTS = {"half": 2, "quarter": 4} | {word: n for n, word in enumerate(_ORDINALS[2:10], 3)}

_MONTH = "|".join(rf"{m[:3].title()}(?:{m[3:]}|t?\.?(?=[ ]?\d))|{m.upper()}" for m in _MONTHS)
_SCALE = "|".join(_SCALES)
_ONES = "|".join([*_SMALL[1:], *_ORDINALS[:9]])
_DIGIT, _PART = "|".join(_SMALL[1:10]), "|".join(_PARTS)
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:(?:[ ]?-[ ]?|[ ])(?:{_ONES})\b)?|{'|'.join(_VALUES)})\b"
_FIGURE = re.compile(
    rf"""(?<![A-Za-z\d])(?:
      (?P<iso>\d{{4}}-[01]\d-[0-3]\d)(?!\d)
    | (?P<clock>[0-2]?\d(?::[0-5]\d)?[ ]?(?i:[ap]\.?m\b)|[0-2]?\d:[0-5]\d(?!\d))
    | (?P<dotted>\d+(?:\.\d+){{2,}})
    | (?P<month>{_MONTH})(?![A-Za-z])
    | (?P<fraction>(?i:(?:(?:{_DIGIT})[ -](?:{_PART})s?\b(?<!quarter)(?<!quarters)
      | (?:(?:an?|one|three)[ -](?:{_PART})s?|half)(?=[ ](?:of|the|a)\b))
      (?:(?:[ ]of)?[ ]an?[ ](?:{_SCALE})\b)?))
    | (?P<digits>\d{{1,3}}(?:[,\u202f]\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+|,\d\d?(?![\d,]))?)
      (?:st\b|nd\b|rd\b|th\b)?(?P<scale>[ -]?(?i:{_SCALE})\b|[ ]?[百千万萬亿億]+(?![米克瓦分]))?
    | (?P<words>(?i:(?:{_BELOW_100}|a(?=[ ](?:{_SCALE})\b))
      (?:[ -](?:{_SCALE})\b(?:(?:[ ]and)?[ ](?!first|second|one\b){_BELOW_100})?)*))
      (?P<half>[ -]and[ -](?:a|one)[ -]half\b)?
    )| (?P<han>(?!零下)[零〇一二两三四五六七八九十]
      (?:[零〇一二两三四五六七八九十百万亿]|千(?![米克瓦]))*)""",
    re.X,
)
_COUNTED = re.compile("[个位名次条项部台辆架艘座家所种类块段份件届章节倍岁人张本只支层级号点成]")
_SIGN = re.compile(r"(?:(?<![\w)%°])(?<![\d] )[-−]|−|\bminus |零下|负)\Z")
_CURRENCY = re.compile(rf"({'|'.join(map(re.escape, CURRENCY_SIGNS))}) ?\Z")
_REPEATED = re.compile(r" \(\$?[\d,.]+%?\)")  # "thirty (30) days"
_BOUND = re.compile(
    rf"(?i)(?<![a-z])(?:(?P<most>{lexicon.AT_MOST})|(?P<least>{lexicon.AT_LEAST})"
    rf"|(?P<about>{lexicon.ABOUT})) ?$"
)
_RANGE = re.compile(r" ?(?:[-–—~至到]+|to|or|and) ?")


@dataclass(frozen=True, slots=True)
class Figure:
    start: int
    end: int
    value: float | str  # a version number is text
    unit: str = ""
    loose: bool = False
    precision: float = 1.0  # what its last written digit is worth: 100,000 for "2.1 million"
    bound: str = ""  # "least", "most" or "about", if the words before it say so
    grouped: bool = False  # it has a thousands separator, as no year does

    @property
    def dimension(self) -> str:
        return UNITS[self.unit].dimension if self.unit in UNITS else self.unit

    @property
    def is_date(self) -> bool:
        return self.unit in DATE_PARTS or self.is_year

    @property
    def is_year(self) -> bool:
        whole = isinstance(self.value, float) and self.value.is_integer() and 1000 <= self.value <= 2200
        return whole and not (self.unit or self.grouped) and self.end - self.start in (4, 5)

    def equals(self, other: "Figure", tolerance: float = 1e-9) -> bool:
        """48 hours equal 2 days. A figure without a unit equals the same number with any."""
        if isinstance(self.value, str) or isinstance(other.value, str):
            return self.value == other.value
        mine, theirs = self.value, other.value
        if self.unit != other.unit:
            if _needs_its_unit(self) or _needs_its_unit(other):
                return False
            if self.unit and other.unit:
                if self.dimension != other.dimension:
                    return False
                mine, theirs = mine * UNITS[self.unit].size, theirs * UNITS[other.unit].size
                tolerance = max(
                    tolerance, 0.015 if self.dimension == "time" else 0.007
                )  # months and miles convert inexactly
        return math.isclose(mine, theirs, rel_tol=tolerance)

    def rounds(self, exact: "Figure") -> bool:
        """Whether this is a fair way to write `exact`: "$1.2 billion" or "over a fifth", in any unit."""
        if self.equals(exact):
            return True
        if isinstance(self.value, str) or isinstance(exact.value, str) or self.is_date or exact.is_date:
            return False
        value, converted = exact.value, self.unit != exact.unit and self.unit and exact.unit
        if converted:
            if self.dimension != exact.dimension:
                return False
            value *= UNITS[exact.unit].size / UNITS[self.unit].size
        error, size = value - self.value, abs(value)
        if abs(error) <= min(self.precision / 2, _ROUNDING * size) * (1 + 1e-9):
            return True
        digits = [len(f"{abs(number):.6f}".replace(".", "").strip("0")) for number in (self.value, value)]
        if (digits[0] >= digits[1] and not converted) or abs(error) > _ESTIMATE * size:
            return False
        if self.bound:
            return {"about": abs(error) <= _ROUNDING * size, "least": error > 0, "most": error < 0}[
                self.bound
            ]
        return size >= 1000 and digits[0] > 1 and float(f"{value:.{digits[0]}g}") == self.value


def _needs_its_unit(figure: Figure) -> bool:
    return figure.unit in DATE_PARTS


def figures_in(text: str) -> list[Figure]:
    """In order. A date gives a figure for each of its parts."""
    found: list[Figure] = []
    for match in _FIGURE.finditer(text):
        if not found or match.start() >= found[-1].end:
            found += _read(text, match)
    for i in reversed(range(len(found) - 1)):
        first, second = found[i], found[i + 1]
        between = text[first.end : second.start]
        if _is_day(second) and first.unit == DATE_PARTS[0] and between in (" ", " the ", ". "):
            if not (i and _is_day(found[i - 1]) and text[found[i - 1].end : first.start] == " "):
                found[i + 1] = replace(second, unit=DATE_PARTS[1], loose=False)
        elif _is_day(first) and second.unit == DATE_PARTS[0] and between in (" ", " of ", "-"):
            found[i] = replace(first, unit=DATE_PARTS[1], loose=False)
        elif not first.unit and _RANGE.fullmatch(between):  # "30 to 45 knots"
            if first.is_year and isinstance(second.value, float) and second.end - second.start == 2:
                year = float(first.value) // 100 * 100 + second.value  # "1998-99"
                if not second.unit and year > float(first.value):
                    found[i + 1] = replace(second, value=year)
            elif not first.is_year and (second.unit in UNITS or second.unit == DATE_PARTS[1]):
                found[i] = replace(first, unit=second.unit)
        scale = re.search(r"(?i)[mb]illion|[万亿]", text[second.start : second.end])
        if (
            scale
            and _RANGE.fullmatch(between)
            and re.fullmatch(r"\D?[\d.]{1,3}", text[first.start : first.end])
        ):
            factor = _SCALES.get(scale[0].lower()) or _HAN_SCALES[scale[0]]  # "3 to 5 million"
            found[i] = replace(
                found[i], value=float(first.value) * factor, precision=first.precision * factor
            )
    for i, (first, second) in enumerate(pairwise(found), 1):  # "December 1 to 16"
        is_range = first.unit == DATE_PARTS[1] and _RANGE.fullmatch(text[first.end : second.start])
        if is_range and _is_day(second) and float(second.value) > float(first.value):
            found[i] = replace(second, unit=DATE_PARTS[1], loose=False)
    return found


def _is_day(figure: Figure) -> bool:
    return not figure.unit and figure.value in range(1, 32)


def _read(text: str, match: re.Match[str]) -> Iterator[Figure]:
    start, end = match.span()
    if match["iso"]:
        yield Figure(start, start + 4, float(match[0][:4]))
        yield Figure(start + 5, start + 7, float(match[0][5:7]), DATE_PARTS[0])
        yield Figure(start + 8, end, float(match[0][8:]), DATE_PARTS[1])
    elif match["clock"]:
        hour, minute = [*map(int, re.findall(r"\d+", match[0])), 0][:2]
        if half := re.search("[ap]", match[0].lower()):
            hour = hour % 12 + 12 * (half[0] == "p")
        yield Figure(start, end, hour * 60.0 + minute, DATE_PARTS[2])
    elif match["dotted"]:
        thousands = re.fullmatch(r"\d{1,3}(?:\.\d{3})+", match[0])
        yield Figure(start, end, float(match[0].replace(".", "")) if thousands else match[0])
    elif match["month"]:
        if match[0].lower() != "may" or re.search(r"\d|[a-z] May", text[max(0, start - 5) : end + 2]):
            number = [month[:3] for month in _MONTHS].index(match[0][:3].lower()) + 1
            yield Figure(start, end, float(number), DATE_PARTS[0])
    elif amount := _amount(text, match):
        yield amount


def _amount(text: str, match: re.Match[str]) -> Figure | None:
    start, end = match.span()
    value, unit = _value(match), ""
    if match["fraction"] and value < 1 and not text.startswith((" an ", " a "), end):
        return Figure(start, end, 100 * value, "percent", bound=_bound(text, start))
    number = match["digits"] or "1"
    written = float(re.sub(r"[,\u202f](?=\d{3})", "", number).replace(",", ".")) if match["digits"] else 0
    precision = 10.0 ** -len(number.partition(".")[2])
    if match["words"]:
        precision = _SCALES.get(match["words"].split()[-1].lower(), 1)
        end = repeated.end() if (repeated := _REPEATED.match(text, end)) else end
    before = text[max(0, start - 8) : start]
    if currency := _CURRENCY.search(before):
        unit, start = CURRENCY_SIGNS[currency[1]], start - len(currency[0])
        if short := re.match(r"(?i)(?:mn|bn|[kmb])\b", text[end : end + 3]):
            value, end = value * _SHORT_SCALES[short[0].lower()], end + short.end()
    elif before.endswith("百分之"):
        unit, start = "percent", start - 3
    elif text.startswith("月", end) and 1 <= value <= 12:
        unit, end = DATE_PARTS[0], end + 1
    elif text.startswith(("日", "号"), end) and re.search("[月至到]$", before):
        unit, end = DATE_PARTS[1], end + 1
    elif text.startswith("年", end) and re.fullmatch(r"[12]\d{3}|\D{4}", match[0]):
        end += 1
    elif (named := UNIT.match(text, end)) and match[0].lower() not in (*_ORDINALS, "once", "twice", "both"):
        unit, end = UNITS[named[1].lower()].name, named.end()
    elif match["han"] and not (_COUNTED.match(text, end) or before.endswith("第")):
        return None  # part of a word
    if written:
        precision *= value / written
    if sign := _SIGN.search(text[max(0, start - 8) : start]):
        value, start = -value, start - len(sign[0])
    loose = match[0].lower() in _LOOSE and not unit
    return Figure(start, end, value, unit, loose, precision, _bound(text, start), not number.isdigit())


def _bound(text: str, start: int) -> str:
    match = _BOUND.search(text[max(0, start - 22) : start])
    return match.lastgroup or "" if match else ""


def _value(match: re.Match[str]) -> float:
    if digits := match["digits"]:
        scale = (match["scale"] or "").strip(" -").lower()
        factor = _SCALES.get(scale) or math.prod(_HAN_SCALES[sign] for sign in scale)
        return float(re.sub(r"[,\u202f](?=\d{3})", "", digits).replace(",", ".")) * factor
    if match["fraction"]:
        words = re.findall("[a-z]+", match[0].lower())
        whole = next(_PARTS[word.removesuffix("s")] for word in words if word.removesuffix("s") in _PARTS)
        return _VALUES.get(words[0], 1) / whole * _SCALES.get(words[-1], 1)
    if match["han"] and _HAN_SCALES.keys().isdisjoint(match[0]):
        return float("".join(str(_HAN_DIGITS[sign]) for sign in match[0]))
    parts = match[0] if match["han"] else re.findall("[a-z]+", match["words"].lower())
    total = group = last = 0.0
    for part in parts:
        scale_by = _SCALES.get(part) or _HAN_SCALES.get(part)
        if scale_by is None:
            last += _VALUES.get(part) or _HAN_DIGITS.get(part, 0)
        elif scale_by >= (1e4 if match["han"] else 1e3):
            total, group, last = total + (group + last or 1) * scale_by, 0, 0
        else:
            group, last = group + (last or 1) * scale_by, 0
    return total + group + last + 0.5 * bool(match["half"])
