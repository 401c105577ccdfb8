import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
from langgraph_sdk import get_sync_client

from support.handbook import AMBIGUOUS, EXAMPLES, THREE_PARTS
from support.processes import free_port, until


def test_langgraph_dev_runs_a_question_through_its_pause(handbook, model, tmp_path):
    shutil.copy(EXAMPLES.parents[1] / "langgraph.json", tmp_path)
    port, log = free_port(), tmp_path.parent / f"{tmp_path.name}.log"
    offline = {
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "OPENAI_API_KEY": "sk-test",
    }
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--port", str(port)]
    with log.open("w") as output:
        server = subprocess.Popen(
            command, env=os.environ | offline, stdout=output, stderr=output, start_new_session=True
        )

    def is_up():
        assert server.poll() is None, log.read_text()
        try:
            return httpx.get(f"http://127.0.0.1:{port}/ok").is_success
        except httpx.TransportError:
            return False

    try:
        until(is_up)
        client = get_sync_client(url=f"http://127.0.0.1:{port}")
        [assistant] = client.assistants.search()
        form = client.assistants.get_schemas(assistant["assistant_id"])["input_schema"]
        assert "query" in form["properties"] and not {"run", "payload", "task_plan"} & set(form["properties"])

        thread = client.threads.create()["thread_id"]
        paused = client.runs.wait(thread, "sourcebook", input={"query": AMBIGUOUS, "sources": ["handbook"]})
        assert paused["__interrupt__"][0]["value"][0]["kind"] == "clarification"
        result = client.runs.wait(thread, "sourcebook", command={"resume": "Mercury Bank"})
        assert (result["payload"]["status"], result["payload"]["thread_id"]) == ("completed", thread)
        assert "payroll" in result["answer"]

        settings = {"model": model.settings["model"], "base_url": model.url}
        question = {"query": THREE_PARTS, "approve": True, "settings": settings}
        client.runs.wait(client_thread := client.threads.create()["thread_id"], "sourcebook", input=question)
        result = client.runs.wait(client_thread, "sourcebook", command={"resume": {"action": "accept"}})
        assert "140 euros" in result["answer"] and result["payload"]["metrics"]["model_calls"] > 3

        thread = client.threads.create()["thread_id"]
        question = {"query": THREE_PARTS, "settings": {"cache": False}}
        parts = client.runs.stream(thread, "sourcebook", input=question, stream_mode="updates")
        updates = {
            node: update for part in parts if part.event == "updates" for node, update in part.data.items()
        }
        assert len(updates["review"]["task_plan"]["tasks"]) == 3
        [record], [section] = updates["execute"]["records"].values(), updates["write"]["sections"].values()
        assert record["evidence"][0]["preview"] and section["claims"][0]["text"] in str(
            updates["check"]["report"]
        )

        history = client.threads.get_history(thread, limit=50)
        [before] = [checkpoint for checkpoint in history if checkpoint["next"] == ["review"]]
        plan = before["values"]["task_plan"]
        plan["tasks"][0]["description"] = "How long must passwords be?"
        fork = client.threads.update_state(thread, {"task_plan": plan}, checkpoint=before["checkpoint"])
        assert (
            "14 characters" in client.runs.wait(thread, "sourcebook", checkpoint=fork["checkpoint"])["answer"]
        )
        assert "Reloading" not in log.read_text()
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
