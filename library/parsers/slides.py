"""PowerPoint's .pptx decks."""

from lxml import etree

from ...settings import Settings
from .archive import ZipArchive
from .comments import comment_block
from .decks import Slide, deck_content
from .document import Block, Content
from .drawings import chart_blocks, drawn_table, drawn_text, is_hidden, shape_blocks
from .inline import Element

_FURNITURE = ("sldNum", "ftr", "hdr", "dt", "sldImg")


def read_slides(data: bytes, settings: Settings) -> Content:
    archive = ZipArchive(data, settings)
    name, root = archive.main_part("presentation")
    parts = archive.related(name)
    lists = filter(None, (archive.find(name, kind) for kind in ("commentAuthors", "authors")))
    authors = {author.get("id"): author.get("name", "") for path in lists for author in archive.xml(path)}
    paths = [
        parts.get(slide.get("r_id"), ("", "for this slide"))[1] for slide in root.iterfind("sldIdLst/sldId")
    ]
    return deck_content(paths, lambda path: _slide(archive, path, authors), settings)


def _slide(archive: ZipArchive, name: str, authors: dict[str, str]) -> Slide | None:
    root = archive.xml(name)
    if root.get("show") in ("0", "false"):
        return None
    etree.strip_elements(root, "Fallback")
    slide = Slide()
    for shape in root.iter("sp", "tbl"):
        role = _role(shape)
        if is_hidden(shape) or role in _FURNITURE:
            continue
        if shape.tag == "tbl":
            slide.blocks += drawn_table(shape)
        elif role in ("title", "ctrTitle") and not slide.title:
            slide.title = drawn_text(shape)
        else:
            slide.blocks += shape_blocks(shape, bulleted=role in ("body", "obj"))
    for kind, path in archive.related(name).values():
        if kind == "chart":
            slide.blocks += chart_blocks(archive.xml(path))
        elif kind == "diagramData":
            slide.blocks += shape_blocks(archive.xml(path), bulleted=True)
        elif kind == "comments":
            slide.blocks += [_comment(item, authors) for item in archive.xml(path).iter("cm", "reply")]
    if notes := archive.find(name, "notesSlide"):
        shapes = (shape for shape in archive.xml(notes).iter("sp") if _role(shape) not in _FURNITURE)
        slide.blocks += [block for shape in shapes for block in shape_blocks(shape)]
    return slide


def _role(shape: Element) -> str | None:
    placeholder = shape.find("nvSpPr/nvPr/ph")
    return None if placeholder is None else str(placeholder.get("type", "obj"))


def _comment(item: Element, authors: dict[str, str]) -> Block:
    text = item.findtext("text") or " ".join(map(drawn_text, item.iterfind("txBody")))
    return comment_block(text, authors.get(item.get("authorId"), ""))
