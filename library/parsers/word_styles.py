"""What a .docx file's styles and numbering make of a paragraph or a run."""

import re
from collections.abc import Iterator

from .inline import Element, Position, TextRun
from .numbering import BULLET, DEEPEST_LEVEL, Counters, Level, integer

_FORMATS = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "decimalEnclosedCircle": "①",
    "decimalEnclosedCircleChinese": "①",
}
_POSITIONS: dict[str, Position] = {"superscript": "raised", "subscript": "lowered"}
_OFF = (None, "0", "false", "off")
_LONGEST_CHAIN = 20


def value(element: Element, path: str) -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else str(found.get("val", ""))


def is_on(element: Element, path: str) -> bool:
    return value(element, path) not in _OFF


def _run_properties(source: Element) -> dict[str, str]:
    return {
        item.tag: item.get("ascii", "") if item.tag == "rFonts" else item.get("val", "")
        for item in source.iterfind("rPr/*")
    }


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self.styles = {
            style.get("styleId"): style for style in ([] if styles is None else styles.iter("style"))
        }
        definitions = [] if numbering is None else list(numbering)
        self.schemes = {item.get("abstractNumId"): item for item in definitions if item.tag == "abstractNum"}
        self.lists = {item.get("numId"): item for item in definitions if item.tag == "num"}
        self.counters = Counters()
        self.started: set[tuple[str, int]] = set()
        self._levels: dict[str, dict[int, Level]] = {}
        self._properties: dict[str | None, dict[str, str]] = {}

    def _chain(self, style_id: str | None) -> Iterator[Element]:
        for _ in range(_LONGEST_CHAIN):
            if style_id is None or (style := self.styles.get(style_id)) is None:
                return
            yield style
            style_id = value(style, "basedOn")

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        sources = (paragraph, *self._chain(value(paragraph, "pPr/pStyle")))
        return next((found for source in sources if (found := value(source, path)) is not None), None)

    def _style_properties(self, style_id: str | None) -> dict[str, str]:
        if style_id not in self._properties:
            chain = reversed(list(self._chain(style_id)))
            self._properties[style_id] = {k: v for style in chain for k, v in _run_properties(style).items()}
        return self._properties[style_id]

    def name(self, paragraph: Element) -> str:
        style_id = value(paragraph, "pPr/pStyle")
        return (value(self.styles.get(style_id), "name") or style_id or "").lower()

    def heading_level(self, paragraph: Element) -> int | None:
        if named := re.fullmatch(r"heading ?([1-9])", self.name(paragraph)):
            return int(named[1])
        outline = integer(self._inherited(paragraph, "pPr/outlineLvl"), 9)
        return outline + 1 if outline < 9 else None

    def formatting(self, paragraph_style: str | None, run: Element) -> TextRun | None:
        """An empty run that is formatted as this one. None if it is hidden."""
        own = _run_properties(run)
        found = self._style_properties(paragraph_style) | self._style_properties(own.get("rStyle")) | own
        if found.get("vanish") not in _OFF:
            return None
        position = _POSITIONS.get(found.get("vertAlign", ""), "")
        if not position and integer(found.get("position"), 0) >= 4:  # in half points
            position = "raised"
        struck = found.get("strike") not in _OFF or found.get("dstrike") not in _OFF
        return TextRun("", position, struck, found.get("rFonts", ""), found.get("b") not in _OFF)

    def next_marker(self, paragraph: Element) -> tuple[str, int]:
        """The paragraph's number or "-" ("" if it has none), and its depth. Counts the paragraph."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if list_id is None or (listing := self.lists.get(list_id)) is None:
            return "", 0
        depth = min(integer(self._inherited(paragraph, "pPr/numPr/ilvl"), 0), DEEPEST_LEVEL)
        scheme = value(listing, "abstractNumId")
        if list_id not in self._levels:
            sources = [source for source in (self.schemes.get(scheme), listing) if source is not None]
            self._levels[list_id] = {
                integer(level.get("ilvl"), 0): _level(level)
                for source in sources
                for level in source.iter("lvl")
            }
        start = value(listing, f"lvlOverride[@ilvl='{depth}']/startOverride")
        restart = None if start is None or (list_id, depth) in self.started else integer(start, 1)
        self.started.add((list_id, depth))
        return self.counters.next_marker(scheme, self._levels[list_id], depth, restart), depth


def _level(level: Element) -> Level:
    name = value(level, "numFmt")
    if name is None or name == "bullet":
        return BULLET
    style = "一" if name.startswith(("chinese", "japanese", "taiwanese")) else _FORMATS.get(name, "1")
    return Level(
        value(level, "lvlText") or "", style, integer(value(level, "start"), 1), is_on(level, "isLgl")
    )
