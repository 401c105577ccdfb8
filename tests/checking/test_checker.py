import random

import pytest

from sourcebook import Evidence
from sourcebook.checking.figures import figures_in
from sourcebook.errors import UsageError
from support.checking import EXACT_ONLY, WITH_MODEL, document

POLICY = """# Depot Rules

Norvik Freight bought Halden Depot from Anna Berg on 4 May 2019 for $3.4 million. The depot holds at most \
900 pallets. Drivers must not smoke or drink in the yard. The foreman pays each driver within 48 hours. \
The auditor visits every Monday.

Sea ice must be 30 cm thick for walkers, 45 cm for sledges and 90 cm for tractors.

| Vehicle | Range (km) | Colour |
| --- | --- | --- |
| Otter | 280 | green |
| Heron | 120 | yellow |

Visitors must not:
- photograph the cargo

Can drivers sleep in the cab? No.

仓库于2018年由李文博创办，最多可存放900吨货物。乙方应在10个工作日内向甲方支付货款。仓库内禁止吸烟。
"""
ACCOUNTS = """Income statement (in thousands, except per share amounts)

|  | Three Months Ended |  | Year Ended |  |
|---|---|---|---|---|
|  | 2024 | 2023 | 2024 | 2023 |
| Revenue | $ 52,310 | $ 48,007 | $ 201,455 | $ 188,920 |
| Marketing | 7,104 | 6,550 | 27,861 | 25,090 |
| Earnings per share | 0.41 | 0.38 | 1.62 | 1.49 |
"""


@pytest.mark.parametrize(
    "claim",
    [
        "Halden Depot was purchased by Norvik Freight on May 4, 2019.",
        "Norvik Freight bought Halden Depot for 3,400,000 dollars.",
        "The range of the Otter is 280,000 metres.",
        "The depot holds no more than nine hundred pallets.",
        "Each driver is paid by the foreman within two days.",
        "Smoking in the yard is prohibited for drivers.",
        "Sledges need sea ice 45 centimetres thick.",
        "The Heron has a range of 120 km.",
        "Visitors may not photograph the cargo.",
        "李文博于2018年创立了仓库。",
        "不得在仓库内吸烟。",
    ],
)
def test_a_true_rewording_is_supported(claim):
    verdict = WITH_MODEL.check(claim, POLICY)
    assert verdict.supported and verdict.score >= 0.5, verdict.reason


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("The depot holds at most 950 pallets.", "900, not 950"),
        ("The foreman pays each driver within 48 days.", "48 hours, not 48 days"),
        ("Norvik Freight bought Halden Depot for €3.4 million.", "€3.4 million"),
        ("Norvik Freight bought Halden Depot for $3.4 billion.", "$3.4 billion"),
        ("Norvik Freight bought Halden Depot on 4 June 2019.", "May, not June"),
        ("The Heron has a range of 280 km.", "120 km"),
        ('The auditor visits "every single Monday".', "words"),
        ("The auditor visits every Monday (depot.example/audit).", "address"),
        ("仓库最多可存放800吨货物。", "900吨"),
    ],
)
def test_an_exact_error_is_named_without_any_model(claim, reason):
    verdict = EXACT_ONLY.check(claim, POLICY)
    assert (verdict.verdict, verdict.supported, verdict.score) == ("unsupported", False, 0)
    assert reason in verdict.reason


@pytest.mark.parametrize(
    "claim",
    [
        "The depot holds at least 900 pallets.",
        "The auditor visits every Friday.",
        "Norvik Freight bought Halden Depot from Anna Lund.",
        "Halden Depot bought Norvik Freight from Anna Berg.",
        "The auditor pays each driver within 48 hours.",
        "The foreman does not pay each driver within 48 hours.",
        "Drivers may drink in the yard.",
        "Visitors may photograph the cargo.",
        "Photograph the cargo.",
        "Drivers can sleep in the cab.",
        "Sledges need sea ice 30 cm thick.",
        "The colour of the Heron is green.",
        "The depot holds at most 900 pallets and is guarded by dogs.",
        "仓库于2018年由王志强创办。",
        "仓库内允许吸烟。",
        "仓库最多可存放900吨货物，并提供免费运输服务。",
    ],
)
def test_an_error_of_meaning_gets_no_tick(claim):
    verdict = WITH_MODEL.check(claim, POLICY)
    assert not verdict.supported and verdict.score < 0.5


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("Revenue for the year ended 2024 was $201.5 million.", None),
        ("Revenue for the year ended 2024 was up from $188.9 million.", None),
        ("Revenue for the year ended 2024 grew by $12.5 million, or 6.6%.", None),
        ("Earnings per share for the year ended 2023 were $1.49.", None),
        (
            "Revenue for the year ended 2024 was $188.9 million.",
            "$201,455 thousand for Revenue, Year Ended 2024",
        ),
        (
            "Revenue for the year ended 2024 was $52.3 million.",
            "$201,455 thousand for Revenue, Year Ended 2024",
        ),
        (
            "Revenue for the year ended 2024 was $27.9 million.",
            "$201,455 thousand for Revenue, Year Ended 2024",
        ),
        ("Revenue for the year ended 2024 was $201,455.", "scale, the source's figure is $201,455 thousand"),
    ],
)
def test_a_figure_is_held_to_its_row_header_path_and_scale(claim, reason):
    verdict = EXACT_ONLY.check(claim, ACCOUNTS)
    assert verdict.verdict == ("unsupported" if reason else "unchecked"), verdict.reason
    assert (reason or "") in verdict.reason


def test_shared_words_alone_give_no_tick():
    source = "The museum shuts its doors at dusk."
    assert EXACT_ONLY.check("The museum shuts its doors at dusk.", source).supported
    assert EXACT_ONLY.check("At dusk the museum shuts its doors.", source).verdict == "unchecked"
    assert WITH_MODEL.check("The museum closes at dusk.", source).supported


def test_a_source_says_so_says_the_opposite_or_is_silent():
    source = [document("nda.md", "The Recipient may not copy the Confidential Information.")]
    claims = [
        "Copying the Confidential Information is forbidden to the Recipient.",
        "The Recipient is free to copy the Confidential Information.",
        "The Recipient will receive a signing bonus and a company car.",
    ]
    stances = [WITH_MODEL.examine(claim, source).stance for claim in claims]
    assert [stance.index(max(stance)) for stance in stances] == [0, 1, 2]
    assert all(sum(stance) == pytest.approx(1) for stance in stances)


def test_a_comment_or_deleted_text_supports_nothing():
    rule = "Refunds are paid within a week."
    assert not EXACT_ONLY.check(rule, document("a.docx", rule, comment=True)).supported
    assert not WITH_MODEL.check(rule, f"Refunds are paid by cheque. [deleted: {rule}]").supported


def test_only_the_needed_sentences_are_cited_at_their_exact_place():
    item = document("depot.md", POLICY, start=100)
    found = EXACT_ONLY.examine(
        "The depot holds at most 900 pallets, and the auditor visits on Mondays.", [item]
    )
    assert [c.quote for c in found.citations] == [
        "The depot holds at most 900 pallets.",
        "The auditor visits every Monday.",
    ]
    assert all(POLICY[c.start - 100 : c.end - 100] == c.quote for c in found.citations)


@pytest.mark.parametrize(("ending", "whole"), [("and so on", False), ("unless the owner objects", True)])
def test_a_long_sentence_is_cited_as_far_as_needed_but_with_its_proviso(ending, whole):
    first = "The tenant shall clean the windows every month"
    text = f"{first}; {'the landlord shall mend the roof and the gutters; ' * 4}{ending}."
    [citation] = EXACT_ONLY.examine("The tenant cleans the windows monthly.", [document("a", text)]).citations
    assert citation.quote == (text if whole else first)


def test_a_name_that_the_title_gives_needs_no_citation_of_its_own():
    evidence = [
        document("air.md", "The Supplier shall keep records for 7 years.", "Agreement with Skua Air"),
        document("ship.md", "The Supplier shall keep records for 5 years.", "Agreement with Blue Petrel"),
        document("medical.md", "Skua Air flies in winter."),
    ]
    found = WITH_MODEL.examine("Skua Air keeps records for 7 years, and Blue Petrel for 5 years.", evidence)
    assert found.supported and {c.name for c in found.citations} == {"air.md", "ship.md"}
    assert not WITH_MODEL.check("Blue Petrel keeps records for 7 years.", evidence).supported


def test_a_label_before_a_sentence_replaces_nothing_in_it():
    source = "A field party must call every 4 hours. The doctor checks in."
    assert WITH_MODEL.check("Check-ins: Parties must call every 4 hours.", source).supported


def test_a_row_is_read_under_a_header_in_another_passage():
    header = document("fleet.csv", "| Vehicle | Seats | Range (km) |")
    row = document("fleet.csv", "| Otter | 8 | 280 |", start=200, lead=header)
    assert WITH_MODEL.check("The Otter has a range of 280 km.", row).supported
    assert not WITH_MODEL.check("The Otter has a range of 280 miles.", row).supported
    assert not WITH_MODEL.check("The Otter has 280 seats.", row).supported


def test_a_translation_is_unchecked_unless_its_figures_are_wrong():
    source = [document("leave.md", "Staff receive 25 days of leave. It expires in March.")]
    right, wrong = (EXACT_ONLY.examine(f"员工每年有{days}天假期。", source) for days in (25, 35))
    assert (right.verdict, len(right.citations), wrong.verdict) == ("unchecked", 1, "unsupported")


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        ("twenty-five per cent", "25%", True),
        ("two hundred and five", "205", True),
        ("$2.1m", "2,100,000 dollars", True),
        ("1.8万年", "18,000 years", True),
        ("零下15摄氏度", "−15 °C", True),
        ("7 pm", "19:00", True),
        ("1.5 km", "1500 metres", True),
        ("百分之三十", "30 percent", True),
        ("a fifth of it", "20%", True),
        ("thirty (30) days", "30 days", True),
        ("two and a half years", "30 months", True),
        ("a quarter of a million dollars", "$250,000", True),
        ("15 °C", "-15 °C", False),
        ("5 business days", "5 days", False),
        ("version 3.1.4", "version 3.1.5", False),
    ],
)
def test_figures_are_compared_by_value(one, other, equal):
    [first], [second] = figures_in(one), figures_in(other)
    assert first.equals(second) is equal


@pytest.mark.parametrize(
    ("written", "exact", "fair"),
    [
        ("$1.2 billion", "$1,242 million", True),
        ("$1.3 billion", "$1,242 million", False),
        ("over a fifth of it", "22%", True),
        ("under a fifth of it", "22%", False),
        ("about 300 staff", "310 staff", True),
        ("300 staff", "310 staff", False),
        ("2 years", "18 months", False),
        ("2020", "2021", False),
    ],
)
def test_a_figure_may_be_rounded_as_far_as_its_wording_shows(written, exact, fair):
    [first], [second] = figures_in(written), figures_in(exact)
    assert first.rounds(second) is fair


def test_nothing_supports_nothing_and_a_huge_claim_is_refused():
    assert not EXACT_ONLY.check("", POLICY).supported
    assert not EXACT_ONLY.check("The depot is large.", []).supported
    with pytest.raises(UsageError, match="2,000 characters"):
        EXACT_ONLY.check("word " * 500, POLICY)


def test_any_text_gets_a_verdict_and_exact_citations():
    rng = random.Random(4)
    parts = [
        *POLICY.split(),
        *'\n|:;()"“”?.$-一万月😀İß',
        "\n- ",
        "\n| ",
        "1.2.3",
        "9" * 400,
        "n't",
        "not",
        "May",
    ]
    for _ in range(400):
        words = rng.choices(parts, k=rng.randint(1, 60))
        text = rng.choice([" ", ""]).join(words)
        claim = " ".join(rng.choice(parts) if rng.random() < 0.2 else word for word in words[:15])
        found = EXACT_ONLY.examine(claim[:2000], [Evidence(document="d", text=text)])
        assert 0 <= found.stance.supports <= 1 and found.reason
        assert all(text[c.start : c.end] == c.quote for c in found.citations)
