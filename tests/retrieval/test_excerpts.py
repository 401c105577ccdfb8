import pytest

from sourcebook import Evidence
from sourcebook.reasoning.quotes.titles import title_of
from sourcebook.reasoning.quotes.writing import as_claims, within_budget
from sourcebook.retrieval.excerpts import excerpts_of, is_quotable
from sourcebook.retrieval.selection import repeats


def passage(text, **more):
    return Evidence(document="rules.md", text=text, **more)


def quoting(text, words):
    """What is written when the sentence with these words is chosen."""
    chosen = next(excerpt for excerpt in excerpts_of(passage(text)) if words in excerpt.text)
    claims = as_claims(within_budget([chosen], 100), "s1")
    assert all(text[c.start : c.end] == claim.text for claim in claims for c in claim.citations)
    return [claim.text for claim in claims]


@pytest.mark.parametrize(
    ("text", "words", "quoted"),
    [
        ("Bring these:\n\n- a tent\n- a stove", "stove", ["Bring these:", "a stove"]),
        (
            "We may end it if:\n\n(a) rent is late;\n\n(b) you move.",
            "move",
            ["We may end it if:", "you move."],
        ),
        ("A claim must\n\n- be signed\n- give a date", "date", ["A claim must", "give a date"]),
        ("| Hut | Beds |\n| Skua | 6 |\n| Tern | 4 |", "Tern", ["| Hut | Beds |", "| Tern | 4 |"]),
        ("Doors lock. The boat is red. It seats six.", "seats", ["The boat is red.", "It seats six."]),
        ("The boat is red. This policy ends in May.", "May", ["This policy ends in May."]),
        ("Store it at -30 °C. Everyone carries a spare.", "spare", ["Everyone carries a spare."]),
        ("冷库很大。该冷库每年检修。", "检修", ["冷库很大。", "该冷库每年检修。"]),
    ],
)
def test_a_quote_brings_what_it_needs_to_stand_alone(text, words, quoted):
    assert quoting(text, words) == quoted


@pytest.mark.parametrize(
    "text",
    [
        "For more information, see our help pages.",
        "Last updated: June 2025",
        "Are you new here? Or maybe you have come back after a long time away.",
        "Data Subject Rights and Other Legal Notices Abroad",
        "Can I appeal against the decision?",
        "{% data reusables.policies.notice %} applies to all of our users.",
        "```\nthe code prints a long line of text.\n```",
        "## A heading that runs to many more than seven words",
    ],
)
def test_labels_pointers_and_markup_are_not_quoted(text):
    assert not any(map(is_quotable, excerpts_of(passage(text))))


def test_another_figure_is_another_point():
    said = [{"parti", "must", "call", "radio", "room", "everi", "4", "hour"}]
    assert repeats("The party must call the radio room every 4 hours.", said)
    assert not repeats("The party must call the radio room every 6 hours.", said)


LEADING = [
    passage("Book early.", title="Travel", headings=["2.1 Booking a flight"]),
    passage("Cheap hotels only.", title="Expenses", headings=["Hotels", "Overview"]),
]
LONG = "How far ahead must a long flight be booked, and how much is a hotel in a capital allowed to cost?"


@pytest.mark.parametrize(
    ("question", "leading", "title"),
    [
        ("Which contracts lack an audit clause?", LEADING, "Which contracts lack an audit clause?"),
        ("Write a short report on fuel spills.", LEADING, "Fuel spills"),
        (f"I am going abroad next month. {LONG}", LEADING, "I am going abroad next month"),
        (LONG, LEADING, "Findings"),
        (
            LONG.replace("long", "charter"),
            [passage("Charter flights vary.", title=t) for t in "AB"],
            "Charter flight",
        ),
        (LONG, LEADING[:1], "Travel"),
    ],
)
def test_a_title_names_the_subject(question, leading, title):
    assert title_of(question, leading) == title


def test_a_doubtful_report_is_not_named_after_a_stray_passage():
    assert title_of(LONG, LEADING, doubtful=True) == "Findings"
    assert title_of(LONG, [*LEADING, LEADING[0]], doubtful=True) == "Travel"
