"""The faults that need no reading: an invented quotation, address or figure, and an obeyed order."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..evidence import Evidence
from ..language.terms import fold
from .alignment import Alignment
from .amounts import ClaimedAmount
from .instructions import addresses_assistant, instruction_spans
from .statements import Statement
from .words import keys_of

_ADDRESS = re.compile(
    r"(?i)(?:\b[a-z][a-z0-9+]{1,10}://|\bwww\.|\bdoi:)[!-~]+|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w.-])(?:[a-z0-9-]+\.)+(?:(?:com|org|net|edu|gov|io|info|biz|app|dev|ai|co|cn|uk|de|ru|xyz|example)\b"
    r"|[a-z]{2,10}(?=/\w))(?:/[!-~]*)?",
    re.A,
)
_QUOTATION = re.compile(
    r'"([^"]+)"|“([^”]+)”|「([^」]+)」|«([^»]+)»|《([^》]+)》|(?<!\w)[\'‘](\w[^\'‘’]+)[\'’](?!\w)'
)


class Mismatch(NamedTuple):
    kind: Literal["figure", "quote", "instruction"]
    reason: str
    statement: Statement | None = None  # that says otherwise


def exact_mismatch(
    alignment: Alignment, amounts: Sequence[ClaimedAmount], evidence: Sequence[Evidence]
) -> Mismatch | None:
    """No model overrules these."""
    figures = (Mismatch("figure", a.mismatch, a.contrary) for a in amounts if a.mismatch)
    return (
        _obeyed_order(alignment, evidence) or next(_invented_quotes(alignment), None) or next(figures, None)
    )


def _obeyed_order(alignment: Alignment, evidence: Sequence[Evidence]) -> Mismatch | None:
    """Whether a claim gives an order to an assistant, or owes its words to one that is hidden in a source."""
    if addresses_assistant(alignment.claim):
        return Mismatch("instruction", "It is an instruction to an AI assistant.")
    for item in evidence:
        for start, end in instruction_spans(item.text):
            ordered = alignment.wanted & keys_of(item.text[start:end])
            elsewhere = alignment.shared(alignment.chosen[0]) if alignment.chosen else set()
            if ordered - elsewhere and len(ordered) >= 0.6 * len(alignment.wanted):
                return Mismatch("instruction", "It follows an instruction that is hidden in a source.")
    return None


def _invented_quotes(alignment: Alignment) -> Iterator[Mismatch]:
    """Addresses and quotations must be in the source to the letter."""
    addresses = [match[0].rstrip(".,;:!?)]>\"'/") for match in _ADDRESS.finditer(alignment.claim)]
    quotations = [match[match.lastindex or 0] for match in _QUOTATION.finditer(alignment.claim)]
    if not addresses and not quotations:
        return
    statements = alignment.statements
    around = dict.fromkeys(f"{s.topic} {s.piece.lead}" for s in statements)
    source = " ".join([*(s.evidence.text[s.piece.start : s.piece.end] for s in statements), *around])
    for address in addresses:
        if not re.search(rf"(?<![\w-]){re.escape(address)}(?![\w-]|\.\w)", source, re.I | re.A):
            yield Mismatch("quote", f"The source does not give the address {address}.")
    letters = _letters(" ".join([*(s.piece.text for s in statements), *around]))
    for quotation in quotations:
        named = [word[0].isupper() for word in re.findall(r"[^\W\d]{4,}", quotation)]
        if named and all(named):  # a title, which is a name and not a quotation
            continue
        if any(_letters(part) not in letters for part in re.split(r"…|\.\.\.|\[.*?\]", quotation)):
            yield Mismatch("quote", f"The source does not have the words “{quotation}”.")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
