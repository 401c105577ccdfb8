"""PowerPoint 97-2003 decks (.ppt). Records are named as in Microsoft's specification [MS-PPT]."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...errors import ReadError
from ...settings import Settings
from .characters import clean, unwrap
from .comments import comment_block
from .compound_file import CompoundFile, code_units, reporting_damage, uint
from .decks import Slide, deck_content
from .document import ENCRYPTED, Block, Content
from .inline import Position, TextRun, join_runs
from .numbering import DEEPEST_LEVEL
from .table_builder import Merge, check_cells, table_blocks

_SLIDE_ATOM, _SLIDE_PERSIST, _SHOW_INFO, _SLIDE_LIST, _PLACEHOLDER = 0x03EF, 0x03F3, 0x03F9, 0x0FF0, 0x0BC3
_TEXT_REFERENCE, _TEXT_HEADER, _TEXT_CHARS, _TEXT_STYLE, _TEXT_BYTES = 0x0F9E, 0x0F9F, 0x0FA0, 0x0FA1, 0x0FA8
_FONT, _STRING, _TAG_DATA, _COMMENT = 0x0FB7, 0x0FBA, 0x138B, 0x2EE0
_GROUP, _SHAPE, _TEXT_BOX, _CHILD_ANCHOR, _MORE_OPTIONS = 0xF003, 0xF004, 0xF00D, 0xF00F, 0xF122
_ENCRYPTED_TOKEN, _TABLE_OPTION = 0xF3D1C4DF, 0x039F
_FURNITURE = (7, 8, 9, 10)  # date, slide number, footer, header
_TITLES, _BODIES = (0, 6), (1, 7, 8)
# The optional fields of a run's formatting, in their order: the bits that announce each, and its size.
_TAB_STOPS = 0x100000
_PARAGRAPH_FIELDS = (
    *((0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2)),
    *(
        (0x4000, 2),
        (0x100, 2),
        (0x400, 2),
        (0x8000, 2),
        (_TAB_STOPS, 2),
        (0x10000, 2),
        (0xE0000, 2),
        (0x200000, 2),
    ),
)
_STYLE, _TYPEFACE, _SYMBOL_FACE, _OFFSET = 0xFFFF, 0x10000, 0x800000, 0x80000
_CHARACTER_FIELDS = (
    *((_STYLE, 2), (_TYPEFACE, 2), (0x200000, 2), (0x400000, 2)),
    *((_SYMBOL_FACE, 2), (0x20000, 2), (0x40000, 4), (_OFFSET, 2)),
)
_DEEPEST = 50


class _Record(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    data: bytes

    def children(self) -> Iterator["_Record"]:
        at = 0
        while self.is_container and at + 8 <= len(self.data):
            yield (child := _record(self.data, at))
            at += 8 + len(child.data)

    def find(self, *kinds: int, depth: int = 0) -> Iterator["_Record"]:
        """The nearest records of these kinds within this one."""
        for child in self.children():
            if child.kind in kinds:
                yield child
            elif depth < _DEEPEST:
                yield from child.find(*kinds, depth=depth + 1)


def _record(data: bytes, at: int) -> _Record:
    head, kind, size = struct.unpack_from("<2HI", data, at)
    return _Record(kind, head >> 4, head & 15 == 15 or kind == _TAG_DATA, data[at + 8 : at + 8 + size])


def read_binary_slides(data: bytes, settings: Settings) -> Content:
    with reporting_damage():
        deck = _Deck(CompoundFile(data))
        return deck_content(deck.slides, deck.slide, settings)


def _texts(records: Iterator[_Record]) -> list[list[_Record]]:
    """A text is a header and the records that follow it."""
    texts: list[list[_Record]] = []
    for record in records:
        if record.kind == _TEXT_HEADER:
            texts.append([])
        if texts:
            texts[-1].append(record)
    return texts


def _format_runs(
    data: bytes, at: int, length: int, skip: int, layout: tuple[tuple[int, int], ...]
) -> tuple[list[tuple[int, dict[int, int]]], int]:
    """Where each run starts, with its fields by their bits (the depth under 0), and where the list ends."""
    runs, start = [], 0
    while start <= length and at + 8 + skip <= len(data):
        count, mask = uint(data, at, 4), uint(data, at + 4 + skip, 4)
        fields = {0: uint(data, at + 4, 2)} if skip else {}
        at += 8 + skip
        for bits, size in layout:
            if mask & bits:
                fields[bits] = int.from_bytes(data[at : at + size], "little")
                at += size + (4 * fields[bits] if skip and bits == _TAB_STOPS else 0)
        if skip and not mask & 1:  # the bullet is the master's
            fields.pop(0xF, None)
        runs.append((start, fields))
        start += count
    return runs or [(0, {})], at


class _Deck:
    def __init__(self, file: CompoundFile) -> None:
        self.stream, user = file.read("PowerPoint Document"), file.read("Current User")
        if uint(user, 12, 4) == _ENCRYPTED_TOKEN or "EncryptedSummary" in file.paths:
            raise ReadError(ENCRYPTED)
        self.offsets: dict[int, int] = {}
        edit, seen = uint(user, 16, 4), set()
        document_id = uint(self.stream, edit + 24, 4)
        while edit and edit not in seen:  # each save appends its changes, and the latest counts
            seen.add(edit)
            self._read_directory(_record(self.stream, uint(self.stream, edit + 20, 4)).data)
            edit = uint(self.stream, edit + 16, 4)
        document = _record(self.stream, self.offsets[document_id])
        self.fonts = {
            font.instance: code_units(font.data[:64]).partition("\0")[0] for font in document.find(_FONT)
        }
        lists: dict[int, list[list[_Record]]] = {}  # for each page, its entry and the texts of its outline
        for listing in document.find(_SLIDE_LIST):
            pages = lists.setdefault(listing.instance, [])
            for record in listing.children():
                pages += [[]] if record.kind == _SLIDE_PERSIST or not pages else []
                pages[-1].append(record)
        self.slides = lists.get(0, [])
        self.notes = {uint(page[0].data, 12, 4): page for page in lists.get(2, [])}

    def _read_directory(self, data: bytes) -> None:
        at = 0
        while at < len(data):
            count, first = divmod(uint(data, at, 4), 1 << 20)
            for index, offset in enumerate(struct.unpack_from(f"<{count}I", data, at + 4)):
                self.offsets.setdefault(first + index, offset)
            at += 4 + 4 * count

    def slide(self, entry: list[_Record], is_notes: bool = False) -> Slide | None:
        with reporting_damage():
            page = _record(self.stream, self.offsets[uint(entry[0].data, 0, 4)])
            if not is_notes and any(uint(info.data, 10, 2) & 4 for info in page.find(_SHOW_INFO)):
                return None
            slide = Slide()
            self._add_shapes(page, _texts(iter(entry)), slide, 0)
            for atom in () if is_notes else page.find(_SLIDE_ATOM):
                if (notes := self.notes.get(uint(atom.data, 16, 4))) and (found := self.slide(notes, True)):
                    slide.blocks += found.blocks
            for comment in page.find(_COMMENT):
                parts = {
                    part.instance: part.data.decode("utf-16-le", "replace") for part in comment.find(_STRING)
                }
                slide.blocks.append(comment_block(parts.get(1, ""), parts.get(0, "")))
            return slide

    def _add_shapes(self, parent: _Record, outline: list[list[_Record]], slide: Slide, depth: int) -> None:
        for shape in parent.find(_GROUP, _SHAPE):
            if shape.kind == _GROUP:
                if _is_table(shape):
                    slide.blocks += self._table(shape, outline)
                elif depth < _DEEPEST:
                    self._add_shapes(shape, outline, slide, depth + 1)
            elif not any(holder.data[4] in _FURNITURE for holder in shape.find(_PLACEHOLDER)):
                role, blocks = self._text(shape, outline)
                if role in _TITLES and not slide.title:
                    slide.title = " ".join(block.text for block in blocks)
                else:
                    slide.blocks += blocks

    def _table(self, group: _Record, outline: list[list[_Record]]) -> list[Block]:
        """A table is a group of boxes and lines. The boxes' edges give the rows, columns and merges."""
        cells = []
        for shape in group.find(_SHAPE):
            for anchor in shape.find(_CHILD_ANCHOR):
                left, top, right, bottom = struct.unpack_from("<4i", anchor.data)
                if right - left > 1 and bottom - top > 1:
                    text = " ".join(block.text for block in self._text(shape, outline)[1])
                    cells.append((left, top, right, bottom, text))
        lefts, tops = (sorted({cell[side] for cell in cells}) for side in (0, 1))
        check_cells(len(lefts) * len(tops))
        grid = [[""] * len(lefts) for _ in tops]
        merges = []
        for left, top, right, bottom, text in cells:
            row, column = bisect_right(tops, top) - 1, bisect_right(lefts, left) - 1
            grid[row][column] = grid[row][column] or text
            merges.append(
                Merge(
                    row, column, bisect_right(tops, bottom - 2) - row, bisect_right(lefts, right - 2) - column
                )
            )
        return table_blocks(grid, merges)

    def _text(self, shape: _Record, outline: list[list[_Record]]) -> tuple[int | None, list[Block]]:
        """The kind of a shape's text, and its paragraphs."""
        records = [record for box in shape.find(_TEXT_BOX) for record in box.children()]
        parts = {record.kind: record.data for record in records}
        if _TEXT_REFERENCE in parts:
            parts = {record.kind: record.data for record in outline[uint(parts[_TEXT_REFERENCE], 0, 4)]}
        text = code_units(parts.get(_TEXT_CHARS, b"")) or parts.get(_TEXT_BYTES, b"").decode("latin-1")
        if not text:
            return None, []
        role, styles = uint(parts[_TEXT_HEADER], 0, 4), parts.get(_TEXT_STYLE, b"")
        paragraphs, at = _format_runs(styles, 0, len(text), 2, _PARAGRAPH_FIELDS)
        lines: list[tuple[int, list[TextRun]]] = [(0, [])]
        characters = _format_runs(styles, at, len(text), 0, _CHARACTER_FIELDS)[0]
        for (start, fields), (end, _) in pairwise([*characters, (len(text), {})]):
            for index, part in enumerate(text[start:end].split("\r")):
                lines += [(start, [])] if index else []
                lines[-1][1].append(self._run(part, fields))
                start += len(part) + 1
        blocks = []
        for start, runs in lines:
            fields = paragraphs[bisect_right(paragraphs, start, key=lambda run: run[0]) - 1][1]
            if line := unwrap(clean(join_runs(runs))):
                is_item = role not in _TITLES and fields.get(0xF, role in _BODIES) & 1
                depth = min(fields.get(0, 0), DEEPEST_LEVEL)
                blocks.append(Block("item", f"- {line}", depth) if is_item else Block("paragraph", line))
        return role, blocks

    def _run(self, units: str, fields: dict[int, int]) -> TextRun:
        text = units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        offset = fields.get(_OFFSET, 0)
        position: Position = "" if not offset else "raised" if offset < 0x8000 else "lowered"
        moved = "\uf000" <= text.strip()[:1] <= "\uf0ff" and _SYMBOL_FACE in fields
        return TextRun(
            text, position, font=self.fonts.get(fields.get(_SYMBOL_FACE if moved else _TYPEFACE, -1), "")
        )


def _is_table(group: _Record) -> bool:
    first = next(group.children(), group)
    return any(
        uint(options.data, 6 * at, 2) & 0x3FFF == _TABLE_OPTION and uint(options.data, 6 * at + 2, 4) & 1
        for options in first.children()
        if options.kind == _MORE_OPTIONS
        for at in range(options.instance)
    )
