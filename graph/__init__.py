"""The graph. `graph` is the one that `langgraph dev` and other servers load."""

from .building import build_graph

__all__ = ["build_graph", "graph"]

graph = build_graph()
