"""The compiled graph, made to serve sync and async callers with any checkpointer."""

import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.utils.config import ensure_config  # type: ignore[attr-defined]

from ..bridge import iterate
from ..errors import UsageError
from ..settings import SECRETS, Settings
from .persistence import HomeSaver, for_async_callers
from .services import INVOCATION, Invocation, Services

# What `Threads` passes in the config. LangGraph keeps names that start with __ out of checkpoints.
OVERRIDES = "__sourcebook_settings"
REOPENED = "__sourcebook_reopened"
LOCKED = "__sourcebook_locked"
_CHECKPOINTER = "__pregel_checkpointer"  # a parent graph's or a server's
_PARENT_TASK = "__pregel_task_id"


class Graph(CompiledStateGraph[Any, Any, Any, Any]):
    services: Services

    @classmethod
    def of(cls, compiled: CompiledStateGraph[Any, Any, Any, Any], services: Services) -> Self:
        graph = cls(**{name: value for name, value in vars(compiled).items() if name != "__orig_class__"})
        graph.services = services
        return graph

    def copy(self, update: dict[str, Any] | None = None) -> Self:
        graph = super().copy(update)
        graph.services = self.services
        return graph

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        # The config is completed here, because a parent graph's reaches only the caller's thread.
        return iterate(self.astream(input, ensure_config(config), **options))

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        config = ensure_config(self.config, config)
        configurable = config["configurable"] = dict(config["configurable"])
        # A parent graph's config is its own: its `model` must not be sent this graph's documents.
        ours = Settings.model_fields if _PARENT_TASK not in configurable else {}
        overrides = {name: value for name, value in configurable.items() if name in ours}
        for secret in overrides.keys() & SECRETS:  # LangGraph copies the config into each checkpoint
            del configurable[secret]
        overrides |= dict(options.pop("context", None) or {}) | configurable.pop(OVERRIDES, {})
        if isinstance(input, dict) and input.get("settings"):
            # Taken out before the input is checkpointed, since a key may be among them.
            overrides |= input["settings"]
            input = input | {"settings": {}}
        if limit := config.get("max_concurrency"):
            # LangGraph's limit counts tasks that only wait for others, and would deadlock.
            overrides.setdefault("worker_max_concurrency", limit)
            config["max_concurrency"] = 1_000_000

        saver = configurable.get(_CHECKPOINTER, self.checkpointer)
        saver = saver if isinstance(saver, BaseCheckpointSaver) else None
        if saver and "thread_id" not in configurable:
            raise UsageError(
                'A graph with a checkpointer needs the config {"configurable": {"thread_id": ...}}.'
            )
        if saver:
            options["durability"] = options.get("durability") or "sync"
            if (adapted := for_async_callers(saver)) is not saver:
                configurable[_CHECKPOINTER] = adapted
        else:
            options.pop("durability", None)

        invocation = Invocation(
            overrides, can_pause=saver is not None, reopened=configurable.pop(REOPENED, None)
        )
        token = configurable[INVOCATION] = secrets.token_hex(8)
        self.services.invocations[token] = invocation
        invocation.closing.callback(self.services.invocations.pop, token)
        async with invocation.closing:
            if isinstance(saver, HomeSaver) and not configurable.pop(LOCKED, False):
                await invocation.closing.enter_async_context(saver.locks.hold(str(configurable["thread_id"])))
            async with aclosing(super().astream(input, config, **options)) as events:  # type: ignore[type-var]
                async for event in events:
                    yield event
