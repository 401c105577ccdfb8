"""The `sourcebook` command. A command imports what it needs only when it runs, so `--help` is quick."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from ...errors import SourcebookError, UsageError
from .output import FAILED, INTERRUPTED, WRONG_USAGE, tell
from .parser import parse


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        args = parse(arguments)
        module, function = args.handler.split(":")
        code: int = getattr(import_module(f".{module}", __name__), function)(args)
    except SourcebookError as error:
        tell(f"sourcebook: {' '.join(str(error).split())}")
        if error.thread_id and not isinstance(error, UsageError):
            tell(f"Nothing is lost. When that is fixed: sourcebook resume {error.thread_id}")
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except OSError as error:
        tell(f"sourcebook: {error}")
        return FAILED
    except KeyboardInterrupt:
        tell("sourcebook: interrupted.")
        return INTERRUPTED
    return code
