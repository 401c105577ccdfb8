"""A stored passage, as evidence."""

import json
from typing import Any, NamedTuple

from ..evidence import Evidence, Passage
from .catalog import Entry
from .parsers import is_comment


class Row(NamedTuple):
    """Columns of the table `passages`."""

    start: int
    page: int | None
    headings: str
    lead: str | None
    names: str
    text: str
    caption: str


def passage_of(entry: Entry, row: Row, score: float = 0.0) -> Passage:
    shared: dict[str, Any] = {
        field: getattr(entry, field) for field in ("document", "name", "title", "version", "date")
    }
    shared["status"] = entry.metadata.get("status", "current")
    shared["status_reason"] = entry.metadata.get("status_reason", "")
    shared["headings"] = row.headings.split("\n") if row.headings else []
    shared["comment"], shared["caption"] = is_comment(row.text), row.caption
    lead = None
    if row.lead:
        start, page, text = json.loads(row.lead)
        lead = Evidence(**shared, start=start, page=page, page_label=entry.page_labels.get(page), text=text)
    shared["page"], shared["page_label"] = row.page, entry.page_labels.get(row.page)
    return Passage(**shared, start=row.start, text=row.text, score=score, lead=lead)
