"""A source as statements: each sentence or table row, with the context that it is read in."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby

from ..evidence import Citation, Evidence
from ..language.sentences import Span, sentence_spans
from ..library.parsers.figures import stated_scale
from .instructions import instruction_spans
from .tables import FigureCell, cells_of, figure_cells, header_of, row_text
from .words import Word, keys_of, words_of

_MARKER = re.compile(r"(?:[-*•]|\d{1,3}[.)]|\(?(?:[a-z]|[ivx]{1,5}|\d{1,2})\)|[a-z]\.) +|#{1,6} +")
_MARKUP = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)|(?<!\*)\*\*(?!\*)|``|\[deleted: [^\[\]]*\]")
_RULE = re.compile(r"[-|: ]+")
_WRAPPED = re.compile(r"(?<=[^\n]{40}[a-z,])\n(?=[a-z])")
_REFERS_BACK = re.compile(
    r"(?i)(?:\w+,? ){0,4}?(?:it|its|they|their|he|she|his|her|this|these|that|those|such)\b|[这该其它他她]"
)
PROVISO = re.compile(r"(?i)\b(?:unless|except|provided|however|but|notwithstanding)\b|但|除非")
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
    lead: str = ""  # its list's lead-in, its table's caption, or the sentence that it refers back to
    is_heading: bool = False
    is_row: bool = False
    cells: tuple[FigureCell, ...] = ()  # those of a row that hold a figure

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
    def runs_on(self) -> bool:
        """Whether it stops in mid-sentence, as a lead-in without a colon does."""
        return not (self.is_heading or self.is_row) and bool(re.search(r"\w \w*[a-z],?$", self.text))

    @property
    def denied(self) -> bool:
        """Whether it is an item under a lead-in such as "Visitors must not:"."""
        lead = words_of(self.lead) if self.lead.endswith((":", "：")) and not self.is_row else ()
        return sum(word.denies for word in lead if word.clause >= lead[-1].clause - 1) % 2 == 1


@dataclass(frozen=True, eq=False)
class Statement:
    evidence: Evidence
    piece: Piece

    @property
    def titles(self) -> list[str]:
        """Its document's title and the headings that it stands under."""
        titles = [self.evidence.title, *self.evidence.headings, self.piece.heading]
        return [title for title in dict.fromkeys(titles) if title and not instruction_spans(title)]

    @property
    def topic(self) -> str:
        return ", ".join(self.titles)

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
                if wanted & self.piece.keys <= seen and not PROVISO.search(rest):
                    return self.evidence.cite(start, start + part.end() + (not rest.strip(";；")) * len(rest))
        return self.evidence.cite(start, end)


def statements_of(evidence: Sequence[Evidence]) -> list[Statement]:
    """All but reviewers' comments, and those that address an AI assistant."""
    return [
        Statement(item, piece)
        for item in evidence
        if not item.comment
        for piece in _pieces(item.text, item.lead.text if item.lead else "", _caption(item))
    ]


def _caption(item: Evidence) -> str:
    """What may state the scale of a table that the text opens with."""
    return item.caption or next(filter(stated_scale, reversed(item.headings)), "")


def refers_back(text: str) -> bool:
    return bool(_REFERS_BACK.match(text))


@lru_cache(maxsize=512)
def _pieces(text: str, outside_lead: str, caption: str) -> list[Piece]:
    hidden = instruction_spans(text)
    lead = "" if instruction_spans(outside_lead) else outside_lead.strip()
    header = cells_of(lead.splitlines()[0]) if lead.startswith("|") else []
    heading, lead, in_item = "", "" if header else lead, False
    spans = [
        (start, end)
        for start, end in _spans(text)
        if not _RULE.fullmatch(text[start:end]) and not any(a < end and start < b for a, b in hidden)
    ]
    found: list[Piece] = []
    for in_table, run in groupby(spans, lambda span: text.startswith("|", span[0])):
        if in_table:
            above = [piece.text[-200:] for piece in found[-3:] if not piece.is_row]
            caption = next(filter(stated_scale, reversed(above)), caption or "".join(above[-1:]))
            found += _rows(text, list(run), [] if found else header, heading, caption)
            caption = caption if stated_scale(caption) else ""
            continue
        for start, end in run:
            written = text[start:end]
            marker = _MARKER.match(written)
            opens_line = not found or "\n" in text[found[-1].end : start]
            opens_list = bool(marker and found) and not (in_item or lead)
            in_item = bool(marker) or (in_item and not opens_line)
            start += marker.end() if marker else 0
            plain = _MARKUP.sub(lambda match: match[1] or "", " ".join(text[start:end].split()))
            if opens_list and plain[:1].islower() and found[-1].runs_on:
                lead = f"{found[-1].text}:"
            piece = Piece(start, end, plain, heading, lead if in_item else "")
            if marker and written.startswith("#"):
                heading, piece, lead = piece.text, replace(piece, heading="", lead="", is_heading=True), ""
            elif found and found[-1].asks:
                question = found.pop()
                piece = replace(piece, lead=question.text)
                if _YES_OR_NO.match(piece.text):
                    piece = replace(question, end=end, text=f"{question.text} {piece.text}")
            elif found and not opens_line and refers_back(piece.text):
                piece = replace(piece, lead=f"{found[-1].lead[-300:]} {found[-1].text}".strip())
            if piece.text.endswith((":", "：")) and (not in_item or not lead or piece.text[0].isupper()):
                lead = piece.text
            elif not in_item:
                lead = ""
            found.append(piece)
    return [piece for piece in found if not piece.asks]  # a question states nothing


def _rows(text: str, spans: Sequence[Span], header: list[str], heading: str, caption: str) -> Iterator[Piece]:
    grid, group = [cells_of(text[start:end]) for start, end in spans], ""
    height, header = (0, header) if header else header_of(grid)
    for at, ((start, end), cells) in enumerate(zip(spans, grid, strict=True)):
        if at < height:
            yield Piece(start, end, row_text([], cells), heading, is_row=True)
            continue
        if len(cells) > 2 and not any(cells[1:]):
            group = cells[0]
        figures = figure_cells(header, cells, caption, group)
        lead = f"{caption} {group}".strip()
        yield Piece(start, end, row_text(header, cells), heading, lead, is_row=True, cells=figures)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentence_spans(_WRAPPED.sub(" ", text)):
        while end - start > _LONGEST:
            cut = max(text.rfind(" ", start, start + _LONGEST), start + _LONGEST // 2)
            yield start, cut
            start = cut
        yield start, end
