"""The words of one PDF page, with their places. All use of pdfium goes through `open_pdf`."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from ...errors import ReadError
from .characters import clean
from .markup import superscript

if TYPE_CHECKING:
    from PIL.Image import Image

# pdfium is not thread-safe, even across documents.
PDFIUM = threading.RLock()

_WORD = re.compile(r"[^ \t\r\n\x02\ufffe]+[\x02\ufffe]?")
_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx|-medi\b", re.IGNORECASE)
_MONOSPACED = re.compile(rb"courier|mono(?!t)|consol|cmtt|sftt", re.IGNORECASE)
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_LATIN_1 = re.compile("[\xa1-\xb6\xb8-\xff]")
_LOOSE_ACCENT = re.compile("([¨´ˆ˜ˇ˚])([A-Za-z])")
_ACCENTS = dict(zip("¨´ˆ˜ˇ˚", "\u0308\u0301\u0302\u0303\u030c\u030a", strict=True))
_CELL_GAP = 0.9  # of the font size
_LONGEST_SIDE = 2600  # pixels


class Word(NamedTuple):
    text: str
    left: float
    right: float


@dataclass
class Run:
    """Words close together on a line. Places are points from the top left of the upright page."""

    words: list[Word]
    baseline: float
    size: float
    order: int  # in which the page draws it
    bold: bool = False
    monospaced: bool = False
    text: str = ""

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right


@dataclass
class Sheet:
    runs: list[Run]
    height: float
    turn: int = 0  # degrees clockwise that set the shown page's text upright
    sideways: list[str] = field(default_factory=list)  # text at another angle
    garbled: bool = False
    scanned: bool = False

    @property
    def length(self) -> int:
        return sum(len(run.text) for run in self.runs)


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


def pictured_share(page: Any) -> float:
    """How much of the page is images, or letters drawn as shapes."""
    area, shapes = 0.0, 0
    for item in page.get_objects():
        if item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            area += (right - left) * (top - bottom)
        shapes += item.type == pdfium.FPDF_PAGEOBJ_PATH
    width, height = page.get_size()
    return float(area / max(width * height, 1) + 0.1 * (shapes > 50))


def read_sheet(page: Any) -> Sheet:
    textpage = page.get_textpage()
    try:
        handle = textpage.raw
        codes = (pdfium.FPDFText_GetUnicode(handle, index) for index in range(textpage.count_chars()))
        text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
        placed = [(match, *_style(handle, match)) for match in _WORD.finditer(text)]
        angles: Counter[int] = Counter()
        for match, angle, *_ in placed:
            angles[angle] += len(match[0])
        upright = max((0, 90, 180, 270), key=lambda angle: angles[angle])
        frame = _Frame(handle, page.get_bbox(), upright)
        sheet = Sheet([], frame.height, (upright - page.get_rotation()) % 360, garbled=_is_garbled(text))
        sideways: dict[int, list[str]] = {}
        for match, angle, size, font in placed:
            if not (word := _cleaned(match[0])):
                continue
            if angle != upright:
                sideways.setdefault(angle, []).append(word)
                continue
            left, right, baseline = frame.place(match.start(), match.end() - 1)
            if len(word) == len(match[0]) > 1 and right - left > 1.3 * size * len(word):
                # Ticks in neighbouring cells, with no space between them.
                for index, letter in enumerate(word, match.start()):
                    left, right, baseline = frame.place(index, index)
                    _add(sheet.runs, Word(letter, left, right), baseline, size, font)
            else:
                _add(sheet.runs, Word(word, left, right), baseline, size, font)
        sheet.sideways = [" ".join(words) for words in sideways.values()]
        return sheet
    finally:
        textpage.close()


def _cleaned(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    if word[-1] in "\x02\ufffe\xad":  # a hyphen at the end of a line
        word = word[:-1] + "-"
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    word = _LOOSE_ACCENT.sub(lambda m: m[0] if m[0] == "´s" else m[2] + _ACCENTS[m[1]], word)
    # Some fonts map common Chinese characters to the radicals that look like them.
    word = re.sub("[\u2f00-\u2fd5]", lambda m: unicodedata.normalize("NFKC", m[0]), word)
    return " ".join(unicodedata.normalize("NFC", clean(word)).split())


def _style(handle: Any, word: re.Match[str]) -> tuple[int, float, bytes]:
    """Angle, size and font name. The word's middle avoids a bullet or footnote mark at its edge."""
    index = (word.start() + word.end() - 1) // 2
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetMatrix(handle, index, matrix)
    pdfium.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    return round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360, max(size, 1.0), name.value


class _Frame:
    """From PDF space to the page turned so that its text is upright."""

    def __init__(self, handle: Any, box: tuple[float, float, float, float], angle: int) -> None:
        self.handle, self.box, self.angle = handle, box, angle
        self.height = box[2] - box[0] if angle % 180 else box[3] - box[1]

    def _point(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.box
        if self.angle % 180:
            return (y - bottom, x - left) if self.angle == 90 else (top - y, right - x)
        return (right - x, y - bottom) if self.angle else (x - left, top - y)

    def place(self, first: int, last: int) -> tuple[float, float, float]:
        """Left, right and baseline of a range of characters."""
        box, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        edges = []
        for index in (first, last):
            pdfium.FPDFText_GetLooseCharBox(self.handle, index, box)
            edges += [self._point(box.left, box.top)[0], self._point(box.right, box.bottom)[0]]
        pdfium.FPDFText_GetCharOrigin(self.handle, (first + last) // 2, x, y)
        return min(edges), max(edges), self._point(x.value, y.value)[1]


def _add(runs: list[Run], word: Word, baseline: float, size: float, font: bytes) -> None:
    bold, monospaced = bool(_BOLD.search(font)), bool(_MONOSPACED.search(font))
    if runs:
        run = runs[-1]
        gap, larger = word.left - run.right, max(size, run.size)
        widest = larger * (1.3 if monospaced else _CELL_GAP)
        if abs(baseline - run.baseline) < 0.6 * larger and -larger < gap < widest:
            raised = size < 0.85 * run.size and run.baseline - baseline > 0.2 * run.size
            shifted = abs(baseline - run.baseline) > 0.1 * larger
            run.text += ("" if gap < 0.08 * larger and shifted else " ") + (
                superscript(word.text) if raised else word.text
            )
            if len(run.words) == 1 and len(run.words[0].text) < 3 and len(word.text) > 1:
                run.size, run.baseline, run.bold = size, baseline, bold  # it began with a bullet or mark
            run.words.append(word)
            run.bold &= bold or not any(map(str.isalpha, word.text))
            run.monospaced &= monospaced
            return
    runs.append(Run([word], baseline, size, len(runs), bold, monospaced, word.text))


def _is_garbled(text: str) -> bool:
    """Whether the fonts map their glyphs to the wrong characters, or to none."""
    shown = "".join(text.split())
    if len(shown) < 20:
        return False
    unmapped = len(_UNMAPPED.findall(shown)) / len(shown)
    letters = re.findall("[A-Za-z]", shown)
    vowels = len(re.findall("[aeiouAEIOU]", shown))
    shifted = unmapped > 0.08 and len(letters) > len(shown) / 2 and vowels < 0.22 * len(letters)
    return unmapped > 0.3 or shifted or len(_LATIN_1.findall(shown)) > len(shown) / 2
