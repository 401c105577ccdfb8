"""What real providers do, each over HTTP, and what the gateway makes of it."""

import asyncio
import email.utils
import json
import logging
import socket
import time
import traceback

import pytest

from sourcebook.errors import ModelError
from sourcebook.models.gateway import Prompt
from support.gateways import PROMPT, Answer, Run
from support.scripted import KEY, Reply, ScriptedServer, in_turn

LONG = Prompt("Answer.", "What is due?", [f"[E{n}] " + "The fee is due in March. " * 20 for n in range(30)])


def form(request):
    return request.body.get("response_format", {}).get("type")


def test_a_structured_call_sends_a_strict_schema_and_the_evidence():
    with ScriptedServer(lambda request: {"days": 30, "note": ""}) as server:
        assert Run(server).structured() == Answer(days=30)
    [request] = server.requests
    assert request.body["response_format"]["json_schema"]["strict"] is True
    assert (request.schema, request.system) == ("Answer", PROMPT.system)
    assert request.user == "How long is the notice period?\n\n[E1] It is 30 days."
    assert request.headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "refusal",
    [
        Reply.error(400, "This response_format type is unavailable now", type="invalid_request_error"),
        Reply.error(400, "Not supported with this model.", param="response_format", code="unsupported_value"),
        Reply(status=422, body="Failed to deserialize: response_format: unknown variant `json_schema`"),
        Reply.error(500, 'response_format type must be one of "text" or "json_object"'),
    ],
)
def test_refused_json_schema_gives_way_to_json_mode_and_is_remembered(refusal):
    with ScriptedServer(lambda r: refusal if form(r) == "json_schema" else {"days": 30}) as server:
        assert Run(server, model_max_attempts=1).structured().days == 30
        assert Run(server).structured().days == 30
        Run(server, model="openai:another").structured()
    assert [form(r) for r in server.requests[:4]] == [
        "json_schema",
        "json_object",
        "json_object",
        "json_schema",
    ]
    assert "JSON" in server.requests[1].user and '"days"' in server.requests[1].user


def test_parallel_refusals_step_down_only_once():
    def respond(request):
        return Reply.error(400, "response_format is bad") if form(request) == "json_schema" else {"days": 1}

    async def three(gateway):
        await asyncio.gather(
            *(gateway.structured("planner", Prompt("s", q), Answer, max_tokens=9) for q in "abc")
        )

    with ScriptedServer(respond, delay=0.05) as server:
        Run(server).do(three)
    assert [form(r) for r in server.requests].count("json_object") == 3


def test_a_provider_that_refuses_every_option_is_still_used():
    def respond(request):
        for name in ("temperature", "response_format", "tool_choice"):
            if name in request.body:
                return Reply.error(400, "Unsupported value.", param=name, code="unsupported_value")
        if "max_tokens" in request.body:
            said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return Reply.error(400, said, param="max_tokens", code="unsupported_parameter")
        return Reply.error(400, "System role not supported") if request.system else {"days": 30}

    with ScriptedServer(respond) as server:
        assert Run(server).structured().days == 30
        learning = len(server.requests)
        Run(server).structured()
    assert len(server.requests) == learning + 1
    assert server.requests[-1].body["max_completion_tokens"] == 100
    assert server.requests[-1].user.startswith(PROMPT.system)


def test_a_limit_on_the_replys_length_is_learned():
    refusal = Reply.error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")
    with ScriptedServer(lambda r: refusal if r.max_tokens > 8192 else "Done.") as server:
        assert Run(server).text(max_tokens=9000) == "Done."
    assert [r.max_tokens for r in server.requests] == [9000, 8192]


def test_a_provider_that_ignores_the_schema_is_shown_it_from_then_on():
    with ScriptedServer(lambda r: {"days": 30} if '"days"' in r.user else "Thirty days.") as server:
        assert Run(server).structured() == Run(server).structured() == Answer(days=30)
    assert len(server.requests) == 3


def test_wrapped_json_costs_one_call():
    wrapped = 'It asks for {days}.</think>Sure!\n```json\n{"days": 30, "note": "50\\% off",}\n```'
    with ScriptedServer(in_turn(wrapped)) as server:
        assert Run(server).structured().days == 30
    assert len(server.requests) == 1


UNUSABLE = [
    ({"days": "many"}, "days: Input should be a valid integer"),
    ({"weeks": 4}, "keys days, note"),
    ("      \n ", "empty"),
    (Reply(None), "empty"),
    (Reply(body={"choices": []}), "empty"),
    (Reply(None, message={"refusal": "I cannot help"}), "I cannot help"),
    (Reply("", finish_reason="content_filter"), "content filter"),
    (Reply('{"days": 3', finish_reason="length"), "cut off"),
    ('{"days": 3', "no complete JSON"),
]


@pytest.mark.parametrize(("bad", "reason"), UNUSABLE)
def test_an_unusable_reply_is_asked_for_again_with_the_reason_then_raised(bad, reason):
    with ScriptedServer(in_turn(bad, {"days": 30}, bad)) as server:
        run = Run(server)
        assert run.structured().days == 30
        assert reason in server.requests[1].user
        assert run.gateway.usage().model_calls == 2
        with pytest.raises(ModelError, match=reason):
            Run(server).structured()
    assert len(server.requests) == 2 + 3


def test_a_cut_off_reply_gets_more_room():
    with ScriptedServer(
        lambda r: "Whole." if r.max_tokens > 300 else Reply("Ha", finish_reason="length")
    ) as server:
        assert Run(server).text() == "Whole."
    assert [r.max_tokens for r in server.requests] == [100, 200, 400]


def test_room_for_thinking_is_remembered():
    thought = Reply("", finish_reason="length", message={"reasoning_content": "Let me see"})
    with ScriptedServer(lambda r: "Whole." if r.max_tokens > 1500 else thought) as server:
        assert Run(server).text() == Run(server).text() == "Whole."
    assert len(server.requests) == 3


VLLM = "This model's maximum context length is 2048 tokens. However, you requested 4500 tokens."
TOO_LONG = {
    "openai": Reply.error(400, "Your input is more than it takes.", code="context_length_exceeded"),
    "vllm": Reply.error(400, VLLM, type="BadRequestError", code=400),
    "old vllm": Reply(status=400, body={"object": "error", "message": VLLM, "code": 400}),
    "llama.cpp": Reply.error(
        400, "try increasing it", type="exceed_context_size_error", n_ctx=2048, code=400
    ),
    "one request over the rate": Reply.error(
        429,
        "Request too large for gpt on tokens per min (TPM): Limit 2048, Requested 4500",
        code="rate_limit_exceeded",
    ),
    "qwen": Reply.error(400, "<400> InvalidParameter: Range of input length should be [1, 2048]"),
    "inside a 200": Reply.error(200, VLLM, code=400),
}


@pytest.mark.parametrize("dialect", TOO_LONG)
def test_too_long_a_prompt_loses_its_weakest_evidence(dialect):
    with ScriptedServer(
        lambda r: TOO_LONG[dialect] if r.input_tokens + r.max_tokens > 2048 else "March."
    ) as server:
        run = Run(server)
        assert run.text(LONG) == "March."
    assert len(server.requests) <= (3 if dialect == "openai" else 2)
    assert "What is due?" in server.requests[-1].user and "[E5]" in server.requests[-1].user
    assert "[E29]" not in server.requests[-1].user
    assert "left out" in run.warnings[0]


def test_a_named_context_size_is_remembered_though_the_provider_counts_more_than_we_do():
    with ScriptedServer(lambda r: TOO_LONG["vllm"] if r.input_tokens * 1.5 > 1948 else "March.") as server:
        assert Run(server).text(LONG) == "March."
        first = len(server.requests)
        assert Run(server).text(LONG) == "March."
    assert len(server.requests) == first + 1


def test_a_context_that_nothing_fits_is_an_error():
    with (
        ScriptedServer(in_turn(TOO_LONG["openai"])) as server,
        pytest.raises(ModelError, match="too small a context"),
    ):
        Run(server).text(LONG)
    assert len(server.requests) <= 6


@pytest.mark.parametrize(
    ("settings", "size"), [({"context_tokens": 1000}, 1000), ({"model": "ollama:qwen3"}, 4096)]
)
def test_prompts_are_budgeted_before_they_are_sent(settings, size):
    with ScriptedServer(in_turn("March.")) as server:
        Run(server, **settings).text(LONG, max_tokens=400)
    [request] = server.requests
    assert size * 0.7 < request.input_tokens + request.max_tokens <= size


def test_a_silent_cut_is_noticed_from_the_token_count():
    with ScriptedServer(in_turn("March.", Reply("March.", usage={"prompt_tokens": 2048}))) as server:
        whole, cut = Run(server), Run(server)
        whole.text(LONG)
        cut.text(LONG)
    assert whole.warnings == []
    assert "cut the prompt" in cut.warnings[0] and "context_tokens" in cut.warnings[0]


PASSING = {
    "429": Reply.error(429, "Rate limit reached", code="rate_limit_exceeded"),
    "500": Reply.error(500, "The server had an error"),
    "proxy page": Reply(status=502, body="<html>\n<h1>Bad Gateway</h1>\n</html>"),
    "502 in a 200": Reply.error(200, "Provider returned error", code=502),
    "429 in a 200": Reply.error(200, "Throttled", code=429),
    "in a choice": Reply(
        body={"choices": [{"message": {"content": "Ha"}, "error": {"code": 502, "message": "Gone"}}]}
    ),
    "402 with a wait": Reply.error(402, "In-flight budget", {"retry-after": "0"}),
    "dropped": Reply("Half of this is lost.", drop=True),
    "only keep-alive": Reply(body="\n\n  \n"),
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried_in_one_layer(fault):
    with ScriptedServer(in_turn(PASSING[fault], "Thirty.", PASSING[fault])) as server:
        assert Run(server).text() == "Thirty."
        with pytest.raises(ModelError, match="failed 3 times") as raised:
            Run(server, model_max_attempts=3).text()
    assert len(server.requests) == 2 + 3
    assert "\n" not in str(raised.value)


def test_a_time_out_is_retried_and_its_prompt_counted():
    with ScriptedServer(in_turn(Reply("Late.", delay=30), "Thirty.")) as server:
        run = Run(server, request_timeout=0.5)
        assert run.text() == "Thirty."
    lost = run.gateway.calls()[0]
    assert (lost["outcome"], lost["estimated"]) == ("timeout", True) and lost["input_tokens"] > 10


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"{place}.*cannot connect"):
            Run(model="llama3:8b", base_url=f"http://{place}/v1", model_max_attempts=2).text()


@pytest.mark.parametrize(
    "limited",
    [
        Reply.error(429, "Slow down", {"retry-after": "0.2"}),
        Reply.error(429, "Slow down", {"retry-after-ms": "200", "retry-after": "600"}),
        Reply.error(429, "Rate limit reached. Please try again in 200ms."),
    ],
)
def test_it_waits_as_told_and_so_do_other_branches(limited):
    with ScriptedServer(in_turn(limited, "Yes.")) as server:
        assert Run(server, worker_max_concurrency=1).many(2) == ["Yes.", "Yes."]
    assert server.requests[1].started - server.requests[0].ended >= 0.19


def test_a_very_long_wait_is_left_to_the_user():
    later = email.utils.formatdate(time.time() + 3600, usegmt=True)
    with (
        ScriptedServer(in_turn(Reply.error(429, "Daily limit", {"retry-after": later}))) as server,
        pytest.raises(ModelError, match=r"wait of 3\d\d\d s"),
    ):
        Run(server).text()


@pytest.mark.parametrize(("mode", "lowered"), [("adaptive", True), ("parallel", False)])
def test_adaptive_mode_lowers_concurrency_and_raises_it_again(mode, lowered):
    def at_once(requests):
        return max(sum(o.started <= r.started < o.ended for o in requests) for r in requests)

    with ScriptedServer(in_turn(*[PASSING["429"]] * 4, "Yes."), delay=0.25) as server:
        run = Run(server, worker_execution_mode=mode, worker_max_concurrency=4)
        assert run.many(20) == ["Yes."] * 20
    assert (at_once(server.requests[4:8]) <= 3) == lowered
    assert at_once(server.requests[-10:]) == server.most_at_once == 4


FATAL = {
    "401": (Reply.error(401, f"Incorrect API key provided: {KEY}", code="invalid_api_key"), "api_key"),
    "403": (Reply.error(403, "Country not supported"), "Country not supported"),
    "402": (Reply.error(402, "Insufficient Balance"), "credit or quota"),
    "quota": (
        Reply.error(429, "No more", type="insufficient_quota", code="credit_balance_exhausted"),
        "quota",
    ),
    "401 in a 200": (Reply.error(200, "No auth credentials found", code=401), "api_key"),
    "402 in a 200": (Reply.error(200, "This request requires more", code=402), "credit or quota"),
    "quota in a 200": (Reply.error(200, "No more", type="insufficient_quota"), "credit or quota"),
    "no such model": (Reply.error(404, "model 'x' not found"), "Check `model`"),
    "a web page": (Reply(body="<html>Welcome</html>"), "not a chat completion"),
}


@pytest.mark.parametrize("fault", FATAL)
def test_a_fatal_fault_stops_every_branch_at_once_and_a_resume_goes_on(fault):
    reply, words = FATAL[fault]
    with ScriptedServer(in_turn("Yes.", reply, "Yes.")) as server:
        run = Run(server, worker_max_concurrency=1)
        first, *errors = run.many(5)
        assert len(server.requests) == 2
        assert first == "Yes." and all(type(error) is ModelError for error in errors)
        assert len(set(map(str, errors))) == 1 and words in str(errors[0])
        assert run.many(5, api_key="sk-renewed-0123456789") == ["Yes."] * 5
    assert len(server.requests) == run.gateway.usage().model_calls == 6


def test_a_fatal_fault_wakes_a_branch_that_waits_to_retry():
    busy = Reply.error(503, "Busy", {"retry-after": "100"})
    with ScriptedServer(in_turn(busy, FATAL["402"][0]), delay=0.05) as server:
        assert all("quota" in str(error) for error in Run(server).many(2))
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "echo",
    [
        lambda key: Reply.error(401, f"Bad key {key}"),
        lambda key: Reply.error(500, "x" * 285 + key),
        lambda key: Reply(status=400, body=f"headers: {key}"),
        lambda key: Reply(None, message={"refusal": key}),
        lambda key: Reply(f"Your key is {key}"),
    ],
)
def test_an_echoed_key_reaches_nothing(echo, caplog):
    key = "f3a9c1d27be84056a1b2"
    caplog.set_level(logging.DEBUG)
    with ScriptedServer(in_turn(echo(key))) as server:
        run = Run(server, api_key=key)
        [result] = run.many(1)
    seen = [str(result), caplog.text, json.dumps([run.journal.entries, run.warnings, run.gateway.calls()])]
    while isinstance(result, Exception):
        seen += traceback.format_exception(result)
        result = result.__cause__ or result.__context__
    assert "[key]" in seen[0] and key[:8] not in "".join(seen)


def test_a_placeholder_key_is_not_cut_out_of_answers():
    with ScriptedServer(in_turn("It may be anything.")) as server:
        assert Run(server, api_key="anything").text() == "It may be anything."
