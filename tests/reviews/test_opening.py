import pytest

from sourcebook.reviews.columns import parse_columns, particular_of
from sourcebook.reviews.values import term_end
from support.leases import assert_quotes_are_exact, cells, values
from support.libraries import write

TITLE, PARTIES, DATE, START, END = COLUMNS = [
    "Document name",
    "Who are the parties?",
    "Agreement date",
    "Effective date",
    "When does it expire?",
]
FILES = {
    "haulage.md": """# Haulage Agreement

This Agreement is made on 3 March 2021 between Norvik Freight Ltd and Halden Depot LLC. It is effective \
as of 1 April 2021.

## Term

The initial term runs until 31 March 2024. It renews for one year unless a party objects by 1 January 2024.

## Notices

Each party shall date its notices, and name the other party in them.
""",
    "storage.md": """# Storage Contract

This Contract is dated [deleted: 2 May 2019] 9 June 2020, and binds Otter Stores Inc. and its customer.

## Term

The initial term is two years.
""",
    "rules.md": "# Yard Rules\n\nDrivers must not smoke in the yard.\n",
}


@pytest.mark.parametrize("local_models", [False, True])
def test_the_first_page_gives_the_title_parties_and_dates(open_book, tmp_path, local_models):
    book = open_book(local_models=local_models)
    result = book.review(COLUMNS, sources=[write(tmp_path / "deals", FILES)])

    def row(name):
        return [(values(result, column)[name], cells(result, column)[name]["outcome"]) for column in COLUMNS]

    assert row("haulage.md") == [
        ("Haulage Agreement", "found"),
        ("Norvik Freight Ltd; Halden Depot LLC.", "found"),
        ("2021-03-03", "found"),
        ("2021-04-01", "found"),
        ("2024-03-31", "found"),
    ]
    assert row("storage.md") == [
        ("Storage Contract", "found"),
        ("Otter Stores Inc.", "unsure"),
        ("2020-06-09", "found"),
        ("2020-06-09", "unsure"),
        ("2022-06-09", "unsure"),
    ]
    assert "document's own date" in cells(result, START)["storage.md"]["reason"]
    assert cells(result, END)["storage.md"]["reason"] == "Worked out as 2 years from 2020-06-09."
    assert [value for value, _ in row("rules.md")] == ["Yard Rules", *["not_found"] * 4]
    assert_quotes_are_exact(book, result)


@pytest.mark.parametrize(
    ("column", "particular"),
    [
        ("Title", "title"),
        ("Contracting parties", "parties"),
        ("When was the lease signed?", "date"),
        ("Commencement date", "start"),
        ("Expiry date", "end"),
        ("Delivery date", None),
        ("Landlord's name", None),
        ("Term", None),
        ("When may the contract be terminated?", None),
        ({"question": "Parties", "kind": "yes_no"}, None),
    ],
)
def test_only_a_column_about_the_document_itself_is_read_from_its_first_page(column, particular):
    assert particular_of(parse_columns(column)[0]) == particular


@pytest.mark.parametrize(
    ("clause", "dated", "end", "stated"),
    [
        ("It runs from 1 May 2020 to 30 April 2023.", None, "2023-04-30", True),
        ("It ends on 30 June 2022, and then renews until 30 June 2030.", "2020-01-01", "2022-06-30", True),
        ("It runs for eighteen (18) months from 15 August 2020.", "2019-01-01", "2022-02-15", False),
        ("It runs for three years, unless ended on 30 days' notice.", "2020-01-10", "2023-01-10", False),
        ("It runs for three years.", None, None, False),
        ("It starts on 10 January 2020.", "2020-01-10", None, False),
        ("It runs for 9,000 years.", "2020-01-10", None, False),
    ],
)
def test_a_term_ends_on_its_stated_day_or_after_its_length(clause, dated, end, stated):
    value, reason = term_end(clause, dated)
    assert (value, not reason) == (end, stated)


def test_a_date_beyond_the_first_page_is_found_by_the_columns_own_words(open_book, tmp_path):
    rules = "\n\n".join(f"## Rule {n}\n\n{'Drivers keep to the marked lanes. ' * 12}" for n in range(10))
    dates = "## Dates\n\nThe commencement date is 4 May 2021.\n\n## Close\n\nThe expiry date is 3 May 2026."
    folder = write(tmp_path / "deals", {"yard.md": f"# Yard Lease\n\n{rules}\n\n{dates}"})
    result = open_book().review(["Commencement date", "Expiry date"], sources=[folder])
    assert [cell["value"] for cell in result["payload"]["table"]["rows"][0]["cells"]] == [
        "2021-05-04",
        "2026-05-03",
    ]
