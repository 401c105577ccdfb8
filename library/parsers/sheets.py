"""A sheet of any spreadsheet format, as the titles, tables and notes that a person sees on it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .characters import clean, unwrap
from .comments import comment_block
from .document import Block, Content, numbered
from .figures import is_figure, is_year, stated_scale
from .table_builder import Merge, check_cells, table_blocks
from .table_headers import Grid, is_value

Row = Sequence[str]

_SAMPLE = 50
_LONG_NOTE = 60
_MOST_TITLE_ROWS = 5


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str = ""
    rows: Grid = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    bold_rows: set[int] = field(default_factory=set)  # by their first cell
    comments: list[tuple[int, int, str, str]] = field(default_factory=list)  # row, column, text, author
    boxes: list[Block] = field(default_factory=list)  # text that floats over the cells
    size: int = 0

    def put(self, row: int, column: int, text: str) -> None:
        cells = self.rows[row] if row < len(self.rows) else []
        self.size += max(row + 1 - len(self.rows), 0) + max(column + 1 - len(cells), 0)
        check_cells(self.size)
        if row >= len(self.rows):
            self.rows += [*([] for _ in range(row - len(self.rows))), cells]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = text

    def get(self, row: int, column: int) -> str:
        return self.rows[row][column] if row < len(self.rows) and column < len(self.rows[row]) else ""


def add_sheet(content: Content, sheet: Sheet) -> None:
    name = unwrap(clean(sheet.name))
    rows = [at + 1 for at, row in enumerate(sheet.rows) if at in sheet.hidden_rows and any(row)]
    columns = (
        [at + 1 for at in sorted(sheet.hidden_columns.intersection(_used_columns(sheet.rows)))]
        if sheet.hidden_columns
        else []
    )
    if rows:
        content.left_out.append(f"hidden {numbered('row', rows)} of sheet '{name}'")
    if columns:
        content.left_out.append(f"hidden {numbered('column', columns, _letters)} of sheet '{name}'")
    comments = []
    for row, column, text, author in sheet.comments:
        if row not in sheet.hidden_rows and column not in sheet.hidden_columns:
            label = next((sheet.get(row, at) for at in range(column) if at not in sheet.hidden_columns), "")
            on = ": ".join(filter(None, [label, sheet.get(row, column)]))
            comments.append(comment_block(text.removeprefix(f"{author}:"), author, on))
    if blocks := [*sheet_blocks(sheet), *sheet.boxes, *comments]:
        content.blocks += [Block("heading", name, 1), *blocks]


def _letters(number: int) -> str:
    return (_letters((number - 1) // 26) if number > 26 else "") + chr(ord("A") + (number - 1) % 26)


def _used_columns(rows: Sequence[Row]) -> set[int]:
    return {at for row in rows for at, cell in enumerate(row) if cell}


def sheet_blocks(sheet: Sheet) -> list[Block]:
    layout = _Layout(sheet)
    return list(layout.blocks(list(range(len(layout.grid))), range(layout.width)))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _has_data(row: Row) -> bool:
    """A figure, date or code, as opposed to names and years."""
    return any(
        cell and not any(map(str.isalpha, cell)) and not is_year(cell) and len(cell) + cell.isdigit() > 1
        for cell in row
    )


def _fullest_start(rows: Sequence[Row]) -> int:
    """The first row that fills about half of the table's width, past lines such as "Date: | 2024-03-01"."""
    widest = max(map(_filled, rows))
    enough = min(widest, max(2, widest // 2 + (widest < 4)))
    first = next(index for index, row in enumerate(rows) if _filled(row) >= enough)
    full = next(index for index, row in enumerate(rows) if _filled(row) > 2 or _filled(row) == widest)
    pairs = [row for row in rows[first:full] if _filled(row) == 2]
    is_preamble = (
        pairs and all(row[0] and row[1] for row in pairs) and not _has_data(rows[full]) and rows[full][0]
    )
    return (
        full
        if is_preamble and any(row[0].endswith((":", "：")) or _has_data(row) for row in pairs[:2])
        else first
    )


def _is_upper_header(row: Row, below: Row) -> bool:
    """As opposed to a title, or a line such as "Prepared by: | Ann"."""
    if not any(row[1:]) or any(is_value(cell) or cell.endswith((":", "：")) for cell in row):
        return False
    return not row[0] or not below[0] or any(row[2:])


class _Layout:
    """The visible cells. Regions of them are given as rows and columns of `grid`."""

    def __init__(self, sheet: Sheet) -> None:
        rows = [at for at in range(len(sheet.rows)) if at not in sheet.hidden_rows]
        used = _used_columns(sheet.rows) | {merge.column + 1 for merge in sheet.merges}
        # One empty column is kept of each gap, since it may part two tables.
        columns = sorted((used | {at + 1 for at in used}) - sheet.hidden_columns)
        self.width = len(columns)
        check_cells(len(rows) * (self.width - 1))
        # Rows are tuples, which the garbage collector need not visit again and again in a large sheet.
        self.grid = [
            tuple([row[at].strip() if at < len(row) else "" for at in columns])
            for row in map(sheet.rows.__getitem__, rows)
        ]
        self.is_wide = any(_filled(row) > 1 for row in self.grid)
        self.bold = {new for new, old in enumerate(rows) if old in sheet.bold_rows}
        self.merges: dict[int, list[Merge]] = defaultdict(list)
        for merge in sheet.merges:
            if moved := _within(merge, rows, columns):
                row, text = self.grid[moved.row], sheet.get(merge.row, merge.column).strip()
                if row[moved.column] != text:  # its first cell is hidden
                    self.grid[moved.row] = (*row[: moved.column], text, *row[moved.column + 1 :])
                self.merges[moved.row].append(moved)

    def cells(self, rows: list[int], columns: range) -> list[Row]:
        return [self.grid[row][columns.start : columns.stop] for row in rows]

    def blocks(self, rows: list[int], columns: range) -> Iterator[Block]:
        for table in self._stacked(rows, columns):
            used = [at for at in columns if any(self.grid[row][at] for row in table)]
            if len(parts := self._side_by_side(table, used)) == 1:
                yield from self._table(table, parts[0])
                continue
            for part in parts:
                yield from self.blocks(table, part)

    def _stacked(self, rows: list[int], columns: range) -> list[list[int]]:
        """Empty rows part tables, or only stretches of one table."""
        groups: list[list[int]] = []
        for row in rows:
            if any(self.grid[row][columns.start : columns.stop]):
                if not groups or groups[-1][-1] != row - 1:
                    groups.append([])
                groups[-1].append(row)
        tables: list[list[int]] = []
        for group in groups:
            if tables and not self._starts_a_table(group, tables[-1], columns):
                tables[-1] += group
            else:
                tables.append(group)
        return tables

    def _starts_a_table(self, group: list[int], above: list[int], columns: range) -> bool:
        rows, earlier = self.cells(group[:_SAMPLE], columns), self.cells(above[:_SAMPLE], columns)
        index = _fullest_start(rows)
        first = rows[index]
        if _filled(first) > 2 >= max(map(_filled, earlier)):  # the rows above were mere notes
            return True
        if _filled(first) < 2 or index + 1 == len(rows) or _has_data(first):
            return False
        if group[index] in self.bold and group[index + 1] not in self.bold:
            return True
        last = [row for row in self.cells(above[-5:], columns) if _filled(row) > 1][-1:]
        if any(map(_has_data, last)) and any(map(_has_data, rows[index + 1 : index + 4])):
            return True
        # A title over names starts a table, unless the table above has such rows too.
        if index and len(above) > 2 and all(_filled(row) > 1 for row in earlier[_fullest_start(earlier) :]):
            return not any(cell and cell in row for row in earlier[1:] for cell in first)
        return len(above) > 1 and bool(_used_columns(rows) - _used_columns(earlier))

    def _side_by_side(self, rows: list[int], used: list[int]) -> list[range]:
        """An empty column parts two tables if the right one has row labels of its own."""
        gaps = [at for at, (a, b) in enumerate(pairwise(used), 1) if b - a > 1]
        starts = [0]
        for gap, end in pairwise([*gaps, len(used)]):
            if gap - starts[-1] > 1 and end - gap > 1 and self._has_labels(rows, used[gap], used[starts[-1]]):
                starts.append(gap)
        return [range(used[first], used[end - 1] + 1) for first, end in pairwise([*starts, len(used)])]

    def _has_labels(self, rows: list[int], column: int, left: int) -> bool:
        own, other = (
            [cell for row in rows[:_SAMPLE] if (cell := self.grid[row][at])] for at in (column, left)
        )
        words = [cell for cell in own[1:] if len(cell) > 1 and not is_figure(cell)]
        return len(own) > 1 and (
            2 * len(words) > len(own) - 1 or own[0] in other[:3] or all(map(is_year, own[1:]))
        )

    def _table(self, rows: list[int], columns: range) -> Iterator[Block]:
        grid = self.cells(rows, columns)
        first, end = _fullest_start(grid[:_SAMPLE]), len(rows)
        while first and rows[first - 1] + 1 == rows[first] and _is_upper_header(*grid[first - 1 : first + 1]):
            first -= 1
        if len(columns) > 1:
            lone = end
            while lone > first + 2 and grid[lone - 1][0] and _filled(grid[lone - 1]) == 1:
                lone -= 1
            end = next(
                (at for at in range(lone, end) if _is_note(grid[at][0]) or rows[at] > rows[at - 1] + 1), end
            )
        elif len(rows) == 1 or (self.is_wide and len(rows) <= _MOST_TITLE_ROWS):
            first = len(rows)
        yield from (Block("paragraph", unwrap(" ".join(row))) for row in grid[:first])
        body, places = rows[first:end], list(columns)
        merges = (merge for row in body for merge in self.merges.get(row, ()))
        yield from table_blocks(grid[first:end], filter(None, (_within(m, body, places) for m in merges)))
        yield from (Block("paragraph", unwrap(row[0])) for row in grid[end:])


def _is_note(text: str) -> bool:
    return (
        len(text) > _LONG_NOTE or text.startswith(("*", "Note:", "Source:", "注")) or bool(stated_scale(text))
    )


def _within(merge: Merge, rows: list[int], columns: list[int]) -> Merge | None:
    """The merge as it lies among the rows and columns that are kept."""
    top, left = bisect_left(rows, merge.row), bisect_left(columns, merge.column)
    height = bisect_left(rows, merge.row + merge.rows) - top
    width = bisect_left(columns, merge.column + merge.columns) - left
    return Merge(top, left, height, width) if height > 0 and width > 0 else None
