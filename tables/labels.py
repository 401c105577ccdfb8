"""The names of rows, columns and values, and how far a question uses their words."""

import re
from functools import lru_cache
from typing import NamedTuple

from .amounts import SCALES
from .periods import MONTHS
from .question import TableQuestion, is_content, words_of

_ASIDE = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|^(?:add|less|plus)\b[^:]{0,8}:|\b(?:net of|including|excluding)\b.*", re.I
)
_FOOTNOTE = re.compile(r"(?<=[a-z)])\d(?:,\d)?\b|[⁰¹²³⁴-⁹]+|\(\w\)")
_SPACED_YEAR = re.compile(r"\b2 0 \d \d\b")
_UNITS = frozenset(["usd", "eur", "gbp", "000", "fy", "fiscal", *SCALES])


class Label(NamedTuple):
    text: str
    stems: tuple[str, ...] = ()
    needed: frozenset[str] = frozenset()  # without asides, units and dates, which a question may leave out
    years: tuple[int, ...] = ()
    asides: frozenset[str] = frozenset()


class Match(NamedTuple):
    mask: int = 0
    similar: int = 0  # words that only mean much the same
    missed: int = 0  # needed words that the question lacks
    recall: float = 0.0
    adjacent: int = 0  # pairs of words that follow each other in both
    whole: bool = False  # every needed word is there
    aside: bool = False  # the label says more in brackets, which the question does not

    @property
    def place(self) -> int:
        used = self.mask | self.similar
        return (used & -used).bit_length() - 1


@lru_cache(20_000)
def label_of(text: str, optional: frozenset[str] = frozenset()) -> Label:
    plain = _FOOTNOTE.sub(" ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text))
    plain = _SPACED_YEAR.sub(lambda year: year[0].replace(" ", ""), plain)
    words = words_of(plain)
    asides = [match.span() for match in _ASIDE.finditer(plain)]
    named = [word for word in words if is_content(word) and not word.year]
    is_date = any(word.text in MONTHS for word in named) and any(word.text.isdigit() for word in words)
    needed = {
        word.stem
        for word in named
        if not any(start <= word.start < end for start, end in asides)
        and word.text not in _UNITS
        and not (is_date and (word.text in MONTHS or word.text.isdigit()))
    }
    years = tuple(dict.fromkeys(word.year for word in words if word.year))
    rest = {word.stem for word in named if word.text.isalpha() and word.text not in _UNITS} - needed
    return Label(
        text, tuple(word.stem for word in named), frozenset(needed - optional), years, frozenset(rest)
    )


def match(label: Label, question: TableQuestion) -> Match:
    """Where a word occurs twice in the question, the one nearest to the rest of the label is taken."""
    found = [(at, places) for at, stem in enumerate(label.stems) if (places := question.places.get(stem))]
    missed = {stem for stem in label.needed if stem not in question.places}
    similar = 0
    for stem in missed.intersection(question.similar):
        similar |= 1 << question.similar[stem]
    initials = _initials(label, question) if len(missed) > 1 else 0
    if not (found or similar or initials):
        return Match(missed=len(missed))
    chosen: dict[int, int] = {}
    if found:
        anchors = {place - at for at, places in found for place in places}
        options = [
            {at: min(places, key=lambda place: abs(place - at - anchor)) for at, places in found}
            for anchor in sorted(anchors)
        ]
        chosen = min(options, key=lambda option: max(option.values()) - min(option.values()))
    mask = sum({1 << place for place in chosen.values()})
    between = [(chosen[at], chosen[at + 1]) for at in chosen if at + 1 in chosen]
    adjacent = sum(a < b and not question.content & ((1 << b) - (2 << a)) for a, b in between)
    if initials:
        return Match(mask | initials, 0, 0, 1.0, adjacent, True)
    near = len(missed.intersection(question.similar))
    recall = 1 - (len(missed) - near / 2) / len(label.needed) if label.needed else 0.0
    aside = bool(label.asides) and label.asides.isdisjoint(question.places)
    return Match(
        mask, similar, len(missed) - near, recall, adjacent, bool(label.needed) and not missed, aside
    )


def _initials(label: Label, question: TableQuestion) -> int:
    """As "SG&A" is of "Selling, general and administrative"."""
    letters = "".join(stem[0] for stem in label.stems)
    for at, word in enumerate(question.words):
        typed = question.text[word.start : word.end]
        short = word.text.replace("&", "")
        is_short_form = "&" in typed or (typed.isupper() and len(short) > 2 and typed.isalpha())
        if is_short_form and short in letters and len(short) >= len(letters) - 1:
            return 1 << at
    return 0
