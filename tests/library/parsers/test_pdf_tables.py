from decimal import Decimal

import pytest

from support.files import lines, pdf, read
from support.pdfs import line, table


def rows_of(document, index=0):
    found = document.tables[index]
    return [[column.name for column in found.columns], *found.rows]


def typeset(source):
    return read(pytest.importorskip("typst").compile(source.encode()), ".pdf", ocr=False)


def figure(right, y, text):
    """Aligned on its last digit."""
    return (
        right - sum(5.56 if letter.isdigit() else 10 if letter == "—" else 3 for letter in text.rstrip(")")),
        y,
        text,
    )


@pytest.mark.parametrize("ruled", [True, False])
def test_a_financial_statement(ruled):
    page = [(230, 60, "Statement of Income", 10, True), (250, 74, "(in millions)")]
    page += [
        (395, 100, "Year ended June 30,", 8, True),
        (355, 114, "2024"),
        (425, 114, "2023"),
        (495, 114, "2022"),
    ]
    page += [line(335, 103, 535, 103)] * ruled
    body = [
        ("Sales", "1,200", "1,100", "900"),
        ("Costs:",),
        ("Write-down of stock that was damaged in transit,",),
        ("net of insurance", "(45)", "—", "(1,007)"),
        ("Interest", "", "12", ""),
        ("Total costs", "(45)", "12", "(1,007)"),
    ]
    for at, (label, *figures) in enumerate(body):
        y = 130 + 14 * at
        page.append((72, y, label))
        for column, text in enumerate(figures):
            page += [(335 + 70 * column, y, "$")] * (at in (0, 5)) + [
                figure(395 + 70 * column, y, text)
            ] * bool(text)
    document = read(pdf([*page, (72, 240, "See the notes.")]), ".pdf")
    assert rows_of(document) == [
        ["", *(f"Year ended June 30, {year}" for year in (2024, 2023, 2022))],
        ["Sales", "$1,200", "$1,100", "$900"],
        ["Costs:", "", "", ""],
        ["Write-down of stock that was damaged in transit, net of insurance", "(45)", "—", "(1,007)"],
        ["Interest", "", "12", ""],
        ["Total costs", "$(45)", "$12", "$(1,007)"],
    ]
    statement = document.tables[0]
    assert (statement.scale, statement.groups, statement.number(4, 3)) == (10**6, [1], Decimal(-1007))
    assert "Statement of Income" in statement.caption


@pytest.mark.parametrize("stroke", ["0.5pt", "none", "(x: none, y: 0.5pt)"])
def test_a_header_of_three_rows(stroke):
    document = typeset(
        f"#table(columns: (3cm,) + (2cm,) * 4, align: center + bottom, stroke: {stroke},"
        "table.cell(rowspan: 3)[Route], table.cell(colspan: 4)[Single fare],"
        "table.cell(colspan: 2)[Summer], table.cell(colspan: 2)[Winter], [Adult], [Car], [Adult], [Car],"
        "[Skerry], [7], [25], [5], [19], [Holm], [9], [31], [6], [22])"
    )
    names = [f"Single fare {season} {kind}" for season in ("Summer", "Winter") for kind in ("Adult", "Car")]
    assert rows_of(document)[:2] == [["Route", *names], ["Skerry", "7", "25", "5", "19"]]


def test_ruled_cells_merge_down_and_across_and_wrap():
    document = typeset(
        "#table(columns: (3cm, 3cm, 3cm), align: horizon, [Zone], [Plan], [Support],"
        "table.cell(rowspan: 2)[North], [Basic], [By email. Replies take a week], [Plus], [By phone],"
        "table.cell(colspan: 3)[Closed zones], [South], table.cell(colspan: 2)[Not offered])"
    )
    assert rows_of(document) == [
        ["Zone", "Plan", "Support"],
        ["North", "Basic", "By email. Replies take a week"],
        ["North", "Plus", "By phone"],
        ["Closed zones", "", ""],
        ["South", "Not offered", "Not offered"],
    ]
    assert document.tables[0].groups == [2]


@pytest.mark.parametrize("stroke", ["0.5pt", "none", "(x: none, y: 0.5pt)"])
def test_tables_side_by_side_stay_apart(stroke):
    document = typeset(
        f"#set table(columns: (2.5cm, 2cm), stroke: {stroke})\n#grid(columns: 2, gutter: 1.5cm,"
        "table([Fruit], [Price], [Apple], [3], [Pear], [4], [Plum], [5]),"
        "table([Town], [Miles], [Leeds], [40], [York], [55]))"
    )
    assert rows_of(document, 0) == [["Fruit", "Price"], ["Apple", "3"], ["Pear", "4"], ["Plum", "5"]]
    assert rows_of(document, 1) == [["Town", "Miles"], ["Leeds", "40"], ["York", "55"]]


def test_tables_side_by_side_that_are_drawn_across():
    rows = [("Room", "Seats", "Room", "Seats"), ("Oak", "8", "Elm", "12"), ("Ash", "4", "Yew", "6")]
    document = read(pdf(table(rows, (72, 150, 300, 380))), ".pdf")
    assert [found.rows for found in document.tables] == [
        [["Oak", "8"], ["Ash", "4"]],
        [["Elm", "12"], ["Yew", "6"]],
    ]


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["Part", "Bin", "In", "Out", "Note"],
            ["A-1", "", "30", "", ""],
            ["", "D-9", "", "21", "Late"],
            ["B-2", "", "", "", ""],
            ["C-3", "E-1", "5", "", ""],
        ],
        [
            ["Date", "Debit", "Credit", "Remark"],
            ["3 May", "40", "", ""],
            ["4 May", "", "75", ""],
            ["9 May", "12", "", ""],
        ],
        [
            ["Name", "Mon", "Tue", "Wed"],
            ["Ann", "Early", "", ""],
            ["Bob", "", "", "Late"],
            ["Cy", "", "Early", "Early"],
        ],
        [
            ["Tool", "Day", "Week"],
            ["Garden", "", ""],
            ["Mower", "18", "60"],
            ["Roller", "12", "40"],
            ["Access", "", ""],
            ["Ladder", "9", "25"],
        ],
    ],
)
def test_an_unruled_table_keeps_its_empty_cells_and_group_rows(rows):
    assert rows_of(read(pdf(table(rows, range(72, 500, 80))), ".pdf")) == rows


def test_wrapped_cells_of_an_unruled_table_are_joined():
    document = typeset(
        "#table(columns: (3cm, 5cm, 2cm), stroke: none, [*Risk*], [*What we do*], [*Owner*],"
        "[Loss of the main supplier], [Keep a second supplier under contract in Northern Ireland], [Ann],"
        "[Fire], [Test alarms], [Bob])"
    )
    assert rows_of(document)[1:] == [
        ["Loss of the main supplier", "Keep a second supplier under contract in Northern Ireland", "Ann"],
        ["Fire", "Test alarms", "Bob"],
    ]


def test_dot_leaders_part_a_label_from_its_figures():
    page = [(300, 106, "2024"), (360, 106, "2023")]
    for y, label, *figures in [(120, "Sales", "120", "110"), (134, "Costs", "80", "75")]:
        page += [(72, y, f"{label} {'.' * 68}"), figure(322, y, figures[0]), figure(382, y, figures[1])]
    assert rows_of(read(pdf(page), ".pdf")) == [
        ["", "2024", "2023"],
        ["Sales", "120", "110"],
        ["Costs", "80", "75"],
    ]


def test_a_table_that_goes_on_without_its_header_is_one_table():
    first = table([("Item", "Fee"), ("Audit", "12"), ("Travel", "30")], (72, 220), y=680)
    document = read(pdf(first, table([("Meals", "8"), ("Hotel", "95")], (72, 220))), ".pdf")
    assert [row[0] for row in rows_of(document)] == ["Item", "Audit", "Travel", "Meals", "Hotel"]
    assert document.text[document.pages[1][0] :].startswith("| Meals")


def test_a_header_under_the_end_of_a_paragraph_stays_with_its_table():
    page = lines("the results of each year are set out below and " * 3, width=40, y=80)
    page += table(
        [("", "2024", "2023", "2022"), ("Sales", "5", "4", "3"), ("Costs", "2", "2", "1")],
        (72, 330, 400, 470),
        150,
    )
    assert rows_of(read(pdf(page), ".pdf"))[0] == ["", "2024", "2023", "2022"]
