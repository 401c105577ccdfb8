"""Decides when each task of a superstep may start."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

from ..schemas import ExecutionRecordData


class _Waiting(NamedTuple):
    priority: int
    dependencies: Collection[str]
    turn: asyncio.Event


class Scheduler:
    """A task starts once its own dependencies have ended and a slot is free, best priority first.

    Tasks are known by their keys in the journal, so one that ended in an earlier process counts too.
    """

    def __init__(self, ended: dict[str, ExecutionRecordData], slots: int) -> None:
        self.ended, self._free = ended, slots
        self._waiting: list[_Waiting] = []

    async def turn(self, priority: int, dependencies: Collection[str]) -> None:
        self._waiting.append(task := _Waiting(priority, dependencies, asyncio.Event()))
        self._start_ready()
        await task.turn.wait()

    def end(self, key: str, record: ExecutionRecordData) -> None:
        self.ended[key] = record
        self._free += 1
        self._start_ready()

    def _start_ready(self) -> None:
        ready = [task for task in self._waiting if all(key in self.ended for key in task.dependencies)]
        for task in sorted(ready, key=lambda task: task.priority)[: self._free]:
            self._waiting.remove(task)
            self._free -= 1
            task.turn.set()
