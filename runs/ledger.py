"""Where a thread's results are kept. Each is stored as it arrives, so checkpoints hold only ids."""

from datetime import UTC, datetime
from typing import Any

from langgraph.store.base import BaseStore

from ..errors import NotFoundError, StorageError
from ..evidence import digest
from ..plans import ExecutionRecord
from ..state import STATE_FORMAT, Data
from .shelf import Shelf

ROOT = "sourcebook"
WAITING = ("needs_clarification", "awaiting_approval")
UNFINISHED = ("running", "failed", *WAITING)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def require_known_format(stored: Any, what: str) -> None:
    if stored["format"] > STATE_FORMAT:
        raise StorageError(
            f"{what} has format {stored['format']}, newer than this sourcebook reads. Upgrade sourcebook."
        )


async def all_runs(store: BaseStore) -> list[Data]:
    """Every run's entry, newest first."""
    return sorted(await Shelf(store, ROOT, "runs").values(), key=lambda e: e["created_at"], reverse=True)


class ThreadLedger:
    def __init__(self, store: BaseStore, thread_id: str) -> None:
        self.thread_id = thread_id
        name = digest(thread_id)  # an id is the user's text, and a namespace has rules
        self.entries = Shelf(store, ROOT, "runs", name)
        self.data = Shelf(store, ROOT, "threads", name)
        self.events = self.data / "events"

    async def runs(self) -> list[Data]:
        """The thread's entries, oldest first."""
        return sorted(await self.entries.values(), key=lambda entry: entry["created_at"])

    async def update(self, run_id: str, /, **fields: Any) -> Data:
        first = {"run_id": run_id, "thread_id": self.thread_id, "created_at": now(), "version": 0}
        entry = (await self.entries.get(run_id) or first) | fields | {"updated_at": now()}
        await self.entries.put(run_id, entry)
        return entry

    async def entry(self, run_id: str | None = None) -> Data:
        """A named run's entry, or the latest."""
        runs = await self.runs()
        if not runs:
            raise NotFoundError(f"There is no thread '{self.thread_id}'. `sourcebook runs` lists them.")
        for entry in reversed(runs):
            if run_id in (None, entry["run_id"]):
                return entry
        raise NotFoundError(f"Thread '{self.thread_id}' has no run '{run_id}'.")

    async def dossier(self, run_id: str, version: int) -> Data | None:
        """A version as it was published: its `answer`, `payload` and `state`."""
        dossier = await (self.data / run_id / "versions").get(str(version))
        if dossier:
            require_known_format(dossier, f"Run {run_id}")
        return dossier

    async def keep_dossier(self, run_id: str, version: int, dossier: Data) -> None:
        await (self.data / run_id / "versions").put(str(version), {"format": STATE_FORMAT} | dossier)


class RunLedger:
    """The working papers of one version of one run."""

    def __init__(self, thread: ThreadLedger, run_id: str, version: int) -> None:
        shelf = thread.data / run_id / f"v{version}"
        self.papers = shelf / "papers"  # single things by name: a round's orders, the report
        self.calls = shelf / "calls"  # model replies
        self.steps = shelf / "steps"  # tool results and fetched pages
        self.sections = shelf / "sections"
        self._tasks = shelf / "tasks"

    async def paper(self, name: str) -> Data:
        paper = await self.papers.get(name)
        if paper is None:
            raise StorageError(
                f"The store has lost this run's {name}: resume with the store that it began on."
            )
        return paper

    async def records(self) -> dict[str, tuple[int, ExecutionRecord]]:
        """Each task's latest record, with the round that made it."""
        return {
            item["record"]["task_id"]: (item["round"], ExecutionRecord(**item["record"]))
            for item in await self._tasks.values()
        }

    async def keep_records(self, round: int, *records: ExecutionRecord) -> None:
        await self._tasks.put_all(
            {digest(r.task_id): {"round": round, "record": r.model_dump(mode="json")} for r in records}
        )
