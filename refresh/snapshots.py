"""A published version's results as they were before a router's later steps: to work from, never to show."""

from ..evidence import Evidence
from ..library import Library, Scope
from ..plans import ExecutionRecord
from ..report.structure import Report
from ..storage.run_store import Snapshot
from .documents import Documents


def report_of(snapshot: Snapshot) -> Report:
    return Report.model_validate(snapshot.get("written") or snapshot["payload"]["report"])


def records_of(snapshot: Snapshot) -> list[ExecutionRecord]:
    records = snapshot.get("records") or snapshot["payload"]["execution_records"]
    found = [ExecutionRecord(**record) for record in records]
    for record in found:
        if record.task_id == snapshot.get("table_task"):
            record.review = snapshot["payload"].get("table")
    return found


def documents_of(snapshot: Snapshot, library: Library, scope: Scope) -> Documents:
    return Documents(library, scope, snapshot.get("documents", {}))


def carried_by(snapshot: Snapshot) -> list[Evidence]:
    return [Evidence(**item) for item in snapshot["carried"]]
