"""Automatic list and clause numbers, which word processors do not store in the text."""

import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple

DEEPEST_LEVEL = 8


class Level(NamedTuple):
    template: str  # such as "%1.%2", or "-" for a bullet
    style: str = "1"  # its first number: 1, 01, a, A, i, I, 一 or ①
    start: int = 1
    legal: bool = False  # shows the levels above in digits


BULLET = Level("-")


class Counters:
    def __init__(self) -> None:
        self.counts: dict[Hashable, dict[int, int]] = {}  # by list, then level

    def next_marker(self, key: Hashable, levels: Mapping[int, Level], depth: int, restart: int | None) -> str:
        """Counts a paragraph of the list `key`, and gives its number."""
        level = levels.get(depth, BULLET)
        counts = {at: count for at, count in self.counts.get(key, {}).items() if at <= depth}
        counts[depth] = counts.get(depth, level.start - 1) + 1 if restart is None else restart
        self.counts[key] = counts

        def shown(match: re.Match[str]) -> str:
            above = levels.get(at := int(match[1]) - 1, BULLET)
            return list_number(counts.get(at, above.start), "1" if level.legal else above.style)

        return re.sub(r"%([1-9])", shown, level.template[:100]).strip()


def list_number(number: int, style: str | None) -> str:
    if style in ("a", "A") and 0 < number < 260:
        return chr(ord(style) + (number - 1) % 26) * ((number - 1) // 26 + 1)
    if style in ("i", "I") and 0 < number < 100:
        tens = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"][number // 10]
        roman = tens + ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"][number % 10]
        return roman if style == "i" else roman.upper()
    if style == "一" and 0 < number < 100:
        digits = ["", *"一二三四五六七八九"]
        return (digits[number // 10] if number > 19 else "") + "十" * (number > 9) + digits[number % 10]
    if style == "①" and 0 < number <= 20:
        return chr(ord(style) + number - 1)
    return f"{number:02}" if style == "01" else str(number)


def integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default
