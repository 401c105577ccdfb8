from datetime import date

import openpyxl
import pptx
import pytest

from sourcebook.errors import ReadError
from sourcebook.library.parsers.cell_values import shown
from support.files import docx, epub, read, saved, zipped


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def test_word_with_changes_notes_boxes_and_clause_numbers():
    numbered = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    level = '<w:start w:val="7"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/>'
    data = docx(
        f"<w:p>{numbered}{run('Audit Rights', '<w:b/>')}</w:p>"
        f"<w:p>{run('Give ')}<w:del>{run('ten')}</w:del><w:ins>{run('five')}</w:ins>{run(' days.')}"
        f'<w:r><w:footnoteReference w:id="2"/>'
        f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent></w:r></w:p>"
        f"<w:tbl><w:tr><w:tc><w:p>{run('A')}</w:p></w:tc><w:tc><w:p>{run('B')}</w:p></w:tc></w:tr></w:tbl>",
        footnotes=f'<w:footnote w:id="2"><w:p>{run("Working days.")}</w:p></w:footnote>',
        numbering=f'<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0">{level}</w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
    )
    assert (
        read(data, ".docx").text
        == "# 7. Audit Rights\n\nGive five days.\n\nBoxed.\n\nWorking days.\n\n| A | B |"
    )


def test_slides_are_pages_with_their_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plan", "Hire two"
    slide.notes_slide.notes_text_frame.text = "Not before May."
    document = read(saved(deck), ".pptx")
    assert (document.text, document.pages) == ("# Plan\n\n- Hire two\n\nNot before May.", [(0, 1)])


def test_a_workbook_shows_values_and_names_unsaved_formulas():
    book = openpyxl.Workbook()
    book.active.title = "Rates"
    for row in (["Loan rates"], [], ["From", "Rate"], [date(2024, 3, 1), 0.125, "=B4*2"]):
        book.active.append(row)
    book.active["B4"].number_format = "0.0%"
    document = read(saved(book), ".xlsx")
    assert document.text == "# Rates\n\nLoan rates\n\n| From | Rate |\n| 2024-03-01 | 12.5% |"
    assert document.title == ""  # so the file's name stands in, and not the first sheet's
    assert "no saved value" in document.problems[0][1]


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0_);[Red](#,##0)", "(1,235)"),
        (-3, "#,##0.00\\ [$€-407]", "-3.00 €"),
        (501, "00000", "00501"),
        (2_500_000, '0.0,,"M"', "2.5M"),
    ],
)
def test_number_formats(value, form, text):
    assert shown(value, form) == text


def test_a_book_keeps_its_good_chapters():
    document = read(epub("<head><title/></head><h1>One</h1><p>First.</p>", None, "<p>Last.</p>"), ".epub")
    assert (document.title, document.text) == ("Handbook", "# One\n\nFirst.\n\nLast.")
    assert "c1.xhtml is missing" in document.problems[0][1]


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".xlsx", ".epub"])
def test_refusals_name_their_cause(suffix):
    for data, cause in [
        (docx("")[:200], "damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (zipped({"big": "0" * 2_000_000}), "max_unpacked_mb"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read(data, suffix, max_unpacked_mb=1)
