import asyncio

import pytest

from sourcebook import Parallel, Router, SourcebookError, Stop
from support.handbook import AMBIGUOUS, SIMPLE


def only(*steps):
    return Router(lambda state: "only", {"only": list(steps)})


def noting(name):
    def step(state):
        return {"trail": [*state.get("trail", []), name]}

    return step


def trail(state):
    return {"answer": " ".join(state["trail"])}


def test_choices_and_steps_run_in_order_each_seeing_the_last(open_book):
    async def both(state):
        return ["second", "first", "end"]

    inner = Router(
        lambda state: "x" if state["trail"] == ["c"] else "y", {"x": noting("x"), "y": noting("y")}, "inner"
    )
    router = Router(
        both, {"first": [noting("a"), noting("b")], "second": [noting("c"), inner], "end": trail}, "outer"
    )
    book, events = open_book(router=router), []
    result = book.ask_with_trace("anything", thread_id="t", on_event=events.append)
    assert (result["answer"], result["payload"]["status"]) == ("c x a b", "completed")
    steps = [event["data"] for event in events if event["type"] == "thinking_step"]
    assert [s["choices"] for s in steps if "router" in s] == [["second", "first", "end"], ["x"]]
    assert sum("step" in s for s in steps) == 5
    assert {"outer", "inner", "trail"} <= set(book.graph.get_graph().nodes)
    assert book.ask("again", thread_id="t") == "c x a b"


def test_steps_come_before_and_after_a_built_in_route_and_survive_its_pause(open_book, handbook):
    router = only(
        lambda state: {"sources": [str(handbook)]},
        "auto",
        lambda state: {"answer": state["answer"] + "Seen."},
    )
    assert open_book(router=router).ask_with_trace(AMBIGUOUS, thread_id="t")["payload"]["pending"]
    answer = open_book(router=router).resume("t", "Mercury Bank")["answer"]
    assert "payroll" in answer and answer.count("Seen.") == 1


@pytest.mark.parametrize("route", ["chat", "quick", "research"])
def test_a_built_in_route_can_be_forced(book, open_book, route):
    assert open_book(router=only(route)).ask_with_trace(SIMPLE)["payload"]["route"] == route


def test_parallel_steps_overlap_and_their_writes_meet(open_book):
    barrier = asyncio.Barrier(2)

    def meeting(name):
        async def step(state):
            await asyncio.wait_for(barrier.wait(), 10)
            return {name: name.upper()}

        return step

    nested = only(
        lambda state: {"c": state["b"] + "C"},
        Parallel(lambda state: {"d": state["c"] + "D"}, lambda state: None),
    )
    router = only(
        Parallel(meeting("a"), [meeting("b"), nested]), lambda state: {"answer": state["a"] + state["d"]}
    )
    assert open_book(router=router).ask("anything") == "ABCD"


def test_a_slow_parallel_step_holds_up_no_other_lane_and_runs_once(open_book):
    reached, calls = asyncio.Event(), []

    async def slow(state):
        calls.append("slow")
        await asyncio.wait_for(reached.wait(), 30)
        return {"answer": "met"}

    async def last(state):
        reached.set()

    router = only(Parallel(slow, [noting("a"), only(noting("b"), last)]))
    assert (open_book(router=router).ask("anything"), calls) == ("met", ["slow"])


def test_two_parallel_steps_writing_one_field_are_named(open_book):
    def left(state):
        return {"score": 1}

    def right(state):
        return {"score": 2}

    with pytest.raises(SourcebookError, match="'left' and 'right' both write 'score'"):
        open_book(router=only(Parallel(left, right))).ask("anything")


def test_stop_ends_the_run_at_once_from_any_depth(open_book):
    ran = []

    async def never_ends(state):
        await asyncio.Future()

    deep = only(
        Parallel([never_ends, ran.append], only(lambda state: Stop("Ask the legal team."), ran.append)),
        ran.append,
    )
    result = open_book(router=only(deep, ran.append, "research")).ask_with_trace("lawsuit")
    assert (result["answer"], result["payload"]["status"], ran) == ("Ask the legal team.", "stopped", [])


def test_an_empty_selection_ends_cleanly_and_an_unknown_one_is_named(open_book):
    book = open_book(
        router=Router(
            lambda state: [] if state["query"] == "none" else "c", {"a": "chat", "b": "quick"}, "desk"
        )
    )
    assert book.ask_with_trace("none")["payload"]["status"] == "completed"
    with pytest.raises(SourcebookError, match=r"'desk' chose 'c'\. Its choices are: a, b"):
        book.ask("other")


def test_a_failed_step_resumes_without_repeating_those_before(open_book):
    calls = []

    def fragile(state):
        calls.append("fragile")
        return {"answer": str(1 // (len(calls) - 2))}

    book = open_book(router=only(lambda state: calls.append("first"), fragile))
    with pytest.raises(SourcebookError) as raised:
        book.ask("anything", thread_id="t")
    assert (raised.value.node, type(raised.value.cause)) == ("fragile", ZeroDivisionError)
    assert [run["status"] for run in book.runs()] == ["failed"]
    assert (book.resume("t")["answer"], calls) == ("1", ["first", "fragile", "fragile"])


def test_bad_steps_are_refused_when_the_router_is_made():
    with pytest.raises(SourcebookError, match="built-in route 'quick'"):
        Parallel(only("quick"))
    with pytest.raises(SourcebookError, match="'reserch' is not a step"):
        only("reserch")


def test_routes_by_keyword_from_the_settings_file(open_book, handbook, tmp_path):
    (tmp_path / "sourcebook.toml").write_text("""
[[routes]]
keywords = ["lawsuit", "诉讼"]
stop = "Ask the legal team."

[[routes]]
keywords = ["hotel"]
library = "finance"
report_type = "long_document"

[[routes]]
library = "people"
""")
    open_book(library="finance").add(handbook / "expenses.md")
    open_book(library="people").add(handbook / "leave.md")
    book = open_book()
    assert book.ask("Any LAWSUITS?") == book.ask("有诉讼吗") == "Ask the legal team."
    hotels = book.ask_with_trace("How much is reimbursed for hotel stays?", thread_id="t")
    assert "140 euros" in hotels["answer"] and hotels["payload"]["route"] == "research"
    assert "25 days" in book.ask(SIMPLE, thread_id="t")


@pytest.mark.parametrize(
    ("step", "answer", "exported"),
    [
        (lambda state: {"answer": state["answer"] + "Not legal advice."}, "Not legal advice.", True),
        (lambda state: {"answer": state["answer"].replace("25", "XX")}, "XX days", False),
        (lambda state: Stop("Blocked."), "Blocked.", False),
    ],
)
def test_what_a_later_step_does_to_the_answer_holds_in_the_stream_and_every_format(
    book, open_book, tmp_path, step, answer, exported
):
    routed = open_book(router=Router(lambda state: "a", {"a": ["quick", step]}))

    async def streamed():
        return "".join([piece async for piece in routed.ask_stream(SIMPLE, thread_id="t")])

    assert answer in (text := asyncio.run(streamed())) and text == routed.show("t")["answer"]
    if exported:
        routed.export("t", "report.html")
        assert answer in (tmp_path / "report.html").read_text("utf-8")
    else:
        with pytest.raises(SourcebookError, match="no report to export"):
            routed.export("t", "report.html")


def test_a_given_plan_runs_though_the_router_chose_quick(book, open_book):
    plan = [{"task_id": "mine", "task_type": "hybrid_search", "description": SIMPLE}]
    routed = open_book(router=Router(lambda state: "a", {"a": "quick"}))
    assert routed.ask_with_trace(SIMPLE, plan=plan)["payload"]["execution_records"][0]["task_id"] == "mine"
