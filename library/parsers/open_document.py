"""OpenDocument texts (.odt), spreadsheets (.ods) and presentations (.odp)."""

import re

from ...settings import Settings
from .archive import ZipArchive, without_namespaces
from .characters import LINE_BREAK, clean, unwrap
from .dates import stated_date
from .decks import Slide, deck_content
from .document import Content
from .flow import Flow
from .inline import Element, join_runs
from .numbering import integer
from .open_document_text import OpenDocument
from .sheets import Sheet, add_sheet
from .table_builder import Merge, check_cells

_FURNITURE = ("header", "footer", "date-time", "page-number")
_WIDEST = 16_384


def _whole(data: bytes, settings: Settings, kind: str) -> tuple[OpenDocument, Element]:
    document = OpenDocument(ZipArchive(data, settings), kind)
    document.define(root := document.archive.xml("content.xml"))
    return document, root


def read_open_text(data: bytes, settings: Settings) -> Content:
    document, root = _whole(data, settings, "text")
    flow = Flow()
    for body in root.iterfind("body/text"):
        document.read(body, flow)
    content = flow.content()
    content.left_out += ["hidden text"] * document.has_hidden_text
    content.date = stated_date(
        "\n".join(block.text for part in document.margins for block in document.blocks(part))
    )
    return content


def read_open_slides(data: bytes, settings: Settings) -> Content:
    document, root = _whole(data, settings, "presentation")

    def read(page: Element) -> Slide | None:
        if document.style("drawing-page", page.get("style-name")).get("visibility") == "hidden":
            return None
        slide = Slide()
        for frame in list(page.iter("frame")):
            if frame.get("class") == "title" and not slide.title:
                slide.title = " ".join(block.text for block in document.blocks(frame))
                frame.clear()
            elif frame.get("class") in _FURNITURE:
                frame.clear()
        # Each shape is read apart, so that a comment is not tied to the next shape's text.
        slide.blocks = [block for shape in page for block in document.blocks([shape])]
        return slide

    return deck_content(root.findall("body/presentation/page"), read, settings)


def read_open_sheets(data: bytes, settings: Settings) -> Content:
    document = OpenDocument(ZipArchive(data, settings), "spreadsheet")
    content, reader = Content(heading_is_title=False), _SheetReader(document)
    tags = ("font-face-decls", "automatic-styles", "forms", "shapes", "table-column", "table-row", "table")
    for element in map(without_namespaces, document.archive.stream("content.xml", *tags)):
        if element.tag == "table-row":
            reader.add_row(element)
        elif element.tag == "table-column":
            reader.add_column(element)
        elif element.tag == "shapes":
            reader.sheet.boxes += document.blocks(element)
        elif element.tag != "table":
            document.define(element)
        else:
            reader.sheet.name = element.get("name", "")
            if document.style("table", element.get("style-name")).get("display") == "false":
                content.left_out.append(f"hidden sheet '{reader.sheet.name}'")
            else:
                add_sheet(content, reader.sheet)
            reader = _SheetReader(document)
    return content


class _SheetReader:
    def __init__(self, document: OpenDocument) -> None:
        self.document = document
        self.sheet = Sheet()
        self.row = 0
        self.column_styles: list[str | None] = []

    def add_column(self, element: Element) -> None:
        first = len(self.column_styles)
        count = min(integer(element.get("number-columns-repeated"), 1), _WIDEST - first)
        self.column_styles += [element.get("default-cell-style-name")] * count
        if element.get("visibility", "visible") != "visible":
            self.sheet.hidden_columns.update(range(first, first + count))

    def add_row(self, element: Element) -> None:
        sheet, column = self.sheet, 0
        rows = range(self.row, self.row + integer(element.get("number-rows-repeated"), 1))
        self.row = rows.stop
        for cell in element:
            columns = range(column, column + integer(cell.get("number-columns-repeated"), 1))
            column = columns.stop
            if cell.tag != "table-cell" or not (text := self._text(cell, rows.start, columns.start)):
                continue
            check_cells(sheet.size + len(rows) * len(columns))
            down, across = (integer(cell.get(f"number-{way}-spanned"), 1) for way in ("rows", "columns"))
            if down * across > 1:
                sheet.merges.append(Merge(rows.start, columns.start, down, across))
            for row in rows:
                for at in columns:
                    sheet.put(row, at, text)
        if element.get("visibility", "visible") != "visible":
            sheet.hidden_rows.update(range(rows.start, min(rows.stop, len(sheet.rows))))

    def _text(self, cell: Element, row: int, column: int) -> str:
        document = self.document
        if not len(cell) and cell.get("value-type") is None:
            return ""
        default = self.column_styles[column] if column < len(self.column_styles) else None
        style = document.style("table-cell", cell.get("style-name", default))
        if style.get("font-weight") == "bold" and row >= len(self.sheet.rows):
            self.sheet.bold_rows.add(row)
        if (date := cell.get("date-value")) is not None:  # in ISO form, as from Excel
            for paragraph in cell.findall("p"):
                paragraph.clear()
                paragraph.text, date = re.sub(r"(?: 00:00)?:00$", "", date.replace("T", " ")), ""
        parts = []
        for child in cell:
            if child.tag == "p":
                parts.append(join_runs(document.runs(child, style, Flow())).replace(LINE_BREAK, " "))
            elif child.tag == "annotation":
                text = " ".join(block.text for block in document.blocks(child))
                self.sheet.comments.append((row, column, text, child.findtext("creator", "")))
            elif child.tag == "control":
                parts.append(document.controls.get(child.get("control", ""), ""))
            else:
                self.sheet.boxes += document.blocks(child)
        return unwrap(clean("\n".join(parts))) or date or str(cell.get("value", ""))
