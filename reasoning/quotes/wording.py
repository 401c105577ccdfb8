"""The words of one part of a question: as the local models should see them, and how much each counts."""

import re
from collections.abc import Mapping
from functools import cached_property

from ...language.terms import HAN, terms
from ...library import Library, Scope
from ..questions import Part, subject_terms

_NAME = re.compile(r"(?<=[ (])([A-Z]\w+)(?:['’]s)?\b(?! [A-Z]) ?")
_HAN = re.compile(f"[{HAN}]")
_JOINING = re.compile("[在有能会是要可]")  # more often a word of its own than half of one
_COMMON, _RARE = 0.9, 2.5  # IDF: in two passages of five, and in one of twelve


class Wording:
    def __init__(self, part: Part, library: Library, scope: Scope, whole: str = "") -> None:
        """`whole` is the question that the part came from."""
        self.part = part
        self._library = library
        self._scope = scope
        self.query, self.asked, self.whole = (
            _without_common_names(text, library, scope)
            for text in (part.query, part.asked, whole or part.query)
        )
        # Whether the asker told the context. If not, it is only the subject of an earlier part.
        self.is_told = bool(part.context) and part.context.split("; ")[0] in (whole or part.query)
        # A question that tells a story, or asks several things, is seldom in the documents' words.
        self.is_situated = bool(part.context) or self.whole != self.query

    def coverage(self, text: str, asked_only: bool = False) -> float:
        """The share of the question that a text has words for, rare words counting most."""
        return share_of(self.asked_weights if asked_only else self._weights, text)

    @cached_property
    def situation(self) -> str:
        """The context, as a sentence to put before what is asked."""
        context = self.part.context
        return f"{_without_common_names(context, self._library, self._scope)}." if context else ""

    @cached_property
    def rarity(self) -> dict[str, float]:
        return self._library.rarity(subject_terms(self.part.query), self._scope)

    @cached_property
    def asked_weights(self) -> dict[str, float]:
        unknown = max(self.rarity.values(), default=1.0)
        asked = subject_terms(self.part.asked) or subject_terms(self.part.query)
        # A pair of Chinese characters that no document has may be no word, but the halves of two.
        starts, ends = {term[0] for term in self.rarity}, {term[-1] for term in self.rarity}
        guesses = {
            term: unknown * (0.7 ** ((term[0] in ends) + (term[-1] in starts)) if is_han(term) else 1)
            for term in asked
        }
        guesses |= {term: 0.3 * guesses[term] for term in asked if _JOINING.search(term)}
        return {term: max(self.rarity.get(term, guess), 0.1) for term, guess in guesses.items()}

    @property
    def unknown(self) -> float:
        """The share of what is asked that is in words which no document uses."""
        weights = self.asked_weights
        return sum(weights[term] for term in weights.keys() - self.rarity.keys()) / (
            sum(weights.values()) or 1
        )

    @cached_property
    def _weights(self) -> dict[str, float]:
        return {term: 0.4 * rarity for term, rarity in self.rarity.items()} | self.asked_weights


def is_han(text: str) -> bool:
    return bool(_HAN.search(text))


def share_of(weights: Mapping[str, float], text: str, by_character: bool = False) -> float:
    """`by_character` gives a Chinese word some credit for each of its characters."""
    present = set(terms(text))

    def credit(term: str) -> float:
        if term in present or (len(term) == 1 and is_han(term) and term in text):
            return 1.0
        return 0.3 * sum(each in text for each in term) if by_character and is_han(term) else 0.0

    return sum(weight * credit(term) for term, weight in weights.items()) / (sum(weights.values()) or 1)


def _without_common_names(text: str, library: Library, scope: Scope) -> str:
    """The models take a shared name for an answer. One that is all over the library proves nothing."""
    if not _NAME.search(text):
        return text
    rarity = library.rarity(terms(text), scope)
    if max(rarity.values(), default=0.0) < _RARE:
        return text

    def unless_common(name: re.Match[str]) -> str:
        common = terms(name[1]) and all(rarity.get(term, _RARE) < _COMMON for term in terms(name[1]))
        return "" if common else name[0]

    rest = _NAME.sub(unless_common, text)
    return rest if subject_terms(rest) else text
