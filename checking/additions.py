"""Words that a claim adds to what its source says."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from . import lexicon
from .faults import Fault
from .support import Support, phrase
from .words import Word, words_of

# Words that hang a further statement on a sentence.
_JOINS = lexicon.CLAUSE_OPENERS | {"and", "or", "with", "without", "due", "according", "plus", "including"}
_CONDITIONS = frozenset(["unless", "if", "because", "except", "until", "despite"])
_HEDGES = lexicon.CLAUSE_OPENERS | {"only", "without", "as", "due"}  # any may be reworded as a condition


def additions(support: Support) -> Iterator[Fault]:
    """A stretch of the claim that has no counterpart in the source."""
    chinese = 2 * sum(word.is_han for word in support.words) > len(support.words)
    for run in _added_clauses(support) if chinese else _added_words(support):
        yield Fault("addition", f"The source does not say “{phrase(support.claim, run)}”.", firm=False)


def _added_words(support: Support) -> Iterator[list[Word]]:
    words, given = support.words, {word.plain for word in support.chosen[0].piece.words}
    reworded = {
        word
        for statement in support.chosen[:2]
        for gap in support.gaps(statement)
        if 2 * sum(w.counts for w in gap.instead) >= sum(w.counts for w in gap.said)
        for word in gap.said
    }
    for missing, group in groupby((w for w in words if w.counts), lambda word: word.key not in support.solid):
        run = list(group)
        first, last = words.index(run[0]), words.index(run[-1])
        start = next((i for i in reversed(range(first)) if words[i].counts), -1)
        stretch = words[start + 1 : last + 1]
        joined = any(w.plain in _JOINS for w in stretch) or words[max(start, 0)].clause != run[-1].clause
        opening = tuple(w for w in words[:first] if w.clause == run[0].clause)[:1]
        new = sum(word.key not in support.anywhere for word in run)
        inserted = support.closeness >= 0.6 and reworded.isdisjoint(run)
        appended = joined and new >= 2 and support.closeness >= 0.3
        opened = any(word.plain in _CONDITIONS for word in stretch + opening)
        conditional = opened and new and support.closeness >= 0.3 and given.isdisjoint(_HEDGES)
        if missing and (new >= 4 or conditional or (len(run) >= 2 and (inserted or appended))):
            yield run


def _added_clauses(support: Support) -> Iterator[list[Word]]:
    """Single Chinese characters turn up anywhere, so pairs of them count."""
    known = set()
    for statement in support.candidates[:8]:
        for words in (statement.piece.words, words_of(statement.topic), words_of(statement.piece.lead)):
            known |= {(a.key, b.key) for a, b in pairwise(w for w in words if w.counts)}
    closest = support.shared(support.chosen[0])
    for _, group in groupby(support.words, lambda word: word.clause):
        clause = [word for word in group if word.counts]
        paired = {w for a, b in pairwise(clause) if (a.key, b.key) in known for w in (a, b)}
        new = [word for word in clause if word not in paired and not word.figure and word.key not in closest]
        if len(new) >= max(4, len(clause) / 2):
            yield clause
        for missing, run in groupby(clause, new.__contains__):
            if missing and len(added := list(run)) >= 6:
                yield added
