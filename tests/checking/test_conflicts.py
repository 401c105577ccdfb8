import pytest

from sourcebook.checking.conflicts import find_conflicts, superseded
from sourcebook.evidence import Claim
from support.checking import EXACT_ONLY, WITH_MODEL, document
from support.handbook import EXAMPLES


def conflicts_of(*evidence, checker=EXACT_ONLY):
    claim = Claim(text=evidence[0].text, verdict="quoted", citations=[evidence[0].cite()])
    return find_conflicts([claim], list(evidence), checker)


def between(first, second, titles=("Staff Handbook", "Onboarding FAQ"), checker=EXACT_ONLY):
    pair = document("a.md", first, titles[0]), document("b.md", second, titles[1])
    return [conflict.kind for conflict in conflicts_of(*pair, checker=checker)]


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("Employees receive 25 days of annual leave.", "Staff receive 20 days of annual leave.", "figure"),
        ("The notice period is 30 days.", "The notice period is two months.", "figure"),
        ("Unused leave expires on 31 March.", "Unused leave expires on 30 June.", "date"),
        ("Contractors may use the company car.", "Contractors may not use the company car.", "rule"),
        ("员工每年享有15天带薪年假。", "员工每年享有10天带薪年假。", "figure"),
    ],
)
def test_sources_that_disagree_are_found(first, second, kind):
    assert between(first, second) == [kind]


@pytest.mark.parametrize("checker", [EXACT_ONLY, WITH_MODEL], ids=["rules", "model"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Employees receive 25 days of annual leave.", "Contractors receive 10 days of annual leave."),
        (
            "Employees receive 25 days of annual leave.",
            "Part-time employees receive 12 days of annual leave.",
        ),
        ("Employees receive 25 days of annual leave.", "Employees receive 10 days of sick leave."),
        ("Evacuation flights take 2 days in summer.", "Evacuation flights take 10 days in winter."),
        ("Receipts are due within 48 hours.", "Receipts are due within 2 days."),
        ("Company revenue was $5 million in 2022.", "Company revenue was $7 million in 2023."),
        ("Channel 6 is kept for field parties.", "Channel 10 is kept for field parties."),
        ("Staff may use the company car.", "Staff may not use the company car if they are banned."),
    ],
)
def test_different_cases_are_no_conflict(first, second, checker):
    assert between(first, second, checker=checker) == []


@pytest.mark.parametrize(
    "titles",
    [
        ("Agreement with Skua Air", "Agreement with Blue Petrel"),
        ("Germany Expenses Policy", "France Expenses Policy"),
        ("Annual Report 2022", "Annual Report 2023"),
    ],
)
def test_documents_about_different_things_are_no_conflict(titles):
    assert (
        between("Invoices are payable within 30 days.", "Invoices are payable within 45 days.", titles) == []
    )


def test_the_current_side_leads_and_the_other_is_labelled():
    old = document("travel-2021.md", "A party must have 2 people.", "Travel Policy")
    new = document("travel-2025.md", "A party must have 3 people.", "Travel Policy")
    [conflict] = conflicts_of(old, new)
    assert [(side.text, side.superseded) for side in conflict.sides] == [(new.text, False), (old.text, True)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"name": "archive/leave.md"}, {"name": "leave.md"}),
        ({"name": "leave_DRAFT.docx"}, {"name": "pay.md"}),
        ({"name": "a.md", "title": "Leave Policy (draft)"}, {"name": "b.md", "title": "Leave Policy"}),
        ({"name": "spec-v1.9.md"}, {"name": "spec-v1.10.md"}),
        (
            {"name": "a.md", "title": "Fees", "date": "2021-01-01"},
            {"name": "b.md", "title": "Fees", "date": "2024-01-01"},
        ),
        ({"name": "a.md", "text": "This policy has been superseded."}, {"name": "b.md"}),
        (
            {"name": "a.md", "title": "Car Rules"},
            {"name": "b.md", "text": "This policy replaces the Car Rules."},
        ),
        ({"name": "差旅制度2020.md"}, {"name": "差旅制度2024.md"}),
    ],
)
def test_a_plainly_older_document_is_superseded(old, new):
    old, new = (document(**{"text": "Text."} | fields) for fields in (old, new))
    assert superseded([old, new]) == {old.document}


def test_age_or_a_word_alone_supersedes_nothing():
    evidence = [
        document("nfl.md", "Text.", "2019 NFL Draft"),
        document("archive-policy.md", "Records are archived after a year.", "Archive Policy"),
        document("old-town.md", "Text.", "Old Town"),
        document("r22.md", "Text.", "Annual Report 2022", date="2023-02-01"),
        document("r23.md", "Text.", "Annual Report 2023", date="2024-02-01"),
        document("1998.md", "Text.", "1998 World Cup"),
        document("2002.md", "Text.", "2002 World Cup"),
        document("germany/leave.md", "Text.", "Leave Policy", date="2020-01-01"),
        document("france/leave.md", "Text.", "Leave Policy", date="2024-01-01"),
    ]
    assert superseded(evidence) == set()


def test_of_many_versions_only_the_last_is_current():
    versions = [document(f"spec-v{number}.md", "Text.") for number in (3, 12, 1, 7)]
    assert {item.name for item in versions if item.document not in superseded(versions)} == {"spec-v12.md"}


def test_in_the_examples_only_the_two_travel_policies_disagree():
    paths = sorted(EXAMPLES.rglob("*.md"))
    texts = [path.read_text("utf-8").split("---\n\n", 1)[1] for path in paths]
    evidence = [
        document(str(path.relative_to(EXAMPLES)), text, text.splitlines()[0][2:])
        for path, text in zip(paths, texts, strict=True)
    ]
    claims = [Claim(text=item.text, verdict="quoted", citations=[item.cite()]) for item in evidence]
    conflicts = find_conflicts(claims, evidence, EXACT_ONLY)
    names = {tuple(side.citations[0].name for side in conflict.sides) for conflict in conflicts}
    assert names == {("field-travel.md", "archive/field-travel-2021.md")}
    shown = [" / ".join(side.text for side in conflict.sides) for conflict in conflicts]
    for new, old in [
        ("3 people", "2 people"),
        ("over 45 knots", "over 55 knots"),
        ("each person", "each vehicle"),
    ]:
        assert any(new in pair and old in pair for pair in shown)
