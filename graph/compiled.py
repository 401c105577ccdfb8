"""The compiled graph. It is a subclass only for what no public hook offers: see docs/architecture.md."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from typing import Any, Self

from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.graph.state import CompiledStateGraph

from ..bridge import iterate
from ..errors import UsageError
from ..settings import SECRETS, Settings
from ..state import GraphOutput
from ..storage.checkpointer import HomeSaver, adapted
from ..storage.migrations import StoredState
from .context import Context, Services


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
        return iterate(self.astream(input, config, **options))

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, *, context: Any = None, **options: Any
    ) -> AsyncIterator[Any]:
        config = (config or {}).copy()
        given = config["configurable"] = dict(config.get("configurable") or {})
        inherited = {} if "thread_id" in given else ensure_config()["configurable"]
        configurable = inherited | (self.config or {}).get("configurable", {}) | given

        if not isinstance(context, Context):
            # A parent graph's config is its own: its `model` must not be sent this graph's documents.
            ours = {} if configurable.get("checkpoint_ns") else Settings.model_fields
            overrides = {name: value for name, value in configurable.items() if name in ours}
            given |= dict.fromkeys(overrides.keys() & SECRETS)  # LangGraph copies it into each checkpoint
            context = Context(self.services, overrides | dict(context or {}))
        if isinstance(input, dict) and input.get("settings"):
            # Taken out before the input is checkpointed, since a key may be among them.
            context.overrides |= input["settings"]
            input = input | {"settings": {}}
        if limit := config.get("max_concurrency") or ensure_config(self.config).get("max_concurrency"):
            # LangGraph's limit counts tasks that only wait for others, and would deadlock.
            context.overrides.setdefault("worker_max_concurrency", limit)
            config["max_concurrency"] = 1_000_000

        saver = configurable.get(CONFIG_KEY_CHECKPOINTER, self.checkpointer)  # a parent's or a server's
        durability = options.pop("durability", None) or "sync"
        if isinstance(saver, BaseCheckpointSaver):
            if "thread_id" not in configurable:
                raise UsageError(
                    'A graph with a checkpointer needs the config {"configurable": {"thread_id": ...}}.'
                )
            context.can_pause, options["durability"] = True, durability
            given[CONFIG_KEY_CHECKPOINTER] = adapted(saver)

        # A server asks for the output's keys alone, which LangGraph would apply to the nodes' updates too.
        narrowed = (
            "updates" in (options.get("stream_mode") or ())
            and options.get("output_keys") == self.output_channels
        )
        if narrowed:
            del options["output_keys"]

        async with context.closing:
            if isinstance(saver, HomeSaver) and not context.locked:
                await context.closing.enter_async_context(saver.locks.hold(str(configurable["thread_id"])))
            async with aclosing(super().astream(input, config, context=context, **options)) as events:  # type: ignore[type-var]
                async for event in events:
                    yield _with_output_values(event) if narrowed else event


def _with_output_values(event: Any) -> Any:
    """A `values` event without the state's other keys, in either of LangGraph's stream formats."""
    mode, data = event[-2:] if isinstance(event, tuple) else (event.get("type"), event.get("data"))
    if mode == "values":
        for name in data.keys() & StoredState.__annotations__.keys() - GraphOutput.__annotations__.keys():
            del data[name]
    return event
