"""Decides when each task of a round may start."""

import asyncio
from collections.abc import Mapping, Sequence

from ..plans import ExecutionRecord, Task


class Board:
    """A task starts once its own dependencies have ended and a slot is free, best priority first.

    The board knows the whole round, so the order does not depend on which branch reaches it first.
    """

    def __init__(self, tasks: Sequence[Task], ended: Mapping[str, ExecutionRecord], slots: int) -> None:
        self.ended = dict(ended)
        self._slots = slots
        self._running: set[str] = set()
        self._waiting = sorted((t for t in tasks if t.task_id not in ended), key=lambda t: t.priority)
        self._turns = {task.task_id: asyncio.Event() for task in self._waiting}
        self._start_ready()

    async def turn(self, task_id: str) -> None:
        await self._turns[task_id].wait()

    def end(self, record: ExecutionRecord) -> None:
        self.ended[record.task_id] = record
        self._running.discard(record.task_id)
        self._start_ready()

    def _start_ready(self) -> None:
        for task in list(self._waiting):
            if len(self._running) < self._slots and all(d in self.ended for d in task.depends_on):
                self._waiting.remove(task)
                self._running.add(task.task_id)
                self._turns[task.task_id].set()
