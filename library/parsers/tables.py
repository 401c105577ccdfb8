"""A table as data. Its cells are the document's own text: a header line, then a line for each row."""

import re
from bisect import bisect_right
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from typing import Any

from .figures import figure_unit, parse_figure, stated_scale, stated_unit

# What "in millions, except per share amounts" leaves as it is.
_UNSCALED = re.compile(r"\bper (?:\w+ ){0,3}(?:share|unit|ADS)\b|\bEPS\b|每股", re.IGNORECASE)
_SHARE_COUNT = re.compile(
    r"^shares\b|\b(?:number of|average)\b.*\bshares\b|\bshares (?:outstanding|used)\b", re.IGNORECASE
)
_EXCEPT_SHARES = re.compile(r"except (?:for )?(?:\w+ of )?shares?\b", re.IGNORECASE)


def _counts_shares(label: str) -> bool:
    return _SHARE_COUNT.search(label[:80]) is not None


@dataclass
class Column:
    path: list[str]  # its headers from the top, such as ["Year ended", "2024"]
    unit: str = ""  # from its header: a currency, "%" or a measure
    scale: int | None = None  # from its header
    decimal_mark: str = "."

    @property
    def name(self) -> str:
        return " ".join(self.path)


@dataclass
class Table:
    columns: list[Column]
    has_header: bool = True
    caption: str = ""
    unit: str = ""
    scale: int = 1  # 1000 for "in thousands"
    scale_note: str = ""  # the words that state the scale
    groups: list[int] = field(default_factory=list)  # rows that only name the rows under them
    totals: list[int] = field(default_factory=list)  # rows that sum others
    copies: list[tuple[int, int]] = field(default_factory=list)  # cells that repeat a merged cell
    start: int = 0  # in the document's text
    end: int = 0
    rows: list[list[str]] = field(default_factory=list, repr=False)  # without the header
    row_starts: list[int] = field(default_factory=list, repr=False)

    def load(self, text: str) -> None:
        """Takes the rows from the document's text."""
        self.rows, self.row_starts = [], []
        offset = self.start
        for index, line in enumerate(text[self.start : self.end].split("\n")):
            if index or not self.has_header:
                self.rows.append(line[2:-2].split(" | "))
                self.row_starts.append(offset)
            offset += len(line) + 1

    def to_record(self) -> dict[str, Any]:
        """Plain data for JSON. The rows are left out, since the document's text holds them."""
        record = {name: value for name, value in vars(self).items() if name not in ("rows", "row_starts")}
        return record | {"columns": [asdict(column) for column in self.columns]}

    @classmethod
    def from_record(cls, record: dict[str, Any], text: str) -> "Table":
        table = cls(**record)
        table.columns = [Column(**column) for column in record["columns"]]
        table.copies = [(row, column) for row, column in record["copies"]]
        table.load(text)
        return table

    @property
    def header_span(self) -> tuple[int, int] | None:
        if not self.has_header:
            return None
        return self.start, self.row_starts[0] - 1 if self.rows else self.end

    def row_span(self, row: int) -> tuple[int, int]:
        return self.row_starts[row], self.row_starts[row + 1] - 1 if row + 1 < len(self.rows) else self.end

    def cell_span(self, row: int, column: int) -> tuple[int, int]:
        cells = self.rows[row]
        start = self.row_starts[row] + 2 + sum(len(cell) + 3 for cell in cells[:column])
        return start, start + len(cells[column])

    def row_at(self, offset: int) -> int | None:
        row = bisect_right(self.row_starts, offset) - 1
        return row if row >= 0 and offset < self.end else None

    def group_of(self, row: int) -> str:
        """The name of the group that a row is in. A total row is the last of its group."""
        above = bisect_right(self.groups, row - 1)
        if not above or self.groups[above : above + 1] == [row]:
            return ""
        group = self.groups[above - 1]
        closed = bisect_right(self.totals, row - 1) > bisect_right(self.totals, group)
        return "" if closed else next(filter(None, self.rows[group]))

    def number(self, row: int, column: int) -> Decimal | None:
        """A cell's figure before scaling. Brackets make it negative, and a dash is zero."""
        return parse_figure(self.rows[row][column], self.columns[column].decimal_mark)

    def unit_of(self, row: int, column: int) -> str:
        label = self.rows[row][0] if column else ""
        own = figure_unit(self.rows[row][column])
        if own or _counts_shares(label):
            return own
        named = stated_unit(label)
        return named if named == "%" else self.columns[column].unit or named or self.unit

    def scale_of(self, row: int, column: int) -> int:
        """What to multiply a cell's number by. Percentages and amounts per share are not scaled."""
        label, name = self.rows[row][0] if column else "", self.columns[column].name
        if self.unit_of(row, column) == "%":
            return 1
        if own := stated_scale(label):
            return own
        names = f"{label} {name if self.columns[column].scale is None else ''}"
        if _counts_shares(label):
            if _EXCEPT_SHARES.search(self.scale_note):
                return 1
        elif _UNSCALED.search(f"{names} {self.group_of(row)}") or _is_excepted(names, self.scale_note):
            return 1
        return self.columns[column].scale or self.scale


def _is_excepted(label: str, scale_note: str) -> bool:
    """A note such as "in thousands, except revenue per membership" names its own rates."""
    rates = re.findall(r"\bper (\w+)", scale_note.lower().partition("except")[2])
    return any(rate in label.lower().partition(" per ")[2] for rate in rates)
