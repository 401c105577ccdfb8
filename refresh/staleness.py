"""What has changed under a published report. It is worked out locally, with no model call."""

import asyncio
from dataclasses import dataclass

from ..evidence import Claim
from ..executors.registry import Registry
from ..executors.retry import ENOUGH
from ..library import Library, Scope
from ..plans import ExecutionRecord, Plan, Task
from ..reasoning.quotes import QuoteReasoner
from ..retrieval import Retriever
from ..settings import Settings
from ..storage.run_store import Snapshot
from .anchors import Anchors
from .novelty import Novelty, only_read_anew
from .snapshots import documents_of, records_of, report_of

_HITS = 8


@dataclass
class Staleness:
    claims: list[Claim]  # whose quotes changed or vanished
    tasks: dict[str, str]  # that should run again, each with the reason
    records: list[ExecutionRecord]  # with the evidence that still stands, where it stands now


async def staleness(
    snapshot: Snapshot, library: Library, settings: Settings, executors: Registry
) -> Staleness:
    scope, report = snapshot["state"]["run"]["scope"], report_of(snapshot)
    documents = documents_of(snapshot, library, scope)
    anchors, novelty = Anchors(documents), Novelty(snapshot, documents)
    gone = await asyncio.to_thread(
        lambda: [c for c in report.claims if not anchors.claim(c, report.passages)]
    )
    changed = await asyncio.to_thread(has_changed, snapshot, library)
    grown = await asyncio.to_thread(
        lambda: {k for k, item in report.passages.items() if novelty.beside(item)}
    )
    found = Staleness(gone, {}, records_of(snapshot))
    for task, record in zip(
        Plan.model_validate(snapshot["state"]["task_plan"]).tasks, found.records, strict=True
    ):
        kind = executors.of(task)
        reads = kind.reads if kind else "outside"
        standing = await asyncio.to_thread(anchors.standing, record.evidence)
        if record.status != "completed":
            found.tasks[task.task_id] = "it did not finish"
        elif len(standing) < len(record.evidence):
            found.tasks[task.task_id] = "its evidence changed or vanished"
        elif grown.intersection(item.key for item in record.evidence):
            found.tasks[task.task_id] = "a passage that it cites has new text"
        elif changed and reads == "library":
            found.tasks[task.task_id] = "it covers every document, and they changed"
        elif (
            changed
            and reads == "passages"
            and await _has_new_evidence(task, novelty, library, scope, settings)
        ):
            found.tasks[task.task_id] = "there is new evidence for it"
        record.evidence = standing
    return found


def has_changed(snapshot: Snapshot, library: Library) -> bool:
    """Whether its documents differ from those that it was written from."""
    then, scope = snapshot["library"], snapshot["state"]["run"]["scope"]
    if then and library.fingerprint(scope) == then["fingerprint"]:
        return False
    documents = documents_of(snapshot, library, scope)
    cited = {
        item.document: item.name for item in report_of(snapshot).passages.values() if item.kind == "document"
    }
    renamed = any(
        (info := documents.today(document)) is None or info.name != name for document, name in cited.items()
    )
    return not then or renamed or not only_read_anew(then, library, scope)


async def _has_new_evidence(
    task: Task, novelty: Novelty, library: Library, scope: Scope, settings: Settings
) -> bool:
    hits = await asyncio.to_thread(Retriever(library, scope).search, task.query, _HITS)
    news = [hit for hit in hits if novelty.new_in(hit)]
    if not news:
        return False
    return (await QuoteReasoner(library, scope, settings).judge(task.query, news)).confidence >= ENOUGH


def reads_the_web(snapshot: Snapshot) -> list[str]:
    """The tasks whose sources can only be compared by fetching them again."""
    return [record.task_id for record in records_of(snapshot) if record.worker_type == "web_search"]
