"""Whether a claim's figures are the source's, and are said of the same things."""

import re
from collections.abc import Iterator, Sequence

from . import lexicon
from .faults import Fault
from .figures import Figure
from .statements import Statement
from .support import Support
from .words import Word, words_of

_BOUND = re.compile(
    rf"(?i)(?<![a-z])(?:(?P<most>{lexicon.AT_MOST})|(?P<least>{lexicon.AT_LEAST})|(?P<about>{lexicon.ABOUT})) ?$"
)
_ROUNDING = 0.06
_BETTER_FIT = 1.6


def wrong_figures(support: Support) -> Iterator[Fault]:
    nearby = list(dict.fromkeys([*support.chosen, *support.candidates[:6]]))
    theirs = [(word, statement) for statement in nearby for word in statement.piece.words if word.figure]
    for word in support.words:
        if not (figure := word.figure):
            continue
        fits = {other: _fit(word, support, other, statement) for other, statement in theirs}
        same = [(o, s) for o, s in theirs if _agrees(word, support.claim, o)]
        own, home = max(same, key=lambda pair: fits[pair[0]], default=(None, None))
        rivals = [o for o, _ in theirs if o.figure and _comparable(figure, o.figure)]
        rivals = [o for o in rivals if all(o is not each for each, _ in same)]
        rival = max(rivals, key=fits.__getitem__, default=None)
        reason = f"The source says {rival.text}, not {word.text}." if rival and fits[rival] > 0.5 else ""
        if own and home:
            if rival and fits[rival] > _BETTER_FIT * fits[own] + 0.3 and not _is_range(own, rival, home):
                yield Fault("figure", reason, firm=fits[rival] > 1 and not figure.loose)
            elif _opposite_bounds(word, support, own, home):
                yield Fault("figure", f"The source sets {own.text} as the opposite limit.")
        elif figure.loose:
            if rival and fits[rival] > 1.2:
                yield Fault("figure", reason, firm=False)
        elif not _in_context(word, support) or (rival and fits[rival] > 1):
            elsewhere = not reason and not unknown_figures([word], support.claim, support.statements)
            if not (elsewhere and figure.is_date):  # a document gives its date once, for all that it says
                yield Fault("figure", reason or f"The source does not give {word.text}.")


def unknown_figures(words: Sequence[Word], text: str, statements: Sequence[Statement]) -> list[Word]:
    """The figures among these words that are nowhere in the statements or their titles."""
    figures = [word for word in words if word.figure and word.counts]
    titles = {statement.topic for statement in statements} if figures else ()
    given = [*(s.piece.words for s in statements), *map(words_of, titles)] if figures else []
    return [word for word in figures if not any(_agrees(word, text, o) for each in given for o in each)]


def bound(word: Word, text: str) -> str | None:
    match = _BOUND.search(text[max(0, word.start - 22) : word.start])
    return match.lastgroup if match else None


def _agrees(word: Word, text: str, other: Word) -> bool:
    mine, theirs = word.figure, other.figure
    if not mine or not theirs:
        return False
    if mine.equals(theirs):
        return True
    if mine.is_date or not mine.equals(theirs, _ROUNDING) or not _is_rounder(mine, theirs):
        return False
    side, above = bound(word, text), float(theirs.value) > float(mine.value)
    return side == "about" or (side == "least" and above)


def _is_rounder(mine: Figure, theirs: Figure) -> bool:
    digits = [len(f"{float(f.value):.6f}".replace(".", "").strip("-0")) for f in (mine, theirs)]
    return digits[0] < digits[1]


def _comparable(mine: Figure, theirs: Figure) -> bool:
    if mine.is_date or theirs.is_date:
        return mine.unit == theirs.unit and mine.is_year == theirs.is_year
    return not theirs.loose and (mine.dimension == theirs.dimension or mine.value == theirs.value)


def _in_context(word: Word, support: Support) -> bool:
    around = (f"{s.topic}; {s.piece.lead}; {s.evidence.date or ''}" for s in support.chosen)
    return any(_agrees(word, support.claim, other) for text in around for other in words_of(text))


def _fit(word: Word, support: Support, other: Word, statement: Statement) -> float:
    """How alike the company of two figures is: the words that both have, the nearer the better."""
    mine, theirs = _company(word, support.words), _company(other, statement.piece.words)
    around = sum(0.25 * weight for key, weight in mine.items() if key in statement.context - theirs.keys())
    return around + sum(weight * theirs.get(key, 0) for key, weight in mine.items())


def _company(word: Word, words: Sequence[Word]) -> dict[str, float]:
    at, weights = words.index(word), dict[str, float]()
    for side in (words[:at][::-1], words[at + 1 :]):
        distance, clause = 0.0, word.clause
        for other in side:
            distance += 2 * (other.clause != clause) + 2 * (other.plain in ("and", "or", "和"))
            clause = other.clause
            if other.counts:
                weights[other.key] = max(weights.get(other.key, 0), 0.2 + 0.8 * 0.65**distance)
                distance += 0.5 if other.is_han else 1
    return weights


def _is_range(own: Word, rival: Word, home: Statement) -> bool:
    first, second = sorted((own, rival), key=lambda word: word.start)
    between = home.piece.text[first.end : second.start]
    return rival in home.piece.words and bool(re.fullmatch(r"\W*(?:to|and|or|至|到)?\W*", between))


def _opposite_bounds(word: Word, support: Support, own: Word, home: Statement) -> bool:
    """ "Must not exceed 8" is "at most 8", so a negation on one side only leaves it open."""
    denied = [any(w.denies for w in words) for words in (support.words, home.piece.words)]
    sides = {bound(word, support.claim), bound(own, home.piece.text)}
    return sides == {"most", "least"} and denied[0] == denied[1]
