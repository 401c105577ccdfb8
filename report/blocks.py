"""A laid-out report, in no format yet. All text here is plain, and each format escapes it its own way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..evidence import Claim

# Terminal escapes, what XML forbids, and the overrides that make text read in another order.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_ODD_BREAK = re.compile("[\x0b-\x0d\x1c-\x1f\x85\u2028\u2029]")
_ROW = re.compile(r"^\s*\| | \|(?: |$)")
_CELL_BREAK = re.compile(r"(?<!\\)\|")


def printable(text: str) -> str:
    return _ODD_BREAK.sub(" ", _SURROGATE.sub("\ufffd", _UNPRINTABLE.sub("", text)))


def one_line(text: str) -> str:
    return re.sub(r"[ \t\n]+", " ", printable(text))


def without_pipes(text: str) -> str:
    """Table rows, which are stored as "| a | b |", for showing within a line of prose."""
    rows = [
        " · ".join(filter(None, (cell.strip().replace("\\|", "|") for cell in _CELL_BREAK.split(line))))
        if _ROW.search(line)
        else line
        for line in text.split("\n")
    ]
    return "\n".join(rows)


@dataclass
class Span:
    """A run of text. A `cite` holds a reference's number, a `link` an http(s) URL, a `name` a file's name."""

    text: str
    style: Literal["text", "cite", "mark", "source", "name", "link", "detail"] = "text"
    claims: Sequence[Claim] = ()  # what it states, or is the citation or mark of

    def __post_init__(self) -> None:
        self.text = one_line(self.text)


Line = list[Span]


@dataclass
class Heading:
    """Level 1 is the title and 2 a section. Level 3 is a small label, for the close of a short answer."""

    text: str
    level: int

    def __post_init__(self) -> None:
        self.text = one_line(self.text).strip()


@dataclass
class Paragraph:
    line: Line


@dataclass
class Bullets:
    items: list[Line]
    start: int | None = None  # the first number of a numbered list


@dataclass
class TableBlock:
    """Every row, and the header if there is one, has the same number of cells."""

    header: list[Line]
    rows: list[list[Line]]


@dataclass
class Quotation:
    """Text taken word for word from one document."""

    blocks: list[Paragraph | Bullets | TableBlock]
    source: Line


@dataclass
class Reference:
    number: int
    line: Line
    quotes: list[str]  # all that is cited from this place, in quotation marks
    reworded: list[str]  # those of them that the report does not show word for word


@dataclass
class References:
    entries: list[Reference]


@dataclass
class CitedDocument:
    line: Line
    places: list[tuple[int, str]]  # each reference's number, with its heading and page


@dataclass
class SourceList:
    """A long report's references, grouped by document."""

    documents: list[CitedDocument]


@dataclass
class Quotes:
    """The appendix: each reference's number, with all that is cited from it."""

    entries: list[tuple[int, list[str]]]


def as_prose(text: str) -> str:
    """Quoted text, in which only a table's pipes go: `int | str` in a sentence stays."""
    return without_pipes(text) if text.lstrip().startswith("|") else text


Block = Heading | Paragraph | Bullets | TableBlock | Quotation | References | SourceList | Quotes
