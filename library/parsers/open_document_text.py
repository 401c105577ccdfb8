"""Text in an OpenDocument file: its styles, paragraphs, lists and tables."""

import re
from collections.abc import Iterator

from ...errors import ReadError
from .archive import ZipArchive
from .characters import LINE_BREAK
from .document import DAMAGED, ENCRYPTED, Block
from .equations import from_mathml
from .flow import CellShape, Flow, FlowParagraph
from .inline import Element, Position, TextRun, tick_box
from .numbering import BULLET, DEEPEST_LEVEL, Counters, Level, integer

_CHARACTERS = {"s": " ", "tab": " ", "line-break": LINE_BREAK}
_NOT_SHOWN = {
    *("tracked-changes", "table-of-content", "forms", "title", "desc", "binary-data", "ruby-text", "number"),
    *("hidden-text", "script"),
}
_LONGEST_CHAIN = 20
_WIDEST_SPAN = 100


class OpenDocument:
    """A package's styles, and the reader of its text."""

    def __init__(self, archive: ZipArchive, kind: str) -> None:
        if "META-INF/manifest.xml" in archive and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise ReadError(ENCRYPTED)
        if "content.xml" not in archive or (
            "mimetype" in archive and kind.encode() not in archive.read("mimetype")
        ):
            raise ReadError(DAMAGED)
        self.archive = archive
        self.styles: dict[
            tuple[str, str], tuple[str | None, dict[str, str]]
        ] = {}  # its parent, its properties
        self.fonts: dict[str, str] = {}
        self.list_styles: dict[str | None, dict[int, Level]] = {}
        self.controls: dict[str, str] = {}  # what each form control shows
        self.counters = Counters()
        self.has_hidden_text = False
        self._resolved: dict[tuple[str, str | None], dict[str, str]] = {}
        self._lists: dict[str | None, object] = {}  # by id or style, the list that a later one may continue
        self.margins: list[Element] = []
        if "styles.xml" in archive:
            self.define(root := archive.xml("styles.xml"))
            self.margins = list(root.iter("header", "footer"))

    def define(self, root: Element) -> None:
        """Takes in the fonts, styles and form controls under an element."""
        for item in root.iter("font-face", "style", "list-style", "outline-style", "form"):
            name = item.get("name", "")
            if item.tag == "font-face":
                self.fonts[name] = item.get("font-family", name)
            elif item.tag == "style":
                found = {key: value for group in item for key, value in group.items() if key[0] != "{"}
                if "display-name" in item.attrib or item.getparent().tag == "styles":
                    found["shown-name"] = item.get("display-name", name).lower()
                self.styles[item.get("family", ""), name] = item.get("parent-style-name"), found
            elif item.tag == "form":
                self.controls |= {control.get("id", ""): _control(control) for control in item}
            else:
                levels = {integer(level.get("level"), 1) - 1: _level(level) for level in item}
                self.list_styles[name if item.tag == "list-style" else "outline"] = levels

    def style(self, family: str, name: str | None) -> dict[str, str]:
        if (key := (family, name)) not in self._resolved:
            found: dict[str, str] = {}
            for _ in range(_LONGEST_CHAIN):
                name, own = self.styles.get((family, name or ""), (None, {}))
                found = own | found
            self._resolved[key] = found
        return self._resolved[key]

    def blocks(self, parent: Element) -> list[Block]:
        self.read(parent, flow := Flow())
        return flow.blocks()

    def read(self, parent: Element, flow: Flow, nesting: int = 0) -> None:
        for child in parent:
            self._block(child, flow, nesting)

    def _block(self, element: Element, flow: Flow, nesting: int, marker: str = "", depth: int = 0) -> None:
        tag = element.tag
        if tag in ("p", "h"):
            style = self.style("paragraph", element.get("style-name"))
            level = integer(element.get("outline-level"), 1) if tag == "h" else None
            if level and not marker and element.get("is-list-header") != "true":
                levels = self.list_styles.get("outline", {})
                marker = self.counters.next_marker("outline", levels, min(level - 1, DEEPEST_LEVEL), None)
            runs = list(self.runs(element, style, flow))
            flow.add(FlowParagraph(runs, style.get("shown-name", ""), level, marker, depth), nesting)
        elif tag == "list":
            name = element.get("style-name")
            continued = element.get("continue-list") or (
                name if element.get("continue-numbering") == "true" else ""
            )
            self._lists[name] = self._lists[element.get("id")] = key = self._lists.get(continued, object())
            self._list(element, flow, nesting, key, self.list_styles.get(name, {}), 0)
        elif tag == "table":
            self._table(element, flow, nesting + 1)
        elif tag == "annotation":
            flow.comment(self.blocks(element), element.findtext("creator", ""))
        elif element.get("display") == "none":
            self.has_hidden_text = True
        elif tag == "object":
            flow.add(FlowParagraph([TextRun(self._equation(element))]), nesting)
            for figures in self._embedded(element).iterfind("body/chart/chart/table"):
                self._table(figures, flow, nesting + 1)
        elif tag not in _NOT_SHOWN:
            self.read(element, flow, nesting)

    def _list(
        self, element: Element, flow: Flow, nesting: int, key: object, levels: dict[int, Level], depth: int
    ) -> None:
        for item in element:
            for index, child in enumerate(item):
                marker = ""
                if child.tag == "list":
                    own = self.list_styles.get(child.get("style-name"), levels)
                    self._list(child, flow, nesting, key, own, min(depth + 1, DEEPEST_LEVEL))
                    continue
                if (
                    item.tag == "list-item"
                    and child.tag in ("p", "h")
                    and all(c.tag not in ("p", "h", "list") for c in item[:index])
                ):
                    start = item.get("start-value")
                    marker = self.counters.next_marker(
                        key, levels, depth, integer(start, 1) if start else None
                    )
                self._block(child, flow, nesting, marker, depth)

    def _table(self, table: Element, flow: Flow, nesting: int) -> None:
        for row in table.xpath("table-row | *[not(self::table-row)]/table-row"):
            shapes: list[CellShape] = []
            column = 0
            for cell in row:
                for _ in range(min(integer(cell.get("number-columns-repeated"), 1), _WIDEST_SPAN)):
                    is_covered = cell.tag == "covered-table-cell"
                    if not is_covered:
                        self.read(cell, flow, nesting)
                    if not (is_covered and shapes and shapes[-1].right > column):
                        span = min(integer(cell.get("number-columns-spanned"), 1), _WIDEST_SPAN)
                        shapes.append(CellShape(column, column + span, is_covered))
                        flow.end_cell(nesting)
                    column += 1
            flow.end_row(nesting, shapes, row.getparent().tag == "table-header-rows")
        flow.close_tables(nesting - 1)

    def runs(self, element: Element, style: dict[str, str], flow: Flow) -> Iterator[TextRun]:
        if style.get("display") == "none":
            self.has_hidden_text |= bool("".join(element.itertext()).strip())
            return
        look = self._look(style)
        yield TextRun(element.text or "", *look)
        for child in element:
            tag = child.tag
            if tag in _CHARACTERS:
                yield TextRun(_CHARACTERS[tag], *look)
            elif tag == "annotation":
                flow.comment(self.blocks(child), child.findtext("creator", ""))
            elif tag == "fieldmark":
                yield TextRun(_field(child))
            elif tag == "control":
                yield TextRun(self.controls.get(child.get("control", ""), ""))
            elif tag == "frame" and (math := "".join(map(self._equation, child.iterfind("object")))):
                yield TextRun(math)
            elif child.find(".//p") is not None or child.find(".//h") is not None:
                if tag in ("span", "a"):
                    yield from self.runs(child, style | self.style("text", child.get("style-name")), flow)
                else:  # a note, text box or shape
                    flow.asides += self.blocks(child)
            elif tag not in _NOT_SHOWN and tag != "frame":
                yield from self.runs(child, style | self.style("text", child.get("style-name")), flow)
            yield TextRun(child.tail or "", *look)

    def _look(self, style: dict[str, str]) -> tuple[Position, bool, str, bool]:
        offset = style.get("text-position", "0").partition(" ")[0]
        position: Position = (
            "" if not offset.strip("0%.") else "lowered" if offset.startswith(("-", "sub")) else "raised"
        )
        font = self.fonts.get(name := style.get("font-name", ""), name) or style.get("font-family", "")
        lines = [style[key] for key in ("text-line-through-style", "text-line-through-type") if key in style]
        struck = bool(lines) and "none" not in lines
        return position, struck, font, style.get("font-weight") == "bold"

    def _embedded(self, holder: Element) -> Element:
        path = holder.get("href", "").removeprefix("./").rstrip("/") + "/content.xml"
        return self.archive.xml(path) if path in self.archive else next(iter(holder), holder)

    def _equation(self, holder: Element) -> str:
        return from_mathml(root) if (root := self._embedded(holder)).tag == "math" else ""


def _level(level: Element) -> Level:
    if not level.tag.endswith(("number", "outline-level-style")):
        return BULLET
    own, style = integer(level.get("level"), 1), level.get("num-format", "")
    first = max(own - integer(level.get("display-levels"), 1) + 1, 1)
    numbers = ".".join(f"%{at}" for at in range(first, min(own, 9) + 1)) if style else ""
    template = level.get("num-prefix", "") + numbers + level.get("num-suffix", "")
    template = re.sub(r"(%\d)%", r"\1", level.get("num-list-format", template) if style else "")
    return Level(template, style.partition(",")[0], integer(level.get("start-value"), 1))


def _field(mark: Element) -> str:
    """A form field that came from Word."""
    settings = {item.get("name"): item.get("value", "") for item in mark}
    if mark.get("type", "").endswith("FORMCHECKBOX"):
        return f"{tick_box(settings.get('Checkbox_Checked') == 'true')} "
    entries = [item.get("value", "") for item in mark if item.get("name") == "Dropdown_ListEntry"]
    return "".join(entries[(chosen := integer(settings.get("Dropdown_Selected"), 0)) : chosen + 1])


def _control(control: Element) -> str:
    if control.tag in ("checkbox", "radio"):
        ticked = control.get("current-state") == "checked" or control.get("current-selected") == "true"
        return f"{tick_box(ticked)} {control.get('label', '')} "
    chosen = control.xpath("option[@current-selected='true']/@label")
    return f"{', '.join(chosen) or control.get('current-value', '')} "
