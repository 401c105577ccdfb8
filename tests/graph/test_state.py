"""What people do to any LangGraph graph works on ours: edit its state, fork it, stream it and cancel it."""

import asyncio
import json
import sqlite3
from contextlib import aclosing, closing
from copy import deepcopy

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver

from sourcebook import Router, SourcebookError
from sourcebook.graph import build_graph
from support.author import author
from support.handbook import SIMPLE, THREE_PARTS, claims_of, edit, fact, statuses, task

THREAD = {"configurable": {"thread_id": "t"}}
PASSWORDS = "Must passwords be at least 14 characters?"


class Caller:
    """Calls a graph's sync methods, or their async twins."""

    def __init__(self, graph, asynchronous):
        self.graph, self._asynchronous = graph, asynchronous

    def __getattr__(self, name):
        async def call_async(*args, **options):
            result = getattr(self.graph, f"a{name}")(*args, **options)
            return [item async for item in result] if hasattr(result, "__aiter__") else await result

        def call(*args, **options):
            if self._asynchronous:
                return asyncio.run(call_async(*args, **options))
            result = getattr(self.graph, name)(*args, **options)
            return list(result) if hasattr(result, "__next__") else result

        return call


@pytest.fixture(params=["home", "own"])
def compiled(request, book, tmp_path):
    if request.param == "home":
        return book.graph
    return build_graph(InMemorySaver(), home=tmp_path / "home", local_models=False)


@pytest.fixture(params=["sync", "async"])
def graph(request, compiled):
    return Caller(compiled, request.param == "async")


def reworded(values, description=PASSWORDS):
    plan = deepcopy(values["task_plan"])
    plan["tasks"][0]["description"] = description
    return {"task_plan": plan}


@pytest.mark.parametrize("question", [SIMPLE, THREE_PARTS], ids=["quick", "research"])
def test_an_edited_plan_runs_and_its_answer_is_not_cached(graph, question):
    graph.invoke({"query": question}, THREAD, interrupt_before=["execute"])
    graph.update_state(THREAD, reworded(graph.get_state(THREAD).values))
    assert set(graph.get_state(THREAD).next) == {"execute"}
    edited = graph.invoke(None, THREAD, interrupt_before=["execute"])
    assert "14 characters" in edited["answer"] and "annual leave" not in edited["answer"]
    parts = edited["payload"]["planner"]["acceptance_criteria"]["completion_conditions"]
    assert PASSWORDS in parts and SIMPLE not in parts and not edited["payload"]["report"]["gaps"]

    afresh = graph.invoke({"query": question}, {"configurable": {"thread_id": "other"}})
    assert "25 days" in afresh["answer"] and "14 characters" not in afresh["answer"]


def test_a_fork_is_a_new_run_and_leaves_the_first_as_it_was(graph, book):
    first = graph.invoke({"query": THREE_PARTS}, THREAD)
    history = graph.get_state_history(THREAD)
    [before_review] = [checkpoint for checkpoint in history if checkpoint.next == ("review",)]
    second = graph.invoke(None, graph.update_state(before_review.config, reworded(before_review.values)))
    assert "14 characters" in second["answer"] and "25 days" not in second["answer"]
    assert graph.get_state(history[0].config).values["answer"] == first["answer"]
    assert [book.show("t", run_id=run["run_id"]) for run in book.runs("t")] == [second, first]
    assert (
        graph.invoke({"query": THREE_PARTS}, {"configurable": {"thread_id": "new"}})["answer"]
        == first["answer"]
    )


def test_a_fork_at_any_checkpoint_leaves_the_first_report(book):
    first = book.graph.invoke({"query": THREE_PARTS, "settings": {"cache": False}}, THREAD)
    checkpoints = [c for c in book.graph.get_state_history(THREAD) if c.values.get("asked") and c.next]
    for checkpoint in checkpoints:
        assert book.graph.invoke(None, checkpoint.config)["answer"] == first["answer"]
    assert [run["status"] for run in book.runs("t")] == ["completed"] * (len(checkpoints) + 1)
    assert book.show("t", run_id=first["payload"]["run_id"]) == first


def test_updates_show_each_record_each_section_and_the_report(graph):
    updates = [
        item
        for update in graph.stream({"query": THREE_PARTS}, THREAD, stream_mode="updates")
        for item in update.items()
    ]
    records = [
        record for node, update in updates if node == "execute" for record in update["records"].values()
    ]
    sections = [
        section for node, update in updates if node == "write" for section in update["sections"].values()
    ]
    assert [record["status"] for record in records] == ["completed"] * 3 and len(sections) == 3
    for phrase in ("25 days", "140 euros", "2 hours"):
        assert any(phrase in record["evidence"][0]["preview"] for record in records)
        assert any(phrase in claim["text"] for section in sections for claim in section["claims"])
        assert phrase in json.dumps(dict(updates)["check"]["report"]["claims"])
    assert json.loads(json.dumps(updates)) == [list(item) for item in updates]


def test_an_edited_section_is_checked_and_published(graph):
    graph.invoke({"query": THREE_PARTS}, THREAD, interrupt_before=["check"])
    name, section = next(
        item for item in graph.get_state(THREAD).values["sections"].items() if "25 days" in json.dumps(item)
    )
    true, false = (
        "Unused annual leave expires on 31 March.",
        "Employees receive 40 days of annual leave each year.",
    )
    section["claims"] = [section["claims"][0] | {"text": false}, {"text": true}]
    graph.update_state(THREAD, {"sections": {name: section | {"title": "Holidays"}}})
    result = graph.invoke(None, THREAD)
    wrong, added = [claim for claim in claims_of(result) if claim["section_id"] == name]
    assert (wrong["text"], wrong["verdict"]) == (false, "unsupported")
    assert (added["verdict"], added["citations"][0]["quote"]) == ("quoted", true)
    assert all(text in result["answer"] for text in ("Holidays", "40 days", "140 euros"))
    assert (
        "40 days"
        not in graph.invoke({"query": THREE_PARTS}, {"configurable": {"thread_id": "new"}})["answer"]
    )


def test_an_edited_report_does_not_keep_its_tick(book):
    book.graph.invoke({"query": SIMPLE}, THREAD, interrupt_before=["publish"])
    report = book.graph.get_state(THREAD).values["report"]
    report["claims"][0]["text"] = "Employees receive 40 days of annual leave each year."
    book.graph.update_state(THREAD, {"report": report})
    assert claims_of(book.resume("t"))[0]["verdict"] == "unsupported"
    assert "25 days" in book.ask(SIMPLE)


def test_a_plan_edited_after_its_tasks_ran_runs_only_what_changed(book):
    ran = []

    async def work(task, context):
        ran.append(task.description)
        return fact(task.description)

    book.register_executor("work", work)
    plan = [task("a"), task("b", after=["a"]), task("c")]
    book.graph.invoke({"query": "What was settled?", "plan": plan}, THREAD, interrupt_before=["reflect"])
    del ran[:]
    book.graph.update_state(THREAD, reworded(book.graph.get_state(THREAD).values, "Find fact z"))
    assert set(statuses(book.graph.invoke(None, THREAD)).values()) == {"completed"}
    assert ran == ["Find fact z", "Find fact b"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"depends_on": ["t1"]}, "cycle"),
        ({"depends_on": ["x"]}, "unknown task"),
        ({"description": ""}, "description"),
    ],
)
def test_an_edit_that_cannot_run_is_refused(book, change, cause):
    book.graph.invoke({"query": SIMPLE}, THREAD, interrupt_before=["execute"])
    plan = book.graph.get_state(THREAD).values["task_plan"]
    plan["tasks"][0] |= change
    with pytest.raises(SourcebookError, match=cause):
        book.graph.update_state(THREAD, {"task_plan": plan})
    assert "25 days" in book.resume("t")["answer"]


@pytest.mark.parametrize("how", ["close", "cancel", "sync"])
def test_a_stream_that_is_stopped_at_any_event_goes_on_to_the_same_report(compiled, how):
    question, modes = {"query": THREE_PARTS, "settings": {"cache": False}}, ["updates", "custom"]
    events = list(compiled.stream(question, THREAD, stream_mode=modes))
    whole = compiled.get_state(THREAD).values["answer"]

    async def stop_at(count, thread):
        async def follow():
            async with aclosing(compiled.astream(question, thread, stream_mode=modes)) as stream:
                for _ in range(count):
                    await anext(stream)
                if how == "cancel":
                    asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)
                    await anext(stream, None)

        await asyncio.wait([asyncio.create_task(follow())])
        return await compiled.ainvoke(None, thread)

    for count in range(1, len(events), 3 if how == "sync" else 1):
        thread = {"configurable": {"thread_id": f"t{count}"}}
        if how == "sync":
            with closing(compiled.stream(question, thread, stream_mode=modes)) as stream:
                for _ in range(count):
                    next(stream)
            assert compiled.invoke(None, thread)["answer"] == whole, count
        else:
            assert asyncio.run(stop_at(count, thread))["answer"] == whole, count


@pytest.mark.parametrize("kind", ["memory", "sqlite"])
def test_a_graph_without_the_router_does_not_go_on_past_its_steps(book, tmp_path, kind):
    with closing(sqlite3.connect("mine.db", check_same_thread=False)) as connection:
        saver = InMemorySaver() if kind == "memory" else SqliteSaver(connection)
        settings = {"home": tmp_path / "home", "local_models": False}
        router = Router(lambda state: "a", {"a": ["quick", lambda state: {"answer": "Ask the desk."}]})
        routed = build_graph(saver, router=router, **settings)
        routed.invoke({"query": SIMPLE}, THREAD, interrupt_before=["review"])
        with pytest.raises(SourcebookError, match="same router"):
            build_graph(saver, **settings).invoke(None, THREAD)
        assert routed.invoke(None, THREAD)["answer"] == "Ask the desk."


@pytest.mark.parametrize("mode", ["quotes", "model"])
def test_no_event_of_a_run_or_its_refresh_shows_what_a_step_redacted(
    graph, open_book, handbook, model, mode, tmp_path
):
    def redact(state):
        return {"answer": state["answer"].replace("140 euros", "XX")}

    model.respond, settings = author, model.settings if mode == "model" else {}
    router = Router(lambda state: "a", {"a": ["auto", redact]})
    routed = open_book(router=router, **settings)
    saver = graph.graph.checkpointer if isinstance(graph.graph.checkpointer, InMemorySaver) else None
    own = build_graph(saver, router=router, home=tmp_path / "home", local_models=False, **settings)
    events = Caller(own if saver else routed.graph, graph._asynchronous).stream(
        {"query": THREE_PARTS}, THREAD, stream_mode="custom"
    )
    edit(handbook / "leave.md", "25 days", "28 days")
    result = routed.refresh("t", on_event=events.append)
    assert "28 days" in result["answer"] and "XX" in result["answer"]
    assert "140 euros" not in json.dumps([events, result])


def test_a_follow_up_on_documents_that_are_gone_ends_with_a_status(book, handbook):
    book.ask(SIMPLE, thread_id="t", sources=[handbook / "leave.md"])
    book.remove(handbook / "leave.md")
    result = book.ask_with_trace("and for contractors?", thread_id="t")
    assert result["payload"]["status"] == book.runs("t")[0]["status"] == "no_evidence"
    assert book.show("t") == result
    with pytest.raises(SourcebookError, match=r"already finished \(no_evidence\)"):
        book.resume("t")


def test_an_answer_reaches_a_run_that_was_killed_on_its_way_to_the_pause(book):
    book.graph.invoke({"query": SIMPLE, "approve": True}, THREAD, interrupt_before=["listen"])
    assert book.show("t")["payload"]["status"] == "awaiting_approval"
    assert "25 days" in book.resume("t", "accept")["answer"]


def test_checkpoints_hold_references_to_long_passages(book, handbook):
    edit(
        handbook / "leave.md",
        "31 March.",
        "31 March. " + "The desk is open daily. " * 12 + "Ask for Xanthippe.",
    )
    book.graph.invoke({"query": SIMPLE, "sources": [str(handbook)]}, THREAD, interrupt_before=["outline"])
    assert "Xanthippe" not in json.dumps(book.graph.get_state(THREAD).values)
    assert "Xanthippe" in json.dumps(book.graph.invoke(None, THREAD)["payload"]["execution_records"])
