"""A published version's results as they were before a router's later steps: to work from, never to show."""

from ..evidence import Evidence
from ..plans import ExecutionRecord
from ..report.structure import Report
from ..storage.run_store import Snapshot


def report_of(snapshot: Snapshot) -> Report:
    return Report.model_validate(snapshot.get("written") or snapshot["payload"]["report"])


def records_of(snapshot: Snapshot) -> list[ExecutionRecord]:
    records = snapshot.get("records") or snapshot["payload"]["execution_records"]
    return [ExecutionRecord(**record) for record in records]


def carried_by(snapshot: Snapshot) -> list[Evidence]:
    return [Evidence(**item) for item in snapshot["carried"]]
