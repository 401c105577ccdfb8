"""Word's .docx documents, read as if every tracked change were accepted."""

from collections.abc import Iterator

from lxml import etree

from ...settings import Settings
from .archive import ZipArchive
from .characters import LINE_BREAK
from .dates import stated_date
from .document import Block, Content
from .equations import from_omml
from .flow import CellShape, Flow, FlowParagraph
from .inline import Element, TextRun, tick_box
from .numbering import integer
from .symbol_fonts import from_symbol_font
from .word_fields import EMBEDDED_OBJECT, WordField
from .word_styles import Styles, is_on, value

_CHARACTERS = {"tab": " ", "ptab": " ", "br": LINE_BREAK, "cr": LINE_BREAK, "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes", "commentReference": "comments"}
_WIDEST_SPAN = 63


def read_word(data: bytes, settings: Settings) -> Content:
    archive = ZipArchive(data, settings)
    name, root = archive.main_part("document")
    parts = [(kind, path) for kind, path in archive.related(name).values() if path in archive]
    trees = {
        kind: archive.xml(path) for kind, path in parts if kind in ("styles", "numbering", *_NOTES.values())
    }
    notes = {
        (kind, note.get("id")): _accepted(note) for kind in _NOTES.values() for note in trees.get(kind, ())
    }
    reader = _Reader(Styles(trees.get("styles"), trees.get("numbering")), notes)
    flow = reader.read(_accepted(root))
    for (kind, _), note in list(notes.items()):
        if kind == "comments":  # its mark is missing, or went with deleted text
            flow.comment(reader.blocks(note), note.get("author", ""))
    content = flow.content()
    content.left_out += ["hidden text"] * reader.has_hidden_text
    margins = [_accepted(archive.xml(path)) for kind, path in parts if kind in ("header", "footer")]
    content.date = stated_date("\n".join(block.text for margin in margins for block in reader.blocks(margin)))
    return content


def _accepted(root: Element) -> Element:
    for row in list(root.iterfind(".//tr/trPr/del/../..")):
        row.getparent().remove(row)
    for mark in root.iterfind(".//p/pPr/rPr/del"):
        mark.getparent().getparent().getparent().set("joined", "yes")
    for control in root.iterfind(".//sdt/sdtPr/showingPlcHdr/../.."):  # "Choose an item" is no answer
        for index, text in enumerate(control.iter("t")):
            text.text = "" if index else "[not filled in]"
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
    def __init__(self, styles: Styles, notes: dict[tuple[str, str], Element]) -> None:
        self.styles = styles
        self.notes = notes
        self.fields: list[WordField] = []  # those that are open
        self.has_hidden_text = False

    def read(self, parent: Element) -> Flow:
        flow = Flow()
        outer, self.fields = self.fields, []
        self._body(parent, flow, 0)
        self.fields = outer
        return flow

    def blocks(self, parent: Element) -> list[Block]:
        return self.read(parent).blocks()

    def _body(self, parent: Element, flow: Flow, nesting: int) -> None:
        runs: list[TextRun] = []
        for element in _children(parent, "p", "tbl"):
            if element.tag == "tbl":
                self._table(element, flow, nesting + 1)
                continue
            runs += self._runs(element, value(element, "pPr/pStyle"), flow)
            if not element.get("joined"):  # or else its paragraph mark was deleted
                name, level = self.styles.name(element), self.styles.heading_level(element)
                flow.add(FlowParagraph(runs, name, level, *self.styles.next_marker(element)), nesting)
                runs = []
        if runs:
            flow.add(FlowParagraph(runs), nesting)

    def _table(self, table: Element, flow: Flow, nesting: int) -> None:
        for row in _children(table, "tr"):
            if is_on(row, "trPr/hidden"):
                self.has_hidden_text = True
                continue
            shapes = []
            edge = min(integer(value(row, "trPr/gridBefore"), 0), _WIDEST_SPAN)
            for cell in _children(row, "tc"):
                left, edge = edge, edge + min(integer(value(cell, "tcPr/gridSpan"), 1), _WIDEST_SPAN)
                self._body(cell, flow, nesting)
                flow.end_cell(nesting)
                down, across = (value(cell, f"tcPr/{way}Merge") not in (None, "restart") for way in "vh")
                shapes.append(CellShape(left, edge, down, across))
            flow.end_row(nesting, shapes, is_on(row, "trPr/tblHeader"))
        flow.close_tables(nesting - 1)

    def _runs(self, parent: Element, style: str | None, flow: Flow) -> Iterator[TextRun]:
        for child in _children(parent, "r", "oMath", "sdt", "fldSimple"):
            if child.tag == "oMath":
                yield TextRun(from_omml(child))
            elif child.tag == "r":
                for box in _children(child, "txbxContent"):
                    flow.asides += self.blocks(box)
                if (look := self.styles.formatting(style, child)) is None:
                    self.has_hidden_text |= bool(child.findtext("t", "").strip())
                else:
                    yield look._replace(text="".join([self._item(item, flow) for item in child]))
            elif (box := child.find("sdtPr/checkbox")) is not None:
                yield TextRun(f"{tick_box(is_on(box, 'checked'))} ")
            elif (shown := WordField(child.get("instr", "")).value()) is not None:
                yield TextRun(shown)
            else:
                yield from self._runs(child, style, flow)

    def _item(self, item: Element, flow: Flow) -> str:
        """The text of one thing in a run."""
        tag = item.tag
        if tag == "fldChar":
            return self._field_mark(item)
        if tag == "instrText" and self.fields:
            self.fields[-1].instruction += item.text or ""
        elif tag == "t":
            shown = self.fields[-1].value() if self.fields else None
            return item.text or "" if shown is None else ""
        elif tag == "sym":
            return from_symbol_font(chr(int(item.get("char", "20")[:4], 16)), item.get("font", ""))
        elif tag in _NOTES and (note := self.notes.pop((_NOTES[tag], item.get("id")), None)) is not None:
            if tag == "commentReference":
                flow.comment(self.blocks(note), note.get("author", ""))
            else:
                flow.asides += self.blocks(note)
        elif tag == "object" and item.find("OLEObject") is not None:
            return EMBEDDED_OBJECT
        return _CHARACTERS.get(tag, "")

    def _field_mark(self, mark: Element) -> str:
        kind = mark.get("fldCharType")
        if kind == "begin":
            self.fields.append(field := WordField())
            if (box := mark.find("ffData/checkBox")) is not None:
                field.instruction = "FORMCHECKBOX "
                field.choice = is_on(box, "default" if box.find("checked") is None else "checked")
            elif (choices := mark.find("ffData/ddList")) is not None:
                field.choice = integer(value(choices, "result") or value(choices, "default"), 0)
                field.entries = [entry.get("val", "") for entry in choices.iter("listEntry")]
        elif kind == "end" and self.fields:
            return self.fields.pop().value() or ""
        return ""
