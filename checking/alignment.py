"""The few statements that bear on a claim, and which of the claim's words and figures they hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from .figures import Figure
from .statements import PROVISO, Statement, refers_back
from .words import Word, keys_of, words_of

_MOST_STATEMENTS = 4
_CANDIDATES = 12


class Alignment:
    def __init__(self, claim: str, statements: Sequence[Statement], follows: str = "") -> None:
        """`follows` is the sentence that the claim refers back to."""
        self.claim, self.words, self.statements = claim, words_of(claim), statements
        self.wanted = {word.key for word in self.words if word.counts}
        self.subject = self.wanted | keys_of(follows)
        self._keys = {statement: self._own(statement) for statement in statements}
        self.candidates = self._ranked()
        self.chosen = self._choose()  # together they hold most of the claim; the closest is first

    @cached_property
    def found(self) -> set[str]:
        return {key for statement in self.chosen for key in self.shared(statement)}

    @cached_property
    def anywhere(self) -> set[str]:
        """The claim's words that are somewhere in the evidence."""
        return self.found.union(*map(self.shared, self.statements))

    @property
    def coverage(self) -> float:
        """The share of the claim's words that the chosen statements hold."""
        return len(self.found) / len(self.wanted) if self.wanted else 0.0

    def shared(self, statement: Statement) -> set[str]:
        return self._keys[statement] | (statement.context & self.wanted)

    def around(self, statement: Statement, step: int) -> Statement | None:
        """The statement before it (-1) or after it (1), in the same passage."""
        at = self._places[statement] + step
        if 0 <= at < len(self.statements) and self.statements[at].evidence is statement.evidence:
            return self.statements[at]
        return None

    @cached_property
    def exception(self) -> Statement | None:
        """The sentence after the closest, if it takes something back: "However, ...", "This does not ..."."""
        following = self.around(self.chosen[0], 1)
        if following is None or following.piece.is_row or following.piece.is_heading:
            return None
        text, words = following.piece.text, following.piece.words
        narrows = PROVISO.search(text) or any(word.denies for word in words)
        return following if PROVISO.match(text) or (refers_back(text) and narrows) else None

    @property
    def in_context(self) -> list[Statement]:
        """The chosen statements, and the exception that follows."""
        return list(dict.fromkeys([*self.chosen, *filter(None, [self.exception])]))

    @cached_property
    def _places(self) -> dict[Statement, int]:
        return {statement: at for at, statement in enumerate(self.statements)}

    def _own(self, statement: Statement) -> set[str]:
        shared = self.wanted & statement.piece.keys
        for word in self.words:  # 48 hours are 2 days
            if word.figure and word.counts and word.key not in shared:
                theirs = (figure for figure in _figures(statement) if figure.unit or not word.figure.unit)
                shared |= {word.key} if any(map(word.figure.rounds, theirs)) else set()
        return shared

    def _ranked(self) -> list[Statement]:
        spread = Counter(key for keys in self._keys.values() for key in keys)
        pairs = _pairs(self.words)

        def by_words(statement: Statement) -> float:
            own, piece = self._keys[statement], statement.piece
            around = len((statement.context & self.wanted) - own)
            rare = sum(0.6 + 0.8 / spread[key] ** 0.5 for key in own)
            earlier = len((self.subject - self.wanted) & piece.keys)
            return rare + 0.6 * around + 0.3 * earlier - piece.is_heading - 0.01 * len(piece.keys - own)

        def by_order(statement: Statement) -> float:
            return by_words(statement) + 0.3 * len(pairs & _pairs(statement.piece.words))

        related = [s for s in self.statements if self._keys[s] or self.subject & s.piece.keys]
        related.sort(key=by_words, reverse=True)
        return sorted(related[:_CANDIDATES], key=by_order, reverse=True)

    def _choose(self) -> list[Statement]:
        chosen = self.candidates[:1]
        left = self.wanted - self.shared(chosen[0]) if chosen else set()
        while left and len(chosen) < _MOST_STATEMENTS:
            useful = [
                s for s in self.candidates if left & self._keys[s] and not self._is_stray(s, chosen, left)
            ]
            if not useful:
                break
            best = max(useful, key=lambda statement: len(left & self._keys[statement]))
            chosen.append(best)
            left -= self.shared(best)
        for statement in chosen[1:]:  # a later choice may have made an earlier one needless
            if self._keys[statement] <= {k for s in chosen if s is not statement for k in self.shared(s)}:
                chosen.remove(statement)
        return chosen

    def _is_stray(self, statement: Statement, chosen: Sequence[Statement], left: set[str]) -> bool:
        """Any common word turns up somewhere. Alone, it counts only next to what was found already."""
        at_home = statement.evidence.document == chosen[0].evidence.document
        own = self._keys[statement] if at_home else self._keys[statement] & left
        kinds = ("name", "figure") if at_home else ("figure",)
        if len(own) > 1 or any(word.key in own and word.kind in kinds for word in self.words):
            return False
        return not any(statement.adjoins(other) for other in chosen)


def _figures(statement: Statement) -> Iterator[Figure]:
    yield from (cell.figure for cell in statement.piece.cells)
    yield from (word.figure for word in statement.piece.words if word.figure)


def _pairs(words: Sequence[Word]) -> set[tuple[str, str]]:
    return {(a.key, b.key) for a, b in pairwise(words)}
