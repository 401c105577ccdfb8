"""Word: the grid across landscape pages, and then each document's quotes."""

import io
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

from ...schemas import TableData
from ..blocks import one_line
from ..export.word_styles import set_styles
from ..labels import label
from ..structure import Report
from . import wording

_COLUMNS_A_TABLE = 5
_SHADES = {"unsure": "FFF2CC", "not_found": "EDEDED", "unreadable": "F8D7DA", "corrected": "DFF0E2"}
_SHADES |= {"flagged": "FCD5B4", "header": "DCE6EE"}


def render(table: TableData, report: Report) -> bytes:
    language, document = report.language, docx.Document()
    set_styles(document, language)
    properties, section = document.core_properties, document.sections[0]
    properties.title, properties.author, properties.comments = label("review", language), "", ""
    section.orientation = WD_ORIENT.LANDSCAPE
    section.page_width, section.page_height = section.page_height, section.page_width
    # python-docx searches every style, and the whole body, for each paragraph that it adds.
    style_ids, end = {style.name: style.style_id for style in document.styles}, document.element.body.sectPr

    def paragraph(text: str, style: str = "Normal", lead: str = "") -> None:
        element: Any = OxmlElement("w:p")
        end.addprevious(element)
        element.style, made = style_ids[style], Paragraph(element, document)
        if lead:
            made.add_run(one_line(lead)).bold = True
        made.add_run(one_line(text))

    paragraph(label("review", language), "Title")
    for line in wording.remarks(table, report):
        paragraph(line)
    for start in range(0, len(table["columns"]), _COLUMNS_A_TABLE):
        part = slice(start, start + _COLUMNS_A_TABLE)
        questions = [column["question"] for column in table["columns"][part]]
        rows = [[(text, "header") for text in [label("document", language), *questions]]]
        for row in table["rows"]:
            cells = row["cells"][part]
            texts = [f"{wording.shown(c, language)} {wording.standing(c, language)}".strip() for c in cells]
            rows.append([(row["name"], ""), *zip(texts, map(wording.tone, cells), strict=True)])
        _add_grid(document, rows)
        paragraph("")

    paragraph(label("references", language), "Heading 1")
    for row in table["rows"]:
        cited = [pair for pair in zip(table["columns"], row["cells"], strict=True) if pair[1]["citations"]]
        if cited:
            paragraph(row["name"], "Heading 2")
        for column, cell in cited:
            answer = f" {wording.shown(cell, language)} {wording.standing(cell, language)}"
            paragraph(answer.rstrip(), lead=column["question"])
            quoted = label("quotation", language, text=wording.quote(cell))
            paragraph(f"{quoted} {wording.place(cell['citations'][0], language)}".rstrip(), "Quote")
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _add_grid(document: Any, rows: list[list[tuple[str, str]]]) -> None:
    grid = document.add_table(len(rows), len(rows[0]), "Table Grid")
    width = grid._tbl.tblPr.find(qn("w:tblW"))
    width.set(qn("w:type"), "pct")
    width.set(qn("w:w"), "5000")
    grid.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    for element, row in zip(grid._tbl.tr_lst, rows, strict=True):
        for cell, (text, tone) in zip(element.tc_lst, row, strict=True):
            Paragraph(cell.p_lst[0], document).add_run(one_line(text)).bold = tone == "header" or None
            if tone in _SHADES:
                shade = {qn("w:val"): "clear", qn("w:fill"): _SHADES[tone]}
                cell.get_or_add_tcPr().append(OxmlElement("w:shd", shade))
