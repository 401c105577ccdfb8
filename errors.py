"""Every fault that reaches a user. The message is one plain line that names the cause."""


class SourcebookError(Exception):
    """A fault. When it ends a run, it says where, and the run stays resumable."""

    thread_id: str | None = None
    node: str | None = None
    task_id: str | None = None

    @property
    def cause(self) -> BaseException | None:
        return self.__cause__


class UsageError(SourcebookError, ValueError):
    """The caller asked for something that cannot be meant: a bad setting, path, plan or answer."""


class NotFoundError(UsageError):
    """No such thread, run or document."""


class BusyError(SourcebookError):
    """The thread is running elsewhere."""


class StorageError(SourcebookError):
    """A stored file is damaged, too new, or cannot be written."""


class ReadError(SourcebookError):
    """One document cannot be read. The rest can."""


class ModelError(SourcebookError):
    """A chat or local model failed for good. Its own retries are spent, so nobody tries again."""


class ContextError(ModelError):
    """The request cannot be made to fit the model's context."""


class BudgetError(SourcebookError):
    """The next model call would pass `max_cost`, `max_run_tokens` or `timeout`."""


class TransientError(SourcebookError):
    """Raised by an executor to have its task tried again after a wait."""


class MissingExtraError(SourcebookError):
    """An optional part is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra: run pip install '.[{extra}]' in sourcebook's folder."
        )
