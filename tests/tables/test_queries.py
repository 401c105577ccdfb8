"""Typed queries and formulas, on tables that the library read from real files."""

import csv
import random
import sqlite3
import statistics
from datetime import date, timedelta
from decimal import Decimal

import pytest

from sourcebook.library import Library
from sourcebook.settings import Settings
from sourcebook.tables import queries
from sourcebook.tables.amounts import Amount, read_amount, shown
from sourcebook.tables.formulas import Input, Quantity, QueryError, evaluate
from sourcebook.tables.frame import frame_of
from sourcebook.tables.queries import Filter, TableQuery, run

TEAMS = ["Alder", "Birch plc", "Cedar & Co", "Élan"]
STYLES = {
    "plain": lambda cents: f"{Decimal(cents) / 100:.2f}",
    "accounts": lambda cents: (
        f"${Decimal(cents) / 100:,.2f}" if cents >= 0 else f"$({Decimal(-cents) / 100:,.2f})"
    ),
    "german": lambda cents: f"{Decimal(cents) / 100:,.2f} €".translate(str.maketrans(",.", ".,")),
}


@pytest.fixture
def sheet(tmp_path):
    library = Library(Settings(home=tmp_path / "home", local_models=False))

    def load(rows, name="sheet.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        library.add(tmp_path / name, vectors=False)
        return frame_of(library.load_tables(tmp_path / name)[0])

    yield load
    library.close()


def some_filter(chance, records):
    """A filter, and the same in SQL."""
    _, team, cents, day = chance.choice(records)
    test = chance.choice(["=", "!=", "<", "<=", ">", ">="])
    size, bound = chance.choice([4, 7, 10]), (cents or 0) + chance.choice([0, 0, Decimal("0.5")])
    return chance.choice(
        [
            (Filter(1, "=", (team.upper(), "Alder")), f"team IN ('{team}', 'Alder')"),
            (Filter(1, "!=", (team,)), f"team != '{team}'"),
            (Filter(1, "contains", ("c",)), "team LIKE '%c%'"),
            (Filter(2, test, (f"{Decimal(bound) / 100:f}",)), f"cents {test} {bound}"),
            (Filter(3, "=", (f"{day[:4]}-Q2",)), f"day BETWEEN '{day[:4]}-04-01' AND '{day[:4]}-06-30'"),
            (Filter(3, ">", ("--H1",)), "substr(day, 6) >= '07-01'"),
            (Filter(3, test, (day[:size],)), f"substr(day, 1, {size}) {test} '{day[:size]}'"),
        ]
    )


@pytest.mark.parametrize("seed", range(9))
def test_queries_agree_with_sql(sheet, seed):
    chance, write = random.Random(seed), list(STYLES.values())[seed % 3]
    records = [
        (
            f"R-{number}",
            chance.choice(TEAMS),
            None if chance.random() < 0.05 else chance.randint(-90_000, 900_000),
            str(date(2023, 1, 1) + timedelta(chance.randrange(700))),
        )
        for number in range(chance.randint(30, 400))
    ]
    days = (lambda day: day) if seed % 2 else (lambda day: f"{date.fromisoformat(day):%d/%m/%Y}")
    rows = [
        [key, team, "" if cents is None else write(cents), days(day)] for key, team, cents, day in records
    ]
    total = [["Total", "", write(sum(record[2] or 0 for record in records)), ""]]
    frame = sheet([["Key", "Team", "Amount", "Day"], *rows, *total])
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE t (key, team, cents, day)")
    db.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", records)

    for _ in range(40):
        chosen = [some_filter(chance, records) for _ in range(chance.randrange(3))]
        filters, where = tuple(f for f, _ in chosen), " AND ".join(["1", *(sql for _, sql in chosen)])

        def sql(columns, rest="", where=where):
            return db.execute(f"SELECT {columns} FROM t WHERE {where} {rest}").fetchall()

        def figures(query):
            return {group.name: group.amount.number for group in run(frame, query).groups}

        assert figures(TableQuery("count", None, filters)) == {"": sql("count(*)")[0][0]}
        assert figures(TableQuery("distinct", 1, filters)) == {"": sql("count(DISTINCT team)")[0][0]}
        assert [frame.grid.rows[row][0] for row in run(frame, TableQuery("list", None, filters)).rows] == [
            key for (key,) in sql("key")
        ]
        for name in ("sum", "min", "max"):
            ((cents,),) = sql(f"{name}(cents)")
            assert figures(TableQuery(name, 2, filters)) == (
                {} if cents is None else {"": Decimal(cents) / 100}
            )
        if known := [Decimal(cents) / 100 for (cents,) in sql("cents", "AND cents NOTNULL")]:
            assert figures(TableQuery("median", 2, filters)) == {"": statistics.median(known)}
        by_team = sql("team, sum(cents), avg(cents)", "AND cents NOTNULL GROUP BY team")
        assert figures(TableQuery("sum", 2, filters, 1)) == {
            team: Decimal(cents) / 100 for team, cents, _ in by_team
        }
        averages = {
            team: float(figure) for team, figure in figures(TableQuery("average", 2, filters, 1)).items()
        }
        assert averages == pytest.approx({team: mean / 100 for team, _, mean in by_team})
        assert figures(TableQuery("count", None, filters, 3, "month")) == dict(
            sql("substr(day, 1, 7), count(*)", "GROUP BY 1")
        )
        top = run(frame, TableQuery("list", 2, filters, order="descending", limit=3)).rows[:3]
        assert [records[row][2] for row in top] == [
            c for (c,) in sql("cents", "AND cents NOTNULL ORDER BY 1 DESC LIMIT 3")
        ]


@pytest.mark.parametrize(
    ("cell", "mark", "expected"),
    [
        ("$(1,577)", ".", "-$1,577"),
        ("1.234,56 €", ",", "€1,234.56"),
        ("12.5%", ".", "12.5%"),
        ("—", ".", "0"),
        ("$3.4m", ".", "$3.4 million"),
        ("(2.5 billion)", ".", "-2.5 billion"),
        ("1.2亿元", ".", "1.2亿元"),
        ("350万", ".", "350万"),
        ("5 m", ".", "5 m"),
        ("USD 40", ".", "$40"),
    ],
)
def test_figures_as_people_write_them(cell, mark, expected):
    assert shown(read_amount(cell, mark)) == expected


def test_cells_that_state_their_own_scale_are_added_in_one(sheet):
    frame = sheet([["地区", "收入"], ["华东", "1.2亿"], ["华南", "3500万"], ["华北", "800万"]])
    assert shown(run(frame, TableQuery("sum", 1)).scalar().amount) == "16,300.0万"


@pytest.mark.parametrize(
    "rows",
    [
        [["Item", "Price"], ["a", "$10"], ["b", "€7"], ["c", "$5"]],
        [["Item", "Price", "Currency"], ["a", "10", "USD"], ["b", "7", "EUR"], ["c", "5", "USD"]],
    ],
)
def test_currencies_are_summed_apart_and_never_ranked(sheet, rows):
    frame = sheet(rows)
    assert [shown(group.amount) for group in run(frame, TableQuery("sum", 1)).groups] == ["$15", "€7"]
    with pytest.raises(QueryError, match="cannot be ranked"):
        run(frame, TableQuery("list", 1, order="descending", limit=1))


def test_a_query_is_stopped_at_its_limit_of_time(sheet, monkeypatch):
    frame = sheet([["Name", "Seats"], ["a", "8"], ["b", "2"]])
    monkeypatch.setattr(queries, "MOST_SECONDS", 0)
    with pytest.raises(QueryError, match="limit of 0 seconds"):
        run(frame, TableQuery("sum", 1))


def test_rows_that_tie_for_the_top_are_all_kept(sheet):
    frame = sheet([["Name", "Seats"], ["a", "8"], ["b", "2"], ["c", "8"]])
    assert run(frame, TableQuery("list", 1, order="descending", limit=1)).rows.tolist() == [0, 2]


def test_a_sum_too_large_for_a_machine_word_is_exact(sheet):
    frame = sheet([["Name", "Units"], *([f"n{at}", "4000000000000000001.10"] for at in range(5))])
    assert run(frame, TableQuery("sum", 1)).scalar().number == Decimal("20000000000000000005.50")


def figures(**amounts):
    return {
        name: Quantity.of(Amount(Decimal(n), s, u), [Input(None, None)])
        for name, (n, s, u) in amounts.items()
    }


FIGURES = figures(
    a=("1.5", 10**9, "$"), b=("300", 10**6, "$"), c=("200", 10**6, "€"), p=("20", 1, "%"), z=("0", 1, "")
)


@pytest.mark.parametrize(
    ("formula", "result", "expression"),
    [
        ("a - b", "$1,200 million", "1.5 × 1000 - 300"),
        ("b / a", "0.2", "300 / (1.5 × 1000)"),
        ("average(a, b)", "$900 million", "(1.5 × 1000 + 300) / 2"),
        ("b * p", "$60.0 million", "300 × 20 / 100"),
        ("0.1 + 0.2", "0.3", "0.1 + 0.2"),
    ],
)
def test_formulas_carry_scales_and_units(formula, result, expression):
    quantity = evaluate(formula, FIGURES)
    assert (shown(quantity.amount), quantity.expression) == (result, expression)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("b + c", "different units"),
        ("b / c", "different units"),
        ("b / z", "divide by zero"),
        ("b + missing", "no figure at missing"),
        ("open('notes.txt')", "not arithmetic"),
        ("b.number", "not arithmetic"),
        ("9 ** 9 ** 9", "exponent"),
        ("b +", "not a formula"),
        ("1+" * 400 + "1", "longer than"),
    ],
)
def test_formulas_with_no_right_answer_are_refused(formula, reason):
    with pytest.raises(QueryError, match=reason):
        evaluate(formula, FIGURES)
