"""Plain text, whether hard-wrapped or typed a paragraph a line."""

import re
from itertools import pairwise

from .characters import CJK, fix_hyphens, join_lines, unwrap
from .document import Block, Content
from .headings import is_numbered_heading, is_title, promote_headings
from .table_builder import table_blocks

BULLETS = "-*+•◦▪▫‣⁃·●○■□►➢✓–\uf0b7\uf0a7\uf0d8\uf0fc"
MARKER = re.compile(
    rf"(?:(?P<bullet>[{BULLETS}])\s|[•●▪\uf0b7]|\d{{1,3}}[.)]\s|\((?:\d{{1,3}}|[a-z]|[ivx]{{1,5}})\)\s|[a-z][.)]\s"
    r"|\d{1,2}(?:\.\d{1,2})+\.?\s+(?=[A-Z])|[（(][一二三四五六七八九十\d]+）|[一二三四五六七八九十\d]+、"
    r"|第[一二三四五六七八九十百零\d]+[章节条]\s)"
)
_BLANK_LINES = re.compile(r"\n\s*\n")
_RULE = re.compile(r"([-=_*~#+])[-=_*~#+ ]{2,}$|\|[-:| ]+\|$")
_MARKED_HEADING = re.compile(r"(#{1,6}) +(?![a-z])(\S.*)")
_RECORD = re.compile(r"[A-Z][\w -]{0,24}: |\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d")
_LINE_NUMBER = re.compile(r"^ {0,20}(\d{1,4})(?=[ \t]|$)")
_DOUBLE_SPACED = re.compile(r"\n *\n(?= {0,20}\d{1,4}\s)")
_WIDE = re.compile(f"[{CJK}]")
_ENDS = tuple(".!?:。！？：；")
_NARROWEST_WRAP = 45


def read_plain(text: str) -> Content:
    blocks: list[Block] = []
    for chunk in _BLANK_LINES.split(_without_line_numbers(text)):
        if chunk.strip():
            _read_chunk(chunk.strip("\n").rstrip().split("\n"), blocks)
    fix_hyphens(blocks)
    promote_headings(blocks)
    if len(blocks) > 2 and blocks[0].kind == "paragraph" and is_title(blocks[0].text):
        for block in blocks:
            block.level += block.kind == "heading"
        blocks[0].kind, blocks[0].level = "heading", 1
    return Content(blocks)


def _without_line_numbers(text: str) -> str:
    """Transcripts and pleadings number each line. Unlike a list's, their sentences run from line to line."""
    lines = [line for line in text[:20_000].split("\n") if line.strip()]
    numbered = [match for line in lines if (match := _LINE_NUMBER.match(line))]
    counted = sum(int(b[1]) == int(a[1]) + 1 for a, b in pairwise(numbered))
    run_on = sum(match.string[match.end() :].lstrip()[:1].islower() for match in numbered)
    is_prose = sum(len(match.string.split()) > 5 for match in numbered) * 2 > len(numbered)
    if counted < max(8, 0.7 * len(lines)) or not 0.2 < run_on / len(numbered) < 1 or not is_prose:
        return text
    return re.sub(rf"(?m){_LINE_NUMBER.pattern}[ \t]*", "", _DOUBLE_SPACED.sub("\n", text))


def text_block(text: str, depth: int = 0, page: int | None = None) -> Block:
    """An item if the text starts with a bullet or number, or else a paragraph."""
    marker = MARKER.match(text)
    if marker is None:
        return Block("paragraph", text, page=page)
    if text[0] in BULLETS:
        text = "- " + text[1:].lstrip()
    return Block("item", text, depth, page)


def _read_chunk(lines: list[str], blocks: list[Block]) -> None:
    if len(lines) > 1 and (rows := _rows(lines)):
        blocks += table_blocks(rows)
        return
    width = max(map(len, lines))
    open_lines: list[str] = []
    indents: list[int] = []
    depth = 0

    def close() -> None:
        if open_lines:
            blocks.append(text_block(join_lines(open_lines), depth))
            open_lines.clear()

    for raw in lines:
        line = raw.strip()
        if not line:
            continue
        if not line[0].isalnum():
            if _RULE.match(line):
                if len(open_lines) == 1 and len(open_lines[0]) <= len(line) + 10 and line[0] in "=-~":
                    blocks.append(Block("heading", unwrap(open_lines.pop()), "=-~".index(line[0]) + 1))
                close()
                continue
            if heading := _MARKED_HEADING.match(line):
                close()
                blocks.append(Block("heading", unwrap(heading[2]), len(heading[1])))
                continue
        indent = len(raw) - len(raw.lstrip())
        hangs = bool(open_lines and MARKER.match(open_lines[0])) and indent > indents[-1]
        if open_lines and not _continues(open_lines, line, width, hangs):
            close()
        if not open_lines and MARKER.match(line):
            indents = [*(other for other in indents if other < indent), indent]
            depth = len(indents) - 1
        open_lines.append(line)
    close()


def _rows(lines: list[str]) -> list[list[str]]:
    if all(line.startswith("|") and line.rstrip().endswith("|") for line in lines):
        return [line.rstrip()[1:-1].split("|") for line in lines if not _RULE.match(line.rstrip())]
    tabs = lines[0].strip().count("\t")
    if (
        tabs
        and not MARKER.match(lines[0].lstrip())
        and all(line.strip().count("\t") == tabs for line in lines)
    ):
        return [line.strip().split("\t") for line in lines]
    return []


def _continues(lines: list[str], line: str, width: int, hangs: bool) -> bool:
    """Whether the break before `line` is only a wrap. It `hangs` if it is indented under a list item."""
    last = lines[-1]
    if MARKER.match(line) or (len(lines) == 1 and not line[0].islower() and is_numbered_heading(last)):
        return False
    ended = last.endswith(_ENDS)
    if hangs and ended:
        return True
    if line[0].islower() and not ended and (last[-1] == "-" or (len(last) > 20 and " " in last)):
        return True
    if _WIDE.match(last[-1]):
        return not ended and len(last) >= max(18, width * 0.8) and "：" not in line[:8]
    full = width >= _NARROWEST_WRAP and len(last) + len(line.partition(" ")[0]) >= width * 0.85
    return full and (not ended or len(lines) > 1 or line[0].islower()) and not _RECORD.match(line)
