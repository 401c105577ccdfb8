import pytest

from sourcebook.checking.tables import figure_cells
from support.checking import EXACT_ONLY, WITH_MODEL, document

TERMS = """# Boat Hire

The hire costs $1,500 a month. A boat that is returned late costs $80 for each day.
The club owns 7 boats, and each boat has 6 seats.
"""
SALES = """Sales (in millions)

| | 2024 | 2023 |
|---|---|---|
| Bicycles | $1,460 | $1,215 |
| Helmets | 310 | 395 |
"""


@pytest.mark.parametrize(
    ("claim", "source", "working"),
    [
        ("The hire costs $18,000 a year.", TERMS, "$18,000 is $1,500 times one year."),
        ("Returning a boat 15 days late costs $1,200.", TERMS, "$1,200 is $80 times 15 days."),
        ("Bicycle sales rose by $245 million in 2024.", SALES, "is $1,460 million minus $1,215 million."),
        ("Helmet sales fell by $85 million in 2024.", SALES, "is 395 million minus 310 million."),
    ],
)
def test_a_true_calculation_is_ticked_with_its_working(claim, source, working):
    verdict = WITH_MODEL.check(claim, source)
    assert verdict.supported and working in verdict.reason, verdict.reason


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Helmet sales rose by $85 million in 2024.", SALES),
        ("Bicycle sales were $245 million in 2024.", SALES),
        ("Helmet sales rose by $245 million in 2024.", SALES),
        ("The hire costs $1,580 a month.", TERMS),
    ],
)
def test_right_arithmetic_under_the_wrong_words_gets_no_tick(claim, source):
    assert not WITH_MODEL.check(claim, source).supported


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("The hire costs $16,500 a year.", TERMS),
        ("Returning a boat 15 days late costs $1,300.", TERMS),
        ("Bicycle sales rose by $265 million in 2024.", SALES),
    ],
)
def test_wrong_arithmetic_is_unsupported_without_any_model(claim, source):
    assert EXACT_ONLY.check(claim, source).verdict == "unsupported"


def test_a_calculation_cites_the_figures_that_it_starts_from():
    text = "The town gave £40,000. The roof was mended in May. The diocese gave £25,000."
    found = WITH_MODEL.examine("The town and the diocese gave £65,000 in total.", [document("a.md", text)])
    assert found.verdict != "unsupported" and "£25,000 plus £40,000" in found.reason
    assert [each.quote for each in found.citations] == ["The town gave £40,000.", "The diocese gave £25,000."]


@pytest.mark.parametrize(("last", "wrong"), [(16, False), (18, True)])
def test_the_second_day_of_a_range_is_in_the_first_ones_month(last, wrong):
    source = "The vote opens on December 1 and closes on December 16."
    verdict = EXACT_ONLY.check(f"The vote runs from December 1 to {last}.", source).verdict
    assert (verdict == "unsupported") == wrong


def test_a_rate_that_the_scale_note_excepts_is_read_as_printed():
    header = ["(in thousands, except fees per member)", "2024"]
    rows = [["Fees per paying member", "$9"], ["Fees per the ledger", "$9"]]
    assert [figure_cells(header, row, "", "")[0].text for row in rows] == ["$9", "$9 thousand"]
