"""Rows of placed text as paragraphs, lists, headings and tables."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, takewhile

from .characters import CJK, fix_hyphens, join_lines
from .clauses import open_clauses
from .comments import comment_block
from .dates import stated_date
from .document import Block, Content
from .headings import is_numbered_heading, promote_headings
from .pdf_cells import LEADER
from .pdf_grids import take_grids
from .pdf_lines import whole_text
from .pdf_margins import remove_line_numbers, remove_margins
from .pdf_order import flows
from .pdf_page import Grid, Page, Row, TextRun, joined
from .pdf_rows import NUMBER, plain_rows, remove_typed_rules
from .pdf_tables import find_tables
from .plain import MARKER, text_block
from .table_builder import table_blocks
from .table_headers import is_value

_WIDE = re.compile(f"[{CJK}]")
_ENDS = (*".!?:。！？：", '."', ".”", ".)", ".]")
_SPELT_OUT = re.compile(r"\(\d{2,3}\) [a-z]|\([2-9]\) [a-z]+s\b")  # "thirty / (30) days" is no item
_LAST_LETTER = re.compile(r"[A-Za-z]{3} [A-Za-z]$")
_LONGEST_HEADING = 160


def content_of(pages: dict[int, Page]) -> Content:
    for page in pages.values():
        remove_typed_rules(page)
    body_size = _body_size(run for page in pages.values() for run in page.runs)
    remove_line_numbers(pages)
    margins = remove_margins(pages, body_size)
    runs = [run for page in pages.values() for run in page.runs]
    builder = _Builder(body_size, typewritten=sum(run.monospaced for run in runs) > len(runs) / 2)
    for number, page in pages.items():
        builder.add_page(page, number)
    blocks = builder.finish()
    fix_hyphens(blocks)
    promote_headings(blocks)
    _join_last_letters(blocks)
    title = _take_title(blocks, scanned=any(page.scanned for page in pages.values()))
    content = Content(open_clauses(blocks, builder.leads), title, stated_date("\n".join(margins.lines)))
    content.page_labels = {number: label for number, label in margins.labels.items() if label != str(number)}
    return content


def _body_size(runs: Iterable[TextRun]) -> float:
    sizes: Counter[float] = Counter()
    for run in runs:
        # Prose sets the body size, even where small print in tables outweighs it.
        sizes[round(run.size * 2) / 2] += len(run.text) * (5 if len(run.text) > 50 else 1)
    return max(sizes, key=lambda size: sizes[size], default=10.0)


def _join_last_letters(blocks: list[Block]) -> None:
    """A link's anchor may part a heading's last letter from its word: "Balance Shee t"."""
    parted = [
        block
        for block in blocks
        if (block.bold or block.kind == "heading") and _LAST_LETTER.search(block.text)
    ]
    if parted:
        words = set(re.findall(r"\w+", " ".join(block.text for block in blocks).lower()))
        for block in parted:
            whole = block.text[:-2] + block.text[-1]
            if whole.rpartition(" ")[2].lower() in words:
                block.text = whole


def _take_title(blocks: list[Block], scanned: bool) -> str:
    """The largest opening heading, or a scan's first, as its sizes are rough. A subtitle becomes text."""
    numbered = [block for block in blocks if block.kind == "heading" and is_numbered_heading(block.text)]
    # Alone, "24 Hour Service" is no section 24.
    sections = numbered if len(numbered) > 1 or (numbered and not re.match(r"\d\d", numbered[0].text)) else []
    opening = [block for block in blocks[:3] if block.kind == "heading" and block not in sections]
    if not opening:
        return ""
    title = opening[0] if scanned else min(opening, key=lambda block: block.level)
    levels = Counter(block.level for block in blocks if block.kind == "heading")
    for block in opening:
        if block is not title and levels[block.level] == 1 and (scanned or len(block.text.split()) > 3):
            block.kind = "paragraph"
    return title.text


@dataclass
class _OpenTable:
    """A table that may go on overleaf."""

    grid: Grid
    pages: list[int]  # of its rows


class _Builder:
    def __init__(self, body_size: float, typewritten: bool) -> None:
        self.body_size = self.usual_size = body_size
        self.typewritten = typewritten
        self.blocks: list[Block] = []
        self.asides: list[Block] = []
        self.heading_sizes: list[tuple[Block, int]] = []
        self.indents: list[float] = []
        # By the id of the block:
        self.sizes: dict[int, float] = {}  # of its type
        self.leads: dict[int, str] = {}  # the emphasised words after its number
        self.tables: dict[int, _OpenTable] = {}
        self.comments: list[Block] = []

    def finish(self) -> list[Block]:
        ranked = sorted({size for _, size in self.heading_sizes}, reverse=True)
        for block, size in self.heading_sizes:
            block.level = min(ranked.index(size) + 1, 5)
        blocks: list[Block] = []
        comments = self.comments[::-1]
        for block in self.blocks + self.asides:
            while comments and block.kind != "more" and (comments[-1].page or 0) < (block.page or 0):
                blocks.append(comments.pop())
            if table := self.tables.get(id(block)):
                grid = table.grid
                blocks += table_blocks(grid.rows, grid.merges, grid.header_rows, pages=table.pages)
            else:
                blocks.append(block)
        return blocks + comments[::-1]

    def add_page(self, page: Page, number: int) -> None:
        prose = [run for run in page.runs if len(run.text) > 50]
        # A page may be printed at a larger scale than the rest.
        self.body_size = max(self.usual_size, _body_size(prose) if len(prose) > 4 else 0)
        take_grids(page)
        for flow in flows(page.runs):
            self._flow(plain_rows(flow), page, number)
        self.asides += [Block("paragraph", text, page=number) for text in page.sideways]
        self.comments += [
            comment_block(comment.text, comment.author, whole_text([comment.subject]), number)
            for comment in page.comments
        ]

    def _flow(self, rows: list[Row], page: Page, number: int) -> None:
        self.blocks += self.asides
        self.asides = []
        rows = [part for row in rows for part in _with_grids_apart(row)]
        lines = [joined(row) for row in rows]
        ends = sorted(line.right for line in lines if len(line.words) > 6)
        right = ends[len(ends) * 4 // 5] if len(ends) > 9 else max(line.right for line in lines)
        steps = sorted((below.baseline - above.baseline) / below.size for above, below in pairwise(lines))
        pitch = min(max(steps[len(steps) // 4], 1.1), 2.4) if len(steps) > 1 else 1.4
        cells = [
            [line] if self._is_code(line) or line.is_field else row
            for row, line in zip(rows, lines, strict=True)
        ]
        tables = {found.start: (found.end, found.grids) for found in find_tables(cells, page.drawing)}
        tables |= {at: (at + 1, [line.grid]) for at, line in enumerate(lines) if line.grid}
        index = 0
        while index < len(rows):
            end, grids = tables.get(index, (index + 1, []))
            for grid in grids:
                self._table(grid, number, at_top=index == 0 and len(grids) == 1)
            if not grids:
                while (
                    end < len(rows)
                    and end not in tables
                    and self._runs_on(lines[end - 1], lines[end], end - index, pitch, right, page.scanned)
                ):
                    end += 1
                set_off = (
                    index > 0 and lines[index].baseline - lines[index - 1].baseline > 3.2 * lines[index].size
                )
                self._text(lines[index:end], number, page.scanned, at_top=index == 0, after_gap=set_off)
            index = end

    def _is_code(self, line: TextRun) -> bool:
        return line.monospaced and not self.typewritten

    def _runs_on(
        self, last: TextRun, line: TextRun, count: int, pitch: float, right: float, scanned: bool
    ) -> bool:
        """Whether `line` belongs to the block whose `count` lines end with `last`."""
        step = (line.baseline - last.baseline) / max(line.size, last.size)
        if self._is_code(last) and self._is_code(line):
            return step < 3
        ended = last.text.endswith(_ENDS)
        if last.is_field or line.is_field:
            return not ended and step < 2.5 and line.text[0].islower()
        if count == 1 and NUMBER.fullmatch(last.text) and line.left > last.right:  # set lower than its number
            return step < 1.5
        mid_sentence = not ended and line.text[0].islower()
        resized = abs(line.size - last.size) > (0.35 if scanned else 0.08) * last.size
        if step > pitch * (1.6 if mid_sentence else 1.25) or (resized and not (mid_sentence and step < 1.5)):
            return False
        # Would the next word have fitted on the line above?
        first_word = line.size if _WIDE.match(line.text) else line.words[0].right - line.words[0].left
        full = last.right + first_word + 3 * line.size > right
        if MARKER.match(line.text) or NUMBER.fullmatch(line.words[0].text) or LEADER.search(last.text):
            wrapped = full and last.text[-1].isalpha() and last.text.rpartition(" ")[2] not in ("and", "or")
            in_line = abs(line.left - last.left) < 2 and count > 1
            goes_on = len(line.words) > 1 and line.words[1].text[0].islower() and not line.text[1].isalpha()
            return wrapped and line.text[0] in "(–0123456789" and not last.bold and (in_line or goes_on)
        if mid_sentence:
            return True
        if count == 1 and (
            (last.bold and not line.bold and not full) or (is_numbered_heading(last.text) and not full)
        ):
            return False
        if last.size > 1.15 * self.body_size and not scanned:
            return not ended
        indented = line.left > last.left + 0.7 * line.size and count > 1
        starts_anew = ended and (indented or (line.bold and not last.bold) or self._is_code(line))
        return (full or last.text.endswith(",")) and not starts_anew

    def _text(self, lines: list[TextRun], page: int, scanned: bool, at_top: bool, after_gap: bool) -> None:
        size = lines[0].size
        if all(map(self._is_code, lines)):
            self.blocks.append(Block("code", "\n".join(whole_text([line.text]) for line in lines), page=page))
            return
        text = LEADER.sub(" … ", whole_text([line.text for line in lines])).strip()
        text = text.replace(" ⁄", "⁄")
        if not any(map(str.isalnum, text)):
            return
        block = text_block(text, page=page)
        if block.kind == "paragraph" and NUMBER.fullmatch(text.partition(" ")[0]):
            block.kind = "item"
        block.bold = all(line.bold and not line.is_field for line in lines)
        large = size > (1.45 if scanned else 1.12) * self.body_size
        named = len(text) <= _LONGEST_HEADING and sum(map(str.isalpha, text)) > max(1, len(text) / 3)
        if (
            large
            and named
            and not text.endswith((".", "。", ","))
            and " … " not in text
            and not text.startswith(("•", "[deleted: "))
            and not lines[0].is_field
        ):
            block.kind = "heading"
            self.heading_sizes.append((block, round(size)))
        elif block.kind == "item" and not (_SPELT_OUT.match(text) and self._broke_off()):
            self.indents = [
                *(left for left in self.indents if left < lines[0].left - size / 2),
                lines[0].left,
            ]
            block.level = 0 if at_top else min(len(self.indents) - 1, 4)
        elif not lines[0].is_field and self._resumes(text, size, page, at_top or after_gap):
            before = self.blocks[-1]
            whole = " " * before.text.startswith(" ") + join_lines([before.text, text])
            kept = len(before.text) - (whole[len(before.text) - 1] != before.text[-1])
            if whole[kept] == "\xad":  # the broken word stays whole, on the earlier page
                kept += len(whole[kept:].partition(" ")[0])
            before.text, block.text, block.kind = whole[:kept], whole[kept:], "more"
        if block.kind in ("heading", "paragraph"):
            self.indents = []
        if block.text:
            self.blocks.append(block)
            self.sizes[id(block)] = size
            self.leads[id(block)] = _lead(lines[0])

    def _broke_off(self) -> bool:
        last = self.blocks[-1].text.rpartition(" ")[2] if self.blocks else ""
        return last.isalpha() and last.islower() and last not in ("and", "or")

    def _resumes(self, text: str, size: float, page: int, at_top: bool) -> bool:
        """Whether `text` finishes a sentence from the last column or page. Sets aside a figure between."""
        for index in range(len(self.blocks) - 1, max(len(self.blocks) - 12, -1), -1):
            before = self.blocks[index]
            adjacent = index == len(self.blocks) - 1
            if (
                abs(size - self.sizes.get(id(before), 0))
                > (0.15 if adjacent and before.page != page else 0.05) * size
            ):
                if before.page != page or not text[0].islower():
                    return False
                continue
            if not at_top or before.kind not in ("paragraph", "item", "more") or before.text.endswith(_ENDS):
                return False
            broken_off = len(before.text) > 70 and (before.text[-1].isalpha() or before.text[-1] in ",，")
            goes_on = (
                adjacent
                and self._broke_off()
                and (_SPELT_OUT.match(text) or (broken_off and len(text) > 45 and not text.istitle()))
            )
            if not (text[0].islower() or goes_on or (broken_off and text.endswith(_ENDS))):
                return False
            self.asides += self.blocks[index + 1 :]
            del self.blocks[index + 1 :]
            return True
        return False

    def _table(self, grid: Grid, page: int, at_top: bool) -> None:
        before = self.tables.get(id(self.blocks[-1])) if self.blocks and at_top else None
        if before and before.pages[-1] == page - 1 and _goes_on(before.grid, grid):
            skipped = _repeated_rows(before.grid, grid)
            offset = len(before.grid.rows) - skipped
            before.grid.merges += [
                one._replace(row=one.row + offset) for one in grid.merges if one.row >= skipped
            ]
            before.grid.rows += grid.rows[skipped:]
            before.pages += [page] * (len(grid.rows) - skipped)
        else:
            self.blocks.append(Block("table", "", page=page))
            self.tables[id(self.blocks[-1])] = _OpenTable(grid, [page] * len(grid.rows))


def _with_grids_apart(row: Row) -> list[Row]:
    if len(row) == 1 or not any(run.grid for run in row):
        return [row]
    return [[run] for run in row]


def _lead(line: TextRun) -> str:
    start = next((at for at, word in enumerate(line.words[:3]) if NUMBER.fullmatch(word.text)), -1) + 1
    return " ".join(word.text for word in takewhile(lambda word: word.emphasised, line.words[start:]))


def _repeated_rows(first: Grid, second: Grid) -> int:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(first.rows, second.rows[:6], strict=False))
    return len(list(same))


def _goes_on(first: Grid, second: Grid) -> bool:
    """Whether the table at the top of a page is the rest of the last one: it has the same header, or none."""
    if len(first.lefts) != len(second.lefts):
        return False
    if repeated := _repeated_rows(first, second):
        return repeated >= (second.header_rows or 1)
    in_line = all(abs(a - b) < 30 for a, b in zip(first.lefts, second.lefts, strict=True))
    had_figures, has_figures = (any(map(is_value, row[1:])) for row in (first.rows[-1], second.rows[0]))
    return (
        in_line and not second.header_rows and (has_figures or not had_figures or not any(second.rows[0][1:]))
    )
