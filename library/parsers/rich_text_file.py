"""An RTF file as a tree of groups, and the bytes in it as characters."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import ReadError
from .characters import LINE_BREAK
from .document import DAMAGED


class ControlWord(NamedTuple):
    """A control word, such as \\fs24."""

    name: str
    value: int | None = None


Group = list["ControlWord | bytes | Group"]

CHARACTERS = {
    **dict.fromkeys(("tab", "~", "emspace", "enspace", "qmspace"), " "),
    **dict.fromkeys(("line", "page", "column"), LINE_BREAK),
    **dict(zip(("_", "emdash", "endash", "bullet", "lquote", "rquote"), "-—–•‘’", strict=True)),
    **dict(zip(("ldblquote", "rdblquote"), "“”", strict=True)),
}
_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[\da-fA-F]{2})+)|\\(.)|([{}])|([^\\{}]+)", re.DOTALL
)
_DEEPEST = 250
_CODE_PAGES = {
    0: 1252,
    77: 10000,
    128: 932,
    129: 949,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
}


class RtfFont(NamedTuple):
    name: str
    encoding: str
    is_western: bool = False


def parse_groups(data: bytes) -> Group:
    at = data.find(b"{\\rtf", 0, 100)
    if at < 0:
        raise ReadError(DAMAGED)
    stack: list[Group] = [[]]
    while token := _TOKEN.match(data, at):
        name, value, escaped, symbol, brace, text = token.groups()
        at = token.end()
        group = stack[-1]
        if name == b"bin":
            at += max(int(value or 0), 0)
        elif name:
            group.append(ControlWord(name.decode(), int(value) if value else None))
        elif brace == b"{":
            stack.append([])
            if len(stack) > _DEEPEST:
                raise ReadError(f"its markup is nested more than {_DEEPEST} deep")
        elif brace:
            stack.pop()
            if len(stack) == 1:
                return group
            stack[-1].append(group)
        elif symbol and symbol not in b"\\{}":
            group.append(ControlWord("par" if symbol in b"\r\n" else symbol.decode("latin-1")))
        elif raw := symbol or (
            bytes.fromhex(escaped.replace(b"\\'", b"").decode()) if escaped else text.translate(None, b"\r\n")
        ):
            group.append(raw)
    raise ReadError("it is damaged: it is cut short")


def destination(group: Group) -> str:
    """The word that says what a group holds."""
    for item in group[:2]:
        if not isinstance(item, ControlWord):
            break
        if item.name != "*":
            return item.name
    return ""


def find_groups(group: Group, name: str) -> Iterator[Group]:
    for item in group:
        if isinstance(item, list):
            yield from [item] if destination(item) == name else find_groups(item, name)


def words(group: Group) -> dict[str, int | None]:
    """The control words in a group and in the groups within it."""
    found: dict[str, int | None] = {}
    for item in group:
        if isinstance(item, ControlWord):
            found[item.name] = item.value
        elif isinstance(item, list):
            found = words(item) | found
    return found


def encoding_of(code_page: int | None) -> str:
    name = {936: "gb18030", 10000: "mac-roman", 65001: "utf-8"}.get(
        code_page or 1252, f"cp{code_page or 1252}"
    )
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise ReadError(f"its code page, {code_page}, is not supported") from error


def read_fonts(root: Group, default_encoding: str) -> dict[int | None, RtfFont]:
    fonts: dict[int | None, RtfFont] = {}
    for table in find_groups(root, "fonttbl"):
        number: int | None = None
        for item in (part for entry in table for part in (entry if isinstance(entry, list) else [entry])):
            font = fonts.get(number, RtfFont("", default_encoding))
            if isinstance(item, bytes):
                fonts[number] = font._replace(name=font.name + item.decode("latin-1").strip(";"))
            elif isinstance(item, ControlWord) and item.name == "f":
                number = item.value
            elif isinstance(item, ControlWord) and item.name == "fcharset" and item.value in _CODE_PAGES:
                # Many writers call every font Western, and leave the rest to the file's own code page.
                encoding = encoding_of(_CODE_PAGES[item.value]) if item.value else default_encoding
                fonts[number] = RtfFont(font.name, encoding, not item.value)
            elif item == ControlWord("fcharset", 2):
                fonts[number] = font._replace(encoding="latin-1")
    return fonts


def wrapped_html(data: bytes) -> str:
    """The HTML that Outlook keeps inside RTF, without the stretches that `htmlrtf` marks as RTF only."""
    root = parse_groups(data)
    encoding = encoding_of(
        next((item.value for item in root if isinstance(item, ControlWord) and item.name == "ansicpg"), None)
    )
    fonts = read_fonts(root, encoding)

    def parts(group: Group, is_rtf: bool, font: int | None) -> Iterator[str]:
        pending, to_skip = b"", 0
        for item in [*group, ControlWord("")]:
            if isinstance(item, bytes):
                pending, to_skip = pending + (b"" if is_rtf else item[to_skip:]), 0
                continue
            yield pending.decode(fonts.get(font, RtfFont("", encoding)).encoding, "replace")
            pending = b""
            if isinstance(item, list):
                if destination(item) == "htmltag":
                    yield from parts(item, False, None)
                elif item[:1] != [ControlWord("*")] and destination(item) not in (
                    "fonttbl",
                    "colortbl",
                    "pntext",
                ):
                    yield from parts(item, is_rtf, font)
            elif item.name == "htmlrtf":
                is_rtf = item.value != 0
            elif item.name == "f":
                font = item.value
            elif item.name == "u" and not is_rtf:
                to_skip = 1
                yield chr((item.value or 0) & 0xFFFF)
            elif not is_rtf:
                yield CHARACTERS.get(item.name, "\n" * (item.name == "par"))

    return (
        "".join(parts(root, False, None)).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    )
