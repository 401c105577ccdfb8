"""The nodes of a user's router. Each branch keeps an agenda of the nodes still to come."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from langgraph.types import Command

from ..errors import UsageError
from ..events import think
from ..language.typed_text import clean_text
from ..routers import Router, Stop
from ..schemas import Json
from ..settings import Settings
from ..state import Branch, PlanExecuteState
from .branches import UNDERWAY
from .request import Request, parse_request
from .run import Run

Node = Callable[[PlanExecuteState, Run], Awaitable[Command[str]]]


@dataclass(frozen=True)
class Place:
    branches: tuple[str, ...]  # from the main branch down to the node's own
    exit: str  # where the branch goes when it ends

    def branch(self, state: PlanExecuteState) -> Branch:
        return deepcopy(state["branches"].get(self.branches[-1], {"agenda": [], "writes": {}, "choices": []}))

    def view(self, state: PlanExecuteState) -> Json:
        """What the user's function sees: the state, its options, and what earlier steps returned."""
        seen = {**state, **state["request"], **state["run"]["routed"], **state["extras"]}
        for branch in self.branches[1:]:
            seen |= state["branches"][branch]["writes"]
        return deepcopy(seen | {"thread_id": state["run"]["thread_id"]})

    def onward(self, state: PlanExecuteState, run: Run, branch: Branch, writes: Json) -> Command[str]:
        """Apply a step's writes, and go to the next node of the agenda."""
        update: Json = {}
        if len(self.branches) > 1:
            branch["writes"] |= writes
        else:
            update = _applied(writes, state, run)
            if "stop" in branch:
                update |= {"status": "stopped", "answer": branch["stop"]}
        run.router_steps.moved()
        branch["ended"] = "stop" in branch or _is_stopped(state) or not branch["agenda"]
        target, _, wanted = (self.exit if branch["ended"] else branch["agenda"].pop(0)).partition(":")
        if wanted:
            update["wanted_route"] = wanted
        return Command(goto=target, update=update | {"branches": {self.branches[-1]: branch}})


def step(function: Callable[[Json], Any], name: str, place: Place) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        branch = place.branch(state)
        if _is_stopped(state):
            return place.onward(state, run, branch, {})
        if (result := await _call(function, name, place, state, run)) is UNDERWAY:
            return Command(goto=name)
        if not (result is None or isinstance(result, Stop | Mapping)):
            raise UsageError(
                f"Step '{name}' should return a dict, a Stop or None, not {type(result).__name__}."
            )
        if isinstance(result, Stop):
            branch["stop"] = result.reason
        writes = dict(result) if isinstance(result, Mapping) else {}
        think(
            name,
            f"Stopped: {branch['stop']}" if "stop" in branch else f"Step: {name}",
            step=name,
            wrote=list(writes),
        )
        return place.onward(state, run, branch, writes)

    return node


def select(
    router: Router, name: str, agendas: dict[str, list[str]], shapes: dict[str, str], place: Place
) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        branch = place.branch(state)
        if _is_stopped(state):
            return place.onward(state, run, branch, {})
        if (chosen := await _call(router.selector, name, place, state, run)) is UNDERWAY:
            return Command(goto=name)
        if isinstance(chosen, Stop):
            branch["stop"], chosen = chosen.reason, None
        choices = (
            list(chosen) if isinstance(chosen, list | tuple) else [] if chosen in (None, "") else [chosen]
        )
        for choice in choices:
            if not isinstance(choice, str) or choice not in agendas:
                raise UsageError(
                    f"Router '{router.name}' chose {choice!r}. Its choices are: {', '.join(agendas)}."
                )
        think(name, f"Route: {', '.join(choices) or 'none'}", router=router.name, choices=choices)
        branch["choices"] += choices
        agenda = [item for choice in choices for item in agendas[choice]]
        branch["agenda"][:0] = agenda
        taken = [*agenda, *(f"{name}/{choice}" for choice in choices)]
        branch["shapes"] = branch.get("shapes", {}) | {item: shapes[item] for item in taken}
        return place.onward(state, run, branch, {})

    return node


def fork(agendas: dict[str, list[str]], end: str) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        branches = {
            name: Branch(agenda=a[1:], writes={}, choices=[], ended=not a) for name, a in agendas.items()
        }
        run.router_steps.moved()
        return Command(goto=[a[0] for a in agendas.values() if a] or end, update={"branches": branches})

    return node


def join(agendas: dict[str, list[str]], place: Place) -> Node:
    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        ended = {name: state["branches"][name] for name in agendas}
        if not all(other["ended"] for other in ended.values()):
            return Command()  # the last branch to end comes here again
        branch = place.branch(state)
        if stops := [other["stop"] for other in ended.values() if "stop" in other]:
            branch["stop"] = stops[0]
        writes: Json = {}
        writers: dict[str, str] = {}
        for name, other in ended.items() if not stops else ():
            for field, value in other["writes"].items():
                if field in writers:
                    raise UsageError(
                        f"Parallel steps '{writers[field]}' and '{agendas[name][0]}' both write '{field}'."
                    )
                writes[field], writers[field] = value, agendas[name][0]
        return place.onward(state, run, branch, writes)

    return node


def proceed(place: Place) -> Node:
    """Where a built-in route comes back to."""

    async def node(state: PlanExecuteState, run: Run) -> Command[str]:
        onward = place.onward(state, run, place.branch(state), {})
        returned = {"branches": state["branches"], "extras": state["extras"]}
        return Command(goto=onward.goto, update={**(onward.update or {}), "returned": returned})

    return node


def _is_stopped(state: PlanExecuteState) -> bool:
    return any("stop" in branch for branch in state["branches"].values())


async def _call(
    function: Callable[[Json], Any], name: str, place: Place, state: PlanExecuteState, run: Run
) -> Any:
    async def call() -> Any:
        view = place.view(state)
        result = (
            function(view)
            if inspect.iscoroutinefunction(function)
            else await asyncio.to_thread(function, view)
        )
        return await result if inspect.isawaitable(result) else result

    return await run.router_steps.result(name, call)


def _applied(writes: Json, state: PlanExecuteState, run: Run) -> Json:
    """Sort a step's writes into the question, the answer, options, settings and the user's own fields."""
    update: Json = {}
    if "query" in writes:
        update["query"] = clean_text(writes["query"], "question")
    if "answer" in writes:
        update["answer"] = str(writes["answer"])
    if options := {name: value for name, value in writes.items() if name in Request.model_fields}:
        update["request"] = parse_request({**state["request"], **options}).plain()
    if settings := {name: value for name, value in writes.items() if name in Settings.model_fields}:
        update["run"] = state["run"] | {
            "routed": state["run"]["routed"] | run.settings.storable_part(settings)
        }
    known = {"query", "answer", *options, *settings}
    update["extras"] = state["extras"] | {name: value for name, value in writes.items() if name not in known}
    return update
