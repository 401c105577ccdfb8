"""EPUB books, chapter by chapter."""

import re
from functools import cache

from ...errors import ReadError
from ...settings import Settings
from .archive import ZipArchive, resolve
from .characters import decode
from .dates import parse_date
from .document import Content
from .html_styles import HIDDEN_ROWS, apply_styles
from .markup import parse_html
from .web_page import page_blocks

# An HTML parser takes XHTML's <title/> or <a/> for an opening tag.
_SELF_CLOSED = re.compile(r"<(?!br|hr|img|link|input)([\w:]+)(\s[^<>]*)?/>")


def read_book(data: bytes, settings: Settings) -> Content:
    archive = ZipArchive(data, settings)
    name = next(
        (file.get("full-path") for file in archive.xml("META-INF/container.xml").iter("rootfile")), ""
    )
    package = archive.xml(name)
    locks = (
        archive.xml("META-INF/encryption.xml").iter("CipherReference")
        if "META-INF/encryption.xml" in archive
        else ()
    )
    locked = {resolve("", lock.get("URI", "")) for lock in locks}
    items = {item.get("id"): item for item in package.iter("item")}
    content = Content([], package.findtext(".//title", ""), parse_date(package.findtext(".//date", "")))

    @cache
    def style_sheet(path: str) -> str:
        return archive.read(path).decode(errors="replace") if path in archive else ""

    for key in dict.fromkeys(reference.get("idref") for reference in package.iter("itemref")):
        item = items.get(key)
        if (
            item is None
            or "nav" in item.get("properties", "").split()
            or "html" not in item.get("media-type", "html")
        ):
            continue
        path = resolve(name, item.get("href", ""))
        if path in locked:
            raise ReadError("it is encrypted (DRM)")
        try:
            root = parse_html(_SELF_CLOSED.sub(r"<\1\2></\1>", decode(archive.read(path))))
            links = (resolve(path, link.get("href", "")) for link in root.iter("link"))
            if apply_styles(root, [style_sheet(link) for link in links if link.endswith(".css")]):
                content.left_out = [HIDDEN_ROWS]
            content.blocks += page_blocks(root)
        except ReadError as error:
            content.problems.append((None, f"chapter {path}: {error}"))
    return content
