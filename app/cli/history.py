"""The commands on what is stored: runs, show, export, delete and memory."""

from argparse import Namespace
from datetime import datetime

from ...book import Sourcebook
from ...errors import StorageError
from ...schemas import Result
from .options import open_book
from .output import DONE, say, say_json, tell


def runs(args: Namespace) -> int:
    with open_book(args) as book:
        entries = book.runs(args.thread)
    if args.json:
        say_json(entries)
    elif not entries:
        tell("No runs yet.")
    else:
        say(f"{'THREAD':<12}  {'RUN':<12}  {'STARTED':<16}  {'STATUS':<19}  QUESTION")
        for run in entries:
            started = datetime.fromisoformat(run["created_at"]).astimezone()
            question = " ".join(run["query"].split())
            question = question if len(question) <= 70 else f"{question[:69]}…"
            say(f"{run['thread_id']:<12}  {run['run_id']}  {started:%F %R}  {run['status']:<19}  {question}")
    return DONE


def show(args: Namespace) -> int:
    with open_book(args) as book:
        result = book.show(args.thread, run_id=args.run, version=args.version)
        _warn_if_outdated(book, result)
    if args.json:
        say_json(result)
    else:
        say(result["answer"].rstrip())
    return DONE


def export(args: Namespace) -> int:
    with open_book(args) as book:
        book.export(args.thread, args.output, run_id=args.run, version=args.version)
        _warn_if_outdated(book, book.report(args.thread, run_id=args.run, version=args.version))
    tell(f"Wrote {args.output}")
    return DONE


def _warn_if_outdated(book: Sourcebook, result: Result) -> None:
    payload = result["payload"]
    try:
        changed = book.changed_sources(result)["documents"]
    except StorageError as error:  # the report is whole without its library
        return tell(f"Warning: its sources could not be compared. {error}")
    if news := ", ".join(f"{name} was {how}" for name, how in changed.items()):
        tell(
            f"Warning: since this was written, {news}. "
            f"Run: sourcebook refresh {payload['thread_id']} --run {payload['run_id']}"
        )
    return None


def delete(args: Namespace) -> int:
    with open_book(args) as book:
        book.delete(args.thread)
    if args.json:
        say_json({"deleted": args.thread})
    else:
        say(f"Deleted thread {args.thread}.")
    return DONE


def memory(args: Namespace) -> int:
    with open_book(args) as book:
        if args.add is not None:
            book.remember(args.add)
        elif args.forget is not None or args.forget_all:
            book.forget(args.forget)
        notes = book.memories()
    if args.json:
        say_json(notes)
    else:
        say("\n".join(f"{note['id']}  {note['text']}" for note in notes) or "Nothing is remembered.")
    return DONE
