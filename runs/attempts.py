"""Call a task's executor: again after a transient failure, and with a changed query after weak evidence."""

import asyncio
import inspect
import time
from typing import Any

from langgraph.errors import GraphBubbleUp

from ..errors import BudgetError, ModelError, SourcebookError, StorageError, TransientError, UsageError
from ..evidence import Evidence, Passage
from ..executors.context import NeedsApproval, TaskContext, interleave
from ..executors.registry import BUILT_IN, TaskType
from ..plans import ExecutionRecord, Reflection, Task
from ..reasoning.model.prompting import current_task
from ..state import Data
from .run import Run, emit, think

ENOUGH = 0.5
OUT_OF_BUDGET = "out_of_budget"
_LONGEST_WAIT = 30.0
# Another try would end the same way. Anything else may be a passing fault of some service.
_LASTING = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, NameError, ImportError),
    *(AssertionError, NotImplementedError, RecursionError, PermissionError, FileNotFoundError),
    SourcebookError,
)


async def perform(
    task: Task,
    query: str,
    record: ExecutionRecord,
    dependencies: dict[str, list[Evidence]],
    orders: Data,
    run: Run,
) -> None:
    """Fill in the record. Only a fault of the whole run, such as a refused key, is raised."""
    kind = run.executors[task]
    current_task.set(task.task_id)
    context = TaskContext(
        query=query,
        dependencies=dependencies,
        task=task,
        record=record,
        settings=run.settings,
        library=run.library,
        scope=run.scope,
        urls=run.header["urls"],
        reasoner=run.reasoner,
        gateway=run.gateway,
        tools=await run.toolbox() if kind is BUILT_IN["tool"] else None,
        steps=run.ledger.steps,
        decisions=orders["decisions"],
    )
    try:
        if orders["follows_up"] and kind.retry == "weak":
            record.evidence += await _reusable(context, run)
        await _until_enough(kind, context, run)
        record.status = "completed"
    except NeedsApproval as needed:
        record.status, record.awaits = "blocked", {"id": needed.call_id, "kind": "tool", "data": needed.data}
    except BudgetError as error:
        record.status, record.error, record.inputs[OUT_OF_BUDGET] = "failed", str(error), True
    except (ModelError, StorageError):
        raise
    except Exception as error:
        record.status, record.error = "failed", _describe(error)


async def _until_enough(kind: TaskType, context: TaskContext, run: Run) -> None:
    record, task, settings = context.record, context.task, run.settings
    tried = list(record.reflection.queries) if record.reflection else []
    while True:
        record.evidence = interleave([await _with_patience(kind, context, run), record.evidence])
        tried.append(context.query)
        if kind.retry == "weak":
            # Evidence that answers a rewording answers the task.
            judged = [
                await run.reasoner.judge(q, record.evidence) for q in dict.fromkeys([task.query, *tried[1:]])
            ]
            reflection = judged[0] if run.gateway is None else max(judged, key=lambda r: r.confidence)
        else:
            found = bool(record.evidence or record.documents)
            reasoning = f"It returned {len(record.evidence)} pieces of evidence."
            own = record.reflection if kind.reads == "findings" else None
            reflection = own or Reflection(confidence=float(found), reasoning=reasoning)
        record.reflection = reflection.model_copy(update={"queries": tried})

        spent = not settings.reflection_allow_retry or len(tried) > settings.reflection_max_retries
        if reflection.confidence >= ENOUGH or kind.retry == "never" or spent:
            return
        changed = await run.reasoner.rephrase(task.query, tried, record.evidence)
        if not changed or changed in tried:
            return
        think("execute", f"Weak evidence. Trying: {changed}", task_id=task.task_id)
        context.query = changed


async def _with_patience(kind: TaskType, context: TaskContext, run: Run) -> list[Evidence]:
    settings, task_id = run.settings, context.task.task_id
    failures = 0
    while True:
        context.record.metadata.attempts += 1
        try:
            return await _call(kind, context, run)
        except NeedsApproval:
            raise
        except Exception as error:
            failures += 1
            lasting = isinstance(error, _LASTING) and not isinstance(error, TransientError)
            if lasting or failures >= settings.task_max_attempts:
                raise
            wait = min(settings.retry_wait * 2 ** (failures - 1), _LONGEST_WAIT)
            emit("task_updated", task_id=task_id, status="in_progress", error=_describe(error), retry_in=wait)
            await asyncio.sleep(wait)


async def _call(kind: TaskType, context: TaskContext, run: Run) -> list[Evidence]:
    timeout = run.settings.timeout
    left = None if timeout is None else timeout - (time.monotonic() - run.started)
    if run.gateway:
        run.gateway.check_time()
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


async def _reusable(context: TaskContext, run: Run) -> list[Evidence]:
    carried = await run.carried()
    points = await run.local.key_points(context.query, [[item] for item in carried])
    reused = [item for item, found in zip(carried, points, strict=True) if found]
    if reused:
        context.log("earlier_evidence", {"query": context.query}, f"reused {len(reused)} passages")
    return reused


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, SourcebookError) else f"{type(error).__name__}: {error}"
