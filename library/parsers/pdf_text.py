"""The characters of a PDF page, as fragments with their places and fonts."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, repeat
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from .characters import clean
from .pdf_file import PageFrame
from .pdf_page import Font, Fragment, Rule

_WORD = re.compile(r"[^ \t\r\n\xa0\x02\ufffe]+[\x02\ufffe]?")
_PLAIN = re.compile("[A-Za-z][a-z]+")
_BOLD = re.compile(r"bold|black|heavy|demi|cmbx|sfbx|-medi\b", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|cmti|sfti|-it\b", re.IGNORECASE)
_MONOSPACED = re.compile(r"courier|mono(?!t)|consol|cmtt|sftt", re.IGNORECASE)
_LOOSE_ACCENT = re.compile("([¨´ˆ˜ˇ˚])([A-Za-z])")
_ACCENTS = dict(zip("¨´ˆ˜ˇ˚", "\u0308\u0301\u0302\u0303\u030c\u030a", strict=True))
# Radicals that some fonts put for common Chinese characters, and the letters of formulas.
_LOOKALIKES = re.compile("[\u2f00-\u2fd5\u210e\U0001d400-\U0001d7ff]")
# TeX's bitmap fonts have no map to Unicode, so these come through as the control codes of its T1 encoding.
_TEX_GLYPHS = str.maketrans(
    dict(zip("\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f", [*"“”–—", "ff", "fi", "fl", "ffi", "ffl"], strict=True))
)


def _by_address(function: Any, result: Any, *arguments: Any) -> Any:
    """A pdfium function that takes and gives handles as integers, which compare and hash quickly."""
    return ctypes.cast(function, ctypes.CFUNCTYPE(result, ctypes.c_void_p, *arguments))


_object_at = _by_address(pdfium.FPDFText_GetTextObject, ctypes.c_void_p, ctypes.c_int)
_font_of = _by_address(pdfium.FPDFTextObj_GetFont, ctypes.c_void_p)


class _Span(NamedTuple):
    start: int
    end: int
    starts_word: bool
    angle: int
    size: float
    font: Font
    origin: tuple[float, float]


class PageText:
    def __init__(self, page: Any, textpage: Any) -> None:
        self._handle = textpage.raw
        self._address = ctypes.cast(self._handle, ctypes.c_void_p).value
        codes = map(pdfium.FPDFText_GetUnicode, repeat(self._handle), range(textpage.count_chars()))
        self._text = "".join([chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes])
        self._fonts: dict[int, Font] = {}
        self._matrix, self._box = pdfium.FS_MATRIX(), pdfium.FS_RECTF()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._spans = [span for word in _WORD.finditer(self._text) for span in self._split(*word.span())]
        angles: Counter[int] = Counter()
        for span in self._spans:
            angles[span.angle] += span.end - span.start
        self.frame = PageFrame(page.get_bbox(), max((0, 90, 180, 270), key=lambda angle: angles[angle]))

    def sideways(self) -> list[str]:
        """The text at each other angle."""
        texts: dict[int, list[str]] = {}
        for span in self._spans:
            if span.angle != self.frame.angle:
                text = tidy(self._text[span.start : span.end])
                texts.setdefault(span.angle, []).append(" " * span.starts_word + text)
        return [text for parts in texts.values() if (text := " ".join("".join(parts).split()))]

    def fragments(self, rules: list[Rule], strikes: list[Rule]) -> list[Fragment]:
        """The upright text, as the file encodes it. `strikes` are known to strike out, and `rules` may."""
        placed = [
            pair for span in self._spans if span.angle == self.frame.angle for pair in self._place(span)
        ]
        if not rules and not strikes:
            return [fragment for _, fragment in placed]
        lines = sorted((fragment for _, fragment in placed), key=lambda fragment: fragment.baseline)
        baselines = [fragment.baseline for fragment in lines]
        crossings: dict[int, list[Rule]] = {}
        for rule, certain in [*zip(rules, repeat(False)), *zip(strikes, repeat(True))]:
            near = lines[bisect_left(baselines, rule.at - 4) : bisect_right(baselines, rule.at + 14)]
            near = [one for one in near if min(one.right, rule.end) - max(one.left, rule.start) > 1]
            under = [one for one in near if -0.03 < (rule.at - one.baseline) / one.size < 0.25]
            if _fits(rule, under):
                for fragment in under:
                    fragment.underlined = True
            crossed = [one for one in near if 0.14 < (one.baseline - rule.at) / one.size < 0.5 + certain / 5]
            if certain or _fits(rule, crossed):
                for fragment in crossed:
                    crossings.setdefault(id(fragment), []).append(rule)
        return [
            part
            for start, fragment in placed
            for part in (
                self._strike(start, fragment, crossings[id(fragment)])
                if id(fragment) in crossings
                else (fragment,)
            )
        ]

    def _split(self, start: int, end: int) -> Iterator[_Span]:
        """Cuts a word where its font, size or baseline changes, which takes a new text object."""
        address = self._address
        item = _object_at(address, start)
        span = self._span(start, end, item, starts_word=True)
        last = _object_at(address, end - 1)
        # Some files make each letter an object. A plain word that ends as it began is taken to be even.
        if last != item and not (
            _PLAIN.fullmatch(self._text, start, end) and self._is_like(span, last, end - 1)
        ):
            for index in range(start + 1, end):
                other = _object_at(address, index)
                if other != item and not self._is_like(span, other, index):
                    yield span._replace(end=index)
                    span = self._span(index, end, other, starts_word=False)
                item = other
        yield span

    def _is_like(self, span: _Span, item: int | None, index: int) -> bool:
        if not item:
            return True
        axis = 0 if span.angle % 180 else 1
        rise = abs(self._origin(index)[axis] - span.origin[axis]) if span.angle % 90 == 0 else 0
        return rise < 0.08 * span.size and self._font(item, index) is span.font

    def _span(self, start: int, end: int, item: int, starts_word: bool) -> _Span:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._handle, start, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._handle, start)) * math.hypot(matrix.c, matrix.d)
        angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360
        font = self._font(item, start)
        return _Span(start, end, starts_word, angle, max(size, 1.0), font, self._origin(start))

    def _origin(self, index: int) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        return self._x.value, self._y.value

    def _font(self, item: int, index: int) -> Font:
        key = _font_of(item)
        if key not in self._fonts:
            buffer = ctypes.create_string_buffer(256)
            pdfium.FPDFText_GetFontInfo(self._handle, index, buffer, len(buffer), None)
            name = buffer.value.decode("latin-1")
            bold, italic, monospaced = (bool(kind.search(name)) for kind in (_BOLD, _ITALIC, _MONOSPACED))
            self._fonts[key] = Font(name, bold, italic, monospaced)
        return self._fonts[key]

    def _edges(self, index: int) -> tuple[float, float]:
        box = self._box
        pdfium.FPDFText_GetLooseCharBox(self._handle, index, box)
        if not self.frame.angle:
            return box.left - self.frame.box[0], box.right - self.frame.box[0]
        left, _, right, _ = self.frame.rectangle(box.left, box.top, box.right, box.bottom)
        return left, right

    def _place(self, span: _Span) -> Iterator[tuple[int, Fragment]]:
        text, edges = (
            self._text[span.start : span.end],
            (*self._edges(span.start), *self._edges(span.end - 1)),
        )
        baseline = self.frame.point(*span.origin)[1]
        fragment = Fragment(text, min(edges), max(edges), baseline, span.size, span.font, span.starts_word)
        if (
            len(text) > 1
            and text.isprintable()
            and fragment.right - fragment.left > 1.3 * span.size * len(text)
        ):
            # Ticks in neighbouring cells, with no space between them.
            for index, letter in enumerate(text, span.start):
                left, right = self._edges(index)
                yield index, replace(fragment, text=letter, left=left, right=right, starts_word=True)
        else:
            yield span.start, fragment

    def _strike(self, start: int, fragment: Fragment, rules: list[Rule]) -> Iterator[Fragment]:
        """A revision may strike out part of a word, with the new text right behind it."""
        letters = [(letter, *self._edges(index)) for index, letter in enumerate(fragment.text, start)]
        parts = groupby(letters, lambda one: any(r.start < (one[1] + one[2]) / 2 < r.end for r in rules))
        for number, (struck, part) in enumerate(parts):
            texts, lefts, rights = zip(*part, strict=True)
            yield replace(
                fragment,
                text="".join(texts),
                left=min(lefts),
                right=max(rights),
                starts_word=fragment.starts_word and not number,
                struck=struck,
            )


def _fits(rule: Rule, fragments: list[Fragment]) -> bool:
    """Whether a rule ends where the text does. A border or a chart's grid line goes on."""
    if not fragments:
        return False
    reach = 1.2 * max(fragment.size for fragment in fragments)
    left, right = min(one.left for one in fragments), max(one.right for one in fragments)
    return left - rule.start < reach and rule.end - right < reach


def tidy(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    if word[-1] in "\x02\ufffe\xad":  # a hyphen at the end of a line
        word = word[:-1] + "-"
    if re.search("[a-z]|\\d[\x15\x16]\\d", word):  # alone, such a code is as likely a part of a formula
        word = word.translate(_TEX_GLYPHS)
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    word = _LOOSE_ACCENT.sub(lambda m: m[0] if m[0] == "´s" else m[2] + _ACCENTS[m[1]], word)
    word = _LOOKALIKES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), word)
    return " ".join(clean(word).split())
