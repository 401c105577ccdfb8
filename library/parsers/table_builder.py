"""From any format's raw cells to a table: merges, one header line, group rows, totals and units."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...errors import ReadError
from .document import Block
from .figures import CURRENCY, decimal_mark, figure_unit, is_figure, parse_figure, stated_scale, stated_unit
from .table_headers import Grid, Origins, header_height, header_paths, is_period, is_value
from .tables import Column, Table

_MOST_CELLS = 20_000_000
_MOST_MERGED = 2_000_000
_SAMPLE = 200
_SIGN = re.compile(rf"{CURRENCY} ?\(?|\(")
_CLOSERS = {")", "%", ")%", "%)", ") %"}
_TOTAL_WORD = (
    r"(?:grand |sub[- ]?)?totals?|sum|gesamt|summe|insgesamt|totale?s?|totaal|合计|总计|小计|合計|總計|共计"
)
_TOTAL = re.compile(rf"(?:{_TOTAL_WORD})[ :：]*(?:\(.*\))?", re.IGNORECASE)
_TOTAL_OF = re.compile(
    r"(?:grand |sub[- ]?)?total\b.*|.*\b(?:sub-?)?total:?|.*(?:合计|总计|小计)", re.IGNORECASE
)
_COMPANY = re.compile(r" (?:Ltd|Limited|Inc|LLC|plc|GmbH|S\.?[AE]|Co|Corp)\.?$")


class Merge(NamedTuple):
    """A merged cell. Its text stands at its top left."""

    row: int
    column: int
    rows: int = 1
    columns: int = 1


def check_cells(count: int) -> None:
    if count > _MOST_CELLS:
        raise ReadError(f"a table spans more than {_MOST_CELLS:,} cells")


def table_blocks(
    rows: Iterable[Sequence[str]],
    merges: Iterable[Merge] = (),
    header_rows: int | None = None,
    caption: str = "",
    pages: Sequence[int] = (),
) -> list[Block]:
    """The table, after a paragraph for its caption and for each title row.

    `header_rows` is how many rows the file marks as headers: None if it does not say, and 0 for none.
    `pages` has the page of each row, for a table in a format with pages.
    """
    # A bar inside a cell becomes a broken bar, so that the columns stay in line.
    grid = [[" ".join(cell.split()).replace("|", "¦") for cell in row] for row in rows]
    width = max(map(len, grid), default=0)
    check_cells(width * len(grid))
    for row in grid:
        row += [""] * (width - len(row))
    kept = [index for index, row in enumerate(grid) if any(row)]
    first_page = pages[kept[0]] if pages and kept else None
    titles = [caption] if caption else []
    if not kept:
        return [Block("paragraph", title) for title in titles]
    origins = _fill_merges(grid, merges)
    grid, origins = _select_rows(grid, origins, kept)
    origins = _join_columns(grid, origins)
    skipped = _title_rows(grid, origins)
    titles += [next(filter(None, row)) for row in grid[:skipped]]
    grid, origins = _select_rows(grid, origins, range(skipped, len(grid)))
    if header_rows:
        header_rows = sum(index < header_rows for index in kept[skipped:]) or None
    height = header_height(grid, origins, header_rows)
    paths = header_paths(grid[:height], origins) if height else [[] for _ in grid[0]]
    # A long table repeats its header on each printed page.
    header = grid[:height]
    body = [at for at in range(height, len(grid)) if grid[at] not in header]
    row_pages = [pages[kept[skipped + at]] for at in [0] * bool(height) + body] if pages else []
    grid, origins = _select_rows(grid, origins, body)
    table = _describe(grid, origins, paths)
    table.has_header, table.caption = bool(height), " ".join(titles)
    lines = [[column.name for column in table.columns]] * bool(height) + grid
    text = "\n".join([f"| {' | '.join(row)} |" for row in lines])
    return [
        *(Block("paragraph", title, page=first_page) for title in titles),
        Block("table", text, page=first_page, table=table, row_pages=row_pages),
    ]


def _fill_merges(grid: Grid, merges: Iterable[Merge]) -> Origins:
    origins: Origins = {}
    covered = 0
    for top, left, height, width in merges:
        if top >= len(grid) or left >= len(grid[0]) or height * width < 2 or not grid[top][left]:
            continue
        rows, columns = range(top, min(top + height, len(grid))), range(left, min(left + width, len(grid[0])))
        covered += len(rows) * len(columns)
        if covered > _MOST_MERGED:
            raise ReadError(f"a table's merged cells span more than {_MOST_MERGED:,} cells")
        for row in rows:
            for column in columns:
                grid[row][column] = grid[top][left]
                origins[row, column] = top, left
    return origins


def _select_rows(grid: Grid, origins: Origins, kept: Sequence[int]) -> tuple[Grid, Origins]:
    if len(kept) == len(grid):
        return grid, origins
    places = {old: new for new, old in enumerate(kept)} if origins else {}
    moved = {(places[row], column): origin for (row, column), origin in origins.items() if row in places}
    return [grid[index] for index in kept], _renumbered(moved)


def _renumbered(groups: Origins) -> Origins:
    """Each merged cell's origin becomes the first place that is left of it."""
    firsts: Origins = {}
    return {place: firsts.setdefault(groups[place], place) for place in sorted(groups)}


def _join_columns(grid: Grid, origins: Origins) -> Origins:
    """Drops empty columns, and joins those that only hold a part of a cell, such as a lone $ or )."""
    kept: list[int] = []
    for column in range(len(grid[0])):
        if not any(row[column] for row in grid):
            continue
        if not kept or not _is_one_column(grid, origins, kept[-1], column):
            kept.append(column)
            continue
        left = kept[-1]
        for index, row in enumerate(grid):
            origin = origins.get((index, column))
            if row[column] and (origin is None or origin != origins.get((index, left))):
                row[left] += row[column]
                if origin:
                    origins[index, left] = origin
    if len(kept) == len(grid[0]):
        return origins
    for row in grid:
        row[:] = [row[column] for column in kept]
    places = {old: new for new, old in enumerate(kept)}
    return _renumbered({(row, places[at]): origin for (row, at), origin in origins.items() if at in places})


def _is_one_column(grid: Grid, origins: Origins, left: int, right: int) -> bool:
    bound = False
    for index, row in enumerate(grid):
        first, second = row[left], row[right]
        if not (first and second):
            continue
        merged = (index, left) in origins and origins[index, left] == origins.get((index, right))
        signed = _SIGN.fullmatch(first) and is_figure(first + second)
        if not (merged or signed or (second in _CLOSERS and is_figure(first))):
            return False
        bound = True
    return bound


def _title_rows(grid: Grid, origins: Origins) -> int:
    """How many rows at the top hold one text across the table. "Year ended" moves over its years instead."""
    count = 0
    while len(grid[0]) > 1 and count < min(len(grid) - 2, 4):
        row, below = grid[count], grid[count + 1]
        if not row[0] or any(
            cell and origins.get((count, at)) != (count, 0) for at, cell in enumerate(row) if at
        ):
            break
        if any(map(is_value, below[1:])):  # a group row in a table with no header
            break
        if is_period(row[0]) and len(row[0]) < 50 and all(map(is_period, below[1:])):
            row[:] = ["", *[row[0]] * (len(row) - 1)]
            origins.pop((count, 0), None)
            origins.update({(count, at): (count, 1) for at in range(1, len(row))})
            break
        count += 1
    return count


def _describe(body: Grid, origins: Origins, paths: list[list[str]]) -> Table:
    table = Table([Column(path) for path in paths])
    banded = set()
    for (index, at), origin in origins.items():
        if origin[1] == 0 and at:  # a row's label is written once, however wide it is
            body[index][at] = ""
            banded.add(index)
        elif origin != (index, at):
            table.copies.append((index, at))
    sample = body[:_SAMPLE]
    marks = [decimal_mark(row[at] for row in sample) for at in range(len(paths))]
    for column, mark in zip(table.columns, marks, strict=True):
        column.decimal_mark = mark or ("," if "," in marks and "." not in marks else ".")
        column.unit = next(filter(None, map(stated_unit, reversed(column.path))), "")
        column.scale = next(filter(None, map(stated_scale, reversed(column.path))), None)
    corner = table.columns[0]
    if not any(is_value(row[0]) for row in sample):  # over the labels, a note is about the whole table
        table.unit, table.scale = corner.unit, corner.scale or 1
        table.scale_note = corner.name if corner.scale else ""
        corner.unit, corner.scale = "", None
    table.groups = _group_rows(body, banded)
    table.totals = _total_rows(body, table)
    _note_signs(table, sample)
    return table


def _note_signs(table: Table, sample: Grid) -> None:
    """Statements put a currency or percent sign on the first figure of a column, and mean it for all."""
    for at, column in enumerate(table.columns):
        units = [figure_unit(row[at]) for row in sample if is_value(row[at])]
        if units and column.path and not column.unit and (units[0] != "%" or len(set(units) - {""}) == 1):
            currencies = set(units) - {"", "%"}
            column.unit = units[0] if len(currencies) < 2 else ""


def _group_rows(body: Grid, banded: set[int]) -> list[int]:
    width = len(body[0]) if body else 0
    lone = [at for at, row in enumerate(body[:-1]) if width > 1 and row.count("") == width - 1]
    # Where few rows are filled in, a row with only a name is just one more of them.
    full = sum(width - row.count("") > 2 for row in body[:_SAMPLE]) * 2 >= len(body[:_SAMPLE])
    return [
        at
        for at in lone
        if at in banded
        or "".join(body[at]).endswith((":", "："))
        or (full and body[at][0] and not is_value(body[at][0]))
    ]


def _total_rows(body: Grid, table: Table) -> list[int]:
    totals: list[int] = []
    for at, row in enumerate(body):
        label = row[0] or next(filter(None, row), "")
        if not row[0] and is_value(label):
            is_total = _sums_rows_above(body, at, table)
        else:
            is_total = bool(_TOTAL_OF.fullmatch(label) or _TOTAL.fullmatch(label))
            # A company may be called Total too, but its row has other words in it, or a legal form.
            words = is_total and sum(cell != "" and not is_figure(cell) and len(cell) > 3 for cell in row)
            is_total = is_total and words <= 1 and not _COMPANY.search(label) and any(map(is_figure, row))
        if is_total:
            totals.append(at)
    return totals


def _sums_rows_above(body: Grid, index: int, table: Table) -> bool:
    if index < 2 or not body[index - 1][0]:
        return False
    column = next(at for at, cell in enumerate(body[index]) if cell)
    mark = table.columns[column].decimal_mark
    rest = parse_figure(body[index][column], mark)
    for at in reversed(range(index)):
        if rest is None or not body[at][0]:
            return False
        rest -= parse_figure(body[at][column], mark) or 0
        if rest == 0 and at < index - 1:
            return True
    return False
