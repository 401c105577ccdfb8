"""The whole graph on one screen: its nodes, and the edges that choose among them."""

from collections.abc import Callable
from typing import Any

from langgraph.graph import END, START, StateGraph

from ..nodes.check import check
from ..nodes.clarify import clarify
from ..nodes.decompose import decompose
from ..nodes.execute import execute
from ..nodes.finish import finish
from ..nodes.gather import gather
from ..nodes.outline import outline
from ..nodes.pause import listen, pause
from ..nodes.publish import publish
from ..nodes.reflect import reflect
from ..nodes.reopen import reopen
from ..nodes.review import review
from ..nodes.revise import revise
from ..nodes.route import chat, quick, route
from ..nodes.write import write
from ..routers import Router
from ..state import GraphInput, GraphOutput, PlanExecuteState, SectionInput, TaskInput
from ..storage.migrations import StoredState
from . import edges
from .phases import as_node, begin_node
from .routing import add_router


def wire(router: Router | None, shapes: dict[str, str]) -> StateGraph[Any, Any, Any, Any]:
    """`shapes` is filled with what each of the router's nodes and choices is made of."""
    graph: StateGraph[Any, Any, Any, Any] = StateGraph(
        PlanExecuteState, input_schema=GraphInput, output_schema=GraphOutput
    )
    graph.add_node("begin", begin_node, input_schema=PlanExecuteState)
    for phase in (route, chat, gather, revise, quick, clarify, decompose, review, pause, listen):
        graph.add_node(phase.__name__, as_node(phase), input_schema=StoredState)
    for phase in (reflect, outline, check, publish, finish, reopen):
        graph.add_node(phase.__name__, as_node(phase), input_schema=StoredState)
    graph.add_node("execute", as_node(execute), input_schema=TaskInput)
    graph.add_node("write", as_node(write), input_schema=SectionInput)

    first, done = add_router(graph, router, shapes) if router else ("route", "finish")

    def choose(node: str, edge: Callable[[PlanExecuteState], edges.Next], *targets: str) -> None:
        graph.add_conditional_edges(node, edge, list(targets))

    graph.add_edge(START, "begin")
    choose("begin", lambda state: "reopen" if state["reopened"] else first, first, "reopen")
    choose("route", edges.after_route, "chat", "gather", "revise", "publish")
    choose("gather", edges.after_gather, "quick", "clarify", "publish")
    choose("clarify", edges.after_clarify, "decompose", "pause", "publish", "finish")
    choose("decompose", edges.after_decompose, "review", "publish")
    graph.add_edge("quick", "review")
    choose("review", edges.after_review, "decompose", "pause", "execute", "reflect")
    choose("pause", edges.after_pause, "listen", "finish")
    choose("listen", edges.after_listen, "clarify", "execute", "reflect", "pause", "finish")
    graph.add_edge("execute", "reflect")
    choose("reflect", edges.after_reflect, "execute", "reflect", "pause", "outline", "publish")
    for node in ("outline", "revise", "check"):
        choose(node, edges.to_sections, "write", "check", "publish")
    graph.add_edge("write", "check")
    choose("reopen", edges.after_reopen, "route", "execute", "reflect")
    graph.add_edge("chat", done)
    graph.add_edge("publish", done)
    graph.add_edge("finish", END)
    return graph
