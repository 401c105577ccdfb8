import asyncio
import json
import os
import pty
import select
import signal
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import docx
import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from sourcebook.app.cli import main
from support.author import author, is_writing
from support.handbook import AMBIGUOUS, SIMPLE, THREE_PARTS, edit, task
from support.libraries import finish, start
from support.processes import COMMAND, sourcebook, until, words_only
from support.scripted import KEY, Reply


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, handbook):
    monkeypatch.setenv("SOURCEBOOK_LOCAL_MODELS", "false")
    return lambda *arguments: Ran(main([str(argument) for argument in arguments]), *capsys.readouterr())


def test_help_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert ran.returncode == 0 and "resume" in ran.stdout
    assert not [name for name in ("langgraph", "pydantic", "numpy", "rich") if name in ran.stderr]


def test_a_pause_is_answered_from_another_process(handbook):
    paused = sourcebook("ask", AMBIGUOUS, "--docs", handbook, "--thread", "t")
    assert (
        paused.returncode == 3 and "Mercury Bank" in paused.stdout and "sourcebook resume t" in paused.stderr
    )
    done = sourcebook("resume", "t", "--answer", "Mercury Bank")
    assert done.returncode == 0 and "payroll" in done.stdout and "Task t1 completed" in done.stderr


def test_on_a_terminal_tasks_are_live_and_questions_are_asked_in_place(handbook):
    ours, theirs = pty.openpty()
    editor = """sed -i 's/"t1"/"mine"/'"""
    command = [*COMMAND, "ask", AMBIGUOUS, "--docs", handbook, "--approve", "-o", "out.json"]
    process = subprocess.Popen(
        command, stdin=theirs, stderr=theirs, env=words_only() | {"TERM": "xterm", "VISUAL": editor}
    )
    screen = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return text.encode() in screen

    try:
        for question, reply in (("Your answer", "Mercury Bank"), ("[e]dit", "e")):
            until(lambda question=question: shows(question))
            os.write(ours, f"{reply}\n".encode())
        until(lambda: shows("Wrote out.json"))
        assert process.wait(30) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert "✓".encode() in screen and b"_search: " in screen and b"table_query: Filters" in screen
    assert json.loads(Path("out.json").read_text())["payload"]["execution_records"][0]["task_id"] == "mine"


def test_ctrl_c_says_how_to_go_on(handbook, model, cli, monkeypatch):
    writing = threading.Event()
    model.respond = lambda request: (
        Reply("late", delay=60) if is_writing(request) and not writing.set() else author(request)
    )
    monkeypatch.setenv("SOURCEBOOK_API_KEY", KEY)
    command = [
        *COMMAND,
        "ask",
        THREE_PARTS,
        "--docs",
        handbook,
        "--thread",
        "t",
        "--model",
        "any",
        "--base-url",
        model.url,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert writing.wait(90)
        process.send_signal(signal.SIGINT)
        told = process.communicate(timeout=30)[1]
    assert process.returncode == 130 and "sourcebook resume t" in told and "Traceback" not in told
    model.respond = author
    assert "140 euros" in cli("resume", "t").out
    assert sum(request.schema == "Understanding" for request in model.requests) == 1


def test_the_library_commands(cli):
    assert cli("add", "handbook").out.startswith("5 added")
    assert len(json.loads(cli("add", "handbook", "--json").out)["unchanged"]) == 5
    assert "expenses.md" in cli("search", "hotel").out
    assert "140 euros" in json.loads(cli("search", "hotel", "-k", 1, "--json").out)[0]["text"]
    assert cli("remove", "handbook/expenses.md").code == 0
    assert cli("search", "hotel").code == 4
    assert len(json.loads(cli("docs", "--json").out)["documents"]) == 4
    assert "Did you mean 'default'" in cli("search", "leave", "--library", "defualt").err
    assert cli("libraries").out == "default\n"
    assert cli("libraries", "--rename", "default", "staff").out == "staff\n"
    assert "leave.md" in cli("search", "leave", "--mode", "words", "--library", "staff").out
    Path("handbook/broken.pdf").write_bytes(b"%PDF-1.4")
    failed = cli("add", "handbook")
    assert failed.code == 4 and "Could not read broken.pdf" in failed.out


def test_the_thread_commands(cli, handbook):
    asked = cli("ask", SIMPLE, "--docs", "handbook", "--thread", "t")
    assert (asked.code, cli("show", "t").out) == (0, asked.out)
    assert "from the cache" in cli("ask", SIMPLE, "--docs", "handbook").err
    assert [run["status"] for run in json.loads(cli("runs", "--json").out)] == ["completed"] * 2
    assert SIMPLE in cli("runs").out
    assert cli("export", "t", "-o", "report.HTML").code == 0 and "25 days" in Path("report.HTML").read_text()

    assert cli("refresh", "t", "--check").code == 0
    edit(handbook / "leave.md", "25 days", "28 days")
    assert cli("refresh", "t", "--check").code == 4
    refreshed = cli("refresh", "t")
    assert "28 days" in refreshed.out and "Changed: Employees receive 25 days" in refreshed.err
    assert cli("show", "t", "--version", 1).out == asked.out
    assert (cli("delete", "t").code, cli("show", "t").code) == (0, 2)

    assert "the board" in cli("memory", "--add", "The audience is the board").out
    assert json.loads(cli("memory", "--forget-all", "--json").out) == []


def test_small_talk_hides_no_report_and_every_report_of_a_thread_is_checked(cli, handbook, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    files = sorted(handbook.glob("*.md"))
    first = json.loads(cli("ask", "--thread", "t", "--json", "--docs", *files, SIMPLE).out)
    cli("ask", "How long must passwords be?", "--thread", "t", "--docs", *files)
    cli("ask", "thanks", "--thread", "t")
    assert cli("export", "t", "-o", "~/out.md").code == 0 and "14 characters" in Path("out.md").read_text()
    edit(handbook / "leave.md", "25 days", "28 days")
    run = first["payload"]["run_id"]
    assert "leave.md was changed" in cli("show", "t", "--run", run).err
    checked = cli("refresh", "t", "--check")
    assert checked.code == 4 and f"sourcebook refresh t --run {run}" in checked.out


def test_a_closed_pipe_does_not_stop_the_work(handbook):
    command = [*COMMAND, "ask", SIMPLE, "--docs", handbook, "-o", "out.md"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=words_only()
    ) as process:
        process.stdout.close()
    assert process.returncode == 0 and "25 days" in Path("out.md").read_text()


def test_version(cli, capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"sourcebook {version('sourcebook')}\n"


def test_a_plan_and_an_outline_come_from_files(cli):
    Path("plan.json").write_text(json.dumps([task("mine", "hybrid_search", description=SIMPLE)]))
    Path("outline.md").write_bytes(b"\xef\xbb\xbf## Annual leave\r\n\r\n")
    ran = cli("ask", SIMPLE, "--docs", "handbook", "--plan", "plan.json", "--outline", "outline.md")
    assert "## Annual leave" in ran.out and "Task mine completed" in ran.err


def test_verify_reads_word_and_markdown(cli):
    true, false = (
        "Hotel stays are reimbursed up to 140 euros a night.",
        "Passwords must be at least 8 characters long.",
    )
    draft = docx.Document()
    draft.add_paragraph(f"{true} {false}")
    draft.save("draft.docx")
    Path("draft.md").write_text(f"# Draft\n\n{true}\n")
    ran = cli("verify", "draft.docx", "--docs", "handbook")
    assert ran.code == 4 and f"✓ {true}" in ran.out and f"✗ {false}" in ran.out
    assert cli("verify", "draft.md").code == 0


def test_no_evidence_exits_with_4(cli):
    assert cli("ask", "Which volcano erupted in Iceland?", "--docs", "handbook").code == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "required"),
        (["ask", " ", "--docs", "handbook"], "empty"),
        (["ask", SIMPLE, "--docs", "nowhere"], "nowhere"),
        (["ask", SIMPLE, "--docs", "empty"], "empty"),
        (["ask", SIMPLE], "is empty"),
        (["ask", SIMPLE, "--max-cost", "lots"], "max_cost"),
        (["ask", SIMPLE, "--set", "colour=red"], "colour"),
        (["ask", SIMPLE, "--docs", "handbook", "-o", "report.xyz"], "formats"),
        (["ask", SIMPLE, "--docs", "handbook", "-o", "nowhere/report.md"], "no such folder"),
        (["ask", SIMPLE, "--plan", "handbook/leave.md"], "not valid JSON"),
        (["ask", SIMPLE, "--docs", "handbook", "-o", "handbook/leave.md"], "one of the sources"),
        (["add", "nowhere"], "nowhere"),
        (["search", ""], "empty"),
        (["resume", "nope"], "no thread"),
        (["verify", "nowhere.md"], "nowhere.md"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    Path("empty").mkdir()
    ran = cli(*arguments)
    assert (ran.code, ran.out) == (2, "")
    [line] = ran.err.splitlines()
    assert cause in line


def test_doctor_tries_each_part_and_says_how_to_mend_it(cli, model):
    flags = ["--model", "homemade", "--base-url", model.url]
    well = cli("doctor", *flags)
    assert " MB." in well.out
    assert well.code == 0 and "homemade answers" in well.out and "`prices`" in well.out
    model.respond = lambda request: Reply.error(401, "bad key")
    Path(".sourcebook/threads.db").write_bytes(b"rubbish" * 1000)
    ill = cli("doctor", *flags, "--json", "--set", "local_models=true", "--set", "rerank_model=./nowhere")
    failed = {result["check"]: result["detail"] for result in json.loads(ill.out) if not result["ok"]}
    assert (ill.code, set(failed)) == (1, {"chat model", "threads", "local models"})
    assert "threads.db" in failed["threads"] and "local_models" in failed["local models"]


def test_doctor_notices_a_read_only_home(public):
    (public / "home").mkdir(0o555)
    code = """
        from sourcebook.app.cli import main
        flags = ["doctor", "--set", "local_models=false", "--home"]
        main([*flags, "rehearsal"])  # imports all that it needs
        lose_privileges()
        print(main([*flags, "home"]))
    """
    *lines, exit_code = finish(start(code, public))
    assert exit_code == "1" and any(line.startswith("✗ home") and "read-only" in line for line in lines)


def test_mcp_serves_search_ask_and_verify(cli, handbook, tmp_path):
    cli("add", "handbook")

    async def use():
        server = StdioTransport(
            COMMAND[0],
            [*COMMAND[1:], "mcp"],
            words_only(),
            str(tmp_path),
            keep_alive=False,
            log_file=tmp_path / "log",
        )
        async with Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments, raise_on_error=False)).content[0].text

            paused = json.loads(await call("ask", question=AMBIGUOUS))
            return [
                await call("search", query="hotel"),
                await call("ask", question="Mercury Bank", thread_id=paused["thread_id"]),
                await call("verify", draft="Passwords must be at least 8 characters long."),
                await call("ask", question=" "),
            ]

    replies = asyncio.run(use())
    assert [
        word in reply
        for word, reply in zip(["140 euros", "payroll", "unsupported", "empty"], replies, strict=True)
    ] == [True] * 4
    assert str(handbook) not in "".join(replies)
