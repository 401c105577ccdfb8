"""What is printed around a page's text: running headers, page numbers and line numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from .headings import is_numbered_heading
from .pdf_page import Page, Row, TextRun, rows_of, text_of

_LABEL = r"(?P<prefix>(?:[A-Z]{1,3}|\d{1,2}) ?[-–] ?)?(?P<number>\d{1,4}|[ivxl]{1,6})"
_PAGE_NUMBER = re.compile(
    rf"[-–—\[ ]*(?:(?i:page|p\.|seite|página|pagina)[ :]?|第 ?)?[-–— ]*{_LABEL}"
    r"(?: ?(?:/|of|von|de|sur|di|van) ?\d+)?(?:[-–—\] ]*| ?页.{0,10})"
)
_LABEL_IN_LINE = re.compile(rf"(?:^|(?i:page|seite) |第 ?){_LABEL}(?= |$|页)")
_LABEL_ENDS_LINE = re.compile(rf"(?<= ){_LABEL}$")
_NUMBER = re.compile(r"\d{1,6}")
_EDGE_NUMBER = re.compile(r"^(?:\d+|[ivx]+) | (?:\d+|[ivx]+)$")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_MARGIN = 0.14  # of the page's height
_FEWEST_LINE_NUMBERS = 4


class Margins(NamedTuple):
    lines: list[str]
    labels: dict[int, str]  # the number printed on each page


def remove_margins(pages: dict[int, Page], body_size: float) -> Margins:
    """Takes out page numbers, and margin lines and watermarks that recur."""
    rows = {number: rows_of(page.runs) for number, page in pages.items()}
    margins = {
        number: list(_margin_rows(rows[number], page.height, body_size)) for number, page in pages.items()
    }
    seen: dict[Hashable, set[int]] = defaultdict(set)
    for number, outer in margins.items():
        if len(outer) < len(rows[number]):  # a page that is all margin proves nothing
            for key in (key for row in outer for key, _ in _signs(row, number, len(pages))):
                seen[key].add(number)
    running = {
        number: [
            row
            for row in outer
            if (_page_number(row) and (row is rows[number][0] or row is rows[number][-1] or len(pages) > 1))
            or any(len(seen[key]) >= needed for key, needed in _signs(row, number, len(pages)))
        ]
        for number, outer in margins.items()
    }
    breaks = _old_page_breaks(rows)
    stamps = Counter(text for page in pages.values() for text in set(page.sideways))
    for number, page in pages.items():
        page.sideways = [text for text in page.sideways if stamps[text] < max(2, len(pages) / 2)]
        running[number] += breaks[number]
        gone = {id(run) for row in running[number] for run in row}
        page.runs = [run for run in page.runs if id(run) not in gone]
    return Margins([text_of(row) for outer in running.values() for row in outer], _labels(running, rows))


def _page_number(row: Row) -> re.Match[str] | None:
    match = _PAGE_NUMBER.fullmatch(text := text_of(row)) if len(row) < 4 and len(row[0].words) < 8 else None
    return match if match and not re.fullmatch(r"(?:19|20)\d\d", text) else None


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    digits = [_ROMAN[letter] for letter in number]
    return sum(-digit if digit < following else digit for digit, following in pairwise([*digits, 0]))


def _margin_rows(rows: list[Row], height: float, body_size: float) -> Iterator[Row]:
    """Up to three rows at the top and at the bottom that a gap sets off from the rest."""
    for ordered, edge in ((rows, 0.0), (rows[::-1], height)):
        waiting = []
        for index, row in enumerate(ordered[:3]):
            reach = 0.25 if index == 0 and _page_number(row) else _MARGIN
            if abs(row[0].baseline - edge) > reach * height or row[0].size > 1.3 * body_size:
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
    if (
        len(row) > 3
        or any(run.is_field or run.grid for run in row)
        or (row[0].bold and is_numbered_heading(text))
    ):
        return
    place = round(row[0].baseline / 8)
    often = 2 if pages <= 4 else 3
    yield (text, place), max(often, min(pages / 8, 8))
    yield text, max(often + 1, pages / 2)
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


def _old_page_breaks(rows: dict[int, list[Row]]) -> dict[int, list[Row]]:
    """Page numbers outside the margins, with the lines that recur beside them.

    A page that was printed from the web ends anywhere, and a text set anew keeps its old numbers mid-page.
    They are told from figures by standing alone, and by counting up through the document.
    """
    order = [(number, row) for number, own in rows.items() for row in own]
    numbers = [
        (at, match["prefix"], _value(match["number"]), row[0].centre)
        for at, (_, row) in enumerate(order)
        if (match := _page_number(row))
    ]
    found = set()
    for index, (at, prefix, value, centre) in enumerate(numbers):
        for later, other_prefix, other_value, other_centre in numbers[index + 1 : index + 5]:
            ends_pages = all(
                place + 1 == len(order) or order[place + 1][0] > order[place][0] for place in (at, later)
            )
            apart = (later - at > 8 or ends_pages) and order[later][0] - order[at][0] < 4
            if (
                apart
                and (other_prefix, other_value) == (prefix, value + 1)
                and (ends_pages or abs(other_centre - centre) < 40)
            ):
                found |= {at, later}
    found = found if len(found) > 2 or len(rows) < 4 else set()
    ends = {at for at in range(len(order)) if at + 1 == len(order) or order[at + 1][0] > order[at][0]}
    footers = ends | {near for at in found for near in range(max(at - 3, 0), at)}
    # A row of several cells at the top of a page may be a table's header.
    headers = {
        near for at in found for near in range(at, min(at + 4, len(order))) if len(order[near][1]) == 1
    }
    texts = [text_of(row) for _, row in order]
    beside = sorted(
        at for at in (footers | headers) - found if len(order[at][1]) < 4 and not order[at][1][0].is_field
    )
    counts, anywhere = Counter(texts[at] for at in beside), Counter(texts)
    often = max(3, 0.4 * min(len(found) or len(rows), len(rows)))
    recurring = {
        text
        for text, count in counts.items()
        if often <= count <= len(found) + len(rows) and count > 0.8 * anywhere[text]
    }
    # The last of each stays, since a sentence that ends every page may be no footer.
    lasts = {texts[at]: at for at in beside}
    found |= {at for at in beside if texts[at] in recurring and at != lasts[texts[at]]}
    breaks = defaultdict(list)
    for at in sorted(found):
        breaks[order[at][0]].append(order[at][1])
    return breaks


def _labels(running: dict[int, list[Row]], rows: dict[int, list[Row]]) -> dict[int, str]:
    """A printed number counts if it keeps step with those of the pages around it."""
    series: dict[int, dict[Hashable, str]] = defaultdict(dict)
    for number, outer in running.items():
        edges = {id(row) for row in (*rows[number][:3], *rows[number][-3:])}
        for row in (row for row in outer if id(row) in edges):
            text, whole = text_of(row), _page_number(row)
            matches = [whole] if whole else [*_LABEL_IN_LINE.finditer(text), *_LABEL_ENDS_LINE.finditer(text)]
            for match in matches:
                prefix, printed = (match["prefix"] or "").replace(" ", ""), match["number"]
                series[number][prefix, printed.isdecimal(), _value(printed) - number] = prefix + printed
    numbers = len({id(row) for outer in running.values() for row in outer if _page_number(row)})
    if numbers > 1.5 * len(series) + 1 and numbers > len(rows):  # most stand mid-page, and count other pages
        return {}
    lengths = Counter(key for own in series.values() for key in own)
    labels = {}
    for number, own in series.items():
        agreed = [key for key in own if any(key in series.get(number + step, ()) for step in (-2, -1, 1, 2))]
        if agreed or (len(rows) == len(own) == 1 and _page_number(running[number][-1])):
            labels[number] = own[max(agreed or own, key=lambda key: lengths[key])]
    for number in rows.keys() - labels.keys():  # a chapter's first page often shows no number
        for key in series.get(number - 1, {}).keys() & series.get(number + 1, {}).keys():
            before = series[number - 1][key]
            if before.isdecimal():
                labels[number] = str(int(before) + 1)
    return labels


def remove_line_numbers(pages: dict[int, Page]) -> None:
    """Pleadings, transcripts and manuscripts number their lines. A table that numbers its rows keeps them."""
    for side in (0, -1):
        columns = {number: _number_column(page.runs, side) for number, page in pages.items()}
        proven = {number for number, column in columns.items() if _numbers_prose(column, pages[number], side)}
        places = {round(columns[number][0].words[side].right / 12) for number in proven}
        for number, column in columns.items():
            alike = (
                len(column) > 15
                and round(column[0].words[side].right / 12) in places
                and 2 * len(proven) >= len(pages)
            )
            if number in proven or alike:
                numbered = set(map(id, column))
                kept = (
                    (run, (run.words[:-1] if side else run.words[1:]) if id(run) in numbered else run.words)
                    for run in pages[number].runs
                )
                pages[number].runs = [
                    run if words is run.words else run.with_words(words) for run, words in kept if words
                ]


def _number_column(runs: list[TextRun], side: int) -> list[TextRun]:
    """The runs that begin, or end, with the numbers of a column that counts evenly down the page's edge."""
    numbered = [run for run in runs if run.words[side].text.isdecimal() and len(run.words[side].text) < 5]
    if len(numbered) < _FEWEST_LINE_NUMBERS:
        return []
    outermost = (max if side else min)(numbered, key=lambda run: run.words[side].left).words[side]
    column = [run for run in numbered if abs(run.words[side].left - outermost.left) < 1.5 * run.size]
    column.sort(key=lambda run: run.baseline)
    steps = Counter(int(b.words[side].text) - int(a.words[side].text) for a, b in pairwise(column))
    step, count = max(steps.items(), key=lambda pair: pair[1], default=(0, 0))
    if step not in (1, 5, 10) or count + 1 < max(_FEWEST_LINE_NUMBERS, 0.9 * len(column)):
        return []
    own, top, bottom = set(map(id, column)), column[0].baseline - 1, column[-1].baseline + 1
    inner = median(run.words[side].left if side else run.words[side].right for run in column)
    among = (run for run in runs if id(run) not in own and top < run.baseline < bottom)
    return [] if any(run.right > inner if side else run.left < inner for run in among) else column


def _numbers_prose(column: list[TextRun], page: Page, side: int) -> bool:
    """Whether sentences run on from one numbered line to the next, or blank lines have numbers too."""
    if not column:
        return False
    own, top, bottom = set(map(id, column)), column[0].baseline - 3, column[-1].baseline + 3
    above: list[str] = []
    numbered = running_on = blank = tabular = 0
    for row in rows_of([run for run in page.runs if top < run.baseline < bottom]):
        words = [word.text for run in row for word in run.words]
        if id(row[side]) in own:
            del words[side]
            numbered, blank, tabular = numbered + bool(words), blank + (not words), tabular + (len(row) > 2)
            running_on += bool(words) and _runs_on(above, words[0])
        above = words or above
    steps = [lower.baseline - upper.baseline for upper, lower in pairwise(column)]
    if blank > 2 and len(column) > 19 and max(steps) < 1.15 * min(steps) and tabular < 0.3 * len(column):
        return True
    return running_on >= max(2, 0.2 * numbered) and tabular < 0.3 * numbered


def _runs_on(above: list[str], first: str) -> bool:
    wide = len(above) > 0 and len(above[-1]) > 20 and not first[0].isascii() and above[-1][-1].isalpha()
    return wide or (len(above) > 4 and first[0].islower() and above[-1][-1] not in ".;")
