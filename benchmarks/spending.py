"""Model calls, tokens and rounds, counted on the real prompts that a scripted server receives.

The server writes each section by copying sentences from its prompt, so nothing needs repair.

Usage: python benchmarks/spending.py SHARED_FOLDER [SECONDS_A_CALL]
"""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sourcebook import Sourcebook
from support.author import author
from support.scripted import Request, ScriptedServer

PARTS = [
    "When may an account be suspended or terminated?",
    "How does a copyright takedown notice work?",
    "How long is personal data kept?",
    "How are payments and refunds handled?",
    "What happens when a government asks for user data?",
    "Which kinds of content are not allowed?",
]
REPORT = {"question": " ".join(PARTS), "words": 2000, "worker_max_concurrency": 6}


def tokens(requests: list[Request]) -> int:
    return sum(request.input_tokens + request.output_tokens for request in requests)


def rounds(requests: list[Request]) -> int:
    """The longest chain of calls in which each began after the one before had ended."""
    count, free_at = 0, 0.0
    for request in sorted(requests, key=lambda request: request.ended):
        if request.started >= free_at:
            count, free_at = count + 1, request.ended
    return count


def counted(server: ScriptedServer, call, *arguments, **options) -> tuple[dict, list[Request]]:
    before = len(server.requests)
    return call(*arguments, **options)["payload"], server.requests[before:]


def simple_questions(book: Sourcebook, server: ScriptedServer) -> None:
    spent = [counted(server, book.ask_with_trace, question)[1] for question in PARTS]
    sizes = sorted(map(tokens, spent))
    print(f"simple questions: at most {max(map(len, spent))} call, {sizes[0]:,} to {sizes[-1]:,} tokens")


def long_report(book: Sourcebook, server: ScriptedServer, delay: float) -> tuple[dict, int]:
    server.delay = delay
    payload, requests = counted(server, book.ask_with_trace, **REPORT)
    serial, _ = counted(server, book.ask_with_trace, **REPORT, worker_execution_mode="sequential")
    server.delay = 0
    report = payload["report"]
    print(
        f"report: {sum(len(claim['text'].split()) for claim in report['claims']):,} words, "
        f"{payload['metrics']['task_count']} tasks, {len(report['sections'])} sections, "
        f"{len(requests)} calls in {rounds(requests)} rounds, {tokens(requests):,} tokens"
    )
    together, in_turn = (each["metrics"]["total_latency"] for each in (payload, serial))
    print(
        f"at {delay:g} s a call: {together:.1f} s, sequential {in_turn:.1f} s, ratio {together / in_turn:.2f}"
    )
    return payload, tokens(requests)


def researching(request: Request):
    """Plans tasks that each call the model, where the plain author plans searches, which do not."""
    reply = author(request)
    if request.schema == "Understanding":
        reply["tasks"] = [task | {"task_type": "deep_research"} for task in reply["tasks"]]
    return reply


def refreshes(book: Sourcebook, server: ScriptedServer, payload: dict, first: int) -> None:
    print(f"refresh, nothing changed: {len(counted(server, book.refresh, payload['thread_id'])[1])} calls")
    for section in payload["report"]["sections"]:
        quotes = [
            c
            for claim in payload["report"]["claims"]
            if claim["section_id"] == section["section_id"]
            for c in claim["citations"]
        ]
        path, quote = next(
            (Path(c["document"]), c["quote"])
            for c in reversed(quotes)
            if c["quote"] in Path(c["document"]).read_text("utf-8")
        )
        path.write_text(path.read_text("utf-8").replace(quote, f"{quote[:-1]}, from 2027 on."), "utf-8")
        payload, requests = counted(server, book.refresh, payload["thread_id"])
        kinds = [change["kind"] for change in payload["changes"]]
        print(
            f"refresh, one edit: {len(requests)} calls, {tokens(requests) / first:.2f} of the tokens, {kinds}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ScriptedServer(author) as server:
        documents = shutil.copytree(
            Path(sys.argv[1], "data/corpora/site-policy"),
            Path(folder, "policies"),
            copy_function=shutil.copyfile,
        )
        with Sourcebook(Path(folder, "home"), cache=False, **server.settings) as book:
            book.add(documents)
            simple_questions(book, server)
            delay = float(sys.argv[2]) if sys.argv[2:] else 10
            for label, server.respond in (("deep_research", researching), ("hybrid_search", author)):
                print(f"with {label} tasks")
                report = long_report(book, server, delay)
            refreshes(book, server, *report)
