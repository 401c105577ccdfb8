"""A fault in a claim, and the kinds that need no reading: obeyed orders, invented quotes and addresses."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..evidence import Evidence
from ..language.terms import fold
from .instructions import addresses_assistant, instruction_spans
from .statements import Statement
from .support import Support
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
        named = [word[0].isupper() for word in re.findall(r"[^\W\d]{4,}", quotation)]
        if named and all(named):  # a title, which is checked as a name
            continue
        if any(_letters(part) not in letters for part in re.split(r"…|\.\.\.|\[.*?\]", quotation)):
            yield Fault("quote", f"The source does not have the words “{quotation}”.")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
