"""The words that carry a text's meaning: English stems, and character pairs for Chinese."""

import re
import threading
import unicodedata

import Stemmer

HAN = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_TOKEN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+)")
_STOP_WORDS = """a about after all also am an and any are as at be been being both but by can could did do
does each for from had has have he her here him his how i if in into is it its me my of on or our s she
should so some such t than that the their them then there these they this those to us was we were what when
where which while who whom whose why will with would you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # a stemmer keeps state between calls


def terms(text: str) -> list[str]:
    """Content terms in order, repeats included."""
    found: list[str] = []
    for han, word in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()):
        if han:
            found += [han[i : i + 2] for i in range(max(1, len(han) - 1))]
        elif word not in STOP_WORDS:
            found.append(word)
    with _stemming:
        return list(_stemmer.stemWords(found))
