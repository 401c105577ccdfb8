"""A table as typed columns. Each distinct cell is read once, so that a query is a few array operations."""

import re
from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..language.terms import fold
from ..library.memo import Memo
from ..library.parsers import Table
from ..library.tables import StoredTable
from .amounts import EXACT, Amount, is_currency, read_amount, unit_named
from .formulas import Input
from .periods import NUMERIC_DATE, YEAR, read_date

Kind = Literal["text", "number", "date"]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

_SAMPLE = 300  # distinct cells that decide a column's kind
_MOSTLY = 0.7
_MOST_PLACES = 12
_NAME_HEADER = re.compile(r"(?i)name\b|\bnom\b|姓名|名称")
_YEAR_HEADER = re.compile(r"(?i)year|\bfy\b|jahr|année|año|年|^$")
_NO_VALUE = ("", "n/a", "na", "none", "null", "tbc", "tbd", "?")
_frames = Memo(48)


class NumberColumn(NamedTuple):
    """A column's figures as whole multiples of 10 ** -places, in the column's scale."""

    values: NDArray[np.int64]  # of Python's integers, where a sum could overflow
    known: Mask
    places: int
    scale: int
    units: list[str]
    unit_codes: NDArray[np.int32]

    def decimal(self, value: int) -> Decimal:
        return Decimal(int(value)).scaleb(-self.places, EXACT)


class Field:
    """One column."""

    def __init__(self, frame: "Frame", index: int) -> None:
        self.frame, self.index, self.column = frame, index, frame.grid.columns[index]
        self.name = self.column.name or f"#{index + 1}"
        seen: dict[str, int] = {}
        codes = [seen.setdefault(row[index], len(seen)) for row in frame.grid.rows]
        self.codes = np.array(codes, np.int32)  # each row's place in `cells`
        self.cells = list(seen)
        self.used: list[int] = np.flatnonzero(np.bincount(self.codes[frame.body])).tolist()

    @cached_property
    def kind(self) -> Kind:
        sample = [self.cells[code] for code in self.used[:: len(self.used) // _SAMPLE + 1]]
        sample = [cell for cell in sample if cell.lower() not in _NO_VALUE]
        if not sample:
            return "text"
        if _YEAR_HEADER.search(self.column.name) and all(map(YEAR.fullmatch, sample)):
            return "date"
        if sum(bool(read_date(cell, None)) for cell in sample) >= _MOSTLY * len(sample):
            return "date"
        figures = sum(read_amount(cell, self.column.decimal_mark) is not None for cell in sample)
        is_code = any(len(cell) > 2 and cell.isdigit() and cell[0] == "0" for cell in sample)
        return "number" if figures >= _MOSTLY * len(sample) and not is_code else "text"

    @cached_property
    def is_unique(self) -> bool:
        return len(self.used) >= 0.9 * self.frame.size

    @cached_property
    def folded(self) -> dict[str, list[int]]:
        """The cells under each spelling, whatever their case, accents and spacing."""
        found: dict[str, list[int]] = {}
        for code, cell in enumerate(self.cells):
            found.setdefault(plain_text(cell), []).append(code)
        return found

    @cached_property
    def groups(self) -> NDArray[np.int32]:
        """For each row, the code of the first cell that is spelt like its own."""
        first = np.zeros(len(self.cells), np.int32)
        for codes in self.folded.values():
            first[codes] = codes[0]
        return first[self.codes]

    @cached_property
    def numbers(self) -> NumberColumn:
        grid = self.frame.grid
        amounts = [read_amount(cell, self.column.decimal_mark) for cell in self.cells]
        unit = unit_named(self.column.unit or grid.unit)
        printed = {amount.unit for amount in amounts if amount and amount.unit}
        unit = printed.pop() if len(printed) == 1 and not self.column.unit else unit
        scale = 1 if unit == "%" else self.column.scale or grid.scale
        own = {amount.scale for amount in amounts if amount and amount.number}
        if own - {1}:  # cells that state their own scale
            scale = min(each if each > 1 else scale for each in own)
        numbers = [
            Decimal(0) if not a else a.number * (a.scale // scale) if a.scale > 1 else a.number
            for a in amounts
        ]
        places = min(_MOST_PLACES, max((-int(n.as_tuple().exponent) for n in numbers), default=0))
        whole = [round(number.scaleb(places, EXACT)) for number in numbers]
        fits = max(map(abs, whole), default=0) * max(1, len(self.codes)) < 2**62
        known = np.array([amount is not None for amount in amounts], bool)[self.codes]
        known[[row for row, column in grid.copies if column == self.index]] = False
        units: dict[str, int] = {}
        stated = [units.setdefault((a and a.unit) or unit, len(units)) for a in amounts]
        unit_codes = np.array(stated, np.int32)[self.codes]
        if not unit and (currency := self.frame.currency_of(self)):
            units = {}
            stated = [units.setdefault(unit_named(cell.upper()), len(units)) for cell in currency.cells]
            unit_codes = np.array(stated, np.int32)[currency.codes]
        values = np.array(whole, np.int64 if fits else object)[self.codes]
        return NumberColumn(values, known, places, scale, list(units), unit_codes)

    def amount(self, row: int) -> Amount | None:
        numbers = self.numbers
        if not numbers.known[row]:
            return None
        unit = numbers.units[numbers.unit_codes[row]]
        return Amount(numbers.decimal(numbers.values[row]), numbers.scale, unit)

    @cached_property
    def day_first(self) -> bool | None:
        """How its dates such as 01/02/2024 are meant. None if they do not show it."""
        matches = [match for cell in self.cells if (match := NUMERIC_DATE.match(cell))]
        if any(int(match[3]) > 12 for match in matches):
            return False
        return True if all(m[2] == "." for m in matches) or any(int(m[1]) > 12 for m in matches) else None

    @cached_property
    def dates(self) -> NDArray[np.int32]:
        """As 20240131, with zeros for what a cell does not say."""
        return np.array([read_date(cell, self.day_first, True) for cell in self.cells], np.int32)[self.codes]


class Frame:
    def __init__(self, table: StoredTable) -> None:
        self.table, self.grid, self.info = table, table.grid, table.info
        self.body = np.ones(len(self.grid.rows), bool)  # rows that are neither totals nor names of groups
        self.body[[*self.grid.totals, *self.grid.groups, *_footer(self.grid)]] = False
        self.size = int(self.body.sum())
        self.fields = [Field(self, index) for index in range(len(self.grid.columns))]
        self.derived = Memo(len(self.fields) + 1)  # what other modules work out from it

    def name_of(self, row: int) -> str:
        """What tells a row from the others, with any name that it has beside a code."""
        key = next((f for f in self.fields if f.is_unique and f.kind == "text"), self.fields[0])
        names = [f for f in self.fields if f.kind == "text" and _NAME_HEADER.search(f.name)]
        return " ".join(self.grid.rows[row][f.index] for f in dict.fromkeys([key, *names[:2]]))

    def input(self, row: int, column: int) -> Input:
        passage, (start, end) = self.table.evidence(row), self.grid.cell_span(row, column)
        return Input(passage.cite(start - passage.start, end - passage.start), passage)

    def header_input(self, column: int) -> Input | None:
        """Stands for a whole column."""
        header = self.table.evidence(0).lead
        if header is None:
            return None
        cells = header.text[2:-2].split(" | ")
        start = 2 + sum(len(cell) + 3 for cell in cells[:column])
        return Input(header.cite(start, start + len(cells[column])), header)

    def currency_of(self, field: Field) -> Field | None:
        """A column of currencies applies to the figures beside it."""
        for other in self.fields[max(0, field.index - 1) : field.index + 2]:
            cells = [other.cells[code].upper() for code in other.used[:_SAMPLE] if other.cells[code]]
            if other is not field and cells and all(map(is_currency, cells)):
                return other
        return None


def _footer(grid: Table) -> range:
    """An invoice's last lines, from its subtotal on. Tax and discounts there are not more items."""
    start = end = len(grid.rows)
    if len(grid.columns) > 3:
        while start and sum(map(bool, grid.rows[start - 1])) <= 2:
            start -= 1
    return range(next((row for row in grid.totals if row >= start), end), end)


def frame_of(table: StoredTable) -> Frame:
    info = table.info
    key = info.document, info.name, info.version, info.start, info.end, str(table.grid.to_record())
    return _frames.get(key, lambda: Frame(table))


def plain_text(text: str) -> str:
    return " ".join(fold(text).split())
