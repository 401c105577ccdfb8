import asyncio
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sourcebook import SourcebookError
from sourcebook.graph import edges
from support.handbook import SIMPLE, edit, fact, statuses, task
from support.processes import until

PLAN = [task("a"), task("b", after=["a"]), task("c"), task("d", after=["b", "c"])]
STUCK_IN_B = f"""
import asyncio
from pathlib import Path
from sourcebook import Evidence, Sourcebook

async def work(task, context):
    if task.task_id == "b":
        await asyncio.Future()
    return [Evidence(document="ledger", text=f"The first process settled fact {{task.task_id}} in full.")]

def note(event):
    if event["type"] == "intermediate_result":
        Path("done-" + event["data"]["task_id"]).touch()

book = Sourcebook("home", executors={{"work": work}}, local_models=False)
book.ask("What was settled?", plan={PLAN!r}, thread_id="t", on_event=note)
"""


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
def test_a_new_process_resumes_and_repeats_no_finished_task(open_book, sign):
    ran = []

    async def work(task, context):
        ran.append((task.task_id, [items[0].text.split()[1] for items in context.dependencies.values()]))
        return fact(task.task_id)

    book = open_book(executors={"work": work})
    with subprocess.Popen([sys.executable, "-c", STUCK_IN_B], stderr=subprocess.DEVNULL) as first:
        try:
            until(lambda: Path("done-a").exists() and Path("done-c").exists())
            assert [run["status"] for run in book.runs()] == ["running"]
            for call in (book.resume, book.delete, lambda thread: book.ask(SIMPLE, thread_id=thread)):
                with pytest.raises(SourcebookError, match="is running"):
                    call("t")
            first.send_signal(sign)
            first.wait(30)
        finally:
            first.kill()

    assert [run["status"] for run in book.runs()] == ["interrupted"]
    with pytest.raises(SourcebookError, match="interrupted"):
        book.show("t")
    result = book.resume("t")
    assert ran == [("b", ["first"]), ("d", ["ledger", "first"])]
    assert set(statuses(result).values()) == {"completed"}
    with pytest.raises(SourcebookError, match="already finished"):
        book.resume("t")


def test_an_unknown_thread_is_not_started(book):
    with pytest.raises(SourcebookError, match="no thread 'nope'"):
        book.resume("nope", "yes")
    assert book.runs() == []


def test_a_new_question_takes_the_place_of_a_paused_one(book):
    book.ask(SIMPLE, thread_id="t", approve=True)
    assert "14 characters" in book.ask("How long must passwords be?", thread_id="t")
    assert [run["status"] for run in book.runs()] == ["completed", "cancelled"]


def test_a_run_that_is_stopped_between_a_node_and_its_edge_goes_on(book, monkeypatch):
    reached, stopped = threading.Event(), threading.Event()
    after_gather = edges.after_gather

    def slow_edge(state):
        reached.set()
        stopped.wait(30)
        return after_gather(state)

    async def stop_there():
        running = asyncio.create_task(book.aask(SIMPLE, thread_id="t"))
        await asyncio.to_thread(reached.wait, 30)
        running.cancel()
        await asyncio.wait([running])
        stopped.set()

    monkeypatch.setattr(edges, "after_gather", slow_edge)
    asyncio.run(stop_there())
    assert "25 days" in book.resume("t")["answer"]


def test_a_refresh_that_is_stopped_before_it_begins_can_be_asked_for_again(book, handbook, monkeypatch):
    async def stopped(*_):
        raise SourcebookError("Stopped.")

    book.ask(SIMPLE, thread_id="t")
    edit(handbook / "leave.md", "25 days", "28 days")
    with monkeypatch.context() as patch, pytest.raises(SourcebookError, match="Stopped"):
        patch.setattr("sourcebook.graph.phases.begin_again", stopped)
        book.refresh("t")
    with pytest.raises(SourcebookError, match="already finished"):
        book.resume("t")
    result = book.refresh("t")
    assert result["payload"]["version"] == 2 and "28 days" in result["answer"]
