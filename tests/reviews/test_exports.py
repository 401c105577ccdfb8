import csv
from datetime import datetime
from pathlib import Path

import docx
import lxml.html
import openpyxl
import pytest

from sourcebook.errors import UsageError
from support.files import pdf
from support.leases import LAW, NOTICE, RENT
from support.libraries import write

FORMULA, MARKUP = '=HYPERLINK("x")', "<script>alert(1)</script>"


@pytest.fixture
def exported(open_book, leases):
    write(leases, {"=dam.pdf": pdf("The start date is 5 March 2024.")})
    book = open_book()
    book.review([LAW, RENT, NOTICE, "Start date"], sources=[leases], thread_id="t")
    book.correct("t", "alder.md", LAW, FORMULA)
    book.correct("t", "birch.md", LAW, MARKUP)

    def export(suffix):
        book.export("t", path := Path(f"review.{suffix}"))
        return path

    return export


def test_excel_has_typed_values_and_no_formula(exported):
    sheet = openpyxl.load_workbook(exported("xlsx")).worksheets[0]
    header, dam, alder, _, cedar = ([cell.value for cell in row] for row in sheet.rows)
    assert header[:5] == ["Document", LAW, "Outcome", "Quote", "Page"] and sheet.freeze_panes == "B2"
    assert alder[1:3] == [FORMULA, "found, set by a person"] and cedar[1:3] == [None, "not found"]
    assert alder[5:8] == [1200, "found", "The rent is $1,200 for each month."]
    assert cedar[9:11] == ["2 weeks", 14]
    assert dam[-4:] == [datetime(2024, 3, 5), "found", "The start date is 5 March 2024.", 1]
    assert "f" not in {cell.data_type for row in sheet.rows for cell in row}


def test_csv_word_and_html_keep_text_as_text(exported):
    rows = list(csv.reader(exported("csv").read_text("utf-8-sig").splitlines()))
    assert rows[2][1] == f"'{FORMULA}" and rows[2][5:8] == [
        "$1,200",
        "found",
        "The rent is $1,200 for each month.",
    ]
    document = docx.Document(exported("docx"))
    assert document.tables[0].cell(3, 1).text == f"{MARKUP} (set by a person)"
    assert "“The start date is 5 March 2024.” p. 1" in [paragraph.text for paragraph in document.paragraphs]
    page = lxml.html.fromstring(exported("html").read_text("utf-8"))
    assert not page.xpath("//script") and MARKUP in page.text_content()
    assert "The rent is $950 for each month. " in page.xpath("//td//blockquote/text()")
    with pytest.raises(UsageError, match="Its formats are xlsx"):
        exported("pdf")


def test_an_export_among_the_documents_is_not_reviewed(reviewed, leases):
    for suffix in ("xlsx", "csv", "docx", "html", "md"):
        reviewed.export("t", leases / f"review.{suffix}")
    assert len(reviewed.refresh("t")["payload"]["table"]["rows"]) == 3
