"""What a Word paragraph's style and numbering make of it. Clause numbers are not in the text."""

import re
from collections.abc import Iterator

from .markup import Element, list_number

_FORMATS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_LONGEST_CHAIN = 20


def value(element: Element, path: str) -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else str(found.get("val", ""))


def is_on(element: Element, path: str) -> bool:
    return value(element, path) not in (None, "0", "false", "off")


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self.styles = {
            style.get("styleId"): style for style in ([] if styles is None else styles.iter("style"))
        }
        definitions = [] if numbering is None else list(numbering)
        self.schemes = {item.get("abstractNumId"): item for item in definitions if item.tag == "abstractNum"}
        self.lists = {item.get("numId"): item for item in definitions if item.tag == "num"}
        self.counts: dict[str | None, dict[int, int]] = {}  # by scheme, then level
        self.started: set[tuple[str | None, int]] = set()

    def _chain(self, style_id: str | None) -> Iterator[Element]:
        for _ in range(_LONGEST_CHAIN):
            if style_id is None or (style := self.styles.get(style_id)) is None:
                return
            yield style
            style_id = value(style, "basedOn")

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        sources = (paragraph, *self._chain(value(paragraph, "pPr/pStyle")))
        return next((found for source in sources if (found := value(source, path)) is not None), None)

    def name(self, paragraph: Element) -> str:
        style_id = value(paragraph, "pPr/pStyle")
        return (value(self.styles.get(style_id), "name") or style_id or "").lower()

    def heading_level(self, paragraph: Element) -> int | None:
        if named := re.fullmatch(r"heading ?([1-9])", self.name(paragraph)):
            return int(named[1])
        outline = _integer(self._inherited(paragraph, "pPr/outlineLvl"), 9)
        return outline + 1 if outline < 9 else None

    def is_bold(self, paragraph: Element, run: Element) -> bool:
        sources = (run, *self._chain(value(run, "rPr/rStyle")), *self._chain(value(paragraph, "pPr/pStyle")))
        return next((is_on(source, "rPr/b") for source in sources if source.find("rPr/b") is not None), False)

    def next_marker(self, paragraph: Element) -> tuple[str, int]:
        """The paragraph's number or "-" ("" if it has none), and its depth. Counts the paragraph."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if list_id is None or (listing := self.lists.get(list_id)) is None:
            return "", 0
        depth = min(_integer(self._inherited(paragraph, "pPr/numPr/ilvl"), 0), 8)
        scheme = value(listing, "abstractNumId")
        levels = {
            _integer(level.get("ilvl"), 0): level
            for source in (self.schemes.get(scheme), listing)
            if source is not None
            for level in source.iter("lvl")
        }
        counts = {at: count for at, count in self.counts.get(scheme, {}).items() if at <= depth}
        restart = value(listing, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart is not None and (list_id, depth) not in self.started:
            counts[depth] = _integer(restart, 1) - 1
        self.started.add((list_id, depth))
        counts[depth] = counts.get(depth, _integer(value(levels.get(depth), "start"), 1) - 1) + 1
        self.counts[scheme] = counts
        if value(levels.get(depth), "numFmt") in ("bullet", None):
            return "-", depth

        def shown(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            count = counts.get(at, _integer(value(levels.get(at), "start"), 1))
            style = "" if is_on(levels[depth], "isLgl") else value(levels.get(at), "numFmt") or ""
            return (
                _chinese(count)
                if style.startswith(("chinese", "japanese"))
                else list_number(count, _FORMATS.get(style))
            )

        return re.sub(r"%([1-9])", shown, (value(levels[depth], "lvlText") or "")[:100]).strip(), depth


def _chinese(number: int) -> str:
    if not 0 < number < 100:
        return str(number)
    tens, units = divmod(number, 10)
    digits = ["", *"一二三四五六七八九"]
    return (digits[tens] if tens > 1 else "") + ("十" if tens else "") + digits[units]


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default
