"""Tables in a PDF, found from how cells line up."""

import re
from collections import Counter
from itertools import pairwise

from .characters import join_lines
from .document import with_one_header
from .pdf_order import Row
from .pdf_page import Run

_FIGURE = re.compile(r"[-+(]?[$€£¥]?\d[\d.,/: -]*[%)]?")


def table_end(rows: list[Row], start: int) -> int:
    """Where the table that begins at `start` ends. That is `start` if none begins there."""
    if len(rows[start]) < 2:
        return start
    end, anchor, full = start + 1, rows[start], 1
    while end < len(rows):
        row, ahead = rows[end], rows[min(end + 1, len(rows) - 1)]
        gap = (row[0].baseline - rows[end - 1][0].baseline) / row[0].size
        if (
            len(row) > 1
            and gap < 4
            and (_line_up(anchor, row) or (full == 1 and len(ahead) > 2 and _line_up(anchor, ahead)))
        ):
            anchor = row if len(row) >= len(anchor) else anchor
            full += 1
        elif len(row) > 1 or gap > 1.5 or not _within_a_column(row[0], anchor):
            break
        end += 1
    return end if full > 1 else start


def table_cells(rows: list[Row]) -> list[list[str]]:
    columns = _columns(rows)
    gaps = [below[0].baseline - above[0].baseline for above, below in pairwise(rows)]
    loose = sorted(gaps)[len(gaps) * 3 // 4]
    table: list[list[list[str]]] = []
    for row, gap in zip(rows, [None, *gaps], strict=True):
        cells = [""] * len(columns)
        for run in row:
            index = max(range(len(columns)), key=lambda i: _overlap(columns[i], run))
            cells[index] = f"{cells[index]} {run.text}".lstrip()
        if gap is None or not _is_wrap(cells, table, gap / row[0].size, gap < 0.85 * loose):
            table.append([[] for _ in columns])
        for lines, cell in zip(table[-1], cells, strict=True):
            lines += [cell] * bool(cell)
    return with_one_header([[join_lines(lines) for lines in row] for row in table])


def _is_wrap(cells: list[str], table: list[list[list[str]]], gap: float, tighter_than_rows: bool) -> bool:
    filled = [cell for cell in cells if cell]
    if gap < 0.9:  # cells of one row, centred at different heights
        return not any(
            above and _FIGURE.fullmatch(cell) for above, cell in zip(table[-1], cells, strict=True)
        )
    if gap > 1.5 or any(_FIGURE.fullmatch(cell) for cell in filled):
        return False
    partial = len(filled) < len(cells)
    return tighter_than_rows or (partial and (len(filled) == 1 or all(cell[0].islower() for cell in filled)))


def _columns(rows: list[Row]) -> list[tuple[float, float]]:
    """From the rows with the most cells, unless those are a few strays."""
    counts = Counter(map(len, rows))
    count = max(n for n, times in counts.items() if times >= min(len(rows) / 8, max(counts.values())))
    typical = [row for row in rows if len(row) == max(count, 2)] or [max(rows, key=len)]
    middle = len(typical) // 2
    return [
        (sorted(run.left for run in column)[middle], sorted(run.right for run in column)[middle])
        for column in zip(*typical, strict=True)
    ]


def _overlap(column: tuple[float, float], run: Run) -> float:
    return min(column[1], run.right) - max(column[0], run.left)


def _line_up(above: Row, below: Row) -> bool:
    """Whether most gaps of the shorter row lie under or over gaps of the other."""
    few, many = sorted(
        ([(a.right, b.left) for a, b in pairwise(row[:60])] for row in (above, below)), key=len
    )
    shared = sum(any(min(a[1], b[1]) - max(a[0], b[0]) > 2 for b in many) for a in few)
    return shared >= 0.6 * len(few)


def _within_a_column(run: Run, anchor: Row) -> bool:
    touched = sum(_overlap((cell.left, cell.right), run) > 0 for cell in anchor)
    return touched <= 1 and run.size < 1.15 * anchor[0].size and run.left > anchor[0].left - 2 * run.size
