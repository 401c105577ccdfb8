"""What every reader makes: blocks, laid out as one clean text."""

import re
from dataclasses import dataclass, field
from typing import Literal

from ...errors import ReadError
from ...settings import Settings

# `more` continues the block before it on a new page. `table` holds whole rows, one a line.
Kind = Literal["heading", "paragraph", "item", "table", "code", "more"]
Problem = tuple[int | None, str]

LONGEST_HEADING = 200
_LOOKS_LIKE_MARKUP = re.compile(r"#{1,6} |```")
_BLANK_LINES = re.compile(r"\n\s*\n")


@dataclass
class ReadDocument:
    id: str | None = None
    title: str = ""
    text: str = ""
    date: str | None = None
    pages: list[tuple[int, int]] = field(default_factory=list)  # offset in the text, page number
    problems: list[Problem] = field(default_factory=list)  # page, cause


@dataclass(slots=True)
class Block:
    kind: Kind
    text: str  # an item's text starts with its marker
    level: int = 0  # a heading's rank from 1, or an item's depth from 0
    page: int | None = None
    bold: bool = False


@dataclass
class Content:
    """A reader's result. The title and date are those that the file states outside its text."""

    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    date: str | None = None
    problems: list[Problem] = field(default_factory=list)
    heading_is_title: bool = True  # whether an opening heading names the whole document


def check_pages(count: int, settings: Settings) -> None:
    if count > settings.max_pages:
        raise ReadError(f"it has {count:,} pages, over the limit of {settings.max_pages:,} (max_pages)")


def table_block(rows: list[list[str]], page: int | None = None) -> Block:
    """A bar inside a cell becomes a broken bar, so that the columns stay in line."""
    cells = ([" ".join(cell.split()).replace("|", "¦") for cell in row] for row in rows)
    return Block("table", "\n".join(f"| {' | '.join(row)} |" for row in cells if any(row)), page=page)


def has_figures(row: list[str]) -> bool:
    return any(cell and not any(map(str.isalpha, cell)) for cell in row)


def with_one_header(rows: list[list[str]]) -> list[list[str]]:
    """Joins a header that takes two rows, since passages carry only the first."""
    if len(rows) < 3 or has_figures(rows[0] + rows[1]) or not has_figures(rows[2]):
        return rows
    grouped = not all(rows[0][1:]) and all(rows[1])
    wrapped = (
        not all(rows[1]) and sum(bool(b) and has_figures([c]) for b, c in zip(*rows[1:3], strict=True)) > 2
    )
    if not (grouped or wrapped):
        return rows
    return [[f"{above} {below}".strip() for above, below in zip(*rows[:2], strict=True)], *rows[2:]]


def lay_out(blocks: list[Block], title: str = "") -> tuple[str, list[tuple[int, int]]]:
    """The text, and the offset at which each page starts."""
    parts: list[str] = []
    pages: list[tuple[int, int]] = []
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
        if block.page is not None and (not pages or pages[-1][1] != block.page):
            pages.append((length, block.page))
        parts.append(text)
        length += len(text)
        previous = kind
    return "".join(parts), pages


def _has_body(blocks: list[Block], index: int) -> bool:
    """Passages leave headings out, so one with nothing under it is kept as a paragraph."""
    if index + 1 == len(blocks):
        return False
    following = blocks[index + 1]
    return following.kind != "heading" or min(following.level, 6) > blocks[index].level
