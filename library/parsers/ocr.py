"""Text from pictures, by the models that ship inside rapidocr."""

import threading
from functools import cache
from typing import TYPE_CHECKING, Any

from ...errors import MissingExtraError, ReadError
from .characters import clean
from .pdf_page import Page, PdfWord, TextRun

if TYPE_CHECKING:
    from PIL.Image import Image

_running = threading.Lock()  # the engine keeps state between its steps
_SURE = 0.85


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})


def recognise(picture: "Image", scale: float) -> Page:
    """`scale` is pixels per point. A page that was scanned sideways or upside down is turned."""
    turn, lines = 0, _lines(picture)
    tall = sum(box[3][1] - box[0][1] > 2 * (box[1][0] - box[0][0]) for box, _, _ in lines) > len(lines) / 2
    if tall:
        turn, lines = 90, _lines(picture.rotate(-90, expand=True))
    if lines and _certainty(lines) < _SURE:
        turned = _lines(picture.rotate(-turn - 180, expand=True))
        if _certainty(turned) > _certainty(lines):
            turn, lines = turn + 180, turned
    # The slope of the long lines is the skew of the page.
    slopes = sorted(
        (box[1][1] - box[0][1]) / (box[1][0] - box[0][0])
        for box, text, _ in lines
        if len(text) > 20 and box[1][0] > box[0][0]
    )
    skew = slopes[len(slopes) // 2] if slopes else 0.0
    sure = [(box, text) for box, text, score in lines if score >= 0.5]
    runs = [_run(box / scale, text, order, skew) for order, (box, text) in enumerate(sure)]
    height = picture.width if turn % 180 else picture.height
    return Page(runs, height / scale, turn, scanned=True)


def _lines(picture: "Image") -> list[tuple[Any, str, float]]:
    """Each line's corners (clockwise from the top left), text and score."""
    try:
        with _running:
            result = _engine()(picture, text_score=0.0)
    except ImportError as error:
        raise MissingExtraError("OCR", "ocr") from error
    except Exception as error:  # the engine's faults have no common class
        raise ReadError(f"OCR failed: {type(error).__name__} {' '.join(str(error).split())[:200]}") from error
    if not getattr(result, "txts", None):
        return []
    texts = [" ".join(clean(text).split()) for text in result.txts]
    return [line for line in zip(result.boxes, texts, result.scores, strict=True) if line[1]]


def _certainty(lines: list[tuple[Any, str, float]]) -> float:
    return sum(score for _, _, score in lines) / max(len(lines), 1)


def _run(box: Any, text: str, order: int, skew: float) -> TextRun:
    height = max(float(box[3][1] - box[0][1]), 1.0)
    left, right = float(box[0][0]) + 0.1 * height, float(box[1][0]) - 0.1 * height
    step, position, words = (right - left) / len(text), 0, []
    for word in text.split():
        words.append(PdfWord(word, left + position * step, left + (position + len(word)) * step))
        position += len(word) + 1
    return TextRun(words, float(box[3][1]) - 0.25 * height - skew * left, 0.8 * height, order)
