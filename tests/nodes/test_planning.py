import pytest

from sourcebook import SourcebookError
from support import author as model_says
from support.author import author, field
from support.handbook import AMBIGUOUS, SIMPLE, THREE_PARTS, statuses, task


def planning(model, *plans):
    """Have the model give these plans in turn, and then the last one for ever."""
    waiting = list(plans)

    def respond(request):
        if request.schema != "Understanding":
            return author(request)
        plan = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return author(request) | (plan if isinstance(plan, dict) else {"tasks": plan})

    model.respond = respond
    return lambda: [request for request in model.requests if request.schema == "Understanding"]


def test_a_term_with_two_meanings_pauses_and_the_answer_resumes_the_same_run(book):
    paused = book.ask_with_trace(AMBIGUOUS)["payload"]
    [pending] = paused["pending"]
    assert (paused["status"], pending["kind"]) == ("needs_clarification", "clarification")
    assert set(pending["data"]["choices"]) == {"Mercury Bank", "Mercury Project"}
    assert book.resume(paused["thread_id"])["payload"] == paused == book.show(paused["thread_id"])["payload"]
    result = book.resume(paused["thread_id"], "the bank")
    assert (result["payload"]["status"], result["payload"]["run_id"]) == ("completed", paused["run_id"])
    assert "payroll" in result["answer"] and "billing" not in result["answer"]


def test_assumptions_skip_the_pause(book):
    result = book.ask_with_trace(AMBIGUOUS, assumptions=["Mercury Project"])
    assert result["payload"]["planner"]["assumptions"] == ["Mercury Project"]
    assert "billing" in result["answer"]


def test_without_pausing_the_run_states_its_assumption_or_ends_with_its_questions(book):
    went_on = book.ask_with_trace(AMBIGUOUS, stop_on_clarification=False)["payload"]
    assert went_on["status"] == "completed" and went_on["planner"]["assumptions"]
    ended = book.ask_with_trace(AMBIGUOUS, stop_on_clarification=False, allow_unclarified_plan=False)
    assert (ended["payload"]["status"], ended["payload"]["pending"]) == ("needs_clarification", [])
    assert "Mercury Bank" in ended["answer"]


def test_a_model_may_ask_twice_at_most(book, model):
    planning(model, {"questions": ["Which year?"], "ambiguity": ["period"]})
    result = book.ask_with_trace(THREE_PARTS, thread_id="t", **model.settings)
    assert result["payload"]["planner"]["clarification"]["ambiguity_types"] == ["period"]
    assert book.resume("t", "this one", **model.settings)["payload"]["status"] == "needs_clarification"
    assert book.resume("t", "2026", **model.settings)["payload"]["status"] == "completed"


LEAVE, HOTEL, LAPTOP = (
    model_says.task(f"t{n}", f"{part}?") for n, part in enumerate(THREE_PARTS[:-1].split("? "))
)
GOOD = [LEAVE, HOTEL, LAPTOP]


@pytest.mark.parametrize(
    ("tasks", "fault"),
    [
        ([LEAVE | {"depends_on": ["t1"]}, HOTEL | {"depends_on": ["t0"]}, LAPTOP], "cycle"),
        ([LEAVE | {"depends_on": ["t9"]}, HOTEL, LAPTOP], "unknown task 't9'"),
        ([LEAVE, HOTEL | {"task_id": "t0"}, LAPTOP], "duplicate task id 't0'"),
        ([LEAVE | {"task_type": "divination"}, HOTEL, LAPTOP], "unknown type 'divination'"),
        ([*GOOD, LEAVE | {"task_id": "t3"}], "task 't3' repeats task 't0'"),
        ([LEAVE, HOTEL], "no task covers"),
        ([LEAVE | {"task_type": "web_search"}, HOTEL, LAPTOP], "needs `web`"),
    ],
)
def test_review_sends_a_faulty_plan_back(book, model, tasks, fault):
    asked = planning(model, tasks, GOOD)
    result = book.ask_with_trace(THREE_PARTS, **model.settings)
    assert [fault in field(request, "faults") for request in asked()] == [False, True]
    assert statuses(result) == {"t0": "completed", "t1": "completed", "t2": "completed"}


def test_a_plan_that_stays_invalid_is_rejected_or_trimmed(book, model):
    asked = planning(model, [LEAVE, HOTEL, LAPTOP | {"task_type": "divination"}])
    with pytest.raises(SourcebookError, match="divination") as raised:
        book.ask(THREE_PARTS, thread_id="t", **model.settings)
    assert (raised.value.node, raised.value.thread_id, len(asked())) == ("review", "t", 3)
    result = book.resume("t", strict_plan_signal=False, **model.settings)
    assert list(statuses(result)) == ["t0", "t1"]
    assert "divination" in result["answer"]


def test_a_plan_with_no_valid_task_is_rejected_too(book, model):
    planning(model, [LEAVE | {"task_type": "divination"}])
    with pytest.raises(SourcebookError, match="divination"):
        book.ask(THREE_PARTS, **model.settings)


@pytest.mark.parametrize(
    ("plan", "fault"),
    [
        ([task("a", "hybrid_search", ["a"])], "cycle"),
        ([task("a", "sql")], "unknown type 'sql'"),
        ([task("a", "custom")], "no registered"),
        ([task("a", "hybrid_search"), task("b", "reason", ["a"])], "'reason' task, which needs a chat model"),
        ([task("a", "tool")], "'tool' task, which needs a chat model"),
    ],
)
def test_a_users_plan_is_validated(book, plan, fault):
    with pytest.raises(SourcebookError, match=fault):
        book.ask(SIMPLE, plan=plan)


def test_a_users_plan_runs_as_written(book):
    plan = [task(f"t{n}", "hybrid_search", description=SIMPLE) for n in range(8)]
    result = book.ask_with_trace(THREE_PARTS, plan=plan)
    assert list(statuses(result)) == [t["task_id"] for t in plan]
    assert result["answer"].count("Employees receive 25 days") <= 2  # once, and perhaps in the summary


def test_a_plan_can_be_accepted_edited_or_rejected(book):
    for thread in ("accept", "edit", "reject"):
        paused = book.ask_with_trace(THREE_PARTS, approve=True, thread_id=thread)
        assert paused["payload"]["status"] == "awaiting_approval"
        assert set(statuses(paused).values()) == {"not_started"}
    criteria = paused["payload"]["planner"]["acceptance_criteria"]
    assert paused["payload"]["planner"]["problem_statement"] and len(criteria["completion_conditions"]) == 3

    assert "2 hours" in book.resume("accept", {"action": "accept"})["answer"]
    assert book.resume("reject", {"plan": {"action": "reject"}})["payload"]["status"] == "cancelled"
    for bad in (
        "maybe",
        {"action": "edit", "plan": [task("a", "hybrid_search", ["b"])]},
        {"other": "accept"},
    ):
        with pytest.raises(SourcebookError):
            book.resume("edit", bad)
    edited = book.resume(
        "edit", {"action": "edit", "plan": [task("mine", "hybrid_search", description=SIMPLE)]}
    )
    assert statuses(edited) == {"mine": "completed"}
    assert "25 days" in edited["answer"] and "2 hours" not in edited["answer"]
