"""Progress by page, from whichever reader is at work to whoever asked for the file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[int, int], None] | None] = ContextVar("page_listener", default=None)


class _ListenerFailed(BaseException):
    """Passes through the readers, which take any `Exception` for damage in the file."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def report_pages(done: int, total: int) -> None:
    """Call it in the thread that called the reader. It raises if the caller wants to stop."""
    try:
        if listener := _listener.get():
            listener(done, total)
    except Exception as error:
        raise _ListenerFailed(error) from error


@contextmanager
def reporting_pages(listener: Callable[[int, int], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    except _ListenerFailed as failure:
        raise failure.error from None
    finally:
        _listener.reset(token)
