"""A typed query over one table's rows. It only reads, and never counts a total row with its parts."""

import operator
import re
import time
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .amounts import EXACT, Amount, is_currency, read_amount, same_unit
from .formulas import Input, Quantity, QueryError
from .frame import Field, Frame, Mask, Rows, plain_text
from .periods import bounds

Test = Literal["=", "!=", "<", "<=", ">", ">=", "contains"]
Period = Literal["year", "quarter", "month"]
Aggregate = Literal["list", "count", "distinct", "sum", "average", "median", "min", "max"]

MOST_ROWS = 2_000_000
MOST_GROUPS = 20_000
MOST_SECONDS = 20  # of processor time, with the first reading of its columns
MOST_CITED = 300  # cells. Beyond that a calculation cites its columns, and its first cells
_FIRST_CITED = 10
_MOST_WRITTEN_OUT = 8
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Filter(NamedTuple):
    """A cell passes `=` or `contains` if any value does. Dates are as in `periods.py`."""

    column: int
    test: Test
    values: tuple[str, ...] = ()
    against: int | None = None  # a column to compare each cell with, in place of values


class TableQuery(NamedTuple):
    aggregate: Aggregate = "list"
    column: int | None = None  # to aggregate, or to sort a list by
    filters: tuple[Filter, ...] = ()
    group_by: int | None = None
    period: Period | None = None  # where `group_by` is a date
    order: Literal["ascending", "descending"] | None = None
    limit: int | None = None  # rows that tie with the last are kept


@dataclass
class Group:
    name: str
    rows: Rows
    amount: Amount
    exact: bool = True


@dataclass
class QueryResult:
    frame: Frame
    query: TableQuery
    rows: Rows  # that passed the filters, and for a list in its order
    groups: list[Group] = field(default_factory=list)  # one, unless grouped or in several units
    skipped: int = 0  # rows with no figure or date in a column that needed one
    guessed_dates: bool = False  # 01/02/2024 was taken for 1 February
    several_years: bool = False  # a month was named with no year, and the rows have more than one
    matched: int = 0  # rows before the limit
    began: float = field(default_factory=time.thread_time)

    def check_time(self) -> None:
        if time.thread_time() - self.began >= MOST_SECONDS:
            raise QueryError(f"The query was stopped at its limit of {MOST_SECONDS} seconds.")

    @property
    def condition(self) -> str:
        def operand(each: Filter) -> str:
            if each.against is not None:
                return self.frame.fields[each.against].name
            return " or ".join(re.sub("^--", "*-", value) or "“”" for value in each.values)

        return " and ".join(
            f"{self.frame.fields[each.column].name} {each.test} {operand(each)}"
            for each in self.query.filters
        )

    def quantity(self, group: Group, cited: int = MOST_CITED) -> Quantity:
        """One group's figure, with its expression and the cells that went into it."""
        query, frame = self.query, self.frame
        counts = query.aggregate in ("count", "list")
        column = query.column
        if counts or column is None:
            column = query.filters[0].column if query.filters else query.group_by or 0
        inputs: list[Input] = []
        if len(group.rows) > cited or not len(group.rows):
            columns = dict.fromkeys([column, *(each.column for each in query.filters)])
            inputs += filter(None, map(frame.header_input, columns))
        first = group.rows[: cited if len(group.rows) <= cited else min(cited, _FIRST_CITED)].tolist()
        inputs += [frame.input(row, _filled(frame, row, column)) for row in first]

        conditions = [self.condition] if query.filters else []
        if query.group_by is not None:
            conditions.append(f"{frame.fields[query.group_by].name} = {group.name}")
        where = f" where {' and '.join(conditions)}" if conditions else ""
        name = "rows" if counts else frame.fields[column].name
        function = {"list": "count", "distinct": "count distinct"}.get(query.aggregate, query.aggregate)
        text = f"{function}({name}{where})"
        if query.aggregate in ("sum", "average") and len(group.rows) <= min(cited, _MOST_WRITTEN_OUT):
            amounts = filter(None, map(frame.fields[column].amount, first))
            text = " + ".join(Quantity.of(amount).expression for amount in amounts)
            text = f"({text}) / {len(first)}" if query.aggregate == "average" else text
            quantity = Quantity.of(group.amount, inputs, text)
            return replace(quantity, exact=group.exact, binding=0) if len(first) > 1 else quantity
        uncited = group.rows if len(first) < len(group.rows) else None
        return replace(Quantity.of(group.amount, inputs, text), exact=group.exact, rows=uncited)

    def scalar(self) -> Quantity:
        if len(self.groups) != 1:
            names = ", ".join(group.name for group in self.groups[:5])
            raise QueryError(f"The rows give several figures ({names})." if names else "No row has a figure.")
        return self.quantity(self.groups[0])


def run(frame: Frame, query: TableQuery) -> QueryResult:
    if len(frame.body) > MOST_ROWS:
        raise QueryError(f"The table has {len(frame.body):,} rows, and the limit is {MOST_ROWS:,}.")
    compared = (column for each in query.filters for column in (each.column, each.against))
    for column in (query.column, query.group_by, *compared):
        if column is not None and not 0 <= column < len(frame.fields):
            raise QueryError(f"The table has no column {column + 1}.")
    result = QueryResult(frame, query, np.flatnonzero(frame.body))
    for each in query.filters:
        own = frame.fields[each.column]
        result.rows = result.rows[_passing(own, each)[result.rows]]
        result.check_time()
    result.matched = len(result.rows)
    for each in query.filters:
        if (own := frame.fields[each.column]).kind == "date":
            result.guessed_dates |= own.day_first is None and any("-" in value for value in each.values)
            if result.matched and any(value.startswith("--") for value in each.values):
                result.several_years |= bool(np.ptp(own.dates[result.rows] // 10_000))
    if query.period in ("quarter", "month"):
        result.guessed_dates |= frame.fields[query.group_by or 0].day_first is None
    if query.aggregate == "list":
        _sort(result)
        result.groups = [Group("", result.rows, Amount(Decimal(len(result.rows))))]
    else:
        _aggregate(result)
    return result


def matching(frame: Frame, filters: tuple[Filter, ...]) -> Mask:
    mask = frame.body
    for each in filters:
        mask = mask & _passing(frame.fields[each.column], each)
    return mask


def _passing(field: Field, condition: Filter) -> Mask:
    test, values = condition.test, condition.values
    if condition.against is not None:
        return _compare_columns(field, test, field.frame.fields[condition.against])
    if not values:
        raise QueryError(f"The filter on {field.name} has no value.")
    if test == "contains" or field.kind == "text" or "" in values:
        if test in _ORDER:
            raise QueryError(f"{field.name} holds text, so “{test}” means nothing for it.")
        wanted, chosen = [plain_text(value) for value in values], np.zeros(len(field.cells), bool)
        if test == "contains":
            wanted = [cell for cell in field.folded if any(value in cell for value in wanted)]
        chosen[[code for value in wanted for code in field.folded.get(value, ())]] = True
        return np.take(~chosen if test == "!=" else chosen, field.codes)
    compare = _compare_date if field.kind == "date" else _compare_number
    known = field.dates > 0 if field.kind == "date" else field.numbers.known
    passes: Mask = np.logical_or.reduce([compare(field, test, value) for value in values])
    return known & (~passes if test == "!=" else passes)


def _compare_number(field: Field, test: Test, value: str) -> Mask:
    amount, numbers = read_amount(value), field.numbers
    if amount is None:
        raise QueryError(f"{field.name} holds figures, and “{value}” is not one.")
    units = [unit for unit in numbers.units if unit]
    if is_currency(amount.unit) and units and not all(same_unit(unit, amount.unit) for unit in units):
        raise QueryError(f"{field.name} is in {' and '.join(units)}, and cannot be compared with {value}.")
    bound = amount.number if amount.scale == 1 else EXACT.divide(amount.number * amount.scale, numbers.scale)
    bound = bound.scaleb(numbers.places, EXACT)
    whole = int(bound.to_integral_value(ROUND_FLOOR if test in ("<=", ">") else ROUND_CEILING))
    if test in _ORDER:
        return np.asarray(_ORDER[test](numbers.values, whole), bool)
    return np.asarray((numbers.values == whole) & (whole == bound), bool)


def _compare_date(field: Field, test: Test, value: str) -> Mask:
    if not (ends := bounds(value)):
        raise QueryError(f"{field.name} holds dates, and “{value}” is not YYYY, YYYY-MM or YYYY-MM-DD.")
    (first, last), dates = ends, field.dates % 10_000 if value.startswith("--") else field.dates
    if test in _ORDER:
        return np.asarray(_ORDER[test](dates, last if test in ("<=", ">") else first), bool)
    return (first <= dates) & (dates <= last)


def _compare_columns(field: Field, test: Test, other: Field) -> Mask:
    if field.kind != other.kind or field.kind == "text" or test not in _ORDER:
        raise QueryError(f"{field.name} and {other.name} cannot be compared with “{test}”.")
    if field.kind == "date":
        return np.asarray(_ORDER[test](field.dates, other.dates) & (field.dates > 0) & (other.dates > 0))
    a, b = field.numbers, other.numbers
    if len({*a.units, *b.units} - {""}) > 1:
        raise QueryError(f"{field.name} and {other.name} are in different units.")
    left, right = (x.values.astype(object) * x.scale * 10**y.places for x, y in ((a, b), (b, a)))
    return np.asarray(_ORDER[test](left, right) & a.known & b.known, bool)


def _with_values(result: QueryResult, field: Field) -> NDArray[Any]:
    """Leaves out the rows that have nothing to compute with, and returns the whole column."""
    if field.kind == "text":
        raise QueryError(f"{field.name} holds text, and not figures.")
    known = field.dates > 0 if field.kind == "date" else field.numbers.known
    rows = result.rows[known[result.rows]]
    result.skipped, result.rows = len(result.rows) - len(rows), rows
    return field.dates if field.kind == "date" else field.numbers.values


def _units(field: Field, rows: Rows) -> list[str]:
    numbers = field.numbers
    if len(numbers.units) == 1:
        return numbers.units
    return [numbers.units[code] for code in np.flatnonzero(np.bincount(numbers.unit_codes[rows]))]


def _sort(result: QueryResult) -> None:
    query = result.query
    if not query.order or query.column is None:
        result.rows = result.rows[: query.limit]
        return
    field = result.frame.fields[query.column]
    column, rows = _with_values(result, field), result.rows
    if field.kind == "number" and len(units := _units(field, rows)) > 1:
        raise QueryError(f"{field.name} is in {' and '.join(map(repr, units))}, which cannot be ranked.")
    result.check_time()
    result.guessed_dates |= field.kind == "date" and field.day_first is None
    values = -column[rows] if query.order == "descending" else column[rows]
    if query.limit and query.limit < len(rows):
        kept = values <= np.partition(values, query.limit - 1)[query.limit - 1]
        rows, values = rows[kept], values[kept]
    result.rows = rows[np.argsort(values, kind="stable")]


def _aggregate(result: QueryResult) -> None:
    frame, query = result.frame, result.query
    if query.aggregate != "count" and query.column is None:
        raise QueryError(f"A {query.aggregate} needs a column.")
    measure = frame.fields[query.column or 0]
    computes = query.aggregate not in ("count", "distinct")
    if computes:
        if measure.kind == "date":
            raise QueryError(f"{measure.name} holds dates. Sort a list by it instead.")
        _with_values(result, measure)
    parts = _split(result) if query.group_by is not None else [("", result.rows)]
    mixed = computes and len(_units(measure, result.rows)) > 1
    if mixed and query.order:
        raise QueryError(f"{measure.name} is in several units, which cannot be ranked.")
    for name, rows in parts:
        result.check_time()
        if not computes:
            count = len(rows)
            if query.aggregate == "distinct":
                seen = np.flatnonzero(np.bincount(measure.groups[rows]))
                count = sum(1 for code in seen.tolist() if measure.cells[code])
            result.groups.append(Group(name, rows, Amount(Decimal(count))))
            continue
        numbers = measure.numbers
        for unit in _units(measure, rows) if len(rows) else ():
            own = rows[numbers.unit_codes[rows] == numbers.units.index(unit)] if mixed else rows
            values = numbers.values[own]
            if query.aggregate == "median":
                values = np.sort(values)[(len(own) - 1) // 2 : len(own) // 2 + 1]
            reduce = {"min": np.minimum, "max": np.maximum}.get(query.aggregate, np.add).reduce
            number, exact = numbers.decimal(reduce(values)), query.aggregate not in ("average", "median")
            amount = Amount(number if exact else EXACT.divide(number, len(values)), numbers.scale, unit)
            result.groups.append(Group(name or (unit if mixed else ""), own, amount, exact))
    if query.order:
        groups = sorted(result.groups, key=lambda g: g.amount.number, reverse=query.order == "descending")
        last = groups[: query.limit][-1].amount.number if groups else None
        result.groups = groups[: query.limit] + [
            group for group in groups[query.limit or len(groups) :] if group.amount.number == last
        ]


def _split(result: QueryResult) -> list[tuple[str, Rows]]:
    """The rows of each group, in the order of first appearance, or of time."""
    field, period = result.frame.fields[result.query.group_by or 0], result.query.period
    if period and field.kind != "date":
        raise QueryError(f"{field.name} holds no dates.")
    keys = (field.dates // (10_000 if period == "year" else 100) if period else field.groups)[result.rows]
    if period == "quarter":
        keys = keys // 100 * 100 + (keys % 100 + 2) // 3
    counts = np.bincount(keys)
    present = np.flatnonzero(counts)
    if len(present) > MOST_GROUPS:
        raise QueryError(f"{field.name} makes {len(present):,} groups, and the limit is {MOST_GROUPS:,}.")
    ranks = (np.cumsum(counts > 0) - 1).astype(np.uint16)[keys]  # small integers sort in linear time
    parts = np.split(result.rows[np.argsort(ranks, kind="stable")], np.cumsum(counts[present])[:-1])

    def name(key: int) -> str:
        if not period:
            return field.cells[key]
        if period == "year" or not key:
            return str(key or "")
        return f"{key // 100}-Q{key % 100}" if period == "quarter" else f"{key // 100}-{key % 100:02}"

    return [(name(key), rows) for key, rows in zip(present.tolist(), parts, strict=False)]


def _filled(frame: Frame, row: int, column: int) -> int:
    """An empty cell cannot be cited, so its row's first stands for it."""
    cells = frame.grid.rows[row]
    return column if cells[column] else next((at for at, cell in enumerate(cells) if cell), column)
