"""Excel's .xlsx workbooks. Sheets are read as a stream, so that a large one takes little memory."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS

from ...errors import ReadError
from ...settings import Settings
from .archive import ZipArchive, without_namespaces
from .cell_values import shown, stored_number
from .characters import clean
from .document import Content
from .drawings import shape_blocks
from .inline import Element, Position, TextRun, join_runs, tick_box
from .markup import parse_html, text_of
from .numbering import integer
from .sheets import Sheet, add_sheet
from .table_builder import Merge
from .word_styles import is_on, value

_POSITIONS: dict[str | None, Position] = {"superscript": "raised", "subscript": "lowered"}
_EAST_ASIAN_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_PLACE = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_WIDEST = 16_384

Text = str | list[tuple[str, TextRun | None]]  # plain, or runs that may have a font of their own


class _Style(NamedTuple):
    number_format: str = "General"
    font: TextRun = TextRun("")


def read_workbook(data: bytes, settings: Settings) -> Content:
    archive = ZipArchive(data, settings)
    name, root = archive.main_part("workbook")
    workbook, parts = _Workbook(archive, name, root), archive.related(name)
    content = Content(heading_is_title=False)
    for entry in root.iter("sheet"):
        title, (kind, path) = entry.get("name", ""), parts.get(entry.get("r_id"), ("worksheet", "of cells"))
        if entry.get("state", "visible") != "visible":
            content.left_out.append(f"hidden sheet '{title}'")
        elif kind == "worksheet":
            try:
                sheet = Sheet(title)
                unsaved = workbook.read_cells(path, sheet)
                workbook.read_overlays(path, sheet)
                add_sheet(content, sheet)
            except (ReadError, ValueError, LookupError) as error:
                content.problems.append((None, f"sheet '{title}' cannot be read: {error}"))
                continue
            if unsaved:
                cause = f"sheet '{title}': {unsaved} formulas have no saved value. Open and save it."
                content.problems.append((None, cause))
    return content


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _places(reference: str) -> list[tuple[int, int]]:
    return [(max(int(row) - 1, 0), _column(letters)) for letters, row in _PLACE.findall(reference)]


def _font(font: Element) -> TextRun:
    name = value(font, "name") or value(font, "rFont") or ""
    return TextRun(
        "", _POSITIONS.get(value(font, "vertAlign"), ""), is_on(font, "strike"), name, is_on(font, "b")
    )


def _unescaped(text: str | None) -> str:
    if text and "_x" in text:
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return text or ""


def _text(item: Element) -> Text:
    if len(item) == 1 and not len(item[0]):
        return _unescaped(item[0].text)
    return [
        (_unescaped(run.findtext("t")), None if (font := run.find("rPr")) is None else _font(font))
        for run in without_namespaces(item).iterfind("r")
    ] or _unescaped(item.findtext("t"))


def _formatted(text: Text, font: TextRun) -> str:
    if isinstance(text, str):
        return clean(join_runs([TextRun(text, *font[1:])]))
    return clean(join_runs([TextRun(part, *(own or font)[1:]) for part, own in text]))


class _Workbook:
    def __init__(self, archive: ZipArchive, name: str, root: Element) -> None:
        self.archive = archive
        self.from_1904 = any(item.get("date1904") in ("1", "true") for item in root.iter("workbookPr"))
        strings, styles, people = (archive.find(name, kind) for kind in ("sharedStrings", "styles", "person"))
        self.strings = [_text(item) for item in archive.stream(strings, "si")] if strings else []
        self.styles = dict(self._styles(archive.xml(styles))) if styles else {}
        self.people = {
            item.get("id"): item.get("displayName", "") for item in (archive.xml(people) if people else ())
        }

    @staticmethod
    def _styles(root: Element) -> Iterator[tuple[str, _Style]]:
        own = {
            integer(item.get("numFmtId"), 0): item.get("formatCode", "")
            for item in root.iterfind("numFmts/numFmt")
        }
        formats = _EAST_ASIAN_DATES | dict(BUILTIN_FORMATS) | own
        fonts = dict(enumerate(map(_font, root.iterfind("fonts/font"))))
        for index, item in enumerate(root.iterfind("cellXfs/xf")):
            number_format = formats.get(integer(item.get("numFmtId"), 0), "General")
            yield str(index), _Style(number_format, fonts.get(integer(item.get("fontId"), 0), TextRun("")))

    def read_cells(self, path: str, sheet: Sheet) -> int:
        """Gives the number of formulas that have no saved value."""
        unsaved, row = 0, -1
        for element in self.archive.stream(path, "row", "col", "mergeCell"):
            is_hidden = element.get("hidden") in ("1", "true")
            if element.tag.endswith("row"):
                row = max(integer(element.get("r"), row + 2) - 1, 0)
                unsaved += self._read_row(element, row, sheet)
                if is_hidden:
                    sheet.hidden_rows.add(row)
            elif is_hidden:
                last = min(integer(element.get("max"), 0), _WIDEST)
                sheet.hidden_columns.update(range(integer(element.get("min"), 1) - 1, last))
            elif len(corners := _places(element.get("ref", ""))) == 2:
                (top, left), (bottom, right) = corners
                sheet.merges.append(Merge(top, left, bottom - top + 1, right - left + 1))
        return unsaved

    def _read_row(self, cells: Element, row: int, sheet: Sheet) -> int:
        unsaved, column, is_first = 0, -1, True
        for cell in cells:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")[:3]) if place else column + 1
            if not len(cell):
                continue
            kind, style = cell.get("t", "n"), self.styles.get(cell.get("s", "0")) or _Style()
            parts = {part.tag.rpartition("}")[2]: part for part in cell}
            if "is" in parts:
                text = _text(parts["is"])
            elif "v" in parts and (stored := parts["v"].text):
                text = self._value(stored, kind, style.number_format)
            else:
                unsaved += "f" in parts and kind != "str"
                continue
            sheet.put(row, column, _formatted(text, style.font))
            if is_first and style.font.bold:
                sheet.bold_rows.add(row)
            is_first = False
        return unsaved

    def _value(self, stored: str, kind: str, number_format: str) -> Text:
        if kind == "s":
            return self.strings[int(stored)]
        if kind == "n":
            return stored_number(float(stored), number_format, self.from_1904)
        if kind == "b":
            return shown(stored in ("1", "true"), None)
        return stored.removesuffix("Z").removesuffix("T00:00:00") if kind == "d" else _unescaped(stored)

    def read_overlays(self, path: str, sheet: Sheet) -> None:
        """Comments, text boxes and tick boxes."""
        parts = [part for part in self.archive.related(path).values() if part[1] in self.archive]
        threaded = set()
        for kind, name in sorted(
            parts, reverse=True
        ):  # threads come first: notes repeat them for old versions
            if kind == "threadedComment":
                for item in self.archive.xml(name).iter("threadedComment"):
                    threaded.add(item.get("ref"))
                    author = self.people.get(item.get("personId"), "")
                    sheet.comments.append(
                        (*_places(item.get("ref", "A1"))[0], item.findtext("text", ""), author)
                    )
            elif kind == "comments":
                root = self.archive.xml(name)
                authors = {str(at): item.text or "" for at, item in enumerate(root.iter("author"))}
                for item in root.iter("comment"):
                    if item.get("ref") not in threaded:
                        text = _formatted(_text(item.find("text")), TextRun(""))
                        author = authors.get(item.get("authorId"), "")
                        sheet.comments.append((*_places(item.get("ref", "A1"))[0], text, author))
            elif kind == "drawing":
                shapes = self.archive.xml(name).xpath("//sp[not(ancestor::Fallback)]")
                sheet.boxes += [block for shape in shapes for block in shape_blocks(shape)]
            elif kind == "vmlDrawing" and b"Checkbox" in (source := self.archive.read(name)).replace(
                b"Radio", b"Checkbox"
            ):
                _add_tick_boxes(source.decode(errors="replace"), sheet)


def _add_tick_boxes(source: str, sheet: Sheet) -> None:
    """Each goes into the cell that it lies over. Excel's VML is not always valid XML."""
    for shape in parse_html(re.sub(r"(</?)\w+:", r"\1", source)).iter("shape"):
        for box in shape.iter("clientdata"):
            corners = [int(number) for number in re.findall(r"\d{1,7}", box.findtext(".//anchor", ""))]
            if box.get("objecttype") in ("Checkbox", "Radio") and len(corners) == 8:
                row, column = (corners[2] + corners[6]) // 2, corners[0]
                label = " ".join(map(text_of, shape.iter("div")))
                mark = tick_box(box.findtext(".//checked", "").strip() == "1")
                sheet.put(row, column, f"{sheet.get(row, column)} {mark} {label}")
