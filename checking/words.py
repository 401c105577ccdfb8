"""A sentence as the checker reads it: words with their kind and clause, and figures as single words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ..language.terms import HAN, STOP_WORDS, fold, terms
from . import lexicon
from .figures import Figure, figures_in

Kind = Literal["word", "name", "figure", "small", "not"]

_MODAL_WORDS = frozenset().union(*lexicon.MODALS.values())
_SMALL = STOP_WORDS | lexicon.SMALL | _MODAL_WORDS | lexicon.EXCEPTIONS | {"before"}
_LISTED = {*_SMALL, *lexicon.NEGATIONS, *lexicon.DENIALS, *lexicon.NOT_NEGATIONS}
_LISTED |= {word for group in lexicon.SYNONYMS for word in group}
_HAN_WORDS = sorted((w for w in _LISTED if len(w) > 1 and re.match(f"[{HAN}]", w)), key=len, reverse=True)
# Chinese has no spaces, so all but the listed words are read a character at a time.
_TOKEN = re.compile(
    rf"(?P<stop>[,;:()\[\]|，；：（）。]|--|—| [-–] )"
    r"|(?P<contracted>(?i:\b(?:ca|wo|sha)? ?n['’]t\b|n['’]t\b))"
    rf"|{'|'.join(_HAN_WORDS)}|[{HAN}]|(?:[A-Z]\.)+[A-Z]\b\.?|[^\W_{HAN}]+?(?=n['’]t\b)|[^\W_{HAN}]+"
)
_IDLE_NEGATION = re.compile(
    r"(?i)not (?:only|just|limited to|exceed)|no (?:matter|doubt)|no\. ?\d|without limit|(?<=or )not\b"
    r"|not? (?:more|less|fewer|later|earlier|longer) than|不[得能应可]?(?:超过|少于|低于|高于)|不[足到]"
)
_IS_HAN = re.compile(f"[{HAN}]")
_BRITISH = re.compile(r"(?<=\w{3})(?:is(?=e[sd]?$|ing$|ations?$)|our(?=s?$|ed$|able$)|re(?=s?$)(?<=tre))")


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    key: str  # equal for forms and synonyms of one word
    text: str
    kind: Kind
    clause: int
    start: int
    figure: Figure | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def plain(self) -> str:
        return self.text.lower()

    @property
    def counts(self) -> bool:
        """Whether it carries a fact."""
        return self.kind in ("word", "name") or (self.figure is not None and not self.figure.loose)

    @property
    def denies(self) -> bool:
        return self.kind == "not" or (self.kind != "name" and self.plain in lexicon.DENIALS)

    @property
    def is_han(self) -> bool:
        return bool(_IS_HAN.match(self.text))


def _stem(word: str) -> str:
    american = _BRITISH.sub(lambda m: {"is": "iz", "our": "or", "re": "er"}[m[0]], word)
    return word if _IS_HAN.match(word) else "".join(terms(american)) or word


_SAME = {_stem(word): _stem(group[0]) for group in lexicon.SYNONYMS for word in group}


@lru_cache(maxsize=50_000)
def key_of(word: str) -> str:
    stem = _stem(fold(word).replace(".", ""))
    return _SAME.get(stem, stem)


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[Word, ...]:
    found: list[Word] = []
    clause = 0
    for token in _tokens(text):
        if isinstance(token, Figure):
            written = text[token.start : token.end]
            found.append(Word(f"#{token.value}", written, "figure", clause, token.start, token))
        elif token["stop"]:
            clause += 1
        else:
            clause += token[0].lower() in lexicon.CLAUSE_OPENERS
            opens = not found or text[found[-1].end : token.start()].strip(" \"“'").endswith(tuple(":|.?!"))
            kind = _kind(token, text, opens)
            key = "not" if kind == "not" else key_of(token[0])
            found.append(Word(key, token[0], kind, clause, token.start()))
    return tuple(found)


def keys_of(text: str) -> set[str]:
    return {word.key for word in words_of(text) if word.counts}


def _tokens(text: str) -> Iterator[re.Match[str] | Figure]:
    at = 0
    for figure in figures_in(text):
        yield from _TOKEN.finditer(text, at, figure.start)
        yield figure
        at = figure.end
    yield from _TOKEN.finditer(text, at)


def _kind(token: re.Match[str], text: str, opens: bool) -> Kind:
    word, plain = token[0], token[0].lower()
    titled = word.istitle() and not opens
    if token["contracted"] or (plain in lexicon.NEGATIONS and not (titled and word != "Not")):
        return "small" if _IDLE_NEGATION.match(text, token.start()) else "not"
    acronym = len(word) > 1 and word.isupper() and plain not in _MODAL_WORDS and not text.isupper()
    if plain in _SMALL and not (acronym and len(word) <= 3):
        return "small"
    if text.isupper() or word.islower() or word.lower() == word:
        return "word"
    # A capital says nothing at the start of a sentence, unless the next word has one too.
    continued = re.match(r" [A-Z][a-z]", text[token.end() : token.end() + 3])
    return "name" if not opens or not word.istitle() or continued else "word"
