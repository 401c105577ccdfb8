import random
import textwrap
from pathlib import Path

import pytest

from sourcebook.errors import ReadError
from sourcebook.library.parsers import read_file
from sourcebook.library.parsers.dates import stated_date
from sourcebook.library.splitting import split
from sourcebook.settings import Settings
from support.files import read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("姓名和年龄", "gbk"),
        ("佐藤太郎は東京にいます。", "cp932"),
        ("The café costs €5 – “cheap”.", "cp1252"),
        ("Fees are £40 a month.", "cp1252"),
        ("Fees are due.", "utf-16"),
        ("Fees are due.", "utf-16-le"),
        ("Ã© is é", "utf-8-sig"),
        ("BMI is measured at the café.", "utf-8"),
    ],
)
def test_encodings(text, encoding):
    assert read(text.encode(encoding), ".TXT").text == text


def test_accents_stored_apart_are_joined():
    assert read("Jose\u0301 Mu\u0308ller signs.", ".txt").text == "Jos\u00e9 M\u00fcller signs."


def test_markdown_is_clean_and_loses_no_words():
    document = read(
        "---\ntitle: 'Fees: a guide'\ndate: 2024-03-01\n---\n<!-- draft -->\n## Terms\n\n"
        "{% if x %}See **the** [fee\nlist](/a) or <your manager>.{% endif %} It is ~~5~~ 6.\n\n"
        "**Late fees**\n\n* one\n  * `{{ two }}`\n\n| A | B |\n|---|---|\n"
        "| 1 | 2 |\n\n**注意：**付款\n期限。",
        ".md",
    )
    assert (document.title, document.date) == ("Fees: a guide", "2024-03-01")
    assert document.text == (
        "## Terms\n\nSee the fee list or <your manager>. It is [deleted: 5] 6.\n\n### Late fees\n\n"
        "- one\n  - {{ two }}\n\n| A | B |\n| 1 | 2 |\n\n注意：付款期限。"
    )


def test_restructured_text():
    document = read(
        "Fees\n====\n\n.. _fees:\n\nSee `the list <https://example.com>`_ and\n:rfc:`822` [1]_ on "
        "``*args``::\n\n"
        "    x = 1\n\n.. note:: Be *quick*.\n\n===  ===\nA    B\n===  ===\n1    2\n===  ===\n\n"
        ".. list-table::\n\n   * - C\n     - D\n   * - 3\n     - 4\n",
        ".rst",
    )
    assert document.text == (
        "# Fees\n\nSee the list and RFC 822 on *args:\n\n```\nx = 1\n```\n\nBe quick.\n\n"
        "| A | B |\n| 1 | 2 |\n\n| C | D |\n| 3 | 4 |"
    )


def test_a_typed_contract_has_headings_but_its_lists_stay_lists():
    text = (
        "7. Audit Rights\r\nThe customer may inspect the records until the termi-\r\nnation of any third-\r\n"
        "party contract.\r\n\r\nIt may see:\r\n1. Ledgers\r\n2. Invoices\r\n\r\n# of audits: two\0."
    )
    assert read(text, ".txt").text == (
        "# 7. Audit Rights\n\nThe customer may inspect the records until the termination of any third-party "
        "contract.\n\nIt may see:\n\n1. Ledgers\n2. Invoices\n\n # of audits: two."
    )


@pytest.mark.parametrize("suffix", [".txt", ".md"])
def test_a_run_in_clause_is_not_cited_under_the_one_before(suffix):
    text = "Terms apply.\n\n5.1 Fees\n\nFees are due.\n\n5.2 Late Payment. Interest is added."
    assert split(read(text, suffix))[-1].headings == ["5.2 Late Payment"]


def test_line_numbers_in_a_transcript_are_no_part_of_its_sentences():
    sentence = "The court should award the sum of 8,400 pounds to the claimant for the loss. "
    lines = textwrap.wrap(sentence * 9, 60)
    text = "\n\n".join(f"{number:2}   {line}" for number, line in enumerate(lines, 1))
    assert " ".join(read(text, ".txt").text.split()) == (sentence * 9).strip()
    shopping = "\n".join(f"{number} boxes of paper for the office" for number in range(1, 13))
    assert "12 boxes" in read(shopping, ".txt").text


def test_a_short_numbered_sentence_is_no_heading():
    text = "# 3. Fees\n\n3.1 Fees are due.\n\nSo is tax."
    assert read(text.removeprefix("# "), ".txt").text == text


def test_html_without_the_site_around_it():
    document = read(
        "<title>Fees | Example</title><nav>Home</nav><div class='cookie-banner'>Accept</div><h1>Fees</h1>"
        "<div id='share-capital'>Shares cost 10<sup>2</sup>&nbsp;euros.</div><p hidden>Old</p><table>"
        "<tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2</table><footer>Imprint</footer>",
        ".html",
    )
    assert document.title == "Fees"
    assert document.text == "# Fees\n\nShares cost 10² euros.\n\n| A | B |\n| x | 1 |\n| x | 2 |"


def test_csv_with_a_title_semicolons_and_empty_rows():
    text = read('Fees, 2024;;\n;;\nName;Fee;\n"A; B";1,5;\n;;\nC;2,5;\n', ".csv").text
    assert text == "Fees, 2024\n\n| Name | Fee |\n| A; B | 1,5 |\n| C | 2,5 |"


def test_csv_with_a_fence_colours_and_a_header_of_two_rows():
    text = read("```csv\nWho,,Cost,\nName,Town,Net,Tax\n\x1b[32mA\x1b[0m,B,1,2\n```\n", ".csv").text
    assert text == "| Who Name | Who Town | Cost Net | Cost Tax |\n| A | B | 1 | 2 |"


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("Effective date: March 1, 2024", "2024-03-01"),
        ("Last updated 25/12/2023", "2023-12-25"),
        ("生效日期：2024年3月1日", "2024-03-01"),
        ("Date: 01/02/2024", None),
        ("The war ended on 8 May 1945.", None),
    ],
)
def test_dates(text, date):
    assert stated_date(text) == date


def test_a_bad_json_row_costs_no_other():
    path = Path("rows.jsonl")
    path.write_text('{"id": 1, "text": "One\\ud800."}\n{oops\n{"id": "b", "title": "B", "text": "Two."}\n')
    rows = []
    with pytest.raises(ReadError, match="line 2 is not JSON"):
        rows.extend(read_file(path, Settings()))
    assert [(row.id, row.text) for row in rows] == [("1", "One."), ("b", "Two.")]


def test_the_title_falls_back_to_the_name():
    Path("odd name.v2.TXT").write_text("Fees are due.")
    assert next(read_file(Path("odd name.v2.TXT"), Settings())).title == "odd name.v2"


@pytest.mark.parametrize(
    ("data", "suffix", "cause"),
    [
        (b"", ".md", "empty"),
        (b" \n", ".txt", "no text"),
        (random.Random(0).randbytes(900), ".txt", "binary"),
        (b"x" * 20_000, ".txt", "max_file_mb"),
        (b"<div>" * 3000 + b"x", ".html", "nested"),
        (b'a,b\n1,"open\n2,3\n', ".csv", "line 2 is never closed"),
    ],
    ids=range(6),
)
def test_refusals_name_their_cause(data, suffix, cause):
    with pytest.raises(ReadError, match=cause):
        read(data, suffix, max_file_mb=0.019)


@pytest.mark.parametrize("suffix", [".txt", ".md", ".rst", ".html"])
def test_any_mix_of_markup_is_read(suffix):
    tokens = [
        *"\n\n\n  *`|#-:_=\t条é",
        "\n\n",
        "1. ",
        ".. ",
        "::",
        "====",
        "+--+",
        "```",
        "Word",
        "<b>",
        "{%",
        "a-\n",
    ]
    for seed in range(150):
        document = read("Start here.\n\n" + "".join(random.Random(seed).choices(tokens, k=80)), suffix)
        assert document.text[: split(document)[0].end].startswith("Start here.")


def test_a_numbered_code_in_plain_text_keeps_its_title_sections_and_items():
    text = (
        "          Rules of the Rowing Club\n\n"
        "1. Members\n\n   A member may\n    1. take out a boat;\n    2. vote.\n\n"
        "2. The Captain\n\n  2.1. Powers\n\n   The Captain may:\n"
        "    1. Close the river.\n       A notice says for how long.\n    2. Pick the crews.\n\n"
        "A. Meetings\n\n  A.1. Notice\n\n   Members are told a week before.\n"
    )
    document = read(text.encode(), ".txt")
    assert document.title == "Rules of the Rowing Club"
    assert [piece.headings[1:] for piece in split(document)] == [
        ["1. Members"],
        ["2. The Captain", "2.1. Powers"],
        ["A. Meetings", "A.1. Notice"],
    ]
    assert "1. Close the river. A notice says for how long.\n2. Pick" in document.text
