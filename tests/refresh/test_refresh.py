import shutil
from pathlib import Path

import pytest

from sourcebook import SourcebookError
from support.author import author, is_writing, sources
from support.handbook import EXAMPLES, SIMPLE, THREE_PARTS, assert_exact, claims_of, edit


@pytest.fixture(params=["quotes", "model"])
def live(request, open_book, model, handbook):
    book = open_book(**model.settings if request.param == "model" else {})
    book.add(handbook)
    return book


def texts(result, without=""):
    return [
        (c["section_id"], c["text"]) for c in claims_of(result) if not without or without not in c["text"]
    ]


def test_nothing_changed_costs_nothing(live, model):
    first = live.ask_with_trace(THREE_PARTS, thread_id="t")
    calls = len(model.requests)
    assert live.outdated("t") == {"claims": [], "tasks": {}}
    again = live.refresh("t")
    assert (again["answer"], again["payload"]["changes"], len(model.requests)) == (first["answer"], [], calls)


def test_an_edit_changes_its_claim_and_nothing_else(live, model, handbook):
    first = live.ask_with_trace(THREE_PARTS, thread_id="t")
    edit(handbook / "expenses.md", "140 euros", "175 euros")
    stale = live.outdated("t")
    assert all("140 euros" in claim["text"] for claim in stale["claims"]) and stale["claims"]
    del model.requests[:]
    events = []
    second = live.refresh("t", on_event=events.append)

    assert second["payload"]["version"] == 2 and "140 euros" not in second["answer"]
    for change in second["payload"]["changes"]:
        assert change["kind"] == "changed"
        assert "140 euros" in change["old"]["citations"][0]["quote"]
        assert "175 euros" in change["new"]["citations"][0]["quote"]
    assert second["payload"]["changes"]
    assert sorted(texts(second, without="euros")) == sorted(texts(first, without="euros"))
    assert len({e["data"]["task_id"] for e in events if e["type"] == "task_updated"}) == 1
    assert sum(map(is_writing, model.requests)) <= 1
    assert_exact(live, second)
    assert live.show("t", version=1) == first and live.show("t") == second
    assert live.outdated("t") == {"claims": [], "tasks": {}}


def test_a_model_that_drops_or_rewords_standing_sentences_changes_none_of_them(book, model, handbook):
    first = book.ask_with_trace("How much is reimbursed for hotel stays?", thread_id="t", **model.settings)
    edit(handbook / "expenses.md", "140 euros", "175 euros")

    def careless(request):
        if not is_writing(request):
            return author(request)
        [key] = [key for key, text in sources(request).items() if "175" in text]
        return f"Hotels are reimbursed up to 175 euros a night [{key}]. Submit receipts in 30 days [{key}]."

    model.respond = careless
    second = book.refresh("t", **model.settings)
    assert len(texts(first)) > 1 and texts(second, without="euros") == texts(first, without="euros")
    assert [change["kind"] for change in second["payload"]["changes"]] == ["changed"]
    assert_exact(book, second)


def test_text_that_moved_is_no_change(live, model, handbook):
    first = live.ask_with_trace(THREE_PARTS, thread_id="t")
    calls = len(model.requests)
    edit(
        handbook / "expenses.md", "## Hotels", "## Trains\n\nRail tickets are bought centrally.\n\n## Hotels"
    )
    (handbook / "security.md").rename(handbook / "it-security.md")
    second = live.refresh("t")
    assert (second["payload"]["changes"], texts(second), len(model.requests)) == ([], texts(first), calls)
    assert_exact(live, second)


def test_a_deleted_source_withdraws_its_claims(live, handbook):
    live.ask(THREE_PARTS, thread_id="t")
    (handbook / "security.md").unlink()
    result = live.refresh("t")
    withdrawn = [c["old"]["text"] for c in result["payload"]["changes"] if c["kind"] == "withdrawn"]
    assert any("2 hours" in text for text in withdrawn) and "2 hours" not in result["answer"]
    assert any("laptop" in gap for gap in result["payload"]["report"]["gaps"])
    assert "2 hours" in live.show("t", version=1)["answer"]


@pytest.mark.parametrize("rest", ["", f"{SIMPLE} "])
def test_a_new_source_fills_a_gap(live, handbook, rest):
    live.ask(f"{rest}Which floor is the canteen on?", thread_id="t")
    (handbook / "canteen.md").write_text("# Canteen\n\nThe canteen is on the third floor of the building.\n")
    result = live.refresh("t")
    assert any(
        c["kind"] == "added" and "third floor" in c["new"]["text"] for c in result["payload"]["changes"]
    )
    assert (result["payload"]["status"], result["payload"]["report"]["gaps"]) == ("completed", [])


def test_a_cached_or_earlier_run_can_be_refreshed(book, handbook):
    book.ask(SIMPLE, thread_id="first")
    cached = book.ask_with_trace(SIMPLE, thread_id="t")["payload"]
    book.delete("first")
    book.ask("How long must passwords be?", thread_id="t")
    edit(handbook / "leave.md", "25 days", "28 days")
    assert cached["cached"] and "28 days" in book.refresh("t", run_id=cached["run_id"])["answer"]
    assert "14 characters" in book.show("t")["answer"]


def test_small_talk_and_a_pause_cannot_be_refreshed(book):
    book.ask("Hello", thread_id="chat")
    book.ask(SIMPLE, thread_id="paused", approve=True)
    with pytest.raises(SourcebookError, match="no report"):
        book.refresh("chat")
    with pytest.raises(SourcebookError, match="unfinished"):
        book.refresh("paused")


def test_a_sentence_added_beside_a_quote_is_added_and_displaces_nothing(live, handbook):
    first = live.ask_with_trace(THREE_PARTS, thread_id="t")
    edit(
        handbook / "expenses.md",
        "## Flights",
        "Guest houses are excluded until further notice.\n\n## Flights",
    )
    assert live.outdated("t")["tasks"]
    second = live.refresh("t")
    assert [(c["kind"], c["new"]["text"]) for c in second["payload"]["changes"]] == [
        ("added", "Guest houses are excluded until further notice.")
    ]
    assert texts(second, without="Guest") == texts(first)


@pytest.mark.slow
def test_one_edit_in_a_long_brief_is_one_change(open_book):
    documents = shutil.copytree(EXAMPLES, Path("station"))
    book = open_book(local_models=True)
    first = book.ask_with_trace("Write a report on field travel", sources=[documents], thread_id="t")
    edit(documents / "field-travel.md", "sleeps 6 people", "sleeps 9 people")
    second = book.refresh("t")
    assert [change["kind"] for change in second["payload"]["changes"]] == ["changed"]
    assert texts(second, without="sleeps") == texts(first, without="sleeps")


def test_a_folder_that_cannot_be_reached_is_not_called_up_to_date(book, handbook):
    book.ask(SIMPLE, thread_id="t")
    shutil.rmtree(handbook)
    for call in (book.outdated, book.refresh):
        with pytest.raises(SourcebookError, match=r"Cannot compare the report with .*handbook"):
            call("t")


def test_an_old_inference_is_not_put_back_where_text_is_written_again(book, model, handbook):
    def inferring(request):
        reply = author(request)
        return reply if request.schema else f"{reply} So long holidays are best [inference]."

    model.respond = inferring
    first = book.ask_with_trace(THREE_PARTS, thread_id="t", **model.settings)
    stale = {name for name, text in texts(first) if "25 days" in text}
    assert "abstract" in stale and stale <= {name for name, text in texts(first) if "holidays" in text}
    edit(handbook / "leave.md", "25 days", "28 days")
    model.respond = author
    second = book.refresh("t", **model.settings)
    assert not stale & {name for name, text in texts(second) if "holidays" in text}
