"""A PDF page as a picture, with a quote highlighted on it."""

import io
import unicodedata
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageChops, ImageDraw

from ...errors import NotFoundError, ReadError
from .pdf_file import PDFIUM, draw, open_page, open_pdf
from .pdf_order import flows
from .pdf_page import Box, Page
from .pdf_reading import read_page

HIGHLIGHT = (255, 232, 120)
_SCALE = 2.0
_SHORTEST_PART = 16  # letters; a shorter match may be chance
_LONGEST_QUOTE = 5000
_DELETED = "[deleted:"


class PageImage(NamedTuple):
    png: bytes
    band: tuple[float, float] | None  # the highlight's top and bottom, as shares of the page's height
    rest: int | None  # where in the quote the part begins that may be on the next page


def draw_page(path: Path, page: int, quote: str = "", ocr: bool = True) -> PageImage:
    """Pages count from 1. Safe to call from many threads."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise ReadError(f"it cannot be opened: {error.strerror}") from error
    with open_pdf(data) as document:
        with PDFIUM:
            count = len(document)
        if not 1 <= page <= count:
            raise NotFoundError(f"There is no page {page}: the document has {count}.")
        layout, _ = read_page(document, page, ocr and bool(quote))
        with open_page(document, page) as opened:
            picture, scale = draw(opened, _SCALE, layout.turn if layout.runs else 0)
    marker = Image.new("RGB", picture.size, "white")
    pen = ImageDraw.Draw(marker)
    quote = quote[:_LONGEST_QUOTE].replace(_DELETED, " " * len(_DELETED))
    boxes, rest = _locate(layout, quote)
    for box in boxes:
        pen.rectangle([edge * scale for edge in box], fill=HIGHLIGHT)
    output = io.BytesIO()
    ImageChops.multiply(picture, marker).save(output, "PNG", compress_level=3)
    edges = [box[side] * scale / picture.height for box in boxes for side in (1, 3)]
    band = (min(edges), max(edges)) if edges else None
    return PageImage(output.getvalue(), band, rest if page < count else None)


def _locate(layout: Page, quote: str) -> tuple[list[Box], int | None]:
    """A box for each line of the quote, and where the part that this page lacks begins.

    Only letters and digits are compared, so wraps do not matter.
    """
    runs = [run for flow in flows(layout.runs) for row in flow for run in row]
    letters, places = [], []
    for index, run in enumerate(runs):
        for word in run.words:
            kept = _letters(word.text)
            step = (word.right - word.left) / max(len(kept), 1)
            letters.append(kept)
            places += [(index, word.left + i * step, word.left + (i + 1) * step) for i in range(len(kept))]
    boxes, text, wanted, done = [], "".join(letters), _letters(quote), 0
    for start, end in _matches(text, wanted):
        done = wanted.index(text[start:end], done) + end - start
        reach: dict[int, list[float]] = {}
        for index, left, right in places[start:end]:
            reach.setdefault(index, []).extend((left, right))
        for index, edges in reach.items():
            run = runs[index]
            boxes.append(
                (min(edges) - 1, run.baseline - 0.9 * run.size, max(edges) + 1, run.baseline + 0.3 * run.size)
            )
    if not wanted[done:] or (done and wanted[done:] in text[end:]):
        return boxes, None
    # A chance letter or two may have matched past the break, so the rest begins with a whole word.
    rest = bisect_right(list(accumulate(len(_letters(character)) for character in quote)), done)
    return boxes, quote.rfind(" ", 0, rest) + 1 if " " in quote else rest


def _matches(page: str, quote: str) -> list[tuple[int, int]]:
    """The longest stretches of the quote on the page. It may go on overleaf, or wrap within table cells."""
    if quote and quote in page:
        return [(page.index(quote), page.index(quote) + len(quote))]
    found, position, after = [], 0, 0
    while position + _SHORTEST_PART <= len(quote):
        length = _SHORTEST_PART
        if quote[position : position + length] not in page:
            position += 1
            continue
        while position + length < len(quote) and quote[position : position + length + 1] in page:
            length += 1
        part = quote[position : position + length]
        start = page.find(part, after) if part in page[after:] else page.index(part)
        found.append((start, after := start + length))
        position += length
    # A phrase or two in common is not the quote, unless it is where the page breaks off.
    covered = sum(end - start for start, end in found)
    opening = bool(found) and quote.startswith(page[found[0][0] : found[0][1]])
    return found if covered >= len(quote) / 2 or opening else []


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
