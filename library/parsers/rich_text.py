"""RTF documents, read as if every tracked change were accepted."""

import re
from dataclasses import dataclass, replace

from lxml import etree

from ...settings import Settings
from .characters import clean
from .dates import stated_date
from .document import Block, Content
from .equations import from_omml
from .flow import TWIPS_TOLERANCE, CellShape, Flow, FlowParagraph
from .inline import Element, Position, TextRun, join_runs
from .numbering import DEEPEST_LEVEL
from .rich_text_file import (
    CHARACTERS,
    ControlWord,
    Group,
    RtfFont,
    destination,
    encoding_of,
    find_groups,
    parse_groups,
    read_fonts,
    words,
)
from .word_fields import EMBEDDED_OBJECT, WordField

_POSITIONS: dict[str, Position] = {"super": "raised", "sub": "lowered", "nosupersub": ""}
_SWITCHES = {"b": "bold", "strike": "struck", "striked": "struck", "v": "hidden", "deleted": "deleted"}
_NOT_SHOWN = re.compile(
    "fonttbl|colortbl|stylesheet|info|pict|nonshppict|nonesttables|listtable|revtbl|xe|tc|pn|(?:head|foot)er[lrf]?"
)


@dataclass(slots=True)
class _Look:
    """Formatting, which a group inherits from the one around it."""

    font: int | None = None
    position: Position = ""
    bold: bool = False
    struck: bool = False
    hidden: bool = False
    deleted: bool = False
    script: str = ""  # Word's mark of Western (loch, hich) or East Asian (dbch) bytes
    east_asian_font: int | None = None
    fallback_size: int = 1  # how many characters stand in for each Unicode one


@dataclass(slots=True)
class _Layout:
    style: int = 0
    outline: int = 9
    depth: int = 0
    nesting: int = 0


class _Document:
    def __init__(self, root: Group) -> None:
        header = {item.name: item.value for item in root if isinstance(item, ControlWord)}
        self.encoding = encoding_of(header.get("ansicpg") or (10000 if "mac" in header else None))
        self.fonts = read_fonts(root, self.encoding)
        self.default_font = header.get("deff")
        self.has_hidden_text = False
        self.styles: dict[int | None, str] = {}
        for sheet in find_groups(root, "stylesheet"):
            for style in sheet:
                if isinstance(style, list) and destination(style) == "s":
                    name = b"".join(item for item in style if isinstance(item, bytes)).decode(
                        self.encoding, "replace"
                    )
                    self.styles[words(style)["s"]] = name.strip("; ").lower()


def read_rich_text(data: bytes, settings: Settings) -> Content:
    root = parse_groups(data)
    document = _Document(root)
    look = _Look(document.default_font)
    content = _Story(document, root, look).finish().content()
    content.left_out += ["hidden text"] * document.has_hidden_text
    margins = [
        group for name in ("header", "headerr", "footer", "footerr") for group in find_groups(root, name)
    ]
    content.date = stated_date("\n".join(_Story(document, group, look).text() for group in margins))
    return content


class _Story:
    """Reads the body, or a note, text box or other group that holds text of its own."""

    def __init__(self, document: _Document, group: Group, look: _Look) -> None:
        self.document = document
        self.flow = Flow(TWIPS_TOLERANCE)
        self.runs: list[TextRun] = []
        self.layout = _Layout()
        self.marker = self.author = ""
        self.shapes: list[CellShape] = []
        self.next_shape = CellShape(0, 0)
        self.is_header_row = False
        self.pending = bytearray()  # a character's bytes may come in several pieces
        self.to_skip = 0
        self.high_surrogate = ""
        self._walk(group, look)

    def finish(self) -> Flow:
        self._end_paragraph(0)
        return self.flow

    def text(self) -> str:
        return join_runs(self.runs)

    def _inner(self, group: Group, look: _Look) -> "_Story":
        return _Story(self.document, group, _Look(look.font, fallback_size=look.fallback_size))

    def _blocks(self, group: Group, look: _Look) -> list[Block]:
        return self._inner(group, look).finish().blocks()

    def _walk(self, group: Group, outer: _Look) -> None:
        look = replace(outer)
        for item in group:
            if isinstance(item, bytes):
                self.pending += item[self.to_skip :]
                self.to_skip = max(self.to_skip - len(item), 0)
                continue
            self._flush(look)
            if isinstance(item, ControlWord):
                look = self._word(item, look)
            else:
                self._group(item, look)
        self._flush(look)

    def _flush(self, look: _Look) -> None:
        self.to_skip = 0
        if self.pending:
            number = look.east_asian_font if look.script == "dbch" and look.east_asian_font else look.font
            font = self.document.fonts.get(number, RtfFont("", self.document.encoding))
            encoding = "cp1252" if font.is_western and look.script == "hich" else font.encoding
            self._write(self.pending.decode(encoding, "replace"), look, font.name)
            self.pending.clear()

    def _write(self, text: str, look: _Look, font: str = "") -> None:
        if look.hidden:
            self.document.has_hidden_text |= bool(text.strip())
        elif not look.deleted:
            self.runs.append(TextRun(text, look.position, look.struck, font, look.bold))

    def _group(self, group: Group, look: _Look) -> None:
        name = destination(group)
        if name in ("listtext", "pntext"):
            marker = clean(self._inner(group, look).text()).strip()
            self.marker = marker if re.search(r"\w", marker) and marker != "o" else "-" * bool(marker)
        elif name == "field":
            self._field(group, look)
        elif name == "footnote":
            self.flow.asides += [] if look.deleted else self._blocks(group, look)
        elif name in ("shp", "shpgrp", "do"):
            for box in find_groups(group, "dptxbxtext" if name == "do" else "shptxt"):
                self.flow.asides += self._blocks(box, look)
        elif name == "atnauthor":
            self.author = self._inner(group, look).text()
        elif name == "annotation":
            self.flow.comment(self._blocks(group, look), self.author)
        elif name == "mmath":
            self._write(
                "".join(from_omml(self._math(math, look)) for math in find_groups(group, "moMath")), look
            )
        elif name == "object":
            self._write(EMBEDDED_OBJECT, look)
        elif name == "nesttableprops" or not (_NOT_SHOWN.fullmatch(name) or group[:1] == [ControlWord("*")]):
            self._walk(group, look)

    def _field(self, group: Group, look: _Look) -> None:
        field = WordField("".join(self._inner(part, look).text() for part in find_groups(group, "fldinst")))
        for form in find_groups(group, "formfield"):
            state = words(form)
            choice = state.get("ffres", 25)
            field.choice = state.get("ffdefres", 0) if choice == 25 else choice  # 25 stands for the default
            field.entries = [self._inner(entry, look).text() for entry in find_groups(form, "ffl")]
        if (shown := field.value()) is not None:
            self._write(shown, look)
        else:
            for result in find_groups(group, "fldrslt"):
                self._walk(result, look)

    def _math(self, group: Group, look: _Look) -> Element:
        """RTF writes Office's equation markup with an m before each tag."""
        name = destination(group)
        element = etree.Element(name[1:] if name.startswith("m") and name[1:] else "group")
        inner = [item for item in group if isinstance(item, list)]
        if name == "mr" or not inner:
            text = clean(self._inner(group, look).text())
            if name.endswith(("Chr", "chr", "type")):
                element.set("val", text)
            else:
                etree.SubElement(element, "t").text = text
            element.tag = "r" if name == "mr" else element.tag
        else:
            element.extend(self._math(item, look) for item in inner)
        return element

    def _word(self, word: ControlWord, look: _Look) -> _Look:
        name, value = word
        if name in CHARACTERS:
            self._write(CHARACTERS[name], look)
        elif name == "u":
            self._unicode((value or 0) & 0xFFFF, look)
        elif name in _SWITCHES:
            setattr(look, _SWITCHES[name], value != 0)
        elif name in _POSITIONS:
            look.position = _POSITIONS[name] if value != 0 else ""
        elif name == "up":
            look.position = "raised" if value is None or value >= 4 else ""  # in half points
        elif name in ("loch", "hich", "dbch"):
            look.script = name
        elif name in ("f", "af"):
            look.font = value if name == "f" else look.font
            look.east_asian_font = value if look.script == "dbch" else look.east_asian_font
        elif name == "uc":
            look.fallback_size = max(value or 0, 0)
        elif name == "plain":
            return _Look(self.document.default_font, fallback_size=look.fallback_size)
        elif name in ("par", "sect"):
            if not look.deleted:
                self._end_paragraph(self.layout.nesting)
        else:
            self._layout_word(name, value or 0)
        return look

    def _unicode(self, code: int, look: _Look) -> None:
        if 0xD800 <= code < 0xDC00:
            self.high_surrogate = chr(code)
        else:
            units, self.high_surrogate = self.high_surrogate + chr(code), ""
            font = self.document.fonts.get(look.font)
            text = units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
            self._write(text, look, font.name if font and code >= 0xF000 else "")
        self.to_skip = look.fallback_size

    def _layout_word(self, name: str, value: int) -> None:
        layout = self.layout
        match name:
            case "pard":
                self.layout = _Layout()
            case "s":
                layout.style = value
            case "outlinelevel":
                layout.outline = value
            case "ilvl":
                layout.depth = min(max(value, 0), DEEPEST_LEVEL)
            case "intbl":
                layout.nesting = max(layout.nesting, 1)
            case "itap":
                layout.nesting = max(value, 0)
            case "trowd":
                self.shapes, self.next_shape, self.is_header_row = [], CellShape(0, 0), False
            case "trleft":
                self.next_shape = CellShape(value, 0)
            case "trhdr":
                self.is_header_row = True
            case "clvmrg":
                self.next_shape = self.next_shape._replace(continues=True)
            case "clmrg":
                self.next_shape = self.next_shape._replace(widens=True)
            case "cellx":
                self.shapes.append(self.next_shape._replace(right=value))
                self.next_shape = CellShape(value, 0)
            case "cell" | "nestcell":
                self._end_paragraph(nesting := 1 if name == "cell" else max(layout.nesting, 2))
                self.flow.end_cell(nesting)
            case "row" | "nestrow":
                self.flow.end_row(
                    1 if name == "row" else max(layout.nesting, 2), self.shapes, self.is_header_row
                )
                layout.nesting *= name == "nestrow"

    def _end_paragraph(self, nesting: int) -> None:
        style = self.document.styles.get(self.layout.style, "")
        named = re.fullmatch(r"heading ([1-9])", style)
        level = int(named[1]) if named else self.layout.outline + 1
        self.flow.add(
            FlowParagraph(
                self.runs, style, level if 0 < level < 10 else None, self.marker, self.layout.depth
            ),
            nesting,
        )
        self.runs, self.marker = [], ""
