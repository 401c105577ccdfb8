"""The task types that ask every document, where a top-k search would silently sample."""

import asyncio
from typing import Any

from ..events import emit
from ..evidence import Evidence
from ..plans import DocumentAnswer, Task
from ..reasoning.quotes.intent import is_of_kind
from ..reviews.cells import as_evidence
from ..reviews.columns import MAX_COLUMN_CHARS, parse_columns, require_size
from ..reviews.filling import Filling, Reader
from ..reviews.finder import LocalReader, queries_for
from ..reviews.model_reader import ModelReader
from ..reviews.store import ReviewStore
from ..schemas import ColumnData, RowData
from .context import TaskContext


async def review(task: Task, context: TaskContext) -> list[Evidence]:
    """Its quotes stay in the table. Only a task that others depend on, or write from, needs them twice."""
    columns = parse_columns(task.parameters.get("columns") or [task.query])
    require_size(await asyncio.to_thread(context.library.count, context.scope), len(columns))
    rows = await _fill(columns, task, context)
    if context.stands_alone:
        return []
    cells = (cell for row in rows for cell in row["cells"] if cell["outcome"] == "found")
    return [as_evidence(citation) for cell in cells for citation in cell["citations"][:1]]


async def each_document(task: Task, context: TaskContext) -> list[Evidence]:
    """A review of one column, which the report shows as a table of quotes."""
    rows = await _fill([{"question": context.query[:MAX_COLUMN_CHARS], "kind": "yes_no"}], task, context)
    context.record.documents = answers = await asyncio.to_thread(lambda: [_answer(r, context) for r in rows])
    return [answer.evidence for answer in answers if answer.evidence]


async def _fill(columns: list[ColumnData], task: Task, context: TaskContext) -> list[RowData]:
    library, settings = context.library, context.settings
    queries = await asyncio.to_thread(queries_for, columns, library, context.scope)
    reader: Reader = LocalReader(columns, queries, library, settings)
    if context.gateway:
        reader = ModelReader(columns, queries, library, context.gateway, settings)

    def announce(kind: str, **data: Any) -> None:
        if kind == "progress":
            emit(kind, **data)
        elif not context.private:
            emit(kind, task_id=task.task_id, **data)

    filling = Filling(columns, library, reader, ReviewStore(context.thread), announce)
    context.record.review, context.record.inputs["scoped"] = filling.table, context.scope is not None
    # Asked about contracts, the table opens with them. The rest follow, since a name proves nothing.
    await filling.fill(
        context.scope, lambda name: is_of_kind(task.parameters.get("of", task.description), name)
    )
    rows = filling.table["rows"]
    found = sum(cell["outcome"] == "found" for row in rows for cell in row["cells"])
    context.record.inputs["cells_read"] = filling.read
    context.log(task.task_type, {"query": context.query}, f"found in {found} of {len(rows) * len(columns)}")
    return rows


def _answer(row: RowData, context: TaskContext) -> DocumentAnswer:
    [cell] = row["cells"]
    answer = DocumentAnswer(document=row["document"], name=row["name"], outcome=cell["outcome"])
    if cell["value"] == "no" and cell["outcome"] == "found":
        answer.outcome = "not_found"
    elif cell["citations"] and not cell.get("flagged"):
        quoted = as_evidence(cell["citations"][0])
        passages = context.library.passages(row["document"])
        around = next((passage for passage in passages if passage.end > quoted.start), quoted)
        answer.evidence = around.model_copy(update=quoted.model_dump(include={"text", "start", "end"}))
    elif cell["outcome"] == "unreadable":
        answer.reason = cell.get("reason", "")
    return answer
