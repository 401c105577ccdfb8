"""From bytes to characters that are safe to store and show."""

import re
import unicodedata

from ...errors import ReadError
from .document import Block

CJK = "\u2e80-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff00-\uffef"
LINE_BREAK = "\u2028"  # stands for a break inside a paragraph until `broken_lines` settles it

_REPLACEMENTS = {
    **dict.fromkeys("\x0b\x0c\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\xa0\u2007\u2009\u202f", " "),
    **dict(zip("ﬀﬁﬂﬃﬄﬅﬆ", ["ff", "fi", "fl", "ffi", "ffl", "st", "st"], strict=True)),
}
_UNWANTED = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u2007\u2009\u200b\u2028\u2029\u202f\u2060\ud800-\udfffﬀ-ﬆ\ufeff\ufffe\uffff]"
)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]")
_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f\ufffd]")
# Rarer encodings are left out, because a short file is too easily mistaken for one of them.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "euc-jp", "cp949"),
]
_HYPHENATION = re.compile(r"-(?<=[^\W\d]-)\n(?=[a-zß-ÿ])(?!(?:and|or|to|und|oder)\b)")
_BROKEN_WORD = re.compile(r"(?<![\w-])([\w-]*)\xad(\w*)")
_COMPOUND_STARTS = {
    "non",
    "self",
    "third",
    "well",
    "cross",
    "long",
    "short",
    "full",
    "high",
    "low",
    "half",
    "e",
}
_WRAP_IN_CJK = re.compile(rf"(?<=[{CJK}])[ \t]*\n\s*(?=[{CJK}])")
_WRAP_AFTER_HYPHEN = re.compile(r"-(?<=\w-)\n\s*(?!(?:and|or|to)\b)")


def decode(data: bytes) -> str:
    """Valid UTF-8 is UTF-8. NULs are valid in it too, but a run of them is the mark of UTF-16.

    chardet alone will not do: it takes text that opens with "BMI" or "MZ" for a picture or a program.
    """
    try:
        text = data.decode("utf-8-sig") if data.rstrip(b"\0").count(0) * 8 < len(data) else _detect(data)
    except UnicodeDecodeError:
        text = _detect(data)
    cleaned = clean(text)
    if len(_NOT_TEXT.findall(text, 0, 2000)) > max(4, len(text[:2000]) / 10):
        raise ReadError("it is binary data or garbled, not text")
    return cleaned


def _detect(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(data, include_encodings=_ENCODINGS, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ReadError("it is binary data or garbled, not text")
    return data.decode(encoding, errors="replace")


def clean(text: str) -> str:
    """Plain line ends and spaces, whole accents, and no control characters, lone surrogates or ligatures."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _TERMINAL_COLOUR.sub("", text)
    return unicodedata.normalize("NFC", _UNWANTED.sub(lambda match: _REPLACEMENTS.get(match[0], ""), text))


def unwrap(text: str) -> str:
    """Wrapped lines as one, with single spaces. Chinese and Japanese wrap without a space."""
    if "\n" in text:
        if not text.isascii():
            text = _WRAP_IN_CJK.sub("", text)
        if "-\n" in text:
            text = _WRAP_AFTER_HYPHEN.sub("-", text)
    return " ".join(text.split())


def broken_lines(raw: str) -> list[str]:
    """A line break ends a block, unless a sentence plainly runs across it."""
    if LINE_BREAK not in raw:
        return [line] if (line := unwrap(clean(raw))) else []
    runs: list[list[str]] = []
    for line in filter(None, map(unwrap, map(clean, raw.split(LINE_BREAK)))):
        if runs and line[0].islower() and runs[-1][-1][-1] not in ".:;":
            runs[-1].append(line)
        else:
            runs.append([line])
    return [" ".join(run) for run in runs]


def join_lines(lines: list[str]) -> str:
    """As `unwrap`, for text that may be hyphenated. `fix_hyphens` settles the soft hyphens it leaves."""
    return unwrap(_HYPHENATION.sub("\xad", "\n".join(lines)))


def fix_hyphens(blocks: list[Block]) -> None:
    """A hyphen at a wrap goes ("termi-nation") or stays ("third-party") as the document spells elsewhere."""
    broken = [block for block in blocks if "\xad" in block.text]
    if not broken:
        return
    whole = _BROKEN_WORD.sub("", " ".join(block.text for block in blocks).lower())
    words = set(re.findall(r"\w+", whole))
    pairs = set(re.findall(r"\b(\w+)-(?=(\w+))", whole))

    def fixed(match: re.Match[str]) -> str:
        first, second = match[1].lower(), match[2].lower()
        both_words = min(len(first), len(second)) > 3 and first in words and second in words
        likely = both_words or first in _COMPOUND_STARTS or "-" in first or match[1].isupper()
        compound = (first, second) in pairs or (likely and first + second not in words)
        return match[1] + "-" * compound + match[2]

    for block in broken:
        block.text = _BROKEN_WORD.sub(fixed, block.text).replace("\xad", "")
