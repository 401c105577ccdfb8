"""A library's tables: stored without their rows, which the document's text holds, and cited by cell."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from ..evidence import Citation, Passage
from .catalog import Entry
from .parsers import ReadDocument, Table
from .passages import Row, passage_of
from .results import TableInfo
from .splitting import Chunk


@dataclass(frozen=True)
class StoredTable:
    info: TableInfo
    grid: Table  # its spans are offsets in the document's text
    _entry: Entry
    _text: str
    _pages: list[tuple[int, int]]

    def evidence(self, row: int) -> Passage:
        """One row, with the header as its lead."""
        start, end = self.grid.row_span(row)
        lead = None
        if header := self.grid.header_span:
            lead = json.dumps([header[0], self.info.page, self._slice(*header)])
        page, headings = _page_at(self._pages, start), "\n".join(self.info.headings)
        return passage_of(
            self._entry, Row(start, page, headings, lead, "", self._slice(start, end), _caption(self.grid))
        )

    def cite(self, row: int, column: int) -> Citation:
        """One cell. The citation's `passage` is the key of `evidence(row)`."""
        passage, (start, end) = self.evidence(row), self.grid.cell_span(row, column)
        return passage.cite(start - passage.start, end - passage.start)

    def _slice(self, start: int, end: int) -> str:
        return self._text[start - self.grid.start : end - self.grid.start]


def table_records(document: ReadDocument, pieces: Sequence[Chunk]) -> list[tuple[int, int, str]]:
    """The span and the record of each table of a document that was read."""
    records = []
    for table in document.tables:
        first, last = (
            bisect_right(document.pages, at, key=lambda page: page[0]) for at in (table.start, table.end)
        )
        piece = pieces[max(0, bisect_right(pieces, table.start, key=lambda piece: piece.start) - 1)]
        record = {
            "table": table.to_record(),
            "rows": len(table.rows),
            "headings": piece.headings,
            "pages": document.pages[max(0, first - 1) : last],
        }
        records.append((table.start, table.end, json.dumps(record)))
    return records


def caption_at(tables: Sequence[Table], start: int, end: int) -> str:
    """The captions of the tables that a span overlaps."""
    first = bisect_right(tables, start, key=lambda table: table.end)
    last = bisect_right(tables, end - 1, key=lambda table: table.start)
    return "\n".join(dict.fromkeys(filter(None, map(_caption, tables[first:last]))))


def list_tables(db: sqlite3.Connection, entry: Entry) -> list[TableInfo]:
    rows = db.execute("SELECT record FROM tables WHERE document = ? ORDER BY start", (entry.id,))
    return [_info(entry, record) for (record,) in rows]


def load_tables(db: sqlite3.Connection, entry: Entry, start: int, end: int | None) -> list[StoredTable]:
    query = (
        "SELECT record FROM tables WHERE document = ? AND end > ? AND start < coalesce(?, end) ORDER BY start"
    )
    records = [record for (record,) in db.execute(query, (entry.id, start, end))]
    if not records:
        return []
    (text,) = db.execute("SELECT text FROM documents WHERE id = ?", (entry.id,)).fetchone()
    found = []
    for record in records:
        stored = json.loads(record)
        grid = Table.from_record(stored["table"], text)
        found.append(
            StoredTable(_info(entry, record), grid, entry, text[grid.start : grid.end], stored["pages"])
        )
    return found


def _info(entry: Entry, record: str) -> TableInfo:
    stored = json.loads(record)
    table = stored["table"]
    return TableInfo(
        document=entry.document,
        name=entry.name,
        title=entry.title,
        version=entry.version,
        page=_page_at(stored["pages"], table["start"]),
        headings=stored["headings"],
        rows=stored["rows"],
        columns=[column["path"] for column in table["columns"]],
        **{field: table[field] for field in ("start", "end", "caption", "unit", "scale")},
    )


def _caption(table: Table) -> str:
    """With the words that state its scale."""
    return (
        table.caption if table.scale_note in table.caption else f"{table.caption} {table.scale_note}".strip()
    )


def _page_at(pages: Sequence[tuple[int, int]], offset: int) -> int | None:
    turned = bisect_right(pages, offset, key=lambda page: page[0])
    return pages[turned - 1][1] if turned else None
