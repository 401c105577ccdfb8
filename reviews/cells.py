"""Cells that need no reading, and quotes held to a document's text."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import cast

from ..evidence import Citation, Evidence
from ..schemas import CellData, CellOutcome, CitationData, RowData, plain

_ALIKE = {"'": "['’‘]", "’": "['’‘]", "‘": "['’‘]", "-": "[-–—‑]", "–": "[-–—‑]", "—": "[-–—‑]"}
_ALIKE |= dict.fromkeys('"“”', '["“”]')


def cell(
    outcome: CellOutcome, confidence: float = 0.0, citations: Sequence[Citation] = (), reason: str = ""
) -> CellData:
    made: CellData = {
        "outcome": outcome,
        "value": None,
        "confidence": round(confidence, 3),
        "citations": [plain(citation) for citation in citations],
        "corrected": False,
    }
    if reason:
        made["reason"] = reason
    return made


def in_row(found: CellData, row: RowData) -> CellData:
    """A stored cell, under the name that its document has now."""
    place = {"document": row["document"], "name": row["name"]}
    return {**found, "citations": [cast(CitationData, {**each, **place}) for each in found["citations"]]}


def find_quote(quote: str, text: str, near: int = 0) -> tuple[int, int] | None:
    """Where a text has a quote, whatever its spacing, case and style of quotation marks."""
    words = ("".join(_ALIKE.get(letter) or re.escape(letter) for letter in word) for word in quote.split())
    matches = re.finditer(r"\s+".join(words), text, re.I) if quote.strip() else iter(())
    return min((match.span() for match in matches), key=lambda span: abs(span[0] - near), default=None)


def cite_span(passages: Sequence[Evidence], text: str, start: int, end: int) -> Citation:
    """A span of a document's text, on the page of the passage that it starts in."""
    around = passages[max(0, bisect_right(passages, start, key=lambda passage: passage.start) - 1)]
    return around.cite().model_copy(update={"start": start, "end": end, "quote": text[start:end]})


def as_evidence(citation: CitationData) -> Evidence:
    about = Citation(**citation).model_dump(exclude={"quote", "passage"})
    return Evidence(text=citation["quote"], **about)
