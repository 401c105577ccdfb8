"""Run one task of a round, when the board says that its turn has come."""

import time

from ..errors import SourcebookError
from ..evidence import digest
from ..plans import ExecutionRecord, Task
from ..runs.attempts import perform
from ..runs.board import Board
from ..runs.ledger import now
from ..runs.run import Run, emit
from ..state import Assignment, Data, PlanExecuteState

_PREVIEWS = 3


async def execute(assignment: Assignment, run: Run) -> PlanExecuteState:
    round, task_id = assignment["round"], assignment["item"]
    orders, earlier, board = await run.shared(f"board {round}", lambda: _open_board(round, run))
    if task_id in board.ended:  # it ended just before the last process did
        return {}
    task = next(Task(**task) for task in orders["tasks"] if task["task_id"] == task_id)
    await board.turn(task_id)
    try:
        record = await _outcome(
            task, {d: board.ended[d] for d in task.depends_on}, earlier.get(task_id), orders, run
        )
        await run.ledger.keep_records(round, record)
    except SourcebookError as error:  # it ends the run, and LangGraph cancels the branches that wait
        error.task_id = task_id
        raise
    board.end(record)
    _announce(record)
    return {}


async def _open_board(round: int, run: Run) -> tuple[Data, dict[str, ExecutionRecord], Board]:
    orders, stored = await run.ledger.paper(f"round {round}"), await run.ledger.records()
    ended = {
        name: record
        for name, (made, record) in stored.items()
        if made == round or name not in orders["batch"]
    }
    tasks = [Task(**task) for task in orders["tasks"] if task["task_id"] in orders["batch"]]
    return (
        orders,
        {name: record for name, (_, record) in stored.items()},
        Board(tasks, ended, run.settings.concurrency),
    )


async def _outcome(
    task: Task,
    dependencies: dict[str, ExecutionRecord],
    earlier: ExecutionRecord | None,
    orders: Data,
    run: Run,
) -> ExecutionRecord:
    # Hashed by text, so that evidence that only moved is the same input.
    given = {name: sorted(item.text for item in record.evidence) for name, record in dependencies.items()}
    inputs = {
        "query": task.query,
        "depends_on": task.depends_on,
        "digest": digest(task.model_dump(mode="json"), given),
    }
    record = ExecutionRecord(task_id=task.task_id, worker_type=task.task_type, inputs=inputs)

    for dependency in dependencies.values():
        if dependency.status in ("failed", "cancelled"):
            record.status = "cancelled"
            record.error = (
                f"it depends on '{dependency.task_id}', which {_past(dependency)}: {dependency.error}"
            )
            return record
    if any(dependency.status == "blocked" for dependency in dependencies.values()):
        record.status = "blocked"
        return record

    retry = orders["retry"].get(task.task_id)
    if earlier and earlier.status == "completed" and earlier.inputs.get("digest") == inputs["digest"]:
        if not retry:
            return earlier
        record = earlier.model_copy(deep=True)

    record.status, record.metadata.started_at = "in_progress", record.metadata.started_at or now()
    emit("task_updated", task_id=task.task_id, status=record.status, metadata=record.metadata.model_dump())
    started = time.perf_counter()
    await perform(
        task, retry or task.query, record, {name: r.evidence for name, r in dependencies.items()}, orders, run
    )
    metadata = record.metadata
    metadata.completed_at, metadata.evidence_count = now(), len(record.evidence)
    metadata.latency_seconds += time.perf_counter() - started
    if run.gateway:
        usage = run.gateway.usage(task.task_id)
        metadata.tokens, metadata.cost_usd = usage.input_tokens + usage.output_tokens, usage.cost_usd
    return record


def _past(record: ExecutionRecord) -> str:
    return "failed" if record.status == "failed" else "was cancelled"


def _announce(record: ExecutionRecord) -> None:
    emit("task_updated", **record.model_dump(mode="json", exclude={"evidence", "documents"}))
    if record.status == "completed":
        emit(
            "intermediate_result",
            task_id=record.task_id,
            evidence_count=len(record.evidence),
            evidence=[item.model_dump(mode="json", exclude={"lead"}) for item in record.evidence[:_PREVIEWS]],
        )
