"""The task types that a plan may use."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..errors import UsageError
from ..evidence import Evidence
from ..plans import Task
from .context import TaskContext
from .documents import each_document, review
from .research import deep_research, deeper_research
from .search import chain_exploration, global_search, hybrid_search, local_search, naive_search
from .tables import table_query
from .thinking import reason, reflection
from .tool import use_tools
from .web import web_search

Executor = Callable[[Task, TaskContext], Awaitable[Sequence[Evidence]]]


@dataclass(frozen=True)
class TaskType:
    run: Executor
    description: str  # what the planner is told
    # When a changed query is worth a try: a search that found little, or an executor that found nothing.
    retry: Literal["weak", "empty", "never"] = "weak"
    needs: Literal["model", "web", "vectors"] | None = None
    reads: Literal["passages", "library", "findings", "outside"] = "passages"


BUILT_IN = {
    "hybrid_search": TaskType(hybrid_search, "words and meaning; the usual choice"),
    "naive_search": TaskType(naive_search, "meaning only, when the wording is unknown", needs="vectors"),
    "local_search": TaskType(local_search, "everything around the named entities"),
    "global_search": TaskType(global_search, "main themes of all documents", "never", reads="library"),
    "chain_exploration": TaskType(chain_exploration, "follows links from one entity to the next"),
    "deep_research": TaskType(deep_research, "searches again for what its first results reveal; costly"),
    "deeper_research": TaskType(deeper_research, "that from several angles, cross-checked; most costly"),
    "each_document": TaskType(
        each_document, "asks every document whether it has what the query names", "never", reads="library"
    ),
    "table_query": TaskType(
        table_query, "looks up, counts and computes figures in tables", "never", reads="library"
    ),
    "review": TaskType(review, "fills a table of `columns` for every document", "never", reads="library"),
    "reflection": TaskType(reflection, "judges its dependencies' evidence", "never", reads="findings"),
    "reason": TaskType(
        reason, "compares, computes or concludes from its dependencies", "never", "model", "findings"
    ),
    "tool": TaskType(use_tools, "calls the listed tools", "never", "model", "outside"),
    "web_search": TaskType(web_search, "searches the web and reads the pages", needs="web", reads="outside"),
}


class Registry:
    def __init__(self, executors: Mapping[str, Executor] | None = None) -> None:
        self.types = dict(BUILT_IN)
        for name, executor in (executors or {}).items():
            self.register(name, executor)

    def register(self, name: str, executor: Executor) -> None:
        if not isinstance(name, str) or not name.strip() or not callable(executor):
            raise UsageError("An executor needs a name, and an async function of (task, context).")
        description = (inspect.getdoc(executor) or name).split("\n")[0]
        self.types[name] = TaskType(executor, description, "empty", reads="outside")

    def of(self, task: Task) -> TaskType | None:
        """A task's type. A `custom` task names its executor in its parameters."""
        if task.task_type == "custom" and "executor" in task.parameters:
            return self.types.get(str(task.parameters["executor"]))
        return self.types.get(task.task_type)

    def __getitem__(self, task: Task) -> TaskType:
        if kind := self.of(task):
            return kind
        raise UsageError(f"Task '{task.task_id}' needs the executor '{task.task_type}': register it first.")

    def offered(self, *, model: bool, web: bool, vectors: bool) -> dict[str, str]:
        has = {None: True, "model": model, "web": web, "vectors": vectors}
        # A planner names no columns, so a review is only ever asked for.
        usable = {name: kind for name, kind in self.types.items() if kind is not BUILT_IN["review"]}
        return {name: kind.description for name, kind in usable.items() if has[kind.needs]}
