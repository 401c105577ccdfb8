"""Finds fonts that map their glyphs to the wrong characters, or to none."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from string import ascii_lowercase

from .pdf_page import Fragment
from .symbol_fonts import is_symbol_font

_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_LATIN_1 = re.compile("[\xa1-\xb6\xb8-\xff]")
_FORMULA_FONT = re.compile(r"math|cmmi|cmsy|cmex|msam|msbm", re.IGNORECASE)
# Rough shares of a to z, in percent: in western European languages, and in Polish and its neighbours.
_SHARES = (
    "9.5 1.5 3.3 4.2 13 1.4 1.8 2.5 7.5 .7 1.4 4.8 2.9 7.2 6.8 2.4 .4 6.5 6.5 6.8 3.7 1.4 1.1 .3 1.2 1.1",
    "10 1.5 4.4 3.3 9 .3 1.3 1.2 8.2 2.3 3.5 3.9 2.9 5.8 8.5 3 .1 4.6 4.9 4.1 2.7 1.5 3.5 .1 3.7 5.5",
)
_EVIDENCE = [
    {
        letter: math.log(float(share) * 26 / 100)
        for letter, share in zip(ascii_lowercase, row.split(), strict=True)
    }
    for row in _SHARES
]
_FEWEST_LETTERS = 40


def garbled_fonts(fragments: list[Fragment]) -> set[str]:
    words: dict[str, list[str]] = defaultdict(list)
    for fragment in fragments:
        words[fragment.font.name].append(fragment.text)
    text_fonts = {font: texts for font, texts in words.items() if not is_symbol_font(font)}
    if _is_unmapped("".join(word for texts in text_fonts.values() for word in texts), fewest=20):
        return set(text_fonts)
    return {
        font
        for font, texts in text_fonts.items()
        if not _FORMULA_FONT.search(font)
        and sum(map(len, texts)) > 3 * len(texts)  # words, and not single signs
        and (_is_unmapped("".join(texts), _FEWEST_LETTERS) or _is_cipher(texts))
    }


def _is_unmapped(text: str, fewest: int) -> bool:
    if len(text) < fewest or (text.isascii() and text.isprintable()):
        return False
    return len(_UNMAPPED.findall(text)) > 0.3 * len(text) or len(_LATIN_1.findall(text)) > len(text) / 2


def _is_cipher(words: list[str]) -> bool:
    """Whether letters recur as unevenly as in a language, but the common ones are a language's rare ones.

    Codes and keys use all letters alike, and a repeated abbreviation has too few distinct words.
    """
    distinct = [word for word in set(words) if len(word) > 1 and 2 * sum(map(str.isdigit, word)) < len(word)]
    text = unicodedata.normalize("NFKD", "".join(distinct)).lower()
    counts = {letter: count for letter, count in Counter(text).items() if letter in ascii_lowercase}
    total = sum(counts.values())
    if total < max(_FEWEST_LETTERS, len(text) / 2) or len(counts) < 12 or len(set(map(len, distinct))) < 4:
        return False
    likeness = max(sum(row[letter] * count for letter, count in counts.items()) for row in _EVIDENCE) / total
    coincidence = sum(count * (count - 1) for count in counts.values()) / (total * (total - 1))
    return likeness < -0.1 and coincidence > 0.05
