"""The commands that run the graph: ask, resume and refresh."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...book import Sourcebook
from ...errors import UsageError
from ...library.pool import spare_sources
from ...report.blocks import without_pipes
from ...report.saving import check_target, save
from ...schemas import Payload, Result
from ...settings import load_settings
from .dialogue import answer_to, explain
from .options import open_book, read_text, settings_of
from .output import DONE, INCOMPLETE, INTERRUPTED, WAITING, counted, say, say_json, tell
from .progress import ProgressDisplay

_CODES = {
    "partial": INCOMPLETE,
    "no_evidence": INCOMPLETE,
    "needs_clarification": WAITING,
    "awaiting_approval": WAITING,
}


def ask(args: Namespace) -> int:
    options: dict[str, Any] = {
        "thread_id": args.thread,
        "sources": args.docs,
        "report_type": args.type,
        "assumptions": args.assume,
        "approve": args.approve,
        "web": args.web,
    }
    if args.plan:
        try:
            options["plan"] = json.loads(read_text(args.plan))
        except json.JSONDecodeError as error:
            raise UsageError(f"{args.plan} is not valid JSON: {error}.") from error
    if args.outline:
        options["outline"] = [
            h for line in read_text(args.outline).splitlines() if (h := line.strip("#-* \t"))
        ]
    return run_and_deliver(args, lambda book, **given: book.ask_with_trace(args.question, **options, **given))


def resume(args: Namespace) -> int:
    return run_and_deliver(args, lambda book, **given: book.resume(args.thread, args.answer, **given))


def refresh(args: Namespace) -> int:
    if not args.check:
        return run_and_deliver(
            args, lambda book, **given: book.refresh(args.thread, run_id=args.run, **given)
        )
    with open_book(args) as book:
        stale = book.outdated(args.thread, run_id=args.run)
    if args.json:
        say_json(stale)
    else:
        for run in stale.get("runs", [stale]):
            if "query" in run:
                say(f"“{run['query']}”")
            for claim in run["claims"]:
                say(f"Its source changed: {without_pipes(claim['text'])}")
            for task_id, reason in run["tasks"].items():
                say(f"Task {task_id}: {reason}")
            flag = f" --run {run_id}" if (run_id := run.get("run_id", args.run)) else ""
            say(
                f"Out of date. Run: sourcebook refresh {args.thread}{flag}"
                if any(run.values())
                else "Up to date."
            )
    return INCOMPLETE if any(stale.values()) else DONE


def run_and_deliver(args: Namespace, start: Callable[..., Result]) -> int:
    if args.output:
        args.output = str(Path(args.output).expanduser())
        check_target(Path(args.output))
        here = load_settings(**settings_of(args)).anchored()
        spare_sources(Path(args.output), here, vars(args).get("docs") or [])
    settings = {name: value for name, value in settings_of(args).items() if name not in ("home", "library")}
    progress = ProgressDisplay()
    try:
        with open_book(args) as book:
            with progress:
                result = start(book, on_event=progress.event, **settings)
            while (
                result["payload"]["pending"] and not args.json and sys.stdin.isatty() and sys.stderr.isatty()
            ):
                result = _answer_in_place(book, result, progress, settings)
    except (KeyboardInterrupt, EOFError):
        thread_id = progress.thread_id or vars(args).get("thread")
        tell("\nInterrupted." + (f" Go on with: sourcebook resume {thread_id}" if thread_id else ""))
        return INTERRUPTED
    return _deliver(result, args)


def _answer_in_place(
    book: Sourcebook, paused: Result, progress: ProgressDisplay, settings: dict[str, Any]
) -> Result:
    tell(paused["answer"])
    explain(paused["payload"]["pending"])
    while True:
        answer = answer_to(paused["payload"]["pending"])
        try:
            with progress:
                return book.resume(
                    paused["payload"]["thread_id"], answer, on_event=progress.event, **settings
                )
        except UsageError as error:
            if error.node:  # the run went on, and failed later
                raise
            tell(str(error))


def _deliver(result: Result, args: Namespace) -> int:
    payload = result["payload"]
    thread_id, code = payload["thread_id"], _CODES.get(payload["status"], DONE)
    if args.json:
        say_json(result)
    elif not args.output or code == WAITING:
        say(result["answer"].rstrip())
    explain(payload["pending"])
    for change in payload.get("changes", []):
        tell(
            f"{change['kind'].capitalize()}: "
            + " → ".join(without_pipes(change[side]["text"]) for side in ("old", "new") if change[side])
        )
    tell(_summary(payload))
    if args.output and code != WAITING:
        save(result, Path(args.output))
        tell(f"Wrote {args.output}")
    if payload["pending"]:
        example = '"..."' if payload["status"] == "needs_clarification" else "accept"
        tell(f"Answer with: sourcebook resume {thread_id} --answer {example}")
    elif payload["out_of_budget"]:
        tell(f"Go on with: sourcebook resume {thread_id}, and a higher cap")
    return code


def _summary(payload: Payload) -> str:
    metrics = payload["metrics"]
    parts = [payload["status"].replace("_", " "), f"{metrics['total_latency']:.1f} s"]
    if payload["cached"]:
        parts.append("from the cache")
    if "changes" in payload:
        parts += [f"version {payload['version']}", counted(len(payload["changes"]), "change")]
    if metrics["model_calls"]:
        cost = "cost unknown" if metrics["cost_usd"] is None else f"${metrics['cost_usd']:.4f}"
        tokens = counted(metrics["input_tokens"] + metrics["output_tokens"], "token")
        parts += [counted(metrics["model_calls"], "model call"), tokens, cost]
    return f"Thread {payload['thread_id']}: {', '.join(parts)}"
