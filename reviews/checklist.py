"""Columns from a file: a line of text each, or a row of a CSV file or a workbook."""

import csv
import io
import re
from pathlib import Path

from ..errors import ReadError, UsageError
from ..library.parsers import read_bytes
from ..library.parsers.characters import decode
from ..schemas import ColumnData
from ..settings import Settings
from .columns import KINDS, parse_columns

MAX_CHECKLIST_BYTES = 2_000_000

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_MARKER = re.compile(r"^(?:(?:[-*•☐]|\[[ xX]?\]|\(?\d{1,3}(?:\.\d+)*[.)]|\(?[a-z]\))\s+)+")
_QUESTION_HEADER = re.compile(r"(?:question|column|field|statement|check(?:list)?|requirement|item)s?", re.I)


def read_checklist(path: Path) -> list[ColumnData]:
    try:
        with path.open("rb") as file:
            return parse_checklist(path.name, file.read(MAX_CHECKLIST_BYTES + 1))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def parse_checklist(name: str, content: bytes) -> list[ColumnData]:
    if len(content) > MAX_CHECKLIST_BYTES:
        raise UsageError(f"{name} is larger than a checklist may be: {MAX_CHECKLIST_BYTES // 10**6} MB.")
    try:
        rows = [cells for row in _rows(name, content) if any(cells := [cell.strip() for cell in row])]
    except (ReadError, csv.Error) as error:
        raise UsageError(f"Cannot read {name}: {error}") from error
    if not (columns := _columns(rows) if rows else []):
        raise UsageError(
            f"{name} has no columns: give a question, a field's name or a statement on each line."
        )
    return parse_columns(columns)


def _rows(name: str, content: bytes) -> list[list[str]]:
    suffix = Path(name).suffix.lower()
    if suffix in _WORKBOOKS:
        tables = read_bytes(content, suffix, Settings()).tables
        header = [[column.name for column in table.columns] for table in tables[:1] if table.has_header]
        return [*header, *(list(row) for table in tables[:1] for row in table.rows)]
    if suffix not in ("", ".txt", ".text", ".md", ".csv", ".tsv"):
        raise UsageError(f"A checklist is a text, CSV or Excel file, and {name} is none of these.")
    text = decode(content)
    if suffix not in (".csv", ".tsv"):
        return [[line] for line in text.splitlines() if not line.startswith("#")]
    lines = [line for line in text.splitlines() if line.strip()]
    # In a list of questions, a comma is part of the question.
    delimiter = next((mark for mark in "\t;," if all(mark in line for line in lines)), "\t")
    delimiter = "\t" if len(lines) == 1 and lines[0].count("?") == 1 else delimiter
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def _columns(rows: list[list[str]]) -> list[dict[str, str]]:
    if len(rows) == 1:  # the headers of an empty review
        return [{"question": cell} for cell in rows[0] if cell and not _QUESTION_HEADER.fullmatch(cell)]
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    named = [at for at, cell in enumerate(rows[0]) if _QUESTION_HEADER.fullmatch(cell)]
    kinds = [at for at, cell in enumerate(rows[0]) if cell.lower() == "kind"]
    body = rows[1:] if named or kinds else rows
    asked = max(named or range(width), key=lambda at: sum(len(row[at]) for row in body))
    kinds = kinds or [
        at for at in range(width) if at != asked and all(_kind(row[at]) in ("", *KINDS) for row in body)
    ]
    return [
        {"question": _MARKER.sub("", row[asked]), "kind": _kind(row[kinds[0]]) if kinds else ""}
        for row in body
        if row[asked]
    ]


def _kind(cell: str) -> str:
    return re.sub(r"\W+(?:or\W+)?", "_", cell.lower())
