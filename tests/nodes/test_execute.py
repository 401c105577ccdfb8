import asyncio
import random
from collections import Counter

import pytest
from langgraph.types import interrupt

from sourcebook import Evidence, TransientError
from support.handbook import SIMPLE, assert_exact, fact, statuses, task


@pytest.fixture
def run(open_book):
    def run(work, plan, **settings):
        return open_book(executors={"work": work}).ask_with_trace("What was settled?", plan=plan, **settings)

    return run


def test_a_task_starts_when_its_own_dependencies_end(run):
    released = asyncio.Event()

    async def work(task, context):
        if task.task_id == "slow":
            await asyncio.wait_for(released.wait(), 10)  # wave by wave, "after" could never start
        if task.task_id == "after":
            assert context.dependencies["fast"][0].text == fact("fast")[0].text
            released.set()
        return fact(task.task_id)

    result = run(work, [task("slow"), task("fast"), task("after", after=["fast"])], task_max_attempts=1)
    assert set(statuses(result).values()) == {"completed"}
    assert all(f"fact {name} was settled" in result["answer"] for name in ("slow", "fast", "after"))


def test_ready_tasks_start_in_priority_order(run):
    order = []

    async def work(task, context):
        order.append(task.task_id)
        return fact(task.task_id)

    plan = [task("c", priority=3), task("b"), task("a", priority=1), task("a2", after=["a"], priority=1)]
    run(work, plan, worker_execution_mode="sequential")
    assert order == ["a", "a2", "b", "c"]


def test_a_transient_failure_is_tried_five_times_and_then_cancels_its_dependants(run):
    calls = Counter()

    async def work(task, context):
        calls[task.task_id] += 1
        if task.task_id == "down" or (task.task_id == "flaky" and calls["flaky"] < 3):
            raise ConnectionError("the database is down")
        return fact(task.task_id)

    result = run(
        work,
        [task("down"), task("child", after=["down"]), task("grandchild", after=["child"]), task("flaky")],
    )
    assert calls == {"down": 5, "flaky": 3}
    assert statuses(result) == {
        "down": "failed",
        "child": "cancelled",
        "grandchild": "cancelled",
        "flaky": "completed",
    }
    records = result["payload"]["execution_records"]
    assert [record["metadata"]["attempts"] for record in records] == [5, 0, 0, 3]
    assert "the database is down" in records[2]["error"]
    assert result["payload"]["status"] == "partial"
    assert "the database is down" in result["answer"] and "fact flaky" in result["answer"]


def test_the_wait_doubles(run):
    async def work(task, context):
        raise TransientError("busy")

    events = []
    run(work, [task("a")], on_event=events.append)
    assert [e["data"]["retry_in"] for e in events if "retry_in" in e["data"]] == [0.001, 0.002, 0.004, 0.008]


async def _wrong_value(task, context):
    raise ValueError("no such column")


async def _wrong_result(task, context):
    return "text"


async def _pauses(task, context):
    interrupt("may I?")


@pytest.mark.parametrize(
    ("work", "cause"),
    [(_wrong_value, "no such column"), (_wrong_result, "list of Evidence"), (_pauses, "interrupt")],
)
def test_a_lasting_failure_is_tried_once(run, work, cause):
    first, second = run(work, [task("a"), task("b", after=["a"])])["payload"]["execution_records"]
    assert (first["status"], first["metadata"]["attempts"], second["status"]) == ("failed", 1, "cancelled")
    assert cause in first["error"]


def test_an_executor_that_hangs_ends_at_the_timeout_and_a_resume_goes_on(open_book):
    calls = Counter()

    async def work(task, context):
        calls[task.task_id] += 1
        if task.task_id == "b" and calls["b"] == 1:
            await asyncio.Future()
        return fact(task.task_id)

    book = open_book(executors={"work": work})
    first = book.ask_with_trace("What was settled?", plan=[task("a"), task("b")], timeout=4)
    assert (first["payload"]["status"], statuses(first)) == ("partial", {"a": "completed", "b": "failed"})
    second = book.resume(first["payload"]["thread_id"], timeout=600)
    assert (second["payload"]["status"], calls) == ("completed", {"a": 1, "b": 2})


def test_an_executor_can_search_and_only_real_text_counts_as_a_documents(book, handbook):
    async def work(task, context):
        [passage, *_] = await context.search("annual leave for employees")
        true = Evidence(
            document=passage.document, text="Employees receive 25 days of annual leave each year."
        )
        return [true, Evidence(document=passage.document, text="Made up.")]

    book.register_executor("mine", work)
    result = book.ask_with_trace(
        SIMPLE, plan=[task("a", "custom", description=SIMPLE, parameters={"executor": "mine"})]
    )
    true, made_up = result["payload"]["execution_records"][0]["evidence"]
    assert (true["kind"], made_up["kind"]) == ("document", "tool")
    assert book.text(true["document"])[true["start"] : true["end"]] == true["text"]


def test_each_document_gives_a_row_for_every_file(book, handbook):
    (handbook / "scan.pdf").write_bytes(b"%PDF-1.4 nothing here")
    plan = [task("a", "each_document", description="lost laptop")]
    result = book.ask_with_trace("Which documents mention a lost laptop?", plan=plan, sources=[handbook])
    rows = {
        c["cells"][0]: c["cells"][1].lower()
        for c in result["payload"]["report"]["claims"]
        if c["form"] == "row"
    }
    assert (len(rows), rows["security.md"], rows["leave.md"], rows["scan.pdf"]) == (
        6,
        "found",
        "not found",
        "unreadable",
    )
    assert_exact(book, result)


@pytest.mark.parametrize("seed", range(12))
def test_any_dag_with_any_failures_keeps_its_order_limits_and_statuses(run, seed):
    rng = random.Random(seed)
    names = [f"t{n}" for n in range(rng.randint(1, 14))]
    after = {name: rng.sample(names[:n], rng.randint(0, min(n, 3))) for n, name in enumerate(names)}
    failures = {name: rng.choice([0, 0, 0, 1, 9]) for name in names}
    seconds = {name: rng.random() / 200 for name in names}
    plan = [
        task(name, after=after[name], priority=rng.randint(1, 3)) for name in rng.sample(names, len(names))
    ]
    limit, running, done, calls, faults = rng.randint(1, 4), set(), set(), Counter(), []

    async def work(task, context):
        name = task.task_id
        calls[name] += 1
        running.add(name)
        if (
            len(running) > limit
            or not done >= set(after[name])
            or set(context.dependencies) != set(after[name])
        ):
            faults.append(name)
        await asyncio.sleep(seconds[name])
        running.remove(name)
        if calls[name] <= failures[name]:
            raise TransientError("flaky")
        done.add(name)
        return fact(name)

    result = run(work, plan, worker_max_concurrency=limit)
    expected = {}
    for name in names:
        blocked = any(expected[other] != "completed" for other in after[name])
        expected[name] = "cancelled" if blocked else "failed" if failures[name] >= 5 else "completed"
        assert calls[name] == (0 if blocked else min(5, failures[name] + 1))
    assert (statuses(result), faults) == (expected, [])
    assert (result["payload"]["status"] == "partial") == (set(expected.values()) != {"completed"})
