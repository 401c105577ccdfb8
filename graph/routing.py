"""Flatten a router into the graph: a node for each selector and step, so each is checkpointed and drawn."""

import re
from collections.abc import Sequence
from typing import Any

from langgraph.graph import StateGraph

from ..errors import UsageError
from ..nodes.router_steps import Place, fork, join, proceed, select, step
from ..routers import Parallel, Router, Step
from ..state import MAIN
from ..storage.migrations import StoredState
from .phases import as_node

MAX_DEPTH = 20
PROCEED = "proceed"


def add_router(
    graph: StateGraph[Any, Any, Any, Any], router: Router, shapes: dict[str, str]
) -> tuple[str, str]:
    """The node that a run starts at, and the one that a built-in route returns to."""
    if not isinstance(router, Router):
        raise UsageError("`router` should be a Router.")
    flattener = _Flattener(graph, shapes)
    [first] = flattener.add([router], Place((MAIN,), "finish"), ["finish"], depth=0)
    flattener.node(PROCEED, proceed(Place((MAIN,), "finish")), flattener.after_routes or ["finish"])
    return first, PROCEED


class _Flattener:
    def __init__(self, graph: StateGraph[Any, Any, Any, Any], shapes: dict[str, str]) -> None:
        self._graph, self._shapes = graph, shapes
        self._taken = {*graph.nodes, *graph.channels, PROCEED}
        self._first_names: dict[int, str] = {}  # a function that stands in two places is one step
        self.after_routes: list[str] = []

    def add(self, steps: Sequence[Step], place: Place, then: list[str], depth: int) -> list[str]:
        """Add steps that run in order, and return their agenda. `then` may follow the last."""
        if depth > MAX_DEPTH:
            raise UsageError(f"Routers may nest {MAX_DEPTH} deep.")
        agenda = [f"route:{s}" if isinstance(s, str) else self._new_name(s) for s in steps]
        for index, (item, name) in enumerate(zip(steps, agenda, strict=True)):
            following = agenda[index + 1 : index + 2] or then
            if isinstance(item, str):
                self.after_routes += following
                self._shapes[name] = item
            elif isinstance(item, Router):
                agendas = {c: self.add(s, place, following, depth + 1) for c, s in item.choices.items()}
                firsts = [steps[0] for steps in agendas.values() if steps]
                self.node(name, select(item, name, agendas, self._shapes, place), [*firsts, *following])
                shapes = {choice: self._shape(steps) for choice, steps in agendas.items()}
                self._shapes |= {f"{name}/{choice}": shape for choice, shape in shapes.items()}
                self._shapes[name] = f"{item.name}({', '.join(f'{c}={shapes[c]}' for c in sorted(shapes))})"
            elif isinstance(item, Parallel):
                self._add_parallel(item, name, place, following, depth)
            else:
                self.node(name, step(item, name, place), [*following, place.exit])
                self._shapes[name] = self._first_names.setdefault(id(item), name)
        return agenda

    def _shape(self, agenda: list[str]) -> str:
        return f"[{', '.join(self._shapes[name] for name in agenda)}]"

    def _add_parallel(self, parallel: Parallel, name: str, place: Place, then: list[str], depth: int) -> None:
        end, branches = self._unique(f"{name}_join"), {}
        for number, steps in enumerate(parallel.branches, 1):
            branch = f"{name}.{number}"
            branches[branch] = self.add(steps, Place((*place.branches, branch), end), [end], depth + 1)
        self.node(name, fork(branches, end), [agenda[0] for agenda in branches.values() if agenda] or [end])
        self.node(end, join(branches, place), [*then, place.exit])
        self._shapes[name] = f"Parallel({', '.join(map(self._shape, branches.values()))})"

    def node(self, name: str, phase: Any, destinations: Sequence[str]) -> None:
        targets = tuple(dict.fromkeys(target.split(":")[0] for target in destinations))
        self._graph.add_node(name, as_node(phase, name), input_schema=StoredState, destinations=targets)

    def _new_name(self, item: Step) -> str:
        name = (
            item.name if isinstance(item, Router) else getattr(item, "__name__", type(item).__name__.lower())
        )
        return self._unique(re.sub(r"\W+", "_", name).strip("_") or "step")

    def _unique(self, name: str) -> str:
        unique, count = name, 1
        while unique in self._taken:
            count += 1
            unique = f"{name}_{count}"
        self._taken.add(unique)
        return unique
