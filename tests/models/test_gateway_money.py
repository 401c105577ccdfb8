import asyncio
import gc
import threading
import weakref

import pytest

from sourcebook.errors import BudgetError, UsageError
from sourcebook.models.gateway import Prompt
from support.gateways import PROMPT, Run
from support.scripted import Reply, ScriptedServer, in_turn

COUNTED = Reply("Yes.", usage={"prompt_tokens": 1000, "completion_tokens": 100})


def uses_all_its_room(request):
    return Reply("Yes.", usage={"completion_tokens": request.max_tokens})


def test_usage_is_kept_by_call_task_and_run_with_failed_calls():
    async def work(gateway):
        await gateway.text("researcher", PROMPT, max_tokens=50, task_id="t1")
        await gateway.text("writer", PROMPT, max_tokens=50)

    empty = Reply("", usage=COUNTED.usage)
    with ScriptedServer(in_turn(Reply.error(500, "Oops"), empty, COUNTED)) as server:
        run = Run(
            server, writer_model="openai:strong", prices={"gpt-4.1-mini": (1, 10), "openai:strong": (5, 50)}
        )
        run.do(work)
    assert run.outcomes == ["unavailable", "unusable", "ok", "ok"]
    assert [r.body["model"] for r in server.requests[-2:]] == ["gpt-4.1-mini", "strong"]
    task = run.gateway.usage("t1")
    assert (task.model_calls, task.input_tokens, task.output_tokens, task.cost_usd) == (3, 2000, 200, 0.004)
    assert run.gateway.usage().cost_usd == 0.014


@pytest.mark.parametrize(
    ("model", "usage", "cost"),
    [
        ("openai:gpt-4.1-mini", {}, 0.00056),
        ("gpt-4.1-mini", {"prompt_tokens_details": {"cached_tokens": 1000}}, 0.00026),
        ("azure_openai:gpt-4.1-mini", {}, 0.00056),
        ("openrouter:vendor/unlisted", {"cost": 0.25}, 0.25),
        ("house-model", {}, None),
        ("deepseek-r1:8b", {}, None),
    ],
)
def test_prices_are_listed_reported_or_unknown(model, usage, cost):
    with ScriptedServer(in_turn(Reply("Yes.", usage=COUNTED.usage | usage))) as server:
        run = Run(server, model=model)
        run.text()
    assert run.gateway.usage().cost_usd == pytest.approx(cost)


def test_estimates():
    def estimate(model):
        return Run(model=model, api_key="unused").do(lambda gateway: gateway.estimate("writer", 1000, 100))

    assert estimate("openai:gpt-4.1-mini") == pytest.approx(0.00056)
    assert estimate("ollama:llama3") is None


def test_tokens_are_estimated_when_the_provider_reports_none():
    with ScriptedServer(in_turn(Reply("It is thirty days.", usage=None))) as server:
        run = Run(server)
        run.text()
    [call] = run.gateway.calls()
    assert (call["estimated"], call["input_tokens"], call["output_tokens"]) == (
        True,
        server.requests[0].input_tokens,
        5,
    )


def test_max_cost_needs_a_price():
    with ScriptedServer(in_turn("Yes.")) as server:
        with pytest.raises(UsageError, match=r"house-model.*`prices`"):
            Run(server, model="house-model", max_cost=1).text()
        assert server.requests == []
        assert Run(server, model="house-model", max_cost=0, prices={"house-model": (0, 0)}).text() == "Yes."


@pytest.mark.parametrize(
    "cap", [{"max_run_tokens": 1000}, {"max_cost": 0.001, "prices": {"gpt-4.1-mini": (1, 1)}}]
)
def test_a_cap_holds_across_parallel_branches_and_a_higher_one_goes_on(cap):
    with ScriptedServer(uses_all_its_room, delay=0.02) as server:
        run = Run(server, worker_max_concurrency=12, **cap)
        results = run.many(12, final=True)
        usage = run.gateway.usage()
        assert 880 < usage.input_tokens + usage.output_tokens <= 1000
        assert all(next(iter(cap)) in str(r) and type(r) is BudgetError for r in results if r != "Yes.")
        run.many(12, final=True)
        assert len(server.requests) == usage.model_calls, "what was spent before still counts"
        assert run.many(12, final=True, max_run_tokens=9000, max_cost=1) == ["Yes."] * 12
    assert len(server.requests) == 12


def test_research_leaves_a_share_for_writing():
    with ScriptedServer(uses_all_its_room) as server:
        run = Run(server, max_run_tokens=1000)
        assert run.many(12).count("Yes.") == 5
        assert run.text(max_tokens=350, final=True) == "Yes."


def test_a_call_waits_for_reservations_that_may_not_be_spent():
    with ScriptedServer(in_turn("Yes."), delay=0.02) as server:
        assert Run(server, max_run_tokens=1000).many(6, max_tokens=600, final=True) == ["Yes."] * 6
    assert server.most_at_once == 1


def test_research_time_ends_before_writing_time():
    async def work(gateway):
        gateway.check_time()
        gateway._budget._started -= 80
        with pytest.raises(BudgetError, match="timeout"):
            gateway.check_time()
        with pytest.raises(BudgetError, match="timeout"):
            await gateway.text("researcher", PROMPT, max_tokens=9)
        return await gateway.text("writer", PROMPT, max_tokens=9, final=True)

    with ScriptedServer(in_turn("Yes.")) as server:
        assert Run(server, timeout=100).do(work) == "Yes."
    assert len(server.requests) == 1


@pytest.mark.parametrize("slow", [Reply("Late.", delay=60), Reply.error(429, "Wait", {"retry-after": "60"})])
def test_nothing_waits_past_the_timeout(slow):
    with ScriptedServer(in_turn(slow)) as server, pytest.raises(BudgetError, match="timeout"):
        Run(server, timeout=0.5, model_max_attempts=2).text(final=True)


def test_a_resume_repeats_no_finished_call_whatever_else_changed():
    with ScriptedServer(in_turn(Reply("Ha", finish_reason="length"), {"days": 30}, "Other.")) as server:
        run = Run(server)
        first, usage = run.structured(), run.gateway.usage()
        changed = {"max_run_tokens": 1, "request_timeout": 5, "api_key": "other", "model": "openai:other"}
        assert run.structured(**changed) == first
        assert run.gateway.usage() == usage and len(server.requests) == 2
        assert run.text(Prompt(PROMPT.system, PROMPT.user, ["[E1] It is 60 days."])) == "Other."


def test_identical_calls_at_once_are_paid_once():
    with ScriptedServer(in_turn("Yes."), delay=0.05) as server:

        async def work(gateway):
            return await asyncio.gather(*(gateway.text("writer", PROMPT, max_tokens=9) for _ in range(4)))

        assert Run(server).do(work) == ["Yes."] * 4
    assert len(server.requests) == 1


def test_a_cancelled_call_is_counted_and_frees_its_place():
    async def work(gateway):
        call = asyncio.create_task(gateway.text("writer", PROMPT, max_tokens=500))
        await asyncio.to_thread(arrived.wait)
        call.cancel()
        return await gateway.text("writer", PROMPT, max_tokens=500)

    arrived = threading.Event()
    replies = in_turn(Reply("Late.", delay=60), "Yes.")
    with ScriptedServer(lambda request: (replies(request), arrived.set())[0]) as server:
        run = Run(server, worker_max_concurrency=1, max_run_tokens=1000)
        assert run.do(work) == "Yes."
    assert run.outcomes == ["cancelled", "ok"]


def test_a_finished_gateway_leaves_nothing_behind():
    with ScriptedServer(in_turn("Yes.")) as server:
        run = Run(server)
        run.text()
    left = [weakref.ref(each) for each in (run.gateway, run.journal, run.gateway._providers["writer"])]
    del run
    gc.collect()
    assert [each() for each in left] == [None] * 3
