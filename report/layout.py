"""How a report reads in every format: the order of its parts, and how each claim shows its standing."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile

from ..evidence import Claim, Unread
from ..schemas import Interpretation
from ..settings import Settings
from .blocks import (
    Block,
    Bullets,
    Heading,
    Line,
    Paragraph,
    Quotation,
    Quotes,
    References,
    SourceList,
    Span,
    TableBlock,
    as_prose,
)
from .labels import label
from .references import Bibliography
from .sharing import public_name, without_folders
from .structure import ABSTRACT, Lead, Report

_UNSPACED = tuple("。！？；：，、」』）")
_ADJACENT = 8  # characters between two sentences that follow each other: space, and a list's marker
_NAMED = 4  # documents that a search was limited to
_MULTILINGUAL = Settings.model_fields["multilingual_embedding_model"].default
_ITEM = re.compile(r"^ *(?:-|\d{1,3}\.) .*\n?", re.M)
_LIST = re.compile(f"(?:{_ITEM.pattern})+", re.M)
_NUMBER_BEFORE = re.compile(r"(?:\A|\n) *(\d{1,3})\. \Z")
_SHAPES = {"sentence": "paragraph", "item": "list", "header": "table", "row": "table"}


def sections_of(report: Report) -> list[tuple[str, str, list[Claim]]]:
    """The id, title and claims of each section that has claims, the abstract first."""
    titles = {section.section_id: section.title for section in report.outline.sections}
    titles |= {section.section_id: section.title for section in report.sections}
    claims: dict[str, list[Claim]] = {ABSTRACT: []}
    for claim in report.claims:
        claims.setdefault(claim.section_id, []).append(claim)
    return [(key, titles.get(key, ""), found) for key, found in claims.items() if found]


def title_of(report: Report) -> str:
    return report.outline.title if report.claims and report.report_type != "short_answer" else ""


def reports_search(claim: Claim) -> bool:
    """Whether it is a row such as "not found" or "unreadable", which claims nothing about the subject."""
    return claim.form == "row" and claim.verdict == "unchecked" and not claim.citations


class Layout:
    """Lays out one report, part by part, numbering citations as it meets them."""

    def __init__(self, language: str, compact: bool = True) -> None:
        """`compact` groups a long report's references by document."""
        self.language, self._compact = language, compact
        self.bibliography = Bibliography(language)
        self._title = ""
        self._lead_ins: list[Claim] = []

    def whole(self, report: Report) -> list[Block]:
        return self.title(title_of(report)) + self.content(report)

    def content(self, report: Report) -> list[Block]:
        self.bibliography.learn(report.passages)
        blocks: list[Block] = []
        for _, title, claims in sections_of(report):
            blocks += self.section(title, claims)
        return blocks + self.closing(report)

    def title(self, title: str) -> list[Block]:
        self._title = title.strip()
        return [Heading(title, 1)] if title.strip() else []

    def section(self, title: str, claims: Sequence[Claim]) -> list[Block]:
        if claims and claims[0].section_id == ABSTRACT:
            title = title or self._label("abstract")
        # The report's title already stands over a first section of the same name.
        headed = claims and title.strip() not in ("", self._title)
        self._title = ""
        return [Heading(title, 2), *self.body(claims)] if headed else self.body(claims)

    def body(self, claims: Sequence[Claim]) -> list[Block]:
        """Paragraphs, lists and tables. Neighbours quoted from one document become one quotation."""
        if _is_digest(claims):
            return [Bullets([self.line([claim]) for claim in claims])]
        self._lead_ins = _borrowing(claims)
        blocks: list[Block] = []
        for source, group in groupby(_parts(claims), key=_quoted_from):
            parts = list(group)
            drawn = [self._part(part, inside_quotation=source is not None) for part in parts]
            if source is None:
                blocks += drawn
            else:
                first = next(claim for claim in parts[0] if claim.citations and claim.form != "header")
                blocks.append(Quotation(drawn, [Span(self.bibliography.title(first.citations[0]), "source")]))
        return blocks

    def closing(self, report: Report) -> list[Block]:
        """All that follows the sections. A short answer gets small labels in place of headings."""
        self.bibliography.learn(report.passages)
        short = report.report_type == "short_answer" or not report.claims
        blocks: list[Block] = []

        def add(key: str, content: Sequence[Block]) -> None:
            if content:
                blocks.extend([Heading(self._label(key), 3 if short else 2), *content])

        if not report.claims:
            key = "no_evidence_yet" if report.missing else "no_evidence"
            blocks.append(Paragraph([Span(self._label("all_removed" if report.findings else key))]))
        else:
            add("conflicts", self._conflicts(report))
        absent = [self._label("not_in_library", title=title) for title in report.outline.absent]
        add(
            "gaps", _bullets([gap for gap in report.gaps if report.claims or gap != report.question] + absent)
        )
        add("leads", _bullets([self._lead(lead) for lead in report.searched.leads]))
        add("missing", _bullets([without_folders(text) for text in report.missing]))
        add("assumptions", _bullets(report.assumptions))
        add("notes", _bullets([*([] if short else self.bibliography.not_current()), *self._notes(report)]))
        entries = self.bibliography.entries() if report.claims else []
        references: list[Block] = [References(entries)] if entries else []
        if short:
            return blocks + references + self._coverage(report)
        add("coverage", self._coverage(report))
        add(
            "references",
            [SourceList(self.bibliography.documents())] if entries and self._compact else references,
        )
        if report.quote_appendix and entries and self._compact:
            add("appendix", [Quotes([(entry.number, entry.quotes) for entry in entries])])
        return blocks

    def line(self, claims: Sequence[Claim], inside_quotation: bool = False) -> Line:
        """Sentences in a row. A run of quotes from one place is closed and cited once."""
        before, _, after = self._label("quotation", text="\0").partition("\0")
        line: Line = []
        for run in self._runs(claims):
            marked = run[0].verdict == "quoted" and bool(run[0].citations) and not inside_quotation
            if line:
                line.append(Span(" "))
            for i, claim in enumerate(run):
                if i:
                    line.append(Span(_between(run[i - 1], claim)))
                opening = before if marked and i == 0 else ""
                ending = after if marked and i == len(run) - 1 else ""
                line.append(Span(opening + as_prose(claim.text).strip() + ending, claims=[claim]))
            if marked:
                title = self.bibliography.title(run[0].citations[0])
                line += [Span(" — ", "detail"), Span(title, "source")]
            if (calculation := run[0].calculation) and calculation.expression not in run[0].text:
                line += [Span(" "), Span(f"({calculation.expression})", "detail", run)]
            line += self._standing(run)
        return line

    def _runs(self, claims: Sequence[Claim]) -> list[list[Claim]]:
        def place(claim: Claim) -> object:
            numbers = self._numbers(claim)
            return (numbers, claim.superseded) if claim.verdict == "quoted" and numbers else object()

        return [list(run) for _, run in groupby(claims, key=place)]

    def _numbers(self, claim: Claim) -> list[int]:
        if claim.verdict == "unsupported":
            return []
        is_reworded = claim.verdict != "quoted" and not claim.calculation
        numbers = {
            self.bibliography.cite(c, reworded=is_reworded and c.quote not in claim.text)
            for c in claim.citations
        }
        return sorted(numbers)

    def _cite_cells(self, claim: Claim, row: list[Line]) -> None:
        """Each cell gets the numbers of its own passages. The last gets the rest, and the row's marks."""
        placed: set[int] = set()
        if claim.verdict == "supported":
            for cell, passages in zip(row, claim.cell_passages, strict=False):
                own = [citation for citation in claim.citations if citation.passage in passages]
                if numbers := self._numbers(claim.model_copy(update={"citations": own})):
                    cell += [Span(" "), *(Span(str(number), "cite", [claim]) for number in numbers)]
                    placed.update(numbers)
        rest = [s for s in self._standing([claim]) if s.style != "cite" or int(s.text) not in placed]
        if any(span.text.strip() for span in rest):
            next((cell for cell in reversed(row) if cell[0].text), row[-1]).extend(rest)

    def _first_number(self, items: list[list[Claim]]) -> int | None:
        """Quoted items keep their source's numbers, unless those skip, which not every format can show."""
        if items[0][0].ordered:
            return 1
        numbers = []
        for claim, *_ in items:
            quoted = claim.verdict == "quoted" and claim.citations
            if not quoted or not (passage := self.bibliography.passage(claim.citations[0])):
                return None
            before = passage.text[: max(0, claim.citations[0].start - passage.start)]
            if not (marker := _NUMBER_BEFORE.search(before)):
                return None
            numbers.append(int(marker[1]))
        return numbers[0] if all(b == a + 1 for a, b in pairwise(numbers)) else None

    def _standing(self, run: Sequence[Claim]) -> Line:
        """What follows a claim. Only one that passed its check gets bare numbers."""
        claim = run[-1]
        if any(claim is lead_in for lead_in in self._lead_ins):
            return []
        cites = [Span(str(number), "cite", run) for number in self._numbers(claim)]
        if claim.verdict in ("quoted", "supported") and cites:
            line = [Span(" "), *cites]
        elif cites:
            key = "inference_from" if claim.verdict == "inference" else "unchecked_against"
            before, _, after = f"({self._label(key, references=chr(0))})".partition("\0")
            line = [Span(" "), Span(before, "mark", run), *cites, Span(after, "mark", run)]
        elif reports_search(claim):
            line = []
        else:
            key = claim.verdict if claim.verdict in ("inference", "unsupported") else "unchecked"
            line = [Span(" "), Span(f"({self._label(key)})", "mark", run)]
        if claim.superseded:
            # Nothing replaced a rejected proposal or a draft.
            cited = filter(None, map(self.bibliography.passage, claim.citations))
            statuses = {passage.status for passage in cited}
            key = "not_in_force" if statuses and statuses <= {"deprecated", "draft"} else "superseded"
            line += [Span(" "), Span(f"({self._label(key)})", "mark", run)]
        return line

    def _part(self, claims: list[Claim], inside_quotation: bool) -> Paragraph | Bullets | TableBlock:
        if claims[0].form == "sentence":
            return Paragraph(self.line(claims, inside_quotation))
        if claims[0].form == "item":
            items = [list(item) for _, item in groupby(claims, key=lambda claim: claim.block)]
            lines = [self.line(item, inside_quotation) for item in items]
            skips = inside_quotation and self._skips_items(items)
            if skips:
                return Bullets([*lines, [Span("…", "detail")]])
            return Bullets(lines, self._first_number(items))
        width = max(len(claim.cells) for claim in claims) or 1
        rows = []
        for claim in claims:
            cells = claim.cells or [claim.text]
            row = [[Span(cell.strip(), claims=[claim])] for cell in cells + [""] * (width - len(cells))]
            if claim.form == "row" or claim.verdict == "unsupported":
                self._cite_cells(claim, row)
            rows.append(row)
        return TableBlock(rows[0], rows[1:]) if claims[0].form == "header" else TableBlock([], rows)

    def _skips_items(self, items: list[list[Claim]]) -> bool:
        """Whether the source's list has more items than these."""
        cited = [claim.citations[0] for item in items for claim in item]
        if not (passage := self.bibliography.passage(cited[0])):
            return False
        for listed in _LIST.finditer(passage.text):
            lines = list(_ITEM.finditer(passage.text, listed.start(), listed.end()))
            shown = [any(m.start() <= c.start - passage.start < m.end() for c in cited) for m in lines]
            if any(shown) and not all(shown):
                return True
        return False

    def _conflicts(self, report: Report) -> list[Block]:
        blocks: list[Block] = []
        for conflict in report.conflicts:
            blocks.append(Paragraph([Span(self._label(f"conflict_{conflict.kind}"))]))
            blocks.append(Bullets([self.line([side]) for side in conflict.sides]))
        return blocks

    def _notes(self, report: Report) -> list[str]:
        notes = [without_folders(note) for note in report.notes]
        notes += [
            self._label("contradiction", sentence=self._label("quotation", text=finding.sentence))
            for finding in report.findings
            if finding.kind == "logic_conflict" and finding.repair == "none"
        ]
        removed = {(f.section_id, f.sentence) for f in report.findings if f.repair == "removed"}
        return [*notes, self._label("removed", count=len(removed))] if removed else notes

    def _lead(self, lead: Lead) -> str:
        page = self._label("page", page=lead.page) if lead.page else ""
        return self._label("comma").join(filter(None, [public_name(lead.name), lead.heading, page]))

    def _interpretation(self, read: Interpretation) -> list[str]:
        changes = read.get("corrections", {}) | read.get("abbreviations", {})
        lines = [self._label("read_as", typed=typed, read=meant) for typed, meant in changes.items()]
        if "question" in read:
            lines.insert(0, self._label("understood", question=read["question"]))
        names = [public_name(name) for name in read.get("documents", [])]
        names = names if len(names) <= _NAMED else [*names[:_NAMED], "…"]
        if limits := [*names, *filter(None, [read.get("location")])]:
            lines.append(self._label("limited_to", names=limits))
        if "unknown" in read:
            lines.append(self._label("not_mentioned", names=[public_name(name) for name in read["unknown"]]))
        if "unembedded" in read:
            command = f"SOURCEBOOK_EMBEDDING_MODEL={_MULTILINGUAL} sourcebook add"
            lines.append(self._label("vectors_pending", count=read["unembedded"], command=command))
        return lines

    def _coverage(self, report: Report) -> list[Block]:
        counted = self._label("searched", count=report.searched.documents)
        searched = " ".join([counted, *self._interpretation(report.searched.interpretation)])
        if not report.searched.unread:
            return [Paragraph([Span(searched, "detail")])]
        files: dict[tuple[str, str], list[Unread]] = {}
        for unread in report.searched.unread:
            files.setdefault((public_name(unread.name), without_folders(unread.reason)), []).append(unread)
        items = []
        for (name, reason), faults in files.items():
            pages = sorted({fault.page for fault in faults if fault.page})
            where = self._label("pages" if len(pages) > 1 else "page", pages=_ranges(pages), page=pages)
            items.append(
                [Span(name, "name"), Span((f" ({where})" if pages else "") + self._label("colon") + reason)]
            )
        return [Paragraph([Span(f"{searched} {self._label('unread')}", "detail")]), Bullets(items)]

    def _label(self, key: str, **values: object) -> str:
        return label(key, self.language, **values)


def _parts(claims: Sequence[Claim]) -> list[list[Claim]]:
    """The claims of each paragraph, whole list and table."""
    parts: list[list[Claim]] = []
    for (shape, _), group in groupby(
        claims, key=lambda c: (_SHAPES[c.form], c.ordered if c.form == "item" else c.block)
    ):
        part = list(group)
        by_source = [list(same) for _, same in groupby(part, key=lambda claim: _quoted_from([claim]))]
        # A list in which each item has its own source stays one list.
        apart = shape == "paragraph" or (shape == "list" and len(by_source) < len(part))
        if apart and all(map(_quoted_from, by_source)):
            parts += by_source
        elif shape == "table":
            starts = [i for i, claim in enumerate(part) if i == 0 or claim.form == "header"]
            parts += [part[start:end] for start, end in pairwise([*starts, len(part)])]
        else:
            parts.append(part)
    return parts


def _borrowing(claims: Sequence[Claim]) -> list[Claim]:
    """Lead-ins that state nothing, and were given one item's citations."""
    found = []
    for at, claim in enumerate(claims):
        if claim.verdict == "supported" and claim.form == "sentence" and claim.text.endswith((":", "：")):
            items = takewhile(lambda other: other.form == "item", claims[at + 1 :])
            found += [claim] * any(item.citations == claim.citations for item in items)
    return found


def _is_digest(claims: Sequence[Claim]) -> bool:
    """An abstract of sentences from several documents reads better as a list than as many quotations."""
    quotes = all(c.section_id == ABSTRACT and c.form == "sentence" and _quoted_from([c]) for c in claims)
    return bool(claims) and quotes and not _quoted_from(claims)


def _quoted_from(claims: Sequence[Claim]) -> tuple[str, str] | None:
    """The one document that all of these are quoted from, if there is one."""
    if any(claim.verdict != "quoted" or not claim.citations for claim in claims):
        return None
    sources = {(c.document, c.version) for claim in claims if claim.form != "header" for c in claim.citations}
    return sources.pop() if len(sources) == 1 else None


def _between(first: Claim, second: Claim) -> str:
    """An ellipsis shows where a quotation skips part of its source."""
    if not 0 <= second.citations[-1].start - first.citations[-1].end <= _ADJACENT:
        return " … "
    return "" if first.text.rstrip().endswith(_UNSPACED) else " "


def _bullets(texts: Sequence[str]) -> list[Block]:
    items = [[Span(text.strip())] for text in dict.fromkeys(texts) if text.strip()]
    return [Bullets(items)] if items else []


def _ranges(pages: list[int]) -> list[str]:
    runs = [[page for _, page in run] for _, run in groupby(enumerate(pages), key=lambda p: p[1] - p[0])]
    return [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
