"""The structures of a Word 97-2003 file, named as in Microsoft's specification [MS-DOC]."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import ReadError
from .compound_file import CompoundFile, code_units, uint
from .document import DAMAGED, ENCRYPTED
from .numbering import BULLET, Level
from .word_fields import WordField

Properties = dict[int, bytes]  # the operand of each sprm

# Places in the file information block's list of structures.
STYLES, CHPX, PAPX, FONTS, PIECES, AUTHORS, LISTS, LIST_OVERRIDES = 1, 12, 13, 15, 33, 36, 73, 74
TABLE_DEFINITION = 0xD608
_HUGE_PAPX = 0x6646
_STORIES = ("main", "footnotes", "headers", "macros", "comments", "endnotes", "boxes", "header boxes")
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)
_NUMBER_FORMATS = {1: "I", 2: "i", 3: "A", 4: "a", 18: "①", 22: "01", 28: "①"} | dict.fromkeys(
    (10, 11, 33, 35, 37, 39), "一"
)
_LONGEST_CHAIN = 20


class Style(NamedTuple):
    name: str = ""
    built_in: int = 0
    base: int = 0xFFF
    properties: Properties = {}  # noqa: RUF012  (never changed)


class ListOverride(NamedTuple):
    list_id: int
    levels: dict[int, Level]
    restarts: dict[int, int]


def properties(data: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(data):
        sprm = uint(data, at, 2)
        at += 2
        size = _OPERAND_SIZES[sprm >> 13]
        if sprm == TABLE_DEFINITION:
            size, at = max(uint(data, at, 2) - 1, 0), at + 2
        elif not size:
            size, at = data[at], at + 1
        found[sprm] = data[at : at + size]
        at += size
    return found


def _string(data: bytes, at: int) -> tuple[str, int]:
    """A string that starts with its length, and where it ends."""
    end = at + 2 + 2 * uint(data, at, 2)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


class WordFile:
    def __init__(self, data: bytes) -> None:
        container = CompoundFile(data)
        self.main = main = container.read("WordDocument")
        flags = uint(main, 10, 2)
        if flags & 0x100:
            raise ReadError(ENCRYPTED)
        if uint(main, 2, 2) < 0xC0:
            raise ReadError("it is from Word 95 or earlier: save it as .docx")
        self.table = container.read("1Table" if flags & 0x200 else "0Table")
        self.data = container.get("Data")
        self.stories: dict[str, range] = {}
        start = 0
        for name, length in zip(_STORIES, struct.unpack_from("<8I", main, 0x4C), strict=True):
            self.stories[name] = range(start, start + length)
            start += length
        self._read_text()
        self._character_runs = self._formatted_runs(CHPX)
        self._paragraph_runs = self._formatted_runs(PAPX)
        self.styles = self._styles()

    def part(self, index: int) -> bytes:
        start, size = struct.unpack_from("<2I", self.main, 0x9A + 8 * index)
        return self.table[start : start + size]

    def plc(self, data: bytes, size: int) -> tuple[list[int], list[bytes]]:
        """A list of positions, and a record of `size` bytes for each but the last."""
        if not data:
            return [], []
        count = (len(data) - 4) // (4 + size)
        first = 4 * (count + 1)
        records = [data[first + size * at : first + size * (at + 1)] for at in range(count)]
        return list(struct.unpack_from(f"<{count + 1}I", data)), records

    def _read_text(self) -> None:
        clx, at = self.part(PIECES), 0
        while clx[at] == 1:
            at += 3 + uint(clx, at + 1, 2)
        self._piece_starts, pieces = self.plc(clx[at + 5 : at + 5 + uint(clx, at + 1, 4)], 8)
        if self._piece_starts != sorted(self._piece_starts) or self._piece_starts[-1] > len(self.main):
            raise ReadError(DAMAGED)
        self._pieces: list[tuple[int, int]] = []  # offset in the stream, bytes for each character
        parts = []
        for index, piece in enumerate(pieces):
            place = uint(piece, 2, 4)
            offset, width = ((place & 0x3FFFFFFF) // 2, 1) if place & 0x40000000 else (place, 2)
            size = width * (self._piece_starts[index + 1] - self._piece_starts[index])
            if len(raw := self.main[offset : offset + size]) < size:
                raise ReadError("it is damaged: it is cut short")
            parts.append(code_units(raw) if width == 2 else raw.decode("cp1252", "replace"))
            self._pieces.append((offset, width))
        self.text = "".join(parts)

    def _formatted_runs(self, kind: int) -> tuple[list[int], list[bytes]]:
        """Where in the stream each run of like formatting ends, and its packed properties."""
        runs = {}
        for number in dict.fromkeys(self.plc(self.part(kind), 4)[1]):
            page = self.main[(start := 512 * (uint(number, 0, 4) & 0x3FFFFF)) : start + 512]
            count = page[511]
            for index, end in enumerate(struct.unpack_from(f"<{count}I", page, 4)):
                at = 2 * page[4 * (count + 1) + index * (1 if kind == CHPX else 13)]
                size = page[at] if kind == CHPX else 2 * page[at] - 1
                if size < 0:
                    size, at = 2 * page[at + 1], at + 1
                runs[end] = page[at + 1 : at + 1 + size] if at > 1 else b""
        return sorted(runs), [*(runs[end] for end in sorted(runs)), b""]

    def _locate(self, position: int) -> tuple[int, int, int]:
        """A character's offset in the stream, its width, and the end of its piece."""
        index = bisect_right(self._piece_starts, position) - 1
        offset, width = self._pieces[index]
        return offset + width * (position - self._piece_starts[index]), width, self._piece_starts[index + 1]

    def runs(self, start: int, end: int) -> Iterator[tuple[int, int, bytes]]:
        ends, packed = self._character_runs
        while start < end:
            offset, width, stop = self._locate(start)
            index = bisect_right(ends, offset)
            if index < len(ends):
                stop = min(stop, start + max((ends[index] - offset) // width, 1))
            yield start, min(stop, end), packed[index]
            start = stop

    def paragraph(self, mark: int) -> tuple[int, Properties]:
        """The style and own properties of the paragraph that ends at `mark`."""
        ends, packed = self._paragraph_runs
        data = packed[bisect_right(ends, self._locate(mark)[0])]
        found = properties(data[2:])
        if _HUGE_PAPX in found:
            at = uint(found[_HUGE_PAPX], 0, 4)
            found |= properties(self.data[at + 2 : at + 2 + uint(self.data, at, 2)])
        return int.from_bytes(data[:2], "little"), found

    def _styles(self) -> dict[int, Style]:
        """Each with the properties that it inherits."""
        data = self.part(STYLES)
        count, base_size = struct.unpack_from("<2H", data, 2)
        at = 2 + uint(data, 0, 2)
        styles = {}
        for index in range(count):
            style = data[at + 2 : at + 2 + uint(data, at, 2)]
            at += 2 + len(style) + len(style) % 2
            if not style or (kind := style[2] & 15) not in (1, 2):
                continue
            name, place = _string(style, base_size)
            found: Properties = {}
            place += 2
            for skip in (2, 0) if kind == 1 else (0,):  # a paragraph's properties start with a style's index
                size = int.from_bytes(style[place : place + 2], "little")
                found |= properties(style[place + 2 + skip : place + 2 + size])
                place += 2 + size + size % 2
            styles[index] = Style(name.lower(), uint(style, 0, 2) & 0xFFF, uint(style, 2, 2) >> 4, found)

        def inherited(index: int, steps: int) -> Properties:
            style = styles.get(index)
            return inherited(style.base, steps - 1) | style.properties if style and steps else {}

        return {at: style._replace(properties=inherited(at, _LONGEST_CHAIN)) for at, style in styles.items()}

    def fonts(self) -> list[str]:
        data, at, names = self.part(FONTS), 4, []
        while at < len(data):
            names.append(data[at + 40 : at + 1 + data[at]].decode("utf-16-le", "replace").partition("\0")[0])
            at += 1 + data[at]
        return names

    def authors(self) -> list[str]:
        data, at, names = self.part(AUTHORS), 0, []
        while at < len(data):
            name, at = _string(data, at)
            names.append(name)
        return names

    def lists(self) -> list[ListOverride]:
        header, data = self.part(LISTS), self.part(LIST_OVERRIDES)
        if not header or not data:
            return []
        count = uint(header, 0, 2)
        at = uint(self.main, 0x9A + 8 * LISTS, 4) + 2 + 28 * count  # the levels follow the lists
        schemes: dict[int, dict[int, Level]] = {}
        for start in range(2, 2 + 28 * count, 28):
            levels = schemes[uint(header, start, 4)] = {}
            for depth in range(1 if header[start + 26] & 1 else 9):
                levels[depth], at = _level(self.table, at)
        overrides = []
        at = 4 + 16 * uint(data, 0, 4)
        for start in range(4, at, 16):
            list_id = uint(data, start, 4)
            overrides.append(override := ListOverride(list_id, dict(schemes.get(list_id, {})), {}))
            at += 4
            for _ in range(data[start + 12]):
                first, flags = struct.unpack_from("<2I", data, at)
                at += 8
                if flags & 0x20:
                    override.levels[flags & 15], at = _level(data, at)
                    first = override.levels[flags & 15].start
                if flags & 0x10:
                    override.restarts[flags & 15] = first
        return overrides

    def fill_form_field(self, field: WordField, offset: int) -> None:
        """Reads the state of a tick box or a list from its FFData."""
        data, at = self.data, offset + 68
        choice = (uint(data, at + 4, 2) >> 2) & 31
        is_list = data[at + 4] & 3 == 2
        at = _string(data, at + 10)[1] + 2
        field.choice = uint(data, at, 2) if choice == 25 else choice  # 25 stands for the default
        if is_list:
            at += 2
            for _ in range(5):  # format, help, status and two macros
                at = _string(data, at)[1] + 2
            count, at = uint(data, at + 2, 2), at + 6
            for _ in range(count):
                entry, at = _string(data, at)
                field.entries.append(entry)


def _level(data: bytes, at: int) -> tuple[Level, int]:
    start, number_format, flags = struct.unpack_from("<iBB", data, at)
    template, end = _string(data, at + 28 + data[at + 24] + data[at + 25])
    if number_format == 23:
        return BULLET, end
    template = template.translate(
        {depth: "" if number_format == 255 else f"%{depth + 1}" for depth in range(9)}
    )
    return Level(template, _NUMBER_FORMATS.get(number_format, "1"), start, bool(flags & 4)), end
