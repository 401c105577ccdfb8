"""Picks the reader for a file, and finishes what it read."""

import re
import stat
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from ...errors import ReadError
from ...settings import Settings
from .characters import clean, decode, unwrap
from .dates import stated_date
from .document import LONGEST_HEADING, Content, ReadDocument, lay_out
from .json_lines import read_json_lines

# Suffixes: module and function. A module is imported when a file needs it.
_TEXT_READERS = {
    (".txt", ".text"): ("plain", "read_plain"),
    (".md", ".markdown"): ("markdown", "read_markdown"),
    (".rst",): ("restructured", "read_restructured"),
    (".csv", ".tsv"): ("sheets", "read_csv"),
    (".html", ".htm", ".xhtml"): ("web_page", "read_web_page"),
}
_BINARY_READERS = {
    (".pdf",): ("pdf", "read_pdf"),
    (".docx", ".docm"): ("word", "read_word"),
    (".pptx", ".pptm"): ("slides", "read_slides"),
    (".xlsx", ".xlsm"): ("sheets", "read_workbook"),
    (".epub",): ("books", "read_book"),
    (".png", ".jpg", ".jpeg", ".tif", ".tiff"): ("images", "read_image"),
}
_READERS = {suffix: reader for group, reader in (_TEXT_READERS | _BINARY_READERS).items() for suffix in group}
# Most such pictures in a folder are logos and photographs, so one is read only when it is named.
SUFFIXES = frozenset([*_READERS, ".jsonl"]) - {".png", ".jpg", ".jpeg"}
_NO_TITLE = re.compile(r"\d{1,2}[.)].*|(?:Sheet|Slide|Tabelle|工作表) ?\d+")


def read_file(path: Path, settings: Settings) -> Iterator[ReadDocument]:
    """A document and then its attachments, or each row of a `.jsonl` file. Errors give the cause alone."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ReadError("it is not a regular file")
        _check_size(status.st_size, settings)
        data = path.read_bytes()
    except OSError as error:
        raise ReadError(f"it cannot be opened: {error.strerror}") from error
    if path.suffix.lower() == ".jsonl":
        yield from read_json_lines(decode(data))
    else:
        document = read_bytes(data, path.suffix or ".txt", settings)  # such as README
        document.title = document.title or unwrap(clean(path.stem))
        yield document
        yield from document.attachments


def read_bytes(data: bytes, suffix: str, settings: Settings) -> ReadDocument:
    """The title is empty if the document gives none."""
    suffix = suffix.lower()
    if suffix not in _READERS:
        raise ReadError(f"'{suffix}' is not a supported format")
    _check_size(len(data), settings)
    if not data:
        raise ReadError("it is empty")
    module, function = _READERS[suffix]
    read = getattr(import_module(f".{module}", __package__), function)
    is_text = (module, function) in _TEXT_READERS.values()
    try:
        return _finish(read(decode(data)) if is_text else read(data, settings))
    except ReadError:
        raise
    except Exception as error:  # damage shows itself in parsers as any kind of fault
        raise ReadError(
            f"it could not be parsed ({type(error).__name__}: {unwrap(clean(str(error)))[:200]})"
        ) from error


def _check_size(size: int, settings: Settings) -> None:
    if size > settings.max_file_mb * 1e6:
        raise ReadError(
            f"it is {size / 1e6:,.1f} MB, over the limit of {settings.max_file_mb:g} (max_file_mb)"
        )


def _finish(content: Content) -> ReadDocument:
    blocks = [block for block in content.blocks if block.text]
    if not blocks:
        causes = dict.fromkeys(cause for _, cause in content.problems)
        raise ReadError("; ".join(list(causes)[:3]) or "it has no text")
    heading = next((block.text for block in blocks[:3] if block.kind == "heading"), "")
    if _NO_TITLE.fullmatch(heading) or not content.heading_is_title:
        heading = ""
    title = unwrap(clean(content.title)) or heading[:LONGEST_HEADING]
    document = lay_out(blocks, title if len(blocks) > 1 else "")
    document.title, document.date = title, stated_date(document.text) or content.date
    document.problems, document.left_out = content.problems, content.left_out
    document.page_labels = content.page_labels
    return document
