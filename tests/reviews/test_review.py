import pytest

from sourcebook import Router
from sourcebook.errors import UsageError
from sourcebook.reviews import columns
from support.handbook import EXAMPLES, task
from support.leases import (
    COLUMNS,
    LAW,
    NOTICE,
    RENT,
    SUBLET,
    assert_quotes_are_exact,
    cells,
    cells_read,
    lease,
    values,
)
from support.libraries import write


def test_every_document_gets_typed_cells_with_exact_quotes(open_book, leases):
    book, events = open_book(), []
    (leases / "torn.pdf").write_bytes(b"%PDF-1.7 not really")
    result = book.review(COLUMNS, sources=[leases], on_event=events.append)
    assert (result["payload"]["status"], result["payload"]["route"]) == ("completed", "review")
    assert [list(values(result, column).values()) for column in COLUMNS] == [
        ["Ohio", "Delaware", "not_found", "unreadable"],
        ["$1,200", "$950", "$14,000", "unreadable"],
        ["30 days", "6 months", "2 weeks", "unreadable"],
        ["yes", "no", "not_found", "unreadable"],
    ]
    assert cells(result, NOTICE)["cedar.md"]["number"] == 14
    assert_quotes_are_exact(book, result)
    assert "Delaware [5]" in result["answer"] and "“The rent is $950 for each month.”" in result["answer"]
    streamed = [row for event in events if event["type"] == "review_rows" for row in event["data"]["rows"]]
    assert [row["pending"] for row in streamed if row["index"] == 0] == [[0, 1, 2, 3], []]


def test_the_local_models_read_other_words_and_pick_among_figures(open_book):
    asked = ["Which law governs?", "How soon must we pay an invoice?", "Is there a right to audit?"]
    result = open_book(local_models=True).review(asked, sources=[EXAMPLES / "contracts"])
    assert values(result, asked[0])["shipping.md"] == "Erewhon"
    assert values(result, asked[1])["shipping.md"] == "45 days"
    assert values(result, asked[2]) == {
        "air-services.md": "yes",
        "provisions.md": "not_found",
        "shipping.md": "yes",
    }


def test_only_new_cells_are_worked_out(reviewed, leases):
    assert cells_read(reviewed.review([*COLUMNS, "Premises"], thread_id="t")) == 3
    write(leases, {"damson.md": lease("Damson")})
    assert cells_read(reviewed.review(COLUMNS, sources=[leases], thread_id="t")) == 4
    added = reviewed.ask_with_trace("Add a column for the yard", thread_id="t")
    assert (cells_read(added), len(added["payload"]["table"]["columns"])) == (4, 5)


def test_a_refresh_reads_what_changed_and_lists_the_cells(reviewed, leases):
    assert reviewed.refresh("t")["payload"]["changes"] == []
    write(leases, {"alder.md": lease("Alder", rent="$1,300"), "damson.md": lease("Damson")})
    (leases / "birch.md").rename(leases / "beech.md")
    (leases / "cedar.md").unlink()
    result = reviewed.refresh("t")
    changes = [(c["kind"], c["name"].rpartition("/")[2], c["column"]) for c in result["payload"]["changes"]]
    assert changes == [
        ("changed", "alder.md", RENT),
        *(("added", "damson.md", column) for column in COLUMNS),
        *(("withdrawn", "cedar.md", column) for column in COLUMNS),
    ]
    assert (cells_read(result), values(result, RENT)["alder.md"]) == (8, "$1,300")
    assert values(reviewed.show("t", version=1), RENT)["alder.md"] == "$1,200"
    assert_quotes_are_exact(reviewed, result)


def test_a_message_becomes_a_review(open_book, leases):
    book = open_book()
    result = book.ask_with_trace("For each lease give the rent and the governing law", sources=[leases])
    assert values(result, RENT)["birch.md"] == "$950" and values(result, LAW)["birch.md"] == "Delaware"
    for _ in ("worked out", "from the cache"):
        lacking = book.ask_with_trace("Which leases lack a subletting clause?")
        assert [row["cells"][0]["outcome"] for row in lacking["payload"]["table"]["rows"]][2] == "not_found"


def test_a_review_is_a_task_type_of_any_plan(open_book, leases):
    plan = [
        task("a", "review", parameters={"columns": [RENT]}),
        task("b", "hybrid_search", description="Who lets the Alder yard?"),
    ]
    result = open_book().ask_with_trace("The leases", sources=[leases], plan=plan)
    assert values(result, RENT)["cedar.md"] == "$14,000" and result["payload"]["report"]["claims"]


@pytest.mark.parametrize(
    ("question", "matching"),
    [
        ("which of these are under Delaware law?", ["birch"]),
        ("Which are under Texas law?", []),
        ("Which of them are not under Delaware law?", ["alder"]),
        ("How many have a notice period of more than three weeks?", ["alder", "birch"]),
        ("which has the highest rent", ["cedar"]),
        ("Which of these don't allow the tenant to sublet?", ["birch", "cedar"]),
        ("Which of these have no governing law?", ["cedar"]),
        ("Which of these have rent under $2,000 and are under Ohio law?", ["alder"]),
    ],
)
def test_a_follow_up_is_answered_from_the_table(reviewed, question, matching):
    result = reviewed.ask_with_trace(question, thread_id="t")
    assert [name for name in ("alder", "birch", "cedar") if name in result["answer"]] == matching
    assert f"{len(matching)} of the review's 3" in result["answer"]
    assert result["payload"]["execution_records"] == []


def test_a_follow_up_that_the_table_cannot_answer_adds_a_column(reviewed):
    result = reviewed.ask_with_trace("Which of these mention a yard?", thread_id="t")
    assert set(values(result, "Yard").values()) == {"yes"}
    ordinary = reviewed.ask_with_trace("What is the rent of the Birch building?", thread_id="t")
    assert "$950" in ordinary["answer"] and "table" not in ordinary["payload"]


def test_a_timeout_gives_what_was_read_and_a_resume_goes_on(open_book, leases):
    book = open_book()
    stopped = book.review(COLUMNS, sources=[leases], thread_id="t", timeout=0.001)
    assert stopped["payload"]["status"] == "partial" and "timeout" in stopped["answer"]
    assert values(book.resume("t", timeout=600), SUBLET)["birch.md"] == "no"


def test_a_router_that_redacts_the_answer_withholds_the_table(open_book, leases):
    def redact(state):
        return {"answer": "Withheld."}

    events = []
    router = Router(lambda state: "all", {"all": ["auto", redact]})
    result = open_book(router=router).review(COLUMNS, sources=[leases], on_event=events.append)
    assert result["answer"] == "Withheld." and "Delaware" not in repr([result, events])


def test_refusals(open_book, leases, tmp_path, monkeypatch):
    book = open_book()
    for given, message in [
        ([], "at least one column"),
        ([" "], "column is empty"),
        ([{"question": "Rent", "kind": "money"}], "no kind of column"),
        ([f"Item {number}" for number in range(101)], "limit is 100"),
        (["Rent"], "no documents to review"),
    ]:
        with pytest.raises(UsageError, match=message):
            book.review(given)
    monkeypatch.setattr(columns, "MAX_CELLS", 11)
    with pytest.raises(UsageError, match="make 12 cells, and the limit is 11"):
        book.review(COLUMNS, sources=[leases])
