"""What the store keeps of a thread: an index of its runs, their published versions, and their journals."""

from datetime import UTC, datetime
from typing import Any, NotRequired, cast

from langgraph.store.base import BaseStore
from typing_extensions import TypedDict

from ..errors import NotFoundError, StorageError
from ..evidence import digest
from ..schemas import Event, ExecutionRecordData, Json, ReportData, Result, RunSummary, TurnData
from ..state import STATE_FORMAT, PlanExecuteState, RunHeader, RunVersion
from .artifacts import Artifacts
from .migrations import require_known_format, upgrade_fields
from .namespace import Namespace

ROOT = "sourcebook"
WAITING = ("needs_clarification", "awaiting_approval")
UNFINISHED = ("running", "failed", *WAITING)


class RunEntry(RunSummary, total=False):
    seconds: float
    refused: bool  # it failed because of what was asked
    has_table: bool  # its newest version holds a review table
    edits: RunVersion  # as in its header
    turn: TurnData | None
    finished_by: str | None  # the LangGraph task that published `version`; None while that is taken up again


class LibraryVersion(TypedDict):
    """Enough to tell later which documents are new or edited."""

    fingerprint: str
    versions: list[str]


class Snapshot(Result):
    """One published version of a run. It stands alone: it refers to no checkpoint and no artifact."""

    format: int
    state: PlanExecuteState  # without its results, which the payload holds
    written: NotRequired[ReportData | None]  # the report, if a router's later steps changed it
    records: NotRequired[list[Json]]  # the execution records, if they withheld it
    table_task: NotRequired[str | None]  # the task whose table the payload holds
    library: LibraryVersion | None
    passages: list[str]  # a hash of each passage of the documents that gave evidence
    documents: NotRequired[dict[str, str]]  # the id of each of those
    carried: list[Json]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def inherited_versions(run: RunHeader | RunEntry) -> int:
    """How many versions of its report belong to earlier runs. Its journals count only its own."""
    return run["edits"]["version"] if "edits" in run else 0


async def all_runs(store: BaseStore) -> list[RunEntry]:
    """Every run's entry, newest first."""
    entries = await Namespace[RunEntry](store, ROOT, "runs").values()
    return sorted(entries, key=lambda entry: entry["created_at"], reverse=True)


class RunStore:
    def __init__(self, store: BaseStore, thread_id: str) -> None:
        self.thread_id = thread_id
        name = digest(thread_id)  # an id is the user's text, and a namespace has rules
        self.entries = Namespace[RunEntry](store, ROOT, "runs", name)
        self.data = Namespace[Json](store, ROOT, "threads", name)
        self.events: Namespace[Event] = self.data / "events"
        self.artifacts = Artifacts(self.data / "artifacts")

    async def runs(self) -> list[RunEntry]:
        """The thread's entries, oldest first."""
        return sorted(await self.entries.values(), key=lambda entry: entry["created_at"])

    async def entry(self, run_id: str | None = None) -> RunEntry:
        """A named run's entry, or the latest."""
        runs = await self.runs()
        if not runs:
            raise NotFoundError(f"There is no thread '{self.thread_id}'. `sourcebook runs` lists them.")
        if named := [entry for entry in runs if run_id in (None, entry["run_id"])]:
            return named[-1]
        raise NotFoundError(f"Thread '{self.thread_id}' has no run '{run_id}'.")

    async def update(self, run_id: str, /, **fields: Any) -> RunEntry:
        old: Any = await self.entries.get(run_id)
        if old is None:
            old = {"run_id": run_id, "thread_id": self.thread_id, "created_at": now(), "version": 0}
            for other in await self.runs():
                if other["status"] in UNFINISHED:  # the thread's checkpoint is about to move on
                    await self.update(other["run_id"], status="cancelled")
        entry = cast(RunEntry, old | fields | {"updated_at": now()})
        await self.entries.put(run_id, entry)
        return entry

    async def find_snapshot(self, run_id: str, version: int) -> Snapshot | None:
        snapshot: Snapshot | None = await (self.data / run_id / "versions").get(str(version))
        if snapshot:
            require_known_format(snapshot, f"Run {run_id}")
            if snapshot["format"] < STATE_FORMAT:
                snapshot["state"] = upgrade_fields(snapshot["state"])
        return snapshot

    async def snapshot(self, of: RunVersion) -> Snapshot:
        if snapshot := await self.find_snapshot(**of):
            return snapshot
        raise StorageError(f"The store has lost version {of['version']} of run {of['run_id']}.")

    async def save_snapshot(self, run_id: str, version: int, snapshot: Snapshot) -> None:
        await (self.data / run_id / "versions").put(str(version), snapshot)

    def journal_of(self, header: RunHeader) -> "Journal":
        return self.journal(header["id"], header["version"] - inherited_versions(header))

    def journal(self, run_id: str, version: int) -> "Journal":
        return Journal(self.data / run_id / f"v{version}")


class Journal:
    """Work that one version of a run has finished, each piece under a digest of its inputs.

    It serves only to recover from a kill inside a superstep, before the state holds the result.
    """

    def __init__(self, namespace: Namespace[Json]) -> None:
        self.namespace = namespace
        self.tasks: Namespace[ExecutionRecordData] = namespace / "records"
        self.calls: Namespace[Json] = namespace / "calls"  # model replies
        self.steps: Namespace[Json] = namespace / "steps"  # tool results and fetched pages
        self.pauses: Namespace[Result] = namespace / "papers"  # format 1 chose the stored name
