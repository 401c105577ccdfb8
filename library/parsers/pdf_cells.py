"""A row's cells, and the columns that the cells of many rows line up in."""

import re
from dataclasses import dataclass
from itertools import pairwise

from .figures import CURRENCY, is_figure
from .pdf_page import PdfWord, Row, TextRun, joined

LEADER = re.compile(r"(?: ?[.·…_]){5,} ?")
_SIGN = re.compile(rf"{CURRENCY}\(?|\(")
_CLOSER = re.compile(r"\)?%\)?|\)|[⁰¹²³⁴-⁹,*†‡]+")
_LOOSE_SIGN = re.compile(r"(?<=[$€£¥(]) | (?=[%)])")
MOST_COLUMNS = 60


@dataclass
class ColumnExtent:
    left: float
    right: float
    rows: set[int]  # that have a cell in it

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


def overlap(one: ColumnExtent | TextRun, other: ColumnExtent | TextRun) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def cells_of(row: Row) -> Row:
    """Parts figures that stand close, and joins each to its currency sign, bracket or percent sign."""
    if len(row) == 1 and not LEADER.search(row[0].text):
        return row
    signs_lead = not _SIGN.fullmatch(row[-1].words[-1].text)
    cells: Row = []
    for piece in (piece for run in row for piece in _pieces(run, signs_lead)):
        last = cells[-1].text if cells else ""
        signed = signs_lead and _SIGN.fullmatch(last) and not piece.text[0].isalpha()
        closes = _CLOSER.fullmatch(piece.text) or (not signs_lead and _SIGN.fullmatch(piece.text))
        if signed or (closes and is_figure(last) and piece.left - cells[-1].right < 2.5 * piece.size):
            cells[-1] = joined([cells[-1], piece])
        else:
            cells.append(piece)
    return cells or row


def cell_text(text: str) -> str:
    return _LOOSE_SIGN.sub("", text) if is_figure(text) else text


def _pieces(run: TextRun, signs_lead: bool) -> list[TextRun]:
    groups: list[list[PdfWord]] = [[]]
    has_leader = LEADER.search(run.text) is not None
    space = run.size * (0.9 if run.monospaced else 0.42)
    all_figures = not any(map(str.isalpha, run.text))
    for word in run.words:
        if has_leader and (not word.text.strip(".·…_") or LEADER.search(word.text)):
            before, *after = LEADER.split(word.text) if word.text.strip(".·…_") else [""]
            if before:
                groups[-1].append(word._replace(text=before, right=word.left + len(before) * run.size / 2))
            tail = after[-1] if after else ""
            groups.append([word._replace(text=tail, left=word.right - len(tail) * run.size / 2)] * bool(tail))
            continue
        if groups[-1]:
            last = groups[-1][-1]
            wide = word.left - last.right > space
            if signs_lead and _SIGN.fullmatch(word.text):
                parted = wide or all_figures or word is run.words[-1]
            else:
                parted = wide and is_figure(word.text) and (is_figure(last.text) or last.text == "%")
            if parted:
                groups.append([])
        groups[-1].append(word)
    return [run] if groups == [run.words] else [run.with_words(words) for words in groups if words]


def columns_of(rows: list[Row], names: Row) -> list[ColumnExtent]:
    """Cells that overlap share a column. Narrow cells go first, so one that spans columns joins none."""
    columns: list[ColumnExtent] = []
    cells = [(cell, index) for index, row in enumerate(rows) if len(row) > 1 for cell in row[:MOST_COLUMNS]]
    for cell, index in sorted(cells, key=lambda pair: pair[0].right - pair[0].left):
        touched = [column for column in columns if overlap(column, cell) > 0]
        own = ColumnExtent(cell.left, cell.right, {index})
        if len(touched) < 2 or not any(a.rows & b.rows for a, b in pairwise(touched)):
            columns = [column for column in columns if overlap(column, cell) <= 0]
            columns.append(_united([own, *touched]))
            columns.sort(key=lambda column: column.left)
    # Cells of one column miss each other where some are centred and some are set to a side.
    size = rows[0][0].size
    while pairs := [
        (right.left - left.right, at)
        for at, (left, right) in enumerate(pairwise(columns))
        if not left.rows & right.rows
        and _name_of(left, names) is _name_of(right, names)
        and (right.left - left.right < 2 * size or min(len(left.rows), len(right.rows)) == 1)
    ]:
        at = min(pairs)[1]
        columns[at : at + 2] = [_united(columns[at : at + 2])]
    return columns


def _name_of(column: ColumnExtent, names: Row) -> TextRun | None:
    return max(names, key=lambda name: overlap(name, column), default=None)


def _united(columns: list[ColumnExtent]) -> ColumnExtent:
    rows = max((column.rows for column in columns), key=len)
    rows.update(*(column.rows for column in columns if column.rows is not rows))
    return ColumnExtent(min(column.left for column in columns), max(column.right for column in columns), rows)


def reach(cell: TextRun, columns: list[ColumnExtent]) -> range:
    """The columns that a cell overlaps, or else the nearest."""
    touched = [at for at, column in enumerate(columns) if overlap(column, cell) > 0.3 * cell.size]
    touched = touched or [max(range(len(columns)), key=lambda at: overlap(columns[at], cell))]
    return range(touched[0], touched[-1] + 1)


def parted_at_gutters(row: Row, columns: list[ColumnExtent]) -> Row:
    """Neighbouring cells that nearly touch were read as one run. A gap wider than a space parts them."""
    cells: Row = []
    for cell in row:
        space = cell.size * (0.9 if cell.monospaced else 0.38)
        while len(reach(cell, columns)) > 1 and len(cell.words) > 1:
            gaps = [right.left - left.right for left, right in pairwise(cell.words)]
            cuts = (
                (cell.with_words(cell.words[:at]), cell.with_words(cell.words[at:]))
                for at, gap in enumerate(gaps, 1)
                if gap > space and (len(gaps) == 1 or gap > 1.2 * min(gaps) or gap > 1.5 * space)
            )
            cut = next(((a, b) for a, b in cuts if reach(a, columns)[-1] < reach(b, columns)[0]), None)
            if cut is None:
                break
            cells.append(cut[0])
            cell = cut[1]
        cells.append(cell)
    return cells
