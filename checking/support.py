"""The few statements that bear on a claim, and how the claim's words line up with theirs."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from .statements import Statement
from .units import UNITS
from .words import Word, words_of

_MOST_STATEMENTS = 4
_REPEATS = 16  # of one word in one statement; more would make a degenerate text take cubic time
_CANDIDATES = 12


class Tile(NamedTuple):
    """A run of words that the claim and a statement share."""

    here: int  # where it starts in the claim
    there: int
    size: int


class Gap(NamedTuple):
    """Words of the claim that stand where a statement has others, or none."""

    said: Sequence[Word]
    instead: Sequence[Word]
    anchors: int  # shared words around it


class Support:
    def __init__(self, claim: str, statements: Sequence[Statement]) -> None:
        self.claim, self.words, self.statements = claim, words_of(claim), statements
        self.wanted = {word.key for word in self.words if word.counts}
        self._keys = {statement: self._own(statement) for statement in statements}
        self._tiles: dict[Statement, list[Tile]] = {}
        self.candidates = self._ranked()
        self.chosen = self._choose()  # the closest first

    @cached_property
    def found(self) -> set[str]:
        return {key for statement in self.chosen for key in self.shared(statement)}

    @cached_property
    def solid(self) -> set[str]:
        """Those found, without a stray word that is all that its statement has in common with the claim."""
        least = 4 if self.words[0].is_han else 2
        kept = [s for s in self.chosen if s is self.chosen[0] or len(self._keys[s]) >= least]
        return {key for statement in kept for key in self.shared(statement)}

    @cached_property
    def anywhere(self) -> set[str]:
        """The claim's words that are somewhere in the sources."""
        return self.found.union(*self._keys.values())

    @property
    def coverage(self) -> float:
        """The share of the claim's words that were found. An amount with its unit is two words."""
        sizes = {w.key: 2 if w.figure and w.figure.unit in UNITS else 1 for w in self.words if w.counts}
        return sum(sizes[key] for key in self.found) / sum(sizes.values()) if sizes else 0.0

    @cached_property
    def closeness(self) -> float:
        """The share of the claim that follows the closest statement word for word."""
        return sum(tile.size for tile in self.tiles(self.chosen[0]) if tile.size > 1) / len(self.words)

    def shared(self, statement: Statement) -> set[str]:
        return self._keys[statement] | (statement.context & self.wanted)

    def tiles(self, statement: Statement) -> list[Tile]:
        if statement not in self._tiles:
            self._tiles[statement] = tiles(self.words, statement.piece.words)
        return self._tiles[statement]

    def gaps(self, statement: Statement) -> list[Gap]:
        return gaps(self.words, statement.piece.words)

    def _own(self, statement: Statement) -> set[str]:
        shared = self.wanted & statement.piece.keys
        for word in self.words:  # 48 hours are 2 days
            if word.figure and word.figure.unit and word.key not in shared:
                theirs = (other.figure for other in statement.piece.words if other.figure)
                shared |= {word.key} if any(f.unit and word.figure.equals(f) for f in theirs) else set()
        return shared

    def _ranked(self) -> list[Statement]:
        spread = Counter(key for keys in self._keys.values() for key in keys)
        pairs = {(a.key, b.key) for a, b in zip(self.words, self.words[1:], strict=False)}

        def by_words(statement: Statement) -> float:
            own = self._keys[statement]
            around = len((statement.context & self.wanted) - own)
            return sum(1 + 0.3 / spread[key] for key in own) + 0.6 * around - 0.5 * statement.piece.is_heading

        def by_order(statement: Statement) -> float:
            words = statement.piece.words
            shared = pairs & {(a.key, b.key) for a, b in itertools.pairwise(words)}
            return by_words(statement) + 0.3 * len(shared) - 0.002 * len(words)

        likely = sorted((s for s in self.statements if self._keys[s]), key=by_words, reverse=True)
        return sorted(likely[:_CANDIDATES], key=by_order, reverse=True) + likely[_CANDIDATES:]

    def _choose(self) -> list[Statement]:
        chosen = self.candidates[:1]
        left = self.wanted - self._keys[chosen[0]] - chosen[0].context if chosen else set()
        while left and len(chosen) < _MOST_STATEMENTS:
            useful = [s for s in self.candidates if left & self._keys[s] and not self._is_stray(s, chosen)]
            if not useful:
                break
            best = max(useful, key=lambda statement: len(left & self._keys[statement]))
            chosen.append(best)
            left -= self._keys[best] | best.context
        for statement in chosen[1:]:  # a later choice may have made an earlier one needless
            if self._keys[statement] <= {k for s in chosen if s is not statement for k in self.shared(s)}:
                chosen.remove(statement)
        return chosen

    def _is_stray(self, statement: Statement, chosen: Sequence[Statement]) -> bool:
        """Any common word turns up somewhere. Alone, it counts only next to what was found already."""
        own = self._keys[statement]
        at_home = statement.evidence.document == chosen[0].evidence.document
        kinds = ("name", "figure") if at_home else ("figure",)
        if len(own) > 1 or any(word.key in own and word.kind in kinds for word in self.words):
            return False
        return not any(statement.adjoins(other) for other in chosen)


def tiles(mine: Sequence[Word], theirs: Sequence[Word]) -> list[Tile]:
    """Shared runs in the claim's order. The longest are taken first, and no word is used twice."""
    places = defaultdict(list)
    for j, word in enumerate(theirs):
        places[word.key].append(j)
    runs: dict[tuple[int, int], int] = {}
    for i in reversed(range(len(mine))):
        for j in places[mine[i].key][:_REPEATS]:
            runs[i, j] = runs.get((i + 1, j + 1), 0) + 1
    found: list[Tile] = []
    used_here: set[int] = set()
    used_there: set[int] = set()
    by_size = defaultdict(list)
    for place, size in runs.items():
        by_size[size].append(place)
    for size in range(max(by_size, default=0), 0, -1):
        for i, j in sorted(by_size[size], key=lambda place: (abs(place[0] - place[1]), place)):
            free = next((n for n in range(size) if i + n in used_here or j + n in used_there), size)
            if 0 < free < size:
                by_size[free].append((i, j))
            elif free and (size > 2 or any(word.kind != "small" for word in mine[i : i + size])):
                found.append(Tile(i, j, size))
                used_here.update(range(i, i + size))
                used_there.update(range(j, j + size))
    return sorted(found)


def gaps(mine: Sequence[Word], theirs: Sequence[Word]) -> list[Gap]:
    """What stands between neighbouring tiles, and before and after them, on each side."""
    shared, found = _in_place(tiles(mine, theirs), mine), []
    used = {j for tile in shared for j in range(tile.there, tile.there + tile.size)}
    for left, right in zip([None, *shared], [*shared, None], strict=True) if shared else ():
        said = mine[left.here + left.size if left else 0 : right.here if right else len(mine)]
        if left and right:
            place = range(left.there + left.size, right.there)
            if right.there < left.there or not used.isdisjoint(place):
                continue
        elif left:
            place = _free(theirs, used, left.there + left.size, 1)
        elif right:
            place = _free(theirs, used, right.there - 1, -1)[::-1]
        anchors = sum(tile.size for tile in (left, right) if tile)
        found.append(Gap(said, [theirs[j] for j in place], anchors))
    return found


def _in_place(shared: list[Tile], mine: Sequence[Word]) -> list[Tile]:
    """Without a word, name or figure that was fetched from another part of the statement."""
    kept = []
    for left, tile, right in zip([None, *shared], shared, [*shared[1:], None], strict=False):
        bare = tile.size == 1 or all(word.kind != "word" for word in mine[tile.here : tile.here + tile.size])
        early, late = left and tile.there < left.there, right and right.there < tile.there
        smaller = all(other.size >= tile.size for other in (left, right) if other)
        if not (bare and smaller and (early or late)):
            kept.append(tile)
    return kept


def _free(words: Sequence[Word], used: set[int], start: int, step: int) -> range:
    """The unshared words from `start` to the edge of their clause."""
    at = start
    while 0 <= at < len(words) and at not in used and words[at].clause == words[start].clause:
        if at != start and words[at].plain in ("and", "or"):
            break
        at += step
    return range(start, at, step)


def phrase(text: str, words: Sequence[Word]) -> str:
    return text[words[0].start : words[-1].end]
