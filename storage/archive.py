"""Read, list and delete the home's threads."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import cast

from ..errors import BusyError, NotFoundError, UsageError
from ..schemas import Event, Result, RunSummary
from .cache import Cache
from .checkpointer import HomeSaver, HomeStore
from .namespace import in_storage_thread
from .run_store import WAITING, RunEntry, RunStore, Snapshot, all_runs, inherited_versions

_SECONDS_BETWEEN_EXPIRIES = 3600


class Archive:
    def __init__(self, saver: HomeSaver, store: HomeStore, ttl_days: float | None) -> None:
        self._saver, self._store, self._ttl_days = saver, store, ttl_days
        self._next_expiry = 0.0

    async def runs(self, thread_id: str | None = None) -> list[RunSummary]:
        """Newest first."""
        await self.expire()
        entries = (
            (await RunStore(self._store, thread_id).runs())[::-1]
            if thread_id
            else await all_runs(self._store)
        )
        return [await self._summary(entry) for entry in entries]

    async def _summary(self, entry: RunEntry) -> RunSummary:
        summary = cast(RunSummary, {name: entry.get(name) for name in RunSummary.__annotations__})
        is_held = self._saver.locks.is_held
        if entry["status"] == "running" and not await in_storage_thread(is_held, entry["thread_id"]):
            summary["status"] = "interrupted"  # its process is gone
        return summary

    async def result(self, thread_id: str, run_id: str | None = None, version: int | None = None) -> Result:
        """What a run returned: a published version, or its pause."""
        thread = RunStore(self._store, thread_id)
        runs = await thread.runs() if run_id is None else []
        # A message that was refused does not hide the report before it.
        taken = [e for e in runs if not (e["status"] == "failed" and e.get("refused"))]
        entry = taken[-1] if taken else await thread.entry(run_id)
        if version and version <= inherited_versions(entry):
            return await self.result(thread_id, entry["edits"]["run_id"], version)
        journal = thread.journal(entry["run_id"], entry["version"] - inherited_versions(entry) + 1)
        if entry["status"] in WAITING and version is None and (pause := await journal.pauses.get("pause")):
            return pause
        if snapshot := await thread.find_snapshot(entry["run_id"], version or entry["version"]):
            return {"answer": snapshot["answer"], "payload": snapshot["payload"]}
        if version and entry["version"]:
            raise NotFoundError(f"That run has versions 1 to {entry['version']}, and no version {version}.")
        status = (await self._summary(entry))["status"]
        why = f" ({entry['error']})" if entry.get("error") else ""
        hint = f" `sourcebook resume {thread_id}` goes on." if status in ("interrupted", "failed") else ""
        raise UsageError(f"Run {entry['run_id']} has no result: its status is {status}{why}.{hint}")

    async def report(self, thread_id: str, run_id: str | None) -> Snapshot:
        """The newest version of a named run, or of the latest one that searched."""
        thread = RunStore(self._store, thread_id)
        named = await thread.entry(run_id)
        for entry in [named] if run_id else reversed(await thread.runs()):
            if found := await _searched(thread, entry):
                return found
        raise UsageError(f"Thread '{thread_id}' has no report to refresh.")

    async def reports(self, thread_id: str) -> list[RunEntry]:
        """The runs that `report` accepts, newest first."""
        thread = RunStore(self._store, thread_id)
        return [entry for entry in reversed(await thread.runs()) if await _searched(thread, entry)]

    async def run_to_export(self, thread_id: str) -> str | None:
        """The latest run but for small talk, questions on a review, rejected plans and refused messages."""
        for entry in reversed(await RunStore(self._store, thread_id).runs()):
            refused = entry["status"] == "failed" and entry.get("refused")
            about_a_table = entry.get("route") == "review" and entry.get("has_table") is False
            if (
                entry.get("route") != "chat"
                and not about_a_table
                and entry["status"] != "cancelled"
                and not refused
            ):
                return str(entry["run_id"])
        return None

    async def events(self, thread_id: str, after: int = 0) -> list[Event]:
        stored = await RunStore(self._store, thread_id).events.values()
        return sorted((e for e in stored if e.get("seq", 0) > max(after, 0)), key=lambda e: e["seq"])

    async def delete(self, thread_id: str) -> None:
        thread = RunStore(self._store, thread_id)
        if not await thread.events.get("count"):
            await thread.entry()
        async with self._saver.locks.hold(thread_id):
            await Cache(self._store).drop(thread_id)
            await self._saver.adelete_thread(thread_id)
            await thread.data.clear()
            await thread.entries.clear()  # last, so that a delete that was cut short can be run again
            await in_storage_thread(self._saver.locks.discard, thread_id)
        await in_storage_thread(self._saver.give_back_space)

    async def expire(self) -> None:
        """Delete the threads that have been idle for `thread_ttl_days`."""
        if self._ttl_days is None or time.monotonic() < self._next_expiry:
            return
        ttl = timedelta(days=self._ttl_days)
        self._next_expiry = time.monotonic() + min(_SECONDS_BETWEEN_EXPIRIES, ttl.total_seconds() / 2)
        used: dict[str, str] = {}
        for entry in await all_runs(self._store):
            used[entry["thread_id"]] = max(used.get(entry["thread_id"], ""), entry["updated_at"])
        for thread_id, last in used.items():
            if datetime.fromisoformat(last) < datetime.now(UTC) - ttl:
                with suppress(BusyError, NotFoundError):  # in use after all, or another process was first
                    await self.delete(thread_id)


async def _searched(thread: RunStore, entry: RunEntry) -> Snapshot | None:
    found = await thread.find_snapshot(entry["run_id"], entry["version"])
    searched = found and found["library"] and found["state"]["goal"] and found["state"]["task_plan"]
    return found if searched else None
