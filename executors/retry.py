"""Call a task's executor: again after a transient failure, and with a changed query after weak evidence."""

import asyncio
import inspect
import time
from typing import Any

from langgraph.errors import GraphBubbleUp
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_exponential

from ..errors import BudgetError, ModelError, SourcebookError, StorageError, TransientError, UsageError
from ..events import emit, think
from ..evidence import Evidence, Passage
from ..plans import Reflection
from ..reasoning.model.prompting import current_task
from .context import NeedsApproval, TaskContext, interleave
from .registry import BUILT_IN, TaskType

ENOUGH = 0.5
OUT_OF_BUDGET = "out_of_budget"
_LONGEST_WAIT = 30.0
# Another try would end the same way. Anything else may be a passing fault of some service.
_LASTING = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, NameError, ImportError),
    *(AssertionError, NotImplementedError, RecursionError, PermissionError, FileNotFoundError),
    *(SourcebookError, NeedsApproval),
)


async def perform(kind: TaskType, context: TaskContext) -> None:
    """Fill in the context's record. Only a fault of the whole run, such as a refused key, is raised."""
    record = context.record
    current_task.set(context.task.task_id)
    try:
        await _until_enough(kind, context)
        record.status = "completed"
    except NeedsApproval as needed:
        record.status, record.awaits = "blocked", {"id": needed.call_id, "kind": "tool", "data": needed.data}
    except BudgetError as error:
        record.status, record.error, record.inputs[OUT_OF_BUDGET] = "failed", str(error), True
    except (ModelError, StorageError):
        raise
    except Exception as error:
        record.status, record.error = "failed", _describe(error)


async def _until_enough(kind: TaskType, context: TaskContext) -> None:
    record, task, settings = context.record, context.task, context.settings
    tried = list(record.reflection.queries) if record.reflection else []
    while True:
        record.evidence = interleave([await _with_retries(kind, context), record.evidence])
        tried.append(context.query)
        if kind.retry == "weak":
            # Evidence that answers a rewording answers the task.
            judged = [
                await context.reasoner.judge(q, record.evidence)
                for q in dict.fromkeys([task.query, *tried[1:]])
            ]
            reflection = judged[0] if context.gateway is None else max(judged, key=lambda r: r.confidence)
        else:
            found = bool(record.evidence or record.documents or record.review)
            reasoning = f"It returned {len(record.evidence)} pieces of evidence."
            own = record.reflection if kind.reads == "findings" else None
            reflection = own or Reflection(confidence=float(found), reasoning=reasoning)
        record.reflection = reflection.model_copy(update={"queries": tried})

        spent = not settings.reflection_allow_retry or len(tried) > settings.reflection_max_retries
        if reflection.confidence >= ENOUGH or kind.retry == "never" or spent:
            return
        changed = await context.reasoner.rephrase(task.query, tried, record.evidence)
        if not changed or changed in tried:
            return
        think("execute", f"Weak evidence. Trying: {changed}", task_id=task.task_id)
        context.query = changed


async def _with_retries(kind: TaskType, context: TaskContext) -> list[Evidence]:
    def announce(attempt: RetryCallState) -> None:
        error = _describe(attempt.outcome.exception() if attempt.outcome else None)
        task_id, wait = context.task.task_id, attempt.upcoming_sleep
        emit("task_updated", task_id=task_id, status="in_progress", error=error, retry_in=wait)

    retrying = AsyncRetrying(
        retry=retry_if_exception(_is_transient),
        stop=stop_after_attempt(context.settings.task_max_attempts),
        wait=wait_exponential(context.settings.retry_wait, _LONGEST_WAIT),
        before_sleep=announce,
        reraise=True,
    )
    return await retrying(_call, kind, context)


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, TransientError) or (
        isinstance(error, Exception) and not isinstance(error, _LASTING)
    )


async def _call(kind: TaskType, context: TaskContext) -> list[Evidence]:
    context.record.metadata.attempts += 1
    timeout = context.settings.timeout
    left = None if timeout is None else timeout - (time.monotonic() - context.started)
    if context.gateway:
        context.gateway.check_time()
    limit = asyncio.timeout(left)
    try:
        async with limit:
            if left is not None and left <= 0:
                await asyncio.Future()
            result: Any
            if inspect.iscoroutinefunction(kind.run):
                result = kind.run(context.task, context)
            else:
                result = await asyncio.to_thread(kind.run, context.task, context)
            result = await result if inspect.isawaitable(result) else result
    except TimeoutError as error:
        if limit.expired():
            raise BudgetError(f"The run reached its timeout of {timeout:g} s.") from error
        raise
    except GraphBubbleUp as error:
        raise UsageError(
            "An executor cannot call interrupt(): its dependants would wait for ever."
        ) from error
    except asyncio.CancelledError as error:
        if (current := asyncio.current_task()) and current.cancelling():
            raise
        raise TransientError("The executor was cancelled.") from error
    if not isinstance(result, list | tuple) or not all(isinstance(item, Evidence) for item in result):
        raise UsageError(f"The executor '{context.task.task_type}' should return a list of Evidence.")
    if kind in BUILT_IN.values() or all(isinstance(item, Passage) for item in result):
        return list(result)
    return await asyncio.to_thread(lambda: [_placed(item, context) for item in result])


def _placed(item: Evidence, context: TaskContext) -> Evidence:
    """An executor's own evidence. It counts as a document's only where the library has that very text."""
    if item.kind != "document" or isinstance(item, Passage):
        return item
    if context.library.count([item.document]):
        for passage in context.library.passages(item.document):
            if (start := passage.text.find(item.text)) >= 0:
                start += passage.start
                return passage.model_copy(
                    update={"text": item.text, "start": start, "end": start + len(item.text)}
                )
    return item.model_copy(update={"kind": "tool"})


def _describe(error: BaseException | None) -> str:
    return str(error) if isinstance(error, SourcebookError) else f"{type(error).__name__}: {error}"
