"""Compile the graph."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore

from ..executors.registry import Executor, Registry
from ..library.pool import Libraries
from ..routers import Router
from ..settings import Settings, load_settings
from .compiled import Graph
from .context import Services
from .keyword_routes import keyword_router
from .wiring import wire

# Routers, retries and repairs all have bounds of their own, well below this.
_MOST_STEPS = 1000


def build_graph(
    checkpointer: BaseCheckpointSaver[Any] | None = None,
    store: BaseStore | None = None,
    router: Router | None = None,
    executors: Mapping[str, Executor] | None = None,
    **settings: Any,
) -> Graph:
    """The compiled graph. With no store it uses the home's, and with no checkpointer it cannot pause."""
    services = Services(partial(load_settings, **settings), Registry(executors), Libraries())
    return compile_graph(services, load_settings(**settings), checkpointer, store, router)


def compile_graph(
    services: Services,
    settings: Settings,
    checkpointer: BaseCheckpointSaver[Any] | None,
    store: BaseStore | None,
    router: Router | None,
) -> Graph:
    builder = wire(router or keyword_router(settings.routes), services.shapes)
    compiled = builder.compile(checkpointer=checkpointer, store=store, name="sourcebook")
    return Graph.of(compiled.with_config(recursion_limit=_MOST_STEPS), services)
