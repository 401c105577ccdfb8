"""Keeps keys out of text that is stored or shown."""

import html
import re
from collections.abc import Iterable

_KEY_SHAPED = re.compile(r"\b(?:sk|tvly|gsk|xai)[-_][\w*.-]{6,}|(?<=Bearer )[\w*.-]{8,}")
_WEB_PAGE = re.compile(r"<(?:!doctype html|html|head|body|h1)\b", re.I)
_TITLE = re.compile(r"<(?:title|h1)\b[^<>]{0,200}>([^<]{1,200})<", re.I)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        # A local server takes any key, and one such as "anything" is an ordinary word too.
        if len(secret) >= 16 or (len(secret) >= 6 and not secret.isalpha()):
            text = text.replace(secret, "[key]")
    return text


def without_keys(error: str, secrets: Iterable[str]) -> str:
    """Also removes what only looks like a key, because an error may quote part of one."""
    return _KEY_SHAPED.sub("[key]", without_secrets(error, secrets))


def plain_line(text: str, secrets: Iterable[str] = ()) -> str:
    """Another program's error as one short line with no key in it."""
    if start := _WEB_PAGE.search(text):  # a proxy's error page
        title = _TITLE.search(text)
        named = f" titled “{html.unescape(title[1]).strip()}”" if title else ""
        text = f"{text[: start.start()]}it answered with a web page{named}"
    line = " ".join(without_keys(text, secrets)[:2000].split())
    return line[:300].rstrip(".") + ("…" if len(line) > 300 else "")
