"""The nodes of a user's router. Each lane keeps an agenda of the nodes still to come."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from langgraph.types import Command

from ..errors import UsageError
from ..routers import Router, Stop
from ..runs.lanes import UNDERWAY
from ..runs.request import Request, clean_text, parse_request
from ..runs.run import Run, think
from ..settings import Settings
from ..state import Data, Lane, PlanExecuteState

Node = Callable[[PlanExecuteState, Run], Awaitable[Command[str]]]


@dataclass(frozen=True)
class Place:
    lanes: tuple[str, ...]  # from the main lane down to the node's own
    exit: str  # where the lane goes when it ends

    def lane(self, state: PlanExecuteState) -> Lane:
        return deepcopy(state["lanes"].get(self.lanes[-1], {"agenda": [], "writes": {}, "choices": []}))

    def view(self, state: PlanExecuteState) -> Data:
        """What the user's function sees: the state, its options, and what earlier steps returned."""
        seen = {**state, **state["request"], **state["run"]["routed"], **state["extras"]}
        for lane in self.lanes[1:]:
            seen |= state["lanes"][lane]["writes"]
        return deepcopy(seen | {"thread_id": state["run"]["thread_id"]})

    def onward(self, state: PlanExecuteState, run: Run, lane: Lane, writes: Data) -> Command[str]:
        """Apply a step's writes, and go to the next node of the agenda."""
        update: Data = {}
        if len(self.lanes) > 1:
            lane["writes"] |= writes
        else:
            update = _applied(writes, state, run)
            if "stop" in lane:
                update |= {"status": "stopped", "answer": lane["stop"]}
        run.lanes.moved()
        lane["ended"] = "stop" in lane or _is_stopped(state) or not lane["agenda"]
        target, _, wanted = (self.exit if lane["ended"] else lane["agenda"].pop(0)).partition(":")
        if wanted:
            update["wanted_route"] = wanted
        return Command(goto=target, update=update | {"lanes": {self.lanes[-1]: lane}})


def step(function: Callable[[Data], Any], name: str, place: Place) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        lane = place.lane(state)
        if _is_stopped(state):
            return place.onward(state, run, lane, {})
        if (result := await _call(function, name, place, state, run)) is UNDERWAY:
            return Command(goto=name)
        if not (result is None or isinstance(result, Stop | Mapping)):
            raise UsageError(
                f"Step '{name}' should return a dict, a Stop or None, not {type(result).__name__}."
            )
        if isinstance(result, Stop):
            lane["stop"] = result.reason
        writes = dict(result) if isinstance(result, Mapping) else {}
        think(
            name,
            f"Stopped: {lane['stop']}" if "stop" in lane else f"Step: {name}",
            step=name,
            wrote=list(writes),
        )
        return place.onward(state, run, lane, writes)

    return node


def select(
    router: Router, name: str, branches: dict[str, list[str]], shapes: dict[str, str], place: Place
) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        lane = place.lane(state)
        if _is_stopped(state):
            return place.onward(state, run, lane, {})
        if (chosen := await _call(router.selector, name, place, state, run)) is UNDERWAY:
            return Command(goto=name)
        if isinstance(chosen, Stop):
            lane["stop"], chosen = chosen.reason, None
        choices = (
            list(chosen) if isinstance(chosen, list | tuple) else [] if chosen in (None, "") else [chosen]
        )
        for choice in choices:
            if not isinstance(choice, str) or choice not in branches:
                raise UsageError(
                    f"Router '{router.name}' chose {choice!r}. Its choices are: {', '.join(branches)}."
                )
        think(name, f"Route: {', '.join(choices) or 'none'}", router=router.name, choices=choices)
        lane["choices"] += choices
        agenda = [item for choice in choices for item in branches[choice]]
        lane["agenda"][:0] = agenda
        taken = [*agenda, *(f"{name}/{choice}" for choice in choices)]
        lane["shapes"] = lane.get("shapes", {}) | {item: shapes[item] for item in taken}
        return place.onward(state, run, lane, {})

    return node


def fork(agendas: dict[str, list[str]], end: str) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        lanes = {name: Lane(agenda=a[1:], writes={}, choices=[], ended=not a) for name, a in agendas.items()}
        run.lanes.moved()
        return Command(goto=[a[0] for a in agendas.values() if a] or end, update={"lanes": lanes})

    return node


def join(agendas: dict[str, list[str]], place: Place) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        ended = {name: state["lanes"][name] for name in agendas}
        if not all(other["ended"] for other in ended.values()):
            return Command()  # the last lane to end comes here again
        lane = place.lane(state)
        if stops := [other["stop"] for other in ended.values() if "stop" in other]:
            lane["stop"] = stops[0]
        writes: Data = {}
        writers: dict[str, str] = {}
        for name, other in ended.items() if not stops else ():
            for field, value in other["writes"].items():
                if field in writers:
                    raise UsageError(
                        f"Parallel steps '{writers[field]}' and '{agendas[name][0]}' both write '{field}'."
                    )
                writes[field], writers[field] = value, agendas[name][0]
        return place.onward(state, run, lane, writes)

    return node


def proceed(place: Place) -> Node:
    """Where a built-in route comes back to."""

    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        onward = place.onward(state, run, place.lane(state), {})
        returned = {"lanes": state["lanes"], "extras": state["extras"]}
        return Command(goto=onward.goto, update={**(onward.update or {}), "returned": returned})

    return node


def _is_stopped(state: PlanExecuteState) -> bool:
    return any("stop" in lane for lane in state["lanes"].values())


async def _call(
    function: Callable[[Data], Any], name: str, place: Place, state: PlanExecuteState, run: Run
) -> Any:
    async def call() -> Any:
        view = place.view(state)
        result = (
            function(view)
            if inspect.iscoroutinefunction(function)
            else await asyncio.to_thread(function, view)
        )
        return await result if inspect.isawaitable(result) else result

    return await run.lanes.result(name, call)


def _applied(writes: Data, state: PlanExecuteState, run: Run) -> Data:
    """Sort a step's writes into the question, the answer, options, settings and the user's own fields."""
    update: Data = {}
    if "query" in writes:
        update["query"] = clean_text(writes["query"], "question")
    if "answer" in writes:
        update["answer"] = str(writes["answer"])
    if options := {name: value for name, value in writes.items() if name in Request.model_fields}:
        update["request"] = parse_request(state["request"] | options).plain()
    if settings := {name: value for name, value in writes.items() if name in Settings.model_fields}:
        update["run"] = state["run"] | {
            "routed": state["run"]["routed"] | run.settings.storable_part(settings)
        }
    known = {"query", "answer", *options, *settings}
    update["extras"] = state["extras"] | {name: value for name, value in writes.items() if name not in known}
    return update
