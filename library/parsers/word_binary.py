"""Word 97-2003 documents (.doc), read as if every tracked change were accepted."""

import re
import struct

from ...settings import Settings
from .characters import LINE_BREAK
from .compound_file import reporting_damage, uint
from .dates import stated_date
from .document import Block, Content
from .flow import TWIPS_TOLERANCE, CellShape, Flow, FlowParagraph
from .inline import Position, TextRun
from .numbering import DEEPEST_LEVEL, Counters
from .symbol_fonts import from_symbol_font
from .word_binary_file import TABLE_DEFINITION, Properties, Style, WordFile, properties
from .word_fields import WordField

# Character properties
_DELETED, _BOLD, _STRUCK, _HIDDEN, _DOUBLE_STRUCK = 0x0800, 0x0835, 0x0837, 0x083C, 0x2A53
_POSITION, _CHARACTER_STYLE, _FONT, _DATA_OFFSET, _SYMBOL = 0x2A48, 0x4A30, 0x4A4F, 0x6A03, 0x6A09
# Paragraph properties
_IN_TABLE, _ROW_END, _INNER_CELL_END, _INNER_ROW_END, _NESTING = 0x2416, 0x2417, 0x244B, 0x244C, 0x6649
_LIST_LEVEL, _LIST, _OUTLINE_LEVEL, _HEADER_ROW = 0x260A, 0x460B, 0x2640, 0x3404

# For each story of notes: its list of marks, the size of a mark's record, and its list of texts.
_NOTES = {"footnotes": (2, 2, 3), "endnotes": (46, 2, 47), "comments": (4, 30, 5)}
_SHAPES, _BOXES = 40, 56
_POSITIONS: dict[int, Position] = {1: "raised", 2: "lowered"}
_BUILT_IN = {62: "title"} | {19 + at: f"toc {at + 1}" for at in range(9)}
_PARAGRAPH = re.compile("[^\r\x07\x0c]*[\r\x07\x0c]?")
_PIECE = re.compile("[\x01\x02\x05\x08\x13-\x15]|[^\x01\x02\x05\x08\x13-\x15]+")
_CHARACTERS = str.maketrans({"\x0b": LINE_BREAK, "\x0e": LINE_BREAK, "\x1e": "-", "\t": " "})


def read_binary_word(data: bytes, settings: Settings) -> Content:
    with reporting_damage():
        reader = _Reader(WordFile(data))
        flow = reader.read(reader.file.stories["main"])
        while reader.asides:  # such as a text box in a group of shapes
            reader.add_aside(next(iter(reader.asides)), flow)
        content = flow.content()
        content.left_out += ["hidden text"] * reader.has_hidden_text
        margins = reader.read(reader.file.stories["headers"]).blocks()
        content.date = stated_date("\n".join(block.text for block in margins))
        return content


def _number(found: Properties, sprm: int, default: int = 0) -> int:
    return int.from_bytes(found[sprm], "little") if sprm in found else default


class _Reader:
    def __init__(self, file: WordFile) -> None:
        self.file = file
        self.fonts = dict(enumerate(file.fonts()))
        self.lists = dict(enumerate(file.lists(), 1))
        self.counters = Counters()
        self.fields: list[WordField] = []
        self.has_hidden_text = False
        self.asides: dict[int, tuple[range, str | None]] = {}  # by position: its text, and a comment's author
        self._find_notes()
        self._find_boxes()

    def _find_notes(self) -> None:
        file, authors = self.file, dict(enumerate(self.file.authors()))
        for story, (marks, size, texts) in _NOTES.items():
            bounds = file.plc(file.part(texts), 0)[0]
            for mark, record, start, end in zip(
                *file.plc(file.part(marks), size), bounds, bounds[1:], strict=False
            ):
                author = authors.get(uint(record, 20, 2), "") if story == "comments" else None
                self.asides[mark] = file.stories[story][start:end], author

    def _find_boxes(self) -> None:
        file = self.file
        anchors = {shape[:4]: mark for mark, shape in zip(*file.plc(file.part(_SHAPES), 26), strict=False)}
        bounds, boxes = file.plc(file.part(_BOXES), 22)
        for index, box in enumerate(boxes[:-1]):
            if not uint(box, 8, 2):  # or else it is left over from a deleted box
                text = file.stories["boxes"][bounds[index] : bounds[index + 1]]
                self.asides[anchors.get(box[14:18], -1 - index)] = text, None

    def add_aside(self, position: int, flow: Flow) -> None:
        text, author = self.asides.pop(position)
        blocks: list[Block] = self.read(text).blocks()
        if author is None:
            flow.asides += blocks
        else:
            flow.comment(blocks, author)

    def read(self, story: range) -> Flow:
        flow = Flow(TWIPS_TOLERANCE)
        outer, self.fields = self.fields, []
        runs: list[TextRun] = []
        for match in _PARAGRAPH.finditer(self.file.text, story.start, story.stop):
            if not match[0]:
                continue
            start, end = match.span()
            index, own = self.file.paragraph(end - 1)
            style = self.file.styles.get(index, Style())
            found = style.properties | own
            nesting = _number(found, _NESTING) or _number(found, _IN_TABLE)
            if nesting and (_number(found, _ROW_END) or _number(found, _INNER_ROW_END)):
                flow.end_row(nesting, _cell_shapes(found), bool(_number(found, _HEADER_ROW)))
                continue
            is_deleted = False
            for first, last, packed in self.file.runs(start, end):
                look = properties(packed)
                if not (is_deleted := bool(_number(look, _DELETED) & 1)):
                    runs += self._run(first, last, style, look, flow)
            ends_cell = nesting and (match[0][-1] == "\x07" or _number(found, _INNER_CELL_END))
            if is_deleted and not ends_cell and end < story.stop:  # its paragraph mark was deleted
                continue
            flow.add(self._paragraph(runs, style, found), nesting)
            runs = []
            if ends_cell:
                flow.end_cell(nesting)
        self.fields = outer
        return flow

    def _paragraph(self, runs: list[TextRun], style: Style, found: Properties) -> FlowParagraph:
        outline = style.built_in if 1 <= style.built_in <= 9 else _number(found, _OUTLINE_LEVEL, 9) + 1
        paragraph = FlowParagraph(
            runs, _BUILT_IN.get(style.built_in, style.name), outline if outline < 10 else None
        )
        if listing := self.lists.get(_number(found, _LIST)):
            paragraph.depth = depth = min(_number(found, _LIST_LEVEL), DEEPEST_LEVEL)
            restart = listing.restarts.pop(depth, None)
            paragraph.marker = self.counters.next_marker(listing.list_id, listing.levels, depth, restart)
        return paragraph

    def _run(self, start: int, end: int, style: Style, own: Properties, flow: Flow) -> list[TextRun]:
        styled = style.properties
        if _CHARACTER_STYLE in own:
            styled = styled | self.file.styles.get(_number(own, _CHARACTER_STYLE), Style()).properties
        found = styled | own

        def is_on(sprm: int) -> bool:
            """0x80 means as in the style, and 0x81 the opposite."""
            state = _number(own, sprm, 0x80)
            return bool((state ^ _number(styled, sprm)) & 1 if state & 0x80 else state)

        parts = []
        for piece in _PIECE.finditer(self.file.text, start, end):
            if piece.start() in self.asides:
                self.add_aside(piece.start(), flow)
            parts.append(self._piece(piece[0], found))
        text = "".join(parts).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        if is_on(_HIDDEN):
            self.has_hidden_text |= bool(text.strip())
            return []
        position = _POSITIONS.get(_number(found, _POSITION), "")
        struck = is_on(_STRUCK) or is_on(_DOUBLE_STRUCK)
        return [TextRun(text, position, struck, self.fonts.get(_number(found, _FONT, -1), ""), is_on(_BOLD))]

    def _piece(self, text: str, found: Properties) -> str:
        field = self.fields[-1] if self.fields else None
        if text == "\x13":
            self.fields.append(WordField())
        elif field and text == "\x14":
            field.in_result = True
        elif field and text == "\x15":
            self.fields.pop()
            return field.value() or ""
        elif field and not field.in_result:
            if text != "\x01":
                field.instruction += text
            elif _DATA_OFFSET in found and field.instruction.strip() in ("FORMCHECKBOX", "FORMDROPDOWN"):
                self.file.fill_form_field(field, _number(found, _DATA_OFFSET))
        elif all(outer.in_result for outer in self.fields) and (not field or field.value() is None):
            text = text.rstrip("\r\x07\x0c")
            if _SYMBOL in found:
                font, code = struct.unpack("<2H", found[_SYMBOL])
                return from_symbol_font(chr(code), self.fonts.get(font, "")) * len(text)
            return "" if text in ("\x01", "\x02", "\x05", "\x08") else text.translate(_CHARACTERS)
        return ""


def _cell_shapes(found: Properties) -> list[CellShape]:
    data = found.get(TABLE_DEFINITION, b"\0\0\0")
    count = data[0]
    edges = struct.unpack_from(f"<{count + 1}h", data, 1)
    shapes = []
    for index in range(count):
        at = 3 + 2 * count + 20 * index
        flags = int.from_bytes(data[at : at + 2], "little")
        shapes.append(CellShape(edges[index], edges[index + 1], (flags >> 5) & 3 == 1, flags & 3 == 2))
    return shapes
