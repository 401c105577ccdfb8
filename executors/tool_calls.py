"""The calls of one `tool` task: approved, made once, logged, and kept as evidence."""

import asyncio
import datetime
import json
from typing import Any

from langchain_core.messages import ToolCall

from ..evidence import Evidence, digest
from ..library.parsers import ReadDocument
from ..sources.passages import passages_of
from .context import NeedsApproval, TaskContext

_LONGEST_TITLE = 200


class ToolCalls:
    def __init__(self, context: TaskContext) -> None:
        self.evidence: list[Evidence] = []
        self.failures: list[str] = []
        self.repeats = 0
        self._context, self._tools = context, context.toolbox.tools
        self._made: set[str] = set()
        self._changes = 0
        self._in_turn = asyncio.Lock()

    def _id(self, call: ToolCall) -> str:
        """From what is called, since a model's own ids may repeat. An approval covers just this."""
        tool = self._tools.get(call["name"])
        return "call-" + digest(self._context.task.task_id, tool and tool.server, call["name"], call["args"])

    async def require_approval(self, call: ToolCall) -> None:
        tool = self._tools.get(call["name"])
        if tool and tool.needs_approval and await self._context.decision(self._id(call)) is None:
            about = {"task_id": self._context.task.task_id, "server": tool.server}
            raise NeedsApproval(self._id(call), {"tool": call["name"], "arguments": call["args"], **about})

    async def make(self, call: ToolCall) -> str:
        """What the model is told of the outcome."""
        async with self._in_turn:
            name, arguments = call["name"], call["args"]
            if name not in self._tools:
                return self._failed(name, arguments, f"there is no such tool; use {', '.join(self._tools)}")
            changes_things = self._tools[name].changes_things
            # To look again after a change is no repetition.
            key = f"{self._id(call)} {0 if changes_things else self._changes}"
            if key in self._made:
                self.repeats += 1
                self._context.log(name, arguments, "not run: it repeats an earlier call")
                return "You have made this very call already. Use its result, or do something else."
            self._made.add(key)

            decision = await self._context.decision(self._id(call)) or {}
            if decision.get("action") == "reject":
                return self._failed(name, arguments, "the user rejected this call")
            edited = decision.get("action") == "edit"
            arguments = decision["arguments"] if edited else arguments
            self._changes += changes_things
            worked, result, day = await self._context.once(key, lambda: self._run(key, name, arguments))
            note = f"The user changed the arguments to {_json(arguments)}.\n" if edited else ""
            if not worked:
                return note + self._failed(name, arguments, result)
            self._context.log(name, arguments, result)
            self.evidence += _as_evidence(name, arguments, result, day)
            return note + (result or "(nothing)")

    async def _run(self, key: str, name: str, arguments: dict[str, Any]) -> list[Any]:
        today = datetime.date.today().isoformat()
        if self._tools[name].changes_things and not await self._first_start(key):
            return [False, "the run was interrupted during this call, which may have taken effect", today]
        return [*await self._context.toolbox.call(name, arguments), today]

    async def _first_start(self, key: str) -> bool:
        """Leave a mark before acting, so that a call that was in flight at a crash is not made twice."""
        first = False

        async def mark() -> None:
            nonlocal first
            first = True

        await self._context.once(f"started {key}", mark)
        return first

    def _failed(self, name: str, arguments: dict[str, Any], reason: str) -> str:
        self.failures.append(f"{name}: {reason}")
        self._context.log(name, arguments, f"failed: {reason}")
        return f"Failed: {reason}"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _as_evidence(name: str, arguments: dict[str, Any], result: str, day: str) -> list[Evidence]:
    call = f"{name}({', '.join(f'{key}={_json(value)}' for key, value in arguments.items())})"
    call = call if len(call) <= _LONGEST_TITLE else f"{call[:_LONGEST_TITLE]}…)"
    # A bare "42" supports no claim, so the text says what was asked. The calculator's own does.
    text = result if name == "calculator" and result else f"{call} returned: {result or 'nothing'}"
    read = ReadDocument(None, call, text, day, [], [])
    return passages_of(read, document=f"tool:{name}:{digest(arguments)}", name=name, kind="tool")
