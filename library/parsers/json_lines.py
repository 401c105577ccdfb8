"""A `.jsonl` file of {id, title, text} rows: a document a row."""

import json
from collections.abc import Iterator

from ...errors import ReadError
from .characters import clean, unwrap
from .dates import parse_date
from .document import Block, ReadDocument, lay_out
from .plain import read_plain

_FAULTS_NAMED = 5


def read_json_lines(text: str) -> Iterator[ReadDocument]:
    """Bad rows are raised together, after the last good one."""
    seen: set[str | None] = set()
    faults = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            document = _document(line)
            if document.id in seen:
                raise ReadError(f"repeats the id '{document.id}'")
        except ReadError as error:
            faults.append(f"line {number} {error}")
        else:
            seen.add(document.id)
            yield document
    if faults:
        more = f"; and {len(faults) - _FAULTS_NAMED} more" if len(faults) > _FAULTS_NAMED else ""
        raise ReadError("; ".join(faults[:_FAULTS_NAMED]) + more)
    if not seen:
        raise ReadError("it is empty")


def _document(line: str) -> ReadDocument:
    try:
        row = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        raise ReadError(f"is not JSON ({getattr(error, 'msg', 'too deep or too long')})") from error
    if not isinstance(row, dict):
        raise ReadError("is not an object with id, title and text")
    key = row.get("id", row.get("_id"))
    if not isinstance(key, str | int) or not (key := unwrap(clean(str(key)))):
        raise ReadError("has no id")
    if not isinstance(row.get("text"), str) or not (text := clean(row["text"]).strip()):
        raise ReadError("has no text")
    title = unwrap(clean(str(row.get("title") or "")))
    blocks = read_plain(text).blocks if "\n" in text else [Block("paragraph", text)]
    document = lay_out(blocks)
    document.id, document.title, document.date = key, title or key, parse_date(str(row.get("date", "")))
    return document
