"""Results go to standard output, and everything else to standard error."""

import json
import re
import sys
from typing import Any

DONE, FAILED, WRONG_USAGE, WAITING, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 4, 130

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A document's or a file name's control characters must not reach the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str) -> None:
    print(printable(text))


def say_json(data: Any) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=2, default=lambda model: model.model_dump(mode="json")))


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
