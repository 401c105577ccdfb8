"""The zip of XML parts that Office files and EPUB books are."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO
from urllib.parse import unquote

from lxml import etree

from ...errors import ReadError
from ...settings import Settings
from .document import DAMAGED, ENCRYPTED
from .inline import Element

_MOST_PARTS = 50_000
_PARSING = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


class ZipArchive:
    def __init__(self, data: bytes, settings: Settings) -> None:
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise ReadError(DAMAGED) from error
        parts = self.zip.infolist()
        if len(parts) > _MOST_PARTS:
            raise ReadError(f"it has more than {_MOST_PARTS:,} parts")
        if any(part.flag_bits & 1 for part in parts):
            raise ReadError(ENCRYPTED)
        self.limit = settings.max_unpacked_mb
        self.unpacked = 0
        self._check(sum(part.file_size for part in parts))
        self.parts = {part.filename.replace("\\", "/").lower(): part for part in parts}

    def _check(self, size: int) -> None:
        if size > self.limit * 1e6:
            raise ReadError(
                f"it unpacks to {size / 1e6:,.1f} MB, over the limit of {self.limit:g} (max_unpacked_mb)"
            )

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.parts

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        """The stream never gives more than the size that the part declared."""
        if name not in self:
            raise ReadError(f"it is damaged: its part {name} is missing")
        part = self.parts[name.lower()]
        self.unpacked += part.file_size  # one part may be named many times
        self._check(self.unpacked)
        try:
            with self.zip.open(part) as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise ReadError(f"it is damaged: its part {name} cannot be unpacked") from error
        except etree.XMLSyntaxError as error:
            fault = "is nested too deeply" if "depth" in str(error) else "is not valid XML"
            raise ReadError(f"it is damaged: its part {name} {fault}") from error

    def read(self, name: str) -> bytes:
        with self._open(name) as stream:
            return stream.read(self.parts[name.lower()].file_size)

    def xml(self, name: str) -> Element:
        with self._open(name) as stream:
            return without_namespaces(etree.parse(stream, etree.XMLParser(**_PARSING)).getroot())

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """The elements with these tags in turn, with their namespaces. Each is dropped after its turn."""
        with self._open(name) as stream:
            for _, element in etree.iterparse(stream, tag=[f"{{*}}{tag}" for tag in tags], **_PARSING):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """The kind and path of each part that an Office part refers to, by id. "" is the package."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", file + ".rels")
        return {
            link.get("Id"): (link.get("Type", "").rpartition("/")[2], resolve(name, link.get("Target", "")))
            for link in (self.xml(listing).iter("Relationship") if listing in self else ())
        }

    def find(self, name: str, kind: str) -> str | None:
        return next(
            (path for found, path in self.related(name).values() if found == kind and path in self), None
        )

    def main_part(self, root_tag: str) -> tuple[str, Element]:
        name = self.find("", "officeDocument")
        if name is None or (root := self.xml(name)).tag != root_tag:
            raise ReadError(DAMAGED)
        return name, root


def without_namespaces(root: Element) -> Element:
    """Namespaces differ between versions of a format, so tags and attributes are read without them."""
    for element in root.iter(etree.Element):
        element.tag = _local_name(element.tag)
        for key, value in element.items():
            if key[0] == "{":
                element.set(_local_name(key), value)
    return root


@lru_cache(maxsize=2000)
def _local_name(name: str) -> str:
    prefix = (
        "r_" if "/officeDocument/" in name and "/relationships}" in name else ""
    )  # r:id may stand beside id
    return prefix + name.rpartition("}")[2]


def resolve(base: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(target))).lstrip("/")
