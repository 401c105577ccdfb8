import json
import threading

import httpx
import pytest

from sourcebook import Sourcebook
from sourcebook.report.export import FORMATS
from support.author import author, is_writing
from support.handbook import AMBIGUOUS, FILES, SIMPLE, THREE_PARTS, claims_of, statuses, task
from support.processes import until
from support.scripted import Reply
from support.servers import Gate, read_until


def test_chat_returns_what_the_library_call_does_with_names_for_paths(client, tmp_path):
    result = client.ask(THREE_PARTS, session_id="desk-1", cache=False)
    with Sourcebook(tmp_path / "home", local_models=False) as book:
        direct = book.ask_with_trace(THREE_PARTS, cache=False)
    assert result["answer"] == direct["answer"]
    assert result["payload"].keys() == direct["payload"].keys()
    assert result["payload"]["thread_id"] == "desk-1"
    assert {c["document"] for claim in claims_of(result) for c in claim["citations"]} <= FILES.keys()
    assert client.ok("GET", "/sessions/desk-1/result") == result


def test_a_session_is_a_thread_of_runs_and_deleting_it_erases_them(client):
    session = client.ask(SIMPLE)["payload"]["thread_id"]
    client.ask("How long must passwords be?", session_id=session)
    other = client.ask("Hello")["payload"]["thread_id"]
    runs = client.ok("GET", f"/sessions/{session}")["runs"]
    assert [run["query"] for run in runs] == ["How long must passwords be?", SIMPLE]
    assert "25 days" in client.ok("GET", f"/sessions/{session}/result?run_id={runs[1]['run_id']}")["answer"]
    listed = client.ok("GET", "/sessions")["sessions"]
    assert [(s["session_id"], s["title"]) for s in listed] == [(other, "Hello"), (session, SIMPLE)]

    with client.socket(session) as socket:
        read_until(socket, "status")
        assert client.delete(f"/sessions/{session}").status_code == 204
        assert read_until(socket, "status")[-1]["data"]["state"] == "deleted"
    assert [run["thread_id"] for run in client.ok("GET", "/runs")["runs"]] == [other]
    for method, rest in [
        *(("GET", rest) for rest in ("", "/result", "/events", "/layout", "/export")),
        *(("POST", rest) for rest in ("/resume", "/cancel", "/refresh", "/outdated")),
        ("DELETE", ""),
    ]:
        assert client.request(method, f"/sessions/{session}{rest}").status_code == 404, rest


def test_a_clarification_and_a_plan_are_answered_and_a_bad_answer_leaves_the_pause(client):
    session = client.ask(AMBIGUOUS, approve=True)["payload"]["thread_id"]
    resume = f"/sessions/{session}/resume"
    assert client.status(session) == "needs_clarification"
    assert (
        client.ok("POST", resume, json={"answer": "Mercury Bank"})["payload"]["status"] == "awaiting_approval"
    )

    circle = [task("a", "hybrid_search", ["b"]), task("b", "hybrid_search", ["a"])]
    refused = client.post(f"{resume}?background=true", json={"answer": {"action": "edit", "plan": circle}})
    assert (refused.status_code, "cycle" in refused.json()["detail"]) == (400, True)
    assert client.status(session) == "awaiting_approval"

    plan = [task("fee", "hybrid_search", description="What does Mercury Bank charge for a transfer?")]
    result = client.ok("POST", resume, json={"answer": {"action": "edit", "plan": plan}})
    assert statuses(result) == {"fee": "completed"}
    assert "12 euros" in result["answer"]


def test_a_pause_can_be_answered_the_moment_that_it_is_heard_of(client):
    for _ in range(5):
        with client.socket(session := client.start(SIMPLE, approve=True, cache=False)) as socket:
            read_until(socket, "paused")
            reply = client.post(f"/sessions/{session}/resume", json={"answer": "reject"})
        assert reply.json()["payload"]["status"] == "cancelled"


def test_a_stopped_run_resumes_without_paying_twice(serve, model):
    client, gate = serve(**model.settings), Gate(model, "laptop")
    with client.socket(session := client.start(THREE_PARTS)) as socket:
        read_until(socket, "section")
        read_until(socket, "section")
        gate.until_reached()
    assert client.ok("POST", f"/sessions/{session}/cancel")["state"] == "idle"
    assert client.status(session) == "interrupted"
    assert client.post(f"/sessions/{session}/cancel").status_code == 409

    gate.open()
    assert "2 hours" in client.ok("POST", f"/sessions/{session}/resume")["answer"]
    prompts = [request.user for request in model.requests if request not in gate.held]
    assert len(prompts) == len(set(prompts))


def test_a_run_is_listed_at_once_and_can_be_resumed_however_soon_it_is_stopped(serve, model):
    client, gate = serve(**model.settings), Gate(model)
    client.start(SIMPLE, session_id="listed")
    assert client.status("listed") == "running"
    client.ok("POST", f"/sessions/{client.start(SIMPLE, session_id='brief')}/cancel")
    gate.open()
    assert "25 days" in client.ok("POST", "/sessions/brief/resume")["answer"]


def test_a_run_outlives_its_caller_and_a_caller_hears_of_a_stop(serve, model):
    client, gate = serve(**model.settings), Gate(model)
    with pytest.raises(httpx.ReadTimeout):
        client.post("/chat/agentic", json={"message": SIMPLE, "session_id": "left"}, timeout=0.3)
    replies = []
    question = {"message": "How long must passwords be?", "session_id": "stopped"}
    caller = threading.Thread(target=lambda: replies.append(client.post("/chat/agentic", json=question)))
    caller.start()
    gate.until_reached(2)
    client.ok("POST", "/sessions/stopped/cancel")
    caller.join()
    assert (replies[0].status_code, replies[0].json()["session_id"]) == (409, "stopped")

    gate.open()
    client.until_idle("left")
    assert "25 days" in client.ok("GET", "/sessions/left/result")["answer"]


def test_runs_queue_past_the_limit_and_are_refused_past_the_queue(serve, model):
    client, gate = serve(**model.settings, server_max_runs=1, server_max_queue=2), Gate(model)
    first = client.start(SIMPLE)
    gate.until_reached()
    second, third = client.start("How long must passwords be?"), client.start("When are receipts due?")
    assert client.ok("GET", "/health") == {"status": "ok", "running": 1, "queued": 2}
    assert client.status(second) == "queued"
    full = client.post("/runs", json={"message": SIMPLE})
    assert (full.status_code, full.headers["retry-after"]) == (429, "5")
    for session in (first, second):
        assert (
            client.post("/chat/agentic", json={"message": SIMPLE, "session_id": session}).status_code == 409
        )
        for verb in ("resume", "refresh"):
            assert client.post(f"/sessions/{session}/{verb}").status_code == 409
        assert client.delete(f"/sessions/{session}").status_code == 409

    client.ok("POST", f"/sessions/{third}/cancel")
    assert client.status(third) == "interrupted"
    client.ok("DELETE", f"/sessions/{third}")
    gate.open()
    until(lambda: client.status(second) == "completed")
    assert [run["thread_id"] for run in client.ok("GET", "/runs")["runs"]] == [second, first]
    assert model.most_at_once == 1


def test_a_queued_request_that_cannot_begin_says_why_in_the_status(serve, model):
    client = serve(**model.settings, server_max_runs=1)
    finished = client.ask("How long must passwords be?")["payload"]["thread_id"]
    gate = Gate(model)
    client.start(SIMPLE)
    assert client.ok("POST", f"/sessions/{finished}/resume?background=true")["state"] == "queued"
    gate.open()
    client.until_idle(finished)
    assert "already finished" in client.ok("GET", f"/sessions/{finished}")["error"]


def test_a_models_fault_is_told_with_its_place_and_the_run_resumes(serve, model):
    client = serve(**model.settings)
    model.respond = lambda request: Reply.error(401, "Wrong key") if is_writing(request) else author(request)
    reply = client.post("/chat/agentic", json={"message": SIMPLE})
    fault = reply.json()
    assert (reply.status_code, fault["node"]) == (502, "write")
    assert "Wrong key" in fault["detail"]
    assert client.events(fault["session_id"])[-1]["type"] == "error"
    model.respond = author
    assert "25 days" in client.ok("POST", f"/sessions/{fault['session_id']}/resume")["answer"]


def test_a_request_may_lower_the_servers_cap_but_not_raise_it(serve, model):
    client = serve(**model.settings, max_cost=0.5)
    assert client.post("/chat/agentic", json={"message": SIMPLE, "max_cost": 0.6}).status_code == 400
    payload = client.ask(THREE_PARTS, max_cost=0.00001)["payload"]
    assert payload["status"] == "partial"
    resume = f"/sessions/{payload['thread_id']}/resume"
    assert client.post(resume, json={"max_cost": 9}).status_code == 400
    assert client.ok("POST", resume, json={"max_cost": 0.5})["payload"]["status"] == "completed"


def test_a_refresh_makes_a_version_with_its_changes_and_keeps_the_old_one(client):
    path = f"/sessions/{client.ask(THREE_PARTS)['payload']['thread_id']}"
    same = client.ok("POST", f"{path}/refresh")["payload"]
    assert (same["version"], same["changes"]) == (1, [])

    client.upload({"leave.md": FILES["leave.md"].replace("25 days", "28 days")})
    assert any("25 days" in claim["text"] for claim in client.ok("POST", f"{path}/outdated")["claims"])
    payload = client.ok("POST", f"{path}/refresh")["payload"]
    assert payload["version"] == 2
    assert any("28 days" in change["new"]["text"] for change in payload["changes"] if change["new"])
    assert any(["25", "28"] in change["edits"] for change in client.ok("GET", f"{path}/layout")["changes"])
    assert "25 days" in client.get(f"{path}/export?version=1").text
    assert client.get(f"{path}/result?version=3").status_code == 404


def test_every_format_downloads_under_a_safe_name(client):
    session = client.ask('年假 "annual leave"\r\nX-Days: how many do employees receive?')["payload"][
        "thread_id"
    ]
    openings = {"pdf": b"%PDF", "docx": b"PK", "json": b"{", "html": b"<!doctype"}
    for format in FORMATS:
        reply = client.get(f"/sessions/{session}/export", params={"format": format})
        assert reply.content.lower().startswith(openings.get(format, b"").lower()) and len(reply.content) > 50
        assert reply.headers["content-disposition"].startswith("attachment;")
        assert reply.headers["content-disposition"].endswith(f".{format}")
        assert "x-days" not in reply.headers
    assert client.get(f"/sessions/{session}/export?format=exe").status_code == 400


def test_no_reply_names_a_folder_of_the_server(client, tmp_path):
    replies = [client.upload({"broken.pdf": b"not a PDF"})]
    every = task("all", "each_document", description="Which documents give a deadline in days?")
    for options in ({}, {"plan": [every]}):
        result = client.ask(THREE_PARTS, **options)
        path = f"/sessions/{result['payload']['thread_id']}"
        client.upload({"leave.md": FILES["leave.md"].replace("25", str(30 + len(options)))})
        replies += [result, *(client.ok("POST", path + rest) for rest in ("/outdated", "/refresh"))]
        rests = ("", "/events", "/layout", "/layout/draft", "/export?format=json")
        replies += [client.ok("GET", path + rest) for rest in rests]
    replies += [client.ok("GET", path) for path in ("/documents", "/search?query=leave", "/runs", "/about")]
    replies.append(client.ok("POST", "/verify", json={"text": "Employees receive 31 days of annual leave."}))
    assert "leave.md" in json.dumps(replies)
    assert [reply for reply in replies if str(tmp_path) in json.dumps(reply)] == []
