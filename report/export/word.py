"""DOCX, with real styles throughout, so that it can be restyled and edited in Word."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import cast

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Cm, Length
from docx.text.paragraph import Paragraph as WordParagraph

from ..blocks import (
    Block,
    Bullets,
    CitedDocument,
    Heading,
    Line,
    Paragraph,
    Quotation,
    Quotes,
    Reference,
    References,
    SourceList,
    Span,
    TableBlock,
)
from .edition import Edition
from .word_styles import TEXT_WIDTH, set_styles

_RUN_STYLES = {
    "cite": "Citation",
    "mark": "Caution",
    "source": "Emphasis",
    "link": "Hyperlink",
    "detail": "Detail",
}


def render(edition: Edition) -> bytes:
    writer = _Writer(edition.language)
    document = writer.document
    properties = document.core_properties
    properties.title, properties.author, properties.comments = edition.title[:255], "", ""
    properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)
    writer.paragraph([Span(edition.title)], "Title")
    if edition.subtitle:
        writer.paragraph([Span(edition.subtitle)], "Subtitle")
    if edition.warning:
        writer.paragraph([Span(edition.warning, "mark")], "Normal")
    if edition.contents:
        writer.contents(edition.label("contents"), edition.contents)
    writer.blocks(edition.blocks)
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


class _Writer:
    def __init__(self, language: str) -> None:
        self.document = docx.Document()
        set_styles(self.document, language)
        # python-docx searches every style, or the whole body, for each paragraph and run that it adds.
        self._style_ids = {style.name: style.style_id for style in self.document.styles}
        self._end = self.document.element.body.sectPr
        self._bookmarks = 0
        self._anchors: dict[int, str] = {}  # by the identity of a heading that the contents list
        footer = self.document.sections[0].footer.paragraphs[0]
        footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))

    def blocks(self, blocks: Sequence[Block], quoted: bool = False) -> None:
        for block in blocks:
            match block:
                case Heading(text, level):
                    heading = self.paragraph([Span(text)], f"Heading {level - 1}")
                    if anchor := self._anchors.get(id(block)):
                        self._bookmark(heading, anchor, "")
                        heading.paragraph_format.page_break_before = anchor == "_Toc1" or None
                case Paragraph(line):
                    self.paragraph(line, "Quote" if quoted else "Normal")
                case Bullets(items, int(start)):
                    self._numbered(items, start)
                case SourceList(documents):
                    for document in documents:
                        self._source(document)
                case Quotes(cited):
                    for number, quotes in cited:
                        self.paragraph([Span(f"[{number}] {' '.join(quotes)}")], "Reference Quote")
                case Bullets(items):
                    for item in items:
                        self.paragraph(item, "Quote Bullet" if quoted else "List Bullet")
                case TableBlock():
                    self._table(block)
                case Quotation(inner, source):
                    self.blocks(inner, quoted=True)
                    if not isinstance(inner[-1], TableBlock):
                        self._last().paragraph_format.keep_with_next = True
                    self.paragraph([Span("— "), *source], "Quote Source")
                case References(entries):
                    for entry in entries:
                        self._reference(entry)

    def contents(self, title: str, headings: Sequence[Heading]) -> None:
        """Only a word processor knows the pages, so their numbers are fields that it fills in on opening."""
        compat = self.document.settings.element.find(qn("w:compat"))
        compat.addprevious(OxmlElement("w:updateFields", {qn("w:val"): "true"}))
        self.paragraph([Span(title)], "TOC Heading")
        for number, heading in enumerate(headings, 1):
            paragraph = self.paragraph([], "TOC 1")
            if number == 1:
                instruction = OxmlElement("w:instrText")
                instruction.text = r'TOC \o "1-1" \h'
                for part in (_field_mark("begin"), instruction, _field_mark("separate")):
                    paragraph.add_run()._r.append(part)
            self._anchors[id(heading)] = anchor = f"_Toc{number}"
            link = OxmlElement("w:hyperlink", {qn("w:anchor"): anchor})
            link.append(paragraph.add_run(f"{heading.text}\t")._r)
            link.append(OxmlElement("w:fldSimple", {qn("w:instr"): rf"PAGEREF {anchor} \h"}))
            paragraph._p.append(link)
        self._last().add_run()._r.append(_field_mark("end"))

    def _numbered(self, items: Sequence[Line], start: int) -> None:
        """Each list has a numbering of its own, or Word would count on from the last."""
        numbering = self.document.part.numbering_part.element
        shape = 1 + max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId")))
        numbering.xpath("w:num")[0].addprevious(
            parse_xml(
                f'<w:abstractNum {nsdecls("w")} w:abstractNumId="{shape}"><w:lvl w:ilvl="0">'
                f'<w:start w:val="{start}"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/>'
                '<w:pPr><w:ind w:left="440" w:hanging="360"/></w:pPr></w:lvl></w:abstractNum>'
            )
        )
        number = numbering.add_num(shape).numId
        for item in items:
            properties = self.paragraph(item, "List Number")._p.get_or_add_pPr().get_or_add_numPr()
            properties.get_or_add_ilvl().val, properties.get_or_add_numId().val = 0, number

    def _source(self, document: CitedDocument) -> None:
        self.paragraph(document.line, "Reference").paragraph_format.keep_with_next = True
        paragraph = self.paragraph([], "Reference Places")
        for at, (number, place) in enumerate(document.places):
            self._bookmark(paragraph, f"reference_{number}", f"{'; ' * bool(at)}[{number}] {place}".rstrip())

    def _bookmark(self, paragraph: WordParagraph, name: str, text: str) -> None:
        self._bookmarks += 1
        bookmark = {qn("w:id"): str(self._bookmarks)}
        paragraph._p.append(OxmlElement("w:bookmarkStart", bookmark | {qn("w:name"): name}))
        paragraph.add_run(text)
        paragraph._p.append(OxmlElement("w:bookmarkEnd", bookmark))

    def paragraph(self, line: Line, style: str) -> WordParagraph:
        self._end.addprevious(OxmlElement("w:p"))
        return self._fill(self._last(), line, style)

    def _last(self) -> WordParagraph:
        return WordParagraph(self._end.getprevious(), self.document)

    def _fill(self, paragraph: WordParagraph, line: Line, style: str) -> WordParagraph:
        paragraph._p.style = self._style_ids[style]
        for span in line:
            run = paragraph.add_run(f"[{span.text}]" if span.style == "cite" else span.text)
            if span.style in _RUN_STYLES:
                run._r.style = self._style_ids[_RUN_STYLES[span.style]]
            if span.style == "cite":
                target = {qn("w:anchor"): f"reference_{span.text}"}
            elif span.style == "link":
                relation = paragraph.part.relate_to(span.text, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
                target = {qn("r:id"): relation}
            else:
                continue
            link = OxmlElement("w:hyperlink", target)
            paragraph._p.append(link)
            link.append(run._r)
        return paragraph

    def _table(self, table: TableBlock) -> None:
        rows = [table.header, *table.rows] if table.header else table.rows
        widths = _column_widths(rows)
        grid = self.document.add_table(rows=0, cols=len(widths), style="Report Table")
        grid.autofit = False
        for column, width in zip(grid.columns, widths, strict=True):
            column.width = width
        for cells in rows:
            row = grid.add_row()
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            if cells is table.header:
                row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
            for cell, line in zip(row.cells, cells, strict=True):
                self._fill(
                    cell.paragraphs[0], line, "Table Heading" if cells is table.header else "Table Text"
                )
        self.paragraph([], "Table Gap")  # Word would join two tables that touch

    def _reference(self, entry: Reference) -> None:
        """With all of its quotes, since the text that cites it may be edited."""
        paragraph = self.paragraph([], "Reference")
        self._bookmark(paragraph, f"reference_{entry.number}", f"[{entry.number}]\t")
        self._fill(paragraph, entry.line, "Reference")
        for quote in entry.quotes:
            self.paragraph([Span(quote)], "Reference Quote")


def _field_mark(kind: str) -> BaseOxmlElement:
    return cast(BaseOxmlElement, OxmlElement("w:fldChar", {qn("w:fldCharType"): kind}))


def _column_widths(rows: list[list[Line]]) -> list[Length]:
    """In proportion to each column's longest cell, within bounds."""
    needs = [
        min(60, 16 + max(sum(len(span.text.encode()) for span in cell) for cell in column))
        for column in zip(*rows, strict=True)
    ]
    return [Cm(TEXT_WIDTH * need / sum(needs)) for need in needs]
