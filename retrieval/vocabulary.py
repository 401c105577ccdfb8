"""A question's words against the library's own: spelling, abbreviations and inflections."""

import re
import tomllib
from collections import Counter, defaultdict
from functools import cache, cached_property
from pathlib import Path

import Stemmer
from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from ..language.detect import function_words, language_of
from ..language.terms import STOP_WORDS, WORDS, fold, terms
from ..library.view import View

_ABBREVIATIONS: dict[str, str] = tomllib.loads(
    Path(__file__).with_name("abbreviations.toml").read_text("utf-8")
)
_SAME_SECTION = [
    ("income statement", "statement of income", "statement of operations", "statement of earnings"),
    ("balance sheet", "statement of financial position"),
]
_SHORTEST_CORRECTED, _TWO_SLIPS = 4, 8  # letters
_SHORTEST_ROOT = 6  # letters
_SAMPLE = 24  # passages


class Vocabulary:
    """What a scope's passages say. The lists of words are made on first use, and kept until it changes."""

    def __init__(self, view: View) -> None:
        self._view = view

    def frequency(self, word: str) -> int:
        """The passages in scope that hold it."""
        return min((len(self._view.holding(term)) for term in terms(word)), default=0)

    @cached_property
    def languages(self) -> list[str]:
        """Those of an even sample of the scope, the commonest first."""

        def sample() -> list[str]:
            places = self._view.mask.nonzero()[0]
            texts = (self._view.row(at).text for at in places[:: len(places) // _SAMPLE + 1].tolist())
            return [language for language, _ in Counter(map(language_of, texts)).most_common()]

        return self._view.layout.derived.get(("languages", self._view.key), sample)

    def is_word(self, word: str) -> bool:
        return word.lower() in _dictionary("en")

    def is_unknown(self, word: str, language: str) -> bool:
        """Whether it is in neither the scope nor the language's dictionary."""
        lower = word.lower()
        return bool(
            terms(word)
            and not self.frequency(word)
            and lower not in function_words(language)
            and lower not in _ABBREVIATIONS
            and lower not in _dictionary(language)
        )

    def corrected(self, word: str, language: str) -> str | None:
        """The library's nearest word, if this one is misspelt. A real word that it lacks is left alone."""
        lower = word.lower()
        if len(word) < _SHORTEST_CORRECTED or not word.isalpha() or word.isupper():
            return None
        if lower in STOP_WORDS or lower in _ABBREVIATIONS or self._is_written(lower):
            return None
        if {lower, f"{lower[:-1]}'{lower[-1]}"} & _dictionary(language) or {
            lower,
            lower.removesuffix("s"),
        } & self._words:
            return None
        slips = 2 if len(word) >= _TWO_SLIPS and word.islower() else 1
        near = process.extract(lower, self._word_list, scorer=OSA.distance, score_cutoff=slips, limit=None)
        rated = [
            # People seldom miss the first letter, and drop or swap letters more often than they add them.
            (distance + (other[0] != lower[0]), len(other) < len(lower), -self.frequency(other), other)
            for other, distance, _ in near
            if (other in STOP_WORDS or self.frequency(other))
            and (len(word) > _SHORTEST_CORRECTED or set(lower) <= set(other))
        ]
        if not rated or min(rated)[0] > slips + (len(word) > 5):
            return None
        return min(rated)[-1].capitalize() if word.istitle() else min(rated)[-1]

    def expanded(self, word: str) -> str | None:
        """What an abbreviation stands for: as the documents define it, or else as it is commonly used."""
        lower = word.lower()
        if lower in STOP_WORDS or not 2 <= len(word) <= 6:
            return None
        if word.isupper() and word.isalpha():
            initials = r"[\s-]+(?:(?:of|and|for|the) )*".join(rf"{letter}[a-z]+" for letter in lower)
            defining = re.compile(rf"\b((?i:{initials})) \((?:the )?[\"“]?{word}s?[\"”]?\)")
            for place in self._view.holding(terms(word)[0])[: 4 * _SAMPLE].tolist():
                if match := defining.search(self._view.row(place).text):
                    return match[1]
        # "n" is typed for "&". An abbreviation that the documents use themselves needs no guess.
        known = _ABBREVIATIONS.get(lower) or (word.isupper() and _ABBREVIATIONS.get(lower.replace("n", "&")))
        is_used = "&" not in word and self.frequency(word) > max(2, self._view.size / 100)
        return known if known and not is_used else None

    def inflections(self, word: str, language: str) -> set[str]:
        """The index terms of the library's words that share its stem. The index itself stems as English."""
        if (stemmer := _stemmer(language)) is None:
            return set()

        def group() -> dict[str, list[str]]:
            by_stem = defaultdict(list)
            for each in self._words:
                by_stem[fold(stemmer.stemWord(each))].append(each)
            return dict(by_stem)

        words = self._view.layout.derived.get(("stems", language), group)
        return {term for each in words.get(fold(stemmer.stemWord(word.lower())), ()) for term in terms(each)}

    def derivations(self, term: str) -> set[str]:
        """Index terms that differ only in an ending that the stemmer keeps: "pregnant" and "pregnancy"."""
        root = term[: max(_SHORTEST_ROOT, len(term) - 2)]
        if len(term) < _SHORTEST_ROOT or not (term.isalpha() and term.isascii()):
            return set()
        query = "SELECT term FROM vocabulary WHERE term >= ?1 AND term < ?1 || '{' AND length(term) <= ?2"
        return {each for (each,) in self._view.db.execute(query, (root, len(term) + 3))}

    def is_name(self, words: str) -> bool:
        """Whether the documents nearly always give it a capital."""
        found = terms(words)
        places = self._view.phrase(found) if len(found) > 1 else self._view.holding("".join(found))
        written = re.compile(rf"\b{re.escape(words)}\b", re.IGNORECASE)
        sample = places[:: len(places) // _SAMPLE + 1].tolist()
        uses = [use for place in sample for use in written.findall(self._view.row(place).text)]
        return 4 * sum(use.islower() for use in uses) <= len(uses)

    def _is_written(self, word: str) -> bool:
        """Its stem is not enough: "snowmobil" shares one with "snowmobile", but models read whole words."""
        places = self._view.holding("".join(terms(word)))[:_SAMPLE].tolist()
        written = re.compile(rf"\b{word}\b", re.IGNORECASE)
        return any(written.search(self._view.in_context(place)) for place in places)

    @property
    def _words(self) -> frozenset[str]:
        def collect() -> frozenset[str]:
            chunks: set[str] = set()
            for (text,) in self._view.db.execute("SELECT title || ' ' || text FROM documents"):
                chunks.update(text.lower().split())
            return frozenset(
                word for _, word in WORDS.findall(" ".join(chunks)) if word and not word.isdigit()
            )

        return self._view.layout.derived.get("words", collect)

    @property
    def _word_list(self) -> list[str]:
        return self._view.layout.derived.get("word list", lambda: list(self._words))


def with_other_names(text: str) -> str:
    """Adds the other names of the standard sections that it mentions."""
    named = (names for names in _SAME_SECTION if any(name in text.lower() for name in names))
    return " ".join([text, *(name for names in named for name in names)]).strip()


@cache
def _dictionary(language: str) -> frozenset[str]:
    if language not in SpellChecker.languages():
        return frozenset()
    return frozenset(SpellChecker(language=language).word_frequency.dictionary)


def _stemmer(language: str) -> Stemmer.Stemmer | None:
    """A new one for each caller, since a stemmer keeps state."""
    try:
        return None if language == "en" else Stemmer.Stemmer(language, 0)
    except KeyError:  # the language has none
        return None
