"""What can be wrong with a claim whose words are mostly in its source."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from ...evidence import Evidence
from ...language.detect import language_of
from ...language.terms import fold
from ..instructions import addresses_assistant, instruction_spans
from . import lexicon
from .statements import Statement
from .support import Support, phrase
from .words import Word, keys_of, words_of

_ADDRESS = re.compile(
    r"(?i)(?:\b[a-z][a-z0-9+]{1,10}://|\bwww\.|\bdoi:)[!-~]+|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w.-])(?:[a-z0-9-]+\.)+(?:(?:com|org|net|edu|gov|io|info|biz|app|dev|ai|co|cn|uk|de|ru|xyz|example)\b"
    r"|[a-z]{2,10}(?=/\w))(?:/[!-~]*)?",
    re.A,
)
_QUOTATION = re.compile(
    r'"([^"]+)"|“([^”]+)”|「([^」]+)」|«([^»]+)»|《([^》]+)》|(?<!\w)[\'‘](\w[^\'‘’]+)[\'’](?!\w)'
)


_COMMON_ENDING = re.compile("(?:[^s]s|ing|ly|ed|ion|ment|al|nce|ity|ure|age|ness|ive)$")
# Words that hang a further statement on a sentence.
_JOINS = lexicon.CLAUSE_OPENERS | {"and", "or", "with", "without", "due", "according", "plus", "including"}


_CONDITIONS = frozenset(["unless", "if", "because", "except", "until", "despite"])


class Fault(NamedTuple):
    kind: Literal["figure", "name", "quote", "negation", "opposite", "roles", "addition", "instruction"]
    reason: str
    firm: bool = True  # or else clear entailment overrules it


def obeyed_instruction(support: Support, evidence: Sequence[Evidence]) -> Fault | None:
    """Whether a claim gives an order to an assistant, or owes its words to one that is hidden in a source."""
    if addresses_assistant(support.claim):
        return Fault("instruction", "It is an instruction to an AI assistant.")
    for item in evidence:
        for start, end in instruction_spans(item.text):
            ordered = support.wanted & keys_of(item.text[start:end])
            if ordered - support.solid and len(ordered) >= 0.6 * len(support.wanted):
                return Fault("instruction", "It follows an instruction that is hidden in a source.")
    return None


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
        named = [word.text[0].isupper() for word in words_of(quotation) if word.kind in ("word", "name")]
        if named and all(named):  # a title, which is checked as a name
            continue
        if any(_letters(part) not in letters for part in re.split(r"…|\.\.\.|\[.*?\]", quotation)):
            yield Fault("quote", f"The source does not have the words “{quotation}”.")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


def unknown_names(support: Support) -> Iterator[Fault]:
    """Names, or parts of names, that the sources do not have."""
    if language_of(support.claim) == "de":  # every noun has a capital
        return
    for name in names_in(support.words):
        unknown = [word for word in name if word.key not in support.anywhere and len(word.text) > 1]
        if unknown and not _abbreviated(name, support) and not _derived(unknown[0], support):
            yield Fault("name", f"The source does not mention {phrase(support.claim, name)}.", firm=False)


def _derived(word: Word, support: Support) -> bool:
    """ "Canadian" from "Canada"."""
    root = word.plain[: max(4, len(word.text) - 3)]
    return any(w.kind == "name" and w.plain.startswith(root) for s in support.chosen for w in s.piece.words)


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
        said, instead = ([w for w in side if w.kind in ("word", "name")] for side in gap[:2])
        said = [word for word in said if word.kind == "name" or word.key not in closest.piece.keys]
        instead = [word for word in instead if word.key not in support.wanted]
        if not said or not instead or gap.anchors < 3 or max(len(gap.said), len(gap.instead)) > 6:
            continue
        if _is_alias(said, instead, closest, support) or said_elsewhere(said, support):
            continue
        ours, theirs = phrase(support.claim, said), phrase(closest.piece.text, instead)
        reason = f"The source says “{theirs}”, not “{ours}”."
        if all(word.text[0].isupper() for word in (*said, *instead)):
            # The first word of a sentence has a capital anyway.
            if all(w.kind == "name" or not _COMMON_ENDING.search(w.text) for w in (said[0], instead[0])):
                yield Fault("name", reason, firm=support.closeness >= 0.6)
                continue
        if said[0].is_han:
            if min(len(ours), len(theirs)) > 1 and support.closeness >= 0.7 and set(ours).isdisjoint(theirs):
                yield Fault("name", reason, firm=False)
        elif support.closeness >= 0.6 and all(w.key in support.anywhere - closest.context for w in said):
            yield Fault("name", reason, firm=False)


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
        name = next((name for name in names_in(support.words) if rest[-1] in name or rest[0] in name), [])
        theirs = next((run for run in names_in(closest.piece.words) if run[-1] in spare), [])
    others = [word for word in rest if word not in name]
    if not name or not theirs or others or _is_alias(name, theirs, closest, support):
        return
    written, keys = phrase(support.claim, name), {word.key for word in name}
    homes = [s for s in support.candidates if written in s.piece.text and s is not closest]
    opening = support.statements[0].piece.text  # it names the subject, which later sentences leave unsaid
    if homes and len(written) > 2 and written not in opening and len(support.chosen) == 2:
        if all(len(support.shared(s) - s.context - keys) < 2 for s in homes):
            yield Fault("name", f"The source does not say this of {written}.")


def _is_alias(said: Sequence[Word], instead: Sequence[Word], closest: Statement, support: Support) -> bool:
    """ "The Supplier" stands for the company that the title names, or that a definition gives."""
    if _abbreviated(said, support) or said[0].plain[:4] == instead[0].plain[:4]:
        return True
    if instead[0].text.replace(".", "") in _initials([word for word in support.words if word.kind == "name"]):
        return len(instead[0].text) > 1
    short = re.escape(instead[-1].text)
    if len(instead) == 1 and re.search(rf"\b[Tt]he {short}", closest.piece.text):
        if all(word.key in closest.context for word in said):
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
            if tile.here <= first and last < tile.here + tile.size:
                if sum(word.kind in ("word", "figure") for word in shared if word not in said) >= 2:
                    return True
    return False


def additions(support: Support) -> Iterator[Fault]:
    """A stretch of the claim that has no counterpart in the source."""
    chinese = 2 * sum(word.is_han for word in support.words) > len(support.words)
    for run in _added_clauses(support) if chinese else _added_words(support):
        yield Fault("addition", f"The source does not say “{phrase(support.claim, run)}”.", firm=False)


def _added_words(support: Support) -> Iterator[list[Word]]:
    words, given = support.words, {key for statement in support.chosen for key in statement.piece.keys}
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
        conditional = inserted and any(
            w.plain in _CONDITIONS and w.key not in given for w in stretch + opening
        )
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
