"""Which rows of a table are its header, and the path of headers above each column."""

import re
from itertools import pairwise

from .figures import is_figure, is_year, stated_scale

Grid = list[list[str]]
Origins = dict[tuple[int, int], tuple[int, int]]  # for each place under a merged cell, its top left

_TALLEST = 6
_SAMPLE = 30
_PERIOD = re.compile(
    r"\b(?:19|20)\d\d\b|\b(?:FY|Q|H) ?\d|\b(?:ended|ending|as (?:of|at)|fiscal)\b"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d",
    re.IGNORECASE,
)
_DAY = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b")
_DASHES = ("-", "–", "—")
_MISSING = {"", *_DASHES, "n/a", "#n/a", "na", "nan", "null", "none", "tbd", "unknown", "?"}
_RUNS_ON = re.compile(r"(?:\b(?:of|at|and|to|in|for|per|from)|[-&/])$")


def is_value(cell: str) -> bool:
    """A figure that cannot be a column's name, as a year can."""
    return is_figure(cell) and not is_year(cell) and not is_year(cell.replace(" ", ""))


def is_period(cell: str) -> bool:
    return _PERIOD.search(cell) is not None


def header_height(grid: Grid, origins: Origins, marked: int | None) -> int:
    """`marked` is the number of rows that the file calls a header. There may be more."""
    if marked == 0 or (marked is None and _starts_with_data(grid)):
        return 0
    height = min(marked or 1, len(grid))
    while height < min(_TALLEST, len(grid) - 1) and _continues_header(grid, origins, height):
        height += 1
    return height


def _starts_with_data(grid: Grid) -> bool:
    values = [cell for cell in grid[0][1:] if cell] or grid[0]
    if len(grid) == 1:
        return any(map(is_value, values))
    if len(grid[0]) == 2 and all(row[0].endswith((":", "：")) for row in grid[:2]):  # a form
        return True
    if not grid[0][0] or not all(map(is_value, values)):
        return False
    # Sizes, months or weeks may name the columns: 1, 2, 3.
    numbers = [int(cell) for cell in values if cell.isdecimal() and len(cell) < 6]
    return not (len(numbers) == len(values) > 2 and len({b - a for a, b in pairwise(numbers)}) == 1)


def _continues_header(grid: Grid, origins: Origins, index: int) -> bool:
    above, row = grid[index - 1], grid[index]
    carried = {at for at in range(len(row)) if origins.get((index, at), (index, at))[0] < index}
    own = [at for at in range(1, len(row)) if row[at].lower() not in _MISSING and at not in carried]
    spanned = [at for at in own if _spans_across(origins, index - 1, at)]
    if spanned and carried:  # a cell is merged down beside one that is merged across
        return True
    if not own:
        return bool(stated_scale(row[0])) and row[0].startswith("(")
    if any(is_value(row[at]) for at in own) or (len(own) == 1 and row[own[0]].endswith(":")):
        return False
    below = grid[index + 1 : index + 1 + _SAMPLE]
    # A name over a column of figures. A word that comes again further down, such as "pending", is none.
    over_figures = any(
        _holds_data(below, at) and all(row[at] != other[at] or other[1:] == row[1:] for other in below)
        for at in own
        if not _DAY.match(row[at]) or not any(_DAY.match(other[at]) for other in below)
    )
    is_full = len(own) == len(row) - 1
    if spanned:
        return over_figures or not row[0] or not above[0] or (is_full and len(spanned) == len(own) > 2)
    names = [cell for cell in above[1:] if cell]
    gaps = any(not above[at] for at in own) or len(set(names)) < len(names)
    if over_figures:
        return gaps or not row[0] or all(stated_scale(row[at]) for at in own)
    return gaps and is_full and (not row[0] or _repeat(row[1:]) > 1 or 0 < 2 * len(names) < len(own))


def _is_datum(cell: str) -> bool:
    return is_value(cell) or _DAY.match(cell) is not None


def _spans_across(origins: Origins, row: int, column: int) -> bool:
    origin = origins.get((row, column))
    return origin is not None and origin in (origins.get((row, column - 1)), origins.get((row, column + 1)))


def _holds_data(rows: Grid, column: int) -> bool:
    cells = [row[column] for row in rows if row[column]]
    first = next((at for at, cell in enumerate(cells[:_TALLEST]) if _is_datum(cell)), None)
    return first is not None and 2 * sum(map(_is_datum, cells[first:])) > len(cells) - first


def header_paths(header: Grid, origins: Origins) -> list[list[str]]:
    """A note of the scale that stands alone in its row joins the first column's name."""
    rows = [header[0].copy(), *(["" if cell in _DASHES else cell for cell in row] for row in header[1:])]
    notes = []
    for row in rows:
        names = set(filter(None, row[1:]))
        if len(rows) > 1 and len(names) == 1 and _is_note(name := names.pop(), row):
            notes.append(name)
            row[1:] = [""] * (len(row) - 1)
    for index in reversed(range(len(rows) - 1)):
        if not any(_spans_across(origins, index, at) for at in range(1, len(rows[index]))):
            below = [next(filter(None, cells), "") for cells in zip(*rows[index + 1 :], strict=True)]
            _spread(rows[index], below)
    paths = [list(dict.fromkeys(filter(None, cells))) for cells in zip(*rows, strict=True)]
    paths[0] += [note for note in notes if note not in paths[0]]
    return paths


def _is_note(name: str, row: list[str]) -> bool:
    return bool(stated_scale(name)) and not is_period(name) and (name[0] == "(" or row.count(name) == 1)


def _repeat(names: list[str]) -> int:
    """How many times the same run of names follows itself: 2 for Plan, Actual, Plan, Actual."""
    size = next((at for at in range(2, len(names)) if names[at] == names[0]), 0)
    times = 1
    while size and names[times * size : (times + 1) * size] == names[:size]:
        times += 1
    return times


def _spread(row: list[str], below: list[str]) -> None:
    """Without merges, a header over several columns is written in just one of them."""
    labels = [at for at in range(1, len(row)) if row[at] and below[at]]
    if not labels or _spread_over_repeats(row, below, labels):
        return
    if any(b - a == 1 for a, b in pairwise(labels)):  # a header that wraps, a line in each row
        return
    for at in labels:
        if _RUNS_ON.search(row[at]):
            continue
        dated = is_period(below[at])
        centred = dated or (len(labels) == 1 and (at == len(row) - 1 or is_period(row[at])))
        for step in (1, -1) if centred else (1,):
            other = at + step
            while 0 < other < len(row) and not row[other] and below[other]:
                if dated and not is_period(below[other]):
                    break
                row[other] = row[at]
                other += step
    if row[0] and below[0] and not is_period(below[1]):
        for at in range(1, labels[0]):
            row[at] = row[at] or row[0]


def _spread_over_repeats(row: list[str], below: list[str], labels: list[int]) -> bool:
    for first in range(1, labels[0] + 1):
        times = _repeat(below[first:])
        if times > 1 and below[first]:
            size = below.index(below[first], first + 2) - first
            if [(at - first) // size for at in labels[:times]] == list(range(times)):
                for group, name in enumerate([row[at] for at in labels[:times]]):
                    row[first + group * size : first + (group + 1) * size] = [name] * size
                return len(labels) == times
    return False
