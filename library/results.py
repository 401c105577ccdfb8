"""What a library takes and gives."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel

from ..evidence import Passage, Status, Unread

# Absolute files and folders, or document ids. None is the whole library, and an empty one is nothing.
Scope = Sequence[str] | None
Progress = Callable[[str, int, int], None]  # stage, done, total


class SyncResult(BaseModel):
    """The documents under the given paths, by what happened to them."""

    added: list[str] = []
    updated: list[str] = []
    removed: list[str] = []
    unchanged: list[str] = []
    failed: list[Unread] = []
    left_out: list[Unread] = []  # on purpose: hidden sheets, rows and slides, and sourcebook's own reports
    unembedded: int = 0  # passages that still wait for vectors


class DocumentInfo(BaseModel):
    document: str
    name: str  # relative, and unique in the library
    title: str
    version: str
    date: str | None = None
    pages: int = 0  # the last page with text; 0 if it has no pages
    passages: int = 0
    path: str  # its file
    id: str = ""  # stays the same when the file is edited, renamed or moved
    earlier_versions: list[str] = []  # that earlier releases' readers made of the same bytes
    file_name: str = ""
    folder: str = ""  # from the folder that was added, itself included, down to the file
    organisations: list[str] = []  # named on its first page, the issuer first
    aliases: list[str] = []  # their names without a legal form, and their tickers
    period_end: str | None = None  # of the period that it reports on
    fiscal_year: int | None = None  # as its issuer counts
    quarter: int | None = None
    years: list[int] = []  # that people may call it by: its fiscal year or date, and those in its name
    status: Status = "current"
    status_reason: str = ""  # the words or the folder that say so


class TableInfo(BaseModel):
    """A table without its rows."""

    document: str
    name: str
    title: str  # of its document
    version: str
    start: int
    end: int
    page: int | None
    headings: list[str]
    caption: str
    columns: list[list[str]]  # each column's headers, from the top
    rows: int
    unit: str
    scale: int


class Hop(BaseModel):
    """A passage, and the entities that were followed to reach it."""

    passage: Passage
    via: list[str] = []


class Community(BaseModel):
    """Entities that are named together, with sentences that say what they are about."""

    title: str
    entities: list[str]
    documents: int
    summary: list[Passage]
