"""The reading order of a page: its columns, and the rows in each."""

import re
from collections import Counter
from itertools import groupby, pairwise

from .characters import CJK
from .pdf_page import Row, TextRun, rows_of

_WIDE = re.compile(f"[{CJK}]")
_GUTTERS_TRIED = 8
_DEEPEST = 12


def flows(runs: list[TextRun], depth: int = 0) -> list[list[Row]]:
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


def _are_columns(left: list[TextRun], right: list[TextRun]) -> bool:
    """As opposed to the sides of a table, whose cells are drawn in turn."""
    if len(left) < 2 or len(right) < 2 or all(len(run.text) < 8 for run in left):  # numbers or bullets
        return False
    sides = [side for _, side in sorted([(run.order, 0) for run in left] + [(run.order, 1) for run in right])]
    switches = sum(a != b for a, b in pairwise(sides))
    lines = min(len(rows_of(left)), len(rows_of(right)))
    prose = _is_prose(left), _is_prose(right)
    if switches <= 1 + lines // 8:
        return any(prose) and _side_by_side(
            *(_long(side) if is_prose else side for side, is_prose in zip((left, right), prose, strict=True))
        )
    return all(prose) and lines >= 5 and switches >= lines


def _side_by_side(left: list[TextRun], right: list[TextRun]) -> bool:
    """As opposed to the end of a paragraph, with the header of a table below it and to the right."""
    tops, bottoms = zip(*((side[0].baseline, side[-1].baseline) for side in (left, right)), strict=True)
    return bool(max(tops) < min(bottoms) + left[0].size / 2)


def _long(runs: list[TextRun]) -> list[TextRun]:
    return [run for run in runs if len(run.words) >= 4 or len(_WIDE.findall(run.text)) >= 10]


def _is_prose(runs: list[TextRun]) -> bool:
    """Long lines, many of which begin in the middle of a sentence."""
    long = _long(runs)
    running_on = sum(run.text[0].islower() or bool(_WIDE.match(run.text)) for run in long)
    return len(long) >= max(2, 0.4 * len(runs)) and running_on >= 0.2 * len(long)
