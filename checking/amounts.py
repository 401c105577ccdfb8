"""Whether a claim's figures are the source's, and are said of the same things."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile

from . import lexicon
from .faults import Fault
from .figures import Figure
from .names import said_elsewhere
from .statements import Statement
from .support import Support
from .units import UNITS
from .words import Word, words_of

_BOUND = re.compile(
    rf"(?i)(?<![a-z])(?:(?P<most>{lexicon.AT_MOST})|(?P<least>{lexicon.AT_LEAST})"
    rf"|(?P<about>{lexicon.ABOUT})) ?$"
)
_ROUNDING = 0.06
_RIVALS = 40  # figures that one is compared with, those of the closest statements first
_REACH = 50  # words on each side of a figure
_BETTER_FIT = 1.6


def wrong_figures(support: Support) -> Iterator[Fault]:
    for word in support.words:
        if word.figure and (fault := _wrong_figure(word, word.figure, support)):
            yield fault


def _wrong_figure(word: Word, figure: Figure, support: Support) -> Fault | None:
    having = [s for s in support.candidates if word.key in s.piece.keys and len(support.shared(s)) > 1]
    nearby = dict.fromkeys([*support.chosen, *support.candidates[:6], *having[:3]])
    homes = {other: statement for statement in nearby for other in statement.piece.words if other.figure}
    same = [other for other in homes if _agrees(word, support.claim, other)]
    rivals = [o for o in homes if o.figure and o not in same and _comparable(figure, o.figure)][:_RIVALS]
    company = _company(word, support.words)
    fits = {other: _fit(company, other, homes[other]) for other in (*same[:_RIVALS], *rivals)}
    same = same[:_RIVALS]
    own, rival = (max(words, key=fits.__getitem__, default=None) for words in (same, rivals))

    def instead(other: Word, firm: bool = True) -> Fault:
        return Fault("figure", f"The source says {other.text}, not {word.text}.", firm)

    if own is None:
        if figure.is_date and _in_context(word, support):
            return None
        if rival and fits[rival] > (1.2 if figure.loose else 1) and word.plain != "once":
            return instead(rival, firm=not figure.loose)
        if figure.loose or _in_context(word, support):
            return None
        if figure.is_date and not unknown_figures([word], support.claim, support.statements):
            return None  # a document gives its date once, for all that it says
        unknown = Fault("figure", f"The source does not give {word.text}.")
        return instead(rival) if rival and fits[rival] > 0.5 else unknown
    home = homes[own]
    rivals = [other for other in rivals if _speaks_of_it(homes[other], support)]
    rival = max(rivals, key=fits.__getitem__, default=None)
    parallel = {o: _lead_in_list(o, own, home, support) for o in rivals if homes[o] is home}
    if parallel and parallel[best := max(parallel, key=parallel.__getitem__)] >= 0.5:
        return instead(best)
    if (
        rival
        and fits[rival] > max(0.6, _BETTER_FIT * fits[own] + 0.3)
        and homes[rival] in support.chosen[:2]
        and parallel.get(rival, 0) > -0.4
        and not _is_range(own, rival, home)
    ):
        return instead(rival, firm=fits[rival] > 1 and not figure.loose)
    if counted := _counts_the_same(word, own, support, home):
        return instead(counted)
    if closer := _from_another_statement(support, home, fits[own], rivals, fits):
        return instead(closer, firm=not figure.is_date)
    if _opposite_bounds(word, support, own, home):
        return Fault("figure", f"The source sets {own.text} as the opposite limit.")
    return None


def _counts_the_same(word: Word, own: Word, support: Support, home: Statement) -> Word | None:
    """The claim has "280 seats", and the source "280 km" and another figure beside "seats"."""
    noun = support.words[support.words.index(word) + 1 :][:1]
    if not noun or not noun[0].counts or not word.figure or word.figure.unit or not own.figure:
        return None
    for pair in pairwise(home.piece.words) if own.figure.unit in UNITS else ():
        for other, beside in (pair, pair[::-1]):
            if beside.key == noun[0].key and other.figure and not other.figure.unit and other.counts:
                return other
    return None


def _speaks_of_it(statement: Statement, support: Support) -> bool:
    """Only a statement with most of the claim's words can show that a figure belongs to something else."""
    words = {key for key in support.wanted if not key.startswith("#")}
    return len(words & support.shared(statement)) >= 0.7 * len(words) or any(
        tile.size >= 5 for tile in support.tiles(statement)
    )


def _lead_in_list(rival: Word, own: Word, home: Statement, support: Support) -> float:
    """In "30 cm on foot, 45 cm by car", how much better the claim fits the rival's label than its own."""
    if rival.key in support.wanted or not own.figure or own.figure.unit not in UNITS:
        return 0
    words, shares = home.piece.words, []
    for figure in (rival, own):
        after = words[words.index(figure) + 1 :]
        clause = [word for word in after if word.clause == figure.clause]
        keys = {
            w.key
            for w in takewhile(lambda w: not w.figure and w.plain not in ("and", "or"), clause)
            if w.counts
        }
        if not keys:
            return 0
        shares.append(len(keys & support.wanted) / len(keys))
    return shares[0] - shares[1]


def replaced_figures(support: Support) -> Iterator[Fault]:
    """Another figure in the very place where the closest statement has its own."""
    for gap in support.gaps(support.chosen[0]) if support.closeness >= 0.6 else ():
        said, instead = ([word for word in side if word.counts] for side in gap[:2])
        if len(said) == len(instead) == 1 and gap.anchors >= 4 and said[0].figure and instead[0].figure:
            alike = said[0].figure.is_date == instead[0].figure.is_date
            if (
                alike
                and not _agrees(said[0], support.claim, instead[0])
                and not said_elsewhere(said, support)
            ):
                yield Fault("figure", f"The source says {instead[0].text}, not {said[0].text}.")


def _from_another_statement(
    support: Support, home: Statement, fit: float, rivals: Sequence[Word], fits: Mapping[Word, float]
) -> Word | None:
    """The figure of a statement that has all that the claim shares with `home`, and more: another row's."""

    def about(statement: Statement) -> set[str]:
        return {key for key in support.shared(statement) if not key.startswith("#")}

    for statement in support.candidates[:4]:
        unclaimed = [w for w in rivals if w in statement.piece.words and w.key not in support.wanted]
        if unclaimed and about(statement) > about(home):
            best = max(unclaimed, key=fits.__getitem__)
            if fits[best] >= max(fit, 0.5):
                return best
    return None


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
    if mine.loose and isinstance(theirs.value, float) and theirs.value > 12:
        return False
    return not theirs.loose and (mine.dimension == theirs.dimension or mine.value == theirs.value)


def _in_context(word: Word, support: Support) -> bool:
    around = (f"{s.topic}; {s.piece.lead}; {s.evidence.date or ''}" for s in support.chosen)
    return any(_agrees(word, support.claim, other) for text in around for other in words_of(text))


def _fit(mine: Mapping[str, float], other: Word, statement: Statement) -> float:
    """How alike the company of two figures is: the words that both have, the nearer the better."""
    theirs = _company(other, statement.piece.words)
    around = sum(
        0.25 * weight for key, weight in mine.items() if key in statement.context and key not in theirs
    )
    return around + sum(weight * theirs.get(key, 0) for key, weight in mine.items())


@lru_cache(maxsize=1024)
def _company(word: Word, words: tuple[Word, ...]) -> dict[str, float]:
    at, weights = words.index(word), dict[str, float]()
    for side in (words[max(0, at - _REACH) : at][::-1], words[at + 1 : at + _REACH]):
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
