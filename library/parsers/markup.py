"""An HTML tree as blocks. Markdown, web pages and EPUB chapters all come through here."""

import re

from lxml import etree

from ...errors import ReadError
from .characters import LINE_BREAK, broken_lines, clean, unwrap
from .comments import comment_block
from .document import Block
from .html_styles import write_meaning
from .inline import Element
from .numbering import integer, list_number
from .symbol_fonts import from_symbol_font
from .table_builder import Merge, check_cells, table_blocks

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_NAMES = """address article aside blockquote body caption center dd details div dl dt fieldset
figcaption figure footer form header hgroup hr legend li main nav ol p pre section summary table tbody td
tfoot th thead tr ul"""
BLOCK_TAGS = frozenset([*_BLOCK_NAMES.split(), *HEADINGS])
_NEVER_TEXT = ("script", "style", "template", "svg", "iframe", "rt", "rp", "annotation")
_WIDEST_SPAN = 100
_DEEPEST = 250


def parse_html(html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(html.encode(), parser)
    if any("depth" in fault.message for fault in parser.error_log):
        raise ReadError(f"its markup is nested more than {_DEEPEST} deep")
    return etree.Element("html") if root is None else root


def text_of(element: Element) -> str:
    return unwrap(clean(from_symbol_font(_raw_text(element))))


def html_blocks(element: Element) -> list[Block]:
    etree.strip_elements(element, "head", *_NEVER_TEXT, with_tail=False)
    for br in element.iter("br"):
        br.text = LINE_BREAK
    write_meaning(element, BLOCK_TAGS)
    walker = _Walker()
    walker.walk(element, 0)
    walker.close()
    return walker.blocks


def _raw_text(element: Element) -> str:
    if len(element) == 0:
        return element.text or ""
    return str(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


class _Walker:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.words: list[str] = []
        self.bold: list[str] = []
        self.marker = ""  # of an item whose text has not come yet
        self.lists = 0

    def close(self) -> None:
        if not self.words:
            return
        raw, bold = from_symbol_font("".join(self.words)), "".join(self.bold)
        self.words, self.bold = [], []
        if raw.isspace():
            return
        for line in broken_lines(raw):
            is_bold = bool(bold) and line in unwrap(bold)[:2000]
            if self.marker:
                self.blocks.append(Block("item", f"{self.marker} {line}", self.lists - 1, bold=is_bold))
                self.marker = ""
            else:
                self.blocks.append(Block("paragraph", line, bold=is_bold))

    def walk(self, element: Element, depth: int) -> None:
        if depth > _DEEPEST:
            raise ReadError(f"its markup is nested more than {_DEEPEST} deep")
        if element.text:
            self.words.append(element.text)
        for child in element:
            tag = child.tag
            if tag in BLOCK_TAGS:
                self.close()
                self._block(child, tag, depth + 1)
                self.close()
            elif tag == "remark":
                self.blocks.append(comment_block(child.get("text", "")))
            else:
                if tag in ("b", "strong"):
                    self.bold.append(_raw_text(child))
                self.walk(child, depth + 1)
            if child.tail:
                self.words.append(child.tail)

    def _block(self, element: Element, tag: str, depth: int) -> None:
        if tag in HEADINGS:
            self.blocks.append(
                Block("heading", text_of(element).rstrip("¶ ").removesuffix(" #"), HEADINGS[tag])
            )
        elif element.get("class") == "MsoCommentText":  # in a page saved from Word
            self.blocks.append(comment_block(re.sub(r"^\[\w+\]", "", text_of(element))))
        elif tag == "pre":
            self.blocks.append(
                Block("code", _raw_text(element).replace(LINE_BREAK, "\n").strip("\n").rstrip())
            )
        elif tag in ("ul", "ol"):
            self._list(element, depth)
        elif tag == "table" and _holds_data(element):
            self.blocks += _table(element)
            self.blocks += [comment_block(remark.get("text", "")) for remark in element.iter("remark")]
        else:
            self.walk(element, depth)

    def _list(self, element: Element, depth: int) -> None:
        self.lists += 1
        number = integer(element.get("start"), 1)
        self.words.append(element.text or "")
        for child in element:
            self.close()
            if child.tag == "li":
                number = integer(child.get("value"), number)
                self.marker = f"{list_number(number, element.get('type'))}." if element.tag == "ol" else "-"
                number += 1
            self._block(child, child.tag, depth + 1)
            self.close()
            self.marker = ""
            self.words.append(child.tail or "")
        self.lists -= 1


def _holds_data(table: Element) -> bool:
    """As opposed to a table that lays out a page."""
    if table.get("role") == "presentation" or table.find(".//table") is not None:
        return False
    if any(table.find(f".//td//{tag}") is not None for tag in ("h1", "h2", "h3")):
        return False
    return any(len(row) > 1 or row.find("th") is not None for row in table.iter("tr"))


def _table(table: Element) -> list[Block]:
    for block in table.iter("p", "div", "li"):
        block.text, block.tail = " " + (block.text or ""), " " + (block.tail or "")
    rows: list[list[str]] = []
    merges: list[Merge] = []
    hanging: dict[int, int] = {}  # by column, the last row that a cell above covers
    header_rows = 0
    lines = sorted(table.iter("tr"), key=lambda row: row.getparent().tag == "tfoot")
    for index, row in enumerate(lines):
        cells: list[str] = []
        for cell in row.iterchildren("td", "th"):
            while hanging.get(len(cells), -1) >= index:
                cells.append("")
            down = integer(cell.get("rowspan"), 1) or len(lines)
            across = min(integer(cell.get("colspan"), 1), _WIDEST_SPAN) or 1
            if down * across > 1:
                merges.append(Merge(index, len(cells), down, across))
                hanging.update(dict.fromkeys(range(len(cells), len(cells) + across), index + down - 1))
            cells += [text_of(cell)] + [""] * (across - 1)
        rows.append(cells)
        check_cells(len(cells) * len(rows))
        if header_rows == index and (row.getparent().tag == "thead" or row.find("td") is None):
            header_rows += 1
    labelled = all([cell.tag for cell in row] == ["th", "td"] for row in lines)
    caption = " ".join(map(text_of, table.findall("caption")))
    return table_blocks(rows, merges, 0 if labelled else header_rows % len(lines) or None, caption)
