"""The tables and the prose that a question may be about."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from ..evidence import Evidence
from ..language.terms import STOP_WORDS
from ..library import DocumentInfo, Library, Scope
from ..library.tables import StoredTable
from .facts import Fact, ProseFigure, cells_of, dated, figures_in
from .frame import Frame, frame_of
from .question import words_of

_FEW = 8  # tables: all of so few are looked at
_MOST_TABLES = 10
_HITS = 40
_SPREADSHEETS = (".csv", ".tsv", ".xls", ".xlsx", ".xlsm", ".ods")
_PROSE_PASSAGES = 4


@dataclass(eq=False)
class TableSource:
    """A table, or one passage of prose."""

    document: str
    frame: Frame | None
    facts: list[Fact]
    about: frozenset[str]  # stems of its caption and headings, and its document's title, name and issuer
    year: int | None = None  # of its document or caption
    outdated: bool = False
    rank: int = 0
    nearby: frozenset[str] = field(default_factory=frozenset)  # stems of its document's other passages
    rows: str = ""  # what its rows are, as a spreadsheet's name says
    issuer: str = ""


def stems(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word.stem for text in texts for word in words_of(text))


def find_sources(question: str, library: Library, scope: Scope) -> list[TableSource]:
    hits = library.search(question, _HITS, "words", scope)
    places = [(hit.document, hit.start, hit.end) for hit in hits if "|" in hit.text]
    if library.count(scope) <= _HITS and len(listed := library.tables(scope)) <= _HITS:
        # One long sheet can fill all the hits, and a question may name nothing but another's headers.
        asked = stems([question]) - STOP_WORDS
        shared = [len(asked & stems([t.name, *t.headings[-1:], *chain(*t.columns)])) for t in listed]
        named = sorted(zip(shared, listed, strict=True), key=lambda each: -each[0])[:_FEW]
        places += [(t.document, t.start, t.end) for count, t in named if count or len(listed) <= _FEW]
    loaded = {
        document: library.load_tables(document)
        for document in list(dict.fromkeys(p[0] for p in places))[:_MOST_TABLES]
    }
    tables = {
        (document, table.info.start): table
        for document, start, end in places
        for table in loaded.get(document, ())
        if table.info.start < end and start < table.info.end and table.grid.rows
    }
    prose = [hit for hit in hits if not hit.text.startswith("|")]
    found = [
        table_source(table, library.document(table.info.document))
        for table in list(tables.values())[:_MOST_TABLES]
    ]
    found += [
        prose_source(passage, figures, library.document(passage.document))
        for passage in prose[:_PROSE_PASSAGES]
        if (figures := figures_in(passage))
    ]
    for rank, source in enumerate(found):
        source.rank = rank if source.frame else 0
        source.nearby = stems(p.text for p in prose[: 2 * _PROSE_PASSAGES] if p.document == source.document)
    return found


def table_source(table: StoredTable, document: DocumentInfo) -> TableSource:
    frame, info = frame_of(table), table.info
    corner = table.grid.columns[0].name if cells_of(frame) and frame.fields[0].kind == "text" else ""
    captions = [info.caption, corner, *info.headings[-2:]]
    years = {word.year for text in captions for word in words_of(text) if word.year}
    year = years.pop() if len(years) == 1 else _year(document)
    about = stems([*captions, table.grid.scale_note, *_names(document)])
    source = TableSource(
        info.document, frame, list(cells_of(frame)), about, year, document.status != "current"
    )
    source.issuer = "".join(document.aliases[:1]).casefold()
    if document.file_name.lower().endswith(_SPREADSHEETS):
        source.rows = " ".join([document.file_name.rpartition(".")[0], *info.headings[-1:]])
    return source


def prose_source(passage: Evidence, figures: list[ProseFigure], document: DocumentInfo) -> TableSource:
    about, year = stems([*passage.headings[-2:], *_names(document)]), _year(document)
    return TableSource(
        passage.document, None, list(dated(figures, year)), about, year, document.status != "current"
    )


def _names(document: DocumentInfo) -> list[str]:
    return [
        document.title,
        document.file_name.rpartition(".")[0],
        *document.organisations[:1],
        *document.aliases,
    ]


def _year(document: DocumentInfo) -> int | None:
    return document.years[0] if document.years else None
