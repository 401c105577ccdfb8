"""A question as words, with the years, dates and comparisons in it. A set of words is a mask of bits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ..language.terms import HAN, STOP_WORDS, fold, terms
from ..library.parsers.dates import parse_date
from .amounts import IN_PROSE, Amount, amount_in_prose
from .queries import Test

MOST_WORDS = 80
_TOKEN = re.compile(
    rf"(?i:(?:fy ?'?|fiscal (?:year )?)(?P<fiscal>(?:19|20)?\d\d)(?!\d))"
    rf"|(?i:(?P<quarter>first|second|third|fourth)[- ]quarter)|[Qq][1-4](?!\d)"
    r"|U\.[SK]\b|\d+(?:[.,]\d+)*(?:st|nd|rd|th)?"
    rf"|[{HAN}]|(?i:non(?=[a-z]{{4}})|n['’]t)|[^\W\d_{HAN}]+?(?=n['’]t)|[^\W\d_{HAN}]+(?:&[^\W\d_]+)?|[%/]"
)
_SPELT_OUT = {"%": "percent", "n't": "not", "n’t": "not", "US": "usa", "U.S": "usa", "U.K": "uk"}
_QUARTERS = ["first", "second", "third", "fourth"]
_YEAR = re.compile(r"(?:19[5-9]|20[0-6])\d")
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {key: at for at, name in enumerate(_MONTH_NAMES.split(), 1) for key in (name, name[:3])}
_NUMBER_NAMES = "one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {name: at for at, name in enumerate(_NUMBER_NAMES.split(), 1)} | {"fifteen": 15, "twenty": 20}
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
    (re.compile(rf"(?i)(?: \w+)? (?:or|and) (?:{_MORE}|above|over|after|up)\b|\+|以上"), ">="),
    (re.compile(rf"(?i)(?: \w+)? (?:or|and) (?:{_LESS}|below|under|before)\b|以下"), "<="),
]
_OF_TIME = re.compile(r"(?i)after|before|since|until|prior|later|earlier|up to|seit|nach|vor|[<>≤≥]")
_RANGE_START = re.compile(r"(?i)(?:between|from|zwischen) \Z")
_RANGE_JOIN = re.compile(r"(?i) ?(?:and|to|through|und|[-–]) ?")
_DATE = re.compile(
    r"(?i)\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?\w{0,2} \w+,? \d{4}|\w+ \d\d?\w{0,2},? \d{4}"
)


class Word(NamedTuple):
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
def words_of(text: str) -> tuple[Word, ...]:
    words = []
    for match in _TOKEN.finditer(text):
        word = _SPELT_OUT.get(match[0], fold(match[0]))
        if match["fiscal"]:
            word = match["fiscal"].rjust(4, "0").replace("00", "20", len(match["fiscal"]) == 2)
        elif match["quarter"]:
            word = f"q{_QUARTERS.index(match['quarter'].lower()) + 1}"
        stem = word if not word.isalpha() else "".join(terms(word)) or word
        stem = (
            "percent"
            if stem == "percentag"
            else _MONTH_NAMES.split()[MONTHS[word] - 1]
            if word in MONTHS
            else stem
        )
        words.append(Word(word, stem, *match.span()))
    return tuple(words)


def is_content(word: Word) -> bool:
    return word.text not in STOP_WORDS and word.text != "/"


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest


@dataclass
class Question:
    text: str
    words: tuple[Word, ...] = ()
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
        self.times = self._ranges(self._times())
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

    def rank(self, taken: int) -> tuple[int, int, bool]:
        """The N of "top N" or "Nth largest", its word, and whether it is an ordinal."""
        for at, word in enumerate(self.words):
            if taken >> at & 1:
                continue
            if word.text in _ORDINALS:
                return _ORDINALS[word.text], 1 << at, True
            number = (
                int(word.text)
                if word.text.isdecimal() and len(word.text) < 4
                else NUMBER_WORDS.get(word.text, 0)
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
            if (date := _DATE.match(self.text, word.start)) and (day := parse_date(date[0])):
                time = self._compared(word.start, date.end(), day)
            elif (
                word.text in MONTHS
                and (year or word.text not in ("may", "mar") or self.text[word.start] == "M")
                and at
            ):
                month = f"{year or '-'}-{MONTHS[word.text]:02}"
                time = self._compared(word.start, end if year else word.end, month)
            elif re.fullmatch(r"q[1-4]", word.text):
                first, last = (f"{year or '-'}-{3 * int(word.text[1]) - back:02}" for back in (2, 0))
                time = self._compared(word.start, end if year else word.end, first)
                test = time.tests[0][0]
                within: tuple[tuple[Test, str], ...] = ((">=", first), ("<=", last))
                time = time._replace(
                    tests=within if test == "=" else ((test, last if test in (">", "<=") else first),)
                )
            elif word.year and not self._is_a_figure(word):
                time = self._compared(word.start, word.end, word.text)
            else:
                continue
            if time.mask:
                found.append(time)
                taken |= time.mask
        return found

    def _is_a_figure(self, word: Word) -> bool:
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

    def _ranges(self, found: list[Comparison]) -> list[Comparison]:
        """Joins the two ends of "between … and …"."""
        joined: list[Comparison] = []
        for each in found:
            if joined and joined[-1].is_plain and each.is_plain:
                (start, middle), (resumed, _) = self.span(joined[-1].mask), self.span(each.mask)
                opening = _RANGE_START.search(self.text[:start].rstrip("$€£¥"))
                if opening and _RANGE_JOIN.fullmatch(self.text[middle:resumed].rstrip("$€£¥")):
                    low, high = joined[-1].tests[0][1], each.tests[0][1]
                    low = high[:4] + low[1:] if low.startswith("--") and high[0] != "-" else low
                    mask = joined[-1].mask | each.mask
                    joined[-1] = Comparison(mask, ((">=", low), ("<=", high)), each.amount)
                    continue
            joined.append(each)
        return joined
