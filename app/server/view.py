"""A report laid out as plain data, so that the page shows what the exports show and parses no markup."""

from collections.abc import Collection, Sequence

from ...book import Sourcebook
from ...errors import NotFoundError
from ...evidence import Citation, Claim, Evidence
from ...language.detect import language_of
from ...report.blocks import (
    Block,
    Bullets,
    Heading,
    Line,
    Paragraph,
    Quotation,
    References,
    Span,
    TableBlock,
    printable,
    without_pipes,
)
from ...report.export.page_evidence import excerpt
from ...report.export.page_redline import edits
from ...report.labels import label
from ...report.layout import Layout, sections_of, title_of
from ...report.references import name_of
from ...report.structure import ABSTRACT, Change, Report
from ...schemas import Event, Json, Payload

_CLOSING = ("conflicts", "gaps", "leads", "missing", "assumptions", "notes", "coverage", "references")
_CONTEXT = 200


def published(payload: Payload, stale: Collection[str] = ()) -> Json:
    """`stale` is the text of the claims whose quotes are no longer in their sources."""
    report = Report(**payload["report"])
    changes = [Change(**change) for change in payload.get("changes") or []]
    view = _View(report.language, report.passages, changes)
    view.stale = set(stale)
    view.layout.title(title := title_of(report))
    parts = [view.section(*section) for section in sections_of(report)] + view.closing(report)
    titles = {key: title for key, title, _ in sections_of(report)}
    return view.whole(title, parts) | {
        "changes": [view.change(change, titles.get(change.section_id, "")) for change in changes]
    }


def so_far(events: Sequence[Event]) -> Json:
    """The latest outline, with the sections that are written. The others are `pending`."""
    outline: Json = {"title": "", "language": "en", "sections": []}
    written: dict[str, Json] = {}
    for event in events:
        if event["type"] == "outline":
            outline, written = event["data"], {}
        elif event["type"] == "section":
            written[event["data"]["section_id"]] = event["data"]
    passages = {key: Evidence(**item) for data in written.values() for key, item in data["passages"].items()}
    view = _View(outline["language"], passages)
    view.layout.title(outline["title"])
    parts = []
    for section in outline["sections"]:
        key, title = section["section_id"], section["title"]
        if key in written:
            parts.append(view.section(key, title, [Claim(**claim) for claim in written[key]["claims"]]))
        else:
            parts.append({"part": "pending", "blocks": [view.block(Heading(title, 2))] if title else []})
    return view.whole(outline["title"], parts)


def checked_draft(claims: Sequence[Claim], book: Sourcebook) -> Json:
    """A row for each sentence of a draft, whatever its verdict."""
    titles = {info.document: info.title for info in book.documents()}
    passages = {
        citation.passage: passage
        for claim in claims
        for citation in claim.citations
        if (passage := _around(citation, titles.get(citation.document, ""), book))
    }
    view = _View(language_of(" ".join(claim.text for claim in claims[:20])), passages)
    for claim in claims:
        view.number(claim)
    return view.whole("", [])


def _around(citation: Citation, title: str, book: Sourcebook) -> Evidence | None:
    try:
        text = book.text(citation.document)
    except NotFoundError:  # removed this very moment: the quote is shown alone
        return None
    start = text.rfind("\n", 0, max(0, citation.start - _CONTEXT)) + 1
    end = text.find("\n", citation.end + _CONTEXT)
    about = citation.model_dump(include={"document", "name", "version", "page", "page_label"})
    return Evidence(text=text[start : end if end >= 0 else None], start=start, title=title, **about)


class _View:
    def __init__(self, language: str, passages: dict[str, Evidence], changes: Sequence[Change] = ()) -> None:
        self.layout, self._language = Layout(language, compact=False), language
        self._places = self.layout.bibliography
        self._places.learn(passages)
        self._changes = {(c.section_id, c.new.text): c for c in changes if c.new}
        self._claims: dict[int, tuple[int, Claim]] = {}
        self.stale: set[str] = set()

    def whole(self, title: str, parts: list[Json]) -> Json:
        claims = [self._claim(claim) for _, claim in self._claims.values()]
        return {"language": self._language, "title": printable(title), "parts": parts, "claims": claims}

    def section(self, key: str, title: str, claims: Sequence[Claim]) -> Json:
        blocks = list(map(self.block, self.layout.section(title, claims)))
        return {"part": ABSTRACT if key == ABSTRACT else "section", "blocks": blocks}

    def closing(self, report: Report) -> list[Json]:
        """Each kind of remark is a part of its own, so that the page can set it apart."""
        headed = {label(key, self._language): key for key in _CLOSING}
        parts: list[Json] = []
        kind = "no_evidence"
        for block in self.layout.closing(report):
            if isinstance(block, Heading):
                kind = headed.get(block.text, "notes")
            elif isinstance(block, References):
                kind = "references"
            elif isinstance(block, Paragraph) and block.line[0].style == "detail":
                kind = "coverage"
            if not parts or parts[-1]["part"] != kind:
                parts.append({"part": kind, "blocks": []})
            parts[-1]["blocks"].append(self.block(block))
        return parts

    def change(self, change: Change, section: str) -> Json:
        old, new = (
            printable(without_pipes(claim.text)) if claim else "" for claim in (change.old, change.new)
        )
        quotes = {
            side: [{"quote": printable(without_pipes(c.quote)), "name": name_of(c)} for c in claim.citations]
            for side, claim in (("old", change.old), ("new", change.new))
            if claim and claim.verdict != "unsupported"
        }
        return {"kind": change.kind, "section": printable(section), "edits": edits(old, new), **quotes}

    def number(self, claim: Claim) -> int:
        return self._claims.setdefault(id(claim), (len(self._claims), claim))[0]

    def block(self, block: Block) -> Json:
        match block:
            case Heading(text, level):
                return {"type": "heading", "text": text, "level": level}
            case Paragraph(line):
                return {"type": "paragraph", "line": self._line(line)}
            case Bullets(items, start):
                return {"type": "bullets", "items": list(map(self._line, items)), "start": start}
            case TableBlock(header, rows):
                head, *body = [list(map(self._line, row)) for row in [header, *rows]]
                return {"type": "table", "header": head, "rows": body}
            case Quotation(blocks, source):
                inner = list(map(self.block, blocks))
                return {"type": "quotation", "blocks": inner, "source": self._line(source)}
            case References(entries):
                listed = [{"number": entry.number, "line": self._line(entry.line)} for entry in entries]
                return {"type": "references", "entries": listed}
        raise AssertionError(block)

    def _line(self, line: Line) -> list[Json]:
        return list(map(self._span, line))

    def _span(self, span: Span) -> Json:
        data: Json = {"text": span.text, "style": span.style}
        if not span.claims:
            return data
        claim = span.claims[-1]
        data["claim"] = self.number(claim)
        if span.style == "text" and (change := self._changes.get((claim.section_id, claim.text))):
            if change.old is None:
                data["edits"] = [("", span.text)]
            elif claim.form in ("header", "row"):
                data["edits"] = [(span.text if span.text in change.old.cells else "", span.text)]
            else:
                was = span.text.replace(Span(claim.text.strip()).text, Span(change.old.text.strip()).text)
                data["edits"] = edits(was, span.text)
        return data

    def _claim(self, claim: Claim) -> Json:
        by_passage: dict[str, list[Citation]] = {}
        for citation in claim.citations:
            passage = self._places.passage(citation)
            by_passage.setdefault(passage.key if passage else citation.passage, []).append(citation)
        return {
            "text": printable(without_pipes(claim.text)),
            "stale": claim.text in self.stale,
            "calculation": claim.calculation
            and claim.calculation.model_dump(include={"expression", "result", "unit"}),
            "verdict": claim.verdict,
            "label": label(claim.verdict, self._language),
            "superseded": label("superseded", self._language) if claim.superseded else None,
            "reason": printable(claim.reason),
            "sources": list(map(self._source, by_passage.values())),
        }

    def _source(self, citations: list[Citation]) -> Json:
        first = citations[0]
        passage = self._places.passage(first)
        text, ranges = excerpt(passage, citations)
        pieces, done = [], 0  # cut here, because JavaScript counts characters differently
        for start, end in ranges:
            start, end = max(start, done), max(end, done)
            pieces += [(printable(text[done:start]), False), (printable(text[start:end]), True)]
            done = end
        quoted = max(citations, key=lambda citation: citation.start)  # not the lead-in or the table's header
        return {
            "number": self._places.number(first),
            "title": printable(self._places.title(first)),
            "trail": list(map(printable, self._places.trail(first))),
            "origin": self._line(self._places.origin(first)),
            "kind": passage.kind if passage else "document",
            "name": name_of(first),
            **quoted.model_dump(include={"version", "page", "page_label", "start", "end"}),
            "pieces": [*pieces, (printable(text[done:]), False)],
        }
