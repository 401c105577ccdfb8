"""Single figures with the words that name them: a table's cells, and figures in prose."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from ..evidence import Evidence
from ..language.detect import language_of
from ..language.sentences import sentence_spans
from ..library.parsers.figures import is_figure, is_year
from .amounts import IN_PROSE, Amount, amount_in_prose, read_amount, unit_named
from .formulas import Input, Quantity
from .frame import Frame
from .labels import Label, label_of
from .periods import MONTHS
from .question import NUMBER_WORDS, words_of

MOST_CELLS = 4000  # a larger table is only queried by its rows
_NONE = Label("")
_COUNT = re.compile(rf"(?i)\b(?:{'|'.join(NUMBER_WORDS)})\b")
_EACH = re.compile(r"(?i)(?: \w+)? (?:each|apiece)\b")
_SMALL_CHANGE = re.compile(r"(?i)\((?:in )?(cents|pence)\b")
# Lines that a statement's "in millions of dollars" does not cover.
_PLAIN_NUMBER = re.compile(r"(?i)\bratio\b|\bheadcount\b|\bnumber of (?!.*(?:shares|options|units|rights))")
_DELETED = re.compile(r"\[deleted: [^\]]*\]")
_DECIMAL_COMMA = ("de", "fr", "es", "it", "pt", "nl", "ru")
_NAME_WORDS = 12


@dataclass(eq=False)
class Fact:
    number: Decimal
    row: Label
    group: Label
    column: Label
    years: tuple[int, ...]

    @cached_property
    def series(self) -> tuple[frozenset[str], ...]:
        """The same for one item at different times."""
        return self.row.needed, self.group.needed, self.column.needed

    @property
    def amount(self) -> Amount:
        raise NotImplementedError

    @property
    def input(self) -> Input:
        raise NotImplementedError

    @property
    def quantity(self) -> Quantity:
        return Quantity.of(self.amount, [self.input])


@dataclass(eq=False)
class Cell(Fact):
    frame: Frame
    at: tuple[int, int]
    is_total: bool

    @cached_property
    def amount(self) -> Amount:
        return cell_amount(self.frame, *self.at) or Amount(self.number)

    @property
    def input(self) -> Input:
        return self.frame.input(*self.at)


@dataclass(eq=False)
class ProseFigure(Fact):
    """Its `row` is the words before it, `column` those after it, and `group` its whole sentence."""

    figure: Amount
    passage: Evidence
    span: tuple[int, int]
    sentence: tuple[int, int]
    follows: str  # the word before it: "by" makes it a change, and not a level
    is_each: bool

    @property
    def amount(self) -> Amount:
        return self.figure

    @property
    def input(self) -> Input:
        return Input(self.passage.cite(*self.span), self.passage)


def cell_amount(frame: Frame, row: int, column: int) -> Amount | None:
    """With the unit and scale that its row, its column or the table states."""
    grid = frame.grid
    amount = read_amount(grid.rows[row][column], grid.columns[column].decimal_mark)
    if amount is None:
        return None
    if column and not amount.unit and amount.scale == 1 and _PLAIN_NUMBER.search(grid.rows[row][0]):
        return amount._replace(unit="%" * (grid.unit_of(row, column) == "%"))
    unit = amount.unit or unit_named(grid.unit_of(row, column))
    if not unit and (currency := frame.currency_of(frame.fields[column])):
        unit = unit_named(grid.rows[row][currency.index].upper())
    scale = amount.scale if amount.scale > 1 else grid.scale_of(row, column)
    if column and (coin := _SMALL_CHANGE.search(grid.rows[row][0])) and unit != "%":
        return Amount(amount.number, 1, coin[1].lower())
    return Amount(amount.number, scale, unit)


def cells_of(frame: Frame) -> list[Cell]:
    if len(frame.grid.rows) * len(frame.fields) > MOST_CELLS:
        return []
    return frame.derived.get("cells", lambda: list(_cells(frame)))


def _cells(frame: Frame) -> Iterator[Cell]:
    grid = frame.grid
    # Statements name their rows in the first column. A sheet's other words say more about the row.
    naming = [f.index for f in frame.fields if f.kind != "number"]
    if not naming and all(is_year(row[0]) or not is_figure(row[0]) for row in grid.rows):
        naming = [0]
    headers, totals, copies = _headers([c.name for c in grid.columns]), set(grid.totals), set(grid.copies)
    repeats = Counter(row[0] for row in grid.rows)
    heading = _NONE
    for at, cells in enumerate(grid.rows):
        if _is_header(cells):
            headers, heading = _headers(cells), _NONE
            continue
        names = [
            cells[c] for c in naming if cells[c] and (c == 0 or not is_figure(cells[c]) or is_year(cells[c]))
        ]
        if at in grid.groups:
            named = label_of(" ".join(filter(None, cells)))
            heading = named if named.years else heading
            continue
        if is_footer := not names and not frame.body[at]:  # its label stands just before its figure
            names = [cell for cell in cells if cell and not is_figure(cell)][:1]
        is_named = names and (cells[0] or is_footer or 0 not in naming)
        row = label_of(names[0] if is_named else "Total" * (at in totals))
        others = [name for name in names[1:] if len(name) < 40]
        group = label_of(", ".join(filter(None, [grid.group_of(at), *others])))
        years = row.years or group.years or heading.years
        if not years and repeats[cells[0]] > 1:  # a movement belongs to the balance that follows it
            years = next(filter(None, (label_of(later[0]).years for later in grid.rows[at : at + 12])), ())
        for column, cell in enumerate(cells):
            if (
                not cell
                or cell in names[:1]
                or (at, column) in copies
                or (column in naming and is_year(cell))
            ):
                continue
            if column in naming and frame.fields[column].kind == "date":
                continue
            if amount := read_amount(cell, grid.columns[column].decimal_mark):
                header = headers[column]
                yield Cell(
                    amount.number,
                    row,
                    group,
                    header,
                    header.years or years,
                    frame,
                    (at, column),
                    at in totals,
                )


def _headers(names: list[str]) -> list[Label]:
    """Words that every column has, such as "Year ended", need not be in a question."""
    labels = [label_of(name).needed for name in names[1:] if name]
    dated = [label_of(name).needed for name in names[1:] if label_of(name).years]
    alike = dated if len(dated) > 1 else labels
    shared = frozenset.intersection(*alike) if len(alike) > 1 else frozenset[str]()
    headers = [label_of(name, shared) for name in names]
    if len({header.years for header in headers[1:] if header.years}) == len(dated) > 1:  # the year is enough
        return [header._replace(needed=frozenset()) if header.years else header for header in headers]
    return headers


def _is_header(cells: list[str]) -> bool:
    """A second header, where one table is printed under another."""
    filled = [cell for cell in cells[1:] if cell]
    dated = sum(bool(label_of(cell).years) for cell in filled)
    return (
        dated > 1
        and all(is_year(cell) or not is_figure(cell) for cell in filled)
        and not any(re.match(r"\d+[-/.]\d+[-/.]", cell) for cell in filled)
        and (not cells[0] or cells[0].startswith("("))
    )


def figures_in(passage: Evidence) -> list[ProseFigure]:
    if passage.comment:
        return []
    text = _DELETED.sub(lambda match: " " * len(match[0]), passage.text)
    mark = "," if language_of(text) in _DECIMAL_COMMA else "."
    return [
        figure
        for start, end in sentence_spans(text)
        if not text[start:end].startswith(("|", "#"))
        for figure in _figures(passage, text, start, end, mark)
    ]


def _figures(passage: Evidence, text: str, start: int, end: int, mark: str) -> Iterator[ProseFigure]:
    sentence = text[start:end]
    words = words_of(sentence)
    found: list[tuple[int, int, Amount]] = []
    for match in IN_PROSE.finditer(sentence):
        amount = amount_in_prose(match, mark)
        before = next((w.text for w in reversed(words) if w.end <= match.start()), "")
        after = next((w.text for w in words if w.start >= match.end()), "")
        if not amount or (not amount.unit and (is_year(match[0]) or before in MONTHS or after in MONTHS)):
            continue
        if not amount.unit and (match["open"] or match["scale"] in ("M", "B", "K")):
            continue  # a footnote's mark, or a name such as 3M
        if not amount.unit and after.isalpha() and _EACH.match(sentence, match.end()) and after != "each":
            amount = amount._replace(unit=after)
        found.append((*match.span(), amount))
    if any(_EACH.match(sentence, stop) for _, stop, _ in found):
        found += [(*m.span(), Amount(Decimal(NUMBER_WORDS[m[0].lower()]))) for m in _COUNT.finditer(sentence)]
    found.sort()
    years = [word for word in words if word.year and not any(a <= word.start < b for a, b, _ in found)]
    whole = label_of(sentence)._replace(needed=frozenset())
    # "In 2023 … 5, and in 2024 … 6" names each year first, and "5 in 2023 and 6 in 2024" last.
    leads = bool(years and found) and years[0].start < found[0][0]
    for at, (first, last, amount) in enumerate(found):
        left, right = (
            found[at - 1][1] if at else 0,
            found[at + 1][0] if at + 1 < len(found) else len(sentence),
        )
        alike = [each for each in found if each[2].unit == amount.unit]
        near = (
            [y for y in reversed(years) if y.start < first]
            if leads
            else [y for y in years if y.start >= last]
        )
        if len(alike) == len(years) > 1:
            near = [years[alike.index(found[at])]]
        before = " ".join(sentence[left:first].split()[-_NAME_WORDS:])
        after = " ".join(re.split(r"[,;(]| and ", sentence[last:right])[0].split()[:4])
        yield ProseFigure(
            amount.number,
            label_of(before)._replace(needed=frozenset()),
            whole,
            label_of(after)._replace(needed=frozenset()),
            tuple(y.year or 0 for y in near[:1]),
            amount,
            passage,
            (start + first, start + last),
            (start, end),
            next((w.text for w in reversed(words) if w.end <= first), ""),
            bool(_EACH.match(sentence, last)),
        )


def dated(facts: list[ProseFigure], year: int | None) -> list[ProseFigure]:
    """A figure that names no year is of its document's."""
    return [replace(fact, years=(year,)) if year and not fact.years else fact for fact in facts]
