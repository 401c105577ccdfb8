"""Excel: typed values that sort and filter, each with its outcome, quote and page beside it."""

import io
import re
from contextlib import suppress
from datetime import date
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.utils import get_column_letter

from ...schemas import CellData, ColumnData, TableData
from ..blocks import one_line
from ..labels import label
from ..structure import Report
from . import wording

_FILLS = {"found": "FFFFFF", "unsure": "FFF2CC", "not_found": "EDEDED", "unreadable": "F8D7DA"}
_FILLS |= {"corrected": "DFF0E2", "flagged": "FCD5B4", "header": "DCE6EE"}
_WIDTHS = {"value": 26, "days": 8, "outcome": 13, "quote": 60, "page_heading": 7}
_LONGEST_TEXT = 32_767  # Excel's limit


def render(table: TableData, report: Report) -> bytes:
    language, book = report.language, Workbook(write_only=True)
    for name, colour in _FILLS.items():
        style = NamedStyle(name, Font(name="Calibri", size=11, bold=name == "header"))
        style.alignment = Alignment(vertical="top", horizontal="left", wrap_text=name == "header")
        style.fill = PatternFill() if name == "found" else PatternFill("solid", start_color=colour)
        book.add_named_style(style)
    sheet = book.create_sheet(label("review", language))

    def entry(value: Any, style: str = "found", number_format: str = "") -> Any:
        made = WriteOnlyCell(
            sheet, one_line(value)[:_LONGEST_TEXT] or None if isinstance(value, str) else value
        )
        made.style = style
        if isinstance(made.value, str):
            made.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
            made.quotePrefix = made.value[0] in "=+-@"
        made.number_format = number_format or made.number_format
        return made

    fields = [(column, key) for column in table["columns"] for key in _fields(column)]
    sheet.column_dimensions["A"].width = 40
    for number, (_, key) in enumerate(fields, 2):
        dimension = sheet.column_dimensions[get_column_letter(number)]
        dimension.width, dimension.outlineLevel = _WIDTHS[key], int(key in ("quote", "page_heading"))
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(fields) + 1)}{len(table['rows']) + 1}"
    headers = [column["question"] if key == "value" else label(key, language) for column, key in fields]
    sheet.append([entry(text, "header") for text in [label("document", language), *headers]])
    for row in table["rows"]:
        entries = [entry(row["name"])]
        for column, cell in zip(table["columns"], row["cells"], strict=True):
            value, number_format = _typed(column, cell)
            entries.append(entry(value, wording.tone(cell), number_format))
            entries += [entry(cell.get("number"), number_format="0.#")] * (column["kind"] == "duration")
            entries.append(entry(wording.outcome(cell, language), wording.tone(cell)))
            entries += [entry(wording.quote(cell)), entry(wording.page(cell))]
        sheet.append(entries)

    sheet = book.create_sheet(label("notes", language))
    for line in wording.remarks(table, report):
        sheet.append([entry(line)])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _fields(column: ColumnData) -> list[str]:
    """A duration stays as it is worded, since six months are no number of days. It sorts by `days`."""
    return [key for key in _WIDTHS if key != "days" or column["kind"] == "duration"]


def _typed(column: ColumnData, cell: CellData) -> tuple[Any, str]:
    """The value, and its number format. One with words around its figure stays text."""
    value = cell["value"] or ""
    if column["kind"] == "date" and re.fullmatch(r"(?:19|2\d)\d\d-\d\d-\d\d", value):
        with suppress(ValueError):  # a person may type a day that no month has
            return date.fromisoformat(value), "yyyy-mm-dd"
    unit = cell.get("unit", "")
    if (
        column["kind"] == "amount"
        and "number" in cell
        and re.fullmatch(r"[\d,. -]+s?", value.replace(unit, ""))
    ):
        number = cell["number"]
        digits = "#,##0" if float(number).is_integer() else "#,##0.00##"
        if unit == "%":
            return number / 100, f"{digits}%"
        return number, digits if not unit else f'"{unit}"{digits}' if value.startswith(
            unit
        ) else f'{digits} "{unit}"'
    return value, ""
