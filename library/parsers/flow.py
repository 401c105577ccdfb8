"""The running text of a word processor's document. Word, RTF and OpenDocument readers all write to it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .characters import LINE_BREAK, broken_lines, clean, unwrap
from .comments import comment_block
from .document import Block, Content
from .headings import promote_headings
from .inline import TextRun, join_runs
from .plain import text_block
from .table_builder import Merge, check_cells, table_blocks
from .word_fields import EMBEDDED_OBJECT

TWIPS_TOLERANCE = 60  # about a millimetre
_DEEPEST_TABLE = 20


@dataclass
class FlowParagraph:
    runs: list[TextRun]
    style: str = ""  # its name, in lower case
    level: int | None = None  # of a heading, from 1
    marker: str = ""  # its number, or "-"
    depth: int = 0


class CellShape(NamedTuple):
    left: int
    right: int
    continues: bool = False  # the cell above it
    widens: bool = False  # the cell before it


@dataclass
class _OpenTable:
    rows: list[list[tuple[list[Block], CellShape]]] = field(default_factory=list)
    cells: list[list[Block]] = field(default_factory=lambda: [[]])  # of the open row; the last is open
    header_rows: int = 0


class Flow:
    """`nesting` is how many tables a paragraph lies in."""

    def __init__(self, tolerance: int = 0) -> None:
        self.title = ""
        self.asides: list[Block] = []  # notes and text boxes, which follow their paragraph or table
        self._blocks: list[Block] = []
        self._tables: list[_OpenTable] = []
        self._comments: list[tuple[str, str]] = []
        self._tolerance = tolerance  # cell edges that are this close count as one

    def comment(self, blocks: list[Block], author: str) -> None:
        """On the paragraph that is being read."""
        self._comments.append((" ".join(block.text for block in blocks), author))

    def add(self, paragraph: FlowParagraph, nesting: int = 0) -> None:
        text = join_runs(paragraph.runs)
        blocks = self._paragraph_blocks(paragraph, text, in_table=nesting > 0)
        self.asides += [comment_block(words, author, text) for words, author in self._comments]
        self._comments = []
        self._target(nesting).extend(blocks)
        if not nesting:
            self._flush_asides()

    def end_cell(self, nesting: int) -> None:
        self._target(nesting)
        self._tables[-1].cells.append([])

    def end_row(self, nesting: int, shapes: Sequence[CellShape], is_header: bool = False) -> None:
        self._target(nesting)
        table = self._tables[-1]
        cells = table.cells if table.cells[-1] else table.cells[:-1]
        edge, step = shapes[-1].right if shapes else 0, self._tolerance + 1
        extra = [
            CellShape(edge + at * step, edge + (at + 1) * step) for at in range(len(cells) - len(shapes))
        ]
        table.header_rows += is_header and table.header_rows == len(table.rows)
        row: list[tuple[list[Block], CellShape]] = []
        for blocks, shape in zip(cells, [*shapes, *extra], strict=False):
            if shape.widens and row:
                row[-1] = row[-1][0] + blocks, row[-1][1]._replace(right=shape.right)
            else:
                row.append((blocks, shape))
        table.rows.append(row)
        table.cells = [[]]

    def close_tables(self, nesting: int) -> None:
        while len(self._tables) > nesting:
            if any(self._tables[-1].cells):
                self.end_row(len(self._tables), [])
            blocks = self._table_blocks(self._tables.pop())
            (self._tables[-1].cells[-1] if self._tables else self._blocks).extend(blocks)

    def blocks(self) -> list[Block]:
        self.close_tables(0)
        self.asides += [comment_block(words, author) for words, author in self._comments]
        self._flush_asides()
        return [block for block in self._blocks if block.text]

    def content(self) -> Content:
        blocks = self.blocks()
        promote_headings(blocks, numbered=sum(block.kind == "heading" for block in blocks) < 2)
        content = Content(blocks, self.title)
        if unread := sum(block.text.count(EMBEDDED_OBJECT) for block in blocks):
            content.left_out.append(f"embedded objects ({unread})")
        return content

    def _flush_asides(self) -> None:
        self._blocks += self.asides
        self.asides = []

    def _target(self, nesting: int) -> list[Block]:
        nesting = min(nesting, _DEEPEST_TABLE)
        self.close_tables(nesting)
        self._tables += [_OpenTable() for _ in range(nesting - len(self._tables))]
        return self._tables[-1].cells[-1] if nesting else self._blocks

    def _paragraph_blocks(self, paragraph: FlowParagraph, text: str, in_table: bool) -> list[Block]:
        line, marker = unwrap(clean(text.replace(LINE_BREAK, " "))), paragraph.marker
        if not line or paragraph.style.startswith(("toc ", "contents ")):
            return []
        if paragraph.style == "title":
            self.title = self.title or line
            return [Block("heading", line, 1)]
        if paragraph.level and not line.endswith((".", ";", "。")):
            number = f"{marker} " if marker not in ("", "-") else ""
            return [Block("heading", number + line, paragraph.level + bool(self.title))]
        blocks = []
        for line in broken_lines(text):
            if marker:
                blocks.append(Block("item", f"{marker} {line}", paragraph.depth))
            else:  # in a cell, "- 5" is no bullet
                blocks.append(Block("paragraph", line) if in_table else text_block(line))
            blocks[-1].bold, marker = all(run.bold for run in paragraph.runs if run.text.strip()), ""
        return blocks

    def _table_blocks(self, table: _OpenTable) -> list[Block]:
        rows = [row for row in table.rows if row]
        if all(len(row) == 1 for row in rows):  # a frame around ordinary text
            return [block for row in rows for block in row[0][0]]
        edges: list[int] = []
        for edge in sorted({edge for row in rows for _, shape in row for edge in shape[:2]}):
            if not edges or edge - edges[-1] > self._tolerance:
                edges.append(edge)
        check_cells(len(edges) * len(rows))
        # Rows with as many cells as each other have the same columns, even if their edges are out of line.
        even = len({(len(row), bisect_right(edges, row[0][1].left)) for row in rows}) == 1
        grid: list[list[str]] = []
        merges: dict[tuple[int, int], Merge] = {}
        tops: dict[int, int] = {}  # by column, the row at which its latest cell starts
        inner: list[Block] = []  # a table in a cell follows the table that holds it
        for index, row in enumerate(rows):
            texts: list[str] = []
            for blocks, shape in row:
                left = len(texts) if even else max(bisect_right(edges, shape.left) - 1, len(texts))
                width = 1 if even else max(bisect_right(edges, shape.right) - 1 - left, 1)
                inner += [block for block in blocks if block.table]
                text = " ".join([block.text for block in blocks if not block.table])
                texts += [""] * (left - len(texts)) + [text] + [""] * (width - 1)
                if text or not shape.continues or left not in tops:
                    tops[left] = index
                if (height := index - tops[left] + 1) * width > 1:
                    merges[tops[left], left] = Merge(tops[left], left, height, width)
            grid.append(texts)
        marked = table.header_rows if table.header_rows < len(rows) else 0
        return [*table_blocks(grid, merges.values(), marked or None), *inner]
