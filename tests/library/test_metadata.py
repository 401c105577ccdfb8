"""What a document is: whose, of when, and whether it is in force."""

from pathlib import Path

import pytest

from support.libraries import library_of

COVER = """# STATE TRADING COMMISSION

FORM 10-Q

For the quarterly period ended August 2, 2031

TERN OUTFITTERS CO., INC.

(Exact name of registrant as specified in its charter)

| Class | Trading Symbol | Exchange |
|---|---|---|
| Common | TERN | Polar Stock Exchange, Inc. |

Sales rose in fiscal 2032. In fiscal 2032 we opened two shops, and fiscal 2032 will see a third.

Six Months Ended August 2, 2031
"""


def described(text, name="a.md"):
    return library_of({name: text}).document(name)


def test_a_filing_is_known_by_its_issuer_and_the_period_as_the_issuer_counts_it():
    info = described(COVER, "2031/x1.md")
    assert (info.organisations, info.aliases) == (["TERN OUTFITTERS CO., INC."], ["TERN OUTFITTERS", "TERN"])
    assert (info.period_end, info.fiscal_year, info.quarter) == ("2031-08-02", 2032, 2)
    assert (info.file_name, info.folder, info.years) == ("x1.md", "docs/2031", [2032, 2031])
    assert info.title == "TERN OUTFITTERS CO., INC. FORM 10-Q Q2 2032"


@pytest.mark.parametrize(
    ("text", "organisations"),
    [
        (
            'Made between Skua Air ("Skua") and Krill & Sons Ltd., of Reno, NV 89501, a Nevada Corporation.',
            ["Skua Air", "Krill & Sons Ltd."],
        ),
        ("AGREEMENT BETWEEN FLOE GMBH AND THE UNIVERSITY OF EREWHON", ["FLOE GMBH", "UNIVERSITY OF EREWHON"]),
        ("Sales rose. Petrel & Petrel (NYSE: PP) said so today.", ["Petrel & Petrel"]),
        ("本合同由海燕航运有限公司与冰川银行签订。", ["海燕航运有限公司", "冰川银行"]),
        ("The Company pays. If a Limited Liability Company asks, the Authority answers.", []),
    ],
)
def test_organisations_are_those_that_the_first_page_names(text, organisations):
    assert described(text).organisations == organisations


@pytest.mark.parametrize(
    ("name", "text", "when"),
    [
        (
            "a.md",
            "# Fourth Quarter Fiscal 2030 Results\n\nMarch 9, 2031\n\nUp.",
            ("2031-03-09", 2030, 4, [2030]),
        ),
        ("a.md", "For the fiscal year ended January 2, 2031.", (None, 2030, None, [2030])),
        ("a.md", "This lease is made as of the 3rd day of May, 2029.", ("2029-05-03", None, None, [2029])),
        ("sales_2028Q3.md", "Sales rose.", (None, 2028, 3, [2028])),
        ("budget FY27.md", "Costs fell.", (None, None, None, [2027])),
        ("a.md", "# 2026年第三季度报告\n\n收入增长。", (None, 2026, 3, [2026])),
        ("a.md", "She was born on 5 May 1950.", (None, None, None, [])),
    ],
)
def test_dates_and_periods(name, text, when):
    info = described(text, name)
    assert (info.date, info.fiscal_year, info.quarter, info.years) == when


@pytest.mark.parametrize(
    ("name", "text", "status", "reason"),
    [
        ("Archive/leave.md", "Text.", "archived", "it is in the folder “Archive”"),
        ("leave_DRAFT.md", "Text.", "draft", "its file is named “leave_DRAFT.md”"),
        ("a.md", "# Leave (obsolete)\n\nText.", "deprecated", "its title is “Leave (obsolete)”"),
        ("a.md", "- Status: Superseded\n- Type: Rule", "superseded", "it says “Status: Superseded”"),
        (
            "a.md",
            "Note. This policy was withdrawn in May. Ask.",
            "deprecated",
            "it says “This policy was withdrawn in May”",
        ),
        (
            "a.md",
            "# Hut Rules\n\nThe Hut Rules were replaced.",
            "superseded",
            "it says “The Hut Rules were replaced”",
        ),
        ("a.md", "本办法已废止。", "deprecated", "it says “本办法已废止”"),
        ("a.md", "# Radio Rules\n\nThe old radios are deprecated. This call sign is retired.", "current", ""),
        ("a.md", "It holds until this Agreement is superseded.", "current", ""),
        ("old-town.md", "# 2019 NFL Draft\n\nRecords are archived after a year.", "current", ""),
    ],
)
def test_status_with_the_words_or_folder_that_say_so(name, text, status, reason):
    library = library_of({name: text})
    for item in (library.document(name), library.passages(name)[0]):
        assert (item.status, item.status_reason) == (status, reason)


def test_a_file_that_moves_to_the_archive_keeps_its_id_and_changes_its_status():
    library = library_of({"leave.md": "Ten days.", "archive/pay.md": "Monthly."})
    before = library.document("leave.md")
    Path("docs/leave.md").rename("docs/archive/leave.md")
    library.sync()
    after = library.document(before.id)
    assert (before.status, after.status, after.name) == ("current", "archived", "archive/leave.md")
