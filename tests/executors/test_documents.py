import pytest

from support.handbook import assert_exact, claims_of
from support.libraries import write

FILES = {
    "a-menu.md": "# Canteen Menu\n\nSoup is served from noon on every working day.",
    "lifts.md": "# Lift Agreement\n\n## Audit\n\nWe may audit the records each year. The cost is ours.",
    "paper.md": "# Paper Contract\n\nPaper comes each week. This contract has no audit clause.",
    "torn.pdf": b"%PDF-1.7 not really",
}


def table(result):
    return [claim["cells"] for claim in claims_of(result) if claim["form"] == "row"]


@pytest.mark.parametrize("local_models", [False, True])
def test_every_document_gets_a_row_and_those_asked_about_come_first(open_book, tmp_path, local_models):
    book = open_book(local_models=local_models)
    book.add(write(tmp_path / "docs", FILES))
    result = book.ask_with_trace("Which contracts lack an audit clause?")
    assert [row[:2] for row in table(result)] == [
        ["lifts.md", "found"],
        ["paper.md", "not found"],
        ["a-menu.md", "not found"],
        ["torn.pdf", "unreadable"],
    ]
    assert table(result)[0][2] == "We may audit the records each year."
    assert_exact(book, result)


def test_no_document_is_sampled_away(open_book, tmp_path):
    files = {
        f"{number:02}.md": f"# Lease {number}\n\nWe {'may sublet' if number % 7 else 'paint'} the rooms."
        for number in range(40)
    }
    book = open_book()
    book.add(write(tmp_path / "docs", files))
    rows = table(book.ask_with_trace("Which leases mention subletting?"))
    assert [row[1] for row in rows] == ["found" if number % 7 else "not found" for number in range(40)]


def test_in_chinese(open_book, tmp_path):
    files = {
        "甲.md": "# 运输合同\n\n我方每年可以审计一次账目。",
        "乙.md": "# 食品合同\n\n供应商每周送货一次。",
    }
    book = open_book()
    book.add(write(tmp_path / "docs", files))
    quotes = {row[0]: row[2] for row in table(book.ask_with_trace("哪些合同没有审计条款？"))}
    assert quotes == {"甲.md": "我方每年可以审计一次账目。", "乙.md": ""}
