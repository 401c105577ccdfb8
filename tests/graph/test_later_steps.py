"""What a router's steps do to a built-in route's answer holds wherever that answer goes."""

import json

import pytest

from sourcebook import Parallel, Router, SourcebookError, Stop
from support.author import is_writing
from support.handbook import AMBIGUOUS, SIMPLE, THREE_PARTS, edit

NOTE = "Not legal advice."


def only(*steps):
    return Router(lambda state: "only", {"only": list(steps)})


def disclaim(state):
    return None if state.get("disclaimed") else {"answer": state["answer"] + NOTE, "disclaimed": True}


def redact(state):
    return {"answer": state["answer"].replace("140 euros", "XX")}


def shown(result):
    return json.dumps([result["answer"], result["payload"]["report"], result["payload"].get("changes")])


def test_a_refresh_repeats_the_later_steps_and_not_the_earlier(book, open_book, handbook):
    calls = []
    router = only(calls.append, only("auto", Parallel(lambda state: None, only(disclaim))))
    first = open_book(router=router).ask_with_trace(SIMPLE, thread_id="t")
    open_book().ask("How long must passwords be?", thread_id="t")
    for old, new in [("25 days", "28 days"), ("28 days", "30 days")]:
        edit(handbook / "leave.md", old, new)
        result = open_book(router=router).refresh("t", run_id=first["payload"]["run_id"])
        assert new in result["answer"] and result["answer"].count(NOTE) == 1
        assert result["payload"]["report"]["notes"] == [NOTE] and result["payload"]["changes"]
        assert result["payload"]["choices"] == first["payload"]["choices"]
    assert len(calls) == 1


def test_a_redacted_report_stays_redacted_and_only_its_stale_section_is_written(
    book, open_book, handbook, model
):
    routed = open_book(router=only("auto", redact), **model.settings)
    routed.ask(THREE_PARTS, thread_id="t")
    edit(handbook / "leave.md", "25 days", "28 days")
    del model.requests[:]
    result = routed.refresh("t")
    assert "28 days" in result["answer"] and "140 euros" not in shown(result)
    assert result["payload"]["changes"] == [] and sum(map(is_writing, model.requests)) == 1
    edit(handbook / "expenses.md", "140 euros", "175 euros")
    stale = book.outdated("t")
    assert stale["tasks"] and not stale["claims"]
    assert "140 euros" not in shown(routed.refresh("t"))


def test_a_later_step_can_stop_a_new_version(book, open_book, handbook):
    routed = open_book(router=only("auto", lambda state: Stop("No.") if "28" in state["answer"] else None))
    routed.ask(SIMPLE, thread_id="t")
    edit(handbook / "leave.md", "25 days", "28 days")
    assert routed.refresh("t")["answer"] == "No."
    edit(handbook / "leave.md", "28 days", "30 days")
    assert "30 days" in routed.refresh("t")["answer"]


def test_a_later_selector_may_send_a_new_version_down_another_route(book, open_book, handbook):
    def more(state):
        return {"query": "How long must passwords be?"}

    again = Router(lambda state: "more" if "28" in state["answer"] else [], {"more": [more, "quick"]})
    routed = open_book(router=only("quick", again, disclaim))
    routed.ask(SIMPLE, thread_id="t")
    edit(handbook / "leave.md", "25 days", "28 days")
    answer = routed.refresh("t")["answer"]
    assert "14 characters" in answer and "28 days" not in answer and answer.endswith(NOTE)


@pytest.mark.parametrize("cap", [10, 3000])
def test_going_on_past_a_cap_repeats_the_later_steps(book, open_book, model, cap):
    routed = open_book(router=only("research", redact, disclaim), **model.settings)
    first = routed.ask_with_trace(THREE_PARTS, thread_id="t", max_run_tokens=cap)
    assert first["payload"]["status"] == "partial"
    with pytest.raises(SourcebookError, match="same router"):
        book.resume("t", max_run_tokens=100_000, **model.settings)
    result = routed.resume("t", max_run_tokens=100_000)
    assert result["payload"]["status"] == "completed" and "140 euros" not in shown(result)
    assert "XX" in result["answer"] and result["answer"].count(NOTE) == 1


@pytest.mark.parametrize(
    "other",
    [None, only("auto"), only("auto", Parallel(redact)), only("auto", Parallel(disclaim), redact)],
)
def test_a_run_with_later_steps_does_not_go_on_without_them(book, open_book, handbook, other):
    routed = open_book(router=only("auto", Parallel(disclaim)))
    first = routed.ask_with_trace(SIMPLE, thread_id="t")
    routed.ask(AMBIGUOUS, thread_id="paused")
    edit(handbook / "leave.md", "25 days", "28 days")
    with pytest.raises(SourcebookError, match="same router"):
        open_book(router=other).refresh("t")
    with pytest.raises(SourcebookError, match="same router"):
        open_book(router=other).resume("paused", "Mercury Bank")
    assert book.show("t") == first
    grown = Router(lambda state: "new", {"only": ["auto", Parallel(disclaim)], "new": "chat"})
    assert open_book(router=grown).resume("paused", "Mercury Bank")["answer"].endswith(NOTE)
    assert open_book(router=grown).refresh("t")["answer"].endswith(NOTE)


def test_a_withheld_report_is_not_exported_as_an_empty_one(book, open_book):
    routed = open_book(router=only("quick", lambda state: {"answer": "Ask the desk."}))
    assert (
        routed.ask_with_trace("Which floor is the canteen on?", thread_id="t")["payload"]["status"]
        == "no_evidence"
    )
    with pytest.raises(SourcebookError, match="no report to export"):
        book.export("t", "report.html")


def test_a_keyword_route_refreshes_anywhere(book, open_book, handbook):
    open_book(routes=[{"keywords": ["leave"], "report_type": "long_document"}]).ask(SIMPLE, thread_id="t")
    for router, old, new in [(None, "25 days", "28 days"), (only("chat", disclaim), "28 days", "30 days")]:
        edit(handbook / "leave.md", old, new)
        answer = open_book(router=router).refresh("t")["answer"]
        assert new in answer and NOTE not in answer


def test_no_draft_is_sent_while_a_step_is_to_come(book, open_book, handbook):
    routed = open_book(router=only("auto", redact))
    routed.ask(THREE_PARTS, thread_id="t")
    edit(handbook / "leave.md", "25 days", "28 days")
    routed.refresh("t")
    assert not {"outline", "section"} & {event["type"] for event in book.events("t")}


@pytest.mark.parametrize("step", [disclaim, redact])
def test_the_cache_holds_the_answer_from_before_the_steps(book, open_book, step):
    routed = open_book(router=only("auto", step))
    first, second = routed.ask(THREE_PARTS), routed.ask_with_trace(THREE_PARTS)
    assert second["payload"]["cached"] and second["answer"] == first
    plain = book.ask_with_trace(THREE_PARTS)
    assert plain["payload"]["cached"] and "140 euros" in plain["answer"] and NOTE not in plain["answer"]


@pytest.mark.parametrize(("step", "mark"), [(disclaim, NOTE), (redact, "XX")])
def test_a_revision_must_pass_the_steps_that_its_report_did(book, open_book, step, mark):
    def desk(state):
        return "long" if "hotel" in state["query"] else "edit" if "section" in state["query"] else "plain"

    routed = open_book(
        router=Router(desk, {"long": ["research", step], "edit": ["auto", step], "plain": "auto"})
    )
    routed.ask(THREE_PARTS, thread_id="t")
    for asker in (book, routed):
        with pytest.raises(SourcebookError, match=f"would skip: {step.__name__}"):
            asker.ask("Make it shorter", thread_id="t")
    answer = routed.ask("Make section 1 shorter", thread_id="t")
    assert mark in answer and answer.count(NOTE) <= 1 and ("140 euros" in answer) == (step is disclaim)
