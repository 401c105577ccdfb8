"""What the readers give beside the text: notices, attachments, comments and printed page numbers."""

from email.message import EmailMessage
from pathlib import Path

import openpyxl
import pytest

from sourcebook.library import reading
from sourcebook.library.parsers.progress import report_pages
from sourcebook.report.export import export
from support.files import read
from support.libraries import library_of, names, open_library, write
from support.reports import passage, quoted, result_of, short_report


def email(price):
    message = EmailMessage()
    message["From"], message["Subject"] = "ann@example.org", "Offer"
    message.set_content("The offer is attached.")
    message.add_attachment(f"The price is {price} euros.", filename="offer.txt")
    return message.as_bytes()


def test_hidden_things_are_named_by_every_add_and_are_no_failure():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Check", 95])
    workbook.create_sheet("Costs").append(["Check", 55])
    workbook["Costs"].sheet_state = "hidden"
    workbook.save(write(".", {"docs/a.md": "Text."}) / "docs/prices.xlsx")
    library = open_library()
    for result in (library.add("docs"), library.add("docs")):
        [note] = result.left_out
        assert (note.name, "'Costs'" in note.reason, result.failed) == ("prices.xlsx", True, [])
    assert library.left_out(["a.md"]) == []


def test_attachments_are_documents_of_their_email():
    library = library_of({"a.eml": email(40), "b.eml": email(50)})
    assert names(library) == ["a.eml", "a.eml/offer.txt", "b.eml", "b.eml/offer.txt"]
    assert names(library, [str(Path("docs/b.eml").absolute())]) == ["b.eml", "b.eml/offer.txt"]
    offer = library.document("a.eml/offer.txt")
    assert (offer.file_name, library.text(offer.id)) == ("offer.txt", "The price is 40 euros.")
    assert library.add(write("docs", {"a.eml": email(45)})).updated == [offer.document]
    assert library.remove(offer.name) == [offer.document]
    Path("docs/b.eml").unlink()
    library.sync()
    assert names(library) == ["a.eml"]


def test_a_comment_is_marked_on_its_passage():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Check", 95])
    workbook.active["B1"].comment = openpyxl.comments.Comment("Too dear.", "Ann")
    workbook.save("prices.xlsx")
    library = open_library()
    library.add("prices.xlsx")
    marks = {"Too dear" in found.text: found.comment for found in library.passages("prices.xlsx")}
    assert marks == {False: False, True: True}


@pytest.fixture
def paged(monkeypatch):
    """A reader that has pages, whatever the file."""
    read_file = reading.read_file

    def with_pages(path, settings):
        report_pages(1, 2)
        for document in read_file(path, settings):
            document.pages, document.page_labels = [(0, 7)], {7: "214"}
            yield document

    monkeypatch.setattr(reading, "read_file", with_pages)


def test_printed_page_numbers_reach_passages_and_citations(paged):
    [found] = library_of({"a.md": "Keys cost 35 euros."}).search("keys")
    assert (found.page, found.page_label, found.cite().page_label) == (7, "214", "214")


def test_progress_by_page_reaches_the_caller_whose_error_is_not_the_file_s(paged):
    def progress(*step):
        if step == ("reading pages", 1, 2):
            raise KeyError("stop")

    library = open_library()
    with pytest.raises(KeyError):
        library.add(write("docs", {"a.md": "Text."}), progress=progress)
    assert (library.unread(), len(library.add("docs").added)) == ([], 1)


@pytest.mark.parametrize("format", ["md", "html", "docx", "pdf", "csv"])
def test_every_export_shows_the_printed_page_number(format):
    source = passage("guide.pdf", "Guide", "Keys", "Keys cost 35 euros.", page=7, page_label="214")
    exported = export(result_of(short_report([quoted(source, source.text)], source)), format)
    assert "p. 214 (7 in the file)" in read(exported, f".{format}").text
