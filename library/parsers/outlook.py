"""Outlook messages (.msg). Properties are numbered as in Microsoft's specification [MS-OXPROPS]."""

import struct
from datetime import UTC, datetime, timedelta

import compressed_rtf

from ...errors import ReadError
from ...settings import Settings
from .characters import clean, decode
from .compound_file import CompoundFile, reporting_damage
from .document import DAMAGED, Block, Content
from .emails import ENCRYPTED_EMAIL, html_body, message_content, plain_body, read_email
from .rich_text import read_rich_text
from .rich_text_file import encoding_of, wrapped_html

_CLASS, _SUBJECT, _SENT, _RECEIVED, _TO, _CC = 0x001A, 0x0037, 0x0039, 0x0E06, 0x0E04, 0x0E03
_SENDER, _SENDER_ADDRESS, _SENDER_SMTP = 0x0C1A, 0x0C1F, 0x5D01
_BODY, _RTF, _HTML, _CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FFD
_DATA, _SHORT_NAME, _FILE_NAME, _CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x3712
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".emz", ".wmz")
_DEEPEST = 5


def read_outlook(data: bytes, settings: Settings) -> Content:
    with reporting_damage():
        file = CompoundFile(data)
        if not any(path.startswith("__substg1.0_") for path in file.paths):
            raise ReadError(DAMAGED)
        return _Message(file, "").content(settings)


class _Message:
    """The properties in one folder of the file: a message, or an attachment of one."""

    def __init__(self, file: CompoundFile, folder: str, code_page: int | None = None) -> None:
        self.file, self.folder = file, folder
        fixed = file.get(f"{folder}__properties_version1.0")[24 if folder else 32 :]
        entries = struct.iter_unpack("<2HIQ", fixed[: len(fixed) // 16 * 16])
        self.numbers = {key: value & 0xFFFFFFFF if kind == 3 else value for kind, key, _, value in entries}
        self.code_page = code_page or self.numbers.get(_CODE_PAGE)

    def binary(self, key: int, kind: int = 0x0102) -> bytes:
        return self.file.get(f"{self.folder}__substg1.0_{key:04X}{kind:04X}")

    def text(self, key: int) -> str:
        if narrow := self.binary(key, 0x001E).rstrip(b"\0"):
            return narrow.decode(encoding_of(self.code_page), "replace") if self.code_page else decode(narrow)
        return self.binary(key, 0x001F).decode("utf-16-le", "replace").rstrip("\0")

    def content(self, settings: Settings) -> Content:
        address = next((text for text in map(self.text, (_SENDER_SMTP, _SENDER_ADDRESS)) if "@" in text), "")
        name = self.text(_SENDER)
        sender = f"{name} <{address}>" if name and address and name != address else name or address
        headers = {"Subject": self.text(_SUBJECT), "From": sender, "To": self.text(_TO), "Cc": self.text(_CC)}
        sent = None
        if ticks := self.numbers.get(_SENT) or self.numbers.get(_RECEIVED):
            sent = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
            headers["Date"] = f"{sent:%Y-%m-%d %H:%M %z}"
        files, messages = self._attachments(settings)
        kind = self.text(_CLASS).lower()
        if kind.endswith(".smime"):
            raise ReadError(ENCRYPTED_EMAIL)
        if kind.endswith(".smime.multipartsigned") and files:  # its text and files lie in a signed attachment
            signed = read_email(b"MIME-Version: 1.0\n" + files[0][1], settings)
            content = message_content(
                headers,
                [block for block in signed.blocks if not block.text.startswith("Attachments: ")],
                signed.attachments,
            )
        else:
            content = message_content(headers, self._body(settings), [*files, *messages])
        content.date = sent.date().isoformat() if sent else None
        return content

    def _body(self, settings: Settings) -> list[Block]:
        if html := self.binary(_HTML):
            return html_body(decode(html))
        if text := self.text(_HTML):
            return html_body(text)
        if packed := self.binary(_RTF):
            try:
                source = compressed_rtf.decompress(packed)
            except Exception as error:  # the library raises no narrower kind
                raise ReadError("it is damaged: its text cannot be unpacked") from error
            if b"\\fromhtml" in source[:200]:
                return html_body(wrapped_html(source))
            if b"\\fromtext" not in source[:200] or not self.text(_BODY):
                return read_rich_text(source, settings).blocks
        return plain_body(clean(self.text(_BODY)))

    def _attachments(self, settings: Settings) -> tuple[list[tuple[str, bytes]], list[tuple[str, Content]]]:
        """Files, and messages, which are stored as folders."""
        prefix = f"{self.folder}__attach_version1.0_#"
        files, messages = [], []
        for folder in sorted(
            {path[: len(prefix) + 9] for path in self.file.paths if path.startswith(prefix)}
        ):
            attachment = _Message(self.file, folder, self.code_page)
            name = attachment.text(_FILE_NAME) or attachment.text(_SHORT_NAME) or "attachment"
            inner = f"{folder}__substg1.0_3701000D/"
            if f"{inner}__properties_version1.0" in self.file.paths:
                if inner.count("/") > 2 * _DEEPEST:
                    raise ReadError(f"its messages are nested more than {_DEEPEST} deep")
                content = _Message(self.file, inner).content(settings)
                messages.append((f"{content.title or 'message'}.msg", content))
            elif not (attachment.text(_CONTENT_ID) and name.lower().endswith(_PICTURES)):  # such as a logo
                files.append((name, attachment.binary(_DATA)))
        return files, messages
