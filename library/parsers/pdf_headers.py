"""Which columns each cell of a table's header stands over."""

from itertools import pairwise

from .figures import stated_scale
from .pdf_cells import ColumnExtent, overlap, reach
from .pdf_lines import whole_text
from .pdf_page import Row, Rule, TextRun
from .table_builder import Merge
from .table_headers import is_period


def header_cells(
    lines: list[Row], columns: list[ColumnExtent], rules: list[Rule]
) -> tuple[list[list[str]], list[Merge]]:
    """A row for each level of the header. Lines over the same columns are one wrapped cell."""
    columns = columns.copy()
    stacks: list[list[tuple[range, list[str]]]] = [[] for _ in columns]  # each column's cells, from below
    for index in reversed(range(len(lines))):
        line = lines[index]
        floor = (
            lines[index + 1][0].baseline if index + 1 < len(lines) else line[0].baseline + 1.3 * line[0].size
        )
        under = [rule for rule in rules if line[0].baseline - 1 < rule.at < floor - 0.4 * line[0].size]
        for cell, span in zip(line, _spans(line, columns, under, stacks), strict=True):
            left, right = columns[span[0]].left, columns[span[-1]].right
            if len(span) > 2 and index and sum(left < above.centre < right for above in lines[index - 1]) > 2:
                span = reach(cell, columns)  # under names of single columns, it is the end of one
            if len(span) == 1 and span[0] and not stacks[span[0]]:  # a name may be wider than its figures
                own = columns[span[0]]
                columns[span[0]] = ColumnExtent(
                    min(own.left, cell.left), max(own.right, cell.right), own.rows
                )
            top = stacks[span[0]][-1] if stacks[span[0]] else None
            if top and top[0] == span and all(stacks[at][-1] is top for at in span):
                top[1].insert(0, cell.text)
            else:
                entry = (span, [cell.text])
                for at in span:
                    stacks[at].append(entry)
    levels: dict[int, int] = {}
    for _ in range(len(lines)):  # a cell stands one level above the highest cell under it
        for stack in stacks:
            for below, above in pairwise(stack):
                levels[id(above)] = max(levels.get(id(above), 0), levels.get(id(below), 0) + 1)
    height = max(levels.values(), default=0) + 1
    rows, merges = [[""] * len(columns) for _ in range(height)], []
    for at, stack in enumerate(stacks):
        for entry in stack:
            span, texts = entry
            if at == span[0]:
                row = height - 1 - levels.get(id(entry), 0)
                rows[row][at] = whole_text(texts)
                merges.append(Merge(row, at, 1, len(span)))
    return rows, merges


def _spans(
    line: Row, columns: list[ColumnExtent], rules: list[Rule], stacks: list[list[tuple[range, list[str]]]]
) -> list[range]:
    if len(line) == 1 and line[0].text.startswith("(") and stated_scale(line[0].text):
        return [range(1)]  # a note on the whole table
    own = [reach(cell, columns) for cell in line]
    own = [
        range(1) if cell.left < columns[0].right and not span[0] else span
        for cell, span in zip(line, own, strict=True)
    ]
    names = [" ".join(stack[-1][1]) if stack else "" for stack in stacks]
    named = [at for at, span in enumerate(own) if span[0]]
    blocks = _repeats(names, stacks)
    spans = own.copy()
    for at in named:
        cell = line[at]
        free = range(
            spans[at - 1][-1] + 1 if at else 1, own[at + 1][0] if at + 1 < len(line) else len(columns)
        )
        if not free:
            continue
        block = next((block for block in blocks if own[at][0] in block and own[at][-1] in block), None)
        if ruled := _ruled_span(cell, line, columns, rules, free):
            spans[at] = ruled
        elif block and block[0] in free and block[-1] in free and _heads(cell, line, block, columns):
            spans[at] = block
        elif _groups(cell, own[at], columns, names, alone=len(named) == 1) or (
            names[own[at][0]] and _is_over_rule(own[at], columns, rules)
        ):
            spans[at] = _centred_span(cell, own[at], columns, free, stacks)
        # A header is never narrower than the cell under it.
        first, last = (
            stacks[end][-1][0] if stacks[end] else range(end, end + 1)
            for end in (spans[at][0], spans[at][-1])
        )
        if first[0] in free and last[-1] in free:
            spans[at] = range(first[0], last[-1] + 1)
    return spans


def _ruled_span(
    cell: TextRun, line: Row, columns: list[ColumnExtent], rules: list[Rule], free: range
) -> range | None:
    """The columns over which the rule under a cell runs, if the rule is that cell's alone."""
    for rule in rules:
        if (
            rule.start < cell.centre < rule.end
            and sum(rule.start < one.centre < rule.end for one in line if one.left > columns[0].right) <= 1
        ):
            covered = [at for at in free if rule.start < columns[at].centre < rule.end]
            underline = rule.end - rule.start < cell.right - cell.left + cell.size / 2
            if covered and not underline:
                span = range(covered[0], covered[-1] + 1)
                flush = min(cell.left - rule.start, rule.end - cell.right) < cell.size
                centred = abs((rule.start + rule.end) / 2 - cell.centre) < 0.15 * (rule.end - rule.start)
                if flush or centred or _is_centred(cell, span, columns):
                    return span
    return None


def _is_over_rule(own: range, columns: list[ColumnExtent], rules: list[Rule]) -> bool:
    """Whether a rule parts a cell from the names of its own column and both its neighbours."""
    if not 1 < own[0] < len(columns) - 1:
        return False
    return any(
        rule.start < columns[own[0] - 1].centre and columns[own[0] + 1].centre < rule.end for rule in rules
    )


def _repeats(names: list[str], stacks: list[list[tuple[range, list[str]]]]) -> list[range]:
    """The columns of each repeat in names such as Plan, Actual, Plan, Actual."""
    starts = [at for at, stack in enumerate(stacks) if at and stack and stack[-1][0][0] == at]
    for first in starts:
        again = [at for at in starts if names[at] == names[first]]
        if len(again) > 1 and (size := again[1] - again[0]) > len(stacks[first][-1][0]):
            return [range(at, min(at + size, following)) for at, following in pairwise([*again, len(names)])]
    return []


def _is_centred(cell: TextRun, span: range, columns: list[ColumnExtent]) -> bool:
    left, right = columns[span[0]].left, columns[span[-1]].right
    return abs((left + right) / 2 - cell.centre) < 0.17 * (right - left)


def _heads(cell: TextRun, line: Row, block: range, columns: list[ColumnExtent]) -> bool:
    """Whether a cell names a repeat of columns. The upper line of one column's name repeats with it."""
    has_twin = sum(other.text == cell.text for other in line) > 1
    return not has_twin or _is_centred(cell, block, columns)


def _groups(cell: TextRun, own: range, columns: list[ColumnExtent], names: list[str], alone: bool) -> bool:
    """Whether a cell names several columns: it stands between them, or alone over a run of periods."""
    between = overlap(columns[own[0]], cell) < 0.3 * min(
        cell.right - cell.left, columns[own[0]].right - columns[own[0]].left
    )
    over_periods = alone and all(is_period(name) for name in names[max(own[0] - 1, 1) : own[0] + 2])
    return len(own) > 1 or (between and any(names)) or over_periods


def _centred_span(
    cell: TextRun,
    own: range,
    columns: list[ColumnExtent],
    free: range,
    stacks: list[list[tuple[range, list[str]]]],
) -> range:
    """The widest run of columns that the cell is centred over, and that cuts no cell under it in two."""
    starts = [at for at in free if at <= own[0] and (not stacks[at] or stacks[at][-1][0][0] == at)]
    ends = [at for at in free if at >= own[-1] and (not stacks[at] or stacks[at][-1][0][-1] == at)]
    pitch = (columns[-1].right - columns[1].left) / (len(columns) - 1)
    offsets = {
        range(start, end + 1): abs((columns[start].left + columns[end].right) / 2 - cell.centre)
        for start in starts
        for end in ends
    }
    if not offsets:
        return own
    best = min(offsets.values())
    return max((span for span, offset in offsets.items() if offset <= best + 0.15 * pitch), key=len)
