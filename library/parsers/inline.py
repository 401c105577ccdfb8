"""Formatting that changes what text means, written so that plain text keeps the meaning."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any, Literal, NamedTuple

from ...language.sentences import sentence_spans
from .symbol_fonts import from_symbol_font

Element = Any  # of an lxml tree
Position = Literal["", "raised", "lowered"]

SUPERSCRIPTS = str.maketrans("0123456789-+−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺⁻⁻")
SUBSCRIPTS = str.maketrans("0123456789-+−", "₀₁₂₃₄₅₆₇₈₉₋₊₋")
_DIGITS = re.compile(r"[-+−–]?\d{1,3}(?:[,–-] ?\d{1,3})*[-+−]?|[-+−]")
_ENDING = re.compile(r"st|nd|rd|th|er|re|ère|e|ème|me|o|os|ª|º|°|TM|SM|[®™©]", re.IGNORECASE)
# What a power stands on: a unit or variable, ten, a single digit, or a bracketed sum.
_BASE = re.compile(
    r"(?:(?<![^\W\d])(?:[^\W\d]|[kcmdµμn]m|ft|in|yd|mi|mc|sec)|(?<![\w.,$€£¥])(?:10|\d)|[-+−]\w+\))$"
)
_LONGEST_MARK = 12
_LONGEST_DELETION = 400


class TextRun(NamedTuple):
    text: str
    position: Position = ""
    struck: bool = False
    font: str = ""
    bold: bool = False


def join_runs(runs: Iterable[TextRun]) -> str:
    """A paragraph's or a cell's text. Neighbours that are formatted alike count as one run."""
    runs = list(runs)
    if len(runs) == 1 and not (runs[0].position or runs[0].struck):  # as in nearly every cell of a sheet
        return from_symbol_font(runs[0].text, runs[0].font)
    shown = [run for run in runs if run.text.strip()]
    if len({run.position for run in shown}) == 1 and sum(len(run.text) for run in shown) > 2:
        runs = [run._replace(position="") for run in runs]  # a whole line that is shifted is still a line
    parts: list[str] = []
    before = ""
    for struck, stretch in groupby((run for run in runs if run.text), lambda run: run.struck):
        pieces = []
        for position, alike in groupby(stretch, lambda run: run.position):
            text = "".join([from_symbol_font(run.text, run.font) for run in alike])
            if position:
                text = raised(text, before) if position == "raised" else lowered(text)
            pieces.append(text)
            before = (before + text)[-20:]
        parts.append(deleted("".join(pieces)) if struck else "".join(pieces))
    return "".join(parts)


def raised(text: str, before: str = "") -> str:
    """Raised text that follows `before`. A power stays close (m², 10⁶), and a mark stands apart ($450 ¹)."""
    mark = text.strip()
    if not mark or len(mark) > _LONGEST_MARK or _ENDING.fullmatch(mark):
        return text
    after = text[len(text.rstrip()) :]
    is_power = not text[0].isspace() and _BASE.search(before[-20:]) is not None
    gap = " " if before.strip() and not before[-1].isspace() else ""
    if _DIGITS.fullmatch(mark):
        signed = not (mark[0].isdecimal() and mark[-1].isdecimal())
        close = signed or (is_power and mark != "1" and mark.isdecimal())
        return ("" if close else gap) + mark.translate(SUPERSCRIPTS) + after
    if is_power and re.fullmatch(r"[-+−]?\w[\w.+/−-]*", mark) and mark not in "abcd":
        return (f"^{mark}" if len(mark) == 1 else f"^({mark})") + after
    if mark[0].isalnum() and gap and (len(mark) < 3 or mark[0].isdecimal()):
        return f" [{mark}]{after}"
    return (gap if mark[0] not in "*†‡,." else "") + mark + after


def lowered(text: str) -> str:
    return text.translate(SUBSCRIPTS) if len(text.strip()) <= _LONGEST_MARK else text


def deleted(text: str) -> str:
    """Each sentence has its own mark, so that none can be quoted without it."""
    if not (struck := text.strip()):
        return text
    marked = " ".join(f"[deleted: {part}]" for part in sentences(struck))
    return text[: len(text) - len(text.lstrip())] + marked + text[len(text.rstrip()) :]


def sentences(text: str) -> list[str]:
    """On one line each, and short enough to lie within one passage."""
    text = " ".join(text.split())
    whole = [text[start:end] for start, end in sentence_spans(text)] or [text]
    cut = rf"\S.{{0,{_LONGEST_DELETION}}}(?= |$)|\S{{1,{_LONGEST_DELETION}}}"
    return [part for sentence in whole for part in re.findall(cut, sentence)]


def tick_box(ticked: bool) -> str:
    return "☒" if ticked else "☐"
