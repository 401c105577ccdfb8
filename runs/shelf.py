"""A namespace of the LangGraph store, for async callers, whatever kind of store it is."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from langgraph.store.base import BaseStore, PutOp, SearchItem

from ..state import Data

_T = TypeVar("_T")
_PAGE = 5000

# Storage has threads of its own: the default ones may all be waiting for a local model.
_threads = ThreadPoolExecutor(4, thread_name_prefix="sourcebook-storage")


async def in_storage_thread(work: Callable[..., _T], /, *args: Any, **options: Any) -> _T:
    return await asyncio.get_running_loop().run_in_executor(_threads, partial(work, *args, **options))


class Shelf:
    def __init__(self, store: BaseStore, *namespace: str) -> None:
        self.store = store
        self.namespace = namespace

    def __truediv__(self, name: str) -> "Shelf":
        return Shelf(self.store, *self.namespace, name)

    async def get(self, key: str) -> Data | None:
        item = await in_storage_thread(self.store.get, self.namespace, key)
        return item.value if item else None

    async def put(self, key: str, value: Data) -> None:
        await self.put_all({key: value})

    async def put_all(self, values: Mapping[str, Data | None]) -> None:
        """Write in one batch. None deletes."""
        await in_storage_thread(self.store.batch, [PutOp(self.namespace, *item) for item in values.items()])

    async def items(self) -> dict[str, Data]:
        """Everything here and below."""
        return {item.key: item.value for item in await self._search()}

    async def values(self) -> list[Data]:
        return [item.value for item in await self._search()]

    async def clear(self) -> None:
        deletions = [PutOp(item.namespace, item.key, None) for item in await self._search()]
        await in_storage_thread(self.store.batch, deletions)

    async def _search(self) -> list[SearchItem]:
        # Rows written in one second have no stable order, so pages could overlap: ask for more at once.
        limit = _PAGE
        while len(found := await in_storage_thread(self.store.search, self.namespace, limit=limit)) == limit:
            limit *= 8
        return found
