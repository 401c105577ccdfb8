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


def at_effort(book: Sourcebook, server: ScriptedServer, effort: str, delay: float) -> tuple[dict, int]:
    spent = [counted(server, book.ask_with_trace, question, effort=effort)[1] for question in PARTS[:3]]
    sizes = sorted(map(tokens, spent))
    print(f"{effort}, simple: at most {max(map(len, spent))} calls, {sizes[0]:,} to {sizes[-1]:,} tokens")
    server.delay = delay
    payload, requests = counted(server, book.ask_with_trace, **REPORT, effort=effort)
    server.delay = 0
    words = sum(len(claim["text"].split()) for claim in payload["report"]["claims"])
    print(
        f"{effort}, report: {words:,} words, {len(requests)} calls in {rounds(requests)} rounds, "
        f"{tokens(requests):,} tokens",
        flush=True,
    )
    return payload, tokens(requests)


def refreshes(book: Sourcebook, server: ScriptedServer, payload: dict, first: int) -> None:
    print(f"refresh, nothing changed: {len(counted(server, book.refresh, payload['thread_id'])[1])} calls")
    for section in payload["report"]["sections"][:2]:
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
            delay = float(sys.argv[2]) if sys.argv[2:] else 5
            reports = {
                name: at_effort(book, server, name, delay) for name in ("quick", "standard", "thorough")
            }
            refreshes(book, server, *reports["standard"])
