"""The commands for review tables: review and correct."""

from argparse import Namespace
from pathlib import Path

from ...report.review import require_format
from ...report.saving import check_target
from ...reviews.checklist import read_checklist
from ...reviews.columns import parse_columns
from .asking import run_and_deliver
from .options import open_book
from .output import DONE, say, say_json


def review(args: Namespace) -> int:
    listed = [column for path in args.columns for column in read_checklist(Path(path))]
    columns = parse_columns([*listed, *args.column])
    if args.output:
        require_format(check_target(Path(args.output)))
    options = {"thread_id": args.thread, "sources": args.docs, "approve": args.approve}
    return run_and_deliver(args, lambda book, **given: book.review(columns, **options, **given))


def correct(args: Namespace) -> int:
    value = None if args.not_found else ... if args.value is None else args.value
    column = int(args.column) if args.column.isdecimal() else args.column
    with open_book(args) as book:
        if args.undo:
            cell = book.undo_correction(args.thread, args.document, column, run_id=args.run)
        else:
            cell = book.correct(args.thread, args.document, column, value, args.quote, run_id=args.run)
    if args.json:
        say_json(cell)
    else:
        say(f"Set to: {cell['value'] or cell['outcome'].replace('_', ' ')}")
    return DONE
