"""The whole graph on one screen: its nodes, and the edges that choose among them."""

from collections.abc import Callable
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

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
from ..state import Answer, Assignment, PlanExecuteState, Question
from .routing import add_router
from .services import Services

Next = str | list[Send]


def wire(services: Services, router: Router | None) -> StateGraph[Any, Any, Any, Any]:
    graph: StateGraph[Any, Any, Any, Any] = StateGraph(
        PlanExecuteState, input_schema=Question, output_schema=Answer
    )
    graph.add_node("begin", services.begin, input_schema=PlanExecuteState)
    for phase in (route, chat, gather, revise, quick, clarify, decompose, review, pause, listen):
        graph.add_node(phase.__name__, services.node(phase), input_schema=PlanExecuteState)
    for phase in (reflect, outline, check, publish, finish, reopen):
        graph.add_node(phase.__name__, services.node(phase), input_schema=PlanExecuteState)
    for branch in (execute, write):
        graph.add_node(branch.__name__, services.node(branch), input_schema=Assignment)

    first, done = add_router(graph, services, router) if router else ("route", "finish")

    def choose(node: str, edge: Callable[[PlanExecuteState], Next], *targets: str) -> None:
        ends = {"done": done, "end": END}
        graph.add_conditional_edges(node, edge, {target: ends.get(target, target) for target in targets})

    graph.add_edge(START, "begin")
    choose("begin", lambda state: "reopen" if state["reopened"] else first, first, "reopen")
    choose("route", after_route, "chat", "gather", "revise", "publish")
    choose("gather", after_gather, "quick", "clarify", "publish")
    choose("clarify", after_clarify, "decompose", "pause", "publish", "finish")
    choose("decompose", lambda state: "publish" if state["out_of_budget"] else "review", "review", "publish")
    graph.add_edge("quick", "review")
    choose("review", after_review, "decompose", "pause", "execute")
    choose("pause", lambda state: "listen" if state["can_pause"] else "end", "listen", "end")
    choose("listen", after_listen, "clarify", "execute", "pause", "finish")
    graph.add_edge("execute", "reflect")
    choose("reflect", after_reflect, "execute", "pause", "outline", "publish")
    choose("outline", lambda state: sent("write", state) or "publish", "write", "publish")
    choose("revise", lambda state: sent("write", state), "write")
    graph.add_edge("write", "check")
    choose("check", lambda state: sent("write", state) or "publish", "write", "publish")
    choose("reopen", after_reopen, "route", "execute", "reflect")
    graph.add_edge("chat", done)
    graph.add_edge("publish", done)
    graph.add_edge("finish", END)
    return graph


def sent(node: str, state: PlanExecuteState) -> list[Send]:
    """The round's branches, all in one superstep. Each task then waits for its own dependencies."""
    return [
        Send(node, Assignment(run=state["run"], round=state["round"], item=item)) for item in state["batch"]
    ]


def after_route(state: PlanExecuteState) -> Next:
    if state["out_of_budget"]:
        return "publish"
    return "revise" if state["revision"] else "chat" if state["route"] == "chat" else "gather"


def after_gather(state: PlanExecuteState) -> Next:
    return "publish" if state["cached"] else "quick" if state["route"] == "quick" else "clarify"


def after_clarify(state: PlanExecuteState) -> Next:
    if state["status"] == "needs_clarification":
        return "pause" if state["pending"] else "finish"
    return "publish" if state["out_of_budget"] else "decompose"


def after_review(state: PlanExecuteState) -> Next:
    return "decompose" if state["plan_faults"] else "pause" if state["pending"] else sent("execute", state)


def after_listen(state: PlanExecuteState) -> Next:
    if state["status"] == "cancelled":
        return "finish"
    return "pause" if state["pending"] else sent("execute", state) or "clarify"


def after_reflect(state: PlanExecuteState) -> Next:
    if state["pending"]:
        return "pause"
    return sent("execute", state) or ("outline" if state["writes_report"] else "publish")


def after_reopen(state: PlanExecuteState) -> Next:
    return sent("execute", state) or ("reflect" if state["round"] and not state["revision"] else "route")
