"""The reading order of a page: columns, rows, and the running headers that are no part of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import groupby, pairwise

from .characters import CJK
from .headings import is_numbered_heading
from .pdf_page import Run, Sheet

Row = list[Run]  # from left to right

_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:(?i:page|p\.|seite) ?)?(?:\d{1,4}(?:-\d{1,3})?|[ivx]{1,6})"
    r"(?: ?(?:/|of|von) ?\d+)?[-–— ]*"
    r"|第 ?\d+ ?页.{0,10}"
)
_NUMBER = re.compile(r"\d{1,6}")
_EDGE_NUMBER = re.compile(r"^(?:\d+|[ivx]+) | (?:\d+|[ivx]+)$")
_WIDE = re.compile(f"[{CJK}]")
_MARGIN = 0.14  # of the page's height
_GUTTERS_TRIED = 8
_DEEPEST = 12


def rows_of(runs: list[Run]) -> list[Row]:
    rows: list[Row] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if rows and run.baseline - rows[-1][0].baseline < 0.55 * min(
            run.size, max(rows[-1][0].size, 0.8 * run.size)
        ):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]


def text_of(row: Row) -> str:
    return " ".join(run.text for run in row)


def flows(runs: list[Run], depth: int = 0) -> list[list[Row]]:
    """Stretches of the page that each read from top to bottom, in order."""
    rows = rows_of(runs)
    edges = Counter(round(run.left / 3) for run in runs)
    gutters = sorted(edge for edge, count in edges.most_common(_GUTTERS_TRIED) if count >= 2)
    for gutter in (edge * 3 - 3 for edge in gutters if depth < _DEEPEST):
        start = 0
        for crossed, group in groupby(rows, lambda row: any(run.left < gutter < run.right for run in row)):  # noqa: B023
            band = list(group)
            left = [run for row in band for run in row if run.left < gutter]
            right = [run for row in band for run in row if run.left >= gutter]
            if not crossed and _are_columns(left, right):
                above = [run for row in rows[:start] for run in row]
                below = [run for row in rows[start + len(band) :] for run in row]
                return [flow for part in (above, left, right, below) for flow in flows(part, depth + 1)]
            start += len(band)
    return [rows] if rows else []


def _are_columns(left: list[Run], right: list[Run]) -> bool:
    """As opposed to the sides of a table, whose cells are drawn in turn."""
    if len(left) < 2 or len(right) < 2:
        return False
    sides = [side for _, side in sorted([(run.order, 0) for run in left] + [(run.order, 1) for run in right])]
    switches = sum(a != b for a, b in pairwise(sides))
    lines = min(len(rows_of(left)), len(rows_of(right)))
    prose = _is_prose(left), _is_prose(right)
    if switches <= 1 + lines // 8:
        return any(prose)
    return all(prose) and lines >= 5 and switches >= lines


def _is_prose(runs: list[Run]) -> bool:
    """Long lines, many of which begin in the middle of a sentence."""
    long = [run for run in runs if len(run.words) >= 4 or len(_WIDE.findall(run.text)) >= 10]
    running_on = sum(run.text[0].islower() or bool(_WIDE.match(run.text)) for run in long)
    return len(long) >= max(2, 0.4 * len(runs)) and running_on >= 0.2 * len(long)


def remove_running_text(sheets: dict[int, Sheet], body_size: float) -> list[str]:
    """Takes out page numbers, and margin lines and watermarks that recur. Returns the lines."""
    margins = {number: list(_margin_rows(sheet, body_size)) for number, sheet in sheets.items()}
    seen: dict[Hashable, set[int]] = defaultdict(set)
    for number, rows in margins.items():
        if sum(map(len, rows)) < len(sheets[number].runs):  # a page that is all margin proves nothing
            for key in (key for row in rows for key, _ in _signs(row, number, len(sheets))):
                seen[key].add(number)
    stamps = Counter(text for sheet in sheets.values() for text in set(sheet.sideways))
    removed = []
    for number, rows in margins.items():
        sheet = sheets[number]
        sheet.sideways = [text for text in sheet.sideways if stamps[text] < max(2, len(sheets) / 2)]
        for row in rows:
            recurs = any(len(seen[key]) >= needed for key, needed in _signs(row, number, len(sheets)))
            if recurs or _is_page_number(text_of(row)):
                removed.append(text_of(row))
                gone = {run.order for run in row}
                sheet.runs = [run for run in sheet.runs if run.order not in gone]
    return removed


def _is_page_number(text: str) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(text)) and not re.fullmatch(r"(?:19|20)\d\d", text)


def _margin_rows(sheet: Sheet, body_size: float) -> Iterator[Row]:
    """Up to three rows at the top and at the bottom that a gap sets off from the rest."""
    rows = rows_of(sheet.runs)
    for ordered, edge in ((rows, 0.0), (rows[::-1], sheet.height)):
        waiting = []
        for index, row in enumerate(ordered[:3]):
            reach = 0.25 if index == 0 and _is_page_number(text_of(row)) else _MARGIN
            if abs(row[0].baseline - edge) > reach * sheet.height or row[0].size > 1.3 * body_size:
                break
            waiting.append(row)
            if (
                index + 1 == len(ordered)
                or abs(ordered[index + 1][0].baseline - row[0].baseline) > 1.9 * row[0].size
            ):
                yield from waiting
                waiting = []


def _signs(row: Row, page: int, pages: int) -> Iterator[tuple[Hashable, float]]:
    """What a running line shares with those of other pages, and on how many pages it must."""
    text = text_of(row)
    if len(row) > 3 or (row[0].bold and is_numbered_heading(text)):  # a table's row, or a heading
        return
    place = round(row[0].baseline / 8)
    often = 2 if pages <= 4 else 3
    yield (text, place), often
    if pages == 1 and len(row) == 2 and len(row[0].words) > 4 and re.fullmatch(r"\d{1,3}", row[1].text):
        yield "a title and a page number", 1
    if place > 60 and not text.endswith("."):  # a footer keeps its words where the numbering jumps
        yield (_EDGE_NUMBER.sub("", text), place), often
    for number in _NUMBER.finditer(text):
        offset = int(number[0]) - page
        if not text.endswith(".") or "page" in text.lower():
            yield (text[: number.start()], text[number.end() :], offset), 2
            if number.start() == 0 or number.end() == len(text):  # beside a title that changes
                yield (place, offset), max(3, min(pages / 3, 8))
    if re.search(r"(?i)\bpage \d+ of \d+$", text):
        yield "page of", 1
