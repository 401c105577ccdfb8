"""Carry out a reading of a question."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from operator import ge, gt, le, lt

from .amounts import Amount, read_amount, rounded, shown
from .answers import WorkedAnswer
from .facts import Cell, Fact, ProseFigure
from .formulas import Quantity, QueryError, as_percent, evaluate
from .frame import Frame
from .queries import Aggregate, Filter, QueryResult, TableQuery, run
from .readings import Operands, Operation

_TESTS = {"<": lt, "<=": le, ">": gt, ">=": ge}
_FORMULAS = {
    "change": "b - a",
    "percent_change": "(b - a) / a",
    "change_in_average": "(c + b) / 2 - (b + a) / 2",
    "ratio": "a / b",
    "share": "a / b",
    "difference": "a - b",
    "product": "a * b",
}
_BETWEEN = {
    "change": " – ",
    "percent_change": " – ",
    "ratio": " / ",
    "share": " / ",
    "difference": " - ",
    "product": " × ",
}


def carry_out(operation: Operation, operands: Operands, language: str) -> WorkedAnswer:
    answer = WorkedAnswer(language)
    if operands.facts:
        _with_figures(answer, operation, operands)
        show_sources(answer, operands.facts)
    elif len(operands.queries) > 1 or operation == "share":
        _with_queries(answer, operation, operands)
    else:
        _with_query(answer, operation, operands)
    cells = [fact.frame for fact in operands.facts if isinstance(fact, Cell)]
    answer.name_tables([*cells, *(frame for frame, _ in operands.queries)])
    return answer


def show_sources(answer: WorkedAnswer, facts: Sequence[Fact]) -> None:
    rows: dict[Frame, set[int]] = {}
    for fact in facts:
        if isinstance(fact, Cell):
            rows.setdefault(fact.frame, set()).add(fact.at[0])
    for frame, own in rows.items():
        answer.rows(frame, sorted(own))
    prose = {(fact.passage.key, fact.sentence): fact for fact in facts if isinstance(fact, ProseFigure)}
    for figure in prose.values():
        answer.sentence(figure.passage, *figure.sentence)


def names_of(facts: Sequence[Fact]) -> tuple[str, list[str]]:
    """What the figures have in common, and what tells each from the others."""
    in_time = len({fact.years for fact in facts}) > 1
    parts = [_name(fact, in_time) for fact in facts]
    differing = [at for at in range(3) if len({each[at] for each in parts}) > 1]
    shared = [part for at, part in enumerate(parts[0]) if part and at not in differing]
    own = [", ".join(filter(None, (each[at] for at in differing))) for each in parts]
    if (
        len({fact.series for fact in facts})
        == 1
        < len(facts)
        == len({f.years for f in facts if len(f.years) == 1})
    ):
        if differing == [2] and facts[0].column.needed:
            shared.append(
                " ".join(word for word in parts[0][2].split() if all(word in p[2].split() for p in parts))
            )
        own = [str(fact.years[0]) for fact in facts]
    elif len(set(own)) < len(own):
        own = [f"{name} ({fact.input.passage.name})".strip() for name, fact in zip(own, facts, strict=True)]
    return ", ".join(filter(None, shared)), own


def _name(fact: Fact, in_time: bool) -> tuple[str, str, str]:
    if isinstance(fact, ProseFigure):
        return "", "", " ".join([shown(fact.amount), *(f"({year})" for year in fact.years if in_time)])
    group = fact.group.text if not isinstance(fact, Cell) else fact.frame.grid.group_of(fact.at[0])
    year = " ".join(
        str(y) for y in fact.years if y not in fact.row.years + fact.column.years and str(y) not in group
    )
    return fact.row.text.rstrip(":"), group.rstrip(":"), f"{fact.column.text} {year}".strip()


def _with_figures(answer: WorkedAnswer, operation: Operation, operands: Operands) -> None:
    is_reversed = operands.base_is_last and operation in ("change", "percent_change")
    facts = list(operands.facts)[:: -1 if is_reversed else 1]
    shared, own = names_of(facts)
    quantities = [fact.quantity for fact in facts]
    in_time = len({fact.years for fact in facts}) == len(facts)
    if operation == "lookup":
        amount = facts[0].amount
        answer.stated(shown(amount), shared, quantities[0].inputs)
        answer.value = rounded(amount.number * amount.scale)
    elif operation in ("greatest", "least"):
        _extreme(answer, operation == "greatest", operands, quantities, shared, own)
    elif operation == "list":
        _passing(answer, operands, quantities, shared, own)
    else:
        _arithmetic(answer, operation, quantities, shared, own, in_time, operands.in_order)


def _arithmetic(
    answer: WorkedAnswer,
    operation: Operation,
    quantities: list[Quantity],
    shared: str,
    own: list[str],
    in_time: bool,
    in_order: bool = False,
) -> None:
    first, last = (each.number * each.scale for each in (quantities[0], quantities[-1]))
    if operation == "difference" and in_time:
        operation = "change"
    if (
        (operation == "difference" and first < last)
        or (operation == "share" and not in_order and abs(first) > abs(last))
        or (operation == "ratio" and in_time)
    ):
        quantities, own = quantities[::-1], own[::-1]
    names = [chr(ord("a") + at) if len(quantities) < 4 else f"x{at}" for at in range(len(quantities))]
    formula = (
        _FORMULAS.get(operation) or f"{'average' if operation == 'average' else 'sum'}({', '.join(names)})"
    )
    if operation == "percent_change" and first < 0 < last:  # from a loss to a profit is a rise
        formula = "(b - a) / abs(a)"
    result = evaluate(formula, dict(zip(names, quantities, strict=True)))
    if operation in ("percent_change", "share"):
        result = as_percent(replace(result, unit=""))
    listed = _BETWEEN.get(operation, ", ").join(own if len(own) < 7 else [own[0], "…", own[-1]])
    what = ", ".join(filter(None, [shared, listed]))
    points = result.unit == "%" and operation in ("change", "difference", "change_in_average")
    answer.figure(
        result, answer.label("sum" if operation == "count" else operation, what=what), points=points
    )


def _extreme(
    answer: WorkedAnswer,
    greatest: bool,
    operands: Operands,
    quantities: list[Quantity],
    shared: str,
    own: list[str],
) -> None:
    function, names = "max" if greatest else "min", [f"x{at}" for at in range(len(quantities))]
    # Costs are often all printed in brackets, and the largest of them is the most negative.
    costs = all(each.number <= 0 for each in quantities)
    formula = f"{function}({', '.join(f'abs({name})' if costs else name for name in names)})"
    result = evaluate(formula, dict(zip(names, quantities, strict=True)))
    sizes = [each.number * each.scale * (-1 if costs else 1) for each in quantities]
    ranked = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=greatest)
    last = sizes[ranked[: operands.rank][-1]]
    chosen = [
        at
        for place, at in enumerate(ranked)
        if sizes[at] == last or (place < operands.rank and not operands.ordinal)
    ]
    name = answer.label(function, what=shared)
    if operands.ordinal:
        result = replace(
            result, number=last / result.scale, expression=f"{result.expression}[{operands.rank}]"
        )
        name = answer.label("ranked", rank=operands.rank, what=name)
    answer.figure(result, name, ", ".join(f"{own[at]} ({shown(quantities[at].amount)})" for at in chosen))
    answer.value = tuple(own[at] for at in chosen)


def _passing(
    answer: WorkedAnswer, operands: Operands, quantities: list[Quantity], shared: str, own: list[str]
) -> None:
    assert operands.comparison and operands.comparison.amount

    def passes(amount: Amount) -> bool:
        bounds = [(test, read_amount(value) or amount) for test, value in operands.comparison.tests]  # type: ignore[union-attr]
        return all(
            _TESTS[test](amount.number * (amount.scale if b.scale > 1 else 1), b.number * b.scale)
            for test, b in bounds
        )

    names = [f"x{at}" for at in range(len(quantities))]
    every = evaluate(
        f"max({', '.join(names)})", dict(zip(names, quantities, strict=True))
    )  # refuses mixed units
    chosen = [at for at, each in enumerate(quantities) if passes(each.amount)]
    condition = " and ".join(f"{test} {value}" for test, value in operands.comparison.tests)
    expression = f"count({every.expression[4:-1]} where {condition})"
    lead = ", ".join(f"{own[at]} ({shown(quantities[at].amount)})" for at in chosen) or answer.label("none")
    answer.figure(
        Quantity.of(Amount(Decimal(len(chosen))), every.inputs, expression), f"{shared} {condition}", lead
    )
    answer.value = tuple(own[at] for at in chosen)


def typed_query(operation: Operation, operands: Operands, query: TableQuery) -> TableQuery:
    if operation in ("lookup", "list"):
        return query._replace(aggregate="list")
    if operation in ("count", "distinct", "sum", "average", "median"):
        return query._replace(aggregate=operation)
    aggregate: Aggregate = "count" if query.column is None else "sum"
    if not operation.startswith(("greatest", "least")):
        return query._replace(aggregate=aggregate)
    aggregate = (
        "list" if query.group_by is None else "average" if operation.endswith("average") else aggregate
    )
    order = "descending" if operation.startswith("greatest") else "ascending"
    return query._replace(aggregate=aggregate, order=order, limit=operands.rank)  # type: ignore[arg-type]


def _with_query(answer: WorkedAnswer, operation: Operation, operands: Operands) -> None:
    frame, query = operands.queries[0]
    result = run(frame, typed_query(operation, operands, query))
    if operands.ordinal and result.query.order:
        result.rows, result.groups = result.rows[operands.rank - 1 :], result.groups[-1:]
    if operation in ("lookup", "list") and query.column is not None:
        answer.values(result, query.column)
        if (
            len(result.rows) == 1
            and frame.fields[query.column].kind == "number"
            and (amount := frame.fields[query.column].amount(result.rows[0]))
        ):
            answer.value = rounded(amount.number * amount.scale)
        return
    answer.query(result, operands.noun)
    if operands.ordinal and result.query.order:
        answer.claims[0].text = answer.label("ranked", rank=operands.rank, what=answer.claims[0].text)


def _with_queries(answer: WorkedAnswer, operation: Operation, operands: Operands) -> None:
    queries = list(operands.queries)
    if operation == "share":
        queries.append((queries[0][0], queries[0][1]._replace(filters=_outer(queries[0][0], queries[0][1]))))
    results = [run(frame, typed_query(operation, operands, query)) for frame, query in queries]
    quantities = [_named(result) for result in results]
    frame, query = queries[0]
    shared = answer.label("count") if query.column is None else frame.fields[query.column].name
    apart = results[0].frame is not results[1].frame
    own = [result.frame.info.name if apart else result.condition or answer.label("all") for result in results]
    in_time = apart or any(frame.fields[f.column].kind == "date" for f in query.filters[-1:])
    _arithmetic(answer, operation, quantities, shared, own, in_time and operation != "share", True)
    for result, quantity in zip(results, quantities, strict=True):
        part = WorkedAnswer(answer.language)
        part.figure(
            result.scalar(), "", f"{result.frame.info.name}, {shown(quantity.amount)}" if apart else ""
        )
        part.cautions(result)
        answer.claims.append(part.claims[0].model_copy(update={"form": "item", "block": len(answer.claims)}))
        answer.doubt = answer.doubt or part.doubt


def _outer(frame: Frame, query: TableQuery) -> tuple[Filter, ...]:
    """The filters of the whole that a share is of: its period, if anything else is named."""
    dates = tuple(each for each in query.filters if frame.fields[each.column].kind == "date")
    if len(query.filters) - len(dates) > 1:
        raise QueryError("It is not clear which of the conditions describe the whole.")
    return dates if len(dates) < len(query.filters) else ()


def _named(result: QueryResult) -> Quantity:
    """In a larger expression a query stands as its result."""
    quantity = result.scalar()
    return Quantity.of(quantity.amount, quantity.inputs)
