"""A person's corrections: making one, and laying them over a table."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any

import numpy as np

from ..errors import NotFoundError, UsageError
from ..language.terms import terms
from ..language.typed_text import clean_text
from ..library import Library
from ..report.changes import overlap
from ..schemas import CellData, CitationData, ColumnData, RowData, TableData, plain
from ..storage.run_store import now
from .cells import cell, cite_span, find_quote, in_row
from .columns import identity
from .store import Correction
from .values import with_value

# How like a corrected cell's clause an unsure one must be to follow it. A wrong "not found" costs more.
LIKE_CONFIRMED, LIKE_REJECTED = 0.8, 0.92
_LONGEST_CONTEXT = 1000  # characters on each side of a quote


def correction_of(
    table: TableData, document: str, column: str | int, value: Any, quote: str | None, library: Library
) -> Correction:
    """`value` is `...` to keep the cell's own, and None to say that the document is silent."""
    row, at = row_named(table, document), column_named(table, column)
    old, kind = row["cells"][at], table["columns"][at]["kind"]
    text = _text_as_reviewed(row, library)
    citations = old["reading"]["citations"] if old.get("flagged") else old["citations"]
    if quote is not None:
        if text is None:
            raise UsageError(f"{row['name']} is unread, or has changed since the review: refresh it first.")
        if not (span := find_quote(clean_text(quote, "quote"), text)):
            raise UsageError(f"That quote is not in {row['name']}. Copy it as the document has it.")
        citations = [plain(cite_span(library.passages(row["document"]), text, *span))]
    if isinstance(value, EllipsisType):
        if old["outcome"] == "unreadable" and quote is None:
            raise UsageError("That cell was not read, so there is nothing to confirm: give it a value.")
        silent, value = old["outcome"] == "not_found" and quote is None, old["value"]
        value = value or ("yes" if kind == "yes_no" and not silent else None)
    else:
        silent = value is None and quote is None
        value = None if value is None else _typed(value, table["columns"][at])
    behind = [] if silent else _behind(citations, value)
    new = with_value(cell("not_found" if silent else "found", 1.0), kind, value)
    new |= {"citations": behind, "corrected": True, "corrected_at": now()}
    judged = (citations if silent else behind)[:1]
    return {
        "id": row["id"],
        "document": row["document"],
        "name": row["name"],
        "version": row["version"],
        "question": table["columns"][at]["question"],
        "cell": new,
        "context": [_paragraph(text, each) if text else each["quote"] for each in behind],
        "seen": [each["quote"] for each in old.get("reading", old)["citations"]],
        "alike": _alike(judged[0]["quote"], table, at, silent, library) if judged else {},
    }


class Corrections:
    """Lays corrections over rows. With a library, it can tell whether a changed document kept the passage."""

    def __init__(
        self, corrections: Sequence[Correction], columns: Sequence[ColumnData], library: Library | None = None
    ) -> None:
        places = {identity(column["question"]): at for at, column in enumerate(columns)}
        self.by_column = [(places[key], c) for c in corrections if (key := identity(c["question"])) in places]
        self._library = library
        self._own = {(name, at): c for at, c in self.by_column for name in (c["id"], c["document"])}
        self._alike = {(name, at): c for at, c in self.by_column for name in c["alike"]}

    def over(self, row: RowData) -> RowData:
        return {**row, "cells": [self._cell(row, at, each) for at, each in enumerate(row["cells"])]}

    def latest(self, row: RowData, at: int) -> Correction | None:
        own = [c for name in (row["id"], row["document"]) if (c := self._own.get((name, at)))]
        return max(own, key=lambda each: each["cell"]["corrected_at"], default=None)

    def _cell(self, row: RowData, at: int, stored: CellData) -> CellData:
        found = stored.get("reading", stored)  # a version holds corrections that may since be undone
        if latest := self.latest(row, at):
            is_laid = stored.get("corrected_at") == latest["cell"]["corrected_at"]
            return stored if is_laid else self._corrected(row, found, latest)
        like = self._alike.get((row["id"], at))
        quotes = [each["quote"] for each in found["citations"][:1]]
        if not like or found["outcome"] != "unsure" or quotes != [like["alike"][row["id"]]]:
            return found
        if like["cell"]["outcome"] == "not_found":
            reason = f"Its likeliest passage is worded like one that was rejected in {like['name']}."
            return {**cell("not_found", 1 - LIKE_REJECTED, reason=reason), "reading": found}
        reason = f"It is worded like the passage that was confirmed in {like['name']}."
        return {**found, "outcome": "found", "confidence": LIKE_CONFIRMED, "reason": reason, "reading": found}

    def _corrected(self, row: RowData, reading: CellData, correction: Correction) -> CellData:
        made: CellData = {**in_row(correction["cell"], row), "reading": reading}
        if row["version"] == correction["version"]:
            return made
        if not made["citations"]:
            news = any(each["quote"] not in correction["seen"] for each in reading["citations"][:1])
            return {**made, "flagged": True} if news or not row["version"] else made
        text = _text_as_reviewed(row, self._library) if self._library else None
        if not (self._library and text and all(paragraph in text for paragraph in correction["context"])):
            return {**made, "flagged": True}
        passages, moved = self._library.passages(row["document"]), []
        for citation, paragraph in zip(made["citations"], correction["context"], strict=True):
            start = text.index(paragraph) + paragraph.index(citation["quote"])
            moved.append(plain(cite_span(passages, text, start, start + len(citation["quote"]))))
        return {**made, "citations": moved}


def row_named(table: TableData, document: str) -> RowData:
    rows = [row for row in table["rows"] if document in (row["document"], row["name"], row["id"])]
    ending = "/" + document.replace("\\", "/").removeprefix("./")
    rows = rows or [row for row in table["rows"] if row["document"].replace("\\", "/").endswith(ending)]
    if len(rows) > 1:
        raise UsageError(f"'{document}' names {len(rows)} rows. Give one such as '{rows[0]['name']}'.")
    if not rows:
        raise NotFoundError(f"The review has no row for '{document}'.")
    return rows[0]


def column_named(table: TableData, column: str | int) -> int:
    questions = [identity(each["question"]) for each in table["columns"]]
    if isinstance(column, str) and identity(column) in questions:
        return questions.index(identity(column))
    if type(column) is int and 0 <= column < len(questions):
        return column
    raise NotFoundError(
        f"The review has no column {column!r}. Give its question, or an index from 0 to {len(questions) - 1}."
    )


def _text_as_reviewed(row: RowData, library: Library) -> str | None:
    versions = [info.version for info in library.documents([row["document"]])]
    return library.text(row["document"]) if versions == [row["version"]] else None


def _typed(value: Any, column: ColumnData) -> str:
    text = clean_text(("yes" if value else "no") if isinstance(value, bool) else str(value), "value")
    return text.lower() if column["kind"] == "yes_no" and text.lower() in ("yes", "no") else text


def _behind(citations: list[CitationData], value: str | None) -> list[CitationData]:
    """Those of one passage: the first that has the value, or else the best."""
    holding = [each for each in citations if value and len(value) > 3 and find_quote(value, each["quote"])]
    return [each for each in citations if each["passage"] == (holding or citations)[0]["passage"]]


def _paragraph(text: str, citation: CitationData) -> str:
    start, end = citation["start"], citation["end"]
    if text[start:end] != citation["quote"]:  # a flagged cell's quote is of an earlier text
        return citation["quote"]
    before, after = text[max(0, start - _LONGEST_CONTEXT) : start], text[end : end + _LONGEST_CONTEXT]
    return before.rpartition("\n")[2] + citation["quote"] + after.partition("\n")[0]


def _alike(quote: str, table: TableData, at: int, rejected: bool, library: Library) -> dict[str, str]:
    cells = {row["id"]: row["cells"][at] for row in table["rows"]}
    unsure = {
        name: each["citations"][0]["quote"]
        for name, each in cells.items()
        if each["outcome"] == "unsure" and each["citations"]
    }
    least = LIKE_REJECTED if rejected else LIKE_CONFIRMED
    scores = likeness(quote, list(unsure.values()), library)
    return {name: text for (name, text), score in zip(unsure.items(), scores, strict=True) if score >= least}


def likeness(quote: str, others: Sequence[str], library: Library) -> list[float]:
    """The cosine of their vectors or, without a model, the share of their words."""
    if others and library.models.can_embed(quote) and (similarity := library.similarity()):
        first, *rest = similarity.vectors([quote, *others])
        return [float(each) for each in np.stack(rest) @ first]
    return [overlap(set(terms(quote)), set(terms(other))) for other in others]
