"""PowerPoint decks. A slide is a page, under its title, and its notes follow it."""

from collections.abc import Iterator

from lxml import etree

from ...errors import ReadError
from ...settings import Settings
from .archive import Archive
from .characters import clean, unwrap
from .document import Block, Content, check_pages, table_block
from .markup import Element

_FURNITURE = ("sldNum", "ftr", "hdr", "dt", "sldImg")


def read_slides(data: bytes, settings: Settings) -> Content:
    archive = Archive(data, settings)
    name, root = archive.main_part("presentation")
    parts = archive.related(name)
    slides = root.findall("sldIdLst/sldId")
    check_pages(len(slides), settings)
    content = Content()
    for number, slide in enumerate(slides, 1):
        try:
            title, blocks = _slide(archive, parts.get(slide.get("r_id"), ("", f"slide {number}"))[1])
        except ReadError as error:
            content.problems.append((number, str(error)))
            continue
        if number == 1:
            content.title = title
        if title or blocks:
            for block in [Block("heading", title or f"Slide {number}", 1), *blocks]:
                block.page = number
                content.blocks.append(block)
    return content


def _slide(archive: Archive, name: str) -> tuple[str, list[Block]]:
    root = archive.xml(name)
    etree.strip_elements(root, "Fallback")
    title, blocks = "", []
    for shape in root.iter("sp", "tbl"):
        if shape.tag == "tbl":
            blocks.append(table_block([[_text(cell) for cell in row.iter("tc")] for row in shape.iter("tr")]))
        elif _role(shape) in ("title", "ctrTitle") and not title:
            title = _text(shape)
        else:
            blocks += _paragraphs(shape, bulleted=_role(shape) in ("body", "obj"))
    for kind, path in archive.related(name).values():
        if kind == "chart":
            blocks += _chart(archive.xml(path))
        elif kind == "diagramData":
            blocks += _paragraphs(archive.xml(path), bulleted=True)
    if notes := archive.find(name, "notesSlide"):
        blocks += [block for shape in archive.xml(notes).iter("sp") for block in _paragraphs(shape, False)]
    return title, [block for block in blocks if block.text]


def _role(shape: Element) -> str | None:
    placeholder = shape.find("nvSpPr/nvPr/ph")
    return None if placeholder is None else str(placeholder.get("type", "obj"))


def _text(element: Element) -> str:
    parts = element.iter("t", "br", "p")
    return unwrap(
        clean("".join(part.text or "" if part.tag == "t" and not len(part) else " " for part in parts))
    )


def _paragraphs(shape: Element, bulleted: bool) -> Iterator[Block]:
    for paragraph in () if _role(shape) in _FURNITURE else shape.iter("p"):
        if text := _text(paragraph):
            marks = {child.tag for child in paragraph.iterfind("pPr/*")}
            level = next((int(style.get("lvl", 0)) for style in paragraph.iterfind("pPr")), 0)
            is_item = (bulleted or marks & {"buChar", "buAutoNum"}) and "buNone" not in marks
            yield Block("item", f"- {text}", min(level, 8)) if is_item else Block("paragraph", text)


def _chart(chart: Element) -> list[Block]:
    """Its title, and its figures with a row for each category."""
    header = [""]
    rows: dict[str, list[str]] = {}
    for series in chart.iter("ser"):
        names = {point.get("idx"): point.findtext("v", "") for point in series.iterfind("cat//pt")}
        percent = "%" in series.findtext("val//formatCode", "")
        for point in series.iterfind("val//pt"):
            row = rows.setdefault(point.get("idx"), [names.get(point.get("idx"), "")])
            figure = point.findtext("v", "")
            if figure.replace(".", "", 1).lstrip("-").isdecimal():
                figure = f"{float(figure) * 100:.12g}%" if percent else f"{float(figure):.12g}"
            row += [""] * (len(header) - len(row)) + [figure]
        header.append(series.findtext("tx//v", ""))
    titles = [Block("paragraph", _text(title)) for title in chart.iterfind("chart/title")]
    return [*titles, table_block([header, *rows.values()] if rows else [])]
