"""A thread's published reviews, as they stand with its corrections."""

from ..errors import UsageError
from ..report.review.markdown import table_markdown
from ..report.structure import Report
from ..schemas import Result, TableData
from ..storage.run_store import RunStore, Snapshot
from .corrections import Corrections
from .store import ReviewStore


async def latest_review(thread: RunStore, run_id: str | None = None) -> Snapshot | None:
    """The newest version of a named run, or of the thread's latest one with a table."""
    for entry in reversed(await thread.runs()):
        if entry.get("has_table") and run_id in (None, entry["run_id"]):
            return await thread.find_snapshot(entry["run_id"], entry["version"])
    return None


async def require_review(thread: RunStore, run_id: str | None = None) -> Snapshot:
    await thread.entry(run_id)
    if snapshot := await latest_review(thread, run_id):
        return snapshot
    raise UsageError(f"Thread '{thread.thread_id}' has no finished review.")


async def corrected_table(table: TableData, thread: RunStore) -> TableData:
    corrections = Corrections(await ReviewStore(thread).corrections(), table["columns"])
    return {**table, "rows": [corrections.over(row) for row in table["rows"]]}


async def corrected_result(result: Result, thread: RunStore) -> Result:
    """A version is never written again, so what was corrected since is laid over it when it is read."""
    payload = result["payload"]
    if (
        "table" not in payload
        or (table := await corrected_table(payload["table"], thread)) == payload["table"]
    ):
        return result
    payload = {**payload, "table": table}
    if len(payload["execution_records"]) > 1:  # the table is one part of a report
        return {"answer": result["answer"], "payload": payload}
    payload["report"] = {**payload["report"], "claims": [], "sections": [], "passages": {}}
    report = Report.model_validate(payload["report"])
    return {"answer": table_markdown(table, report), "payload": payload}
