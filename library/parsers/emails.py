"""Email messages (.eml): who wrote to whom and when, the text, and the attachments."""

import email
import email.policy
import mimetypes
from email.message import EmailMessage
from email.utils import parsedate_to_datetime

from ...errors import ReadError
from ...settings import Settings
from .characters import clean, decode, unwrap
from .document import DAMAGED, Attachment, Block, Content
from .html_styles import apply_styles
from .markup import parse_html
from .plain import read_plain
from .web_page import page_blocks

ENCRYPTED_EMAIL = "it is encrypted: open it in your mail program and save it decrypted"

_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "iso-8859-1": "cp1252", "ks_c_5601-1987": "cp949"}


def message_content(headers: dict[str, str], body: list[Block], attachments: list[Attachment]) -> Content:
    """The headers open the text, so that they can be searched and quoted. `Date` is in ISO form."""
    headers = headers | {"Attachments": ", ".join(name for name, _ in attachments)}
    headers = {name: unwrap(clean(value)) for name, value in headers.items()}
    lines = [Block("paragraph", f"{name}: {value}") for name, value in headers.items() if value]
    return Content(
        [*lines, *body],
        headers["Subject"],
        date_is_certain=True,
        heading_is_title=False,
        attachments=attachments,
    )


def html_body(html: str) -> list[Block]:
    apply_styles(root := parse_html(html))
    return page_blocks(root)


def plain_body(text: str) -> list[Block]:
    if "-----BEGIN PGP MESSAGE-----" in text[:200]:
        raise ReadError(ENCRYPTED_EMAIL)
    return read_plain(text).blocks


def read_email(data: bytes, settings: Settings) -> Content:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    if not any(name in message for name in ("From", "To", "Subject", "Date", "MIME-Version")):
        raise ReadError(DAMAGED)
    headers = {name: _header(message, name) for name in ("Subject", "From", "To", "Cc")}
    sent = next((value for name, value in message.raw_items() if name.lower() == "date"), "")
    try:
        moment = parsedate_to_datetime(sent)
        headers["Date"], date = f"{moment:%Y-%m-%d %H:%M %z}", moment.date().isoformat()
    except ValueError:
        headers["Date"], date = sent, None
    body: list[Block] = []
    attachments: list[Attachment] = []
    _read_part(message, body, attachments)
    content = message_content(headers, body, attachments)
    content.date = date
    faults = {type(defect).__name__ for part in message.walk() for defect in part.defects}
    if faults & {"CloseBoundaryNotFoundDefect", "StartBoundaryNotFoundDefect"}:
        content.problems.append((None, "it is damaged: it is cut short, so parts may be missing"))
    return content


def _header(message: EmailMessage, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    # Old programs write a header in their own encoding, with no label.
    return str(message.get(name, "")) if raw.isascii() else decode(raw.encode("ascii", "surrogateescape"))


def _read_part(part: EmailMessage, body: list[Block], attachments: list[Attachment]) -> None:
    kind, name = part.get_content_type(), part.get_filename()
    if kind in _ENCRYPTED_TYPES:
        raise ReadError(ENCRYPTED_EMAIL)
    payload = part.get_payload()
    parts = [inner for inner in payload if isinstance(inner, EmailMessage)] if part.is_multipart() else []
    if kind == "message/rfc822" and parts:
        name = name or _header(parts[0], "Subject") or "message"
        attachments.append(
            (f"{name.removesuffix('.eml')}.eml", parts[0].as_bytes(policy=email.policy.compat32))
        )
    elif part.is_multipart():
        if kind == "multipart/alternative":  # HTML keeps tables and struck-out text
            rich = [inner for inner in parts if inner.get_body(("html",)) is not None]
            parts = (rich[-1:] or parts[:1]) + [inner for inner in parts if inner.get_filename()]
        for inner in parts:
            _read_part(inner, body, attachments)
    elif kind in ("text/plain", "text/html") and not name and not part.is_attachment():
        body += (html_body if kind == "text/html" else plain_body)(_text(part))
    elif kind not in _SIGNATURES and not (
        kind.startswith("image/") and "Content-ID" in part and not part.is_attachment()
    ):
        name = name or f"attachment{mimetypes.guess_extension(kind) or ''}"
        attachments.append((name, _bytes(part)))


def _bytes(part: EmailMessage) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _text(part: EmailMessage) -> str:
    charset = part.get_content_charset("utf-8")
    try:
        return clean(_bytes(part).decode(_SUPERSETS.get(charset, charset)))
    except (LookupError, UnicodeDecodeError):  # a wrong label
        return decode(_bytes(part))
