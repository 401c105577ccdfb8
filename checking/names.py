"""Whether a claim says things of those that its source says them of."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..language.detect import language_of
from .faults import Fault
from .statements import Statement
from .support import Support, phrase
from .words import Word, keys_of, words_of

_COMMON_ENDING = re.compile("(?:[^s]s|ing|ly|ed|ion|ment|al|nce|ity|ure|age|ness|ive)$")


def unknown_names(support: Support) -> Iterator[Fault]:
    """Names, or parts of names, that the sources do not have."""
    if language_of(support.claim) == "de":  # every noun has a capital
        return
    for name in _names_in(support.words):
        unknown = [word for word in name if word.key not in support.anywhere and len(word.text) > 1]
        if unknown and not _abbreviated(name, support) and not _derived(unknown[0], support):
            yield Fault("name", f"The source does not mention {phrase(support.claim, name)}.")


def _derived(word: Word, support: Support) -> bool:
    """ "Canadian" from "Canada"."""
    root = word.plain[: max(4, len(word.text) - 3)]
    return any(w.kind == "name" and w.plain.startswith(root) for s in support.chosen for w in s.piece.words)


def _names_in(words: Sequence[Word]) -> list[list[Word]]:
    runs = groupby(words, key=lambda word: (word.kind == "name", word.clause))
    return [list(run) for (is_name, _), run in runs if is_name]


def _abbreviated(name: Sequence[Word], support: Support) -> bool:
    """Whether one side has the initials of what the other spells out."""
    short, initials = name[0].text.replace(".", ""), _initials(name)
    for statement in support.candidates:
        words = [word for word in (*statement.piece.words, *words_of(statement.topic)) if word.counts]
        if len(name) > 1 and any(word.text.replace(".", "") == initials for word in words):
            return True
        if len(name) == 1 and len(short) > 1 and short.isupper() and short in _initials(words):
            return True
    return False


def _initials(words: Sequence[Word]) -> str:
    return "".join(word.text[0] for word in words)


def replaced_words(support: Support) -> Iterator[Fault]:
    """Another name or thing in the very place where the closest statement has its own."""
    closest = support.chosen[0]
    for gap in support.gaps(closest):
        said, instead = ([w for w in side if w.kind in ("word", "name")] for side in gap[:2])
        said = [word for word in said if word.kind == "name" or word.key not in closest.piece.keys]
        instead = [word for word in instead if word.key not in support.wanted]
        if not said or not instead or gap.anchors < 3 or max(len(gap.said), len(gap.instead)) > 6:
            continue
        is_label = re.match(": [A-Z]", support.claim[said[-1].end :]) and said[-1].kind != "name"
        if is_label or _is_alias(said, instead, closest, support) or said_elsewhere(said, support):
            continue
        ours, theirs = phrase(support.claim, said), phrase(closest.piece.text, instead)
        reason = f"The source says “{theirs}”, not “{ours}”."
        if all(map(_may_be_name, (*said, *instead))):
            yield Fault("name", reason, firm=support.closeness >= 0.6)
        elif said[0].is_han:
            if min(len(ours), len(theirs)) > 1 and support.closeness >= 0.7 and set(ours).isdisjoint(theirs):
                yield Fault("name", reason, firm=False)
        elif support.closeness >= 0.6 and all(w.key in support.anywhere - closest.context for w in said):
            # The source uses both words, so after "the" they are two things.
            noun = support.claim[: said[0].start].lower().endswith("the ") and len(said) == len(instead) == 1
            yield Fault("name", reason, firm=noun and support.closeness >= 0.7)


def _may_be_name(word: Word) -> bool:
    """The first word of a sentence has a capital anyway."""
    return word.kind == "name" or (word.text[0].isupper() and not _COMMON_ENDING.search(word.text))


def borrowed_names(support: Support) -> Iterator[Fault]:
    """The closest statement says all the rest of someone else, and the name is from an unrelated one."""
    closest = support.chosen[0]
    rest = [word for word in support.words if word.counts and word.key not in support.shared(closest)]
    spare = [word for word in closest.piece.words if word.counts and word.key not in support.wanted]
    shared = len(support.shared(closest))
    if not rest or closest.piece.lead or shared < 3 or len(spare) > 2 * shared:
        return
    if rest[0].is_han:
        name, theirs = rest, spare if len(spare) > 2 else []
    else:
        name = next((name for name in _names_in(support.words) if rest[-1] in name or rest[0] in name), [])
        theirs = next((run for run in _names_in(closest.piece.words) if run[-1] in spare), [])
    others = [word for word in rest if word not in name]
    if not name or not theirs or others or _is_alias(name, theirs, closest, support):
        return
    written, keys = phrase(support.claim, name), {word.key for word in name}
    homes = [s for s in support.candidates if written in s.piece.text and s is not closest]
    opening = support.statements[0].piece.text  # it names the subject, which later sentences leave unsaid
    unrelated = homes and all(len(support.shared(s) - s.context - keys) < 2 for s in homes)
    if unrelated and len(written) > 2 and written not in opening and len(support.chosen) == 2:
        yield Fault("name", f"The source does not say this of {written}.")


def mixed_rows(support: Support) -> Iterator[Fault]:
    """A cell from a row that the claim does not name, said of one that it does."""
    rows = [statement for statement in support.chosen if statement.piece.is_row]
    names = {row: row.piece.text.partition(";")[0].rpartition(": ")[2] for row in rows}
    named = [row for row in rows if 2 * len(keys_of(names[row]) - support.wanted) < len(keys_of(names[row]))]
    given = {key for row in support.chosen if row in named or row not in rows for key in support.shared(row)}
    for row in rows if named else ():
        borrowed = [word for word in support.words if word.key in support.shared(row) - given]
        if borrowed and row.evidence.document == named[0].evidence.document:
            cell = phrase(support.claim, borrowed)
            yield Fault("name", f"The source gives “{cell}” for {names[row]}, not for {names[named[0]]}.")


def _is_alias(said: Sequence[Word], instead: Sequence[Word], closest: Statement, support: Support) -> bool:
    """ "The Supplier" stands for the company that the title names, or that a definition gives."""
    if _abbreviated(said, support) or said[0].plain[:4] == instead[0].plain[:4]:
        return True
    if instead[0].text.replace(".", "") in _initials([word for word in support.words if word.kind == "name"]):
        return len(instead[0].text) > 1
    short = re.escape(instead[-1].text)
    is_role = len(instead) == 1 and re.search(rf"\b[Tt]he {short}", closest.piece.text)
    if is_role and all(word.key in closest.context for word in said):
        return True
    ours = re.escape(said[-1].text)
    defined = re.compile(
        rf"{ours}[^()]{{0,12}}\([^()]{{0,30}}{short}|{short}[^()]{{0,12}}\([^()]{{0,30}}{ours}"
    )
    return any(defined.search(statement.piece.text) for statement in support.candidates)


def said_elsewhere(said: Sequence[Word], support: Support) -> bool:
    """Whether another statement has these words in the company that they keep in the claim."""
    first, last = support.words.index(said[0]), support.words.index(said[-1])
    for statement in support.candidates[1:6]:
        for tile in support.tiles(statement):
            shared = support.words[tile.here : tile.here + tile.size]
            company = sum(word.kind in ("word", "figure") for word in shared if word not in said)
            if tile.here <= first and last < tile.here + tile.size and company >= 2:
                return True
    return False
