r"""Backslashes that a model did not double in its JSON.

A parser reads the `\b` of `\beta` and the `\t` of `C:\temp` as control characters.
"""

import re

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_PATH = re.compile(r"(?<![\w\\])[A-Za-z]:\Z")
_BEFORE_A_COMMAND = ' "${([=+-*/^_'


def keep_backslashes(text: str) -> str:
    """JSON text with the backslashes doubled that were meant as themselves."""
    return _STRING.sub(lambda string: _fixed(string[0]), text) if "\\" in text else text


def _fixed(string: str) -> str:
    # One sure case shows that this string was not escaped, which decides its doubtful ones.
    if not any(_is_surely_literal(escape) for escape in _ESCAPE.finditer(string)):
        return string
    return _ESCAPE.sub(lambda escape: f"\\{escape[0]}" if _may_be_literal(escape) else escape[0], string)


def _may_be_literal(escape: re.Match[str]) -> bool:
    if escape[1] in "bfnrt":
        following = escape.string[escape.end() : escape.end() + 1]
        return following.islower() or (escape[1] in "bf" and following.isalnum())
    return len(escape[1]) == 1 and escape[1] not in "\"'\\/"


def _is_surely_literal(escape: re.Match[str]) -> bool:
    if not _may_be_literal(escape):
        return False
    if escape[1] not in "nt":
        return escape[1].isalnum()  # no text needs a backspace, a form feed or a lone carriage return
    before = escape.string[max(0, escape.start() - 3) : escape.start()]
    # A tab between words is a column, and a line break may follow anything but the opening of a formula.
    return bool(_PATH.search(before)) or before[-1] in (_BEFORE_A_COMMAND if escape[1] == "t" else "$")
