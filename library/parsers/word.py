"""Word documents, read as if every tracked change were accepted."""

import re
from collections.abc import Iterator

from lxml import etree

from ...settings import Settings
from .archive import Archive
from .characters import clean, unwrap
from .dates import stated_date
from .document import Block, Content, table_block
from .headings import promote_headings
from .markup import Element, broken_lines, superscript
from .plain import text_block
from .word_styles import Styles, is_on, value

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\u2028", "cr": "\u2028", "noBreakHyphen": "-"}
_NOTES = ("footnote", "endnote")


def read_word(data: bytes, settings: Settings) -> Content:
    archive = Archive(data, settings)
    name, root = archive.main_part("document")
    parts = [(kind, path) for kind, path in archive.related(name).values() if path in archive]
    trees = {
        kind: archive.xml(path)
        for kind, path in parts
        if kind in ("styles", "numbering", "footnotes", "endnotes")
    }
    reader = _Reader(Styles(trees.get("styles"), trees.get("numbering")))
    for kind in _NOTES:
        for note in trees.get(kind + "s", ()):
            reader.notes[kind, note.get("id")] = _accepted(note)
    blocks = [block for block in reader.blocks(_accepted(root)) if block.text]
    promote_headings(blocks, numbered=sum(block.kind == "heading" for block in blocks) < 2)
    margins = [_accepted(archive.xml(path)) for kind, path in parts if kind in ("header", "footer")]
    running = "\n".join(block.text for margin in margins for block in reader.blocks(margin))
    return Content(blocks, reader.title, stated_date(running))


def _accepted(root: Element) -> Element:
    for row in list(root.iterfind(".//tr/trPr/del/../..")):
        row.getparent().remove(row)
    for mark in root.iterfind(".//p/pPr/rPr/del"):
        mark.getparent().getparent().getparent().set("joined", "yes")
    # A fallback repeats a text box for old versions of Word.
    etree.strip_elements(root, "del", "moveFrom", "Fallback", "pPrChange", "rPrChange", "rt", with_tail=False)
    return root


def _children(element: Element, *tags: str) -> Iterator[Element]:
    """The nearest descendants with these tags, through content controls, links and other wrappers."""
    for child in element:
        if child.tag in tags:
            yield child
        elif len(child):
            yield from _children(child, *tags)


class _Reader:
    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        self.notes: dict[tuple[str, str], Element] = {}
        self.asides: list[Element] = []  # text boxes and notes, which follow their paragraph or table
        self.title = ""

    def blocks(self, parent: Element, in_cell: bool = False) -> Iterator[Block]:
        carried = ""
        for element in _children(parent, "p", "tbl"):
            if element.tag == "tbl":
                yield from self._table(element)
            else:
                text, bold = self._text(element)
                if element.get("joined"):  # its paragraph mark was deleted
                    carried += text
                    continue
                yield from self._paragraph(element, carried + text, bold)
                carried = ""
            if not in_cell:
                asides, self.asides = self.asides, []
                for aside in asides:
                    yield from self.blocks(aside)
        yield from (Block("paragraph", line) for line in broken_lines(carried))

    def _text(self, paragraph: Element) -> tuple[str, bool]:
        parts, all_bold = [], True
        for run in _children(paragraph, "r"):
            if is_on(run, "rPr/vanish"):
                continue
            text = "".join(clean(c.text or "") if c.tag == "t" else _CHARACTERS.get(c.tag, "") for c in run)
            self.asides += _children(run, "txbxContent")
            for kind in _NOTES:
                for mark in run.iterchildren(kind + "Reference"):
                    if (note := self.notes.pop((kind, mark.get("id")), None)) is not None:
                        self.asides.append(note)
            if value(run, "rPr/vertAlign") == "superscript":
                text = superscript(text)
            if text.strip():
                all_bold &= self.styles.is_bold(paragraph, run)
                if is_on(run, "rPr/strike") or is_on(run, "rPr/dstrike"):
                    text = f"[deleted: {text}]"
            parts.append(text)
        return re.sub(r"(?<=.)\]\[deleted: ", "", "".join(parts)), all_bold

    def _paragraph(self, paragraph: Element, text: str, bold: bool) -> Iterator[Block]:
        marker, depth = self.styles.next_marker(paragraph)
        style = self.styles.name(paragraph)
        if not text.strip() or style.startswith("toc "):
            return
        number = f"{marker} " if marker not in ("", "-") else ""
        if style == "title":
            self.title = self.title or unwrap(text)
            yield Block("heading", unwrap(text), 1)
        elif (level := self.styles.heading_level(paragraph)) and not text.rstrip().endswith((".", ";", "。")):
            yield Block("heading", number + unwrap(text), level + bool(self.title))
        else:
            for line in broken_lines(text):
                block = Block("item", f"{marker} {line}", depth) if marker else text_block(line)
                block.bold, marker = bold, ""
                yield block

    def _table(self, table: Element) -> Iterator[Block]:
        grid = [(row, list(_children(row, "tc"))) for row in _children(table, "tr")]
        if all(len(cells) == 1 for _, cells in grid):  # a frame around ordinary text
            for _, cells in grid:
                yield from self.blocks(cells[0], in_cell=True)
            return
        rows: list[list[str]] = []
        for row, cells in grid:
            texts = [""] * _count(value(row, "trPr/gridBefore"), 0)
            for cell in cells:
                text = " ".join(block.text for block in self.blocks(cell, in_cell=True))
                merged = cell.find("tcPr/vMerge") is not None and value(cell, "tcPr/vMerge") != "restart"
                if merged and not text and rows and len(texts) < len(rows[-1]):
                    text = rows[-1][len(texts)]
                texts += [text] + [""] * (_count(value(cell, "tcPr/gridSpan"), 1) - 1)
            rows.append(texts)
        if len(rows) > 1 and not any(rows[0][1:]) and len(grid[0][1]) == 1:  # a title across the top
            yield Block("paragraph", rows.pop(0)[0])
        yield table_block(rows)


def _count(text: str | None, default: int) -> int:
    return min(int(text), 63) if text and text.isdecimal() else default
