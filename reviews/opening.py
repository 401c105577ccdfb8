"""Cells for what a document says of itself on its first page: its title, its parties and its dates.

A search cannot find these: "party" and "date" are on every page, and a title does not contain "title".
"""

import re
from collections.abc import Sequence

from ..language.sentences import sentence_spans
from ..schemas import CellData, ColumnKind
from .candidates import OPENING_CHARS, Document
from .cells import cell, cite_span, find_quote
from .columns import DOCUMENT_NOUNS, Particular
from .values import short, typed_values, with_value

_Reading = tuple[str, bool, Sequence[tuple[int, int]]]  # the value, whether it is clear, and where it stands

_CLEAR, _DOUBTFUL = 0.9, 0.5  # fixed confidences, not fitted ones
_DELETED = re.compile(r"\[deleted: [^\]]*\]?")
_CAPITALISED = r"(?!(?i:this|the)\b)[A-Z][A-Za-z-]+ (?:and |of |& )?"
_TITLE = re.compile(rf"\b(?:{_CAPITALISED}){{1,7}}(?i:{DOCUMENT_NOUNS.replace(' ', '|')})\b")
_EFFECTIVE = re.compile(
    r"(?i)\beffective (?:date|as|on|from|this|\w+ \d)|\btakes? effect\b|\b(?:start|commencement) date\b"
)
_DATED = re.compile(r"(?i)\b(?:dated?|made|entered|executed|signed|issued|effective)\b")


def opening_cell(particular: Particular | None, kind: ColumnKind, document: Document) -> CellData | None:
    """None if the first page does not say."""
    if particular not in _READERS or not document.passages:
        return None
    text = document.library.text(document.info.document)
    if not (found := _READERS[particular](_first_page(text, document), document)):
        return None
    value, clear, spans = found
    citations = [cite_span(document.passages, text, *span) for span in spans]
    made = cell("found", _CLEAR, citations) if clear else cell("unsure", _DOUBTFUL, citations)
    return with_value(made, kind, short(value))


def _first_page(text: str, document: Document) -> str:
    """With spaces in the place of comments and deleted text."""
    page = text[:OPENING_CHARS]
    hidden = [(each.start, each.start + len(each.text)) for each in document.comments]
    for start, end in [*hidden, *(match.span() for match in _DELETED.finditer(page))]:
        page = page[:start] + " " * len(page[start:end]) + page[end:]
    return page


def _title(text: str, document: Document) -> _Reading | None:
    """The parser's title may be a page header, so one that names a kind of document is preferred."""
    title, named = document.info.title, _TITLE.search(text)
    span = find_quote(title, text)
    if named and not (span and _TITLE.search(title)):
        return named[0], not span, [named.span()]
    return (title, True, [span]) if span else None


def _parties(text: str, document: Document) -> _Reading | None:
    """More than two organisations may include one that is only mentioned, and fewer miss a person."""
    places = {name: span for name in document.info.organisations if (span := find_quote(name, text))}
    if not places:
        return None
    sentences = sentence_spans(text)
    most = max(
        sentences, key=lambda s: (sum(bool(find_quote(n, text[slice(*s)])) for n in places), s[1] - s[0])
    )
    rest = [span for name, span in places.items() if not find_quote(name, text[slice(*most)])]
    return "; ".join(places), len(places) == 2, [most, *rest]


def _date(text: str, document: Document) -> _Reading | None:
    """The first date, and rather one in a sentence that dates the document."""
    dated = [
        (dates[0].text, bool(_DATED.search(text, start, start + dates[0].start)), [(start, end)])
        for start, end in sentence_spans(text)
        if (dates := typed_values("date", text[start:end]))
    ]
    return max(dated, key=lambda reading: reading[1], default=None)


def _start(text: str, document: Document) -> _Reading | None:
    """The date beside "effective", which may stand before it or define it afterwards."""
    for start, end in sentence_spans(text):
        dates, marks = typed_values("date", text[start:end]), list(_EFFECTIVE.finditer(text[start:end]))
        if dates and marks:
            mark = marks[-1]
            nearest = min(dates, key=lambda each: max(each.start - mark.end(), mark.start() - each.end))
            return nearest.text, True, [(start, end)]
    return None


_READERS = {"title": _title, "parties": _parties, "date": _date, "start": _start}
