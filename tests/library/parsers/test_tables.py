import json
import random
from decimal import Decimal

import openpyxl
import pytest

from sourcebook.library.parsers import Table
from sourcebook.library.parsers.document import lay_out
from sourcebook.library.parsers.figures import parse_figure, stated_scale
from sourcebook.library.parsers.table_builder import Merge, table_blocks
from sourcebook.library.splitting import split
from support.files import read, saved

STATEMENT = """<p><b>Statements of income</b></p><p>(In millions, except per share amounts)</p><table>
<tr><td><td><td colspan=7>Year Ended December 31,
<tr><td><td><td colspan=3>2023<td><td colspan=3>2022
<tr><td colspan=9>Income:
<tr><td>Sales<td><td>$<td>1,577<td><td><td>$<td>1,400<td>
<tr><td>Other<td><td colspan=2>(12<td>)<td><td colspan=2>—<td>
<tr><td>Total income<td><td colspan=2>1,565<td><td><td colspan=2>1,400<td>
<tr><td>Net income per share<td><td>$<td>1.20<td><td><td>$<td>2.10<td></table>"""


def test_a_financial_statement():
    document = read(STATEMENT, ".html")
    (table,) = document.tables
    assert table.caption == "Statements of income (In millions, except per share amounts)"
    assert [column.path for column in table.columns[1:]] == [
        ["Year Ended December 31,", y] for y in ("2023", "2022")
    ]
    assert table.rows[1:3] == [["Sales", "$1,577", "$1,400"], ["Other", "(12)", "—"]]
    assert [table.number(2, 1), table.number(2, 2), table.unit_of(2, 1)] == [-12, 0, "$"]
    assert [table.scale_of(row, 1) for row in (1, 4)] == [1_000_000, 1]
    assert (table.groups, table.totals) == ([0], [3])
    assert [table.group_of(row) for row in range(5)] == ["", "Income:", "Income:", "Income:", ""]
    assert Table.from_record(json.loads(json.dumps(table.to_record())), document.text) == table


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("B,Loans,,Returns,\n,Q1,Q2,Q1,Q2\nx,1,2,3,4", "B;Loans Q1;Loans Q2;Returns Q1;Returns Q2"),
        (",,Year ended,\n,2024,2023,2022\nx,1,2,3", ";Year ended 2024;Year ended 2023;Year ended 2022"),
        ("Who,,Bill,\nId,Name,Sum,State\na,b,150,paid", "Who Id;Who Name;Bill Sum;Bill State"),
        ("Van,Seats,Range\n,-,km\nx,8,280", "Van;Seats;Range km"),
        (",2024,2023\n,,(in thousands)\nx,1,2", "(in thousands);2024;2023"),
        ("By:,Ann,,\nDate:,2024-01-01,,\nItem,Q1,Q2,Q3\nx,1,2,3", "Item;Q1;Q2;Q3"),
        ("Name,Born,Died\nA,1950,2010\nB,1940,2000", "Name;Born;Died"),
        ("Name,,Qty\nA,x,n/a\nB,y,3\nC,z,4", "Name;;Qty"),
        ("Size,1,2,3\nPrice,5,9,20", "Size;1;2;3"),
        ("Currency,Amount\n$,100\n€,200", "Currency;Amount"),
        ("A,10,2\nB,3,4", ";;"),
    ],
)
def test_headers(text, names):
    (table,) = read(text, ".csv").tables
    assert ";".join(column.name for column in table.columns) == names


def test_tables_side_by_side_and_one_under_another_stay_apart():
    text = "Drivers,,,Vans,\nName,Ext,,Van,Seats\nAsh,201,,Blue,3\n,,,Red,2\n\nDepot,Bays\nNorth,4"
    assert [table.rows for table in read(text, ".csv").tables] == [
        [["Ash", "201"]],
        [["Blue", "3"], ["Red", "2"]],
        [["North", "4"]],
    ]


def test_a_spacer_column_parts_no_table_and_a_note_under_it_gives_the_scale():
    text = "Item,Note,,2024,2023\nSales,a,,12,11\nCosts,b,,7,6\n\nAmounts in thousands of euros"
    (table,) = read(text, ".csv").tables
    assert (table.rows[1], table.scale, table.unit) == (["Costs", "b", "7", "6"], 1000, "€")


def test_a_merged_cell_outlives_its_hidden_first_row():
    book = openpyxl.Workbook()
    for row in (["Site", "Item", "Cost"], ["North", "Old", 1], [None, "Van", 2], [None, "Fuel", 3]):
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.active.row_dimensions[2].hidden = True
    (table,) = read(saved(book), ".xlsx").tables
    assert (table.rows, table.copies) == ([["North", "Van", "2"], ["North", "Fuel", "3"]], [(1, 0)])


def test_totals_are_found_by_name_or_by_their_sum():
    text = "Who,Sum\nTotal Care Ltd,100\nAnn,5\n,105\nBo,7\nCy,8\n,3\nGrand total,123"
    assert read(text, ".csv").tables[0].totals == [2, 6]


def test_a_decimal_comma_in_one_column_settles_the_others():
    (table,) = read("Artikel;Preis;Menge\nA;1.234,50;1.000", ".csv").tables
    assert [table.number(0, 1), table.number(0, 2)] == [Decimal("1234.5"), 1000]


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("$(1,577)", -1577),
        ("(35)%", -35),
        ("−5", -5),
        ("280 km", 280),
        ("１，２００", 1200),
        ("12-", -12),
        ("48 ¹", 48),
        ("1.5e+03", 1500),
        ("$ —", 0),
    ],
)
def test_figures(cell, number):
    assert parse_figure(cell) == number


@pytest.mark.parametrize("cell", ["ASC 606", "2024-03-01", "3-5", "1,2,3", "", "Q1", "$5 m"])
def test_what_is_no_figure(cell):
    assert parse_figure(cell) is None


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("($ in millions)", 10**6),
        ("2019 £’000", 1000),
        ("€bn", 10**9),
        ("单位：万元", 10**4),
        ("Sales rose to $5 million", None),
        ("It is used in thousands of homes", None),
        ("Orders over $1,000", None),
        ("Length (m)", None),
    ],
)
def test_scales(text, scale):
    assert stated_scale(text) == scale


def test_a_passage_carries_the_whole_header_and_no_row_in_its_place():
    rows = "".join(f"Office {n},{n},5,6,7\n" for n in range(100))
    document = read("Team,2024,,2025,\n,Plan,Actual,Plan,Actual\n" + rows, ".csv")
    assert document.text[slice(*split(document)[-1].lead)].endswith("| 2025 Plan | 2025 Actual |")
    assert split(read(rows, ".csv"))[-1].lead is None


def test_any_cells_and_merges_give_a_grid_whose_spans_are_its_cells():
    cells = ["", "", "$", ")", "(4", "12", "2024", "Total", "a | b", "Name:", "—", "(in millions)", "x\ny"]
    for seed in range(400):
        chance = random.Random(seed)
        rows = [chance.choices(cells, k=chance.randint(1, 5)) for _ in range(chance.randint(1, 7))]
        merges = [Merge(*chance.choices(range(4), k=4)) for _ in range(chance.randint(0, 3))]
        blocks = table_blocks(rows, merges, chance.choice([None, 0, 1, 2]), pages=range(1, len(rows) + 1))
        document = lay_out(blocks)
        for table in document.tables:
            for at, row in enumerate(table.rows):
                spans = [table.cell_span(at, column) for column in range(len(table.columns))]
                assert [document.text[start:end] for start, end in spans] == row, seed
