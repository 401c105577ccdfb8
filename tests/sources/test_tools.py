import asyncio
import datetime
import json
import os
import socket
import sys
import threading
from pathlib import Path

import pytest
from langchain_core.tools import BaseTool, tool

from sourcebook.errors import MissingExtraError, UsageError
from sourcebook.settings import Settings
from sourcebook.sources.tools import Toolbox
from support import mcp_desk


def using(*calls, **settings):
    """The toolbox, and each call's outcome. One task enters and another leaves, as in a run."""

    async def work():
        box = await asyncio.create_task(Toolbox(Settings(**settings)).__aenter__())
        try:
            return box, [await box.call(*call) for call in calls]
        finally:
            await box.__aexit__()

    return asyncio.run(work())


def due(days: int):
    return {"due": datetime.date(2030, 1, 1) + datetime.timedelta(days)}


async def rate(currency: str) -> float:
    """Today's rate.

    Details that the planner is spared."""
    return {"EUR": 1.25}[currency]


@tool
def shout(text: str) -> str:
    """In capitals."""
    return text.upper()


class Repeat(BaseTool):
    name: str = "repeat text"
    description: str = "Many times."

    def _run(self, times: int) -> str:
        return "ab" * times


def test_functions_and_langchain_tools():
    calls = [
        ("due", {"days": "2"}),
        ("rate", {"currency": "EUR"}),
        ("shout", {"text": "a"}),
        ("repeat_text", {"times": 2}),
    ]
    box, outcomes = using(*calls, ("calculator", {"expression": "1+1"}), tools=[due, rate, shout, Repeat()])
    assert outcomes == [(True, text) for text in ('{"due": "2030-01-03"}', "1.25", "A", "abab", "1+1 = 2")]
    assert box.descriptions["rate"] == "Today's rate."
    assert not any(each.needs_approval for each in box.tools.values())


def test_a_failure_is_an_outcome_and_a_long_result_is_cut():
    def leave():
        sys.exit(3)

    calls = [("due", {}), ("rate", {"currency": "XXX"}), ("leave", {}), ("repeat_text", {"times": 50_000})]
    _, (*failures, long) = using(*calls, tools=[due, rate, leave, Repeat()])
    reasons = ["wrong arguments: days: Field required", "KeyError: 'XXX'", "RuntimeError: SystemExit(3)"]
    assert failures == [(False, reason) for reason in reasons]
    assert len(long[1]) < 21_000 and "100,000 characters" in long[1]


def test_a_function_that_hangs_holds_nothing_up():
    release = threading.Event()

    def hang():
        release.wait()

    _, [(worked, reason)] = using(("hang", {}), tools=[hang], tool_timeout=0.05)
    release.set()
    assert not worked and "tool_timeout" in reason


@pytest.mark.parametrize(
    ("tools", "words"), [([lambda: 1], "named function"), (["due"], "named function"), ([due, due], "Two")]
)
def test_what_is_no_tool_is_refused(tools, words):
    with pytest.raises(UsageError, match=words):
        using(tools=tools)


@pytest.mark.parametrize("text", ["{", '{"servers": 1}'])
def test_a_bad_mcp_file_is_named(text):
    Path("mcp.json").write_text(text)
    with pytest.raises(UsageError, match=r"mcp\.json"):
        using(mcp_config="mcp.json")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sourcebook.sources.mcp_client", None)
    with pytest.raises(MissingExtraError, match=r"\[mcp\]"):
        using(mcp_servers={"desk": {"command": "desk"}})


def test_servers_over_stdio_and_http_work_beside_broken_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", "token-0123456789")
    dying = "import os, sys; sys.exit('bad token ' + os.environ['TOKEN'])"
    with (
        mcp_desk.over_http("http.log") as http,
        mcp_desk.over_http("sse.log", "sse") as sse,
        socket.socket() as unused,
    ):
        unused.bind(("127.0.0.1", 0))
        servers = {
            "local": mcp_desk.over_stdio(tmp_path / "stdio.log"),
            "remote": {
                "type": "http",
                "url": f"{http}/mcp",
                "headers": {"Authorization": "Bearer ${DESK_TOKEN}"},
            },
            "older": {"url": f"{sse}/sse"},
            "absent": {"command": "./no-such-program"},
            "dying": {"command": sys.executable, "args": ["-c", dying], "env": {"TOKEN": "${DESK_TOKEN}"}},
            "down": {"url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"},
            "unset": {"command": "${NO_SUCH_VARIABLE}"},
            "empty": {},
            "off": {"command": "./no-such-program", "disabled": True},
        }
        Path("mcp.json").write_text(json.dumps({"mcpServers": servers}), "utf-8-sig")
        stock = [(f"{name}_stock", {"item": "valves"}) for name in ("local", "remote", "older")]
        failing = [("remote_stock", {"item": "pumps"}), ("local_crash", {}), stock[0]]
        box, outcomes = using(
            *stock, *failing, mcp_config="mcp.json", tool_timeout=120, allowed_tools=["remote.order"]
        )
    assert outcomes[:3] == [(True, "The warehouse holds 140 valves.")] * 3
    assert [worked for worked, _ in outcomes[3:]] == [False] * 3
    assert "no such item" in outcomes[3][1] and "'local'" in outcomes[4][1]
    assert {name for name, each in box.tools.items() if each.needs_approval} == {"local_order", "older_order"}
    problems = {problem.split("'")[1]: problem for problem in box.problems}
    assert list(problems) == ["absent", "dying", "down", "unset", "empty"]
    assert "bad token [key]" in problems["dying"] and "NO_SUCH_VARIABLE" in problems["unset"]


def test_a_vs_code_file_with_its_variables_and_those_in_dotenv(tmp_path):
    project = tmp_path / "project"
    (project / ".vscode").mkdir(parents=True)
    (project / "desk.env").write_text("ITEM=valves\n")
    Path(".env").write_text("DESK_LOG=calls.log\n")
    desk = mcp_desk.over_stdio("${workspaceFolder}${/}${env:DESK_LOG}") | {"type": "stdio"}
    dying = "import os, sys; sys.exit('no ' + os.environ['ITEM'])"
    servers = {
        "desk": desk,
        "file": {"command": sys.executable, "args": ["-c", dying], "envFile": "${workspaceFolder}/desk.env"},
        "asking": {"command": "desk", "env": {"TOKEN": "${input:token}"}},
    }
    (project / ".vscode/mcp.json").write_text(
        f'{{\n// Ours\n"inputs": [], "servers": {json.dumps(servers)},\n}}'
    )
    box, outcomes = using(
        ("stock", {"item": "valves"}), mcp_config=project / ".vscode/mcp.json", tool_timeout=120
    )
    assert outcomes[0][0] and mcp_desk.calls(project / "calls.log") == ["stock valves"]
    assert "no valves" in box.problems[0] and "${input:token}" in box.problems[1]


def test_a_server_that_hangs_is_named_and_ended():
    hanging = {"command": "sh", "args": ["-c", "echo $$ > pid; exec sleep 600"]}
    box, outcomes = using(
        ("rate", {"currency": "EUR"}), tools=[rate], mcp_servers={"slow": hanging}, tool_timeout=0.5
    )
    assert box.problems == ["The MCP server 'slow' could not be used: no answer in 0.5 s (`tool_timeout`)."]
    assert outcomes == [(True, "1.25")]
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
