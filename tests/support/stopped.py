"""What the homes of stopped runs were made with."""

from sourcebook import Parallel, Router
from support.handbook import task

PHASES = [
    "begin",
    "route",
    "gather",
    "clarify",
    "decompose",
    "review",
    "execute",
    "reflect",
    "outline",
    "write",
    "check",
    "publish",
    "finish",
]
PLAN = [task("a"), task("b", after=["a"])]


def left(state):
    return {"first": "Sig"}


def right(state):
    return {"second": "ned."}


def sign(state):
    return {"answer": state["answer"] + state["first"] + state["second"]}


ROUTER = Router(lambda state: "desk", {"desk": [Parallel(left, [lambda state: None, right]), "quick", sign]})
