"""Tables are stored as data, and each cell can be cited."""

from support.libraries import library_of, write

ACCOUNTS = """# Accounts

## Costs

Costs by hut (in thousands)

| Hut | 2030 | 2031 |
|---|---|---|
| North | 1,200 | (35) |
| South | 800 | 90 |

## Staff

| Name | Age |
|---|---|
| Ann | 41 |
"""


def test_tables_are_listed_without_rows_and_loaded_with_a_citation_for_each_cell():
    library = library_of({"accounts.md": ACCOUNTS, "note.md": "No table."})
    costs, staff = library.tables()
    assert (costs.columns, costs.rows, costs.scale) == ([["Hut"], ["2030"], ["2031"]], 2, 1000)
    assert (staff.headings, library.tables(["note.md"])) == (["Accounts", "Staff"], [])

    [table] = library.load_tables(costs.document, costs.start, costs.end)
    citation, row = table.cite(0, 2), table.evidence(0)
    assert library.text(citation.document)[citation.start : citation.end] == citation.quote == "(35)"
    assert (table.grid.number(0, 2), citation.passage) == (-35, row.key)
    assert (row.text, row.lead.text) == ("| North | 1,200 | (35) |", "| Hut | 2030 | 2031 |")


def test_every_passage_of_a_long_table_carries_its_caption():
    rows = "".join(f"| Hut {n} | {n} |\n" for n in range(300))
    library = library_of(
        {"a.md": f"# Huts\n\nFuel used (in thousands)\n\n| Hut | Litres |\n|---|---|\n{rows}"}
    )
    captions = [passage.caption for passage in library.passages("a.md") if "| Hut" in passage.text]
    assert len(captions) > 3 and set(captions) == {"Fuel used (in thousands)"}


def test_an_edit_replaces_the_table_and_a_removal_takes_it_away():
    library = library_of({"a.md": "| Hut | Beds |\n|---|---|\n| North | 4 |"})
    assert library.load_tables("a.md")[0].grid.rows == [["North", "4"]]
    library.add(write("docs", {"a.md": "| Hut | Beds |\n|---|---|\n| North | 6 |"}))
    assert library.load_tables("a.md")[0].grid.rows == [["North", "6"]]
    library.remove("a.md")
    assert library.tables() == library.check() == []
