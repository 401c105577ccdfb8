"""One PDF page as placed words: from its text where that is usable, and else by OCR."""

import re
from typing import Any

from ...errors import MissingExtraError, ReadError
from .ocr import recognise
from .pdf_annotations import comments_of, read_annotations
from .pdf_drawing import pictured_share, read_drawing
from .pdf_file import draw, open_page
from .pdf_forms import with_fields
from .pdf_garbled import garbled_fonts
from .pdf_lines import runs_of
from .pdf_page import Page
from .pdf_text import PageText

_OCR_SCALE = 200 / 72
_STAMP = 200  # characters that a scanner or a court may add to a scanned page


def read_page(document: Any, number: int, ocr: bool) -> tuple[Page, str | None]:
    """The page, and the cause of any loss."""
    try:
        with open_page(document, number) as opened:
            page = _from_text(opened)
            pictured = pictured_share(opened) if page.length < _STAMP else 0
            if not page.garbled and pictured <= (0.6 if page.runs else 0.05):
                return page, None
            turn = page.turn if page.runs or page.garbled else 0
            picture = draw(opened, _OCR_SCALE, turn) if ocr else None
    except ReadError as error:
        return Page([], 0), str(error)
    fault = "the page is a scan"
    if page.garbled:
        fault = f"{'part of ' if page.runs else ''}the page's text is garbled"
    if picture is None:
        return page, f"{fault}, and the ocr setting is off"
    try:
        scan = recognise(*picture)
    except (MissingExtraError, ReadError) as error:
        return page, f"{fault}. {error}"
    if page.garbled and _agree(page.garbled, scan):  # odd words, but they are what the page shows
        with open_page(document, number) as opened:
            return _from_text(opened, trust_fonts=True), None
    if scan.length > (1 if page.garbled else 1.5) * page.length:
        scan.turn, scan.comments = (scan.turn + turn) % 360, page.comments
        return scan, None
    return page, None if page.runs and not page.garbled else f"{fault}, and OCR found no text in it"


def _from_text(opened: Any, trust_fonts: bool = False) -> Page:
    textpage = opened.get_textpage()
    try:
        text = PageText(opened, textpage)
        drawing, added = read_drawing(opened, text.frame), read_annotations(opened, text.frame)
        fragments = text.fragments(drawing.horizontal, added.strikes)
    finally:
        textpage.close()
    fonts = set() if trust_fonts else garbled_fonts(fragments)
    garbled = " ".join(fragment.text for fragment in fragments if fragment.font.name in fonts)
    runs = runs_of(
        [fragment for fragment in fragments if fragment.font.name not in fonts], drawing.horizontal
    )
    turn = (text.frame.angle - opened.get_rotation()) % 360
    comments = comments_of(added.notes, runs)
    sideways = [] if garbled else text.sideways()
    return Page(
        with_fields(runs, added.fields), text.frame.height, turn, drawing, sideways, comments, garbled
    )


def _agree(text: str, scan: Page) -> bool:
    words = set(re.findall(r"\w{3,}", text.casefold()))
    seen = set(re.findall(r"\w{3,}", " ".join(run.text for run in scan.runs).casefold()))
    return len(words & seen) > len(words) / 2
