"""Lets parallel router steps go at their own pace, though LangGraph waits for a whole superstep.

When one branch moves on, the others' nodes return and are sent again, while their work goes on here.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langgraph.config import get_config

from ..state import MAIN, Branch

UNDERWAY: Any = object()


def later_steps(state: Mapping[str, Any]) -> Branch | None:
    """The main branch, if it has steps that the run's answer has passed through, or has yet to."""
    position = state.get("returned") or state
    branch: Branch | None = (position.get("branches") or {}).get(MAIN)
    return branch if branch and branch["agenda"] else None


class RunningSteps:
    def __init__(self) -> None:
        self._work: dict[str, asyncio.Future[Any]] = {}
        self._moved: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)

    def moved(self) -> None:
        self._this_superstep().set()

    async def result(self, node: str, work: Callable[[], Awaitable[Any]]) -> Any:
        """The work's result, or `UNDERWAY` if another branch moves on first. It is started only once."""
        if node not in self._work:
            self._work[node] = asyncio.ensure_future(work())
        moved = asyncio.ensure_future(self._this_superstep().wait())
        try:
            await asyncio.wait([self._work[node], moved], return_when=asyncio.FIRST_COMPLETED)
        finally:
            moved.cancel()
        return self._work.pop(node).result() if self._work[node].done() else UNDERWAY

    def cancel(self) -> None:
        while self._work:
            self._work.popitem()[1].cancel()

    def _this_superstep(self) -> asyncio.Event:
        return self._moved[get_config()["metadata"]["langgraph_step"]]
