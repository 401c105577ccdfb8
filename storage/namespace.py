"""A namespace of the LangGraph store, for async callers, whatever kind of store it is."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, TypeVar

from langgraph.store.base import BaseStore, GetOp, PutOp

_T = TypeVar("_T")
_Value = TypeVar("_Value", bound=Mapping[str, Any])
_PAGE = 5000

# Storage has threads of its own: the default ones may all be waiting for a local model.
_threads = ThreadPoolExecutor(4, thread_name_prefix="sourcebook-storage")


async def in_storage_thread(work: Callable[..., _T], /, *args: Any, **options: Any) -> _T:
    return await asyncio.get_running_loop().run_in_executor(_threads, partial(work, *args, **options))


class Namespace(Generic[_Value]):
    def __init__(self, store: BaseStore, *path: str) -> None:
        self._store, self._path = store, path

    def __truediv__(self, name: str) -> "Namespace[Any]":
        return Namespace(self._store, *self._path, name)

    async def get(self, key: str) -> _Value | None:
        return (await self.get_all([key])).get(key)

    async def get_all(self, keys: Sequence[str]) -> dict[str, _Value]:
        found: list[Any] = []
        for start in range(0, len(keys), _PAGE):
            reads = [GetOp(self._path, key) for key in keys[start : start + _PAGE]]
            found += await in_storage_thread(self._store.batch, reads)
        return {item.key: item.value for item in found if item}

    async def put(self, key: str, value: _Value) -> None:
        await self.put_all({key: value})

    async def put_all(self, values: Mapping[str, _Value | None]) -> None:
        """None deletes."""
        await self._write([PutOp(self._path, key, value and dict(value)) for key, value in values.items()])

    async def items(self) -> dict[str, _Value]:
        """Everything here and below."""
        return {item.key: item.value for item in await self._search()}

    async def values(self) -> list[_Value]:
        return [item.value for item in await self._search()]

    async def clear(self) -> None:
        await self._write([PutOp(item.namespace, item.key, None) for item in await self._search()])

    async def _write(self, writes: list[PutOp]) -> None:
        for start in range(0, len(writes), _PAGE // 5):  # SQLite limits the variables of one statement
            await in_storage_thread(self._store.batch, writes[start : start + _PAGE // 5])

    async def _search(self) -> list[Any]:
        # Rows written in one second have no stable order, so pages could overlap: ask for more at once.
        limit = _PAGE
        while len(found := await in_storage_thread(self._store.search, self._path, limit=limit)) == limit:
            limit *= 8
        return found
