import random

import pytest

from sourcebook import Evidence
from sourcebook.checking.figures import figures_in
from sourcebook.errors import UsageError
from support.checking import BY_RULES, WITH_MODEL, document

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
both = pytest.mark.parametrize("checker", [BY_RULES, WITH_MODEL], ids=["rules", "model"])


@both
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
        "仓库最多能存放九百吨货物。",
        "李文博于2018年创立了仓库。",
        "不得在仓库内吸烟。",
    ],
)
def test_a_true_rewording_is_supported(checker, claim):
    verdict = checker.check(claim, POLICY)
    assert verdict.supported and verdict.score >= 0.5, verdict.reason


@both
@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("The depot holds at most 950 pallets.", "900, not 950"),
        ("The depot holds at least 900 pallets.", "limit"),
        ("The foreman pays each driver within 48 days.", "48 hours, not 48 days"),
        ("Norvik Freight bought Halden Depot for €3.4 million.", "€3.4 million"),
        ("Norvik Freight bought Halden Depot for $3.4 billion.", "$3.4 billion"),
        ("Norvik Freight bought Halden Depot on 4 June 2019.", "May, not June"),
        ("The auditor visits every Friday.", "Monday"),
        ("Norvik Freight bought Halden Depot from Anna Lund.", "Lund"),
        ("Halden Depot bought Norvik Freight from Anna Berg.", "other way round"),
        ("Norvik Freight was bought by Halden Depot.", "other way round"),
        ("The auditor pays each driver within 48 hours.", "foreman"),
        ("The foreman may pay each driver within 48 hours, unless the cargo is damaged.", "damaged"),
        ("The foreman does not pay each driver within 48 hours.", "not"),
        ("Drivers may drink in the yard.", "denies"),
        ("Visitors may photograph the cargo.", "denies"),
        ("Photograph the cargo.", "denies"),
        ("Drivers can sleep in the cab.", "denies"),
        ("Sledges need sea ice 30 cm thick.", "45 cm"),
        ("The Heron has a range of 280 km.", "120 km"),
        ("The colour of the Heron is green.", "green"),
        ("The depot holds at most 900 pallets and is guarded by dogs.", "guarded by dogs"),
        ('The auditor visits "every single Monday".', "words"),
        ("The auditor visits every Monday (depot.example/audit).", "address"),
        ("仓库最多可存放800吨货物。", "900吨"),
        ("仓库于2018年由王志强创办。", "王志强"),
        ("甲方应在10个工作日内向乙方支付货款。", ""),
        ("仓库内允许吸烟。", "denies"),
        ("仓库最多可存放900吨货物，并提供免费运输服务。", "免费运输"),
    ],
)
def test_an_error_is_caught_and_named(checker, claim, reason):
    verdict = checker.check(claim, POLICY)
    assert not verdict.supported and verdict.score < 0.5
    assert reason in verdict.reason


def test_entailment_knows_synonyms_and_opposites_that_the_rules_do_not():
    source = "The museum shuts its doors at dusk. The new drug made the patients' symptoms milder."
    assert WITH_MODEL.check("The museum closes at dusk.", source).supported
    assert not BY_RULES.check("The museum closes at dusk.", source).supported
    assert not WITH_MODEL.check("The new drug made the patients' symptoms harsher.", source).supported


def test_words_picked_from_unrelated_sentences_support_nothing():
    source = (
        "Waste heat warms the hall.\n\nThe sky is clear.\n\nRations are packed.\n\nIt is far.\n\nSocks dry."
    )
    assert not BY_RULES.check("Pack warm socks.", source).supported


def test_only_the_needed_sentences_are_cited_at_their_exact_place():
    item = document("depot.md", POLICY, start=100)
    found = BY_RULES.examine(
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
    [citation] = BY_RULES.examine("The tenant cleans the windows monthly.", [document("a", text)]).citations
    assert citation.quote == (text if whole else first)


def test_a_name_that_the_title_gives_needs_no_citation_of_its_own():
    evidence = [
        document("air.md", "The Supplier shall keep records for 7 years.", "Agreement with Skua Air"),
        document("ship.md", "The Supplier shall keep records for 5 years.", "Agreement with Blue Petrel"),
        document("medical.md", "Skua Air flies in winter."),
    ]
    found = BY_RULES.examine("Skua Air keeps records for 7 years, and Blue Petrel for 5 years.", evidence)
    assert found.supported and {c.name for c in found.citations} == {"air.md", "ship.md"}
    assert not BY_RULES.check("Blue Petrel keeps records for 7 years.", evidence).supported


@both
def test_a_label_before_a_sentence_replaces_nothing_in_it(checker):
    source = "A field party must call every 4 hours. The doctor checks in."
    assert checker.check("Check-ins: Parties must call every 4 hours.", source).supported


def test_a_row_is_read_under_a_header_in_another_passage():
    header = document("fleet.csv", "| Vehicle | Seats | Range (km) |")
    row = document("fleet.csv", "| Otter | 8 | 280 |", start=200, lead=header)
    assert BY_RULES.check("The Otter has a range of 280 km.", row).supported
    assert not BY_RULES.check("The Otter has a range of 280 miles.", row).supported
    assert not BY_RULES.check("The Otter has 280 seats.", row).supported


def test_a_translation_is_doubtful_unless_its_figures_are_wrong():
    source = [document("leave.md", "Staff receive 25 days of leave. It expires in March.")]
    right, wrong = (BY_RULES.examine(f"员工每年有{days}天假期。", source) for days in (25, 35))
    assert (right.supported, right.doubtful, len(right.citations)) == (False, True, 1)
    assert (wrong.supported, wrong.doubtful) == (False, False)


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
        ("15 °C", "-15 °C", False),
        ("5 business days", "5 days", False),
        ("version 3.1.4", "version 3.1.5", False),
    ],
)
def test_figures_are_compared_by_value(one, other, equal):
    [first], [second] = figures_in(one), figures_in(other)
    assert first.equals(second) is equal


def test_nothing_supports_nothing_and_a_huge_claim_is_refused():
    assert not BY_RULES.check("", POLICY).supported
    assert not BY_RULES.check("The depot is large.", []).supported
    with pytest.raises(UsageError, match="2,000 characters"):
        BY_RULES.check("word " * 500, POLICY)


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
        found = BY_RULES.examine(claim[:2000], [Evidence(document="d", text=text)])
        assert 0 <= found.score <= 1 and found.reason
        assert all(text[c.start : c.end] == c.quote for c in found.citations)
