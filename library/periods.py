"""The time that a document is of: its date, and the fiscal period that it reports on."""

import re
from collections import Counter
from typing import NamedTuple

from .parsers.dates import parse_date

_OPENING = 1500
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "一": 1, "二": 2, "三": 3, "四": 4}
_Y = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_Q = r"(?:(?P<quarter>first|second|third|fourth|[1-4])(?:st|nd|rd|th)?[- ]quarter|(?<![a-z])q(?P<q>[1-4]))"
_FISCAL = r"(?:fiscal(?: year)?|financial year|(?<![a-z])fy)"
_NAMED = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_Q},?(?: and full[- ]year)?(?: of)?[ _-]?(?:{_FISCAL} ?)?{_Y}",
        rf"(?<!\d){_Y}[ _-]?{_Q}",
        rf"{_Y} ?年第?(?P<quarter>[一二三四1-4])季度",
        rf"(?:{_FISCAL}|annual (?:report|accounts)(?: for)?|full[- ]year)[ _-]?{_Y}",
        rf"(?<!\d){_Y}(?:[ _-](?:annual report|full[- ]year)| ?年?(?:年度报告|年报|财年))",
    )
]
_ENDED = re.compile(r"(?i)\b(year|quarter|quarterly period|period|months|weeks)\W{0,3} ende?(?:d|ing):? ")
_FISCAL_YEAR = re.compile(r"[Ff]iscal (?:[Yy]ear )?((?:19|20)\d\d)")
_TO_DATE = {
    2: re.compile(r"(?:ix [Mm]onths|(?:26|wenty-[Ss]ix) [Ww]eeks) [Ee]nded"),
    3: re.compile(r"(?:ine [Mm]onths|(?:39|hirty-[Nn]ine) [Ww]eeks) [Ee]nded"),
}
_YEAR = re.compile(
    r"(?<![\d.])(?:19[5-9]\d|20\d\d)(?=(?:[01]\d[0-3]\d)?(?!\d))|(?<![A-Za-z])(?i:FY) ?\d\d(?!\d)"
)
_DATED = re.compile(
    r"(?i:\b(?:dated|made|entered into|effective|executed)(?: and entered into| effective)?"
    r"(?: as of| on)?(?: this| the)?):? (?=\w)"
    r"|^(?:#+ )?(?=[\w ,.]{8,20}$)|(?<=[a-zA-Z.] \()(?=[\w ,.]{8,20}\) ?[–—-])",
    re.MULTILINE,
)


class Period(NamedTuple):
    end: str | None = None  # ISO
    fiscal_year: int | None = None  # as its issuer counts
    quarter: int | None = None


def period_of(title: str, text: str) -> Period:
    """The period that the title names, or else the one that the opening says has ended."""
    opening = text[:_OPENING]
    ended = (
        (match[1].lower(), parse_date(opening[match.end() :][:30])) for match in _ENDED.finditer(opening)
    )
    span, end = next(((span, end) for span, end in ended if end), ("", None))
    named = named_period(title)
    if named.fiscal_year or not end:
        return (named if named.fiscal_year else named_period(opening[:400]))._replace(end=end)
    # A year of 52 or 53 weeks may run a few days into January.
    year = int(end[:4]) - (end[5:] < "01-08")
    # Some name a fiscal year for the calendar year that it starts in, and some for the one that it ends in.
    possible = (year - 1, year) if span == "year" else (year - 1, year, year + 1)
    uses = Counter(int(used) for used in _FISCAL_YEAR.findall(text))
    latest = max((y for y in possible if uses[y] >= max(3, uses.total() / 5)), default=year)
    if span == "year":
        return Period(end, max(latest, year - (end[5:] < "07")), None)
    counts = {quarter: len(pattern.findall(text)) for quarter, pattern in _TO_DATE.items()}
    if any(counts.values()):
        return Period(end, latest, max(counts, key=counts.__getitem__))
    return Period(end, latest, named_period(opening).quarter or (1 if span == "quarterly period" else None))


def named_period(text: str) -> Period:
    """The first that is named, as in "Q3 2024", "2023Q4" or "Annual Report 2022"."""
    matches = [match for form in _NAMED if (match := form.search(text))]
    if not matches:
        return Period()
    parts = min(matches, key=lambda match: match.start()).groupdict()
    quarter = (parts.get("quarter") or parts.get("q") or "").lower()
    return Period(None, int(parts["year"]), int(_ORDINALS.get(quarter, quarter)) if quarter else None)


def years_in(name: str) -> list[int]:
    return [int(year) if year.isdigit() else 2000 + int(year[-2:]) for year in _YEAR.findall(name)]


def opening_date(text: str) -> str | None:
    """A date with no label: a contract's "made as of", a date on a line of its own, or a dateline."""
    opening = text[:_OPENING]
    dates = (parse_date(opening[match.end() :][:40]) for match in _DATED.finditer(opening))
    return next(filter(None, dates), None)
