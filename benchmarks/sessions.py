"""Fifty sessions at once on a real server, against a scripted model with a delay. Linux only.

python benchmarks/sessions.py [--sessions 50] [--rounds 6] [--delay 1.0] [--words-only]

Every session asks about a depot of its own, so an answer or an event that went astray shows. Every other
client hangs up in mid-run and reconnects. The baseline is one session alone, and the idle server's health
check. It exits with 1 if anything is wrong, lost or crossed.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import count, product
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import httpx
from websockets.asyncio.client import connect

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.author import author
from support.scripted import ScriptedServer

COLUMNS = "sessions  seconds  ×alone  CPU s  events  wrong  lost  crossed  health ms  p99  max  RSS MB"
SYLLABLES = ("bar", "dun", "fel", "gor", "hal", "kir", "lom", "mav", "nor", "pel", "rud", "tov")
NAMES = ["".join(parts).title() for parts in product(SYLLABLES, repeat=3)]


def document(number: int) -> str:
    name = NAMES[number]
    return (
        f"# {name} depot\n\n## Fuel\n\nThe {name} depot stores {10_000 + number} litres of fuel.\n\n"
        f"## Staff\n\nThe {name} depot employs {20_000 + number} people.\n"
    )


def question(number: int) -> str:
    name = NAMES[number]
    return f"How much fuel does the {name} depot store? How many people does the {name} depot employ?"


async def session(client: httpx.AsyncClient, number: int) -> dict[str, int]:
    """Ask, follow to the end, and count what is wrong."""
    session_id, heard = f"depot-{number}", list[dict[str, Any]]()
    (
        await client.post("/runs", json={"message": question(number), "session_id": session_id})
    ).raise_for_status()
    hang_up_at = "task_created" if number % 2 else None
    while not heard or heard[-1]["type"] not in ("final_response", "paused", "error"):
        address = f"ws://{client.base_url.netloc.decode()}/ws/{session_id}?after={len(heard)}"
        async with connect(address, proxy=None, max_size=None, open_timeout=60, max_queue=None) as socket:
            async for message in socket:
                if "seq" in (event := json.loads(message)):
                    heard.append(event)
                if event["type"] in ("final_response", "paused", "error", hang_up_at):
                    hang_up_at = None
                    break
    kept = (await client.get(f"/sessions/{session_id}/events")).json()["events"]
    answer = heard[-1]["data"].get("answer", "")
    tasks = [event["data"]["description"] for event in heard if event["type"] == "task_created"]
    return {
        "events": len(heard),
        "wrong": not all(f"{base + number}" in answer for base in (10_000, 20_000))
        or heard[-1]["data"]["payload"]["query"] != question(number),
        "lost": heard != kept or [event["seq"] for event in heard] != list(range(1, len(heard) + 1)),
        "crossed": any(e["session_id"] != session_id for e in heard)
        or any(NAMES[number] not in t for t in tasks),
    }


async def together(url: str, numbers: list[int]) -> dict[str, int]:
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx.AsyncClient(base_url=url, timeout=600, limits=limits, trust_env=False) as client:
        outcomes = await asyncio.gather(*(session(client, number) for number in numbers))
    return {name: sum(outcome[name] for outcome in outcomes) for name in outcomes[0]}


def probe(url: str, stop: Path) -> list[float]:
    """Milliseconds for each health check. In a process of its own, so that it times the server alone."""
    times = list[float]()
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        while not stop.exists() or len(times) < 20:
            began = time.perf_counter()
            client.get("/health").raise_for_status()
            times.append(1000 * (time.perf_counter() - began))
            time.sleep(0.05)
    stop.unlink()
    return times


def megabytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def server(folder: Path, settings: dict[str, Any]) -> Iterator[tuple[str, int]]:
    variables = {f"SOURCEBOOK_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-m", "sourcebook", "serve", "--home", str(folder / "home"), "--port", "0"]
    with (
        (log := folder / "log").open("w") as errors,
        subprocess.Popen(command, env=os.environ | variables, cwd=folder, stderr=errors) as process,
    ):
        try:
            while not (address := re.search(r"http://[\d.:]+", log.read_text())):
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            yield address[0], process.pid
        finally:
            process.terminate()
            print(*log.read_text().splitlines()[1:], sep="\n", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--delay", type=float, default=1.0, help="seconds that each model call takes")
    parser.add_argument("--words-only", action="store_true", help="without the local models")
    args = parser.parse_args()
    settings = {"server_max_runs": args.sessions, "local_models": not args.words_only}
    numbers, faults = count(), 0

    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedServer(author, args.delay) as model,
        server(Path(folder), settings | model.settings) as (url, pid),
        ProcessPoolExecutor(1, mp_context=get_context("spawn")) as prober,
    ):
        files = [("files", (f"{NAMES[n]}.md", document(n))) for n in range(args.sessions * args.rounds + 2)]
        httpx.post(f"{url}/documents", files=files, timeout=600, trust_env=False).raise_for_status()
        # Load every local model. The scripted one copies its sources, which needs no entailment check.
        asyncio.run(together(url, [next(numbers)]))
        reworded = {"text": f"The {NAMES[0]} depot has a workforce of 20000."}
        httpx.post(f"{url}/verify", json=reworded, timeout=600, trust_env=False).raise_for_status()
        (stop := Path(folder, "stop")).touch()
        print(f"Idle health check: median {median(prober.submit(probe, url, stop).result()):.1f} ms")
        print(COLUMNS)

        alone = 0.0
        for size in (1, *[args.sessions] * args.rounds):
            checks, began, spent = (
                prober.submit(probe, url, stop),
                time.perf_counter(),
                processor_seconds(pid),
            )
            try:
                found = asyncio.run(together(url, [next(numbers) for _ in range(size)]))
            finally:
                stop.touch()
            seconds, times = time.perf_counter() - began, checks.result()
            alone, slow = alone or seconds, quantiles(times, n=100, method="inclusive")[98]
            faults += found["wrong"] + found["lost"] + found["crossed"]
            print(
                f"{size:8} {seconds:8.1f} {seconds / alone:7.1f} {processor_seconds(pid) - spent:6.1f} "
                f"{found['events']:7} {found['wrong']:6} {found['lost']:5} {found['crossed']:8} "
                f"{median(times):10.1f} {slow:4.0f} {max(times):4.0f} "
                f"{megabytes(pid, 'VmRSS'):7.0f}",
                flush=True,
            )
        print(f"Peak memory {megabytes(pid, 'VmHWM'):.0f} MB; most model calls at once {model.most_at_once}")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
