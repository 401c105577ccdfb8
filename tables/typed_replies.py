"""What a chat model is shown of tables, and the typed queries and formulas that it may reply with."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from .amounts import SCALE_NAMES, shown
from .answers import WorkedAnswer
from .facts import Cell, Fact, ProseFigure, cell_amount
from .formulas import Quantity, QueryError, as_percent, evaluate
from .frame import Field as Column
from .frame import Frame
from .labels import label_of
from .operations import names_of, show_sources
from .queries import Aggregate, Filter, Period, QueryResult, TableQuery, Test, run
from .question import TableQuestion
from .row_readings import is_sheet, values_named
from .sources import TableSource

_WHOLE, _WHOLE_SHEET, _SAMPLE = 90, 30, 6  # rows
_VALUES, _CELL = 12, 110
_LARGEST_CONSTANT = 366
_REFERENCE = re.compile(r"\b(?:T(\d+)_([A-Z]{1,2})(\d+)|F(\d+)|Q(\d+))\b")

_T = TypeVar("_T")
Letter = Annotated[str, Field(max_length=80)]


class TypedFilter(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: Letter
    test: Test = "="
    values: list[Annotated[str, Field(max_length=200)]] = Field(default=[], max_length=30)
    against: Letter | None = None


class TypedQuery(BaseModel):
    table: Letter
    aggregate: Aggregate = "list"
    column: Letter | None = None
    filters: list[TypedFilter] = Field(default=[], max_length=8)
    group_by: Letter | None = None
    period: Period | None = None
    order: Literal["ascending", "descending"] | None = None
    limit: int | None = None


class Formula(BaseModel):
    name: Annotated[str, Field(max_length=100)]
    formula: Annotated[str, Field(max_length=600)]
    percent: bool = False


class TableReply(BaseModel):
    search: list[Annotated[str, Field(max_length=120)]] = Field(default=[], max_length=4)
    queries: list[TypedQuery] = Field(default=[], max_length=6)
    figures: list[Formula] = Field(default=[], max_length=10)
    complete: bool = False


class Workbook:
    """The sources under the names that a model knows them by."""

    def __init__(self, question: str, sources: Sequence[TableSource]) -> None:
        self._question, self._sources = TableQuestion(question), sources
        self._frames = [source.frame for source in sources if source.frame]
        self._figures = [f for source in sources for f in source.facts if isinstance(f, ProseFigure)]

    def blocks(self) -> list[str]:
        old = {source.frame for source in self._sources if source.outdated}
        tables = [self._table(n, frame, frame in old) for n, frame in enumerate(self._frames, 1)]
        sentences: dict[tuple[str, tuple[int, int]], list[tuple[int, ProseFigure]]] = {}
        for number, figure in enumerate(self._figures, 1):
            sentences.setdefault((figure.passage.key, figure.sentence), []).append((number, figure))
        prose = [_marked(figures) for figures in sentences.values()]
        return tables + ["\n".join(prose)] * bool(prose)

    def answer(self, reply: TableReply, language: str) -> WorkedAnswer:
        """Raises `QueryError` for a reply that cannot be carried out."""
        answer, facts = WorkedAnswer(language), list[Fact]()
        results = [self._run(query) for query in reply.queries]
        used: set[int] = set()
        for each in reply.figures:
            operands: dict[str, Quantity] = {}
            for reference in _REFERENCE.finditer(each.formula):
                if reference[5]:
                    used.add(int(reference[5]) - 1)
                    operands[reference[0]] = _numbered(results, reference[5], reference[0]).scalar()
                else:
                    facts.append(self._fact(reference))
                    operands[reference[0]] = facts[-1].quantity
            quantity = evaluate(each.formula, operands, self._allows)
            if not quantity.inputs:
                raise QueryError(f"“{each.formula}” refers to no figure of the sources.")
            if each.formula.strip() in operands and each.formula.strip()[0] == "T":
                answer.stated(shown(quantity.amount), names_of(facts[-1:])[0], quantity.inputs)
            else:
                answer.figure(as_percent(quantity) if each.percent else quantity, each.name)
        for at, result in enumerate(results):
            own = WorkedAnswer(language)
            if at in used:
                own.figure(result.scalar(), "")
                own.cautions(result)
            elif (
                result.query.aggregate == "list"
                and result.query.column is not None
                and not result.query.order
            ):
                own.values(result, result.query.column)
            else:
                own.query(result)
            answer.extend(own)
        answer.name_tables([*(f.frame for f in facts if isinstance(f, Cell)), *(r.frame for r in results)])
        show_sources(answer, facts)
        return answer

    def _allows(self, constant: Decimal) -> bool:
        """Days, periods and round factors, or the question's own numbers. The rest must have a source."""
        is_small = constant == constant.to_integral_value() and constant <= _LARGEST_CONSTANT
        asked = [figure.amount.number for figure in self._question.figures if figure.amount]
        return (
            is_small
            or constant in SCALE_NAMES
            or constant in asked
            or constant * 100 in asked
            or constant == Decimal("0.5")
        )

    def _fact(self, reference: re.Match[str]) -> Fact:
        if reference[4]:
            return _numbered(self._figures, reference[4], reference[0])
        frame = _numbered(self._frames, reference[1], reference[0])
        row, column = int(reference[3]) - 1, _column(frame, reference[2])
        cells = _numbered(frame.grid.rows, reference[3], reference[0])
        if not (amount := cell_amount(frame, row, column)):
            raise QueryError(f"{reference[0]} holds “{cells[column][:_CELL]}”, which is not a figure.")
        names = (
            label_of(cells[0] if column else ""),
            label_of(frame.grid.group_of(row)),
            label_of(frame.grid.columns[column].name),
        )
        return Cell(amount.number, *names, (), frame, (row, column), False)

    def _run(self, typed: TypedQuery) -> QueryResult:
        frame = _numbered(self._frames, typed.table.upper().removeprefix("T"), typed.table)
        if typed.limit is not None and typed.limit < 1:
            raise QueryError("A limit must be at least 1.")
        filters = tuple(
            Filter(
                _column(frame, f.column),
                f.test,
                tuple(f.values),
                _column(frame, f.against) if f.against else None,
            )
            for f in typed.filters
        )
        column, group = (_column(frame, name) if name else None for name in (typed.column, typed.group_by))
        return run(
            frame, TableQuery(typed.aggregate, column, filters, group, typed.period, typed.order, typed.limit)
        )

    def _table(self, number: int, frame: Frame, outdated: bool) -> str:
        grid, info = frame.grid, frame.info
        place = " › ".join(
            dict.fromkeys(
                filter(None, [info.title, *info.headings[-1:], info.caption[:200], grid.scale_note])
            )
        )
        whole = len(grid.rows) <= (_WHOLE_SHEET if is_sheet(frame) else _WHOLE)
        rows = range(len(grid.rows) if whole else _SAMPLE)
        size = f"{len(grid.rows):,} rows{'' if whole else ', of which a sample'}"
        lines = [f"T{number}{' (outdated)' * outdated}: {place}, {size}"]
        lines += [
            f"{_letter(column.index)}: {column.column.name} {self._about(column, whole)}"
            for column in frame.fields
        ]
        return "\n".join(
            lines + [f"{row + 1} | " + " | ".join(cell[:_CELL] for cell in grid.rows[row]) for row in rows]
        )

    def _about(self, column: Column, whole: bool) -> str:
        notes: list[str] = [column.kind]
        if column.kind == "text" and not whole:
            codes = (
                column.used if len(column.used) <= _VALUES else values_named(column, self._question)[:_VALUES]
            )
            notes += [f"{len(column.used):,} values", *(f'"{column.cells[code][:_CELL]}"' for code in codes)]
        return f"({', '.join(notes)})"


def _marked(figures: list[tuple[int, ProseFigure]]) -> str:
    passage, (at, end) = figures[0][1].passage, figures[0][1].sentence
    text = f"{passage.title}: "
    for number, figure in figures:
        text, at = f"{text}{passage.text[at : figure.span[1]]} [F{number}]", figure.span[1]
    return text + passage.text[at:end]


def _letter(column: int) -> str:
    return (chr(ord("A") + column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _column(frame: Frame, name: str) -> int:
    """By its letter, or by its header."""
    found = [f.index for f in frame.fields if _letter(f.index) == name.strip()]
    found += [f.index for f in frame.fields if f.name.casefold() == name.strip().casefold()]
    if not found:
        raise QueryError(f"The table has no column {name}.")
    return found[0]


def _numbered(items: Sequence[_T], number: str, name: str) -> _T:
    if not number.isdecimal() or not 0 < int(number) <= len(items):
        raise QueryError(f"There is no {name}.")
    return items[int(number) - 1]
