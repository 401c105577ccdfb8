"""PDF files, page by page. A page that cannot be read is named, and the rest are kept."""

import re
from typing import Any

from ...errors import MissingExtraError, ReadError
from ...settings import Settings
from .document import Content, Problem, check_pages
from .ocr import recognise
from .pdf_blocks import read_sheets
from .pdf_page import PDFIUM, Sheet, draw, open_page, open_pdf, pictured_share, read_sheet

_OCR_SCALE = 200 / 72
_STAMP = 200  # characters that a scanner or a court may add to a scanned page


def read_pdf(data: bytes, settings: Settings) -> Content:
    sheets: dict[int, Sheet] = {}
    problems: list[Problem] = []
    with open_pdf(data) as document:
        with PDFIUM:
            count, title = len(document), document.get_metadata_value("Title")
        check_pages(count, settings)
        for number in range(1, count + 1):
            sheets[number], cause = page_sheet(document, number, settings.ocr)
            if cause:
                problems.append((number, cause))
    content = read_sheets(sheets)
    content.problems = problems
    # The stored title is often a template's or a file's name, so it counts only if the page shows it.
    opening = _letters(" ".join(block.text for block in content.blocks[:8]))
    if len(_letters(title)) > 5 and _letters(title) in opening[:400]:
        content.title = title
    return content


def page_sheet(document: Any, number: int, ocr: bool) -> tuple[Sheet, str | None]:
    """The page's text, by OCR where it has none that is usable, and the cause of any loss."""
    try:
        with open_page(document, number) as page:
            sheet = read_sheet(page)
            pictured = pictured_share(page) if sheet.length < _STAMP else 0
            if not sheet.garbled and pictured <= (0.6 if sheet.runs else 0.05):
                return sheet, None
            picture = draw(page, _OCR_SCALE, sheet.turn if sheet.runs else 0) if ocr else None
    except ReadError as error:
        return Sheet([], 0), str(error)
    fault = "the page's text is garbled" if sheet.garbled else "the page is a scan"
    if sheet.garbled:
        sheet = Sheet([], sheet.height, sheet.turn)
    if picture is None:
        return sheet, f"{fault}, and the ocr setting is off"
    try:
        scan = recognise(*picture)
    except (MissingExtraError, ReadError) as error:
        return sheet, f"{fault}. {error}"
    if scan.length > 1.5 * sheet.length:
        scan.turn = (scan.turn + (sheet.turn if sheet.runs else 0)) % 360
        return scan, None
    return sheet, None if sheet.runs else f"{fault}, and OCR found no text in it"


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
