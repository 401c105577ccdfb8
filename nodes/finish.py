"""End a run: assemble its payload, and keep it as a version that stays readable."""

import asyncio
from typing import cast

from langgraph.runtime import get_runtime

from ..refresh.documents import document_ids
from ..refresh.novelty import passage_hashes
from ..report.changes import compare_versions
from ..report.markdown import to_markdown
from ..report.review.changes import compare_tables
from ..report.review.markdown import table_markdown
from ..report.structure import Report
from ..reviews.published import corrected_table
from ..schemas import TableData, plain
from ..state import STATE_FORMAT, PlanExecuteState, Progress
from ..storage.run_store import WAITING, Snapshot
from .cache import offer_to_cache
from .fan_out import current_plan, is_review
from .history import last_report, turn_of
from .pause import questions_of
from .payload import payload_of, without_text
from .run import Run

_ANSWERED = ("completed", "partial", "no_evidence")
_RESULTS = ("answer", "payload", "records", "sections", "report", "carried", "standing", "library_version")


async def finish(state: PlanExecuteState, run: Run) -> Progress:
    if state["status"] == "running":  # a router chose no built-in route
        state["status"] = "completed"
    elif state["status"] in WAITING:  # there is no checkpointer to pause on, or the settings forbid it
        state["answer"] = questions_of(state)
    written = await run.load_report(state["report"]) if state["report"] else None
    records = await run.records(state)
    tabled = next((record for record in records if record.review), None)
    whole_answer = tabled.review if tabled and is_review(current_plan(state)) else None
    report = (
        _as_answered(written, whole_answer, state, run) if written and state["status"] != "stopped" else None
    )
    withheld = written is not None and report is None
    payload = payload_of(state, run, [without_text(r) for r in records] if withheld else records, report)
    if tabled and report:
        payload["table"] = tabled.review
    run_id, version = run.header["id"], run.header["version"]
    edited = await last_report(run, state["follows"]) if state["revision"] else None
    if before := edited or await run.thread.find_snapshot(run_id, version - 1):
        old = Report.model_validate(before["payload"]["report"])
        payload["changes"] = [plain(change) for change in compare_versions(old, report)] if report else []
        if whole_answer and report and "table" in before["payload"]:
            was = await corrected_table(before["payload"]["table"], run.thread)
            payload["changes"] = compare_tables(was, whole_answer, state["language"])

    [library] = await run.artifacts.load([state["library_version"]]) if state["library_version"] else [None]
    evidence = (await run.evidence(state)).values()
    snapshot: Snapshot = {
        "format": STATE_FORMAT,
        "answer": state["answer"],
        "payload": payload,
        "written": plain(written) if written and written != report else None,
        "records": [plain(record) for record in records if withheld],
        "state": cast(
            PlanExecuteState, {name: value for name, value in state.items() if name not in _RESULTS}
        ),
        "table_task": tabled.task_id if tabled else None,
        "library": library,
        "passages": await asyncio.to_thread(passage_hashes, run.library, evidence),
        "documents": await asyncio.to_thread(document_ids, run.library, evidence),
        "carried": [plain(item) for item in await run.artifacts.load_evidence(state["carried"])],
    }
    await run.thread.save_snapshot(run_id, version, snapshot)
    await offer_to_cache(state, run)
    await run.thread.update(
        run_id,
        status=state["status"],
        route=state["route"],
        version=version,
        has_table="table" in payload,
        finished_by=info.task_id if (info := get_runtime().execution_info) else "",
        seconds=run.seconds,
        turn=plain(turn_of(state, report)) if state["status"] in _ANSWERED else None,
        **({"edits": run.header["edits"]} if "edits" in run.header else {}),
    )
    return {"answer": state["answer"], "payload": payload, "status": state["status"]}


def _as_answered(report: Report, table: TableData | None, state: PlanExecuteState, run: Run) -> Report | None:
    """No format may show what a router's later step took out of the answer, or lack what it added."""
    if not run.settings.auto_generate_report and not table:
        return report
    drawn = table_markdown(table, report) if table else to_markdown(report)
    before, published, after = state["answer"].partition(drawn.strip())
    added = [text.strip() for text in (before, after) if text.strip()]
    return report.model_copy(update={"notes": [*report.notes, *added]}) if published else None
