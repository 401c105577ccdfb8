"""How a question is read: its spelling, its instructions, and the documents and places that it names."""

import pytest

from sourcebook.language.questions import Part
from sourcebook.retrieval import Retriever
from support.libraries import found, library_of, open_library, write


def filing(company, ticker, year, revenue):
    return (
        f"# {company} Annual Report {year}\n\n{company} (NYSE: {ticker}) reports on fiscal {year}.\n\n"
        f"## Results\n\nRevenue was ${revenue} million. We compete with Heron Foods in most markets."
    )


INVOICES = "Invoice,Customer,Amount\n" + "".join(
    f"INV-2025-{1000 + n},Firm {n},{500 + n}\n" for n in range(90)
)
FILES = {
    "filings/bluefin_2022.md": filing("Blue Fin Marine, Inc.", "BFM", 2022, 410),
    "filings/bluefin_2023.md": filing("Blue Fin Marine, Inc.", "BFM", 2023, 455),
    "filings/heron_2023.md": filing("Heron Foods Ltd", "HRN", 2023, 980),
    "staff/leave.md": "# Leave\n\nStaff receive 25 days of vacation. Boots are supplied in winter.",
    "staff/site notes.md": "# Site\n\nThe Permit To Work (PTW) is signed daily. Diesel is kept in the yard.",
    "terms.md": "# Cleaning Terms\n\n## 2. Price\n\n2.1 Invoices are sent monthly.\n\n"
    "2.3 The price is fixed for two years.\n\n2.4 Tax is extra.\n\n"
    "## 3. Notice\n\nEither side may give notice.",
    "invoices.csv": INVOICES,
}
BLUE_FIN = ["filings/bluefin_2022.md", "filings/bluefin_2023.md"]


@pytest.fixture(scope="module")
def retriever(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    library = open_library(folder / "home")
    library.add(write(folder / "docs", FILES))
    return Retriever(library)


def filings(retriever, question, **options):
    names = retriever.parse(question, **options).interpretation.get("documents", FILES)
    return [name for name in names if name.startswith("filings")]


def quoted(retriever, question):
    found = retriever.retrieve(question)
    return [each.excerpt.text for each in retriever.select(found.query, found.passages)]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("deisel storage", "diesel storage"),
        ("days of vacaton", "days of vacation"),
        ("is booze supplied", "is booze supplied"),
        ("isnt tax extra", "isnt tax extra"),
        ("who signs the PTW", "who signs the PTW (Permit To Work)"),
        ("how much pto", "how much pto (paid time off, vacation)"),
        ("Assume that you are an auditor. Is tax extra? Answer in one word.", "Is tax extra?"),
        ("It is winter. Are boots supplied?", "It is winter. Are boots supplied?"),
    ],
)
def test_wording(retriever, typed, read):
    assert retriever.parse(typed).text == read


def test_only_a_difference_is_reported(retriever):
    assert retriever.parse("Is tax extra?").interpretation == {}
    assert retriever.parse("deisel").interpretation == {"corrections": {"deisel": "diesel"}}


@pytest.mark.parametrize("company", ["Blue Fin", "bluefin", "BFM", "Blue Fin Marine's"])
@pytest.mark.parametrize("year", ["FY2022", "fiscal 2022", "2022", "FY22"])
def test_a_company_and_a_year_name_one_filing(retriever, company, year):
    assert filings(retriever, f"What was {company} revenue in {year}?") == BLUE_FIN[:1]


def test_a_rival_that_mentions_the_company_is_left_out(retriever):
    assert filings(retriever, "What was Heron Foods' revenue?") == ["filings/heron_2023.md"]


def test_with_no_year_the_latest_report_comes_first(retriever):
    assert "$455" in quoted(retriever, "Blue Fin revenue")[0]


def test_an_earlier_year_is_sought_in_the_next_report(retriever):
    assert filings(retriever, "Blue Fin revenue in 2021") == BLUE_FIN[:1]


def test_a_part_keeps_the_scope_of_its_question(retriever):
    assert (
        filings(retriever, Part("Who competes?"), whole="What was Blue Fin's revenue? Who competes?")
        == BLUE_FIN
    )


def test_an_ordinary_word_names_no_company(retriever):
    assert len(filings(retriever, "is the sky blue")) == 3


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("What is kept in site notes.md?", ["staff/site notes.md"]),
        ("What is supplied in the staff folder?", ["staff/leave.md", "staff/site notes.md"]),
    ],
)
def test_a_file_or_folder_limits_the_search_and_leaves_the_query(retriever, question, names):
    query = retriever.parse(question)
    assert query.interpretation["documents"] == names and len(query.terms) == 1


@pytest.mark.parametrize("code", ["INV-2025-1077", "inv-2025-1077"])
def test_a_code_matches_exactly(retriever, code):
    assert quoted(retriever, f"What is the amount of {code}?") == ["| INV-2025-1077 | Firm 77 | 577 |"]


@pytest.mark.parametrize("name", ["INV-2025-2077", "INV-2025-107", "missing.docx"])
def test_an_unknown_code_or_file_finds_nothing(retriever, name):
    found = retriever.retrieve(f"What is the amount of {name}?")
    assert (found.passages, found.query.interpretation["unknown"]) == ([], [name])


def test_a_name_that_no_document_has_is_never_answered_surely(retriever):
    assert retriever.retrieve("What was the revenue of Osprey?").outcome != "answer"


def test_a_clause_is_quoted_alone(retriever):
    assert quoted(retriever, "What does clause 2.3 say?") == ["2.3 The price is fixed for two years."]
    assert quoted(retriever, "section 3") == ["Either side may give notice."]


def test_words_are_stemmed_in_their_own_language():
    german = "Die Verträge werden von der Leitung geprüft und sind in dem Archiv."
    library = library_of({"a.md": german, "b.md": "Der Wagen ist in der Garage und wird nicht benutzt."})
    assert found(library, "Wo ist der Vertrag?", "hybrid") == ["a.md"]
