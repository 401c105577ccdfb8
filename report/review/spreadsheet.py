"""CSV: a row for each document, and four fields for each cell."""

import csv
import io

from ...schemas import TableData
from ..export.spreadsheet import inert
from ..labels import label
from ..structure import Report
from . import wording

DETAILS = ("outcome", "quote", "page_heading")


def render(table: TableData, report: Report) -> bytes:
    language = report.language
    rows = [[label("document", language)]]
    for column in table["columns"]:
        rows[0] += [column["question"], *(f"{label(key, language)}: {column['question']}" for key in DETAILS)]
    for row in table["rows"]:
        rows.append([row["name"]])
        for cell in row["cells"]:
            details = [wording.outcome(cell, language), wording.quote(cell), str(wording.page(cell) or "")]
            rows[-1] += [cell["value"] or "", *details]
    text = io.StringIO()
    csv.writer(text).writerows([inert(field) for field in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8
