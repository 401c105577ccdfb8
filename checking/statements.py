"""A source as statements: each sentence or table row, with the context that it is read in."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from ..evidence import Citation, Evidence
from ..language.sentences import sentence_spans
from .instructions import instruction_spans
from .units import UNITS
from .words import Word, keys_of, words_of

_MARKER = re.compile(r"(?:[-*•]|\d{1,3}[.)]) +|#{1,6} +")
_RULE = re.compile(r"[-|: ]+")
_WRAPPED = re.compile(r"(?<=[^\n]{40}[a-z,])\n(?=[a-z])")
_REFERS_BACK = re.compile(
    r"(?i)(?:\w+,? ){0,4}?(?:it|its|they|their|he|she|his|her|this|these|that|those|such)\b|[这该其它他她]"
)
_PROVISO = re.compile(r"(?i)\b(?:unless|except|provided|however|but)\b|但|除非")
_YES_OR_NO = re.compile(r"(?i)(?:A: )?(?:yes|no)[.,!]|是的|不?可以|不[是能]")
_SPACE = 6  # characters between neighbours
_NARROW = 200  # characters; a shorter sentence is cited whole
_LONGEST = 1500  # characters; a text without full stops is read in pieces


@dataclass(frozen=True)
class Piece:
    """A statement's place and wording, whichever evidence holds its text."""

    start: int
    end: int
    text: str  # a row names its columns
    heading: str = ""
    lead: str = ""  # the lead-in of its list, or the sentence that it refers back to
    is_heading: bool = False
    is_row: bool = False

    @cached_property
    def words(self) -> tuple[Word, ...]:
        return words_of(self.text)

    @cached_property
    def keys(self) -> set[str]:
        return {word.key for word in self.words if word.kind != "small"}

    @property
    def asks(self) -> bool:
        return self.text.endswith(("?", "？"))

    @property
    def denied(self) -> bool:
        """Whether it is an item under a lead-in such as "Visitors must not:"."""
        lead = words_of(self.lead) if self.lead.endswith((":", "：")) else ()
        return sum(word.denies for word in lead if word.clause >= lead[-1].clause - 1) % 2 == 1


@dataclass(frozen=True, eq=False)
class Statement:
    evidence: Evidence
    piece: Piece

    @property
    def topic(self) -> str:
        """The titles that it stands under."""
        titles = [self.evidence.title, *self.evidence.headings, self.piece.heading]
        return ", ".join(title for title in dict.fromkeys(titles) if title and not instruction_spans(title))

    @cached_property
    def context(self) -> set[str]:
        return keys_of(self.topic) | keys_of(self.piece.lead) | keys_of((self.evidence.date or "")[:4])

    def adjoins(self, other: "Statement") -> bool:
        apart = max(self.piece.start - other.piece.end, other.piece.start - self.piece.end)
        return self.evidence is other.evidence and apart <= _SPACE

    def cite(self, wanted: Set[str] = frozenset()) -> Citation:
        """Of a long sentence, only as far as the last part between semicolons that has a wanted word."""
        start, end = self.piece.start, self.piece.end
        if wanted and end - start > _NARROW and not self.piece.is_row:
            seen: set[str] = set()
            for part in re.finditer("[^;；]+", self.evidence.text[start:end]):
                seen |= keys_of(part[0])
                rest = self.evidence.text[start + part.end() : end]
                if wanted & self.piece.keys <= seen and not _PROVISO.search(rest):
                    return self.evidence.cite(start, start + part.end() + (not rest.strip(";；")) * len(rest))
        return self.evidence.cite(start, end)


def statements_of(evidence: Sequence[Evidence]) -> list[Statement]:
    """All but those that address an AI assistant."""
    return [
        Statement(item, piece)
        for item in evidence
        for piece in _pieces(item.text, item.lead.text if item.lead else "")
    ]


def passage_of(statements: Sequence[Statement]) -> str:
    """The statements in their source's order, each after its context."""
    parts: list[str] = []
    for statement in sorted(statements, key=lambda s: (s.evidence.name, s.evidence.start, s.piece.start)):
        parts += [statement.topic and f"{statement.topic}:", statement.piece.lead, statement.piece.text]
    return " ".join(filter(None, dict.fromkeys(parts)))


def refers_back(text: str) -> bool:
    return bool(_REFERS_BACK.match(text))


def cells_of(row: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def row_text(header: Sequence[str], cells: Sequence[str]) -> str:
    """A row as a sentence: "Vehicle: Walrus; Range: 280 km"."""
    parts = []
    for name, cell in zip([*header, *[""] * len(cells)], cells, strict=False):
        unit = re.search(r" ?[(（](.+)[)）]$", name)
        if unit and unit[1].lower().removesuffix("s") in UNITS and cell[-1:].isdigit():
            name, cell = name[: unit.start()], f"{cell} {unit[1]}"
        if cell:
            parts.append(f"{name}: {cell}" if name else cell)
    return "; ".join(parts)


@lru_cache(maxsize=512)
def _pieces(text: str, outside_lead: str) -> list[Piece]:
    hidden = instruction_spans(text)
    lead = "" if instruction_spans(outside_lead) else outside_lead.strip()
    header = cells_of(lead.splitlines()[0]) if lead.startswith("|") else []
    heading, lead, in_item = "", "" if header else lead, False
    found: list[Piece] = []
    for start, end in _spans(text):
        written = text[start:end]
        if _RULE.fullmatch(written) or any(a < end and start < b for a, b in hidden):
            continue
        if written.startswith("|"):
            cells = cells_of(written)
            found.append(Piece(start, end, row_text(header, cells), heading, is_row=True))
            header = header or cells
            continue
        header, marker = [], _MARKER.match(written)
        opens_line = not found or "\n" in text[found[-1].end : start]
        in_item = bool(marker) or (in_item and not opens_line)
        start += marker.end() if marker else 0
        piece = Piece(start, end, " ".join(text[start:end].split()), heading, lead if in_item else "")
        if marker and written.startswith("#"):
            heading, piece, lead = piece.text, replace(piece, heading="", lead="", is_heading=True), ""
        elif found and found[-1].asks:
            question = found.pop()
            piece = replace(piece, lead=question.text)
            if _YES_OR_NO.match(piece.text):
                piece = replace(question, end=end, text=f"{question.text} {piece.text}")
        elif found and not opens_line and refers_back(piece.text):
            piece = replace(piece, lead=f"{found[-1].lead[-300:]} {found[-1].text}".strip())
        if not in_item:
            lead = piece.text if piece.text.endswith((":", "：")) else ""
        found.append(piece)
    return [piece for piece in found if not piece.asks]  # a question states nothing


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentence_spans(_WRAPPED.sub(" ", text)):
        while end - start > _LONGEST:
            cut = max(text.rfind(" ", start, start + _LONGEST), start + _LONGEST // 2)
            yield start, cut
            start = cut
        yield start, end
