"""Workbooks and CSV files, as tables of the values that a spreadsheet shows."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from ...errors import ReadError
from ...settings import Settings
from .archive import Archive
from .cell_values import shown
from .characters import clean, unwrap
from .document import Block, Content, has_figures, table_block, with_one_header

_DELIMITERS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[;,]*\n', re.IGNORECASE)
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_UNSAVED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>)?</c>')
_MOST_CELLS = 20_000_000
_TALLEST_MERGE = 1000


def read_csv(text: str) -> Content:
    if text.startswith("```"):  # pasted with its Markdown fence
        text = text.partition("\n")[2].rstrip().removesuffix("```")
    if declared := _SEPARATOR_LINE.match(text):
        text = text[declared.end() :]
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = (
        declared[1] if declared else max(_DELIMITERS, key=lambda mark: _regularity(text[:50_000], mark))
    )
    reader = csv.reader(io.StringIO(text + "\n\0"), delimiter=delimiter, skipinitialspace=True)
    rows = list(reader)
    if rows[-1] != ["\0"]:  # the end mark was swallowed
        line = text.count("\n") + 2 - "".join(rows[-1]).count("\n")
        raise ReadError(f"the quotation mark that opens a value on line {line} is never closed")
    return Content(sheet_blocks(rows[:-1]))


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows have the same number of cells, if that is over one; then how few quotes are left over."""
    rows = list(islice(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True), 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    regular = max(widths.values(), default=0)
    return regular, -sum(cell.count('"') for row in rows for cell in row)


def read_workbook(data: bytes, settings: Settings) -> Content:
    import openpyxl

    archive = Archive(data, settings)
    name, root = archive.main_part("workbook")
    parts = archive.related(name)
    paths = {sheet.get("name"): parts.get(sheet.get("r_id"), ("", ""))[1] for sheet in root.iter("sheet")}
    content = Content(heading_is_title=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about what it could not save again
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for sheet in workbook.worksheets:
            try:
                source = archive.read(paths[sheet.title])
                rows = _cells(sheet)
            except (ReadError, SyntaxError, ValueError, IndexError) as error:
                content.problems.append((None, f"sheet '{sheet.title}' cannot be read: {error}"))
                continue
            if unsaved := len(_UNSAVED.findall(source)):
                cause = f"sheet '{sheet.title}': {unsaved} formulas have no saved value. Open and save it."
                content.problems.append((None, cause))
            _fill_merged(rows, source)
            if blocks := sheet_blocks(rows):
                content.blocks += [Block("heading", unwrap(clean(sheet.title)), 1), *blocks]
    return content


def _cells(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # the declared size is often wrong
    rows, count = [], 0
    for row in sheet.iter_rows():
        count += len(row) + 1
        if count > _MOST_CELLS:
            raise ReadError(f"it spans more than {_MOST_CELLS:,} cells")
        rows.append(
            ["" if cell.value is None else clean(shown(cell.value, cell.number_format)) for cell in row]
        )
    return rows


def _fill_merged(rows: list[list[str]], source: bytes) -> None:
    """A cell merged down the sheet belongs to each of its rows."""
    from openpyxl.utils import column_index_from_string

    for letters, first, last in _MERGED.findall(source):
        column, top = column_index_from_string(letters.decode()) - 1, int(first) - 1
        if 0 <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : min(int(last), top + _TALLEST_MERGE)]:
                if column < len(row) and any(row):
                    row[column] = rows[top][column]


def sheet_blocks(grid: Iterable[list[str]]) -> list[Block]:
    """Title rows become paragraphs, so that each table starts with its header."""
    groups: list[list[list[str]]] = [[]]  # parted by empty rows
    for row in grid:
        cells = [cell.strip() for cell in row]
        if any(cells):
            groups[-1].append(cells)
        elif groups[-1]:
            groups.append([])
    tables: list[list[list[str]]] = []
    for group in filter(None, groups):
        if tables and not _starts_a_table(group, tables[-1]):
            tables[-1] += group
        else:
            tables.append(group)
    return [block for table in tables for block in _titled_table(table)]


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _header_index(rows: list[list[str]]) -> int:
    widest = max(map(_filled, rows[:50]))
    return next(
        index
        for index, row in enumerate(rows)
        if _filled(row) >= min(widest, max(2, widest // 2 + (widest < 4)))
    )


def _starts_a_table(group: list[list[str]], above: list[list[str]]) -> bool:
    """After an empty row, a row of names over figures is a new header. So is any row under mere notes."""
    index = _header_index(group)
    if _filled(group[index]) > 2 >= max(map(_filled, above[:50])):
        return True
    named = _filled(group[index]) > 1 and not has_figures(group[index])
    return named and index + 1 < len(group) and has_figures(group[index + 1]) and has_figures(above[-1])


def _titled_table(rows: list[list[str]]) -> list[Block]:
    index = _header_index(rows)
    titles = [Block("paragraph", unwrap(" ".join(row))) for row in rows[:index]]
    used = sorted({column for row in rows[index:] for column, cell in enumerate(row) if cell})
    if len(rows) == 1 and len(used) == 1:
        return [Block("paragraph", unwrap(" ".join(rows[0])))]
    if len(used) * len(rows) > _MOST_CELLS:
        raise ReadError(f"it spans more than {_MOST_CELLS:,} cells")
    body = [[row[column] if column < len(row) else "" for column in used] for row in rows[index:]]
    body = with_one_header(body)
    return [*titles, table_block([body[0], *(row for row in body[1:] if row != body[0])])]
