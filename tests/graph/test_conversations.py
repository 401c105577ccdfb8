import time

import pytest

from sourcebook import SourcebookError
from support.author import author, field
from support.handbook import SIMPLE, THREE_PARTS, claims_of, edit


def sections(result):
    return [
        [c["text"] for c in claims_of(result) if c["section_id"] == s["section_id"]]
        for s in result["payload"]["report"]["sections"]
    ]


def test_a_follow_up_is_understood_on_its_thread_only(book):
    book.ask(SIMPLE, thread_id="t")
    result = book.ask_with_trace("and for contractors?", thread_id="t")
    assert "annual leave" in result["payload"]["planner"]["refined_query"]
    assert "Contractors receive no annual leave" in result["answer"]
    other = book.ask_with_trace("and for contractors?", thread_id="other")
    assert "annual leave" not in other["payload"]["planner"]["refined_query"]


def test_a_follow_up_keeps_the_scope_and_reuses_evidence(book, handbook, model):
    follow_up = {"kind": "follow_up", "question": "When does unused annual leave expire?"}
    model.respond = lambda request: follow_up if request.schema == "FollowUp" else author(request)
    book.ask(SIMPLE, thread_id="t", sources=[handbook / "leave.md"], **model.settings)
    result = book.ask_with_trace("when does it run out?", thread_id="t", **model.settings)
    assert "31 March" in result["answer"] and result["payload"]["report"]["searched"]["documents"] == 1
    assert result["payload"]["execution_records"][0]["tool_calls"][0]["tool"] == "earlier_evidence"


@pytest.mark.parametrize("mode", ["quotes", "model"])
def test_one_section_is_made_shorter_and_the_others_stay(book, handbook, model, mode):
    more = " ".join(
        f"Hotel stays in {city} are reimbursed up to {n} euros a night, with breakfast and taxes."
        for n, city in enumerate(["Oslo", "Rome", "Lima", "Doha"], 150)
    )
    edit(handbook / "expenses.md", "Receipts must", f"{more} Receipts must")
    revision = {"kind": "revise", "question": "", "edits": [{"sections": [2], "scale": 0.3}]}
    model.respond = lambda request: revision if request.schema == "FollowUp" else author(request)
    settings = model.settings if mode == "model" else {}
    before = book.ask_with_trace(THREE_PARTS, thread_id="t", sources=[handbook], **settings)
    events = []
    after = book.ask_with_trace("make section 2 shorter", thread_id="t", on_event=events.append, **settings)
    assert 0 < len(sections(after)[1]) < len(sections(before)[1])
    assert sections(after)[::2] == sections(before)[::2]
    assert not any(event["type"].startswith("task_") for event in events)
    assert book.show("t", run_id=before["payload"]["run_id"]) == before


def test_a_long_history_is_condensed(book, model):
    for number in range(16):
        book.ask(f"{SIMPLE} (take {number})", thread_id="t")
    book.ask("How long must passwords be?", thread_id="t", **model.settings)
    earlier = field(model.requests[0], "earlier")
    assert (earlier.count("Q: "), earlier.count("A: ")) == (12, 2)
    assert len(book.runs("t")) == 17


def test_a_thread_keeps_its_events_in_order(book):
    heard = []
    book.ask(SIMPLE, thread_id="t", on_event=heard.append)
    book.ask("Thanks!", thread_id="t", on_event=heard.append)
    assert book.events("t") == heard and [event["seq"] for event in heard] == list(range(1, len(heard) + 1))
    kinds = {
        "question",
        "thinking_step",
        "task_created",
        "task_updated",
        "intermediate_result",
        "final_response",
    }
    assert kinds <= {event["type"] for event in heard}
    assert book.events("t", after=3) == heard[3:]


def test_delete_removes_all_of_one_thread_and_gives_the_space_back(book, tmp_path):
    def stored():
        return b"".join(path.read_bytes() for path in (tmp_path / "home").glob("threads.db*"))

    book.ask(SIMPLE, thread_id="kept")
    book.ask(f"{THREE_PARTS} And what of Xanthippe?", thread_id="gone")
    size = len(stored())
    book.delete("gone")
    assert b"Xanthippe" not in stored() and len(stored()) < size / 2
    assert [run["thread_id"] for run in book.runs()] == ["kept"]
    for call in (book.show, book.resume, book.delete, book.refresh):
        with pytest.raises(SourcebookError, match="no thread 'gone'"):
            call("gone")


def test_idle_threads_expire_only_by_the_setting(book, open_book):
    book.ask("Hello", thread_id="old")
    time.sleep(0.01)
    assert len(open_book().runs()) == len(open_book(thread_ttl_days=1).runs()) == 1
    assert open_book(thread_ttl_days=1e-8).runs() == []


def test_memory_holds_only_what_was_asked_for(book, model):
    book.ask(SIMPLE)
    assert book.memories() == []
    book.ask("Remember that PTO means annual leave.")
    note = book.remember("Write reports in German")
    result = book.ask_with_trace("How many days of PTO do employees receive?")
    assert "25 days" in result["answer"] and result["payload"]["report"]["language"] == "de"
    book.ask(SIMPLE, **model.settings)
    assert "German" in field(model.requests[0], "preferences")
    book.forget(note["id"])
    assert [m["text"] for m in book.memories()] == ["PTO means annual leave."]
    book.forget()
    assert book.memories() == []


def test_a_follow_up_stays_in_its_questions_library(open_book, handbook):
    open_book(library="people").ask(SIMPLE, sources=[handbook / "leave.md"], thread_id="t")
    assert "Contractors receive no annual leave" in open_book().ask("And for contractors?", thread_id="t")


@pytest.mark.parametrize("named_for", ["the book", "the question"])
def test_a_follow_up_that_names_the_default_library_searches_it(open_book, handbook, named_for):
    open_book(library="people").ask(SIMPLE, sources=[handbook / "leave.md"], thread_id="t")
    (handbook / "agency.md").write_text("# Agency\n\nContractors receive 5 days of annual leave.\n")
    open_book().add(handbook / "agency.md")
    opened, asked = ({"library": "default"}, {}) if named_for == "the book" else ({}, {"library": "default"})
    assert "5 days" in open_book(**opened).ask("And for contractors?", thread_id="t", **asked)
    assert open_book().runs("t")[0]["library"] == "default"


def test_a_refused_revision_does_not_hide_the_report(book):
    report = book.ask_with_trace(THREE_PARTS, thread_id="t")
    with pytest.raises(SourcebookError, match="no section 9"):
        book.ask("Make section 9 shorter", thread_id="t")
    assert book.show("t") == report
