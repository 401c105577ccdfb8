"""Whether two sentences speak of one thing and say different things of it."""

from collections.abc import Sequence
from typing import Literal

from . import lexicon
from .checker import Checker
from .words import Word, words_of

Kind = Literal["figure", "date", "rule"]

_SHARED = 0.55  # of their words; less, and they are about different things
_QUALIFIERS = lexicon.CLAUSE_OPENERS | {
    "of",
    "for",
    "in",
    "during",
    "with",
    "without",
    "outside",
    "from",
    "on",
    "at",
}


def subject_of(text: str) -> set[str]:
    return {word.key for word in words_of(text) if word.counts and not word.figure and not word.denies}


def may_disagree(first: set[str], second: set[str]) -> bool:
    """A quick first test, on two subjects."""
    shared = len(first & second)
    return shared >= 2 and 2 * shared >= _SHARED * (len(first) + len(second))


def disagreement(first: str, second: str, checker: Checker, versions: bool = False) -> Kind | None:
    """Between `versions` of one document, a sentence that was reworded is still the same sentence."""
    if first == second or not may_disagree(subject_of(first), subject_of(second)):
        return None
    pairs = _differing_figures(first, second)
    if pairs:
        if not _same_case(first, second, pairs, checker, versions):
            return None
        return "date" if all(word.figure and word.figure.is_date for word, _ in pairs) else "figure"
    if not versions and (_qualified(first, second) or _qualified(second, first)):
        return None
    denied = [any(word.denies for word in words_of(text)) for text in (first, second)]
    if denied[0] == denied[1] and not versions:
        return None
    readings = [checker.entailment(a, b) for a, b in ((first, second), (second, first))]
    if any(read and read.entailment >= 0.5 for read in readings) or (
        subject_of(first) == subject_of(second) and denied[0] == denied[1]
    ):
        return None
    ours, theirs = subject_of(first), subject_of(second)
    return "rule" if len(ours & theirs) >= (0.6 if versions else 0.8) * max(len(ours), len(theirs)) else None


def _differing_figures(first: str, second: str) -> list[tuple[Word, Word]]:
    """Figures of one kind, which each sentence has and the other has not."""
    ours, theirs = ([w for w in words_of(text) if w.figure] for text in (first, second))
    pairs: list[tuple[Word, Word]] = []
    spare = _unmatched(theirs, ours)
    for word in _unmatched(ours, theirs):
        for other in spare:
            a, b = word.figure, other.figure
            if (
                a
                and b
                and a.dimension == b.dimension
                and a.is_year == b.is_year
                and not (a.loose and b.loose)
            ):
                # "More than 20" and "at most 200" can both hold.
                if {a.bound, b.bound} != {"most", "least"}:
                    pairs.append((word, other))
                spare.remove(other)
                break
    return pairs


def _unmatched(words: Sequence[Word], others: Sequence[Word]) -> list[Word]:
    return [w for w in words if not any(w.figure and o.figure and w.figure.equals(o.figure) for o in others)]


def _same_case(
    first: str, second: str, pairs: Sequence[tuple[Word, Word]], checker: Checker, versions: bool
) -> bool:
    """Whether they would say the same if their figures agreed."""
    ours, theirs = subject_of(first), subject_of(second)
    if versions:
        return True
    dated = [bool(word.figure and word.figure.is_date) for word, _ in pairs]
    if (any(dated) and not all(dated)) or (not any(dated) and len(pairs) > 1):
        return False  # another year's figure, or another step of a scale
    words = words_of(first)
    before = words[words.index(pairs[0][0]) - 1]
    figure = pairs[0][0].figure
    if figure and not figure.unit and before.counts and before.text.istitle():
        return False  # "Channel 6" is a name
    if _qualified(first, second) or _qualified(second, first):
        return False
    if ours <= theirs or theirs <= ours:
        return True
    agreed = second
    for word, other in sorted(pairs, key=lambda pair: -pair[1].start):
        agreed = agreed[: other.start] + word.text + agreed[other.end :]
    readings = (checker.entailment(a, b) for a, b in ((first, agreed), (agreed, first)))
    return any(read and read.entailment >= 0.9 for read in readings)


def _qualified(text: str, other: str) -> bool:
    """Whether it narrows its case with words that the other lacks: "part-time staff", "in winter"."""
    words, theirs = words_of(text), {word.key for word in words_of(other)}
    counted = [word for word in words if word.counts and not word.figure and not word.denies]
    for word in counted:
        if word.key not in theirs:
            earlier = [w for w in words[: words.index(word)] if w.plain not in ("the", "a", "an")]
            if word is counted[0] or word.kind == "name" or (earlier and earlier[-1].plain in _QUALIFIERS):
                return True
    return any(w.plain in ("if", "unless", "when", "except") and w.key not in theirs for w in words)
