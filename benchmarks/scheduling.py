"""Uneven task graphs against their critical path, beside wave-by-wave and sequential runs.

Usage: python benchmarks/scheduling.py
"""

import asyncio
import random
import tempfile
from datetime import datetime

from sourcebook import Evidence, Sourcebook

GRAPHS, TASKS = 5, 10


def uneven_graph(seed: int) -> list[dict]:
    chance = random.Random(seed)
    return [
        {
            "task_id": f"t{n}",
            "task_type": "wait",
            "description": f"Find fact {n}",
            "depends_on": [f"t{m}" for m in chance.sample(range(n), min(n, chance.randint(0, 2)))],
            "parameters": {"seconds": chance.choice([0.2, 0.3, 0.5, 1.0, 2.0])},
        }
        for n in range(TASKS)
    ]


def longest_paths(tasks: list[dict], length) -> dict[str, float]:
    ends: dict[str, float] = {}
    for task in tasks:
        ends[task["task_id"]] = length(task) + max((ends[name] for name in task["depends_on"]), default=0)
    return ends


def in_waves(tasks: list[dict]) -> list[dict]:
    """The same tasks, each waiting for the whole wave before its own."""
    wave = longest_paths(tasks, lambda _: 1)
    return [
        t | {"depends_on": [name for name in wave if wave[name] == wave[t["task_id"]] - 1]} for t in tasks
    ]


async def wait(task, context):
    await asyncio.sleep(task.parameters["seconds"])
    return [Evidence(document="ledger", text=f"The ledger shows that {task.task_id} was settled in full.")]


def seconds(book: Sourcebook, plan: list[dict], **settings) -> tuple[float, float]:
    """From the first task's start to the last one's end, and the whole run."""
    payload = book.ask_with_trace("What was settled?", plan=plan, **settings)["payload"]
    times = [
        datetime.fromisoformat(record["metadata"][name])
        for record in payload["execution_records"]
        for name in ("started_at", "completed_at")
    ]
    return (max(times) - min(times)).total_seconds(), payload["metrics"]["total_latency"]


if __name__ == "__main__":
    settings = {"local_models": False, "auto_generate_report": False, "worker_max_concurrency": TASKS}
    with (
        tempfile.TemporaryDirectory() as home,
        Sourcebook(home, executors={"wait": wait}, **settings) as book,
    ):
        seconds(book, uneven_graph(0)[:1])  # loads the graph
        print("critical path      tasks  whole run      waves sequential")
        for seed in range(GRAPHS):
            plan = uneven_graph(seed)
            path = max(longest_paths(plan, lambda task: task["parameters"]["seconds"]).values())
            tasks, whole = seconds(book, plan)
            waves, _ = seconds(book, in_waves(plan))
            sequential, _ = seconds(book, plan, worker_execution_mode="sequential")
            print(f"{path:11.1f} s", *(f"{each / path:10.3f}" for each in (tasks, whole, waves, sequential)))
