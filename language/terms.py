"""The words that carry a text's meaning: English stems, and character pairs for Chinese.

Libraries store these terms. A change to them needs a new `library.syncing.INDEX_VERSION`.
"""

import re
import threading
import unicodedata

import Stemmer

HAN = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_UNSPACED = f"{HAN}\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"  # also Thai, Lao, Burmese and Khmer
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `re`
WORDS = re.compile(rf"([{_UNSPACED}]+)|([{_INDIC}]+|[^\W_{_UNSPACED}]+)")
# Accents, Hebrew and Arabic vowel points, soft hyphens and joiners.
_SILENT = re.compile("[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200c\u200d\u2060\ufeff]")
_STOP_WORDS = """a about after all also am an and any are as at be been being both but by can could did do
does each for from had has have he her here him his how i if in into is it its me my of on or our s she
should so some such t than that the their them then there these they this those to us was we were what when
where which while who whom whose why will with would you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# Lower-cases ASCII letters and blanks out ASCII punctuation, many times faster than a pattern can.
_BLANKING = bytes(b if b > 127 else ord(chr(b).lower() if chr(b).isalnum() else " ") for b in range(256))

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()  # a stemmer keeps state between calls


def fold(text: str) -> str:
    """The text without differences of case, accent or width."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _SILENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


class _TermsOfWord(dict[bytes, str]):
    """Remembers recent words, since a text repeats few words many times."""

    def __missing__(self, word: bytes) -> str:
        found: list[str] = []
        for han, letters in WORDS.findall(fold(word.decode(errors="replace"))):
            if han:
                found += [han[i : i + 2] for i in range(max(1, len(han) - 1))]
            elif letters not in STOP_WORDS:
                with _stemming:
                    found.append(_stemmer.stemWord(letters))
        line = " ".join(found)
        if len(word) <= 32:
            if len(self) >= 200_000:
                self.clear()
            self[word] = line
        return line


_terms_of_word = _TermsOfWord()


def terms(text: str) -> list[str]:
    """Content terms in order, repeats included."""
    words = text.encode(errors="replace").translate(_BLANKING).split()
    return " ".join(map(_terms_of_word.__getitem__, words)).split()
