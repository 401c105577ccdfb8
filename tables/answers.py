"""A result as claims: the figure first, then its working, then the rows that it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import PurePath
from typing import Literal

import numpy as np

from ..evidence import Calculation, Claim, Evidence
from ..report.labels import label
from .amounts import SCALE_NAMES, Amount, rounded, shown
from .facts import cell_amount
from .formulas import Input, Quantity
from .frame import Frame, Rows
from .queries import MOST_CITED, Group, QueryResult

_WHOLE_LIST, _SHOWN = 40, 20  # a longer list shows its first rows
MOST_LISTED = 100_000
_NAMED = 10  # rows that a list's first sentence names
_LONGEST_NAME = 80


@dataclass
class WorkedAnswer:
    language: str = "en"
    claims: list[Claim] = field(default_factory=list)
    passages: dict[str, Evidence] = field(default_factory=dict)
    value: object = None  # two readings agree if this is the same
    computed: bool = False
    doubt: str = ""  # why it cannot be sure, however the question is read

    def label(self, key: str, **values: object) -> str:
        return label(f"table_{key}", self.language, **values)

    def figure(self, quantity: Quantity, name: str, lead: str = "", points: bool = False) -> Claim:
        """A computed figure. `lead` is what to open with, if not the figure."""
        amount = quantity.amount
        figure = self.label("points", figure=shown(amount._replace(unit=""))) if points else shown(amount)
        result = amount.number
        if quantity.is_fraction:
            result = rounded(quantity.number / 100, 4)
        working = quantity.expression
        if working != f"{result:f}":
            working += f" = {result:f}"
        text = f"{lead or figure}{label('colon', self.language)}{name}{' ' if name else ''}"
        text += f"({working})." if name else f"{working}."
        if quantity.rows is not None:
            text += " " + self.label("partly_cited")
        self.value, self.computed = rounded(amount.number * amount.scale), True
        return self._add(text, quantity.inputs, self._calculation(quantity))

    def stated(self, value: str, name: str, inputs: Sequence[Input]) -> Claim:
        """A value that a cell holds."""
        return self._add(f"{value}{label('colon', self.language)}{name}.", inputs)

    def rows(self, frame: Frame, rows: Iterable[int]) -> None:
        """Quoted under their header."""
        passages = [(row, frame.table.evidence(row)) for row in rows]
        block = self._block()
        if passages and (header := passages[0][1].lead):
            self._quote(header, "header", header.text[2:-2].split(" | "), block)
        for row, passage in passages:
            self._quote(passage, "row", frame.grid.rows[row], block)

    def sentence(self, passage: Evidence, start: int, end: int) -> None:
        citation = passage.cite(start, end)
        self.passages[passage.key] = passage
        self.claims.append(
            Claim(text=citation.quote, verdict="quoted", citations=[citation], block=self._block())
        )

    def extend(self, other: "WorkedAnswer") -> None:
        offset = self._block()
        self.claims += [claim.model_copy(update={"block": claim.block + offset}) for claim in other.claims]
        self.passages |= other.passages
        self.doubt = self.doubt or other.doubt

    def query(self, result: QueryResult, noun: str = "", name: str = "") -> None:
        """`noun` is what to call the rows, and `name` what to call the figure."""
        query = result.query
        if not result.groups:
            self.figure(
                result.quantity(Group("", result.rows, Amount(Decimal(0)))),
                self.label("no_rows"),
                self.label("none"),
            )
        elif query.aggregate == "list" and query.order:
            self._ranking(result)
        elif len(result.groups) > 1 or query.group_by is not None:
            self._groups(result)
        else:
            self._total(result, noun, name)
        self.cautions(result)

    def cautions(self, result: QueryResult) -> None:
        frame = result.frame
        if result.skipped:
            name = frame.fields[result.query.column or 0].name
            self.claims[0].text += " " + self.label("skipped", count=result.skipped, column=name)
        if result.guessed_dates:
            self.doubt = self.label("day_first")
        elif result.several_years:
            self.doubt = self.label("several_years")

    def name_tables(self, frames: Iterable[Frame]) -> None:
        """Say which tables the first claim rests on, since many have a row called "Total"."""
        if names := list(dict.fromkeys(map(_table_name, frames))):
            self.claims[0].text += " " + self.label("from", tables="; ".join(names))

    def values(self, result: QueryResult, column: int) -> None:
        """What one column holds for the rows that a query lists."""
        frame, rows = result.frame, result.rows.tolist()
        named = [frame.fields[column].name, result.condition]
        cells = [frame.grid.rows[row][column] for row in rows]
        filled = [row for row, cell in zip(rows, cells, strict=True) if cell]
        if len(rows) > _WHOLE_LIST:  # each value's first row stands for the others
            filled = sorted(
                {cell: row for row, cell in zip(rows[::-1], cells[::-1], strict=True) if cell}.values()
            )
        if not 0 < len(filled) <= _WHOLE_LIST or (
            len(rows) > _WHOLE_LIST and frame.fields[column].kind != "text"
        ):
            self.query(result)
            return
        values = list(dict.fromkeys(cell_text(frame, row, column) for row in filled))
        self.stated(
            label("comma", self.language).join(values),
            ", ".join(filter(None, named)),
            [frame.input(row, column) for row in filled],
        )
        self.value = values[0] if len(values) == 1 else frozenset(values)
        self.rows(frame, rows if len(rows) <= _WHOLE_LIST else ())
        self.cautions(result)

    def _total(self, result: QueryResult, noun: str, name: str) -> None:
        quantity, query = result.scalar(), result.query
        count, lead = len(result.rows), ""
        if query.aggregate in ("count", "list", "distinct"):
            number = int(quantity.number)
            lead = f"{number:,} {noun}" if noun and number != 1 else f"{number:,}"
            if query.aggregate != "distinct" and lead == f"{number:,}":
                lead = self.label("rows", count=number, number=f"{number:,}")
            if query.aggregate == "list" and 0 < count <= _NAMED:
                names = map(result.frame.name_of, result.rows.tolist())
                lead += f" ({label('comma', self.language).join(names)})"
        elif not name:
            name = self.label(query.aggregate, what=result.frame.fields[query.column or 0].name)
            name = ", ".join(
                filter(
                    None,
                    [
                        name,
                        result.condition * (query.aggregate not in quantity.expression),
                        self.label("rows", count=count, number=f"{count:,}"),
                    ],
                )
            )
        claim = self.figure(quantity, name, lead)
        if query.aggregate in ("count", "list"):
            self.value = count
        if query.aggregate == "list" or count <= MOST_CITED:
            self._listing(claim, result.frame, result.rows.tolist())

    def _ranking(self, result: QueryResult) -> None:
        frame, query, rows = result.frame, result.query, result.rows.tolist()
        if not rows:
            self._total(result, "", "")
            return
        column = query.column or 0
        first = rows[:_SHOWN]
        lead = label("comma", self.language).join(
            cell_text(frame, row, column)
            if frame.name_of(row) == frame.grid.rows[row][column]
            else f"{frame.name_of(row)} ({cell_text(frame, row, column)})"
            for row in first[:_NAMED]
        )
        function = "max" if query.order == "descending" else "min"
        where = f" where {result.condition}" if query.filters else ""
        expression = f"{function}({frame.fields[column].name}{where})"
        inputs = [*(frame.input(row, column) for row in first), *filter(None, [frame.header_input(column)])]
        amount = cell_amount(frame, rows[0], column)
        best = f"{amount.number:f}" if amount else frame.grid.rows[rows[0]][column]
        name = self.label(function, what=frame.fields[column].name)
        among = self.label("among", count=result.matched, number=f"{result.matched:,}")
        lead += " …" * (len(rows) > _NAMED) + label("colon", self.language)
        text = f"{lead}{name}, {among} ({expression} = {best})."
        calculation = Calculation(
            expression=expression,
            result=best,
            unit=_unit(amount) if amount else "",
            inputs=[each.citation for each in inputs],
        )
        self.value, self.computed = (frame.info.start, *rows[:_SHOWN]), True
        self._listing(self._add(text, inputs, calculation), frame, rows)

    def _groups(self, result: QueryResult) -> None:
        frame, query, groups = result.frame, result.query, result.groups
        counts = query.aggregate == "count"
        measure = (
            self.label("count")
            if counts
            else self.label(query.aggregate, what=frame.fields[query.column or 0].name)
        )
        by = self.label("unit") if query.group_by is None else frame.fields[query.group_by].name
        first = groups if len(groups) <= _WHOLE_LIST else groups[:_SHOWN]
        quantities = [result.quantity(group, MOST_CITED // len(first)) for group in first]
        if query.order and len(groups) == 1:
            name = self.label("max" if query.order == "descending" else "min", what=measure)
            claim = self.figure(quantities[0], name, f"{groups[0].name} ({shown(quantities[0].amount)})")
            self.value = groups[0].name
            if len(groups[0].rows) <= _WHOLE_LIST:
                self._listing(claim, frame, groups[0].rows.tolist())
            return
        names = [group.name or self.label("blank") for group in groups]
        figures = [
            shown(g.amount if g.exact else g.amount._replace(number=rounded(g.amount.number))) for g in groups
        ]
        lead = label("comma", self.language).join(
            f"{n} {f}" for n, f in zip(names[:6], figures, strict=False)
        )
        where = f", {result.condition}" if query.filters else ""
        lead += " …" * (len(groups) > 6) + label("colon", self.language)
        text = f"{lead}{self.label('by', what=measure, column=by)}{where}."
        if query.group_by is None:
            text += " " + self.label("mixed_units")
        if any(each.rows is not None for each in quantities):
            text += " " + self.label("partly_cited")
        head = self._add(text, [each.inputs[0] for each in quantities[:6] if each.inputs])
        self.value, self.computed = tuple(zip(names, figures, strict=True)), True
        block = self._block()
        self.claims.append(
            Claim(
                text=f"{by} | {measure}",
                form="header",
                cells=[by, measure, self.label("working")],
                block=block,
            )
        )
        for name, figure, quantity in zip(names, figures, quantities, strict=False):
            cells = [name, figure, quantity.expression]
            claim = self._add(" | ".join(cells), quantity.inputs, self._calculation(quantity))
            claim.form, claim.cells, claim.block = "row", cells, block
        if rest := [[n, f] for n, f in list(zip(names, figures, strict=True))[len(first) :]]:
            head.calculation = Calculation(
                expression=f"count distinct({by})",
                result=str(len(groups)),
                inputs=head.citations,
                more_rows=rest,
            )
            head.text += " " + self.label("shown", shown=len(first), count=f"{len(groups):,}")

    def _listing(self, claim: Claim, frame: Frame, rows: list[int]) -> None:
        """All of the rows, or else the first, with the rest in the claim's calculation."""
        if len(rows) > _WHOLE_LIST and claim.calculation:
            claim.calculation.more_rows = [frame.grid.rows[row] for row in rows[_SHOWN:MOST_LISTED]]
            claim.text += " " + self.label("shown", shown=_SHOWN, count=f"{len(rows):,}")
            if len(rows) > MOST_LISTED:
                claim.text += " " + self.label("cut", count=f"{MOST_LISTED:,}")
            rows = rows[:_SHOWN]
        self.rows(frame, rows)

    def _calculation(self, quantity: Quantity) -> Calculation:
        amount, citations = quantity.amount, {(c.passage, c.start): c for c, _ in quantity.inputs}
        return Calculation(
            expression=quantity.expression,
            result=f"{amount.number:f}",
            unit=_unit(amount),
            inputs=list(citations.values()),
            input_rows="" if quantity.rows is None else _numbered(quantity.rows),
        )

    def _add(self, text: str, inputs: Sequence[Input], calculation: Calculation | None = None) -> Claim:
        self.passages |= {each.citation.passage: each.passage for each in inputs}
        citations = list({(c.passage, c.start): c for c, _ in inputs}.values())
        claim = Claim(
            text=text, verdict="supported", citations=citations, calculation=calculation, block=self._block()
        )
        self.claims.append(claim)
        return claim

    def _quote(self, passage: Evidence, form: Literal["header", "row"], cells: list[str], block: int) -> None:
        self.passages[passage.key] = passage
        self.claims.append(
            Claim(
                text=passage.text,
                verdict="quoted",
                citations=[passage.cite()],
                form=form,
                cells=cells,
                block=block,
            )
        )

    def _block(self) -> int:
        return self.claims[-1].block + 1 if self.claims else 0


def cell_text(frame: Frame, row: int, column: int) -> str:
    """A figure with its unit and scale, and anything else as it stands."""
    cell = frame.grid.rows[row][column]
    amount = cell_amount(frame, row, column) if frame.fields[column].kind == "number" else None
    return shown(amount) if amount and (amount.unit or amount.scale > 1 or amount.number < 0) else cell


def _table_name(frame: Frame) -> str:
    info = frame.info
    titles = [name for name in (info.caption, *info.headings[-1:]) if 0 < len(name) <= _LONGEST_NAME]
    titles = [
        name.rstrip(":：") for name in titles if not name.endswith((".", "。"))
    ]  # a sentence is no title
    document = info.name if PurePath(info.name).stem == info.title else info.title or info.name
    return " › ".join(dict.fromkeys([document, *titles[:1]]))


def _numbered(rows: Rows) -> str:
    """From 1, with runs as ranges."""
    numbers = np.sort(rows) + 1
    breaks = np.diff(numbers) > 1
    runs = zip(numbers[np.r_[True, breaks]].tolist(), numbers[np.r_[breaks, True]].tolist(), strict=True)
    return ",".join([str(first) if first == last else f"{first}-{last}" for first, last in runs])


def _unit(amount: Amount) -> str:
    return f"{amount.unit}{SCALE_NAMES[amount.scale]}".strip()
