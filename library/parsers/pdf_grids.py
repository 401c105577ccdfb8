"""Tables whose cells are boxed by rules. A missing rule shows a merged cell."""

from bisect import bisect_right
from collections import defaultdict
from itertools import groupby, pairwise

from .pdf_cells import cell_text, cells_of
from .pdf_lines import whole_text
from .pdf_page import Grid, Page, PdfWord, Rule, TextRun, rows_of, text_of
from .table_builder import Merge
from .table_headers import is_value

_SLACK = 2.5  # points by which rules may miss each other
_MOST_CROSSINGS = 250_000  # a page with more is a chart or a map
_Place = tuple[int, int]


def take_grids(page: Page) -> None:
    """Puts one run, which holds the table, in the place of each ruled table's runs."""
    across, down = page.drawing.horizontal, page.drawing.vertical
    if len(across) < 2 or not down or len(across) * len(down) > _MOST_CROSSINGS:
        return
    for horizontal, vertical in _connected(across, down):
        xs = _positions([rule.at for rule in vertical], horizontal)
        ys = _positions([rule.at for rule in horizontal], vertical)
        inside = [run for run in page.runs if xs[0] < run.centre < xs[-1] and ys[0] < _middle(run) < ys[-1]]
        if len(xs) < 3 or len(ys) < 3 or len(inside) < 3 or any(run.grid for run in inside):
            continue
        if grid := _grid(inside, xs, ys, horizontal, vertical):
            first = min(inside, key=lambda run: run.baseline)
            whole = TextRun(
                [PdfWord("table", xs[0], xs[-1])], first.baseline, first.size, first.order, grid=grid
            )
            taken = set(map(id, inside))
            page.runs = [*(run for run in page.runs if id(run) not in taken), whole]


def _middle(run: TextRun) -> float:
    return run.baseline - 0.3 * run.size


def _connected(across: list[Rule], down: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """The sets of rules that touch one another."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        met = {
            other
            for other in across
            if rule.start - _SLACK < other.at < rule.end + _SLACK
            and other.start - _SLACK < rule.at < other.end + _SLACK
        }
        if met:
            linked = [group for group in groups if not met.isdisjoint(group[0])]
            groups = [group for group in groups if met.isdisjoint(group[0])]
            groups.append((met.union(*(g[0] for g in linked)), [rule, *(r for g in linked for r in g[1])]))
    return [(sorted(horizontal), vertical) for horizontal, vertical in groups]


def _positions(own: list[float], crossing: list[Rule]) -> list[float]:
    """Where the rules lie. A table with no outer border ends where the crossing rules do."""
    ordered = sorted([*own, min(rule.start for rule in crossing), max(rule.end for rule in crossing)])
    return [ordered[0], *(b for a, b in pairwise(ordered) if b - a > 1.5 * _SLACK)]


def _by_position(rules: list[Rule], positions: list[float]) -> dict[int, list[Rule]]:
    found = defaultdict(list)
    for rule in rules:
        found[bisect_right(positions, rule.at + 0.01) - 1].append(rule)
    return found


def _grid(
    runs: list[TextRun], xs: list[float], ys: list[float], horizontal: list[Rule], vertical: list[Rule]
) -> Grid | None:
    """None where the rules are too few to part the rows and columns that the text shows."""
    origins = _origins(xs, ys, _by_position(horizontal, ys), _by_position(vertical, xs))
    contents: dict[_Place, list[TextRun]] = defaultdict(list)
    for run in runs:
        row = bisect_right(ys, _middle(run)) - 1

        def origin_of(word: PdfWord, row: int = row) -> _Place:
            return origins[row, min(max(bisect_right(xs, (word.left + word.right) / 2) - 1, 0), len(xs) - 2)]

        for origin, words in groupby(run.words, origin_of):
            contents[origin].append(run.with_words(list(words)))
    lines = {origin: rows_of(held) for origin, held in contents.items()}
    crowded = sum(
        sum(is_value(cell.text) for line in held for cell in cells_of(line)) > 1 for held in lines.values()
    )
    rows_used, columns_used = ({origin[axis] for origin in lines} for axis in (0, 1))
    if min(len(rows_used), len(columns_used)) < 2 or crowded > 0.15 * len(lines):
        return None
    rows = [[""] * (len(xs) - 1) for _ in ys[1:]]
    for (row, column), held in lines.items():
        rows[row][column] = cell_text(whole_text([text_of(line) for line in held]))
    corners = {origin: place for place, origin in origins.items()}  # the last place is the bottom right
    merges = [
        Merge(top, left, bottom - top + 1, right - left + 1)
        for (top, left), (bottom, right) in corners.items()
        if (top, left) != (bottom, right)
    ]
    labels = [row[0] for row in rows if row[0]]
    return Grid(rows, merges, 0 if labels and all(label.endswith(":") for label in labels) else None, xs[:-1])


def _origins(
    xs: list[float], ys: list[float], horizontal: dict[int, list[Rule]], vertical: dict[int, list[Rule]]
) -> dict[_Place, _Place]:
    """For each place in the grid, the top left of the cell that covers it."""
    origins: dict[_Place, _Place] = {}
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            walled = any(rule.start < (top + bottom) / 2 < rule.end for rule in vertical[column])
            roofed = any(rule.start < (left + right) / 2 < rule.end for rule in horizontal[row])
            if column and not walled:
                origins[row, column] = origins[row, column - 1]
            elif row and not roofed and origins[row - 1, column][1] == column:
                origins[row, column] = origins[row - 1, column]
            else:
                origins[row, column] = row, column
    return origins
