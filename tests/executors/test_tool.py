import asyncio
import itertools

import pytest

from sourcebook import Evidence
from sourcebook.errors import ModelError, UsageError
from support import mcp_desk
from support.author import author, is_writing, sources
from support.scripted import Reply, in_turn

QUESTION = "How many valves are in stock?"
TASK = {"task_id": "t", "task_type": "tool", "description": QUESTION}
ORDER = ("order", {"item": "valves", "count": 60})


def calling(*calls):
    return Reply(tool_calls=list(calls))


def script(model, *steps):
    """The model takes these steps in the tool loop, and writes the report by copying its sources."""
    step = steps[0] if callable(steps[0]) else in_turn(*steps)

    def respond(request):
        if "tools" in request.body:
            return step(request)
        if is_writing(request):
            return " ".join(
                f"{t.split('returned: ')[-1].rstrip('.')} [{key}]." for key, t in sources(request).items()
            )
        return author(request)

    model.respond = respond


def loop(model):
    return [request for request in model.requests if "tools" in request.body]


def ask(book, *more):
    return book.ask_with_trace(QUESTION, plan=[TASK, *more], report_type="short_answer")


def record_of(result, number=0):
    return result["payload"]["execution_records"][number]


@pytest.fixture
def asked():
    return []


@pytest.fixture
def open_stock(open_book, model, asked):
    def stock(item: str) -> str:
        """How many of an item are in stock."""
        asked.append(item)
        if item == "pumps":
            raise LookupError("pumps are not kept here")
        return f"There are 140 {item} in stock."

    return lambda **settings: open_book(**model.settings, tools=[stock], **settings)


STOCK = calling(("stock", {"item": "valves"}))


def test_results_are_cited_and_checked_and_the_calls_are_the_tasks_cost(open_stock, model):
    script(model, STOCK, calling(("calculator", {"expression": "140 * 2.35"})), "140 valves, worth 329.")
    result = ask(open_stock())
    record, claim = record_of(result), result["payload"]["report"]["claims"][0]
    assert result["payload"]["status"] == "completed"
    assert [(e["kind"], e["name"]) for e in record["evidence"]] == [("tool", "stock"), ("tool", "calculator")]
    assert record["evidence"][1]["text"] == "140 * 2.35 = 329"
    assert "140 valves" in claim["text"] and claim["verdict"] in ("supported", "quoted")
    assert claim["citations"][0]["name"] == "stock"
    assert record["metadata"]["tokens"] == sum(r.input_tokens + r.output_tokens for r in loop(model))


def test_the_model_sees_failures_and_can_mend_its_call(open_stock, model):
    script(model, calling(("stok", {}), ("stock", {}), ("stock", {"item": "pumps"})), STOCK, "140.")
    assert len(record_of(ask(open_stock()))["evidence"]) == 1
    unknown, wrong, raised = loop(model)[1].tool_results
    assert "use stock, calculator" in unknown and "item: Field required" in wrong and "not kept" in raised


def test_a_task_with_no_result_fails_with_the_reason(open_stock, model):
    script(model, calling(("stock", {"item": "pumps"})), "There must be 99.")
    result = ask(open_stock())
    assert result["payload"]["status"] == "partial" and "not kept here" in record_of(result)["error"]


def test_an_answer_is_verified_against_the_results(open_stock, model):
    script(model, "About 90.", STOCK, "140.")
    assert record_of(ask(open_stock()))["status"] == "completed"
    assert "called no tool" in loop(model)[1].user
    script(model, STOCK, "140, worth 329.", calling(("calculator", {"expression": "140 * 2.35"})), "Done.")
    assert len(record_of(ask(open_stock()))["evidence"]) == 2
    assert "No tool returned 329" in loop(model)[-1].user


def test_repetition_is_noticed(open_stock, model, asked):
    script(model, STOCK)
    record = record_of(ask(open_stock()))
    assert (asked, len(loop(model)), record["status"]) == (["valves"], 3, "completed")
    assert "kept repeating" in record["tool_calls"][-1]["result"]


def test_steps_and_calls_are_bounded(open_stock, model, asked):
    numbers = itertools.count()
    script(model, lambda request: calling(*[("stock", {"item": f"part {next(numbers)}"}) for _ in range(10)]))
    record = record_of(ask(open_stock(tool_max_steps=2)))
    assert (len(loop(model)), len(asked)) == (2, 16) and "tool_max_steps" in record["tool_calls"][-1][
        "result"
    ]


def test_a_resume_repeats_no_tool_call_and_no_model_call(open_stock, model, asked):
    script(model, STOCK, Reply.error(402, "Insufficient Balance"), "140.")
    with pytest.raises(ModelError) as raised:
        ask(open_stock())
    assert "140 valves" in open_stock().resume(raised.value.thread_id)["answer"]
    assert (asked, len(loop(model))) == (["valves"], 3)


def test_results_survive_a_cap(open_stock, model):
    script(model, Reply(tool_calls=STOCK.tool_calls, usage={"prompt_tokens": 2900}))
    result = ask(open_stock(max_run_tokens=5000))
    assert result["payload"]["status"] == "partial" and "140 valves" in result["answer"]


def test_the_gateways_warnings_reach_the_runs_stream(open_stock, model):
    script(model, calling(("stock", {"item": "valves " * 900})), "140.")
    events = []
    open_stock(context_tokens=2000).ask(QUESTION, plan=[TASK], on_event=events.append)
    kinds = [event["type"] for event in events]
    assert kinds.index("warning") < kinds.index("intermediate_result")


def test_quote_mode_names_what_it_lacks(open_book):
    with pytest.raises(UsageError, match="'tool' task, which needs a chat model"):
        ask(open_book())


@pytest.fixture(scope="module")
def running_desk(tmp_path_factory):
    log = tmp_path_factory.mktemp("desk") / "calls.log"
    with mcp_desk.over_http(log) as origin:
        yield log, {"desk": {"url": f"{origin}/mcp"}}


@pytest.fixture
def desk(running_desk, open_book, model):
    """Opens books that use a real MCP server. `desk.calls()` is what the server has done."""
    log, servers = running_desk
    log.write_text("")

    def opened(more=None, **settings):
        return open_book(**model.settings, mcp_servers=servers | (more or {}), tool_timeout=120, **settings)

    opened.calls = lambda: mcp_desk.calls(log)
    return opened


def test_approval_with_a_dependent_task_waiting(desk, model):
    seen = []

    async def confirm(task, context):
        seen.append([evidence.text for evidence in context.dependencies["t"]])
        return [Evidence(document="ledger", text="The valves order is in the ledger.")]

    script(model, STOCK, calling(ORDER), "Ordered 60.")
    dependant = {"task_id": "d", "task_type": "confirm", "description": "Confirm", "depends_on": ["t"]}
    paused = ask(desk(executors={"confirm": confirm}), dependant)["payload"]
    [pending] = paused["pending"]
    assert (paused["status"], pending["kind"]) == ("awaiting_approval", "tool")
    assert (pending["data"]["tool"], pending["data"]["arguments"]) == ORDER
    assert [record["status"] for record in paused["execution_records"]] == ["blocked", "blocked"]
    assert (desk.calls(), seen) == (["stock valves"], [])

    result = desk(executors={"confirm": confirm}).resume(paused["thread_id"], {"action": "accept"})
    assert result["payload"]["status"] == "completed"
    assert desk.calls() == ["stock valves", "order 60 valves"] and len(loop(model)) == 3
    assert len(seen) == 1 and "Order 7731" in seen[0][1]
    assert [call["tool"] for call in record_of(result)["tool_calls"]] == ["stock", "order"]


def test_each_call_needs_its_own_approval_and_can_be_edited_or_rejected(desk, model):
    script(model, calling(ORDER), calling(("order", {"item": "pumps", "count": 1})), "Done.")
    book = desk()
    thread = ask(book)["payload"]["thread_id"]
    second = book.resume(thread, {"action": "edit", "arguments": {"item": "valves", "count": 6}})
    assert second["payload"]["pending"][0]["data"]["arguments"]["item"] == "pumps"
    assert book.resume(thread, "reject")["payload"]["status"] == "completed"
    assert desk.calls() == ["order 6 valves"]
    edited, rejected = loop(model)[-1].tool_results
    assert "changed the arguments" in edited and "rejected" in rejected


def test_an_allowed_tool_runs_unasked_and_a_broken_server_is_named(desk, model):
    script(model, STOCK, calling(ORDER), STOCK, "Done.")
    result = ask(desk({"archive": {"command": "./no-such-program"}}, allowed_tools=["order"]))
    assert desk.calls() == ["stock valves", "order 60 valves", "stock valves"]
    assert "'archive' could not be used" in result["answer"]


def test_a_change_that_was_in_flight_is_not_made_again(desk, model):
    script(model, STOCK, calling(("order", {"item": "slowly", "count": 1})), "Done.")
    book = desk(allowed_tools=["desk.*"])

    async def interrupted():
        asking = asyncio.create_task(book.aask(QUESTION, plan=[TASK], thread_id="stopped"))
        while len(desk.calls()) < 2 and not asking.done():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        asking.cancel()
        await asyncio.wait([asking])

    asyncio.run(interrupted())
    record = record_of(book.resume("stopped"))
    assert desk.calls() == ["stock valves", "order 1 slowly"]
    assert "may have taken effect" in record["tool_calls"][-1]["result"]
