"""The zip of XML parts that Office files and EPUB books are."""

import io
import posixpath
import zipfile
import zlib
from urllib.parse import unquote

from lxml import etree

from ...errors import ReadError
from ...settings import Settings
from .markup import Element

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MOST_PARTS = 50_000


class Archive:
    def __init__(self, data: bytes, settings: Settings) -> None:
        if data.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise ReadError("it is encrypted: it needs a password")
            raise ReadError("it is encrypted, or in an old Office format: save it again without a password")
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise ReadError("it is damaged, or not the kind of file that its name says") from error
        parts = self.zip.infolist()
        if len(parts) > _MOST_PARTS:
            raise ReadError(f"it has more than {_MOST_PARTS:,} parts")
        if any(part.flag_bits & 1 for part in parts):
            raise ReadError("it is encrypted: it needs a password")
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

    def read(self, name: str) -> bytes:
        if name not in self:
            raise ReadError(f"it is damaged: its part {name} is missing")
        part = self.parts[name.lower()]
        self.unpacked += part.file_size  # one part may be named many times
        self._check(self.unpacked)
        try:
            with self.zip.open(part) as stream:
                return stream.read(part.file_size)  # never more than it declared
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise ReadError(f"it is damaged: its part {name} cannot be unpacked") from error

    def xml(self, name: str) -> Element:
        """Without namespaces on tags or attributes, since those differ between versions of a format."""
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            root = etree.fromstring(self.read(name), parser)
        except etree.XMLSyntaxError as error:
            fault = "is nested too deeply" if "depth" in str(error) else "is not valid XML"
            raise ReadError(f"it is damaged: its part {name} {fault}") from error
        for element in root.iter(etree.Element):
            element.tag = element.tag.rpartition("}")[2]
            for key, value in element.items():
                if key[0] == "{":
                    prefix = "r_" if "/relationships}" in key else ""  # r:id may stand beside id
                    element.set(prefix + key.rpartition("}")[2], value)
        return root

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
            raise ReadError("it is damaged, or not the kind of file that its name says")
        return name, root


def resolve(base: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(target))).lstrip("/")
