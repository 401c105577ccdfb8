import sys
import types
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_openai import ChatOpenAI

from sourcebook.errors import ModelError, UsageError
from sourcebook.models.endpoints import SERVICES
from sourcebook.models.providers import connect
from sourcebook.settings import Settings
from support.gateways import Answer, Run, two_steps
from support.scripted import KEY, Reply, ScriptedServer, in_turn


@pytest.fixture(autouse=True)
def keys(isolated, monkeypatch):
    monkeypatch.delenv("OPENAI_API_VERSION", raising=False)
    for service in SERVICES.values():
        monkeypatch.delenv(service.url_variable, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key")


def where(role="writer", **settings):
    """Where a call would go, and with which key. Nothing is sent."""
    provider = connect(Settings(**settings))[role]
    return str(provider.url).removesuffix("/chat/completions"), provider.model, [*provider.headers.values()]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"model": "openai:gpt-4.1"}, ("https://api.openai.com/v1", "gpt-4.1", ["Bearer openai-key"])),
        ({"model": "gpt-4.1"}, ("https://api.openai.com/v1", "gpt-4.1", ["Bearer openai-key"])),
        ({"model": "ollama:llama3:8b"}, ("http://localhost:11434/v1", "llama3:8b", [])),
        (
            {"model": "deepseek-chat", "api_key": " k\n"},
            ("https://api.deepseek.com/v1", "deepseek-chat", ["Bearer k"]),
        ),
        (
            {"model": "openrouter:a/b:free", "api_key": "k"},
            ("https://openrouter.ai/api/v1", "a/b:free", ["Bearer k"]),
        ),
        (
            {"model": "llama3:8b", "base_url": "http://gpu.test:8000"},
            ("http://gpu.test:8000/v1", "llama3:8b", []),
        ),
        (
            {"model": "a/b", "base_url": "https://x.test/v2/chat/completions/"},
            ("https://x.test/v2", "a/b", []),
        ),
        ({"model": "claude-x", "base_url": "https://x.test/v1"}, ("https://x.test/v1", "claude-x", [])),
        (
            {"model": "openai:m", "base_url": "https://x.test/v1"},
            ("https://x.test/v1", "m", ["Bearer openai-key"]),
        ),
        (
            {"model": "azure_openai:prod", "base_url": "https://r.openai.azure.com/", "api_key": "k"},
            ("https://r.openai.azure.com/openai/v1", "prod", ["k"]),
        ),
    ],
)
def test_where_a_name_leads(settings, expected):
    assert where(**settings) == expected


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"model": "deepseek:deepseek-chat"}, "DEEPSEEK_API_KEY"),
        ({"model": "openrouter:a/b"}, "OPENROUTER_API_KEY"),
        ({"model": "openai:deepseek-chat", "base_url": "https://api.deepseek.com"}, "DEEPSEEK_API_KEY"),
        ({"model": "azure_openai:prod"}, "AZURE_OPENAI_ENDPOINT"),
        ({"model": "deepseek-r1:8b"}, "ollama:deepseek-r1:8b"),
        ({"model": "openai:"}, "no name"),
        ({"model": "openai:m", "api_key": "sk-“pasted”"}, "copy it again"),
        ({"model": "mistralai:large"}, "pip install langchain-mistralai"),
        ({"model": "mistral-large"}, "pip install langchain-mistralai"),
        ({"model": "homemade"}, "Cannot tell where"),
    ],
)
def test_what_is_missing_is_named(settings, words):
    with pytest.raises(UsageError, match=words):
        connect(Settings(**settings))


def test_base_url_and_key_stay_with_the_main_models_provider():
    settings = {"model": "ollama:small", "base_url": "http://gpu.test/v1", "api_key": "house"}
    settings |= {"writer_model": "openai:gpt-4.1", "checker_model": "medium:7b"}
    assert where("writer", **settings) == ("https://api.openai.com/v1", "gpt-4.1", ["Bearer openai-key"])
    assert where("checker", **settings) == ("http://gpu.test/v1", "medium:7b", ["Bearer house"])


def test_providers_own_variables_are_read_from_dotenv_too():
    Path(".env").write_text("DEEPSEEK_API_KEY=from-file\nOLLAMA_HOST=gpu.test\n")
    assert where(model="deepseek:x")[2] == ["Bearer from-file"]
    assert where(model="ollama:x")[0] == "http://gpu.test:11434/v1"


def test_azure_with_an_api_version(monkeypatch):
    with ScriptedServer(in_turn("Yes.")) as server:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.origin)
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
        monkeypatch.setenv("OPENAI_API_VERSION", "2025-01-01")
        assert Run(model="azure_openai:prod").text() == "Yes."
    [request] = server.requests
    assert request.path == "/openai/deployments/prod/chat/completions?api-version=2025-01-01"
    assert request.headers["api-key"] == "azure-key" and "authorization" not in request.headers


def test_a_local_server_needs_no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with ScriptedServer(in_turn("Yes.")) as server:
        assert Run(model="llama3:8b", base_url=server.url).text() == "Yes."
    assert "authorization" not in server.requests[0].headers


def test_a_tool_loop_sends_the_reasoning_back_and_is_replayed():
    call = Reply(tool_calls=[("weather", "{'city': 'Oslo'}")], message={"reasoning_content": "Look it up."})
    with ScriptedServer(in_turn(call, "It rains.")) as server:
        run = Run(server)
        assert run.do(two_steps) == run.do(two_steps) == ({"city": "Oslo"}, "It rains.")
    _, second = server.requests
    assert second.body["messages"][1]["reasoning_content"] == "Look it up."
    assert second.tool_results == ["Rain"] and "tool_choice" not in second.body


def test_a_model_that_cannot_call_tools_says_so():
    with (
        ScriptedServer(in_turn(Reply.error(400, "gemma does not support tools"))) as server,
        pytest.raises(ModelError, match="does not support tools"),
    ):
        Run(server).do(two_steps)


@pytest.mark.parametrize(
    "fake",
    [
        lambda replies: FakeListChatModel(responses=replies),
        lambda replies: GenericFakeChatModel(messages=iter(replies)),
    ],
)
def test_langchains_fakes_work(fake):
    run = Run(model=fake(['{"days": 30}', "Thirty."]))
    assert (run.structured(), run.text()) == (Answer(days=30), "Thirty.")
    assert run.outcomes == ["ok", "ok"] and run.gateway.usage().cost_usd is None


def test_a_bug_in_a_given_model_is_not_retried():
    run = Run(model=GenericFakeChatModel(messages=(1 / 0 for _ in "x")))
    with pytest.raises(ModelError, match="ZeroDivisionError"):
        run.text()
    assert run.outcomes == ["rejected"]


def chat_openai(server):
    return ChatOpenAI(model="gpt-4.1-mini", base_url=server.url, api_key=KEY, temperature=0, max_retries=0)


def test_a_given_model_gives_its_structure_as_a_tool_call():
    with ScriptedServer(
        in_turn(Reply.error(503, "Busy"), Reply(tool_calls=[("Answer", {"days": 30})]))
    ) as server:
        run = Run(model=chat_openai(server))
        assert run.structured().days == 30
    assert server.requests[1].max_tokens == 100
    assert run.gateway.usage().input_tokens == server.requests[1].input_tokens
    assert run.gateway.usage().cost_usd > 0


def test_a_given_model_does_without_tool_choice_and_temperature():
    def respond(request):
        refused = [name for name in ("tool_choice", "temperature") if name in request.body]
        return (
            Reply.error(400, f"Thinking mode does not support this {refused[0]}") if refused else {"days": 30}
        )

    with ScriptedServer(respond) as server:
        assert Run(model=chat_openai(server)).structured() == Run(model=chat_openai(server)).structured()
    assert len(server.requests) == 4


@pytest.mark.parametrize("status", [401, 200])
def test_a_given_models_refused_key_stops_the_run_and_is_not_shown(status):
    with ScriptedServer(in_turn(Reply.error(status, f"Bad key {KEY}", code=401))) as server:
        [error] = Run(model=chat_openai(server)).many(1)
    assert "refused access" in str(error) and KEY not in str(error) + str(error.__context__)
    assert len(server.requests) == 1


def test_a_given_model_runs_a_tool_loop():
    with ScriptedServer(in_turn(Reply(tool_calls=[("weather", {"city": "Oslo"})]), "It rains.")) as server:
        assert Run(model=chat_openai(server)).do(two_steps) == ({"city": "Oslo"}, "It rains.")
    assert server.requests[1].body["messages"][1]["tool_calls"][0]["function"]["name"] == "weather"


def test_other_providers_are_set_up_by_langchain(monkeypatch):
    given = {}

    def chat_groq(**options):
        given.update(options)
        return FakeListChatModel(responses=["Yes."])

    monkeypatch.setitem(
        sys.modules, "langchain_groq", types.SimpleNamespace(ChatGroq=chat_groq, __spec__=None)
    )
    assert Run(model="groq:llama").text() == "Yes."
    assert given == {"model": "llama", "max_retries": 0}
