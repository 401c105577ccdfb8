"""What can be wrong with a claim whose words are mostly in its source."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from ...language.detect import language_of
from ...language.terms import fold
from .statements import Statement
from .support import Support, phrase
from .words import Word, words_of

_ADDRESS = re.compile(
    r"(?i)(?:\b[a-z][a-z0-9+]{1,10}://|\bwww\.|\bdoi:)[!-~]+|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w.-])(?:[a-z0-9-]+\.)+(?:(?:com|org|net|edu|gov|io|info|biz|app|dev|ai|co|cn|uk|de|ru|xyz|example)\b"
    r"|[a-z]{2,10}(?=/\w))(?:/[!-~]*)?",
    re.A,
)
_QUOTATION = re.compile(
    r'"([^"]+)"|“([^”]+)”|「([^」]+)」|«([^»]+)»|《([^》]+)》|(?<!\w)[\'‘](\w[^\'‘’]+)[\'’](?!\w)'
)


class Fault(NamedTuple):
    kind: Literal["figure", "name", "quote", "negation", "opposite", "roles", "addition", "instruction"]
    reason: str
    firm: bool = True  # or else clear entailment overrules it


def invented_quotes(claim: str, statements: Sequence[Statement]) -> Iterator[Fault]:
    """Addresses and quotations must be in the source to the letter."""
    addresses = [match[0].rstrip(".,;:!?)]>\"'/") for match in _ADDRESS.finditer(claim)]
    quotations = [match[match.lastindex or 0] for match in _QUOTATION.finditer(claim)]
    if not addresses and not quotations:
        return
    titles = dict.fromkeys(statement.topic for statement in statements)
    source = " ".join([*(statement.piece.text for statement in statements), *titles])
    for address in addresses:
        if not re.search(rf"(?<![\w-]){re.escape(address)}(?![\w-]|\.\w)", source, re.I | re.A):
            yield Fault("quote", f"The source does not give the address {address}.")
    letters = _letters(source)
    for quotation in quotations:
        if any(_letters(part) not in letters for part in re.split(r"…|\.\.\.|\[.*?\]", quotation)):
            yield Fault("quote", f"The source does not have the words “{quotation}”.")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


def unknown_names(support: Support) -> Iterator[Fault]:
    """Names of which the sources have no part."""
    if language_of(support.claim) == "de":  # every noun has a capital
        return
    for name in names_in(support.words):
        if support.anywhere.isdisjoint(word.key for word in name) and not _abbreviated(name, support):
            yield Fault("name", f"The source does not mention {phrase(support.claim, name)}.", firm=False)


def names_in(words: Sequence[Word]) -> list[list[Word]]:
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
        said = [w for w in gap.said if w.kind in ("word", "name") and w.key not in closest.piece.keys]
        instead = [w for w in gap.instead if w.kind in ("word", "name") and w.key not in support.wanted]
        if not said or not instead or gap.anchors < 3 or max(len(gap.said), len(gap.instead)) > 6:
            continue
        ours, theirs = phrase(support.claim, said), phrase(closest.piece.text, instead)
        reason = f"The source says “{theirs}”, not “{ours}”."
        if _is_alias(said, instead, closest, support) or _said_elsewhere(said, support):
            continue
        if ours[0].isupper() and theirs[0].isupper() and all(w.text[0].isupper() for w in (*said, *instead)):
            named = any(word.kind == "name" for word in (*said, *instead))
            if named or not ours.endswith(("s", "ing", "ly")):
                yield Fault("name", reason, firm=named and support.closeness >= 0.6)
                continue
        borrowed = all(word.key in support.anywhere - closest.context for word in said)
        if said[0].is_han:
            if min(len(ours), len(theirs)) > 1 and support.closeness >= 0.7 and set(ours).isdisjoint(theirs):
                yield Fault("name", reason, firm=False)
        elif borrowed and support.closeness >= 0.6:
            yield Fault("name", reason, firm=False)


def _is_alias(said: Sequence[Word], instead: Sequence[Word], closest: Statement, support: Support) -> bool:
    """ "The Supplier" stands for the company that the title names, or that a definition gives."""
    if _abbreviated(said, support) or said[0].plain[:4] == instead[0].plain[:4]:
        return True
    short = re.escape(instead[-1].text)
    if len(instead) == 1 and re.search(rf"\b[Tt]he {short}", closest.piece.text):
        if all(word.key in closest.context for word in said):
            return True
    ours = re.escape(said[-1].text)
    defined = re.compile(
        rf"{ours}[^()]{{0,12}}\([^()]{{0,30}}{short}|{short}[^()]{{0,12}}\([^()]{{0,30}}{ours}"
    )
    return any(defined.search(statement.piece.text) for statement in support.candidates)


def _said_elsewhere(said: Sequence[Word], support: Support) -> bool:
    """Whether another statement has these words in the company that they keep in the claim."""
    first, last = support.words.index(said[0]), support.words.index(said[-1])
    for statement in support.candidates[1:6]:
        for tile in support.tiles(statement):
            shared = support.words[tile.here : tile.here + tile.size]
            if tile.here <= first and last < tile.here + tile.size:
                if sum(word.kind in ("word", "figure") for word in shared if word not in said) >= 2:
                    return True
    return False


def additions(support: Support) -> Iterator[Fault]:
    """A stretch of the claim that has no counterpart in the source."""
    counted = [word for word in support.words if word.counts]
    reworded = {
        word
        for statement in support.chosen[:2]
        for gap in support.gaps(statement)
        if 2 * sum(w.counts for w in gap.instead) >= sum(w.counts for w in gap.said)
        and len({w.clause for w in gap.said}) == 1
        for word in gap.said
    }
    for missing, group in groupby(counted, key=lambda word: word.key not in support.solid):
        run = list(group)
        size = sum(len(word.text) / 2 if word.is_han else 1 for word in run)
        least = 2 if support.closeness >= 0.6 and reworded.isdisjoint(run) else 4
        if missing and size >= least:
            reason = f"The source does not say “{phrase(support.claim, run)}”."
            yield Fault("addition", reason, firm=False)
