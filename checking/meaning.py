"""Faults of meaning in a claim that has its source's words: negation, opposites, duty, and who does what."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from . import lexicon
from .faults import Fault
from .statements import Statement
from .support import Support, Tile, phrase
from .words import Word, key_of

_OPPOSITES = defaultdict[str, set[str]](set)
for _group in lexicon.OPPOSITES:
    for _word in _group:
        _OPPOSITES[key_of(_word)] |= {key_of(other) for other in _group if other != _word}
_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")
_DIRECTED = frozenset(
    ["to", "from", "than", "by", "into", "before", "after", "over", "向", "给", "比", "到", "由"]
)
_MUTUAL = frozenset(map(key_of, ["marry", "meet", "border", "equal", "versus", "merge", "between", "alias"]))
_ALTERNATIVES = ("or", "或", "和")
_PERSONS = {"we": "we", "us": "we", "you": "you"}
_BE = frozenset(["is", "are", "was", "were", "be", "been", "being"])


def negations(support: Support) -> Iterator[Fault]:
    """A word that both have is denied by one of them only."""
    taken: set[int] = set()
    for statement in support.chosen:
        theirs = statement.piece.words
        pairs = [
            (tile.here + n, tile.there + n)
            for tile in support.tiles(statement)
            for n in range(tile.size)
            if tile.here + n not in taken and theirs[tile.there + n].counts
        ]
        taken.update(i for i, _ in pairs)
        if len(pairs) < 0.3 * len(support.wanted) and all(t.size < 3 for t in support.tiles(statement)):
            continue
        led = statement.piece.denied
        for i, j in pairs:
            if _denied(support.words, i) and not led and not _may_deny(theirs, j, support.words, i):
                yield Fault("negation", f"The source does not deny “{support.words[i].text}”.", firm=False)
            elif (led or _denied(theirs, j)) and not _may_deny(support.words, i, theirs, j):
                firm = support.wanted <= support.shared(statement)  # no word of its own could deny it
                yield Fault("negation", f"The source denies “{theirs[j].text}”.", firm)


def toggled_negations(support: Support) -> Iterator[Fault]:
    """A "not" put into, or taken out of, the source's very words."""
    for statement in support.chosen[:2]:
        theirs = statement.piece.words
        for gap in support.gaps(statement) if not statement.piece.denied else ():
            lone = [*gap.said, *gap.instead]
            if (
                len(lone) == 1
                and lone[0].kind == "not"
                and gap.anchors >= 6
                and _denials(support.words) != _denials(theirs)
            ):
                excepts = {w.plain for w in support.words} ^ {w.plain for w in theirs}
                if "only" not in excepts:
                    verb = "does not say" if gap.said else "says"
                    yield Fault("negation", f"The source {verb} “{lone[0].text}” here.")


def _denied(words: Sequence[Word], at: int) -> bool:
    """Whether a negation governs this word: it is among the first that follow one, or the last before."""
    clause = [word for word in words if word.clause == words[at].clause]
    place = clause.index(words[at])
    for i, word in enumerate(clause):
        between = clause[min(i, place) + 1 : max(i, place)]
        if i < place and (listed := [n for n, w in enumerate(between[:7]) if w.plain in _ALTERNATIVES]):
            between = between[listed[-1] + 1 :]  # "must not smoke or drink"
        passed = sum(w.counts for w in between) + 9 * any(w.plain in ("and", "or") for w in between)
        closes = not any(w.kind == "word" for w in clause[i + 1 :])
        governs = passed < 2 if i < place else i > place and passed == 0 and closes
        if governs and (word.kind == "not" or (word.denies and word.plain in lexicon.BANS)):
            return True
    return False


def _may_deny(words: Sequence[Word], at: int, other: Sequence[Word], there: int) -> bool:
    """Whether these words could say in their own way what the other side denies."""
    ours, theirs = _denials(words, at), max(1, _denials(other, there))
    if ours >= theirs or _denials(words) - ours > max(0, _denials(other) - theirs):
        return True
    excepts = {w.plain for w in words} & lexicon.EXCEPTIONS, {w.plain for w in other} & lexicon.EXCEPTIONS
    if excepts[0] - excepts[1] and (excepts[1] - excepts[0] - {"need", "must"} or theirs == 2):
        return True
    keys = {word.key for word in other}
    own = [word for word in words if word.key not in keys and word.counts and word.clause == words[at].clause]
    return any(_opposed(word, keys) or re.fullmatch(r"un\w{3,}(?:ed|ble)", word.plain) for word in own)


def _denials(words: Sequence[Word], at: int | None = None) -> int:
    """How many there are in one word's clause, or in all."""
    within = [word for word in words if at is None or word.clause == words[at].clause]
    return sum(word.denies and word.plain != "nor" for word in within) or any(w.denies for w in within)


def _opposed(word: Word, keys: set[str]) -> set[str]:
    bare = {key_of(word.plain.removeprefix(p)) for p in _PREFIXES if word.plain.startswith(p)}
    prefixed = {key_of(prefix + word.plain) for prefix in _PREFIXES}
    return keys & (_OPPOSITES.get(word.key, set()) | (bare | prefixed if len(word.text) > 3 else set()))


def opposites(support: Support) -> Iterator[Fault]:
    """ "After" for "before", "unpaid" for "paid", "may" for "must"."""
    closest = support.chosen[0]
    for gap in support.gaps(closest):
        if gap.anchors < 2 or not gap.instead or not 0 < len(gap.said) <= 4:
            continue
        sides = (support.words, gap.said[0]), (closest.piece.words, gap.instead[0])
        if len({_denials(words, words.index(word)) for words, word in sides}) > 1:
            continue
        others = {word.key: word for word in gap.instead[:6]}
        for word in gap.said:
            if word.key not in others and (keys := _opposed(word, set(others) - {w.key for w in gap.said})):
                reason = f"The source says “{others[min(keys)].text}”, not “{word.text}”."
                yield Fault("opposite", reason, firm=support.closeness >= 0.7)
        ours, theirs = _duty(gap.said), _duty(gap.instead)
        hedged = any(w.denies or w.plain in ("only", "只") for w in (*support.words, *closest.piece.words))
        if (ours, theirs) in (("must", "may"), ("must", "should"), ("may", "must")) and not hedged:
            yield Fault("opposite", f"The source says “{theirs}”, not “{ours}”.")


def _duty(words: Sequence[Word]) -> str | None:
    duties = [duty for duty, modals in lexicon.MODALS.items() if any(w.plain in modals for w in words)]
    return duties[0] if len(duties) == 1 else None


def swapped_roles(support: Support) -> Iterator[Fault]:
    closest = support.chosen[0]
    mine, theirs, shared = support.words, closest.piece.words, support.tiles(closest)
    for first, second in combinations(shared, 2) if not closest.piece.is_row else ():
        one, other = (_heart(mine, tile) for tile in (first, second))
        if second.there < first.there and _alike(one, other) and _exchanged(mine, theirs, first, second):
            names = f"“{phrase(support.claim, one)}” and “{phrase(support.claim, other)}”"
            yield Fault("roles", f"The source has {names} the other way round.")
    yield from _wrong_voice(support, closest)


def _heart(words: Sequence[Word], tile: Tile) -> list[Word]:
    return [word for word in words[tile.here : tile.here + tile.size] if word.counts]


def _alike(one: Sequence[Word], other: Sequence[Word]) -> bool:
    """Two different things of one kind. A date and a place may change ends freely."""
    differ = bool(one and other) and {w.key for w in one} != {w.key for w in other}
    return differ and all(w.figure for w in one) == all(w.figure for w in other)


def _exchanged(mine: Sequence[Word], theirs: Sequence[Word], first: Tile, second: Tile) -> bool:
    """Whether the same words stand between two tiles, and give them different parts to play."""
    ours = mine[first.here + first.size : second.here]
    source = theirs[second.there + second.size : first.there]
    keys = [{w.key for w in words if w.plain not in ("the", "a", "an")} for words in (ours, source)]
    if (
        not keys[0]
        or len(keys[0] & keys[1]) < 0.7 * len(keys[0] | keys[1])
        or not keys[0].isdisjoint(_MUTUAL)
    ):
        return False
    if {"by", "被", "由"} & (keys[0] ^ keys[1]):
        return False
    for tile in (first, second):  # whole clauses change places freely
        if sum(word.kind == "word" and not word.is_han for word in _heart(mine, tile)) > 2:
            return False
    if any(w.plain in _BE for w in ours) != any(w.plain in _BE for w in source):
        return False
    acts = [word for word in ours if word.kind == "word" or word.plain in _DIRECTED]
    listed = any(w.plain in ("and", "or", "和") for w in ours) or mine[second.here].plain in ("and", "or")
    listed = listed or mine[first.here + first.size - 1].clause != mine[second.here].clause
    return bool(acts) and not (
        listed and not any(w.kind == "small" and w.plain not in ("and", "or") for w in ours)
    )


def _wrong_voice(support: Support, closest: Statement) -> Iterator[Fault]:
    """ "A pays B" against "A is paid by B", or against "B pays A" in other words."""
    mine, theirs = support.words, closest.piece.words
    for i, verb in enumerate(mine):
        places = [j for j, word in enumerate(theirs) if word.key == verb.key]
        if verb.kind != "word" or verb.is_han or len(places) != 1 or verb.key in _MUTUAL:
            continue
        ours, source = _parties(mine, i), _parties(theirs, places[0])
        if ours and source:
            crossed = ours[0] & source[1] and ours[1] & source[0]
            plain = ours[0] <= source[1] and source[0] <= ours[1]
            common = ours[1] & source[1]  # "pay us $5" and "pay them $5"
            if crossed and not (ours[0] & source[0]) - source[1] and (plain or not common - source[0]):
                yield Fault(
                    "roles", f"In the source, the parties to “{verb.text}” are the other way round.", plain
                )


def _parties(words: Sequence[Word], at: int) -> tuple[set[str], set[str]] | None:
    """Who acts and who is acted on, if the word stands where a verb does."""
    before = [w for w in words[:at] if w.clause == words[at].clause]
    after = [w for w in words[at + 1 :] if w.clause == words[at].clause]
    if not before or not after or before[-1].plain in ("the", "a", "an", "of", "and", "or"):
        return None
    passive = before[-1].plain in _BE
    if not (
        passive or _duty(before[-1:]) or words[at].plain.endswith(("ed", "s")) or before[-1].kind == "name"
    ):
        return None
    subject = set(_nouns(before)[-3:])
    agent = next((n for n, word in enumerate(after[:7]) if word.plain == "by"), None)
    if agent is not None and (passive or words[at].plain.endswith("ed")):
        return set(_nouns(after[agent:])[:3]), subject
    if passive or not (_nouns(after[:1]) or after[0].plain in ("the", "a", "an")):
        return None
    return subject, set(_nouns(after)[:3])


def _nouns(words: Sequence[Word]) -> list[str]:
    return [_PERSONS.get(word.plain, word.key) for word in words if word.counts or word.plain in _PERSONS]
