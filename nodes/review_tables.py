"""What the phases do for a review table: know a message that asks for one, plan it, and answer from it."""

import asyncio
from typing import NamedTuple

from ..errors import UsageError
from ..plans import AcceptanceCriteria, Plan, Task
from ..report.structure import Report
from ..reviews.columns import parse_columns, require_size
from ..reviews.follow_ups import answer_from, as_column, rows_asked_about
from ..reviews.messages import columns_asked_for, columns_to_add
from ..reviews.published import corrected_table, latest_review
from ..schemas import ColumnData
from ..state import PlanExecuteState
from ..storage.run_store import Snapshot
from .request import Request
from .run import Run


class ReviewRequest(NamedTuple):
    columns: list[ColumnData]
    earlier: Snapshot | None  # the thread's last review, whose documents it is about unless it names others
    answer: Report | None = None  # if that review's table holds it


async def review_request(message: str, request: Request, language: str, run: Run) -> ReviewRequest | None:
    earlier = await latest_review(run.thread)
    if request.columns:
        return ReviewRequest(request.columns, earlier)
    if request.plan or request.outline or request.web or request.urls:
        return None
    if asked := columns_asked_for(message):
        return ReviewRequest(parse_columns(asked), earlier)
    if not earlier:
        return None
    table = await corrected_table(earlier["payload"]["table"], run.thread)
    if added := columns_to_add(message):
        return ReviewRequest(parse_columns([*table["columns"], *added]), earlier)
    elsewhere = request.sources and request.sources != earlier["state"]["run"]["scope"]
    if elsewhere or not (about := rows_asked_about(message)):
        return None
    wanted, surely = about
    if answer := await asyncio.to_thread(answer_from, table, wanted, run.library, language):
        return ReviewRequest([], earlier, answer)
    column = {"question": as_column(wanted), "kind": "yes_no"}
    return ReviewRequest(parse_columns([*table["columns"], column]), earlier) if surely else None


async def review_plan(state: PlanExecuteState, run: Run) -> Plan:
    if run.header["web"] or run.header["urls"]:
        raise UsageError("A review reads files, and not the web. Save the pages, and give their folder.")
    columns = state["review_columns"]
    require_size(await asyncio.to_thread(run.library.count, run.scope), len(columns))
    parameters = {"columns": columns, "of": "" if state["request"].get("columns") else state["query"]}
    task = Task(task_id="review", task_type="review", description=state["query"], parameters=parameters)
    return Plan(
        tasks=[task], acceptance_criteria=AcceptanceCriteria(completion_conditions=[task.description])
    )
