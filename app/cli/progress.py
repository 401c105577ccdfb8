"""Show a run's events: a live table of tasks on a terminal, and plain lines anywhere else."""

import sys
from typing import TYPE_CHECKING, Any, Self

from ...schemas import Event
from .output import counted, printable, tell

if TYPE_CHECKING:
    from rich.console import RenderableType

_SLOW_STAGES = ("checking", "first reading", "reviewing")
_MARKS = {
    "not_started": ("·", "dim"),
    "completed": ("✓", "green"),
    "failed": ("✗", "red"),
    "cancelled": ("–", "yellow"),
    "blocked": ("?", "yellow"),
}


class ProgressDisplay:
    def __init__(self) -> None:
        self.thread_id: str | None = None
        self._tasks: dict[str, dict[str, Any]] = {}
        self._doing, self._heading = "Starting", ""
        self._told: tuple[str, int] | None = None
        self._live = None
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                console=Console(stderr=True),
                get_renderable=self._table,
                transient=True,
                redirect_stdout=False,
            )

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def indexing(self, stage: str, done: int, total: int) -> None:
        self._doing = f"{stage.capitalize()} {done:,} of {total:,}"
        tenth = stage, 10 * done // max(total, 1)
        if not self._live and total > (20 if stage in _SLOW_STAGES else 100) and tenth != self._told:
            self._told = tenth
            self._tell(self._doing)

    def event(self, event: Event) -> None:
        kind, data = event["type"], event["data"]
        self.thread_id = event["session_id"]
        if kind == "progress":
            self.indexing(**data)
        elif kind == "warning":
            tell(f"Warning: {data['message']}")
        elif kind in ("task_created", "task_updated"):
            task = self._tasks[data["task_id"]] = self._tasks.get(data["task_id"], {}) | data
            if (
                not self._live
                and kind == "task_updated"
                and (task["status"] != "in_progress" or "retry_in" in data)
            ):
                tell(f"Task {task['task_id']} {task['status'].replace('_', ' ')}: {_outcome(task)}")
        elif kind == "outline":
            self._doing = f"Writing {counted(len(data['sections']), 'section')}"
        elif kind == "thinking_step":
            self._doing = data["message"]
            if data["node"] == "route":  # held back, so that bad sources get one line only
                self._heading = f"[{self.thread_id}] {self._doing}"
            elif not self._live:
                self._tell(self._doing)

    def _tell(self, line: str) -> None:
        tell(f"{self._heading}\n{line}" if self._heading else line)
        self._heading = ""

    def _table(self) -> "RenderableType":
        from rich.spinner import Spinner
        from rich.table import Table
        from rich.text import Text

        def spinner() -> Spinner:
            turning = Spinner("dots")
            turning.start_time = 0  # it is made anew for each frame
            return turning

        table = Table.grid(padding=(0, 1))
        table.add_column(width=1)
        table.add_column(no_wrap=True, overflow="ellipsis", max_width=72)
        table.add_column(no_wrap=True, style="dim")
        for task in list(self._tasks.values()):
            mark = Text(*_MARKS[task["status"]]) if task["status"] in _MARKS else spinner()
            table.add_row(
                mark,
                Text(printable(task.get("description", task["task_id"]))),
                Text(printable(_outcome(task))),
            )
        table.add_row(spinner(), Text(printable(self._doing), "bold"))
        return table


def _outcome(task: dict[str, Any]) -> str:
    if task["status"] == "completed" and (read := task.get("inputs", {}).get("cells_read")) is not None:
        return f"{counted(read, 'cell')} worked out, {task['metadata']['latency_seconds']:.1f} s"
    if task["status"] == "completed" and (metadata := task.get("metadata")):
        return f"{counted(metadata['evidence_count'], 'passage')}, {metadata['latency_seconds']:.1f} s"
    return str(task.get("error") or task.get("task_type", ""))
