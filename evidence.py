"""Passages, evidence, citations and claims: the chain from a document to a sentence."""

import hashlib
import json
from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

Status = Literal["current", "superseded", "deprecated", "archived", "draft"]


def digest(*parts: Any) -> str:
    """A short stable hash of plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


class Citation(BaseModel):
    """An exact span of one version of a document."""

    document: str
    version: str
    page: int | None = None
    page_label: str | None = None  # the printed page number, where it differs
    start: int
    end: int
    quote: str
    name: str = ""  # what a reader sees: a relative path, a URL or a tool's name
    passage: str = ""  # the key of the evidence around the quote


class Calculation(BaseModel):
    """How code arrived at a figure."""

    expression: str
    result: str  # a plain decimal number
    unit: str = ""  # with its scale, as in "$ million"
    inputs: list[Citation] = []
    input_rows: str = ""  # if there are too many cells to cite: the numbers of all their rows, as in "1-4,9"
    more_rows: list[list[str]] = []  # of a list: the rows that the report has no room for


class Evidence(BaseModel):
    """Text that a report may cite. Only `document` and `text` are needed."""

    document: str
    text: str
    name: str = ""
    title: str = ""
    headings: list[str] = []
    version: str = ""
    page: int | None = None
    page_label: str | None = None  # the printed page number, where it differs
    start: int = 0
    end: int = 0
    score: float = 0.0
    query: str = ""  # if set, `score` is the probability that it answers this
    kind: Literal["document", "web", "tool", "inference"] = "document"
    date: str | None = None  # ISO: the date a document gives itself, or the day a page was fetched
    status: Status = "current"  # of its document
    status_reason: str = ""  # the words or the folder that say so
    comment: bool = False  # a reviewer's remark, which is not the document's own word
    caption: str = ""  # of the table that its rows are from, with the scale
    calculation: Calculation | None = None  # its text states a figure that code computed
    lead: "Evidence | None" = None  # the list lead-in or table header that this text continues

    @model_validator(mode="after")
    def _fill_in(self) -> Self:
        self.name = self.name or self.document
        self.version = self.version or digest(self.text)
        self.end = self.start + len(self.text)
        return self

    @property
    def key(self) -> str:
        return digest(self.document, self.version, self.start, self.end)

    @property
    def notice(self) -> str:
        """The paragraph in which its document says that it is not current, if this text has it."""
        said = self.status_reason.partition("“")[2].strip("…”")
        return next((part for part in self.text.split("\n\n") if said and said in part), "")

    def cite(self, start: int = 0, end: int | None = None) -> Citation:
        """Cite `text[start:end]`."""
        quote = self.text[start:end]
        return Citation(
            document=self.document,
            version=self.version,
            page=self.page,
            page_label=self.page_label,
            start=self.start + start,
            end=self.start + start + len(quote),
            quote=quote,
            name=self.name,
            passage=self.key,
        )


class Passage(Evidence):
    """Evidence from the library: `book.text(p.document)[p.start:p.end] == p.text`."""


class Unread(BaseModel):
    """A file, or one page of it, that could not be read."""

    document: str
    name: str
    reason: str
    page: int | None = None


class Verdict(BaseModel):
    """Whether evidence supports a claim."""

    supported: bool
    score: float
    reason: str
    verdict: Literal["supported", "unsupported", "unchecked"] = "unchecked"


class Claim(BaseModel):
    """One sentence, list item or table row of a report. `text` is plain text, never markup."""

    text: str
    section_id: str = ""
    verdict: Literal["quoted", "supported", "inference", "unsupported", "unchecked"] = "unchecked"
    citations: list[Citation] = []
    reason: str = ""  # why it has this verdict
    # Neighbours with one `block` number are one paragraph, one list item or one table.
    block: int = 0
    form: Literal["sentence", "item", "header", "row"] = "sentence"
    cells: list[str] = []  # of a table's header or row
    cell_passages: list[list[str]] = []  # for each cell, the keys of the passages behind it, where known
    ordered: bool = False  # it is an item of a numbered list
    superseded: bool = False  # its source is an older version, an archive or a draft
    calculation: Calculation | None = None  # of a computed figure. Its inputs are among the citations

    @property
    def digest(self) -> str:
        """Changes with any edit that its verdict does not cover."""
        return digest(self.text, self.cells, self.verdict, [(c.passage, c.quote) for c in self.citations])
