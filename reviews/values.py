"""A cell's short value, read from its clause and written so that a column sorts."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checking.figures import Figure, figures_in
from ..checking.units import UNITS
from ..language.terms import terms
from ..library.parsers.dates import parse_date
from ..models.local import LocalModels
from ..schemas import CellData, ColumnData, ColumnKind
from .columns import as_question

MAX_VALUE_CHARS = 80
TYPED = ("duration", "date", "amount")

_DAY, _WORKING_DAY = 86400, 1.4  # in seconds, and in days
_MONTH, _SHORTEST_TERM = 30.4375, 181  # days; a shorter period is more likely one of notice
_LONGEST_SPAN = 14  # words
_NO_ANSWER_MARGIN = 3.0  # in logits: the clause was chosen already, so the reader's doubt counts for less
_CURRENCIES = {"dollar": "$", "euro": "€", "pound": "£", "yuan": "CNY ", "yen": "JPY ", "franc": "CHF "}
_CURRENCIES |= {"rupee": "₹"}
_IN_DIGITS_TOO = re.compile(r"(?<=[A-Za-z] )\((\d+)\)(?=[ -])")  # "thirty (30) days"
_RECURRING = re.compile(r"(?i)\b(?:(annual|yearly|year[ -]to[ -]year)|(monthly|month[ -]to[ -]month))")
_ENDLESS = re.compile(r"(?i)\b(?:perpetu(?:al|ity)|indefinite)")
_MAY_OPEN_DATE = re.compile(r"(?<![\w/.-])(?=\d|[A-Z][a-zA-Z]{2})")
_YEAR = re.compile(r"[12]\d{3}(?:[-/.]\d\d?[-/.]\d\d?| ?年[\d 月日]*)?")
_RENEWAL = re.compile(r"(?i)\b(?:renew|extend)")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_SLASHED = re.compile(r"\d\d?/\d\d?/\d\d(?:\d\d)?\b")
_NAME = re.compile(r"[A-Z][\w&.'’-]*(?:,? (?:(?:of|and|&|the|de|van|von) )*[A-Z][\w&.'’-]*)*")
_OPENS = re.compile(r"[.)\d] $")
_CLAUSE_NUMBER = re.compile(r"\(?\w{1,3}(?:\.\d+)*[.)]|\d+(?:\.\d+)+")
_TITLE = re.compile(r"(?i)^.*?\b(?:state|commonwealth|province) of (?=\w)")


class Value(NamedTuple):
    text: str
    start: int = 0  # where it was read
    end: int = 0
    number: float | None = None  # a duration's days, or an amount
    unit: str = ""


def typed_values(kind: ColumnKind, text: str) -> list[Value]:
    """Every duration, date or amount in a text. Those written as figures come first."""
    if kind == "date":
        return list(_dates(text))
    text = _IN_DIGITS_TOO.sub(r"  \1", text)  # of the same length
    figures = [figure for figure in figures_in(text) if isinstance(figure.value, float)]
    if kind == "duration":
        stated = [_duration(f) for f in figures if f.dimension in ("time", "working time")]
        return [*stated, *_implied_durations(text)]
    amounts = [f for f in figures if not (f.is_date or f.loose or f.dimension in ("time", "working time"))]
    return [_amount(figure) for figure in [f for f in amounts if f.unit] or amounts]


def with_value(cell: CellData, kind: ColumnKind, text: str | None) -> CellData:
    """The cell with this value, and with the number that it sorts by."""
    cell = cell.copy()
    cell["value"] = text
    cell.pop("number", None)
    cell.pop("unit", None)
    if text and kind in TYPED and (typed := typed_values(kind, text)) and typed[0].number is not None:
        cell["number"], cell["unit"] = typed[0].number, typed[0].unit
    return cell


def read_value(column: ColumnData, text: str, models: LocalModels) -> Value | None:
    """What a clause gives as the answer. Of several figures, the reader picks one."""
    kind, question = column["kind"], as_question(column)
    choices = typed_values(kind, text) if kind in TYPED else []
    if kind in TYPED and len({choice.text for choice in choices}) < 2:
        return next(iter(choices), None)
    if not (models.can_extract(question) and models.can_extract(text)):
        return _nearest(choices or (_names(text, question) if kind == "name" else []), text, question)
    words = list(re.finditer(r"\S+", text))
    shouted = sum(word[0].isupper() for word in words) > len(words) / 2  # the reader knows few such words
    logits = models.extract(question, [word[0].lower() if shouted else word[0] for word in words])
    spans = _span_logits(logits[1:])
    starts, ends = (np.array([word.span()[side] for word in words[: len(spans)]]) for side in (0, 1))
    if choices:
        odds = np.exp(spans - spans.max())
        return max(choices, key=lambda each: float(odds[np.ix_(starts < each.end, ends > each.start)].sum()))
    # The question's own words, as in a clause's heading, answer nothing.
    asked = set(terms(question))
    news = np.cumsum([0, *(bool(set(terms(word[0])) - asked) for word in words[: len(spans)])])
    spans[news[1:] <= news[:-1, None]] = -np.inf
    first, last = np.unravel_index(spans.argmax(), spans.shape)
    start, end, lead = int(starts[first]), int(ends[last]), spans[first, last] - logits[0].sum()
    if kind == "text" and lead < 0:  # with no clear answer, a figure says most in few words
        figures = [each for name in ("duration", "amount") for each in typed_values(name, text) if each.unit]
        if stated := [each for each in figures if not _RECURRING.match(text, each.start)]:
            return _nearest(stated, text, question)
    if lead >= -_NO_ANSWER_MARGIN and (span := _tidied(text, start, end, kind, question)):
        return Value(span, start, end)
    return _nearest(_names(text, question), text, question) if kind == "name" else None


def term_end(clause: str, dated: str | None) -> tuple[str | None, str]:
    """The day on which a term ends, and what a person should check if the clause does not state it."""
    clause = _RENEWAL.split(clause)[0]
    days = sorted({each.text for each in _dates(clause) if _ISO_DAY.fullmatch(each.text)})
    lengths = [each for each in typed_values("duration", clause) if (each.number or 0) >= _SHORTEST_TERM]
    if len(days) > 1 or (days and not lengths and days[0] != dated):
        return days[-1], ""
    start = days[0] if days else dated
    if not (lengths and start and _ISO_DAY.fullmatch(start)):
        return None, "The passage states no date."
    first = date.fromisoformat(start)
    year, month = divmod(12 * first.year + first.month - 1 + round((lengths[0].number or 0) / _MONTH), 12)
    if year > date.max.year:
        return None, "The passage states no date."
    end = date(year, month + 1, 1) + timedelta(first.day - 1)
    return end.isoformat(), f"Worked out as {lengths[0].text} from {start}."


def _span_logits(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """By first and last word."""
    lengths = np.arange(len(logits)) - np.arange(len(logits))[:, None]
    return np.where((lengths >= 0) & (lengths < _LONGEST_SPAN), logits[:, :1] + logits[:, 1], -np.inf)


def _tidied(text: str, start: int, end: int, kind: ColumnKind, question: str) -> str:
    """Empty if it is only the clause's number."""
    span = "" if _CLAUSE_NUMBER.fullmatch(text, 0, end) else text[start:end]
    span = " ".join(span.split()).strip(' .,;:|"“”').removesuffix('")').removesuffix("”)")
    span = span.strip("()") if span.count("(") != span.count(")") else span
    if kind == "name" and (names := _names(f"x {span}", question)):
        return names[0].text if len(names) == 1 else short(", ".join(name.text for name in names))
    return short(span)


def short(text: str) -> str:
    return text if len(text) <= MAX_VALUE_CHARS else text[: MAX_VALUE_CHARS - 1].rsplit(" ", 1)[0] + "…"


def _names(text: str, question: str) -> list[Value]:
    """Runs of capitalised words that say more than the question does. "State of Ohio" is "Ohio"."""
    asked, found = set(terms(question)), []
    for match in _NAME.finditer(text):
        name = _TITLE.sub("", match[0]).rstrip(".,")
        name = name.title() if name.isupper() and len(name) > 4 else name
        # Any word has a capital at the start of a sentence.
        opens = " " not in match[0] and _OPENS.search(text, max(0, match.start() - 3), match.start())
        if match.start() and not opens and set(terms(name)) - asked:
            found.append(Value(short(name), *match.span()))
    return found


def _nearest(choices: Sequence[Value], text: str, question: str) -> Value | None:
    """Without a reader: the choice that stands closest to the question's words."""
    asked = set(terms(question))
    places = [word.start() for word in re.finditer(r"\w+", text) if asked.intersection(terms(word[0]))]
    return max(choices, key=lambda c: sum(1 / (20 + abs(at - c.start)) for at in places), default=None)


def _duration(figure: Figure) -> Value:
    count = abs(float(figure.value))
    size = UNITS[figure.unit].size / _DAY if figure.dimension == "time" else _WORKING_DAY
    text = f"{count:g} {figure.unit}{'s' * (count != 1)}"
    return Value(text, figure.start, figure.end, round(count * size, 4), "days")


def _implied_durations(text: str) -> Iterator[Value]:
    for match in _RECURRING.finditer(text):
        yield _duration(Figure(*match.span(), 1.0, "year" if match[1] else "month"))
    for match in _ENDLESS.finditer(text):
        yield Value("perpetual", *match.span())


def _amount(figure: Figure) -> Value:
    number = float(figure.value)
    digits = f"{number:,.{0 if number.is_integer() else 2 if figure.unit in _CURRENCIES else 6}f}"
    if sign := _CURRENCIES.get(figure.unit):
        return Value(f"{sign}{digits}", figure.start, figure.end, number, sign.strip())
    digits = digits.rstrip("0") if "." in digits else digits
    unit = "%" if figure.unit == "percent" else figure.unit
    text = f"{digits}%" if unit == "%" else f"{digits} {unit}{'s' * bool(unit and number != 1)}".strip()
    return Value(text, figure.start, figure.end, number, unit)


def _dates(text: str) -> Iterator[Value]:
    """As ISO dates. One whose order of day and month is open stays as it is written."""
    done = 0
    for opening in _MAY_OPEN_DATE.finditer(text):
        start = opening.start()
        if start < done:
            continue
        if (day := parse_date(text[start : start + 40])) and (year := _YEAR.search(text, start)):
            done = year.end()
            has_day = len(re.findall(r"\d+", text[start:done])) > 1
            yield Value(day if has_day else day[:7], start, done)
        elif slashed := _SLASHED.match(text, start):
            yield Value(slashed[0], start, done := slashed.end())
