"""What makes a long report fit to hand on: its references, lists, tables and contents."""

import io
import re

import docx
import pypdfium2
import pytest

from sourcebook.evidence import Claim, Evidence
from sourcebook.report.export import export
from sourcebook.report.markdown import to_markdown
from sourcebook.report.structure import Section
from support.reports import quoted, result_of, short_report

RULES = [
    Evidence(document="new.md", title="New Terms", headings=[name], text=text, start=start, version="1")
    for start, name, text in [(0, "Fees", "Fees are due monthly."), (50, "Caps", "| Cap | 12 months |")]
]
OLD = Evidence(
    document="old.md",
    title="Old Terms",
    text="Fees are due yearly.",
    status="deprecated",
    status_reason="it says “These terms were deprecated”",
)


def said(text, *sources, **more):
    more = {"section_id": "s1"} | more
    return Claim(text=text, verdict="supported", citations=[each.cite() for each in sources], **more)


def report_of(claims, **more):
    return short_report(claims, *RULES, OLD, report_type="long_document", **more)


def text_of(report, format):
    content = export(result_of(report), format)
    if format == "docx":
        return "\n".join(paragraph.text for paragraph in docx.Document(io.BytesIO(content)).paragraphs)
    if format == "pdf":
        return "\f".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content))
    return re.sub(r"<(script|style)>.*?</\1>", "", content.decode(), flags=re.S)


CLAIMS = [said("Pay monthly.", RULES[0]), said("It was yearly.", OLD), said("A year is the cap.", RULES[1])]


def test_references_name_each_document_once_and_warn_of_its_status():
    text = to_markdown(report_of(CLAIMS))
    assert text.endswith(
        "* *New Terms* · new.md\n  * [1] Fees; [3] Caps\n* *Old Terms* · old.md · deprecated\n  * [2]\n"
    )
    assert "cites “Old Terms” (deprecated: it says “These terms were deprecated”)." in text


@pytest.mark.parametrize("format", ["md", "docx", "pdf", "html"])
def test_the_appendix_has_the_quotes_and_no_raw_row(format):
    text = text_of(report_of(CLAIMS, quote_appendix=True), format)
    assert "“Cap · 12 months”" in text and "|" not in text


def test_a_spreadsheet_has_no_raw_row():
    text = text_of(report_of([*CLAIMS, said(RULES[1].text, RULES[1])]), "csv")
    assert text.count("Cap · 12 months") == 3 and "|" not in text


def test_each_cell_has_its_own_citation():
    header = Claim(text="h", section_id="s1", form="header", cells=["Point", "New", "Old"])
    row = said("r", OLD, RULES[0], form="row", cells=["Fees", "Monthly", "Yearly"])
    row.cell_passages = [[], [RULES[0].key], [OLD.key]]
    assert "| Fees | Monthly [1] | Yearly [2] |" in to_markdown(report_of([header, row]))


def test_numbered_lists_are_real_and_each_starts_again():
    def items(first):
        return [said(f"Step {n}.", OLD, form="item", ordered=True, block=n) for n in (first, first + 1)]

    report = report_of([*items(1), said("Then:", OLD, block=3), *items(4)])
    assert re.findall(r"(?m)^\d\.", to_markdown(report)) == ["1.", "2.", "1.", "2."]
    assert text_of(report, "html").count('<ol start="1">') == 2 and "2. Step 5" in text_of(report, "pdf")
    paragraphs = docx.Document(io.BytesIO(export(result_of(report), "docx"))).paragraphs
    a, b, c, d = (p._p.pPr.numPr.numId.val for p in paragraphs if p.text.startswith("Step"))
    assert a == b != c == d


def test_a_quoted_list_keeps_its_numbers():
    steps = Evidence(document="steps.md", text="3. Stop the pump.\n4. Close the valve.")
    claims = [
        quoted(steps, t, form="item", block=n) for n, t in enumerate(["Stop the pump.", "Close the valve."])
    ]
    assert "> 3. Stop the pump. [1]\n> 4. Close" in to_markdown(short_report(claims, steps))


@pytest.mark.parametrize("format", ["docx", "pdf"])
@pytest.mark.parametrize(("sentences", "listed"), [(2, False), (100, True)])
def test_only_a_long_report_has_a_contents_page(format, sentences, listed):
    names = ["Liability", "Privacy", "Leaving"]
    claims = [said("Fees are due every month.", OLD, section_id=n) for n in names for _ in range(sentences)]
    text = text_of(report_of(claims, sections=[Section(section_id=n, title=n) for n in names]), format)
    assert ("Contents" in text, text.count("Privacy")) == (listed, 1 + listed)


def test_words_contents_have_a_page_field_for_each_heading():
    claims = [said("Fees are due every month. " * 80, OLD, section_id=name) for name in "abc"]
    report = report_of(claims, sections=[Section(section_id=name, title=name) for name in "abc"])
    document = docx.Document(io.BytesIO(export(result_of(report), "docx")))
    pages = [field.split()[1] for field in document.element.xpath("//w:fldSimple/@w:instr")]
    marked = document.element.xpath("//w:bookmarkStart[starts-with(@w:name, '_Toc')]/@w:name")
    assert len(pages) > 3 and pages == marked
    assert document.settings.element.xpath("w:updateFields/@w:val") == ["true"]


def test_a_lead_in_does_not_show_the_citation_of_one_item():
    items = [said("Fees.", RULES[0], form="item", block=1), said("Caps.", RULES[1], form="item", block=2)]
    assert to_markdown(report_of([said("The risks:", RULES[0]), *items])).startswith(
        "The risks:\n\n- Fees. [1]"
    )
