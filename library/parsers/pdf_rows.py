"""Undoes the typesetting that makes a line of text look like a table's row."""

import re
from collections import Counter
from itertools import pairwise

from .figures import is_figure
from .inline import raised
from .pdf_page import Page, Row, Rule, joined
from .plain import BULLETS

# What numbers a clause or an item.
NUMBER = re.compile(
    r"(?:(?i:section|clause|article) |§ ?)?(?:\d{1,2}(?:\.\d{1,2})+\.?|\d{1,3}[.)])"
    r"|\((?:\d{1,3}|([A-Za-z])\1?|[ivxl]{1,6}|[IVXL]{1,6})\)|(?:[A-Za-z]|[ivx]{1,5}|[IVX]{1,5})[.)]"
)
_BULLET = re.compile(f"[{BULLETS}o−—◆❖⬥⬧⧫❍❑❒\ue000-\uf8ff]")
_HEADING_NUMBER = re.compile(r"\d{1,2}|[^\W\d]+ \d{1,2}[A-Z]?\.")  # "7", "Item 7A."
_MARK = re.compile(r"[☐☒☑✗]|[*†‡]{1,3}|[⁰¹²³⁴-⁹]+|\(\d{1,3}\.\d{1,2}\)")
_TYPED_RULE = re.compile(r"-{4,}|={3,}")


def remove_typed_rules(page: Page) -> None:
    """A typewriter underlines with a line of dashes."""
    kept = []
    for run in page.runs:
        if "----" not in run.text and "===" not in run.text:
            kept.append(run)
            continue
        dashes = [word for word in run.words if _TYPED_RULE.fullmatch(word.text)]
        page.drawing.horizontal += [
            Rule(run.baseline - 0.6 * run.size, word.left, word.right) for word in dashes
        ]
        if words := [word for word in run.words if word not in dashes]:
            kept.append(run.with_words(words))
    page.runs = kept


def plain_rows(rows: list[Row]) -> list[Row]:
    margins = Counter(round(row[-1].right / 2) for row in rows if len(row[-1].words) > 3)
    right_edges = {edge + step for edge, count in margins.items() if count > 2 for step in (-1, 0, 1)}
    rows = [_with_marker_joined(row) for row in rows]
    return [[joined(row)] if _is_justified(row, right_edges) else row for row in rows]


def _with_marker_joined(row: Row) -> Row:
    """A bullet or clause number set off by a tab is no table cell."""
    if row[0].text == "- -":  # EDGAR doubles a dash that begins a line
        row = [row[0].with_words(row[0].words[1:]), *row[1:]]
    first, *rest = row[0].words
    alone = not rest and len(row) > 1 and any(map(str.isalpha, row[1].text))
    if _BULLET.fullmatch(first.text) and (
        alone or (rest and (first.text not in "o−—" or rest[0].text.istitle()))
    ):
        if len(row) < 3 and first.text not in "*+-–":
            row = [row[0].with_words([first._replace(text="•"), *rest]), *row[1:]]
        return [joined(row[:2]), *row[2:]] if alone and len(row) == 2 else row
    if len(row) < 2 or row[1].grid or not any(map(str.isalpha, row[1].text)):
        return row
    is_raised = row[0].baseline < row[1].baseline - 0.2 * row[1].size and row[0].size < 0.9 * row[1].size
    if len(row) == 2 and row[0].text.isdecimal() and is_raised:
        row = [row[0].with_words([first._replace(text=raised(first.text))]), row[1]]  # a footnote
    numbers_a_heading = _HEADING_NUMBER.fullmatch(row[0].text) and row[0].bold and row[1].bold
    marked = NUMBER.fullmatch(row[0].text) or _MARK.fullmatch(row[0].text) or numbers_a_heading
    if marked and len(row) == 3 and NUMBER.fullmatch(row[1].text) and not is_figure(row[2].text):
        return [joined(row)]
    if marked and len(row) == 2:
        return [joined(row)]
    # A run-in heading is set off from its text by a wide space.
    titled = len(row) == 2 and NUMBER.match(row[0].text + " ") and row[0].text.endswith(".")
    if (titled or (marked and len(row) == 3 and row[1].text.endswith("."))) and len(row[-1].words) > 3:
        return [joined(row)]
    return row


def _is_justified(row: Row, right_edges: set[int]) -> bool:
    """Whether the gaps are spaces, stretched alike so that the line reaches the margin."""
    if len(row) < 2 or round(row[-1].right / 2) not in right_edges or any(run.grid for run in row):
        return False
    words = [word for run in row for word in run.words]
    words = words[1:] if NUMBER.fullmatch(words[0].text) else words
    gaps = [b.left - a.right for a, b in pairwise(words) if not a.text.endswith((".", ":", ";"))]
    wordy = 2 * sum(any(map(str.isalpha, word.text)) for word in words) > len(words)
    slack = row[0].size * (1.3 if row[0].monospaced else 0.3)
    in_sentence = len(words) > 4 or any(word.text.islower() for word in words)
    return len(gaps) > 1 and wordy and in_sentence and max(gaps) - min(gaps) < slack
