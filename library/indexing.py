"""Turn a document that was read into rows: passages, their terms and their entities."""

import hashlib
import json
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..evidence import digest
from ..language.terms import terms
from .metadata import Metadata
from .names import DEFINES, IS_ABOUT, MENTIONS, defined_terms, heading_name, key_of, names_in, subjects
from .parsers import ReadDocument
from .splitting import Chunk, split
from .tables import caption_at, table_records


@dataclass
class Indexed:
    document: tuple[Any, ...]
    details: tuple[Any, ...]
    tables: list[tuple[int, int, str]]
    passages: list[tuple[Any, ...]]
    postings: list[tuple[str, str, str]]


def in_context(title: str, headings: Sequence[str], lead: str, text: str) -> str:
    """A passage as the models see it."""
    path = " > ".join(dict.fromkeys(part[:150] for part in (title, *headings) if part))
    return "\n".join(part for part in (path, lead[:300], text) if part)


def embedded_as(text: str) -> int:
    """The key of a text's vector."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], signed=True)


def version_of(document: ReadDocument) -> str:
    return hashlib.sha256(document.text.encode()).hexdigest()[:16]


def content_of(document: ReadDocument) -> str:
    layout = sorted(document.page_labels.items()), [table.to_record() for table in document.tables]
    return digest(version_of(document), document.title, document.date, document.pages, layout)


def row_and_part(document: ReadDocument, file: Path) -> tuple[str | None, str | None]:
    """A row's id is unique in the library, and an attachment's name only in its file."""
    return (document.id, None) if file.suffix.lower() == ".jsonl" else (None, document.id)


def index(document: ReadDocument, metadata: Metadata, file: Path, earlier: str = "") -> Indexed:
    pieces = split(document)
    texts = [document.text[piece.start : piece.end] for piece in pieces]
    passages: list[tuple[Any, ...]] = []
    postings = []
    previous: Sequence[str] = ()
    for piece, text, mentioned in zip(pieces, texts, names_in(texts), strict=True):
        lead = document.text[slice(*piece.lead)] if piece.lead else ""
        head, body = terms(in_context(document.title, piece.headings, "", "")), terms(f"{lead[:300]}\n{text}")
        about = [] if passages else subjects(document.title, text)
        if not passages and not document.title.istitle():  # in title case, capitals mark no names
            mentioned += names_in([document.title[:200]])[0]
        opened = [heading_name(heading) for heading in piece.headings if heading not in previous]
        names, marks = _entities(about, defined_terms(text), opened, mentioned)
        passages.append(
            (
                piece.start,
                len(head) + len(body),
                embedded_as(in_context(document.title, piece.headings, lead, text)),
                piece.page,
                "\n".join(piece.headings),
                _lead(document, piece, lead),
                "\n".join(names),
                text,
                caption_at(document.tables, piece.start, piece.end),
            )
        )
        postings.append((" ".join(head), " ".join(body), " ".join(marks)))
        previous = piece.headings
    pages = max((page for _, page in document.pages), default=0)
    hashes = version_of(document), content_of(document)
    row_id, part = row_and_part(document, file)
    details = part, earlier, json.dumps(metadata), json.dumps(document.page_labels)
    row = row_id, document.title, *hashes, document.date, pages, len(pieces), document.text
    return Indexed(row, details, table_records(document, pieces), passages, postings)


def _entities(
    about: list[str], defined: list[str], headings: list[str], mentioned: list[str]
) -> tuple[Iterable[str], Iterable[str]]:
    """A passage's names, one spelling each, and its marked keys for the index."""
    names: dict[str, str] = {}
    marks: dict[str, None] = {}
    for mark, found in ((IS_ABOUT, about), (DEFINES, defined + headings), (MENTIONS, mentioned)):
        for name in found:
            if key := key_of(name):
                names.setdefault(key, name.replace("\n", " "))
                marks[mark + key] = marks[MENTIONS + key] = None
    return names.values(), marks


def _lead(document: ReadDocument, piece: Chunk, lead: str) -> str | None:
    if not piece.lead:
        return None
    place = bisect_right(document.pages, piece.lead[0], key=lambda page: page[0])
    return json.dumps([piece.lead[0], document.pages[place - 1][1] if place else None, lead])


def insert(db: sqlite3.Connection, file: int, documents: Sequence[Indexed]) -> None:
    first = last = db.execute("SELECT coalesce(max(id), 0) + 1 FROM passages").fetchone()[0]
    for indexed in documents:
        row = file, *indexed.document
        document = db.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        db.execute("INSERT INTO details VALUES (?, ?, ?, ?, ?)", (document, *indexed.details))
        db.executemany(
            "INSERT INTO tables VALUES (NULL, ?, ?, ?, ?)", [(document, *t) for t in indexed.tables]
        )
        db.executemany(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(id_, document, *passage) for id_, passage in enumerate(indexed.passages, last)],
        )
        last += len(indexed.passages)
    postings = (posting for indexed in documents for posting in indexed.postings)
    db.executemany(
        "INSERT INTO postings (rowid, head, body, entities) VALUES (?, ?, ?, ?)",
        ((id_, *posting) for id_, posting in enumerate(postings, first)),
    )


def delete_documents(db: sqlite3.Connection, documents: Sequence[int]) -> None:
    """All in one statement a table, because FTS5 writes a segment after each."""
    if documents:
        chosen, ids = "IN (SELECT value FROM json_each(?))", (json.dumps(documents),)
        db.execute(
            f"DELETE FROM postings WHERE rowid IN (SELECT id FROM passages WHERE document {chosen})", ids
        )
        for table in ("passages", "details", "tables"):
            db.execute(f"DELETE FROM {table} WHERE document {chosen}", ids)
        db.execute(f"DELETE FROM documents WHERE id {chosen}", ids)


def delete_files(db: sqlite3.Connection, files: Sequence[int]) -> None:
    chosen, ids = "IN (SELECT value FROM json_each(?))", (json.dumps(files),)
    delete_documents(db, [id_ for (id_,) in db.execute(f"SELECT id FROM documents WHERE file {chosen}", ids)])
    db.execute(f"DELETE FROM files WHERE id {chosen}", ids)
