"""Tables without a full grid of rules, found from how their cells line up."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from .figures import is_figure
from .pdf_cells import (
    MOST_COLUMNS,
    ColumnExtent,
    cell_text,
    cells_of,
    columns_of,
    overlap,
    parted_at_gutters,
    reach,
)
from .pdf_headers import header_cells
from .pdf_lines import whole_text
from .pdf_page import Drawing, Grid, Row, TextRun, joined
from .table_builder import Merge
from .table_headers import is_period, is_value

_TALLEST_HEADER = 10  # lines
_MOST_LONE_LINES = 8  # in a row, inside a table
_NOTE_MARK = re.compile(r"\(\d(?:\.\d+)?\)")
_UNFINISHED = re.compile(r"(?:[,&/(–—-]|\b(?:and|or|of|to|for|from|in|on|by|with|at|the))$")


class Found(NamedTuple):
    start: int
    end: int
    grids: list[Grid]  # more than one if they stand side by side


def find_tables(rows: list[Row], drawing: Drawing) -> Iterator[Found]:
    lines = [cells_of(row) for row in rows]
    start = taken = 0
    while start < len(lines):
        end = _table_end(lines, start) if len(lines[start]) > 1 else start
        if end == start:
            start += 1
            continue
        start = _table_start(lines, start, end, taken, drawing)
        grids = [_grid(part, drawing) for part in _side_by_side(lines[start:end])]
        if all(len(grid.lefts) > 1 for grid in grids):
            yield Found(start, end, grids)
        start = taken = end


def _values(line: Row) -> Row:
    values = [cell for cell in line[1:] if is_value(cell.text)]
    # Among names, a number in brackets is a note's mark.
    among_names = len(values) == 1 and len(line) > (2 if line[0].bold else 4)
    in_header = among_names and _NOTE_MARK.fullmatch(values[0].text)
    return [] if in_header else values


def _step(above: Row, below: Row) -> float:
    return (below[0].baseline - above[0].baseline) / max(below[0].size, above[0].size)


def _table_end(lines: list[Row], start: int) -> int:
    """Where the table that begins at `start` ends. That is `start` if none begins there."""
    anchor = widest = lines[start]
    figures = _values(anchor)
    figured = anchor if figures else []  # the fullest row with figures
    end, full, widest_step = start + 1, 1, 0.0
    for index in range(start + 1, len(lines)):
        line, step = lines[index], _step(lines[index - 1], lines[index])
        if step > (5.5 if figures else 4) or index - end >= _MOST_LONE_LINES + 40 * (not figures):
            break
        if len(line) > 1:
            in_header = not figures and index - start < _TALLEST_HEADER and _values_follow(lines, index)
            if _is_new_header(line, figured, step) or not (
                _line_up(anchor, line) or _line_up(widest, line) or in_header
            ):
                break
            widest = max(line, widest, key=len)
            if len(line) >= len(anchor) or (_values(line) and not figures):
                anchor = line
            if (values := _values(line)) and len(values) >= len(figures):
                figures, figured = values, line
            end, full, widest_step = index + 1, full + 1, max(widest_step, step)
        elif not _may_stand_inside(
            line[0], anchor, step, widest_step, bool(figures) or _values_follow(lines, index)
        ):
            break
        elif index == end and _ends_a_row(line[0], anchor, step, figures):
            end += 1
    return end if full > 1 else start


def _values_follow(lines: list[Row], index: int) -> bool:
    return any(_values(line) for line in lines[index : index + 6])


def _is_new_header(line: Row, figured: Row, step: float) -> bool:
    """Whether words or years stand where the rows above had figures."""
    if not figured or _values(line):
        return False
    labels = [figured[0], *(cell for cell in figured[1:] if not is_value(cell.text))]
    over = [cell for cell in line[1:] if not _touched(cell, labels)]
    if not over or 2 * len(over) < len(line) - 1:
        return False
    dated = all(is_period(cell.text) for cell in over)
    return dated or (
        all(sum(map(str.isalpha, cell.text)) > 3 for cell in over)
        and (step > 2.2 or all(cell.bold for cell in line))
    )


def _line_up(above: Row, below: Row) -> bool:
    """Whether most gaps of the shorter row lie under or over gaps of the other."""
    above, below = above[:MOST_COLUMNS], below[:MOST_COLUMNS]
    few, many = sorted(([(a.right, b.left) for a, b in pairwise(row)] for row in (above, below)), key=len)
    shared = sum(any(min(a[1], b[1]) - max(a[0], b[0]) > 2 for b in many) for a in few)
    in_columns = all(_touched(cell, above) == 1 for cell in below) and all(
        _touched(cell, below) < 2 for cell in above
    )
    return shared >= 0.6 * len(few) or in_columns


def _touched(cell: TextRun, line: Row) -> int:
    return sum(overlap(cell, other) > 0 for other in line)


def _may_stand_inside(cell: TextRun, anchor: Row, step: float, widest_step: float, has_figures: bool) -> bool:
    """Whether a line with one cell may be a group's name, a wrapped cell or a row of empty cells."""
    if (
        cell.grid
        or cell.is_field
        or cell.size > (1.25 if _values(anchor) else 1.6) * max(other.size for other in anchor)
    ):
        return False
    if has_figures:
        sentence = len(cell.words) > 7 and cell.text.endswith(".")
        return not sentence and (cell.right < anchor[-1].centre or cell.left > anchor[0].right)
    near = step < max(1.5, 1.1 * widest_step) or (cell.bold and step < 3)
    return near and _touched(cell, anchor) <= 1 and cell.left > anchor[0].left - 2 * cell.size


def _ends_a_row(cell: TextRun, anchor: Row, step: float, figures: Row) -> bool:
    """Whether a line with one cell belongs to the table even if no full row follows it."""
    if is_value(cell.text):
        return step < 3 and _touched(cell, figures) == 1
    if step > 1.5 or _touched(cell, anchor) > 1:
        return False
    if cell.left < anchor[0].right:
        return cell.text[0].islower() or step < 0.9
    return not _touched(cell, figures)


def _table_start(lines: list[Row], start: int, end: int, limit: int, drawing: Drawing) -> int:
    """A header may begin with lines of one cell, such as "Year ended" over the years."""
    body = [line for line in lines[start:end] if len(line) > 1]
    left, right = min(line[0].left for line in body), max(line[-1].right for line in body)
    rows = [line for line in body if _values(line)] or body
    labels_end, values_start = median(line[0].right for line in rows), min(line[1].left for line in rows)
    first = start
    while first > limit and start - first < _TALLEST_HEADER and _step(lines[first - 1], lines[first]) < 2.9:
        if len(lines[first - 1]) > 1:
            break
        cell = lines[first - 1][0]
        ruled = any(
            cell.baseline - 1 < rule.at < lines[first][0].baseline
            and labels_end < rule.start < cell.left - cell.size
            and rule.end > cell.right
            for rule in drawing.horizontal
        )
        title = abs(cell.centre - (left + right) / 2) < 1.5 * cell.size or cell.size > 1.15 * rows[0][0].size
        over_columns = (
            cell.left > max(values_start - 4 * cell.size, labels_end) and cell.right < right + 3 * cell.size
        )
        if cell.grid or cell.text.endswith(".") or not (ruled or (over_columns and not title)):
            break
        first -= 1
    if _values(lines[start]) and first == start > limit and len(lines[start - 1]) == 1:
        cell = lines[start - 1][0]  # the name of the first group, in a table that has no header here
        if cell.text.endswith(":") and len(cell.words) < 5 and _step(lines[start - 1], lines[start]) < 1.8:
            return start - 1
    return first


def _side_by_side(lines: list[Row]) -> list[list[Row]]:
    """Two tables share their lines if one is drawn after the other, or if the whole header repeats."""
    top = next(line for line in lines if len(line) > 1)
    widest = max(lines, key=len)
    for at in range(2, len(widest) - 1):
        gutter = widest[at].left - widest[at].size
        sides = [
            [part for line in lines if (part := [cell for cell in line if (cell.right > gutter) == right])]
            for right in (False, True)
        ]
        if any(cell.left < gutter - 2 * cell.size and cell.right > gutter for line in lines for cell in line):
            continue
        if min(sum(len(line) > 1 for line in side) for side in sides) < 2:
            continue
        labelled = 2 * sum(is_figure(line[0].text) for line in sides[1]) < len(sides[1])
        orders = [[cell.order for line in side for cell in line] for side in sides]
        in_turn = max(orders[0]) < min(orders[1]) and all(order == sorted(order) for order in orders)
        names = [[cell.text for cell in top if (cell.right > gutter) == right] for right in (False, True)]
        repeated = len(names[0]) == at and names[0] == names[1][:at] and not _values(top)
        if repeated or (labelled and (in_turn or _set_apart(widest, at, sides))):
            return [sides[0], *_side_by_side(sides[1])]
    return [lines]


def _set_apart(widest: Row, at: int, sides: list[list[Row]]) -> bool:
    """Whether labels with figures stand on each side of a gutter that is wider than the others."""
    gaps = [right.left - left.right for left, right in pairwise(widest)]
    with_figures = all(2 * sum(is_value(line[-1].text) for line in side) > len(side) for side in sides)
    return (
        with_figures
        and len(sides[0]) != len(sides[1])
        and gaps[at - 1] > 1.3 * max(gaps[: at - 1] + gaps[at:])
    )


def _header_height(lines: list[Row]) -> int:
    """The lines above the first figures, less those that name a group. 0 if figures do not show it."""
    first = next((at for at, line in enumerate(lines[: _TALLEST_HEADER + 4]) if _values(line)), 0)
    values_start = min((line[1].left for line in lines[first:] if _values(line)), default=0)
    height, labelled = 0, False
    for index, line in enumerate(lines[:first]):
        has_label = line[0].right < values_start and line[0].left < lines[first][0].right + 2 * line[0].size
        if len(line) == 1 and line[0].centre < values_start:
            continue
        named = line[-1].bold or is_period(line[-1].text) or not line[0].text[0].isupper()
        if has_label and labelled and not named:  # a row that happens to have no figures
            break
        height, labelled = index + 1, labelled or has_label
    if (
        not first
        and len(lines) > 2
        and lines[0][0].left > lines[1][0].right
        and len(lines[0]) < len(lines[1])
    ):
        return 0 if _values(lines[1]) else 2
    return height


def _grid(lines: list[Row], drawing: Drawing) -> Grid:
    height = _header_height(lines)
    body = lines[height:]
    columns = columns_of(body, lines[height - 1]) if height and any(len(line) > 1 for line in body) else []
    if columns:
        header = [
            line if _is_ruled_off(line, drawing) else parted_at_gutters(line, columns)
            for line in lines[: height - 1]
        ]
        header.append(parted_at_gutters(lines[height - 1], columns))
        columns = _with_empty_columns(columns, header)
    else:
        height, header, body, columns = 0, [], lines, columns_of(lines, [])
    body = [parted_at_gutters(line, columns) for line in body]
    rows, merges = header_cells(header, columns, drawing.horizontal) if header else ([], [])
    header_rows = len(rows) or None
    for record in _records(body, columns, drawing):
        for at, cells in enumerate(record):
            span = reach(cells[0], columns) if len(cells) == 1 and at else range(at, at + 1)
            if len(span) > 1 and span[0] == at and not any(record[other] for other in span[1:]):
                merges.append(Merge(len(rows), at, 1, len(span)))
        rows.append([cell_text(whole_text([cell.text for cell in cells])) for cells in record])
    if not header and 2 * sum(row[0].endswith(":") and any(row[1:]) for row in rows) > len(rows):
        header_rows = 0  # labels, each with its value
    elif not header and not lines[0][-1].bold and any(cell.count(" ") > 11 for cell in rows[0]):
        header_rows = 0  # a sentence names no column
    return Grid(rows, merges, header_rows, [column.left for column in columns])


def _is_ruled_off(line: Row, drawing: Drawing) -> bool:
    """Whether one rule runs under the whole of a line's last cell, which shows that it is one."""
    cell = line[-1]
    under = (rule for rule in drawing.horizontal if 0 < rule.at - cell.baseline < cell.size)
    return any(rule.start < cell.left and cell.right < rule.end for rule in under)


def _with_empty_columns(columns: list[ColumnExtent], header: list[Row]) -> list[ColumnExtent]:
    """A column whose cells are all empty shows only in the header."""
    line = header[-1]
    for cell in line:
        nearest = columns[reach(cell, columns)[0]]
        taken = any(other is not cell and overlap(nearest, other) > overlap(nearest, cell) for other in line)
        if overlap(nearest, cell) <= 0 and taken and len(line) > len(columns):
            columns = sorted(
                [*columns, ColumnExtent(cell.left, cell.right, set())], key=lambda column: column.left
            )
    return columns


def _records(lines: list[Row], columns: list[ColumnExtent], drawing: Drawing) -> list[list[list[TextRun]]]:
    """The table's rows. Each has, for each column, the lines of its cell."""
    placed = [_placed(line, columns) for line in lines]
    steps = [_step(above, below) for above, below in pairwise(lines)]
    edges = [*drawing.horizontal, *drawing.shading]
    heights = [rule.at for rule in edges if rule.start < columns[0].centre < rule.end]
    divided = [
        any(above[0].baseline - 1 < at < below[0].baseline - 0.4 * below[0].size for at in heights)
        for above, below in pairwise(lines)
    ]
    full = [
        at
        for at in range(len(steps))
        if all(len(line) > 1 and line[0].left < columns[0].right for line in lines[at : at + 2])
    ]
    pitch = median([steps[at] for at in full]) if full else max(steps, default=0)
    banded = sum(divided[at] for at in full) > 0.6 * len(full) if full else sum(divided) > 1
    labels = [cell for cells in placed if (cell := cells[0])]
    in_lower_case = 2 * sum(cell.text[0].islower() for cell in labels) > len(labels)
    has_figures = 3 * sum(bool(_values(line)) for line in lines) > len(lines)
    records: list[list[list[TextRun]]] = []
    for index, cells in enumerate(placed):
        goes_on = False
        if index:
            step, record = steps[index - 1], records[-1]
            tight = step < 0.88 * pitch and not divided[index - 1]
            one_band = banded and not divided[index - 1]
            if any(
                above and cell and is_value(cell.text)
                for above, cell in zip(record[1:], cells[1:], strict=True)
            ):
                goes_on = False
            elif step < 0.9:  # cells of one row, centred at different heights
                goes_on = not (cells[0] and record[0] and any(cells[1:]) and any(record[1:]))
            elif has_figures and cells[0] and record[0] and not any(record[1:]):
                goes_on = step < 2 and _label_wraps(
                    record[0][-1], cells[0], columns, tight, one_band, in_lower_case
                )
            elif step < 1.55 and not (divided[index - 1] and banded and not has_figures):
                goes_on = _cells_wrap(record, cells, tight, one_band, has_figures, in_lower_case)
        if not goes_on:
            records.append([[] for _ in columns])
        for above, cell in zip(records[-1], cells, strict=True):
            above += [cell] if cell else []
    return records


def _placed(line: Row, columns: list[ColumnExtent]) -> list[TextRun | None]:
    cells: list[TextRun | None] = [None] * len(columns)
    for cell in line:
        span = reach(cell, columns)
        at = span[-1] if is_figure(cell.text) and cell is not line[0] else span[0]
        if len(line) == 1 and cell.bold and not is_figure(cell.text) and cell.centre < columns[-1].left:
            at = at if overlap(columns[at], cell) > 0 and len(span) == 1 else 0  # a group's name, centred
        cells[at] = joined([there, cell]) if (there := cells[at]) else cell
    return cells


def _label_wraps(
    above: TextRun,
    below: TextRun,
    columns: list[ColumnExtent],
    tight: bool,
    one_band: bool,
    in_lower_case: bool,
) -> bool:
    """Whether a label without figures goes on in the next line, rather than naming a group."""
    if above.bold != below.bold and not below.text[0].islower():
        return False
    room = columns[1].left - columns[0].left
    filled = above.right + below.words[0].right - below.words[0].left - columns[0].left
    if above.text.endswith(":"):
        return tight and one_band and filled > 0.85 * room
    if (below.text[0].islower() and not in_lower_case) or _UNFINISHED.search(above.text):
        return True
    if above.text.count("(") > above.text.count(")"):
        return True
    return (
        (tight and filled > 0.6 * room)
        or (one_band and (tight or filled > 0.75 * room))
        or filled > 0.97 * room
    )


def _cells_wrap(
    record: list[list[TextRun]],
    cells: list[TextRun | None],
    tight: bool,
    one_band: bool,
    has_figures: bool,
    in_lower_case: bool,
) -> bool:
    """Whether a line only goes on with the cells of the row above."""
    filled = [cell for cell in cells if cell]
    if any(is_value(cell.text) for cell in filled):
        return not cells[0] and not any(record[1:])  # figures set a line below their label
    lower = all(not cell.text[0].isupper() for cell in filled) and not (in_lower_case and cells[0])
    if cells[0] and len(filled) == 1:
        if not record[0] or cells[0].bold != record[0][-1].bold or cells[0].text.endswith(":"):
            return False
        unfinished = bool(_UNFINISHED.search(record[0][-1].text))
        return (
            unfinished
            or (lower and not is_figure(cells[0].text))
            or (tight and (one_band or not has_figures))
        )
    continues = all(above for above, cell in zip(record, cells, strict=True) if cell)
    partial = len(filled) < len(cells)
    wordy = all(len(above[-1].words) > 1 for above, cell in zip(record, cells, strict=True) if cell and above)
    return tight or one_band or (partial and continues and (lower or (wordy and not cells[0])))
