"""What has changed under a published report. It is worked out locally, with no model call."""

import asyncio
from dataclasses import dataclass

from ..evidence import Claim
from ..executors.registry import Registry
from ..library import Library, Scope
from ..plans import ExecutionRecord, Plan, Task
from ..reasoning.quotes import QuoteReasoner
from ..report.structure import Report
from ..settings import Settings
from ..state import Data
from .anchoring import Anchors
from .attempts import ENOUGH
from .history import records_of
from .novelty import Novelty

_HITS = 8


@dataclass
class Staleness:
    claims: list[Claim]  # whose quotes changed or vanished
    tasks: dict[str, str]  # that should run again, each with the reason
    records: list[ExecutionRecord]  # with the evidence that still stands, where it stands now


async def staleness(dossier: Data, library: Library, settings: Settings, executors: Registry) -> Staleness:
    scope, report = dossier["state"]["run"]["scope"], Report(**dossier["payload"]["report"])
    anchors, novelty = Anchors(library, scope), Novelty(dossier, library)
    gone = await asyncio.to_thread(
        lambda: [c for c in report.claims if not anchors.claim(c, report.passages)]
    )
    changed = await asyncio.to_thread(library.fingerprint, scope) != dossier["library"]["fingerprint"]
    grown = await asyncio.to_thread(
        lambda: {k for k, item in report.passages.items() if novelty.beside(item)}
    )
    found = Staleness(gone, {}, records_of(dossier))
    for task, record in zip(Plan(**dossier["state"]["task_plan"]).tasks, found.records, strict=True):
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
        elif changed and reads == "passages" and await _has_news(task, novelty, library, scope, settings):
            found.tasks[task.task_id] = "there is new evidence for it"
        record.evidence = standing
    return found


async def _has_news(task: Task, novelty: Novelty, library: Library, scope: Scope, settings: Settings) -> bool:
    hits = await asyncio.to_thread(library.search, task.query, _HITS, "auto", scope)
    news = [hit for hit in hits if novelty.new_in(hit)]
    if not news:
        return False
    return (await QuoteReasoner(library, scope, settings).judge(task.query, news)).confidence >= ENOUGH


def reads_the_web(dossier: Data) -> list[str]:
    """The tasks whose sources can only be compared by fetching them again."""
    return [record.task_id for record in records_of(dossier) if record.worker_type == "web_search"]
