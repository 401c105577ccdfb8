"""Opens and draws PDFs. All use of pdfium goes through `open_pdf` and `open_page`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pypdfium2
import pypdfium2.raw as pdfium

from ...errors import ReadError
from .pdf_page import Box

if TYPE_CHECKING:
    from PIL.Image import Image

# pdfium is not thread-safe, even across documents.
PDFIUM = threading.RLock()

_LONGEST_SIDE = 2600  # pixels


@contextmanager
def open_pdf(source: bytes | Path) -> Iterator[Any]:
    try:
        with PDFIUM:
            document = pypdfium2.PdfDocument(source)
            document.init_forms()
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise ReadError(
            "it is encrypted: it needs a password" if locked else "it is damaged, or not a PDF"
        ) from error
    try:
        yield document
    finally:
        with PDFIUM:
            document.close()


@contextmanager
def open_page(document: Any, number: int) -> Iterator[Any]:
    """Holds the lock while the page is open."""
    with PDFIUM:
        try:
            page = document[number - 1]
            try:
                yield page
            finally:
                page.close()
        except pypdfium2.PdfiumError as error:
            raise ReadError("the page is damaged") from error


def draw(page: Any, scale: float, turn: int = 0) -> tuple["Image", float]:
    """The page's picture, and its pixels per point."""
    scale = min(scale, _LONGEST_SIDE / max(*page.get_size(), 1))
    bitmap = page.render(scale=scale, rotation=turn)
    try:
        return bitmap.to_pil().convert("RGB"), scale
    finally:
        bitmap.close()


class PageFrame:
    """From PDF space to the page turned so that text at `angle` is upright."""

    def __init__(self, box: Box, angle: int) -> None:
        self.box, self.angle = box, angle
        self.height = box[2] - box[0] if angle % 180 else box[3] - box[1]

    def point(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.box
        if self.angle % 180:
            return (y - bottom, x - left) if self.angle == 90 else (top - y, right - x)
        return (right - x, y - bottom) if self.angle else (x - left, top - y)

    def rectangle(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        (x0, y0), (x1, y1) = self.point(x0, y0), self.point(x1, y1)
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
