"""What a run has spent, and whether it may spend more."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

from pydantic import BaseModel

from ..errors import BudgetError
from ..settings import Settings

# Planning and research stop at these shares of a cap. The rest is for writing up what they found.
RESEARCH_SPEND = 0.6
RESEARCH_TIME = 0.7


class CallRecord(TypedDict):
    """One attempt, as the journal and the payload keep it."""

    role: str
    model: str
    task_id: str | None
    input_tokens: int
    output_tokens: int
    estimated: bool
    cost_usd: float | None
    outcome: str
    error: str | None
    at: float


class Usage(BaseModel):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None when any call's price is unknown


def total(calls: Sequence[CallRecord]) -> Usage:
    costs = [cost for call in calls if (cost := call["cost_usd"]) is not None]
    return Usage(
        model_calls=len(calls),
        input_tokens=sum(call["input_tokens"] for call in calls),
        output_tokens=sum(call["output_tokens"] for call in calls),
        cost_usd=round(sum(costs), 10) if len(costs) == len(calls) else None,
    )


@dataclass(eq=False)
class Spend:
    tokens: int = 0
    cost: float = 0.0


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._started = time.monotonic()
        self._spent = Spend()
        self._reserved: list[Spend] = []
        self._released = asyncio.Event()

    def spend(self, call: CallRecord) -> None:
        self._spent.tokens += call["input_tokens"] + call["output_tokens"]
        self._spent.cost += call["cost_usd"] or 0.0

    def seconds_left(self, final: bool) -> float:
        if self._settings.timeout is None:
            return float("inf")
        return self._settings.timeout * (1 if final else RESEARCH_TIME) - (time.monotonic() - self._started)

    def check_time(self, final: bool, needed: float = 0.0) -> None:
        if self.seconds_left(final) <= needed:
            raise self.out_of_time()

    def out_of_time(self) -> BudgetError:
        return BudgetError(f"The time ran out: `timeout` is {self._settings.timeout:g} s.")

    @contextlib.asynccontextmanager
    async def reserve(self, most: Spend, final: bool) -> AsyncIterator[None]:
        """Hold the most that a call can use. Calls in flight often use less, so they are waited for."""
        while True:
            self.check_time(final)
            if cap := self._passed_cap([most], final):
                raise BudgetError(cap)
            if not self._passed_cap([most, *self._reserved], final):
                break
            self._released.clear()
            await self._released.wait()
        self._reserved.append(most)
        try:
            yield
        finally:
            self._reserved.remove(most)
            self._released.set()

    def _passed_cap(self, more: Sequence[Spend], final: bool) -> str | None:
        share = 1 if final else RESEARCH_SPEND
        passes = "would pass" if final else "would leave too little for the report under"
        tokens, cost = self._settings.max_run_tokens, self._settings.max_cost
        if tokens is not None and self._spent.tokens + sum(each.tokens for each in more) > tokens * share:
            return f"The next model call {passes} `max_run_tokens` ({tokens:,}; {self._spent.tokens:,} used)."
        if cost is not None and self._spent.cost + sum(each.cost for each in more) > cost * share:
            return f"The next model call {passes} `max_cost` (${cost:g}; ${self._spent.cost:.4f} spent)."
        return None
