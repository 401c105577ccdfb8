import asyncio
import sqlite3
from contextlib import closing
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from sourcebook.graph import build_graph, graph
from support.handbook import AMBIGUOUS, SIMPLE, THREE_PARTS, fact, statuses, task

THREAD = {"configurable": {"thread_id": "t"}}


@pytest.fixture(autouse=True)
def words_only(isolated, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_LOCAL_MODELS", "false")


@pytest.fixture
def sqlite_saver():
    with closing(sqlite3.connect("mine.db", check_same_thread=False)) as connection:
        yield SqliteSaver(connection)


def test_invoke_ainvoke_stream_and_astream(handbook):
    question = {"query": THREE_PARTS, "sources": [str(handbook)], "settings": {"cache": False}}

    async def nodes():
        return [node async for update in graph.astream(question) for node in update]

    result = graph.invoke(question)
    assert set(result) == {"answer", "payload"} and "140 euros" in result["answer"]
    assert asyncio.run(graph.ainvoke(question))["answer"] == result["answer"]
    visited = [node for update in graph.stream(question) for node in update]
    assert visited == asyncio.run(nodes())
    phases = [
        "route",
        "clarify",
        "decompose",
        "review",
        "execute",
        "reflect",
        "outline",
        "write",
        "check",
        "publish",
    ]
    assert [node for node in dict.fromkeys(visited) if node in phases] == phases
    assert (visited.count("execute"), visited.count("write")) == (3, 3)


def test_without_a_checkpointer_a_pause_is_the_end(handbook):
    result = graph.invoke({"query": AMBIGUOUS, "sources": [str(handbook)]}, durability="sync")
    assert result["payload"]["status"] == "needs_clarification"
    assert "Mercury Bank" in result["answer"]


@pytest.mark.parametrize("kind", ["memory", "sqlite"])
def test_the_users_own_checkpointer_and_store(handbook, kind, sqlite_saver, tmp_path):
    store = InMemoryStore()
    own = build_graph(InMemorySaver() if kind == "memory" else sqlite_saver, store)
    paused = own.invoke({"query": AMBIGUOUS, "sources": [str(handbook)]}, THREAD)
    assert paused["__interrupt__"][0].value == paused["payload"]["pending"]
    assert "payroll" in asyncio.run(own.ainvoke(Command(resume="Mercury Bank"), THREAD))["answer"]
    assert store.search(("sourcebook", "runs")) and not (tmp_path / ".sourcebook" / "threads.db").exists()


def test_an_async_only_checkpointer(handbook):
    async def ask():
        async with AsyncSqliteSaver.from_conn_string("mine.db") as saver:
            own = build_graph(saver)
            await own.ainvoke({"query": SIMPLE, "sources": [str(handbook)], "approve": True}, THREAD)
            again = await own.ainvoke(Command(resume="perhaps"), THREAD)
            assert "accept" in again["payload"]["pending"][0]["data"]["error"]
            return await own.ainvoke(Command(resume={"action": "accept"}), THREAD)

    assert "25 days" in asyncio.run(ask())["answer"]


def test_as_a_node_of_the_users_graph(handbook, sqlite_saver):
    class Desk(TypedDict, total=False):
        query: str
        sources: list[str]
        answer: str

    builder = StateGraph(Desk).add_node("research", graph)
    builder.add_node("sign", lambda state: {"answer": state["answer"] + "Signed."})
    builder.add_edge(START, "research").add_edge("research", "sign")
    assert (
        builder.compile().invoke({"query": SIMPLE, "sources": [str(handbook)]})["answer"].endswith("Signed.")
    )

    desk = builder.compile(checkpointer=sqlite_saver)
    assert "__interrupt__" in desk.invoke({"query": AMBIGUOUS, "sources": [str(handbook)]}, THREAD)
    answer = desk.invoke(Command(resume="Mercury Bank"), THREAD)["answer"]
    assert "payroll" in answer and answer.endswith("Signed.")


def test_a_parent_graphs_model_is_not_sent_the_documents(handbook, model):
    desk = StateGraph(dict).add_node("research", graph).add_edge(START, "research").compile()
    result = desk.invoke({"query": SIMPLE, "sources": [str(handbook)]}, {"configurable": model.settings})
    assert "25 days" in result["answer"] and not model.requests


def test_a_second_question_inherits_nothing(book, handbook):
    async def work(task, context):
        return fact(task.task_id)

    book.register_executor("work", work)
    first = {
        "query": "What was settled?",
        "plan": [task("mine")],
        "assumptions": ["In 1999"],
        "outline": ["Facts"],
    }
    more = {
        "sources": [str(handbook / "security.md")],
        "report_type": "long_document",
        "settings": {"language": "zh"},
    }
    book.graph.invoke(first | more, THREAD)
    second = book.graph.invoke({"query": SIMPLE}, THREAD)
    assert (list(statuses(second)), second["payload"]["planner"]["assumptions"]) == (["t1"], [])
    assert second["answer"] == book.ask(SIMPLE)


def test_langgraphs_own_concurrency_limit_does_not_deadlock():
    async def work(task, context):
        return fact(task.task_id)

    plan = [task("c", after=["b"]), task("b", after=["a"]), task("a")]
    result = build_graph(executors={"work": work}).invoke(
        {"query": "Settled?", "plan": plan}, {"max_concurrency": 1}
    )
    assert set(statuses(result).values()) == {"completed"}


def test_the_input_form_shows_only_what_a_user_fills_in():
    schema = graph.get_input_jsonschema()
    options = {"sources", "report_type", "assumptions", "plan", "outline", "approve", "web", "settings"}
    options.add("columns")
    assert (set(schema["properties"]), schema["required"]) == ({"query", *options}, ["query"])


def test_a_key_reaches_no_checkpoint_however_it_is_passed(book, model, tmp_path):
    settings = model.settings | {"tavily_api_key": "tvly-secret"}
    book.graph.invoke({"query": SIMPLE}, {"configurable": {"thread_id": "config", **settings}})
    book.graph.invoke({"query": SIMPLE, "settings": settings | {"words": 50}}, THREAD)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").glob("threads.db*"))
    assert len(model.requests) == 2
    assert settings["api_key"].encode() not in stored and b"tvly-secret" not in stored
