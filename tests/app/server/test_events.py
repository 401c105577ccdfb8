import asyncio
import re
import signal
import subprocess
import threading
from contextlib import aclosing, contextmanager

from sourcebook import Sourcebook
from sourcebook.app.server.feed import INBOX_SIZE, Feed
from support.handbook import FILES, SIMPLE, THREE_PARTS
from support.processes import COMMAND, words_only
from support.servers import Client, Gate, read_until, stored


def test_the_socket_sends_the_stored_stream_to_each_follower_and_no_other_sessions(client):
    with client.socket("one") as socket, client.socket("one") as twin, client.socket("two") as other:
        assert read_until(socket, "status")[0]["data"]["state"] == "idle"
        client.start(THREE_PARTS, session_id="one")
        client.start(SIMPLE, session_id="two")
        events = read_until(socket)
        assert stored(events) == stored(read_until(twin)) == client.events("one")
        assert {event["session_id"] for event in read_until(other)} == {"two"}
        assert read_until(socket, "status")[-1]["data"]["state"] == "idle"
    assert all({"type", "session_id", "timestamp", "data"} <= event.keys() for event in events)
    assert {event["type"] for event in events} >= {
        *("thinking_step", "task_created", "task_updated", "intermediate_result", "section", "final_response")
    }
    assert events[-1]["data"] == client.ok("GET", "/sessions/one/result")


def test_a_client_that_reconnects_after_every_event_misses_none(serve, model):
    model.delay = 0.05
    client = serve(**model.settings)
    session, events = client.start(THREE_PARTS), []
    while not events or events[-1]["type"] != "final_response":
        with client.socket(session, after=len(events), max_queue=None) as socket:
            kinds = ("question", "thinking_step", "task_created", "task_updated", "intermediate_result")
            events += stored(read_until(socket, *kinds, "outline", "section", "final_response"))
    assert events == client.events(session)
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))


def test_a_client_that_does_not_read_holds_up_no_run(client):
    plan = [{"task_id": n, "task_type": "hybrid_search", "description": f"leave {n}"} for n in range(20)]
    with client.socket("slow", max_queue=1) as socket:
        assert client.ask(SIMPLE, session_id="slow", plan=plan)["payload"]["status"] == "completed"
        assert stored(read_until(socket)) == client.events("slow")


def test_a_follower_whose_inbox_overflows_catches_up_from_the_store():
    store, reads = [], []

    async def catch_up(session_id, after):
        reads.append(after)
        return {"session_id": session_id, "state": "running"}, False, store[after:]

    async def lag():
        feed, heard = Feed(catch_up), []
        async with aclosing(feed.follow("s", 0)) as events:
            await anext(events)
            for burst in (3, INBOX_SIZE + 1, 1, 10 * INBOX_SIZE):
                for _ in range(burst):
                    store.append({"type": "thinking_step", "session_id": "s", "seq": len(store) + 1})
                    feed.publish(store[-1])
                while len(heard) < len(store):
                    heard += stored([await anext(events)])
        return heard

    assert asyncio.run(lag()) == store
    assert reads == [0, 3, INBOX_SIZE + 5]


def test_a_run_that_is_driven_elsewhere_can_be_followed(serve, model, tmp_path):
    client, gate = serve(**model.settings), Gate(model)
    with Sourcebook(tmp_path / "home", local_models=False, **model.settings) as book:
        asker = threading.Thread(target=book.ask, args=(SIMPLE,), kwargs={"thread_id": "terminal"})
        asker.start()
        gate.until_reached()
        with client.socket("terminal") as socket:
            assert read_until(socket, "status")[-1]["data"]["state"] == "running"
            assert client.post("/runs", json={"message": SIMPLE, "session_id": "terminal"}).status_code == 409
            gate.open()
            assert "25 days" in read_until(socket)[-1]["data"]["answer"]
        asker.join()


@contextmanager
def process(home, model):
    settings = {f"SOURCEBOOK_{name.upper()}": value for name, value in model.settings.items()}
    command = [*COMMAND, "serve", "--home", str(home), "--port", "0", "--set", "server_max_runs=1"]
    with subprocess.Popen(command, env=words_only() | settings, stderr=subprocess.PIPE, text=True) as server:
        try:
            with Client(re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]) as client:
                yield server, client
        finally:
            server.kill()


def test_after_a_kill_the_running_and_the_queued_both_resume(model, tmp_path):
    gate = Gate(model)
    with process(tmp_path / "home", model) as (_, client):
        client.upload(FILES)
        running = client.start(THREE_PARTS)
        gate.until_reached()
        queued = client.start("How long must passwords be?")
        before = client.events(running)
    gate.open()

    with process(tmp_path / "home", model) as (server, client):
        assert (client.status(running), client.status(queued)) == ("interrupted", "interrupted")
        assert "140 euros" in client.ok("POST", f"/sessions/{running}/resume")["answer"]
        assert "14 characters" in client.ok("POST", f"/sessions/{queued}/resume")["answer"]
        assert client.events(running)[: len(before)] == before
        assert len(client.ok("GET", "/runs")["runs"]) == 2

        gate = Gate(model)
        with client.socket(client.start("When are receipts due?")):
            gate.until_reached()
            server.send_signal(signal.SIGINT)
            assert (server.wait(20), server.stderr.read()) == (0, "")
        gate.open()
