"""From bytes to characters that are safe to store and show."""

import re

from ...errors import ReadError

CJK = "\u2e80-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff00-\uffef"

_REPLACEMENTS = {
    **dict.fromkeys("\x0b\x0c\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\xa0\u2007\u2009\u202f", " "),
    **dict(zip("ﬀﬁﬂﬃﬄﬅﬆ", ["ff", "fi", "fl", "ffi", "ffl", "st", "st"], strict=True)),
}
_UNWANTED = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u2007\u2009\u200b\u2028\u2029\u202f\u2060\ud800-\udfffﬀ-ﬆ\ufeff\ufffe\uffff]"
)
_CONTROL_BYTES = bytes([*range(1, 9), *range(14, 26), *range(28, 32)])
_WRAP_IN_CJK = re.compile(rf"(?<=[{CJK}])[ \t]*\n\s*(?=[{CJK}])")
_WRAP_AFTER_HYPHEN = re.compile(r"-(?<=\w-)\n\s*(?!(?:and|or|to)\b)")


def decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _detect(data)
    return clean(text)


def _detect(data: bytes) -> str:
    import charset_normalizer

    best = charset_normalizer.from_bytes(data).best()
    if best is None:
        raise ReadError("it is binary data, not text")
    return str(best)


def clean(text: str) -> str:
    """Plain line ends and spaces, and no control characters, lone surrogates or ligatures."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNWANTED.sub(lambda match: _REPLACEMENTS.get(match[0], ""), text)


def unwrap(text: str) -> str:
    """Wrapped lines as one, with single spaces. Chinese and Japanese wrap without a space."""
    if "\n" in text:
        if not text.isascii():
            text = _WRAP_IN_CJK.sub("", text)
        if "-\n" in text:
            text = _WRAP_AFTER_HYPHEN.sub("-", text)
    return " ".join(text.split())
