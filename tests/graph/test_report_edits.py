"""Follow-ups that edit the last report."""

import pytest

from support.author import author
from support.handbook import THREE_PARTS, assert_exact, claims_of, edit

MESSAGE = "Add a section on passwords, drop section 2 and move section 3 to the top, and shorten the summary"
EDITS = [
    {"action": "add", "title": "Passwords", "instruction": "How long must passwords be?"},
    {"action": "drop", "sections": [2]},
    {"action": "move", "sections": [3], "before": 1},
    {"summary": True, "scale": 0.5},
]


def sections(result):
    found = {}
    for claim in claims_of(result):
        found.setdefault(claim["section_id"], []).append(claim["text"])
    return found


@pytest.fixture(params=["quotes", "model"])
def settings(request, model, handbook):
    """With enough to say about hotels for the report to have a summary in either mode."""
    cities = ["Oslo", "Rome", "Lima", "Doha", "Bern", "Kyiv"]
    more = "".join(
        f"Hotel stays in {city} are reimbursed up to {n} euros. " for n, city in enumerate(cities, 150)
    )
    edit(handbook / "expenses.md", "Receipts must", f"{more}Receipts must")
    return model.settings if request.param == "model" else {}


def follow_up(book, model, message, edits, settings):
    reply = {"kind": "revise", "question": message, "edits": edits}
    model.respond = lambda request: reply if request.schema == "FollowUp" else author(request)
    return book.ask_with_trace(message, thread_id="t", **settings)


def test_several_edits_give_the_whole_report_again(book, model, settings, handbook, tmp_path):
    before = book.ask_with_trace(THREE_PARTS, thread_id="t", **settings)
    after = follow_up(book, model, MESSAGE, EDITS, settings)
    old, new = sections(before), sections(after)
    assert [name for name in new if name != "abstract"] == ["s3", "s1", "added-1"]
    assert (new["s1"], new["s3"]) == (old["s1"], old["s3"]) and "14 characters" in new["added-1"][0]
    assert "euros" not in after["answer"] and "## Passwords" in after["answer"]
    assert {"added", "withdrawn"} <= {change["kind"] for change in after["payload"]["changes"]}
    assert_exact(book, after)
    book.export("t", tmp_path / "report.md")
    assert (tmp_path / "report.md").read_text() == after["answer"]

    edit(handbook / "security.md", "14 characters", "16 characters")
    assert "16 characters" in book.refresh("t", **settings)["answer"]
    versions = [book.show("t", version=number) for number in (1, 2, 3)]
    assert [each["payload"]["version"] for each in versions] == [1, 2, 3]
    assert [each["answer"] for each in versions[:2]] == [before["answer"], after["answer"]]


@pytest.mark.parametrize(("message", "scale"), [("Shorten the summary", 0.5), ("Drop the summary", 0)])
def test_only_the_summary_changes(book, model, settings, message, scale):
    old = sections(book.ask_with_trace(THREE_PARTS, thread_id="t", **settings))
    new = sections(follow_up(book, model, message, [{"summary": True, "scale": scale}], settings))
    shorter = new.pop("abstract", [])
    assert bool(shorter) == bool(scale) and len(shorter) < len(old.pop("abstract")) and new == old


def test_a_section_that_the_sources_cannot_fill_is_named_as_a_gap(book):
    old = sections(book.ask_with_trace(THREE_PARTS, thread_id="t"))
    result = book.ask_with_trace("Add a section on volcano insurance", thread_id="t")
    assert sections(result) == old and result["payload"]["report"]["gaps"] == ["volcano insurance"]
