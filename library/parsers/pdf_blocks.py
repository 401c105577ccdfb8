"""Rows of placed text as paragraphs, lists, headings and tables."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from .characters import CJK, join_lines, mend_hyphens
from .dates import stated_date
from .document import Block, Content, table_block
from .headings import is_numbered_heading, promote_headings
from .pdf_order import Row, flows, remove_running_text, text_of
from .pdf_page import Run, Sheet
from .pdf_tables import table_cells, table_end
from .plain import MARKER, text_block

_LEADER = re.compile(r"(?: ?[.·…_]){5,} ?")
_SYMBOL_BULLET = re.compile("^(?:[\ue000-\uf8ff]|o(?= [A-Z]))")
_CLAUSE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.?|[A-Z]\.|[ivxIVX]+\.")
_WIDE = re.compile(f"[{CJK}]")
_ENDS = (*".!?:。！？：", '."', ".”", ".)")
_LONGEST_HEADING = 160


def read_sheets(sheets: dict[int, Sheet]) -> Content:
    sizes: Counter[float] = Counter()
    for sheet in sheets.values():
        for run in sheet.runs:
            # Prose sets the body size, even where small print in tables outweighs it.
            sizes[round(run.size * 2) / 2] += len(run.text) * (5 if len(run.text) > 50 else 1)
    body_size = max(sizes, key=lambda size: sizes[size], default=10.0)
    running = remove_running_text(sheets, body_size)
    runs = [run for sheet in sheets.values() for run in sheet.runs]
    builder = _Builder(body_size, typewritten=sum(run.monospaced for run in runs) > len(runs) / 2)
    for number, sheet in sheets.items():
        for flow in flows(sheet.runs):
            builder.add_flow([_with_marker_joined(row) for row in flow], number, sheet.scanned)
        builder.asides += [Block("paragraph", text, page=number) for text in sheet.sideways]
    blocks = builder.finish()
    mend_hyphens(blocks)
    promote_headings(blocks)
    title = _take_title(blocks, scanned=any(sheet.scanned for sheet in sheets.values()))
    return Content(blocks, title, stated_date("\n".join(running)))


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


def _with_marker_joined(row: Row) -> Row:
    """A bullet or clause number set off by a tab is no table cell."""
    first = replace(row[0], text=_SYMBOL_BULLET.sub("•", row[0].text))
    if len(row) == 2 and len(first.words) == 1:
        mark = "•" if first.text == "o" else first.text
        numbers_a_heading = mark.isdigit() and len(mark) < 3 and first.bold and row[1].bold
        if MARKER.fullmatch(mark + " ") or _CLAUSE_NUMBER.fullmatch(mark) or numbers_a_heading:
            return [replace(row[1], words=first.words + row[1].words, text=f"{mark} {row[1].text}")]
    return [first, *row[1:]]


def _as_line(row: Row) -> Run:
    longest = max(row, key=lambda run: len(run.text))
    words = [word for run in row for word in run.words]
    return replace(longest, words=words, text=text_of(row), bold=all(run.bold for run in row))


class _Builder:
    def __init__(self, body_size: float, typewritten: bool) -> None:
        self.body_size, self.typewritten = body_size, typewritten
        self.blocks: list[Block] = []
        self.asides: list[Block] = []
        self.heading_sizes: list[tuple[Block, int]] = []
        self.indents: list[float] = []
        self.sizes: dict[int, float] = {}  # of the type, by the id of the block
        self.header = ""  # of the latest table

    def finish(self) -> list[Block]:
        self.blocks += self.asides
        ranked = sorted({size for _, size in self.heading_sizes}, reverse=True)
        for block, size in self.heading_sizes:
            block.level = min(ranked.index(size) + 1, 5)
        return self.blocks

    def add_flow(self, rows: list[Row], page: int, scanned: bool) -> None:
        self.blocks += self.asides
        self.asides = []
        lines = [_as_line(row) for row in rows]
        right = max(line.right for line in lines)
        steps = sorted((below.baseline - above.baseline) / below.size for above, below in pairwise(lines))
        pitch = min(max(steps[len(steps) // 4], 1.1), 2.4) if len(steps) > 1 else 1.4
        index = 0
        while index < len(rows):
            end = index if self._is_code(lines[index]) else table_end(rows, index)
            if end > index:
                self._table(table_cells(rows[index:end]), page, at_top=index == 0)
            else:
                end += 1
                while end < len(rows) and self._runs_on(
                    lines[end - 1], lines[end], end - index, pitch, right, scanned
                ):
                    if not self._is_code(lines[end]) and table_end(rows, end) > end:
                        break
                    end += 1
                self._text(lines[index:end], page, scanned, at_top=index == 0)
            index = end

    def _is_code(self, line: Run) -> bool:
        return line.monospaced and not self.typewritten

    def _runs_on(self, last: Run, line: Run, count: int, pitch: float, right: float, scanned: bool) -> bool:
        """Whether `line` belongs to the block whose `count` lines end with `last`."""
        step = (line.baseline - last.baseline) / max(line.size, last.size)
        if self._is_code(last) and self._is_code(line):
            return step < 3
        ended = last.text.endswith(_ENDS)
        mid_sentence = not ended and line.text[0].islower()
        resized = abs(line.size - last.size) > (0.35 if scanned else 0.08) * last.size
        if step > pitch * (1.6 if mid_sentence else 1.25) or (resized and not (mid_sentence and step < 1.5)):
            return False
        # Would the next word have fitted on the line above?
        first_word = line.size if _WIDE.match(line.text) else line.words[0].right - line.words[0].left
        full = last.right + first_word + 3 * line.size > right
        if MARKER.match(line.text) or _LEADER.search(last.text):
            wrapped = full and last.text[-1].isalpha() and last.text.rpartition(" ")[2] not in ("and", "or")
            return (
                wrapped
                and line.text[0] in "(–0123456789"
                and not last.bold
                and abs(line.left - last.left) < 2
                and count > 1
            )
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

    def _text(self, lines: list[Run], page: int, scanned: bool, at_top: bool) -> None:
        size = lines[0].size
        if all(map(self._is_code, lines)):
            self.blocks.append(Block("code", "\n".join(line.text for line in lines), page=page))
            return
        text = _LEADER.sub(" … ", join_lines([line.text for line in lines])).strip()
        text = text.replace(" ⁄", "⁄")
        if not any(map(str.isalnum, text)):
            return
        block = text_block(text, page=page)
        block.bold = all(line.bold for line in lines)
        large = size > (1.45 if scanned else 1.12) * self.body_size
        named = len(text) <= _LONGEST_HEADING and sum(map(str.isalpha, text)) > max(1, len(text) / 3)
        if (
            large
            and named
            and not text.endswith((".", "。", ","))
            and " … " not in text
            and not text.startswith("•")
        ):
            block.kind = "heading"
            self.heading_sizes.append((block, round(size)))
        elif block.kind == "item":
            self.indents = [
                *(left for left in self.indents if left < lines[0].left - size / 2),
                lines[0].left,
            ]
            block.level = 0 if at_top else min(len(self.indents) - 1, 4)
        elif self._resumes(text, size, page, at_top):
            before = self.blocks[-1]
            joined = join_lines([before.text, text])
            kept = len(before.text) - (joined[len(before.text) - 1] != before.text[-1])
            if joined[kept] == "\xad":  # the broken word stays whole, on the earlier page
                kept += len(joined[kept:].partition(" ")[0])
            before.text, block.text, block.kind = joined[:kept], joined[kept:], "more"
        if block.kind in ("heading", "paragraph"):
            self.indents = []
        if block.text:
            self.blocks.append(block)
            self.sizes[id(block)] = size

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
            if not (text[0].islower() or (broken_off and text.endswith(_ENDS))):
                return False
            self.asides += self.blocks[index + 1 :]
            del self.blocks[index + 1 :]
            return True
        return False

    def _table(self, cells: list[list[str]], page: int, at_top: bool) -> None:
        block = table_block([[_LEADER.sub(" ", cell) for cell in row] for row in cells], page)
        header, _, rest = block.text.partition("\n")
        follows = (
            at_top and self.blocks and self.blocks[-1].text.endswith(" |") and self.blocks[-1].page != page
        )
        if follows and header.count("|") == self.header.count("|"):
            block.kind, block.text = "more", "\n" + (rest if header == self.header else block.text)
        else:
            self.header = header
        if block.text.strip():
            self.blocks.append(block)
