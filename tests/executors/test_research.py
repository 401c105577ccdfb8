from support.handbook import SIMPLE, task
from support.libraries import write


def record_of(book, task_type, question):
    plan = [task("t", task_type, description=question)]
    result = book.ask_with_trace(
        question, plan=plan, auto_generate_report=False, reflection_allow_retry=False
    )
    return result["payload"]["execution_records"][0]


def calls(record, tool):
    return [call for call in record["tool_calls"] if call["tool"] == tool]


def test_deep_research_stops_when_nothing_is_missing(book):
    record = record_of(book, "deep_research", SIMPLE)
    assert len(calls(record, "search")) == 1
    assert [call["result"] for call in calls(record, "read")] == ["nothing is missing"]


def test_deep_research_searches_again_for_what_is_missing(open_book, tmp_path):
    files = {
        "a.md": "# Kestrel Lamp\n\nThe Kestrel Lamp was designed by Odile Marchetti.",
        "b.md": "# Odile Marchetti\n\nOdile Marchetti grew up in Trieste.",
    }
    book = open_book()
    book.add(write(tmp_path / "docs", files))
    record = record_of(book, "deep_research", "Which hometown, school and tutor shaped the lamp maker?")
    assert "Odile Marchetti" in calls(record, "read")[0]["result"]
    assert {item["name"] for item in record["evidence"]} == {"a.md", "b.md"}


def test_deep_research_gives_up_on_what_no_document_has(book):
    record = record_of(book, "deep_research", f"{SIMPLE} Which floor is the canteen on?")
    assert "canteen" in calls(record, "read")[0]["result"]
    assert record["status"] == "completed" and len(calls(record, "search")) == 2


def test_deeper_research_takes_each_part_as_a_branch_and_cross_checks(book):
    record = record_of(book, "deeper_research", f"{SIMPLE} How much is reimbursed for hotel stays?")
    (checked,) = calls(record, "cross_check")
    assert len(checked["arguments"]["branches"]) == 3 and calls(record, "hop")
    assert {"leave.md", "expenses.md"} <= {item["name"] for item in record["evidence"]}
