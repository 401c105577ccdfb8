"""A few invented leases to review."""

from .libraries import write

LAW, RENT, NOTICE, SUBLET = "Governing law", "Rent", "Notice period", "May the tenant sublet?"
COLUMNS = [LAW, RENT, NOTICE, SUBLET]


def lease(
    name, law="Ohio", rent="$1,200", notice="thirty (30) days", sublet="The tenant may sublet the rooms."
):
    clauses = {
        "Premises": f"The landlord lets the {name} building, with its yard.",
        "Rent": f"The rent is {rent} for each month.",
        "Ending": f"Either side may end it after a notice period of {notice}.",
        "Subletting": sublet,
        "Governing law": law and f"This lease is governed by the law of the State of {law}.",
    }
    return "\n\n".join([f"# Lease of {name}", *(f"## {h}\n\n{text}" for h, text in clauses.items() if text)])


FILES = {
    "alder.md": lease("Alder"),
    "birch.md": lease("Birch", "Delaware", "$950", "six months", "The tenant may not sublet the rooms."),
    "cedar.md": lease("Cedar", "", "$14,000", "2 weeks", ""),
}


def write_leases(folder, **more):
    return write(folder, FILES | more)


def cells(result, column):
    table = result["payload"]["table"]
    at = [each["question"] for each in table["columns"]].index(column)
    return {row["name"].rpartition("/")[2]: row["cells"][at] for row in table["rows"]}


def values(result, column):
    return {name: cell["value"] or cell["outcome"] for name, cell in cells(result, column).items()}


def cells_read(result):
    return result["payload"]["execution_records"][0]["inputs"]["cells_read"]


def assert_quotes_are_exact(book, result):
    cited = [
        c for row in result["payload"]["table"]["rows"] for cell in row["cells"] for c in cell["citations"]
    ]
    assert cited
    for citation in cited:
        assert book.text(citation["document"])[citation["start"] : citation["end"]] == citation["quote"]
