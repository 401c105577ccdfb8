"""Fragments as runs of words, keeping what raised, lowered, stacked and struck text means."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace

from .characters import join_lines
from .inline import Position, deleted, lowered, raised
from .pdf_page import STRUCK_END, STRUCK_START, Fragment, PdfWord, Rule, TextRun
from .pdf_text import tidy
from .symbol_fonts import from_symbol_font, is_symbol_font

_CELL_GAP = 0.9  # of the font size
_LONGEST_SHIFTED = 12  # characters
_WIDEST_FRACTION = 400  # points
_STRUCK_GAP = re.compile(f"{STRUCK_END}(\\s*){STRUCK_START}")
_STRUCK = re.compile(f"{STRUCK_START}([^{STRUCK_END}]*){STRUCK_END}")
# pdfium decodes most Symbol fonts itself. These are its results that are also codes of other glyphs.
_DECODED_SYMBOLS = "×µ¬®©"
_OPERAND = re.compile(r"[$€£¥]?[\d.,]+%?|[^\W\d]\w*|\([^()]*\)|√\w+")
_OPERATOR = re.compile("[=≈<>≤≥+−×*·÷-]|x$")


def runs_of(fragments: list[Fragment], rules: list[Rule]) -> list[TextRun]:
    for fragment in fragments:
        fragment.text = _decoded(fragment)
    fragments = _with_fractions([fragment for fragment in fragments if fragment.text], rules)
    return [_run(line, order) for order, line in enumerate(_with_marks_in_place(_lines(fragments)))]


def whole_text(lines: list[str]) -> str:
    """Wrapped lines as one text, in which neighbouring struck words make one deletion."""
    text = "\n".join(lines)
    if STRUCK_START not in text:
        return join_lines(lines)
    return _STRUCK.sub(lambda match: deleted(match[1]), join_lines([_STRUCK_GAP.sub(r"\1", text)]))


def _decoded(fragment: Fragment) -> str:
    text, font = fragment.text, fragment.font.name
    if is_symbol_font(font):
        kept = _DECODED_SYMBOLS if "symbol" in font.lower() else ""
        text = "".join(letter if letter in kept else from_symbol_font(letter, font) for letter in text)
    elif not text.isascii():
        text = from_symbol_font(text)
    return tidy(text)


def _lines(fragments: list[Fragment]) -> list[list[Fragment]]:
    """Fragments that are drawn in turn and stand close together."""
    lines: list[list[Fragment]] = []
    base = None
    for fragment in fragments:
        if base is not None:
            gap, larger = fragment.left - lines[-1][-1].right, max(fragment.size, base.size)
            widest = larger * (1.3 if fragment.font.monospaced else _CELL_GAP)
            if abs(fragment.baseline - base.baseline) < 0.6 * larger and -larger < gap < widest:
                lines[-1].append(fragment)
                if fragment.size >= 0.92 * base.size:
                    base = fragment
                continue
        lines.append([fragment])
        base = fragment
    return lines


def _with_marks_in_place(lines: list[list[Fragment]]) -> list[list[Fragment]]:
    """Some programs draw a page's raised marks after the rest of its text."""
    hosts = sorted(lines, key=lambda line: line[-1].baseline)
    baselines = [line[-1].baseline for line in hosts]
    moved = set()
    for line in lines:
        mark = line[0]
        if len(line) > 1 or len(mark.text) > 4:
            continue
        low, high = mark.baseline + 0.2 * mark.size, mark.baseline + mark.size
        for host in hosts[bisect_left(baselines, low) : bisect_right(baselines, high)][:50]:
            touched = [at for at, one in enumerate(host) if abs(mark.left - one.right) < 0.4 * one.size]
            if touched and id(host) not in moved and _position(mark, host[touched[-1]], True):
                host.insert(touched[-1] + 1, replace(mark, starts_word=False))
                moved.add(id(line))
                break
    return [line for line in lines if id(line) not in moved]


def _position(fragment: Fragment, base: Fragment, touches: bool) -> Position:
    rise, ratio = (base.baseline - fragment.baseline) / base.size, fragment.size / base.size
    if not 0.4 < ratio < 1.05:
        return ""
    if rise > (0.15 if ratio < 0.92 else 0.28) and (ratio < 0.92 or touches):
        return "raised"
    return "lowered" if rise < -0.08 and ratio < 0.92 and touches else ""


def _positions(line: list[Fragment]) -> list[Position]:
    """Each fragment is held against the last one on the baseline. A line may open with a mark."""
    positions: list[Position] = []
    base, shifted = line[0], 0
    if len(line) > 1 and (_position(base, line[1], False) or not any(map(str.isalnum, base.text))):
        base = line[1]
    for index, fragment in enumerate(line):
        position: Position = ""
        if fragment.baseline != base.baseline:
            touches = index > 0 and fragment.left - line[index - 1].right < 0.15 * base.size
            position = _position(fragment, base, touches or shifted > 0)
        shifted = shifted + len(fragment.text) if position else 0
        if shifted > _LONGEST_SHIFTED:  # smaller text on a baseline of its own
            for earlier in reversed(range(index)):
                if not positions[earlier]:
                    break
                positions[earlier] = ""
            position, shifted = "", 0
        if not position:
            base = fragment
        positions.append(position)
    return positions


def _run(line: list[Fragment], order: int) -> TextRun:
    positions = _positions(line)
    words: list[PdfWord] = []
    index = 0
    while index < len(line):
        fragment, position, end = line[index], positions[index], index + 1
        text, apart = fragment.text, index == 0 or _apart(line[index - 1], fragment)
        if position:
            while end < len(line) and positions[end] == position:
                text += " " * _apart(line[end - 1], line[end]) + line[end].text
                end += 1
            before = "".join(word.text + " " for word in words[-2:])
            if text.isdecimal() and _is_fraction_part(line, positions, index, end):
                apart = apart or position == "raised"
            elif position == "raised":
                text = raised(text, before if apart else before[:-1])
            else:
                text = lowered(text)
        elif len(words) == 1 and positions[0] and positions[index - 1] and text[0].isalnum():
            apart = True  # a footnote's text, after its mark
        if fragment.struck:
            text = f"{STRUCK_START}{text}{STRUCK_END}"
        if apart:
            bold = fragment.font.bold
            emphasised = bold or fragment.font.italic or fragment.underlined
            words.append(PdfWord(text.lstrip(), fragment.left, line[end - 1].right, bold, emphasised))
        else:
            last = words[-1]
            revised = not position and fragment.struck != line[index - 1].struck
            gap = " " * (revised and fragment.text[0].isalnum() and line[index - 1].text[-1].isalnum())
            words[-1] = last._replace(text=last.text + gap + text, right=max(last.right, line[end - 1].right))
        index = end
    level = [fragment for fragment, position in zip(line, positions, strict=True) if not position] or line
    main = max(level[:4], key=lambda fragment: len(fragment.text))  # not a bullet
    return TextRun(
        words, main.baseline, main.size, order, all(fragment.font.monospaced for fragment in level)
    )


def _apart(left: Fragment, right: Fragment) -> bool:
    """pdfium adds a space wherever the baseline shifts, and leaves one out between some cells."""
    gap = (right.left - left.right) / max(left.size, right.size)
    if abs(left.baseline - right.baseline) > 0.08 * left.size:
        return gap > 0.12
    return right.starts_word or gap > 0.18


def _is_fraction_part(line: list[Fragment], positions: list[Position], start: int, end: int) -> bool:
    """Whether shifted digits stand before or after the slash of a fraction such as ¹⁄₄."""
    if positions[start] == "lowered":
        return line[start - 1].text in ("/", "⁄")
    slash = end + 1 < len(line) and line[end].text in ("/", "⁄")
    return slash and line[end + 1].text[0].isdecimal() and line[end + 1].size < 0.92 * line[end].size


def _with_fractions(fragments: list[Fragment], rules: list[Rule]) -> list[Fragment]:
    """What stands over and under a fraction bar becomes one fragment, as does what a root sign covers."""
    bars = [rule for rule in rules if rule.end - rule.start < _WIDEST_FRACTION]
    if not bars:
        return fragments
    ordered = sorted(enumerate(fragments), key=lambda pair: pair[1].baseline)
    baselines = [fragment.baseline for _, fragment in ordered]
    current = dict(enumerate(fragments))
    for bar in sorted(bars, key=lambda rule: rule.end - rule.start):  # inner fractions first
        nearby = ordered[bisect_left(baselines, bar.at - 18) : bisect_right(baselines, bar.at + 20)]
        near = {
            at: one
            for at, _ in nearby
            if (one := current.get(at)) and one.right > bar.start - 25 and one.left < bar.end + 25
        }
        inside = {
            at: one for at, one in near.items() if one.left > bar.start - 1 and one.right < bar.end + 1.5
        }
        over = sorted(at for at, one in inside.items() if 0 < bar.at - one.baseline < 0.9 * max(one.size, 10))
        under = sorted(at for at, one in inside.items() if 0.4 < (one.baseline - bar.at) / one.size < 1.7)
        beside = {at: one for at, one in near.items() if at not in inside}
        if not under:
            continue
        top, bottom = [near[at] for at in over], [near[at] for at in under]
        root = next(
            (at for at, one in beside.items() if one.text == "√" and abs(one.right - bar.start) < 2), None
        )
        if root is not None:
            used = [root, *under]
            whole = replace(bottom[0], text=f"√{_operand(bottom)}", left=near[root].left, right=bar.end)
        elif top and (axis := _fraction_line(bar, top, bottom, list(beside.values()))):
            used, text = over + under, f"{_operand(top)}/{_operand(bottom)}"
            if any(
                one.text[0].isalnum() and 0 <= one.left - bar.end < 0.2 * one.size for one in beside.values()
            ):
                text = f"({text})"
            whole = replace(axis, text=text, left=bar.start, right=bar.end, struck=top[0].struck)
        else:
            continue
        for at in used:
            del current[at]
        current[min(used)] = replace(whole, starts_word=True, underlined=False)
    return [current[at] for at in sorted(current)]


def _fraction_line(
    bar: Rule, top: list[Fragment], bottom: list[Fragment], beside: list[Fragment]
) -> Fragment | None:
    """A fragment of the line that the fraction stands on. None if the bar is an underline or a border."""
    size = max(one.size for one in top + bottom)
    margins = []
    for part in (top, bottom):
        left, right = min(one.left for one in part) - bar.start, bar.end - max(one.right for one in part)
        if abs(left - right) > 0.35 * size:
            return None
        margins.append(left)
    crossing = any(one.left < bar.end - 1 and one.right > bar.start + 1 for one in beside if _near(one, bar))
    if min(margins) > 0.3 * size or crossing:
        return None
    on_axis = [one for one in beside if 0.12 < (one.baseline - bar.at) / one.size < 0.45]
    on_axis = [one for one in on_axis if max(one.left - bar.end, bar.start - one.right) < 1.2 * one.size]
    if on_axis:
        return on_axis[0]
    alone = not any(_near(one, bar) for one in beside) and bar.at - top[0].baseline > 0.25 * size
    short = all(len(one.text) < 3 or _OPERATOR.match(one.text) for one in top + bottom)
    return replace(top[0], baseline=bar.at + 0.25 * size) if alone and short else None


def _near(fragment: Fragment, bar: Rule) -> bool:
    return -0.7 < (fragment.baseline - bar.at) / fragment.size < 1.1


def _operand(fragments: list[Fragment]) -> str:
    text = _run(sorted(fragments, key=lambda one: round(one.left)), 0).text
    return text if _OPERAND.fullmatch(text) else f"({text})"
