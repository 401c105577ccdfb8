"""What every reader makes: blocks, laid out as one clean text."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from ...errors import ReadError
from ...settings import Settings
from .figures import stated_scale, stated_unit
from .tables import Table

# `more` continues the block before it on a new page. `table` holds whole rows, one a line.
Kind = Literal["heading", "paragraph", "item", "table", "code", "more", "comment"]
Problem = tuple[int | None, str]

DAMAGED = "it is damaged, or not the kind of file that its name says"
ENCRYPTED = "it is encrypted: it needs a password"
LONGEST_HEADING = 200
_LOOKS_LIKE_MARKUP = re.compile(r"#{1,6} |```")
_LONGEST_CAPTION = 300
_MOST_NAMED = 8
_BLANK_LINES = re.compile(r"\n\s*\n")


@dataclass
class ReadDocument:
    id: str | None = None
    title: str = ""
    text: str = ""
    date: str | None = None
    pages: list[tuple[int, int]] = field(default_factory=list)  # offset in the text, page number
    problems: list[Problem] = field(default_factory=list)  # page, cause
    tables: list[Table] = field(default_factory=list)
    page_labels: dict[int, str] = field(default_factory=dict)  # printed page numbers, where they differ
    left_out: list[str] = field(default_factory=list)  # on purpose, such as "hidden sheet 'Costs'"
    attachments: list["ReadDocument"] = field(default_factory=list)  # each with its file name as its id


@dataclass(slots=True)
class Block:
    kind: Kind
    text: str  # an item's text starts with its marker
    level: int = 0  # a heading's rank from 1, or an item's depth from 0
    page: int | None = None
    bold: bool = False
    table: Table | None = None
    row_pages: Sequence[int] = ()  # the page of each line of a table


@dataclass
class Content:
    """A reader's result. The title and date are those that the file states outside its text."""

    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    date: str | None = None
    problems: list[Problem] = field(default_factory=list)
    date_is_certain: bool = False  # as an email's is, whatever dates its text gives
    heading_is_title: bool = True  # whether an opening heading names the whole document
    page_labels: dict[int, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    attachments: list["Attachment"] = field(default_factory=list)


Attachment = tuple[str, bytes | Content]  # a file's name, and its bytes or what was read from them


def numbered(noun: str, numbers: list[int], shown: Callable[[int], str] = str) -> str:
    """Such as "rows 3, 7-9", for a notice."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    names = [shown(run[0]) + f"-{shown(run[-1])}" * (len(run) > 1) for run in runs[:_MOST_NAMED]]
    more = sum(map(len, runs[_MOST_NAMED:]))
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(names)}" + f" and {more:,} more" * bool(more)


def check_pages(count: int, settings: Settings) -> None:
    if count > settings.max_pages:
        raise ReadError(f"it has {count:,} pages, over the limit of {settings.max_pages:,} (max_pages)")


def lay_out(blocks: list[Block], title: str = "") -> ReadDocument:
    """The text, with the place of each page and table in it."""
    document = ReadDocument(title=title)
    blocks = list(_comments_last(blocks))
    parts: list[str] = []
    length, previous = 0, ""
    for index, block in enumerate(blocks):
        kind, text = block.kind, block.text
        gap = "\n\n"
        if kind == "heading" and (text == title or _has_body(blocks, index)) and len(text) <= LONGEST_HEADING:
            text = f"{'#' * min(block.level, 6)} {text}"
        elif kind == "code":
            text = "```\n" + _BLANK_LINES.sub("\n", text).replace("```", " ```") + "\n```"
        elif kind == "item":
            text = "  " * block.level + text
            gap = "\n" if previous == "item" else gap
        elif kind == "more":
            gap, kind = "", previous  # type: ignore[assignment]
        elif text[0] in "#`" and _LOOKS_LIKE_MARKUP.match(text):
            text = " " + text  # "# of staff" is no heading
        if parts:
            parts.append(gap)
            length += len(gap)
        for offset, page in _page_starts(block):
            if not document.pages or document.pages[-1][1] != page:
                document.pages.append((length + offset, page))
        if block.table:
            block.table.start, block.table.end = length, length + len(text)
            _take_context(block.table, blocks[max(index - 4, 0) : index], blocks[index + 1 : index + 2])
            document.tables.append(block.table)
        parts.append(text)
        length += len(text)
        previous = kind
    document.text = "".join(parts)
    for table in document.tables:
        table.load(document.text)
    return document


def _comments_last(blocks: list[Block]) -> Iterator[Block]:
    """Comments wait for the end of their section or page, so that they break up no list or sentence."""
    waiting: list[Block] = []
    for block in blocks:
        if block.kind == "comment":
            waiting.append(block)
            continue
        if waiting and block.kind != "more" and (block.kind == "heading" or block.page != waiting[-1].page):
            yield from waiting
            waiting = []
        yield block
    yield from waiting


def _page_starts(block: Block) -> Iterator[tuple[int, int]]:
    if block.row_pages:
        offset = 0
        for line, page in zip(block.text.split("\n"), block.row_pages, strict=True):
            yield offset, page
            offset += len(line) + 1
    elif block.page is not None:
        yield 0, block.page


def _take_context(table: Table, before: list[Block], after: list[Block]) -> None:
    """A table without a caption or scale of its own takes them from the text around it."""
    above: list[str] = []
    for block in reversed(before):
        if block.kind == "table":
            break
        above.append(block.text[-_LONGEST_CAPTION:])
        if len(block.text) > _LONGEST_CAPTION:
            above[-1] = above[-1].rpartition(". ")[2]
            break
    if not table.caption and above:
        # A note in brackets stands under the title that it belongs to.
        table.caption = " ".join(reversed(above[: 1 + above[0].startswith(("(", "（"))]))
    notes = [block.text for block in after if block.kind == "paragraph" and len(block.text) < 120]
    for text in (table.caption, *above, *(note for note in notes if not note.endswith(":"))):
        if not table.scale_note and (scale := stated_scale(text)):
            table.scale, table.scale_note = scale, text
            table.unit = table.unit or stated_unit(text).replace("%", "")


def _has_body(blocks: list[Block], index: int) -> bool:
    """Passages leave headings out, so one with nothing under it is kept as a paragraph."""
    if index + 1 == len(blocks):
        return False
    following = blocks[index + 1]
    return following.kind != "heading" or min(following.level, 6) > blocks[index].level
