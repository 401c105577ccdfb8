"""A table's row as the checker reads it: a sentence, and figures with their row, header path and scale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..library.parsers.figures import is_figure, is_year, stated_scale, stated_unit
from ..library.parsers.table_headers import header_height, header_paths
from ..library.parsers.tables import Column, Table
from .figures import Figure, figures_in
from .units import UNITS

_LONGEST_HEADER = 120  # characters; a longer one is the first row of a table that has no header
_SCALE_NAMES = {10**3: " thousand", 10**6: " million", 10**9: " billion"}


@dataclass(frozen=True, eq=False)
class FigureCell:
    row: str
    column: str
    text: str  # with its unit and scale: "$1,577 million"
    figure: Figure  # scaled, and without its sign, since prose says "a loss of" or "fell by"
    unscaled: Figure
    maybe_unscaled: bool  # the table's scale has exceptions, and this may be one


def cells_of(row: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def header_of(grid: Sequence[list[str]]) -> tuple[int, list[str]]:
    """How many rows are the header, and each column's full header path."""
    width = max(map(len, grid))
    rows = [[*row, *[""] * (width - len(row))] for row in grid]
    height = header_height(rows, {}, None)
    return height, [" ".join(path) for path in header_paths(rows[:height], {})] if height else [""] * width


def row_text(header: Sequence[str], cells: Sequence[str]) -> str:
    """A row as a sentence: "Vehicle: Walrus; Range: 280 km"."""
    parts: list[str] = []
    for name, cell in zip([*header, *[""] * len(cells)], cells, strict=False):
        unit = re.search(r" ?[(（](.+)[)）]$", name)
        if unit and unit[1].lower().removesuffix("s") in UNITS and cell[-1:].isdigit():
            name, cell = name[: unit.start()], f"{cell} {unit[1]}"
        labels = name and len(name) <= _LONGEST_HEADER and (parts or not stated_scale(name))
        if cell:
            parts.append(f"{name.removesuffix(':')}: {cell}" if labels else cell)
    return "; ".join(parts)


def claim_text(header: Sequence[str], cells: Sequence[str]) -> str:
    """A written row as a sentence, each figure with the scale that its row, column or table states."""
    if len(header) != len(cells):
        return row_text(header, cells)
    split = [re.split(r"(?<=[\d)%])(?= \()", cell, maxsplit=1) for cell in cells]  # "12.5 (up 3%)"
    columns = [Column([name], stated_unit(name), stated_scale(name)) for name in header]
    table = Table(columns, scale=columns[0].scale or 1, scale_note=header[0])
    table.rows.append([cells[0], *(figure for figure, *_ in split[1:])])
    scaled = [cells[0]]
    for at, (figure, *aside) in enumerate(split[1:], 1):
        if is_figure(figure) and not is_year(figure):
            figure = re.sub(r"(?<=\d)(?=\)?$)", _SCALE_NAMES.get(table.scale_of(0, at), ""), figure)
        scaled.append("".join([figure, *aside]))
    return row_text(header, scaled)


def figure_cells(
    header: Sequence[str], cells: Sequence[str], caption: str, group: str
) -> tuple[FigureCell, ...]:
    """The cells after a row's label that hold one figure."""
    if not header or len(header) != len(cells):
        return ()
    note = header[0] if stated_scale(header[0]) else caption
    columns = [Column([name], stated_unit(name), stated_scale(name)) for name in header]
    table = Table(columns, scale=stated_scale(note) or 1, scale_note=note, groups=[0], rows=[[group or "-"]])
    table.unit = stated_unit(note).replace("%", "") if stated_scale(note) else ""
    table.rows.append(list(cells))
    found = []
    for at, written in enumerate(cells):
        number = table.number(1, at) if at and is_figure(written) and not is_year(written) else None
        if number is None or not any(map(str.isdigit, written)):
            continue
        unit, scale = table.unit_of(1, at), table.scale_of(1, at)
        before, after = (unit, "") if unit and unit[-1] in "$€£¥₹" else ("", f" {unit}".rstrip())
        after = after.replace(" %", "%")
        if not (read := figures_in(f"{before}{abs(number):,}{after}")):
            continue
        unscaled = read[0]
        figure = replace(unscaled, value=float(abs(number) * scale), precision=unscaled.precision * scale)
        amount = (
            f"{abs(number):,}{_SCALE_NAMES[scale]}" if scale in _SCALE_NAMES else f"{abs(number) * scale:,}"
        )
        text = f"{'-' * (number < 0)}{before}{amount}{after}"
        found.append(
            FigureCell(cells[0], header[at], text, figure, unscaled, "except" in note and "." in written)
        )
    return tuple(found)
