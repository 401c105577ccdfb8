"""Which run answered a question, by a digest of all that the answer depends on."""

from langgraph.store.base import BaseStore

from .namespace import Namespace
from .run_store import ROOT, RunStore, Snapshot


class Cache:
    def __init__(self, store: BaseStore) -> None:
        self._store, self._pointers = store, Namespace[dict[str, str]](store, ROOT, "cache")

    async def get(self, key: str) -> Snapshot | None:
        to = await self._pointers.get(key)
        return await RunStore(self._store, to["thread_id"]).find_snapshot(to["run_id"], 1) if to else None

    async def put(self, key: str, thread_id: str, run_id: str) -> None:
        await self._pointers.put(key, {"thread_id": thread_id, "run_id": run_id})

    async def drop(self, thread_id: str) -> None:
        pointers = await self._pointers.items()
        await self._pointers.put_all(
            {key: None for key, to in pointers.items() if to["thread_id"] == thread_id}
        )
