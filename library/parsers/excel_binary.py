"""Excel 97-2003 workbooks (.xls)."""

import io
from itertools import pairwise
from typing import Any

import xlrd

from ...errors import ReadError
from ...settings import Settings
from .cell_values import shown, stored_number
from .characters import clean
from .compound_file import SIGNATURE, CompoundFile, reporting_damage
from .document import DAMAGED, ENCRYPTED, Content
from .inline import Position, TextRun, join_runs
from .sheets import Sheet, add_sheet
from .table_builder import Merge

_POSITIONS: dict[int, Position] = {1: "raised", 2: "lowered"}


def read_binary_workbook(data: bytes, settings: Settings) -> Content:
    content = Content(heading_is_title=False)
    with reporting_damage():
        if data.startswith(SIGNATURE):  # xlrd can loop for ever on a damaged container
            file = CompoundFile(data)
            data = file.get("Workbook") or file.get("Book") or file.read("WORKBOOK")
        try:
            book = xlrd.open_workbook(
                file_contents=data, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
            )
        except (xlrd.XLRDError, AssertionError) as error:
            raise ReadError(ENCRYPTED if "encrypted" in str(error) else DAMAGED) from error
        fonts = [
            TextRun(
                "", _POSITIONS.get(font.escapement, ""), bool(font.struck_out), font.name, font.weight > 600
            )
            for font in book.font_list
        ]
        for source in book.sheets():
            if source.visibility:
                content.left_out.append(f"hidden sheet '{source.name}'")
            else:
                add_sheet(content, _sheet(book, source, dict(enumerate(fonts))))
    return content


def _sheet(book: Any, source: Any, fonts: dict[int, TextRun]) -> Sheet:
    sheet = Sheet(
        source.name,
        merges=[Merge(top, left, end - top, right - left) for top, end, left, right in source.merged_cells],
        hidden_rows={at for at, row in source.rowinfo_map.items() if row.hidden},
        hidden_columns={at for at, column in source.colinfo_map.items() if column.hidden},
        comments=[(*place, note.text, note.author) for place, note in sorted(source.cell_note_map.items())],
    )
    for row in range(source.nrows):
        for column, cell in enumerate(source.row(row)):
            if cell.value == "":
                continue
            style = book.xf_list[cell.xf_index]
            text = _value(book, cell, book.format_map.get(style.format_key))
            starts = [(0, style.font_index), *source.rich_text_runlist_map.get((row, column), ())]
            runs = [
                TextRun(text[start:end], *fonts.get(font, TextRun(""))[1:])
                for (start, font), (end, _) in pairwise([*starts, (len(text), 0)])
            ]
            if runs[0].bold and row >= len(sheet.rows):
                sheet.bold_rows.add(row)
            sheet.put(row, column, clean(join_runs(runs)))
    return sheet


def _value(book: Any, cell: Any, number_format: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return str(cell.value)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return shown(bool(cell.value), None)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    # East Asian date formats are built in, and have no pattern in the file.
    pattern = getattr(number_format, "format_str", None) or (
        "yyyy" if cell.ctype == xlrd.XL_CELL_DATE else "General"
    )
    return stored_number(cell.value, pattern, bool(book.datemode))
