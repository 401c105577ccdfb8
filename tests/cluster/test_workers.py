import json
import shutil
import threading
from collections import Counter
from datetime import UTC, datetime

import httpx
import pytest
from langgraph_sdk import get_sync_client

from support.author import author, field
from support.handbook import AMBIGUOUS, SIMPLE, THREE_PARTS, statuses, task
from support.processes import until

pytestmark = pytest.mark.cluster


@pytest.fixture
def homes(book, tmp_path):
    """Each worker gets its own copy of the library, as on separate machines."""
    book.close()
    for name in ("first", "second"):
        shutil.copytree(tmp_path / "home", tmp_path / name)


def client_of(cluster, url):
    return get_sync_client(url=url, headers={"Authorization": f"Bearer {cluster.token}"})


def test_the_second_worker_finishes_what_the_first_was_killed_in(cluster, homes, model):
    held, killed = threading.Event(), threading.Event()

    def respond(request):
        if field(request, "question") == "Which rule is strictest?" and not held.is_set():
            held.set()
            killed.wait(120)
        return author(request)

    model.respond = respond
    searches = [task(f"t{n}", "deep_research", description=q) for n, q in enumerate(THREE_PARTS.split("? "))]
    plan = [
        *searches,
        task("last", "reason", [t["task_id"] for t in searches], description="Which rule is strictest?"),
    ]
    first, url = cluster.worker("first", **model.settings)
    thread = client_of(cluster, url).threads.create()["thread_id"]
    run = client_of(cluster, url).runs.create(
        thread, "sourcebook", input={"query": THREE_PARTS, "plan": plan}
    )
    until(held.is_set)
    _, url = cluster.worker("second", **model.settings)
    in_flight, before = model.requests[-1], len(model.requests)
    killed_at = datetime.now(UTC).isoformat()
    cluster.kill(first)
    killed.set()

    result = client_of(cluster, url).runs.join(thread, run["run_id"])
    assert set(statuses(result).values()) == {"completed"}
    assert "140 euros" in result["answer"]
    sent = Counter(json.dumps(request.body) for request in model.requests)
    assert before > 1 and [body for body, count in sent.items() if count > 1] == [json.dumps(in_flight.body)]
    ended = {r["task_id"]: r["metadata"]["completed_at"] for r in result["payload"]["execution_records"]}
    assert [name for name, when in ended.items() if when > killed_at] == ["last"]


def test_a_pause_on_one_worker_is_answered_on_another(cluster, homes):
    first, url = cluster.worker("first")
    thread = client_of(cluster, url).threads.create()["thread_id"]
    paused = client_of(cluster, url).runs.wait(thread, "sourcebook", input={"query": AMBIGUOUS})
    assert paused["payload"]["status"] == "needs_clarification"
    cluster.kill(first)
    _, url = cluster.worker("second")
    result = client_of(cluster, url).runs.wait(thread, "sourcebook", command={"resume": "Mercury Bank"})
    assert "payroll" in result["answer"]


def test_a_run_needs_the_token_and_names_nothing_on_the_worker(cluster, homes, handbook, model):
    _, url = cluster.worker("first")
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert httpx.post(f"{url}/threads", json={}, headers=headers).status_code == 401

    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {cluster.token}"}, timeout=60) as http:
        thread = f"/threads/{http.post('/threads', json={}).json()['thread_id']}"
        asked = {"assistant_id": "sourcebook", "input": {"query": SIMPLE}}
        assert "25 days" in http.post(f"{thread}/runs/wait", json=asked).json()["answer"]
        for refused in (
            {"input": {"query": SIMPLE, "sources": [str(handbook)]}},
            {"input": {"query": SIMPLE, "settings": model.settings}},
            {"config": {"configurable": model.settings}},
            {"context": model.settings},
            {"input": None, "command": {"update": {"settings": model.settings}}},
        ):
            assert http.post(f"{thread}/runs/wait", json=asked | refused).status_code == 403
        assert http.post(f"{thread}/state", json={"values": {"settings": model.settings}}).status_code == 403
        assistant = {"graph_id": "sourcebook", "context": model.settings}
        assert http.post("/assistants", json=assistant).status_code == 403
    assert not model.requests


def test_a_worker_without_a_token_does_not_start(cluster):
    with pytest.raises(AssertionError, match="Set SOURCEBOOK_SERVER_TOKEN"):
        cluster.worker("first", server_token="")
