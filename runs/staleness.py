"""What has changed under a published report. It is worked out locally, with no model call."""

import asyncio
from dataclasses import dataclass

from ..evidence import Claim, Evidence
from ..executors.registry import Registry
from ..language.sentences import sentences
from ..library import Library, Scope
from ..plans import ExecutionRecord, Plan, Task
from ..reasoning.quotes import QuoteReasoner
from ..report.structure import Report
from ..settings import Settings
from ..state import Data
from .anchoring import Anchors
from .attempts import ENOUGH
from .history import records_of

_HITS = 8
_VERSION_CHARS = 8


def library_now(library: Library, scope: Scope) -> Data:
    """Enough to tell later which documents are new or edited."""
    return {
        "fingerprint": library.fingerprint(scope),
        "versions": [info.version[:_VERSION_CHARS] for info in library.documents(scope)],
    }


class Novelty:
    """Tells text that a report cannot have seen: in a new or edited document, and not in its evidence."""

    def __init__(self, dossier: Data) -> None:
        self._versions = set(dossier["library"]["versions"])
        gathered = [item.text for record in records_of(dossier) for item in record.evidence]
        gathered += [item["text"] for item in dossier["carried"]]
        self._seen = {sentence for text in gathered for sentence in sentences(text)}

    def is_edited(self, version: str) -> bool:
        return version[:_VERSION_CHARS] not in self._versions

    def new_in(self, item: Evidence) -> list[str]:
        if item.kind == "document" and not self.is_edited(item.version):
            return []
        return [sentence for sentence in sentences(item.text) if sentence not in self._seen]


@dataclass
class Staleness:
    claims: list[Claim]  # whose quotes changed or vanished
    tasks: dict[str, str]  # that should run again, each with the reason
    records: list[ExecutionRecord]  # with the evidence that still stands, where it stands now


async def staleness(dossier: Data, library: Library, settings: Settings, executors: Registry) -> Staleness:
    scope, report = dossier["state"]["run"]["scope"], Report(**dossier["payload"]["report"])
    anchors, novelty = Anchors(library, scope), Novelty(dossier)
    gone = await asyncio.to_thread(
        lambda: [c for c in report.claims if not anchors.claim(c, report.passages)]
    )
    changed = await asyncio.to_thread(library.fingerprint, scope) != dossier["library"]["fingerprint"]
    found = Staleness(gone, {}, records_of(dossier))
    for task, record in zip(Plan(**dossier["state"]["task_plan"]).tasks, found.records, strict=True):
        kind = executors.of(task)
        reads = kind.reads if kind else "outside"
        standing = await asyncio.to_thread(anchors.standing, record.evidence)
        if record.status != "completed":
            found.tasks[task.task_id] = "it did not finish"
        elif len(standing) < len(record.evidence):
            found.tasks[task.task_id] = "its evidence changed or vanished"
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
