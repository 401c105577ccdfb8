import csv
import io
import json
import re
import sys
import zipfile

import docx
import pypdfium2
import pytest
import typst

from sourcebook.errors import MissingExtraError, SourcebookError, UsageError
from sourcebook.evidence import Claim
from sourcebook.report.export import FORMATS, export
from sourcebook.report.structure import Report
from support.reports import (
    HOSTILE,
    TRAVEL,
    hostile_report,
    long_report,
    passage,
    quoted,
    result_of,
    short_report,
)

CHINESE = passage("冰芯.md", "冰芯守则", "保存", "冷库的温度保持在零下30摄氏度。")


def chinese_result():
    return result_of(short_report([quoted(CHINESE, CHINESE.text)], CHINESE, language="zh", question="多冷？"))


def text_of(result, format):
    content = export(result, format)
    if format == "pdf":
        pages = pypdfium2.PdfDocument(content)
        return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())
    if format == "docx":
        return zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml").decode()
    return content.decode()


def rows_of(result):
    return list(csv.reader(io.StringIO(export(result, "csv").decode("utf-8-sig"))))


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_has_the_text_and_no_path(format):
    text = text_of(result_of(long_report()), format)
    assert "We may audit the Supplier once a year." in text
    assert "contracts/air.md" in text
    assert "/srv" not in text


@pytest.mark.parametrize("format", ["md", "docx", "pdf", "html"])
def test_documents_hide_nothing(format):
    text = text_of(result_of(long_report()), format)
    for shown in ("(inference)", "(not supported by the sources)", "(superseded)", "Searched 9", "scan.pdf"):
        assert shown in text
    assert "No evidence was found" in text_of(
        result_of(Report(question="Why?"), status="no_evidence"), format
    )


def test_a_result_without_a_report_exports_only_its_answer():
    result = {"answer": "Hello.", "payload": {"status": "completed", "report": None}}
    assert export(result, ".MD") == b"Hello.\n"
    assert json.loads(export(result, "json")) == result
    with pytest.raises(UsageError, match="no report to export as pdf"):
        export(result, "pdf")
    with pytest.raises(UsageError, match="formats are md, json, csv"):
        export(result, "xlsx")


def test_json_reads_back_as_a_report_that_exports_the_same():
    result = result_of(long_report())
    assert export(json.loads(export(result, "json")), "html") == export(result, "html")


def test_csv_holds_the_tables_and_then_the_prose():
    rows = rows_of(result_of(long_report()))
    assert rows[:3] == [
        ["Fuel"],
        ["Tank", "Litres", "Verdict", "Source"],
        ["North", "180,000", "quoted word for word", "fuel.md"],
    ]
    prose = rows.index(["Section", "Statement", "Verdict", "Source", "Quote"])
    assert rows[prose - 2 : prose] == [["contracts/ship.md", "not found", "", "", ""], []]
    assert "Parties call in every 4 hours." in [row[1] for row in rows[prose:]]


def test_csv_of_a_report_that_is_only_a_table_is_that_table():
    report = long_report()
    report.claims = [claim for claim in report.claims if claim.form in ("header", "row")][:2]
    assert [row[0] for row in rows_of(result_of(report))] == ["Tank", "North"]


def test_csv_without_tables_lists_the_claims_for_excel():
    assert export(chinese_result(), "csv").startswith(b"\xef\xbb\xbf")
    assert rows_of(chinese_result())[1] == ["", CHINESE.text, "原文引用", "冰芯.md", CHINESE.text]


@pytest.mark.parametrize(
    ("cell", "saved"),
    [
        *[(cell, f"'{cell}") for cell in ("=1+1", "+A1", "-2+3", "@SUM(A1)", "＝1+1")],
        ("\t\x00=1+1", "'=1+1"),
        ("a;=1+1", "a;'=1+1"),
        ("-40.5", "-40.5"),
    ],
)
def test_csv_cells_are_never_formulas(cell, saved):
    assert rows_of(result_of(short_report([Claim(text=cell, form="row", cells=[cell])])))[0][0] == saved


def test_docx_has_real_structure_and_each_citation_links_to_its_reference():
    result = result_of(long_report())
    document = docx.Document(io.BytesIO(export(result, "docx")))
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert styles["Keeping field parties safe"] == "Title"
    assert styles["Travel in the field"] == "Heading 1"
    assert styles["Carry a spare radio. (inference)"] == "List Bullet"
    assert styles["[1] Leaving the station, p. 3"] == "Reference Places"
    assert [cell.text for cell in document.tables[0].rows[1].cells] == ["North", "180,000 [4]"]
    xml = text_of(result, "docx")
    anchors = set(re.findall('w:anchor="(.*?)"', xml))
    assert len(anchors) == 5
    assert anchors == set(re.findall('<w:bookmarkStart[^>]* w:name="(.*?)"', xml))


def test_docx_keeps_markup_as_text():
    document = docx.Document(io.BytesIO(export(result_of(hostile_report()), "docx")))
    assert [table.cell(0, 0).text for table in document.tables][:4] == HOSTILE[:4]
    assert not [relation for relation in document.part.rels.values() if relation.is_external]


def test_pdf_keeps_markup_as_text():
    result = result_of(hostile_report())
    assert HOSTILE[2] in text_of(result, "pdf")
    assert b"/URI" not in export(result, "pdf")


def test_pdf_sets_a_header_without_rows_and_a_word_wider_than_the_page():
    claims = [quoted(TRAVEL, "Every", form="header", cells=["Tank"]), Claim(text="w" * 300, block=1)]
    page = pypdfium2.PdfDocument(export(result_of(short_report(claims, TRAVEL)), "pdf"))[0]
    text = page.get_textpage()
    assert max(text.get_charbox(i)[2] for i in range(text.count_chars())) < page.get_width()


def test_pdf_in_chinese():
    if not any("CJK" in family or "Song" in family for family in typst.Fonts().families()):
        pytest.skip("no Chinese font is installed")
    assert CHINESE.text in text_of(chinese_result(), "pdf").replace(" ", "")


def test_pdf_names_a_missing_font_and_needs_none_for_english(monkeypatch):
    own_fonts = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(typst, "Fonts", lambda: own_fonts)
    assert export(result_of(long_report()), "pdf").startswith(b"%PDF")
    with pytest.raises(SourcebookError, match=r"No installed font has the letter '[一-龥]'.*fonts-noto-cjk"):
        export(chinese_result(), "pdf")


def test_pdf_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    monkeypatch.delitem(sys.modules, "sourcebook.report.export.pdf", raising=False)
    with pytest.raises(MissingExtraError, match="'pdf' extra"):
        export(result_of(long_report()), "pdf")
