"""Run one task, when the scheduler says that its turn has come."""

import asyncio
import time

from ..errors import SourcebookError
from ..events import emit
from ..evidence import Evidence, digest
from ..executors.context import TaskContext
from ..executors.registry import BUILT_IN
from ..executors.retry import perform
from ..executors.scheduler import Scheduler
from ..plans import ExecutionRecord, Task
from ..schemas import plain
from ..state import Records, TaskInput
from ..storage.run_store import now
from .payload import without_text
from .run import Run

_PREVIEWS = 3


async def execute(sent: TaskInput, run: Run) -> Records:
    async def open_scheduler() -> Scheduler:
        return Scheduler(await run.journal.tasks.items(), run.settings.concurrency)

    task, key = Task.model_validate(sent["task"]), sent["key"]
    scheduler = await run.shared("scheduler", open_scheduler)
    if key not in scheduler.ended:
        await scheduler.turn(task.priority, sent["waits_for"].values())
        ended = sent["dependencies"] | {name: scheduler.ended[k] for name, k in sent["waits_for"].items()}
        try:
            dependencies = {name: await run.artifacts.load_record(ended[name]) for name in task.depends_on}
            stored = await run.artifacts.save_record(await _outcome(task, dependencies, sent, run), task)
            await run.journal.tasks.put(key, stored)
        except SourcebookError as error:  # it ends the run, and LangGraph cancels the branches that wait
            error.task_id = task.task_id
            raise
        scheduler.end(key, stored)
    _announce(await run.artifacts.load_record(scheduler.ended[key]), sent["private"])
    return {"records": {task.task_id: scheduler.ended[key]}}


async def _outcome(
    task: Task, dependencies: dict[str, ExecutionRecord], sent: TaskInput, run: Run
) -> ExecutionRecord:
    # Hashed by text, so that evidence that only moved is the same input.
    given = {name: sorted(item.text for item in record.evidence) for name, record in dependencies.items()}
    inputs = {"query": task.query, "depends_on": task.depends_on, "digest": digest(plain(task), given)}
    record = ExecutionRecord(task_id=task.task_id, worker_type=task.task_type, inputs=inputs)

    for other in dependencies.values():
        if other.status in ("failed", "cancelled"):
            past = "failed" if other.status == "failed" else "was cancelled"
            record.status, record.error = (
                "cancelled",
                f"it depends on “{other.inputs['query']}”, which {past}: {other.error}",
            )
            return record
    if any(other.status == "blocked" for other in dependencies.values()):
        record.status = "blocked"
        return record

    earlier = sent["earlier"]
    retry = earlier.get("retry") if earlier else None
    if earlier and earlier["status"] == "completed" and earlier["inputs"].get("digest") == inputs["digest"]:
        record = (await run.artifacts.load_record(earlier)).model_copy(deep=True)
        if not retry:
            return record

    scope = run.scope
    if (named := task.parameters.get("documents")) and not retry:  # a retry asks for something else
        names = [str(name) for name in named] if isinstance(named, list) else [str(named)]
        if not (scope := await asyncio.to_thread(run.library.narrowed, run.scope, names)):
            record.status = "failed"
            record.error = f"it is limited to documents that are not being searched: {', '.join(names)}"
            return record

    kind, metadata = run.executors[task], record.metadata
    record.status, metadata.started_at = "in_progress", metadata.started_at or now()
    emit("task_updated", task_id=task.task_id, status=record.status, metadata=metadata.model_dump())
    started = time.perf_counter()
    context = TaskContext(
        query=retry or task.query,
        dependencies={name: other.evidence for name, other in dependencies.items()},
        task=task,
        record=record,
        settings=run.settings,
        library=run.library,
        scope=scope,
        urls=run.header["urls"],
        reasoner=run.reasoner,
        gateway=run.gateway,
        tools=await run.toolbox() if kind is BUILT_IN["tool"] else None,
        steps=run.journal.steps,
        decisions=sent["decisions"],
        thread=run.thread,
        private=sent["private"],
        stands_alone=sent.get("alone", False),
        started=run.started,
    )
    if sent["carried"] and kind.retry == "weak":
        record.evidence += await _reusable(await run.artifacts.load_evidence(sent["carried"]), context, run)
    await perform(kind, context)
    metadata.completed_at, metadata.evidence_count = now(), len(record.evidence)
    metadata.latency_seconds += time.perf_counter() - started
    if run.gateway:
        usage = run.gateway.usage(task.task_id)
        metadata.tokens, metadata.cost_usd = usage.input_tokens + usage.output_tokens, usage.cost_usd
    return record


async def _reusable(carried: list[Evidence], context: TaskContext, run: Run) -> list[Evidence]:
    """What the thread's last report cited that bears on this task too."""
    points = await run.local.key_points(context.query, [[item] for item in carried])
    reused = [item for item, found in zip(carried, points, strict=True) if found]
    if reused:
        context.log("earlier_evidence", {"query": context.query}, f"reused {len(reused)} passages")
    return reused


def _announce(record: ExecutionRecord, private: bool) -> None:
    shown = without_text(record) if private else record
    emit("task_updated", **shown.model_dump(mode="json", exclude={"evidence", "documents", "table"}))
    if record.status == "completed":
        previews = [item.model_dump(mode="json", exclude={"lead"}) for item in shown.evidence[:_PREVIEWS]]
        emit(
            "intermediate_result",
            task_id=record.task_id,
            evidence_count=len(record.evidence),
            evidence=previews,
        )
