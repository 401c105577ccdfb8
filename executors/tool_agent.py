"""LangChain's agent loop, with the gateway as its model and our own way of calling tools."""

import asyncio
import contextvars
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from ..models.gateway import Gateway
from .context import TaskContext
from .tool_calls import ToolCalls

_T = TypeVar("_T")
_REPLY_TOKENS = 500
_MOST_REPEATS = 2
_MOST_CALLS_A_STEP = 8


class ToolAgent(AgentMiddleware):
    def __init__(self, context: TaskContext, gateway: Gateway, calls: ToolCalls) -> None:
        self.stopped: str | None = None  # why the loop was ended for the model
        self._context, self._gateway, self._calls = context, gateway, calls
        self._forms = [tool.form for tool in context.toolbox.tools.values()]
        self._steps = 0
        self._allowed: list[str | None] = []  # the ids of this step's calls that may run
        self._node = contextvars.copy_context()
        # `create_agent` needs a model, but `awrap_model_call` sends every call to the gateway instead.
        unused = GenericFakeChatModel(messages=iter(()))
        self._graph = create_agent(unused, self._forms, middleware=[self], checkpointer=False)

    async def run(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Think, act and observe until the model answers or is stopped."""
        limit = 2 * self._context.settings.tool_max_steps + 5
        running = self._graph.ainvoke({"messages": list(messages)}, {"recursion_limit": limit})
        # In an empty context it inherits nothing from the run's graph: no checkpointer, no streams.
        state = await asyncio.create_task(running, context=contextvars.Context())
        return list(state["messages"])

    async def _in_node(self, work: Coroutine[Any, Any, _T]) -> _T:
        """Back in the run's context, where its callbacks see the call and warnings reach its stream."""
        return await asyncio.create_task(work, context=self._node.copy())

    async def awrap_model_call(self, request: ModelRequest, handler: Any) -> AIMessage:
        if self._calls.repeats >= _MOST_REPEATS:
            self.stopped = "the model kept repeating a call"
        elif self._steps >= self._context.settings.tool_max_steps:
            self.stopped = f"it reached `tool_max_steps` ({self._steps})"
        if self.stopped:
            return AIMessage(self.stopped)
        self._steps += 1
        task_id = self._context.task.task_id
        reply = await self._in_node(
            self._gateway.converse(
                "researcher", request.messages, self._forms, max_tokens=_REPLY_TOKENS, task_id=task_id
            )
        )
        # Before any call of this step starts, so that a pause cuts none of them short.
        for call in reply.tool_calls[:_MOST_CALLS_A_STEP]:
            await self._calls.require_approval(call)
        self._allowed = [call["id"] for call in reply.tool_calls[:_MOST_CALLS_A_STEP]]
        return reply

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Any) -> ToolMessage:
        call = request.tool_call
        if call["id"] not in self._allowed:
            return ToolMessage(
                f"Not run: at most {_MOST_CALLS_A_STEP} calls a step.", tool_call_id=call["id"]
            )
        return ToolMessage(await self._in_node(self._calls.make(call)), tool_call_id=call["id"])
