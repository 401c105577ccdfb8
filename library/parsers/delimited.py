"""CSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from ...errors import ReadError
from .document import Content
from .sheets import Sheet, sheet_blocks

_DELIMITERS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[;,]*\n', re.IGNORECASE)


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
    return Content(sheet_blocks(Sheet(rows=rows[:-1])))


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows have the same number of cells, if that is over one; then how few quotes are left over."""
    rows = list(islice(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True), 200))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    regular = max(widths.values(), default=0)
    return regular, -sum(cell.count('"') for row in rows for cell in row)
