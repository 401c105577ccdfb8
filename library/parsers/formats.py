"""Picks the reader for a file, and finishes what it read."""

import re
import stat
from collections.abc import Iterator
from importlib import import_module
from itertools import count
from pathlib import Path, PureWindowsPath

from ...errors import MissingExtraError, ReadError
from ...settings import Settings
from .characters import clean, decode, unwrap
from .clauses import open_clauses
from .dates import stated_date
from .document import LONGEST_HEADING, Attachment, Content, ReadDocument, lay_out
from .headings import has_strayed_clause
from .json_lines import read_json_lines
from .signatures import true_suffix

# Suffixes: module and function. A module is imported when a file needs it.
_TEXT_READERS = {
    (".txt", ".text"): ("plain", "read_plain"),
    (".md", ".markdown"): ("markdown", "read_markdown"),
    (".rst",): ("restructured", "read_restructured"),
    (".csv", ".tsv"): ("delimited", "read_csv"),
    (".html", ".htm", ".xhtml"): ("web_page", "read_web_page"),
}
_BINARY_READERS = {
    (".pdf",): ("pdf", "read_pdf"),
    (".docx", ".docm"): ("word", "read_word"),
    (".pptx", ".pptm", ".ppsx"): ("slides", "read_slides"),
    (".xlsx", ".xlsm"): ("excel", "read_workbook"),
    (".doc",): ("word_binary", "read_binary_word"),
    (".ppt", ".pps"): ("slides_binary", "read_binary_slides"),
    (".xls",): ("excel_binary", "read_binary_workbook"),
    (".rtf",): ("rich_text", "read_rich_text"),
    (".odt",): ("open_document", "read_open_text"),
    (".ods",): ("open_document", "read_open_sheets"),
    (".odp",): ("open_document", "read_open_slides"),
    (".eml",): ("emails", "read_email"),
    (".msg",): ("outlook", "read_outlook"),
    (".epub",): ("books", "read_book"),
    (".png", ".jpg", ".jpeg", ".tif", ".tiff"): ("images", "read_image"),
}
_READERS = {suffix: reader for group, reader in (_TEXT_READERS | _BINARY_READERS).items() for suffix in group}
# Most such pictures in a folder are logos and photographs, so one is read only when it is named.
SUFFIXES = frozenset([*_READERS, ".jsonl"]) - {".png", ".jpg", ".jpeg"}
_ADVICE = {
    **dict.fromkeys((".pages", ".wpd", ".wps"), ".docx"),
    **dict.fromkeys((".numbers", ".xlsb", ".et"), ".xlsx"),
    **dict.fromkeys((".key", ".dps"), ".pptx"),
    **dict.fromkeys((".pst", ".ost", ".mbox"), ".eml or .msg files"),
}
_DEEPEST_ATTACHMENT = 5
_MOST_ATTACHMENTS = 500
_NO_TITLE = re.compile(r"\d{1,2}[.)].*|(?:Sheet|Slide|Tabelle|工作表) ?\d+")
REFUSED = b"\0sourcebook refused this upload: "  # begins a placeholder, and the reason follows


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
    if data.startswith(REFUSED):
        raise ReadError(decode(data.removeprefix(REFUSED)[:200]))
    if path.suffix.lower() == ".jsonl":
        yield from read_json_lines(decode(data))
    else:
        document = read_bytes(data, path.suffix or ".txt", settings)  # such as README
        document.title = document.title or unwrap(clean(path.stem))
        yield document
        yield from document.attachments


def read_bytes(data: bytes, suffix: str, settings: Settings) -> ReadDocument:
    """The title is empty if the document gives none."""
    content = _read(data, suffix.lower(), settings)
    document = _finish(content)
    _attach(document, content.attachments, "", settings)
    return document


def _read(data: bytes, suffix: str, settings: Settings) -> Content:
    if suffix not in _READERS:
        advice = f": save it as {_ADVICE[suffix]}" if suffix in _ADVICE else ""
        raise ReadError(f"'{suffix}' is not a supported format{advice}")
    _check_size(len(data), settings)
    if not data:
        raise ReadError("it is empty")
    module, function = _READERS[true_suffix(data, suffix)]
    read = getattr(import_module(f".{module}", __package__), function)
    try:
        content: Content = (
            read(decode(data)) if (module, function) in _TEXT_READERS.values() else read(data, settings)
        )
    except ReadError:
        raise
    except Exception as error:  # damage shows itself in parsers as any kind of fault
        raise ReadError(
            f"it could not be parsed ({type(error).__name__}: {unwrap(clean(str(error)))[:200]})"
        ) from error
    if module not in ("pdf", "images") and has_strayed_clause(content.blocks):
        content.blocks = open_clauses([block for block in content.blocks if block.text], {})
    return content


def _attach(email: ReadDocument, attachments: list[Attachment], folder: str, settings: Settings) -> None:
    """Each becomes a document, whose id is its name. One that cannot be read costs no other."""
    for name, source in attachments:
        file = PureWindowsPath(unwrap(clean(name)).replace("/", "-")[-200:])
        suffix, key = file.suffix.lower(), folder + file.name
        taken = {document.id for document in email.attachments}
        if key in taken:
            key = next(
                other for n in count(2) if (other := f"{folder}{file.stem} ({n}){file.suffix}") not in taken
            )
        if suffix not in SUFFIXES or suffix == ".jsonl":
            email.left_out.append(f"attachment '{key}', of a kind that is not read")
            continue
        try:
            if folder.count("/") >= _DEEPEST_ATTACHMENT or len(taken) >= _MOST_ATTACHMENTS:
                raise ReadError(
                    f"it is past the limit of {_MOST_ATTACHMENTS} attachments, {_DEEPEST_ATTACHMENT} deep"
                )
            content = _read(source, suffix, settings) if isinstance(source, bytes) else source
            document = _finish(content)
        except (ReadError, MissingExtraError) as error:
            email.problems.append((None, f"attachment '{key}': {error}"))
            continue
        document.id, document.title = key, document.title or file.stem
        document.date = document.date or email.date
        email.attachments.append(document)
        _attach(email, content.attachments, f"{key}/", settings)


def _check_size(size: int, settings: Settings) -> None:
    if size > settings.max_file_mb * 1e6:
        raise ReadError(
            f"it is {size / 1e6:,.1f} MB, over the limit of {settings.max_file_mb:g} (max_file_mb)"
        )


def _finish(content: Content) -> ReadDocument:
    blocks = [block for block in content.blocks if block.text]
    if not blocks:
        causes = dict.fromkeys(cause for _, cause in content.problems)
        hidden = f" apart from {content.left_out[0]}" if content.left_out else ""
        raise ReadError("; ".join(list(causes)[:3]) or f"it has no text{hidden}")
    heading = next((block.text for block in blocks[:3] if block.kind == "heading"), "")
    if _NO_TITLE.fullmatch(heading) or not content.heading_is_title:
        heading = ""
    title = unwrap(clean(content.title)) or heading[:LONGEST_HEADING]
    document = lay_out(blocks, title if len(blocks) > 1 else "")
    document.title, document.date = title, content.date
    if not (content.date and content.date_is_certain):
        document.date = stated_date(document.text) or content.date
    document.problems, document.left_out = content.problems, content.left_out
    document.page_labels = content.page_labels
    return document
