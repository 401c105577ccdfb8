"""Searching the web, and reading its pages as documents are read."""

import asyncio
import contextlib
import datetime
import mimetypes
import re
from pathlib import PurePosixPath

from pydantic import BaseModel

from ..errors import ReadError
from ..evidence import Evidence
from ..library.parsers import SUFFIXES, ReadDocument, read_bytes
from ..settings import Settings
from . import search_engines
from .fetching import Fetched, Fetcher, parse_url
from .passages import passages_of
from .search_engines import Hit

_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream", "application/zip")
# Python's own table lacks these on some systems.
_SUFFIXES = {
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.oasis.opendocument.presentation": ".odp",
    "application/rtf": ".rtf",
    "text/rtf": ".rtf",
}
_SUPERSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030"}  # what browsers take these labels to mean
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")


def shown(url: str) -> str:
    """A URL as it is cited, without a user name and password."""
    return _LOGIN.sub("", url, count=1)


class WebPage(BaseModel):
    """A page as it was read, in a form that can be stored."""

    url: str  # after redirects
    fetched: str  # ISO date
    title: str
    text: str
    pages: list[tuple[int, int]] = []
    problems: list[tuple[int | None, str]] = []

    def passages(self) -> list[Evidence]:
        read = ReadDocument(None, self.title, self.text, self.fetched, self.pages, self.problems)
        return passages_of(read, document=self.url, kind="web")


class Web:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._fetcher = Fetcher(settings)

    async def search(self, query: str) -> list[Hit]:
        return await search_engines.search(query, self._fetcher, self._settings)

    async def read(self, url: str, trusted: bool = False) -> list[Evidence]:
        """All passages of a page or file. `trusted` means that the user gave the URL. Raises ReadError."""
        return await asyncio.to_thread((await self.page(url, trusted)).passages)

    async def page(self, url: str, trusted: bool = False) -> WebPage:
        fetched = await self._fetcher.page(parse_url(url), trusted)
        read = await asyncio.to_thread(lambda: read_bytes(*_content(fetched), self._settings))
        return _page(str(fetched.url), read)

    async def copy_of(self, hit: Hit) -> WebPage:
        """The search engine's copy of a page, which is Markdown."""
        data = hit.text.encode(errors="replace")
        return _page(hit.url, await asyncio.to_thread(read_bytes, data, ".md", self._settings))


def _page(url: str, read: ReadDocument) -> WebPage:
    today = datetime.date.today().isoformat()
    return WebPage(
        url=shown(url),
        fetched=today,
        title=read.title,
        text=read.text,
        pages=read.pages,
        problems=read.problems,
    )


def _content(fetched: Fetched) -> tuple[bytes, str]:
    """The bytes to read, and the suffix of their format."""
    media_type = fetched.headers.get("content-type", "").partition(";")[0].strip().lower()
    in_name = PurePosixPath(fetched.url.path).suffix.lower()
    if fetched.body.startswith(b"%PDF-"):
        return fetched.body, ".pdf"
    if media_type in _VAGUE_TYPES:
        suffix = in_name if in_name in SUFFIXES else {"": ".html", "text/plain": ".txt"}.get(media_type)
    else:
        suffix = _SUFFIXES.get(media_type) or mimetypes.guess_extension(media_type)
    if suffix is None or suffix not in SUFFIXES:
        raise ReadError(f"its type, {media_type}, is not a supported format")
    if fetched.charset and (media_type.startswith("text/") or "html" in media_type):
        with contextlib.suppress(LookupError, ValueError):  # a wrong label: the reader finds the encoding
            return fetched.body.decode(_SUPERSETS.get(fetched.charset, fetched.charset)).encode(), suffix
    return fetched.body, suffix
