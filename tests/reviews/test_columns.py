import io

import openpyxl
import pytest

from sourcebook.errors import UsageError
from sourcebook.reviews.checklist import parse_checklist
from sourcebook.reviews.columns import as_statement, kind_of
from sourcebook.reviews.messages import columns_asked_for
from sourcebook.reviews.values import typed_values

KINDS = {
    "yes_no": [
        "Is there a deposit?",
        "can we terminate early",
        "The tenant must repair the roof.",
        "Audit clause",
    ],
    "duration": ["How long is the warranty?", "Notice period", "What is the term of the lease?", "合同期限"],
    "date": ["When does it expire?", "Effective date", "What is the start date?"],
    "amount": ["How much is the deposit?", "Annual fee", "What is the cap on damages?"],
    "name": ["Who is the landlord?", "Which court hears disputes?", "Governing law", "Parties"],
    "text": ["What happens on a breach?", "Payment terms", "Scope of the services"],
}


def test_kinds_are_inferred():
    assert {kind: [kind_of(q) for q in asked] for kind, asked in KINDS.items()} == {
        kind: [kind] * len(asked) for kind, asked in KINDS.items()
    }


def test_a_question_becomes_the_statement_that_answers_yes():
    asked = {
        "Is there a deposit?": "There is a deposit.",
        "May the tenant keep pets?": "The tenant may keep pets.",
        "Is smoking or vaping allowed?": "Smoking or vaping is allowed.",
        "Pets clause": None,
    }
    assert {q: as_statement({"question": q, "kind": "yes_no"}) for q in asked} == asked


def test_messages_that_ask_for_a_review():
    asked = {
        "For each contract give the term, the notice period and the governing law": [
            *("Term", "Notice period", "Governing law")
        ],
        "list the rent and who pays for repairs for every lease": ["Rent", "Who pays for repairs?"],
        "For each of our NDAs: Who signed it? When does it end?": ["Who signed it?", "When does it end?"],
        "For each vehicle give the range": [],
        "Give me a summary of each report": [],
        "What is the notice period?": [],
    }
    assert {message: columns_asked_for(message) for message in asked} == asked


def test_values_are_typed():
    def read(kind, text):
        return [(value.text, value.number) for value in typed_values(kind, text)]

    assert read("duration", "ninety (90) days before the end of a two-year term") == [
        *(("90 days", 90), ("2 years", 730.5))
    ]
    assert read("amount", "Under clause 4, $2.5 million or 3% a year") == [("$2,500,000", 2.5e6), ("3%", 3)]
    dates = "the 3rd day of March, 2021 to June 2022, or 01/02/2024"
    assert [text for text, _ in read("date", dates)] == ["2021-03-03", "2022-06", "01/02/2024"]


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


FIRST, SECOND = "Who pays, and when?", "Café opening date"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"# Checks\r\n1. {FIRST}\r\n\r\n- {SECOND}\r\n".encode("utf-16")),
        ("a.csv", f"{FIRST}\n{SECOND}\n".encode("utf-8-sig")),
        ("a.csv", f'"{FIRST}"\n{SECOND}\n'.encode()),
        ("a.csv", f"No;Question;Owner\n1;{FIRST};Al\n2;{SECOND};Bo\n".encode()),
        ("a.xlsx", workbook([["#", "Question", "Kind"], [1, FIRST, None], [2, SECOND, "Date"]])),
        ("a.xlsx", workbook([[FIRST], [SECOND]])),
    ],
    ids=range(6),
)
def test_checklists_as_people_save_them(name, content):
    assert parse_checklist(name, content) == [
        {"question": FIRST, "kind": "name"},
        {"question": SECOND, "kind": "date"},
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"\n", "has no columns"),
        ("a.pdf", b"%PDF", "text, CSV or Excel"),
        ("a.xlsx", b"PK\x03\x04 torn", "Cannot read a.xlsx"),
        ("a.csv", b"question,kind\nRent,money\n", "no kind of column 'money'"),
    ],
)
def test_unusable_checklists(name, content, message):
    with pytest.raises(UsageError, match=message):
        parse_checklist(name, content)
