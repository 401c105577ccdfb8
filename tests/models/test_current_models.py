"""What today's models and providers need, each over HTTP."""

import json

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from sourcebook.errors import ModelError, UsageError
from sourcebook.evidence import digest
from sourcebook.models.schemas import reply_format
from sourcebook.settings import Settings
from support.gateways import PROMPT, Answer, Run, two_steps
from support.scripted import KEY, Reply, ScriptedServer, in_turn
from support.sites import Served, Site

OSLO = Reply(tool_calls=[("weather", {"city": "Oslo"})])
RAINS = ({"city": "Oslo"}, "It rains.")


def weather_loop(request):
    return "It rains." if request.tool_results else OSLO


def test_the_responses_api_is_used_where_the_integration_uses_it():
    with ScriptedServer(lambda r: {"days": 30} if r.schema else weather_loop(r)) as server:
        run = Run(server, model="openai:gpt-5.5-pro", reasoning_effort="high")
        assert run.structured() == Answer(days=30)
        assert Run(server, model="openai:gpt-6-luna").do(two_steps) == RAINS
    first = server.requests[0]
    assert [request.on_responses for request in server.requests] == [True] * 3
    assert (first.body["reasoning"], first.schema) == ({"effort": "high"}, "Answer")
    assert run.gateway.usage().input_tokens == first.input_tokens
    assert all(request.body["store"] is False for request in server.requests)
    assert all("max_output_tokens" in request.body for request in server.requests)


@pytest.mark.parametrize(
    "refusal",
    [
        Reply.error(
            400,
            "Function tools with reasoning_effort are not supported for it in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            param="reasoning_effort",
        ),
        Reply.error(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
    ],
)
def test_and_where_the_provider_asks_for_it(refusal):
    with ScriptedServer(lambda r: weather_loop(r) if r.on_responses else refusal) as server:
        run = Run(server, model="openai:tomorrow", reasoning_effort="low")
        assert run.do(two_steps) == run.do(two_steps) == RAINS
    _, _, last = server.requests
    assert last.body["reasoning"] == {"effort": "low"} and "max_tokens" not in last.body
    assert [item["encrypted_content"] for item in last.messages if item["type"] == "reasoning"] == [
        "sealed-1"
    ]


def test_a_server_without_the_responses_api_gets_chat_completions():
    with ScriptedServer(lambda r: Reply(status=404, body="No route") if r.on_responses else "Yes.") as server:
        assert Run(server, model="house-codex").text() == "Yes."


def test_a_cut_off_response_is_not_taken_as_whole():
    with ScriptedServer(in_turn(Reply("It is not", finish_reason="length"), "It is not due.")) as server:
        assert Run(server, model="openai:gpt-5.5-pro").text() == "It is not due."


@pytest.mark.parametrize(
    "options",
    [{"enable_thinking": False, "top_p": 0.8}, {"extra_body": {"enable_thinking": False}, "top_p": 0.8}],
)
def test_other_fields_are_sent_to_the_main_models_provider_only(options, monkeypatch):
    refusal = Reply.error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    with ScriptedServer(lambda r: "Yes." if r.body.get("enable_thinking") is False else refusal) as server:
        assert Run(server, model="qwen3-32b", model_options=options).text() == "Yes."
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        with pytest.raises(ModelError, match=r"enable_thinking.*`model_options`"):
            Run(server, model_options=options, writer_model="ollama:other").text()
    assert server.requests[0].body["top_p"] == 0.8 and "top_p" not in server.requests[1].body


@pytest.mark.parametrize(
    "options", [{"api_key": "k"}, {"default_headers": {}}, {"extra_body": {"apiKey": "k"}}, {"max_tokens": 9}]
)
def test_options_cannot_hold_a_key_or_what_the_gateway_sets(options):
    with pytest.raises(UsageError, match="model_options"):
        Settings().but(model_options=options)


def test_temperature_and_effort_are_sent_only_if_set_and_a_refusal_of_them_is_told():
    refusal = Reply.error(400, "Unrecognized request argument supplied: reasoning_effort")
    with ScriptedServer(lambda r: refusal if "reasoning_effort" in r.body else "Yes.") as server:
        Run(server).text()
        chosen = Run(server, temperature=0, reasoning_effort="low")
        assert chosen.text() == "Yes."
    plain, refused, accepted = (request.body for request in server.requests)
    assert not {"temperature", "reasoning_effort"} & plain.keys()
    assert (refused["reasoning_effort"], accepted["temperature"]) == ("low", 0)
    assert "refused `reasoning_effort`" in chosen.warnings[0]


def gemini_limit(words="", quota="GenerateRequestsPerMinutePerProjectPerModel", delay=None):
    details = [{"violations": [{"quotaId": quota}]}, *([{"retryDelay": delay}] if delay else [])]
    message = f"You exceeded your current quota, please check your plan and billing details.{words}"
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Reply(status=429, body=[{"error": error}])


@pytest.mark.parametrize(
    "limit", [gemini_limit(delay="0.2s"), gemini_limit("\nPlease retry in 0.2031s.", "")]
)
def test_a_quota_for_the_minute_is_waited_for(limit):
    with ScriptedServer(in_turn(limit, "Yes.")) as server:
        assert Run(server).text() == "Yes."
    assert server.requests[1].started - server.requests[0].ended >= 0.19


@pytest.mark.parametrize(
    "limit",
    [
        gemini_limit(quota="GenerateRequestsPerDayPerProjectPerModel", delay="34s"),
        gemini_limit(" Quota exceeded for metric: requests, limit: 0, model: m", delay="34s"),
        Reply.error(429, "You exceeded your current quota", type="insufficient_quota"),
    ],
)
def test_a_quota_that_waiting_cannot_lift_stops_the_run(limit):
    with ScriptedServer(in_turn(limit)) as server, pytest.raises(ModelError, match="out of credit or quota"):
        Run(server).text()
    assert len(server.requests) == 1


def thought(tokens, content=""):
    usage = {"prompt_tokens": 20, "completion_tokens": 2, "total_tokens": 22 + tokens}
    return Reply(content, usage=usage, finish_reason="stop" if content == "Yes." else "length")


OUT_OF_ROOM = {
    "in the total": lambda room: thought(room - 2, "Ye"),
    "as a 400": lambda room: Reply.error(
        400,
        "Could not finish the message because max_tokens or model output limit was reached. "
        "Please try again with higher max_tokens.",
    ),
    "as plain output": lambda room: Reply("Ye", usage={"completion_tokens": room}, finish_reason="length"),
}


@pytest.mark.parametrize("sign", OUT_OF_ROOM)
def test_hidden_thinking_gets_room_and_is_paid_for(sign):
    def respond(request):
        return (
            thought(20_000, "Yes.") if request.max_tokens > 20_000 else OUT_OF_ROOM[sign](request.max_tokens)
        )

    with ScriptedServer(respond) as server:
        run = Run(server, model="thinker", prices={"thinker": (0, 1)})
        assert run.text(max_tokens=44) == "Yes."
        limits = [request.max_tokens for request in server.requests]
        assert Run(server, model="thinker").text(max_tokens=44) == "Yes."
    assert len(server.requests) == len(limits) + 1
    assert run.gateway.usage().cost_usd == pytest.approx((sum(limits[:-1]) + 20_002) / 1e6)


@pytest.mark.parametrize(
    ("settings", "limits"),
    [
        ({"model": "openai:gpt-5.4"}, [4140, 4140]),
        ({"model": "openai:gpt-5.4", "reasoning_effort": "none"}, [44, 44]),
        ({"model": "unknown"}, [1068, 44]),
        ({"model": "unknown", "max_run_tokens": 500}, [44, 44]),
    ],
)
def test_room_for_thinking_is_left_from_the_first_call(settings, limits):
    with ScriptedServer(in_turn("Yes.")) as server:
        for _ in limits:
            Run(server, **settings).text(max_tokens=44)
    assert [request.max_tokens for request in server.requests] == limits


def test_a_thought_signature_is_sent_back_also_after_a_resume():
    signature = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    signed = Reply(tool_calls=OSLO.tool_calls, call_fields=signature)
    with ScriptedServer(in_turn(signed, Reply.error(401, "Expired"), "It rains.")) as server:
        run = Run(server)
        with pytest.raises(ModelError):
            run.do(two_steps)
        assert run.do(two_steps) == RAINS
    _, *later = server.requests
    for request in later:
        assert request.messages[1].keys() == {"role", "content", "tool_calls"}
        assert request.messages[1]["tool_calls"][0]["extra_content"] == signature["extra_content"]


def test_a_tool_call_without_a_role_or_an_id_and_with_an_object_for_arguments():
    call = {"function": {"name": "weather", "arguments": {"city": "Oslo"}}}
    sloppy = Reply(body={"choices": [{"message": {"tool_calls": [call]}}]})
    with ScriptedServer(in_turn(sloppy, "It rains.")) as server:
        assert Run(server).do(two_steps) == RAINS


def claude_says(block, **usage):
    body = {"id": "m", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
    body |= {"content": [block], "usage": {"input_tokens": 10, "output_tokens": 1} | usage}
    return Served(body, "application/json")


def test_another_integration_is_retried_in_one_layer_and_its_cache_writes_are_priced():
    busy = Served({"type": "error", "error": {"type": "overloaded_error"}}, "application/json", 529)
    answer = {"type": "tool_use", "id": "t", "name": "Answer", "input": {"days": 30}}
    replies = in_turn(busy, claude_says(answer, cache_creation_input_tokens=1000))
    with Site({"/v1/messages": lambda: replies(None)}) as site:
        run = Run(
            model="anthropic:claude-haiku-4-5", base_url=site.url, api_key=KEY, model_options={"top_k": 5}
        )
        assert run.structured() == Answer(days=30)
    assert run.outcomes == ["unavailable", "ok"] and len(site.visits) == 2
    assert site.visits[1].body["top_k"] == 5 and "temperature" not in site.visits[1].body
    assert run.gateway.usage().cost_usd == pytest.approx((10 + 1.25 * 1000 + 5) / 1e6)


def test_cache_writes_are_priced_on_an_openai_compatible_server():
    usage = {"prompt_tokens": 1000, "completion_tokens": 1}

    def cost(**details):
        with ScriptedServer(in_turn(Reply("Y", usage=usage | {"prompt_tokens_details": details}))) as server:
            run = Run(server, model="claude-haiku-4-5")
            run.text()
        return run.gateway.usage().cost_usd

    assert cost(cache_write_tokens=1000) == cost(cache_creation_input_tokens=1000)
    assert cost(cache_write_tokens=1000) - cost() == pytest.approx(0.25 * 1000 / 1e6)


def test_a_reply_that_version_1_of_the_journal_holds_is_not_paid_for_again():
    messages = [
        {"role": "system", "content": PROMPT.system},
        {"role": "user", "content": f"{PROMPT.user}\n\n{PROMPT.evidence[0]}"},
    ]
    call = {"task_id": None, "input_tokens": 9, "output_tokens": 1, "cost_usd": 0.5, "at": 0}
    entry = {"version": 1, "call": call, "reply": {"content": '{"days": 7}', "tool_calls": [], "native": {}}}
    with ScriptedServer(in_turn({"days": 30})) as server:
        run = Run(server)
        run.journal.entries[digest("planner", messages, reply_format(Answer), [])] = json.dumps(entry)
        assert run.structured().days == 7
    assert server.requests == []


class Everything(BaseCallbackHandler):
    """Keeps all that a callback is shown."""

    def __init__(self):
        self.seen = []

    def on_chat_model_start(self, *given, **more):
        self.seen.append(repr((given, more)))

    on_llm_end = on_chat_model_start

    def on_llm_error(self, error, **more):
        self.seen.append(repr((error, vars(error), more, dict(error.request.headers), error.request.url)))


@pytest.mark.parametrize("where", ["api_key", "login", "query", "azure"])
def test_no_key_reaches_a_callback_or_a_trace(where):
    key = "f3a9c1d27be84056a1b2"
    echo = Reply.error(500, f"Bad key {key}", {"x-echo": key})
    with ScriptedServer(in_turn(echo, f"Your key is {key}")) as server:
        settings = {
            "api_key": {"api_key": key},
            "login": {"base_url": server.url.replace("://", f"://me:{key}@"), "api_key": None},
            "query": {"base_url": f"{server.url}?code={key}", "api_key": None},
            "azure": {
                "model": "azure_openai:m",
                "base_url": f"{server.origin}?api-version=1",
                "api_key": key,
            },
        }[where]
        handler, tracer = Everything(), RunCollectorCallbackHandler()
        run = Run(server, **settings)
        RunnableLambda(lambda _: run.text()).invoke(None, {"callbacks": [handler, tracer]})
    request = server.requests[0]
    assert key in str([request.headers, request.path]) or request.headers["authorization"].startswith(
        "Basic "
    )
    assert len(handler.seen) == 4 and len(tracer.traced_runs[0].child_runs) == 2
    assert key not in str([handler.seen, [vars(each) for each in tracer.traced_runs[0].child_runs]])
