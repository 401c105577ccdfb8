"""The format that an Office file really has. Programs export HTML as .xls, and RTF as .doc."""

import re

from ...errors import ReadError
from .compound_file import SIGNATURE
from .document import ENCRYPTED

# For each kind of document: its old format, its new one and its open one.
_FAMILIES = ((".doc", ".docx", ".odt"), (".xls", ".xlsx", ".ods"), (".ppt", ".pptx", ".odp"))
_ALIKE = {
    ".docm": ".docx",
    ".rtf": ".doc",
    ".xlsm": ".xlsx",
    ".pptm": ".pptx",
    ".ppsx": ".pptx",
    ".pps": ".ppt",
}
_HTML = re.compile(rb"<(?:!doctype html|html|table|body|head|meta|div|style)\b", re.IGNORECASE)
_ARCHIVED_PAGE = re.compile(rb"^MIME-Version:", re.IGNORECASE | re.MULTILINE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def true_suffix(data: bytes, suffix: str) -> str:
    if data.startswith(SIGNATURE) and suffix != ".msg" and "EncryptedPackage".encode("utf-16-le") in data:
        raise ReadError(ENCRYPTED)
    family = next((family for family in _FAMILIES if _ALIKE.get(suffix, suffix) in family), None)
    if family is None:
        return suffix
    old, new, open_format = family
    if data.startswith(SIGNATURE):
        return old
    if data.startswith(b"PK"):
        if b"application/vnd.oasis.opendocument" in data[:100]:
            return open_format
        return new if suffix != open_format or b"[Content_Types].xml" in data else suffix
    head = data[:2000]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head.decode("utf-16", "ignore").encode()
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        return ".rtf"
    if suffix not in (".doc", ".xls") or _CONTROL.search(head):
        return suffix
    if _ARCHIVED_PAGE.search(head):
        return ".eml"
    if b"<?mso-application" in head or b"<Workbook" in head:
        raise ReadError(f"it is in Office 2003's XML format: save it as {new}")
    if _HTML.search(head):
        return ".html"
    return ".csv" if suffix == ".xls" and head.count(b"\n") and re.search(rb"[\t,;]", head) else suffix
