"""Results go to standard output, and everything else to standard error."""

import json
import os
import re
import sys
from typing import Any, TextIO

DONE, FAILED, WRONG_USAGE, WAITING, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 4, 130

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A document's or a file name's control characters must not reach the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str) -> None:
    _write(printable(text), sys.stdout)


def say_json(data: Any) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=2, default=lambda model: model.model_dump(mode="json"))
    _write(text, sys.stdout)


def tell(text: str) -> None:
    _write(printable(text), sys.stderr)


def _write(line: str, stream: TextIO) -> None:
    try:
        print(line, file=stream, flush=True)
    except BrokenPipeError:  # a reader such as `head` has what it wanted, but the work must still be done
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
