"""DOCX, with real styles throughout, so that it can be restyled and edited in Word."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Length
from docx.text.paragraph import Paragraph as WordParagraph

from ..blocks import Block, Bullets, Heading, Line, Paragraph, Quotation, Reference, References, Span, Table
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
        footer = self.document.sections[0].footer.paragraphs[0]
        footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))

    def blocks(self, blocks: Sequence[Block], quoted: bool = False) -> None:
        for block in blocks:
            match block:
                case Heading(text, level):
                    self.paragraph([Span(text)], f"Heading {level - 1}")
                case Paragraph(line):
                    self.paragraph(line, "Quote" if quoted else "Normal")
                case Bullets(items):
                    for item in items:
                        self.paragraph(item, "Quote Bullet" if quoted else "List Bullet")
                case Table():
                    self._table(block)
                case Quotation(inner, source):
                    self.blocks(inner, quoted=True)
                    if not isinstance(inner[-1], Table):
                        self._last().paragraph_format.keep_with_next = True
                    self.paragraph([Span("— "), *source], "Quote Source")
                case References(entries):
                    for entry in entries:
                        self._reference(entry)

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

    def _table(self, table: Table) -> None:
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
        bookmark = {qn("w:id"): str(entry.number)}
        paragraph._p.append(
            OxmlElement("w:bookmarkStart", bookmark | {qn("w:name"): f"reference_{entry.number}"})
        )
        paragraph.add_run(f"[{entry.number}]\t")
        paragraph._p.append(OxmlElement("w:bookmarkEnd", bookmark))
        self._fill(paragraph, entry.line, "Reference")
        for quote in entry.quotes:
            self.paragraph([Span(quote)], "Reference Quote")


def _column_widths(rows: list[list[Line]]) -> list[Length]:
    """In proportion to each column's longest cell, within bounds."""
    needs = [
        min(60, 16 + max(sum(len(span.text.encode()) for span in cell) for cell in column))
        for column in zip(*rows, strict=True)
    ]
    return [Cm(TEXT_WIDTH * need / sum(needs)) for need in needs]
