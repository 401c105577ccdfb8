"""A question as words, with the years, dates and comparisons in it. A set of words is a mask of bits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ..language.terms import HAN, STOP_WORDS, fold, terms
from ..library.parsers.dates import parse_date
from .amounts import HAN_DIGITS, IN_PROSE, SCALES, Amount, amount_in_prose, han_number
from .periods import MONTH_NAMES, MONTHS, SPELT_PERIOD, part_of_year, period_word, read_date, relative_period
from .queries import Test

MOST_WORDS = 80
_TOKEN = re.compile(
    rf"(?i:(?:fy ?'?|fiscal (?:year )?)(?P<fiscal>(?:19|20)?\d\d)(?!\d))"
    rf"|(?P<period>{SPELT_PERIOD})|(?:[Qq][1-4]|[Hh][12])(?!\d)"
    r"|U\.[SK]\b|\d{4}(?=,\d{4})|\d+(?:[.,]\d+)*(?:st|nd|rd|th)?"
    rf"|[{HAN}]|(?i:non(?=[a-z]{{4}})|n['’]t)|[^\W\d_{HAN}]+?(?=n['’]t)|[^\W\d_{HAN}]+(?:&[^\W\d_]+)?|[%/+]"
)
_SPELT_OUT = {"%": "percent", "+": "plus", "n't": "not", "n’t": "not", "US": "usa", "U.S": "usa", "U.K": "uk"}
_YEAR = re.compile(r"(?:19[5-9]|20[0-6])\d")
_NUMBER_NAMES = "one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {name: at for at, name in enumerate(_NUMBER_NAMES.split(), 1)} | {"fifteen": 15, "twenty": 20}
_RANKS = (
    NUMBER_WORDS
    | {"zwei": 2, "drei": 3, "funf": 5, "zehn": 10}
    | {n: han_number(n) for n in HAN_DIGITS + "十"}
)
_HAN_FIGURE = re.compile(f"([{HAN_DIGITS}十][{HAN_DIGITS}十百千]*)([万亿])?元?")
_OTHER_WORDS_TOO = ("may", "mar")  # as months they have a year, a capital or an "in"
_ORDINALS = {"second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "fifth": 5, "5th": 5}
_NOT = "not no non never except excluding exclude without outside besides apart nicht ohne außer 不 未 非 没"
_NEGATIONS = frozenset(_NOT.split())
_MORE = "more|greater|higher|larger|bigger|longer|heavier|later|older|mehr|größer"
_LESS = "less|fewer|lower|smaller|shorter|lighter|earlier|cheaper|younger|weniger|kleiner"
# What stands before a figure or a date. The first that matches counts.
_COMPARING: dict[Test, str] = {
    ">=": rf">=|≥|at least|not? (?:{_LESS}) than|on or after|since|mindestens|seit|至少|不[少低]于",
    "<=": rf"<=|≤|at most|up to|not? (?:{_MORE}) than|on or before|until|höchstens|最多|不超过",
    ">": rf">|over|above|exceed\w*|in excess of|after|(?:{_MORE}) (?:than|als)|über|nach|超过|[大高多]于",
    "<": rf"<|under|below|before|prior to|(?:{_LESS}) (?:than|als)|unter|vor|[小低少]于",
}
_BEFORE = [(re.compile(rf"(?i)(?<![a-z])(?:{words}) ?\Z"), test) for test, words in _COMPARING.items()]
_AFTER: list[tuple[re.Pattern[str], Test]] = [
    (re.compile(rf"(?i)(?: \w+)? (?:or|and) (?:{_MORE}|above|over|after|up)\b|\+|及?以[上后来]|之后"), ">="),
    (re.compile(rf"(?i)(?: \w+)? (?:or|and) (?:{_LESS}|below|under|before)\b|及?以[下内]"), "<="),
    (re.compile("[以之]前"), "<"),
]
_OF_TIME = re.compile(r"(?i)after|before|since|until|prior|later|earlier|up to|seit|nach|vor|[<>≤≥]")
_RANGE_START = re.compile(r"(?i)(?:between|from|zwischen) \Z")
_RANGE_JOIN = re.compile(r"(?i) ?(?:and|to|through|und|[-–]) ?")
_DATE = re.compile(
    r"(?i)\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?\w{0,2} \w+,? \d{4}|\w+ \d\d?\w{0,2},? \d{4}"
    r"|\d\d?\. \w+ \d{4}|\d{4}年\d\d?月\d\d?[日号]"
)


class QuestionWord(NamedTuple):
    text: str  # folded
    stem: str
    start: int
    end: int

    @property
    def year(self) -> int | None:
        return int(self.text) if _YEAR.fullmatch(self.text) else None


class Comparison(NamedTuple):
    """A figure or a time, and how a cell must compare with it."""

    mask: int
    tests: tuple[tuple[Test, str], ...]
    amount: Amount | None = None  # None for a time

    @property
    def is_plain(self) -> bool:
        return self.tests[0][0] == "="


@lru_cache(8192)
def words_of(text: str) -> tuple[QuestionWord, ...]:
    words = []
    for match in _TOKEN.finditer(text):
        word = _SPELT_OUT.get(match[0], fold(match[0]))
        if match["fiscal"]:
            word = match["fiscal"].rjust(4, "0").replace("00", "20", len(match["fiscal"]) == 2)
        elif match["period"]:
            word = period_word(match["period"])
        stem = word if not word.isalpha() else "".join(terms(word)) or word
        stem = "percent" if stem == "percentag" else MONTH_NAMES[MONTHS[word] - 1] if word in MONTHS else stem
        words.append(QuestionWord(word, stem, *match.span()))
    return tuple(words)


def is_content(word: QuestionWord) -> bool:
    return word.text not in STOP_WORDS and word.text != "/"


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest


@dataclass
class TableQuestion:
    text: str
    words: tuple[QuestionWord, ...] = ()
    places: dict[str, list[int]] = field(default_factory=dict)  # of each stem
    similar: dict[str, int] = field(default_factory=dict)  # a label's stem: the word that means much the same
    years: list[int] = field(default_factory=list)
    year_mask: int = 0
    content: int = 0
    figures: list[Comparison] = field(default_factory=list)
    times: list[Comparison] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.words = words_of(self.text)[:MOST_WORDS]
        for at, word in enumerate(self.words):
            self.places.setdefault(word.stem, []).append(at)
            self.content |= is_content(word) << at
        self.times = self._ranges(_with_years(self._times()))
        taken = sum({1 << at for time in self.times for at in bits(time.mask)})
        self.figures = self._ranges(list(self._figures(taken)))
        self.year_mask = sum(1 << at for at, word in enumerate(self.words) if word.year and taken >> at & 1)
        self.years = list(dict.fromkeys(self.words[at].year or 0 for at in bits(self.year_mask)))

    def mask(self, start: int, end: int) -> int:
        return sum(1 << at for at, word in enumerate(self.words) if start <= word.start and word.end <= end)

    def span(self, mask: int) -> tuple[int, int]:
        return self.words[next(bits(mask))].start, self.words[mask.bit_length() - 1].end

    def negation(self, mask: int, taken: int = 0) -> int:
        """The word that denies these words, if one stands just before them."""
        first = next(bits(mask))
        for at in range(first - 1, max(-1, first - 5), -1):
            word = self.words[at]
            if word.text == "than" and at and self.words[at - 1].text == "other":
                return 3 << at - 1
            if word.text in _NEGATIONS:
                return 1 << at
            if taken >> at & 1:
                break
        return 0

    def comparing(self, mask: int) -> tuple[int, Test] | None:
        """The words such as "over" or "less than the" that stand just before these, and their test."""
        start = self.span(mask)[0]
        end = len(re.sub(r"(?i)\b(?:the|their|its) \Z", "", self.text[:start]))
        for pattern, test in _BEFORE:
            if found := pattern.search(self.text, max(0, end - 20), end):
                return self.mask(found.start(), end), test
        return None

    def rank(self, taken: int) -> tuple[int, int, bool]:
        """The N of "top N" or "Nth largest", its word, and whether it is an ordinal."""
        for at, word in enumerate(self.words):
            if taken >> at & 1:
                continue
            if word.text in _ORDINALS:
                return _ORDINALS[word.text], 1 << at, True
            number = (
                int(word.text) if word.text.isdecimal() and len(word.text) < 4 else _RANKS.get(word.text, 0)
            )
            if number > 1:
                return number, 1 << at, False
        return 1, 0, False

    def _compared(self, start: int, end: int, value: str, amount: Amount | None = None) -> Comparison:
        for pattern, test in _BEFORE:
            found = pattern.search(self.text, max(0, start - 20), start)
            if found and (amount or _OF_TIME.search(found[0])):
                return Comparison(self.mask(found.start(), end), ((test, value),), amount)
        for pattern, test in _AFTER:
            if found := pattern.match(self.text, end):
                between = self.mask(end, found.end()) & -self.mask(end, found.end())
                own = between if len(found[0].split()) > 2 else 0  # a unit, or the column's name
                return Comparison(self.mask(start, found.end()) & ~own, ((test, value),), amount)
        return Comparison(self.mask(start, end), (("=", value),), amount)

    def _times(self) -> list[Comparison]:
        found, taken = [], 0
        for at, word in enumerate(self.words):
            if taken >> at & 1:
                continue
            following = next((w for w in self.words[at + 1 : at + 3] if w.text != "of"), word)
            year, end = (following.year, following.end) if following is not word else (None, word.end)
            is_other_word = (
                word.text in _OTHER_WORDS_TOO and not year and not (at and self.text[word.start].isupper())
            )
            is_other_word &= not at or self.words[at - 1].text not in ("in", "im", "for", "since")
            if (date := _DATE.match(self.text, word.start)) and (day := _day(date[0])):
                time = self._compared(word.start, date.end(), day)
            elif relative := relative_period(self.text, word.start):
                (first, *last), end = relative
                time = self._compared(word.start, end, first)
                time = time._replace(tests=((">=", first), ("<=", last[0]))) if last else time
            elif (part := part_of_year(word.text)) and not is_other_word:
                time = self._compared(word.start, end if year else word.end, f"{year or '-'}-{part}")
            elif word.year and not self._is_a_figure(word):
                time = self._compared(word.start, word.end, word.text)
            else:
                continue
            if time.mask:
                found.append(time)
                taken |= time.mask
        return found

    def _is_a_figure(self, word: QuestionWord) -> bool:
        """As in "$2000" or "more than 2000", and the year in a code such as INV-2025-1000."""
        before = self.text[: word.start]
        if before[-1:] == " " and any(
            0 < abs((each.year or 0) - int(word.text)) <= 10 for each in self.words
        ):
            return False  # "higher in 2024 than 2023"
        return self.text[word.start].isdigit() and bool(
            re.search(
                r"(?i)(?:[$€£¥<>=] ?|\b(?:than|above|below|under|over|least|most|exceed\w*) |[A-Z]-)\Z",
                before,
            )
        )

    def _figures(self, taken: int) -> Iterator[Comparison]:
        for match in IN_PROSE.finditer(self.text):
            mask = self.mask(*match.span())
            if mask and not mask & taken and (amount := amount_in_prose(match)):
                currency = amount.unit if match["before"] else ""
                scale = f" {match['scale']}" if amount.scale > 1 else ""
                yield self._compared(*match.span(), f"{currency}{amount.number:f}{scale}", amount)
        for match in _HAN_FIGURE.finditer(self.text):
            amount = Amount(Decimal(han_number(match[1])), SCALES.get(match[2], 1))
            figure = self._compared(*match.span(), f"{amount.number}{match[2] or ''}", amount)
            if not figure.is_plain and not figure.mask & taken:
                yield figure

    def _ranges(self, found: list[Comparison]) -> list[Comparison]:
        """Joins the two ends of "between … and …"."""
        joined: list[Comparison] = []
        for each in found:
            if joined and joined[-1].is_plain and each.is_plain:
                (start, middle), (resumed, _) = self.span(joined[-1].mask), self.span(each.mask)
                opening = _RANGE_START.search(self.text[:start].rstrip("$€£¥"))
                if opening and _RANGE_JOIN.fullmatch(self.text[middle:resumed].rstrip("$€£¥")):
                    low, high = joined[-1].tests[0][1], each.tests[0][1]
                    if (
                        (a := joined[-1].amount)
                        and (b := each.amount)
                        and a.scale == 1
                        and a.number < b.number
                    ):
                        low += "".join(high.partition(" ")[1:])  # "between 50 and 70k"
                    mask = joined[-1].mask | each.mask | self.mask(*opening.span())
                    joined[-1] = Comparison(mask, ((">=", low), ("<=", high)), each.amount)
                    continue
            joined.append(each)
        return joined


def _day(typed: str) -> str | None:
    """None for 01/02/2024, which could be either."""
    if "/" in typed or not (day := read_date(typed, True)):
        return parse_date(typed)
    return f"{day // 10_000}-{day // 100 % 100:02}-{day % 100:02}"


def _with_years(times: list[Comparison]) -> list[Comparison]:
    """A month or quarter takes the year beside it, as in "2024 Q1" and "March and April 2024"."""
    for step in (-1, 1):
        for at in range(len(times))[::step][1:]:
            own, other = times[at], times[at - step]
            first, second = sorted([own.mask, other.mask])
            gap = next(bits(second), 0) - first.bit_length()
            (test, value), dated = own.tests[0], other.tests[0][1]
            if not value.startswith("--") or dated.startswith("--") or gap > 1:
                continue
            if len(dated) > 4:
                times[at] = own._replace(tests=((test, dated[:4] + value[1:]),))
            elif step == 1:
                test = other.tests[0][0] if own.is_plain else test
                times[at] = Comparison(own.mask | other.mask, ((test, dated + value[1:]),))
                times[at - 1] = other._replace(mask=0)
    return [time for time in times if time.mask]
