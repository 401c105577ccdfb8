"""Routes of the user's own: a selector picks among named branches of steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union

from .errors import UsageError

BUILT_IN_ROUTES = ("auto", "chat", "quick", "research")

Step = Union[str, Callable[[dict[str, Any]], Any], "Router", "Parallel"]


@dataclass(frozen=True)
class Stop:
    """Returned by a step or a selector, it ends the run at once. The reason is the answer."""

    reason: str = ""


class Router:
    """`selector(state)` returns a choice's name, or a list of names that run in order."""

    def __init__(
        self,
        selector: Callable[[dict[str, Any]], Any],
        choices: Mapping[str, Step | Sequence[Step]],
        name: str = "router",
    ) -> None:
        if not callable(selector) or not isinstance(choices, Mapping) or not choices:
            raise UsageError(f"Router '{name}' needs a selector function, and choices by name.")
        self.selector, self.name = selector, name
        self.choices = {choice: _steps(steps) for choice, steps in choices.items()}


class Parallel:
    """Steps that run at the same time. Each sees the state as it was before them."""

    def __init__(self, *steps: Step | Sequence[Step]) -> None:
        self.branches = [_steps(step) for step in steps]
        for step in (step for branch in self.branches for step in branch):
            if route := _built_in_route(step):
                raise UsageError(f"Parallel cannot hold the built-in route '{route}': put it after.")


def _steps(given: Step | Sequence[Step]) -> list[Step]:
    steps: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    for step in steps:
        if not (callable(step) or isinstance(step, Router | Parallel) or step in BUILT_IN_ROUTES):
            raise UsageError(
                f"{step!r} is not a step. Use a function, a Router, a Parallel, or one of: "
                f"{', '.join(BUILT_IN_ROUTES)}."
            )
    return steps


def _built_in_route(step: Step) -> str | None:
    if isinstance(step, Router):
        inner = (_built_in_route(s) for steps in step.choices.values() for s in steps)
        return next(filter(None, inner), None)
    return step if isinstance(step, str) else None
