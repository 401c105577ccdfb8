import random

import pytest
from markdown_it import MarkdownIt

from sourcebook.evidence import Claim, Evidence
from sourcebook.report.markdown import MarkdownWriter, escape, to_markdown, with_content
from sourcebook.report.structure import Outline, Report, Searched, Section
from support.reports import CONTRACT, FOLDER, TRAVEL, hostile_report, long_report, quoted, short_report

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_a_long_report_has_its_parts_in_order():
    assert [line for line in to_markdown(long_report()).splitlines() if line.startswith("#")] == [
        "# Keeping field parties safe",
        "## Summary",
        "## Travel in the field",
        "## Fuel",
        "## Audit clauses",
        "## Where the sources disagree",
        "## Not answered by the sources",
        "## Incomplete: work that did not finish",
        "## Assumptions",
        "## Notes",
        "## What was searched",
        "## References",
    ]


@pytest.mark.parametrize(
    "expected",
    [
        "A search begins an hour after a missed call. [1] ",
        "missing for five hours. *(inference from [1])*\n",
        "- Carry a spare radio. *(inference)*\n",
        "- Sledges are painted red. *(not supported by the sources)*\n",
        "> Nobody travels alone beyond the flag line. Parties call in every 4 hours. … A missed call",
        "> Parties call in every 6 hours. [2] *(superseded)*\n>\n> — *Field Travel Rules (2027)*\n",
        "- “Parties call in every 4 hours.” — *Field Travel Rules* [1]\n- “Parties call in every 6 hours.”",
        "> | Tank | Litres |\n> | --- | --- |\n> | North | 180,000 [4] |\n",
        "| contracts/ship.md | not found |  |\n",
        "1 sentence was removed",
        "Searched 9 documents. Could not be read:\n\n- scan.pdf (pp. 2–4, 7): no text layer\n",
        "* *Field Travel Rules* · field-travel.pdf · 2031-03-01\n  * [1] Leaving the station, p. 3\n",
        "<https://example.org/wind?a=1&b=2> · fetched 2031-06-02",
    ],
)
def test_a_long_report_shows(expected):
    assert expected in to_markdown(long_report())


def test_a_first_section_does_not_repeat_the_title():
    report = short_report([quoted(CONTRACT, CONTRACT.text)], CONTRACT, report_type="long_document")
    report.outline.title, report.sections = "Audits", [Section(section_id="s1", title="Audits")]
    assert to_markdown(report).startswith("# Audits\n\n> We may audit")


def test_an_abstract_quoted_from_several_documents_is_a_list():
    claims = [
        quoted(CONTRACT, CONTRACT.text, "abstract"),
        quoted(TRAVEL, "Every party signs out.", "abstract"),
    ]
    assert with_content(short_report(claims, CONTRACT, TRAVEL)).outline.abstract.splitlines() == [
        "- “We may audit the Supplier once a year.” — *Air Services Agreement* [1]",
        "- “Every party signs out.” — *Field Travel Rules* [2]",
    ]


def test_a_short_answer_is_short():
    report = short_report([quoted(CONTRACT, CONTRACT.text)], CONTRACT, outline=Outline(title="Audits"))
    assert to_markdown(report) == (
        "> We may audit the Supplier once a year. [1]\n>\n> — *Air Services Agreement*\n\n"
        "* [1] *Air Services Agreement* › Audit · contracts/air.md\n\nSearched 9 documents.\n"
    )


def test_each_document_in_a_paragraph_of_quotes_is_named():
    claims = [quoted(CONTRACT, CONTRACT.text), quoted(TRAVEL, "Every party signs out.")]
    text = to_markdown(short_report(claims, CONTRACT, TRAVEL))
    assert "— *Air Services Agreement*\n\n> Every party signs out. [2]\n>\n> — *Field Travel Rules*" in text


@pytest.mark.parametrize(
    ("verdict", "citations", "ending"),
    [
        ("unchecked", [CONTRACT.cite()], "*(could not confirm; closest: [1])*"),
        ("unchecked", [], "*(could not confirm)*"),
        ("supported", [], "*(could not confirm)*"),
        ("quoted", [], "*(could not confirm)*"),
        ("unsupported", [CONTRACT.cite()], "*(not supported by the sources)*"),
    ],
)
def test_only_a_checked_claim_reads_as_cited(verdict, citations, ending):
    claim = Claim(text="Audits are yearly.", verdict=verdict, citations=citations)
    assert to_markdown(short_report([claim], CONTRACT)).startswith(f"Audits are yearly. {ending}\n")


def test_no_evidence_is_said_plainly_and_not_blamed_on_the_sources_if_work_failed():
    report = Report(question="Why?", gaps=["Why?"], searched=Searched(documents=3))
    assert to_markdown(report) == (
        "No evidence was found: the sources do not answer this question.\n\nSearched 3 documents.\n"
    )
    report.missing = ["The budget ran out."]
    assert "not all of the research finished" in to_markdown(report)


def test_streamed_pieces_equal_the_whole_and_sections_keep_their_numbers():
    report = long_report()
    writer = MarkdownWriter(report.language)
    pieces = [writer.title(report.outline.title)]
    for key, title in [("abstract", ""), *((s.section_id, s.title) for s in report.sections)]:
        pieces.append(
            writer.section(title, [c for c in report.claims if c.section_id == key], report.passages)
        )
    assert "".join([*pieces, writer.closing(report)]) == to_markdown(report)

    filled = with_content(report)
    assert pieces[1] == f"## Summary\n\n{filled.outline.abstract}\n\n"
    assert pieces[2:] == [f"## {s.title}\n\n{s.content}\n\n" for s in filled.sections]


def test_a_path_is_never_shown_even_as_a_name():
    evidence = Evidence(document=f"{FOLDER}/ledger.csv", text="The total is 5.")
    text = to_markdown(short_report([quoted(evidence, evidence.text)], evidence))
    assert "[1] ledger.csv" in text
    assert "/srv" not in text + to_markdown(long_report())


@pytest.mark.parametrize(
    "text",
    [
        "Pay $5 or $10 (about 3 * 4) to snake_case_name & Co. if x < 5 or y <10 > z.",
        r"See [Company Name] at C:\Users, item #4, 2.5 - 3 | ~ 7!",
        "-40 °C is cold.",
    ],
)
def test_harmless_text_is_not_escaped(text):
    assert escape(text) == text


def test_source_text_cannot_pass_for_a_citation():
    assert escape("Proven.[2]") == r"Proven.\[2]"


def test_any_text_renders_as_itself():
    pieces = [
        *"\\`*_~[]()<>!#&;:|-+=$.1a中 ",
        "  ",
        "amp",
        "http://a.b",
        "a@b.c",
        "<b>",
        "](",
        "1. ",
        "```",
        "---",
    ]
    rng = random.Random(0)
    for _ in range(4000):
        text = " ".join("".join(rng.choices(pieces, k=rng.randint(1, 9))).split()) or "a"
        tokens = PARSER.parse(escape(text))
        assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"], text
        assert [(child.type, child.content) for child in tokens[1].children] == [("text", text)]


def test_markup_from_a_source_stays_text_everywhere():
    text = to_markdown(hostile_report())
    inline = {child.type for token in PARSER.parse(text) for child in token.children or []}
    assert inline <= {"text", "em_open", "em_close", "softbreak"}
    assert not {token.type for token in PARSER.parse(text)} & {"html_block", "fence", "code_block", "hr"}
    assert not set(text) & set("\x00\x1b\x07\u202e")


@pytest.mark.parametrize(
    ("items", "marked"), [(["a radio", "a tent"], False), (["a radio"], True), (["a tent"], True)]
)
def test_a_quoted_list_shows_that_it_has_more_items(items, marked):
    kit = Evidence(document="kit.md", text="Each party must carry:\n\n- a radio\n- a tent\n\nThat is all.")
    claims = [quoted(kit, item, form="item", block=block) for block, item in enumerate(items, 1)]
    assert (
        "- …" in to_markdown(short_report([quoted(kit, "Each party must carry:"), *claims], kit))
    ) == marked
